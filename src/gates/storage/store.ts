// Writes a run: one commit per request or decision, with the YAML objects and the pinned content.
import { CheckpointError, messageOf } from "../../errors.js";
import { userIdentity } from "../../git/identity.js";
import { Mode } from "../../git/objects.js";
import { moveRefs } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { formatMessage, type Trailers } from "../../git/trailers.js";
import type { TreeEdits } from "../../git/trees.js";
import { ObjectWriter } from "../../git/writer.js";
import { readData } from "../../text/read-data.js";
import { formatLedger, GATE_FORMAT, gateRef, LEDGER_FILE, type Gate, type Ledger } from "./ledger.js";
import { contentPath, parseCheckpoint, termsOf, toYaml, withPhase, type Checkpoint } from "./objects.js";
import { artifactObject, artifactPath, hasArtifactObject, runObject } from "./run-objects.js";
import type { Found, Run } from "./runs.js";

const objectPath = (gate: Gate): string => `checkpoints/${gate.name}.yaml`;

export async function readCheckpoint(repo: Repo, { run, gate }: Found): Promise<Checkpoint> {
  const { value, source } = readData(
    `${gateRef(run.run)}:${objectPath(gate)}`,
    await repo.objects.content(`${run.commit!.tree}:${objectPath(gate)}`),
    "bad-gate",
    "typed",
  );
  return parseCheckpoint(value, source);
}

export interface Change {
  gate: Gate;
  object: Checkpoint;
}

export async function treeOf(
  writer: ObjectWriter,
  run: Run,
  ledger: Ledger,
  changes: readonly Change[],
): Promise<string> {
  const edits: TreeEdits = new Map();
  const put = (path: string, text: string): unknown =>
    edits.set(path, { mode: Mode.file, oid: writer.add("blob", Buffer.from(text)) });
  for (const { gate, object } of changes) {
    for (const pin of run.gates.find(({ name }) => name === gate.name)?.pins ?? [])
      edits.set(artifactPath(gate, pin), undefined).set(contentPath(gate, pin), undefined);
    put(objectPath(gate), toYaml(withPhase(object, gate.phase)));
    for (const pin of gate.pins) {
      if (hasArtifactObject(pin)) put(artifactPath(gate, pin), toYaml(artifactObject(run.run, gate, pin)));
      if (pin.blob) edits.set(contentPath(gate, pin), { mode: Mode.file, oid: pin.blob });
    }
  }
  put(LEDGER_FILE, formatLedger(ledger));
  put("run.yaml", toYaml(runObject(ledger)));
  return writer.editTree(run.commit?.tree, edits);
}

export function ledgerWith(
  { run, stage, follows, preflight, gates }: Run,
  changes: readonly Change[],
  facts: Partial<Ledger>,
): Ledger {
  const changed = new Set(changes.map(({ gate }) => gate.name));
  const all = [...gates.filter(({ name }) => !changed.has(name)), ...changes.map(({ gate }) => gate)];
  return { run, stage, follows, preflight, ...facts, gates: all.sort((a, b) => (a.name < b.name ? -1 : 1)) };
}

async function signedCommit(
  writer: ObjectWriter,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  const [, name, email] = /^(.*) <(.*)>$/.exec(userIdentity(writer.repo))!;
  const env = {
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: name,
    GIT_COMMITTER_EMAIL: email,
  };
  await writer.flush();
  try {
    return (
      await writer.repo.git.lines(["commit-tree -S", ...parents.flatMap((parent) => ["-p", parent]), tree], {
        env,
        input: message,
      })
    )[0]!;
  } catch (error) {
    throw new CheckpointError(
      "cannot-sign",
      `nothing was decided, because ${messageOf(error)}`,
      "set gpg.format to ssh, and user.signingKey to your key",
      error,
    );
  }
}

export interface Entry {
  text: string;
  trailers: Trailers;
  changes: Change[];
  facts?: Partial<Ledger>;
  sign?: boolean | undefined;
  /** Default: the user. */
  author?: string | undefined;
}

export async function appendToRun(writer: ObjectWriter, run: Run, entry: Entry): Promise<Run> {
  const ledger = ledgerWith(run, entry.changes, entry.facts ?? {});
  const tree = await treeOf(writer, run, ledger, entry.changes);
  const message = formatMessage(entry.text, { Format: String(GATE_FORMAT), Run: run.run, ...entry.trailers });
  const draft = {
    tree,
    parents: run.commit ? [run.commit.oid] : [],
    author: entry.author ?? userIdentity(writer.repo),
    time: Math.floor(Date.now() / 1000),
    message,
  };
  const oid = entry.sign ? await signedCommit(writer, tree, draft.parents, message) : writer.addCommit(draft);
  await moveRefs(writer, [{ ref: gateRef(run.run), from: run.commit?.oid, to: oid }]);
  return { ...ledger, commit: { ...draft, oid } };
}

/** Commits a new state of one gate. `kind` names what happened to it. */
export async function updateGate(
  repo: Repo,
  { run, gate }: Found,
  kind: string,
  entry: Pick<Entry, "text" | "sign" | "author">,
): Promise<Found> {
  const trailers = { Kind: kind, Gate: gate.name, Round: String(gate.round) };
  const changes = [{ gate, object: await readCheckpoint(repo, { run, gate }) }];
  return { gate, run: await appendToRun(new ObjectWriter(repo), run, { ...entry, trailers, changes }) };
}

/** Call with the gates lock held. */
export function withdrawRequest(
  repo: Repo,
  { run, gate: open }: Found,
  by: string,
  comment: string,
): Promise<Found> {
  const gate = { ...open, phase: "Withdrawn", decision: { by, at: new Date().toISOString(), comment } };
  return updateGate(repo, { run, gate }, "withdraw", {
    text: `Withdraw ${gate.name}\n\n${comment}`,
    author: by,
  });
}

/** Records that an approval has served its purpose. */
export function closeGate(repo: Repo, { run, gate }: Found, why: string): Promise<Found> {
  const closed = { ...gate, closedAt: new Date().toISOString() };
  return updateGate(repo, { run, gate: closed }, "close", { text: `Close ${gate.name}\n\nBecause ${why}.` });
}

/**
 * Refuses a fetched run whose `gates.json` contradicts its YAML objects. Gates that are the same in `known` are not
 * checked again.
 */
export async function checkRun(repo: Repo, run: Run, known: Run | undefined): Promise<void> {
  const same = new Set(known?.gates.map((gate) => JSON.stringify(gate)));
  const files = await repo.objects.files(run.commit!.tree);
  for (const gate of run.gates.filter((fetched) => !same.has(JSON.stringify(fetched)))) {
    const object = await readCheckpoint(repo, { run, gate });
    const terms = termsOf(object);
    const said = [
      terms.name,
      terms.run,
      terms.stage,
      terms.reason,
      object.status?.phase,
      terms.actions,
      terms.expiresAt,
    ];
    const agrees =
      JSON.stringify(said) ===
      JSON.stringify([gate.name, run.run, gate.stage, gate.reason, gate.phase, gate.actions, gate.expiresAt]);
    if (!agrees || gate.pins.some((pin) => pin.blob !== files.get(contentPath(gate, pin))?.oid)) {
      throw new CheckpointError(
        "not-a-run",
        `the files of gate ${run.run}/${gate.name} contradict each other`,
        "ask whoever pushed it to open it again",
      );
    }
  }
}
