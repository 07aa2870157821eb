// Opens a gate, or another round of one.
import { join, relative } from "node:path";
import { CheckpointError } from "../errors.js";
import { userIdentity } from "../git/identity.js";
import { currentBranch } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { gatesLock } from "../git/side-paths.js";
import { ObjectWriter } from "../git/writer.js";
import { withLock } from "../os/lock.js";
import { spellingKey } from "../os/names.js";
import { secretsIn, type SecretFinding } from "../secrets/scan.js";
import { shellWord, some } from "../text/words.js";
import { withReplaced } from "./content/held-diff.js";
import { digestOf, pinsOf, type Submission } from "./content/pins.js";
import { notify } from "./observers.js";
import { rulesAt } from "./rules/committed-rules.js";
import { statusOf, type GateStatus } from "./status.js";
import { ACTIONS, asName, phaseAt, type Gate, type Pin } from "./storage/ledger.js";
import { newCheckpoint, termsOf, type Checkpoint } from "./storage/objects.js";
import { readRun, refuseOtherSpelling, runNames, type Found, type Run } from "./storage/runs.js";
import { appendToRun, readCheckpoint } from "./storage/store.js";
import { agentIdentity } from "./trust/deciders.js";

/** Takes the gates lock, then reads the run and passes it to `job`. */
export function withRun<T>(repo: Repo, run: string, job: (run: Run) => Promise<T>): Promise<T> {
  return withLock(gatesLock(repo), {}, async () => job(await readRun(repo, run)));
}

export interface Request {
  object: Checkpoint;
  submissions: readonly Submission[];
  /** The folders that the submissions stand for. */
  folders?: readonly string[] | undefined;
  /** Artifacts that are pinned already, or that we do not hold. */
  carried?: readonly Pin[];
  allowSecrets?: readonly string[] | "all" | undefined;
  /** The command to suggest if a secret is found, where the running one has no `--allow-secret`. */
  byHand?: string;
  trigger?: string | undefined;
  subject?: string | undefined;
  project?: string | undefined;
  /** The agent conversation that asks, if one does. */
  conversation?: string | undefined;
  phase?: string;
  importedStatus?: Gate["importedStatus"];
}

async function refuseSecrets(
  { submissions, allowSecrets = [], byHand }: Request,
  pins: readonly Pin[],
): Promise<void> {
  if (allowSecrets === "all") return;
  const found: SecretFinding[] = [];
  const allowed = new Set(allowSecrets);
  for (const [at, { label, content }] of submissions.entries())
    for (const finding of content ? await secretsIn(label, content, pins[at]!.blob!) : [])
      if (!allowed.has(finding.id)) found.push(finding);
  if (found.length === 0) return;
  const places = found.map(
    ({ path, line, rule, id }) => `${path}${line === null ? "" : `:${line}`} (${rule}, finding ${id})`,
  );
  const flags = [...new Set(found.map(({ id }) => `--allow-secret ${id}`))].join(" ");
  throw new CheckpointError(
    "secret-found",
    `an artifact may hold a secret: ${some(places)}`,
    `take it out; if it is none, ${byHand ? `open the gate with \`${byHand} ${flags}\`` : `add \`${flags}\``}. A gate keeps its files for good, and a push of it stops at them again`,
  );
}

/** Commits a request to the run. Call within `withRun`, and `announce` the result afterwards. */
export async function request(repo: Repo, run: Run, asked: Request): Promise<Found> {
  const { object, submissions, trigger, subject, phase = "Pending" } = asked;
  const taken = run.gates.map(({ name }) => name);
  refuseOtherSpelling("gate", object.metadata.name, taken);
  if (!run.commit || run.run !== object.spec.runRef.name)
    refuseOtherSpelling("run", object.spec.runRef.name, await runNames(repo));
  const fresh = pinsOf(repo, submissions);
  await refuseSecrets(asked, fresh);
  const writer = new ObjectWriter(repo);
  for (const { content } of submissions) {
    if (content) writer.add("blob", content);
    await writer.flushIfLarge();
  }
  const { name, stage, reason, actions, expiresAt } = termsOf(object);
  const pins = [...(await withReplaced(repo, fresh)), ...(asked.carried ?? [])];
  const last = run.gates.find((other) => other.name === name);
  const round = (last?.round ?? 0) + 1;
  const gate: Gate = {
    name,
    stage,
    reason,
    phase,
    actions,
    expiresAt,
    round,
    earlier: last && [...(last.earlier ?? []), phaseAt(last, Date.now())],
    openedAt: new Date().toISOString(),
    pins,
    folders: asked.folders?.length ? [...new Set(asked.folders)].sort() : undefined,
    trigger,
    subject,
    project: asked.project,
    asked: {
      by: userIdentity(repo),
      branch: (await currentBranch(repo)) ?? undefined,
      byAgent: agentIdentity(repo, asked.conversation) ? true : undefined,
    },
    importedStatus: asked.importedStatus,
  };
  const given = new Map(object.spec.artifactRefs?.map((ref) => [asName(ref.name), ref]));
  const artifactRefs = pins.map((pin) => given.get(pin.name) ?? { name: pin.name });
  const changes = [
    { gate, object: pins.length > 0 ? { ...object, spec: { ...object.spec, artifactRefs } } : object },
  ];
  const text = `${round === 1 ? "Open" : "Reopen"} ${name}: ${reason}`;
  return {
    gate,
    run: await appendToRun(writer, run, {
      text,
      trailers: { Kind: "request", Gate: name, Round: String(round) },
      changes,
      // Broken rules keep nobody from asking.
      facts: { stage, follows: (await rulesAt(repo).catch(() => undefined))?.follows },
    }),
  };
}

export async function announce(
  repo: Repo,
  event: "requested" | "resolved",
  found: Found,
): Promise<GateStatus> {
  if (repo.config.get(`checkpoint.on.${event}`)) await notify(repo, event, await readCheckpoint(repo, found));
  return statusOf(repo, found, false);
}

export interface Trigger {
  run: string;
  name: string;
  stage: string;
  reason: string;
  /** Names the rule. */
  trigger: string;
  submissions: readonly Submission[];
  folders?: readonly string[];
  /** What "the same content" means, if not the submissions. */
  subject?: string;
  project?: string;
  conversation?: string | undefined;
  allowSecrets?: "all";
  /** An approval of earlier content is still needed, so it is not replaced by a new round. */
  keepsApprovals?: boolean;
}

export const subjectOf = (pins: readonly Pin[]): string =>
  digestOf(pins.map(({ name, path, blob, stored }) => [path ?? name, stored ?? blob]));

/**
 * A gate name that the run does not use yet. A name made from content may be taken by other content, because a gate
 * keeps its name through later rounds.
 */
export function freeName({ gates }: Run, wanted: string): string {
  let name = wanted;
  for (let at = 2; gates.some((gate) => spellingKey(gate.name) === spellingKey(name)); at++)
    name = `${wanted}-${at}`;
  return name;
}

/** The gate that a rule asks for. It is opened only if the same content has none yet, by this rule or by hand. */
export async function ensureGate(
  repo: Repo,
  { run: runName, name, stage, reason, keepsApprovals, ...asked }: Trigger,
): Promise<Found> {
  const subject = asked.subject ?? subjectOf(pinsOf(repo, asked.submissions));
  const [found, isNew] = await withRun(repo, runName, async (run): Promise<[Found, boolean]> => {
    const earlier = run.gates.filter((gate) => gate.trigger === asked.trigger);
    const asksTheSame = (gate: Gate): boolean =>
      gate.trigger === undefined
        ? gate.reason === reason &&
          gate.stage.toLowerCase() === stage.toLowerCase() &&
          subjectOf(gate.pins) === subject
        : gate.trigger === asked.trigger && gate.subject === subject;
    const same = run.gates.filter(
      (gate) => asksTheSame(gate) && gate.phase !== "Withdrawn" && !gate.closedAt,
    );
    const inPhase = (wanted: string): Gate | undefined => same.find(({ phase }) => phase === wanted);
    if (same.length > 0)
      return [{ run, gate: inPhase("Rejected") ?? inPhase("Approved") ?? same[0]! }, false];
    // A pending gate keeps its content, because someone may be looking at it.
    const paths = new Set(asked.submissions.map(({ path }) => path));
    const reusable =
      earlier.find(asksTheSame) ??
      earlier.find(({ phase, pins }) =>
        keepsApprovals
          ? phase === "ChangesRequested" && pins.some(({ path }) => paths.has(path))
          : phase === "ChangesRequested" || phase === "Approved",
      );
    const isTaken = keepsApprovals || freeName(run, name) !== name;
    const own =
      reusable?.name ?? (isTaken ? freeName(run, `${name.slice(0, 100)}-${subject.slice(0, 8)}`) : name);
    const object = newCheckpoint(runName, own, { stage, reason, requiredActions: [...ACTIONS] });
    const byHand = [
      ...["git", "checkpoint", "gate", "open", freeName(run, own), "--reason", reason],
      ...["--run", runName, "--stage", stage],
      ...asked.submissions.flatMap(({ path }) =>
        path ? ["--artifact", relative(repo.cwd, join(repo.root, path))] : [],
      ),
    ]
      .map(shellWord)
      .join(" ");
    return [await request(repo, run, { ...asked, object, subject, byHand }), true];
  });
  if (isNew) await announce(repo, "requested", found);
  return found;
}

/** Takes the gates lock, and reads the gate again. */
export function withGate<T>(repo: Repo, seen: Found, job: (found: Found) => Promise<T>): Promise<T> {
  return withRun(repo, seen.run.run, (run) =>
    job({ run, gate: run.gates.find(({ name }) => name === seen.gate.name)! }),
  );
}
