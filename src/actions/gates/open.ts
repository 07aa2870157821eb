// `gate open` and `gate reopen`.
import { CheckpointError, usageError } from "../../errors.js";
import { ACTIONS, NAME, type Action, type Pin } from "../../gates/ledger.js";
import { newCheckpoint, parseCheckpoint, type Checkpoint } from "../../gates/objects.js";
import { isFolder, pinsOf, submitFiles, type Submission } from "../../gates/pins.js";
import { resolveGate, type Run } from "../../gates/runs.js";
import { readCheckpoint } from "../../gates/store.js";
import { isWithinAny } from "../../git/paths.js";
import { worktreePath, type Repo } from "../../git/repo.js";
import { fileAt } from "../../git/trees.js";
import { parseAge, parseTime } from "../../text/time.js";
import { readData } from "../../text/validate.js";
import { spelled } from "../../text/words.js";
import { inRepo, type Options } from "../context.js";
import { placeOf, type PlaceOptions } from "./place.js";
import { announce, request, subjectOf, withRun, type Request } from "./request.js";
import { DEFAULT, statusesOf, type GateStatus } from "./view.js";

export interface RoundOptions extends Options {
  artifacts?: readonly string[] | undefined;
  /** An age such as `2d`, or a time. */
  expires?: string | undefined;
  allowSecrets?: readonly string[] | undefined;
}

export interface OpenOptions extends RoundOptions, PlaceOptions {
  reason: string;
  /** Default: all three actions. */
  allow?: readonly string[] | undefined;
}

export function checkName(kind: string, name: string): void {
  if (!NAME.test(name))
    throw usageError(`"${name}" cannot be a ${kind}'s name`, "use letters, digits, dots and hyphens");
}

function actionsOf(typed: readonly string[]): Action[] {
  const actions = typed.map((word) => ACTIONS.find((action) => action === spelled(ACTIONS, word)));
  if (actions.length > 0 && actions.every((action) => action !== undefined)) return [...new Set(actions)];
  throw usageError(
    `"${typed.join(",")}" is not a list of actions`,
    "there are only approve, requestChanges and reject",
  );
}

const stamp = (time: number): string => new Date(time).toISOString().replace(".000Z", "Z");

function deadline(typed: string): string {
  const age = parseAge(typed);
  // A bare time of day is read as the latest one, and a deadline is the next one.
  const from = Date.now() + (/^\s*\d\d?:/.test(typed) ? 86_400_000 - 60_000 : 0);
  const time = age === undefined ? parseTime(typed, from) : Date.now() + age;
  if (time !== undefined && time < 2.5e14) return stamp(time);
  throw usageError(
    `"${typed}" is neither an age nor a time`,
    "for example: --expires 2d, or --expires 2027-01-08T12:00Z",
  );
}

/** Tells a deleted file, whose absence can be approved, from a mistyped path. */
async function wasCommitted(repo: Repo, path: string): Promise<boolean> {
  const [last] = await repo.git.lines(["rev-list", "-1", "--ignore-missing", "HEAD", "--", path]);
  if (last === undefined) return false;
  const commits = await Promise.all([last, `${last}^`].map((name) => repo.objects.commit(name)));
  const entries = await Promise.all(commits.map((commit) => fileAt(repo.objects, commit?.tree, path)));
  return entries.some((entry) => entry !== undefined);
}

async function submitted(
  repo: Repo,
  typed: readonly string[],
): Promise<{ submissions: Submission[]; folders: string[] }> {
  const paths = typed.map((path) => worktreePath(repo, path));
  const submissions = await submitFiles(repo, paths);
  for (const { path } of submissions.filter(({ content }) => !content)) {
    if (!(await wasCommitted(repo, path!)))
      throw new CheckpointError(
        "unknown-path",
        `there is no file ${path} to pin`,
        "check the path; it is relative to the current folder",
      );
  }
  return { submissions, folders: paths.filter((path) => isFolder(repo, path)) };
}

async function openNew(
  repo: Repo,
  object: Checkpoint,
  rest: (run: Run) => Omit<Request, "object">,
): Promise<GateStatus> {
  const [run, name] = [object.spec.runRef.name, object.metadata.name];
  const found = await withRun(repo, run, (current) => {
    if (!current.gates.some((gate) => gate.name === name))
      return request(repo, current, { object, ...rest(current) });
    throw new CheckpointError(
      "gate-exists",
      `gate ${run}/${name} exists already`,
      `pick another name; after requested changes, expiry or a stale approval, ask again with \`git checkpoint gate reopen ${run}/${name}\``,
    );
  });
  return announce(repo, "requested", found);
}

/** Requests a decision, and pins the content that it is about. */
export function openGate(name: string, options: OpenOptions): Promise<GateStatus> {
  return inRepo(options, async (repo) => {
    const { run, stage } = await placeOf(repo, options);
    checkName("gate", name);
    checkName("run", run);
    if (!options.reason.trim())
      throw usageError("a gate needs a reason", "for example: --reason ConfirmDirectionBeforeImpl");
    const object = newCheckpoint(run, name, {
      stage: stage || DEFAULT,
      reason: options.reason,
      requiredActions: actionsOf(options.allow ?? ACTIONS),
    });
    if (options.expires !== undefined) object.spec.expiresAt = deadline(options.expires);
    const content = await submitted(repo, options.artifacts ?? []);
    return openNew(repo, object, () => ({ ...content, allowSecrets: options.allowSecrets }));
  });
}

/** Opens a Checkpoint that was written elsewhere. An approval in it is bound to no content here, so it does not count. */
export function openGateFrom(
  file: { name: string; bytes: Buffer },
  options: Options = {},
): Promise<GateStatus> {
  return inRepo(options, (repo) => {
    const { value, source } = readData(file.name, file.bytes, "bad-gate", "typed");
    const object = parseCheckpoint(value, source);
    const said = object.status?.phase ?? "Pending";
    if (said === "Approved")
      repo.warn(`${file.name} says Approved, but only a decision made here counts; it is pending`);
    return openNew(repo, object, ({ gates }) => {
      const held = gates.flatMap(({ pins }) => pins).filter(({ blob }) => blob);
      const names = new Set(object.spec.artifactRefs?.map(({ name }) => name));
      const carried = [...names].map((name): Pin => held.findLast((pin) => pin.name === name) ?? { name });
      const state = said === "Approved" ? { importedStatus: object.status } : { phase: said };
      return { submissions: [], carried, ...state };
    });
  });
}

/** Starts another round after requested changes, expiry or a stale approval, with the content as it is now. */
export function reopenGate(name: string, options: RoundOptions = {}): Promise<GateStatus> {
  return inRepo(options, async (repo) => {
    const named = await resolveGate(repo, name);
    const found = await withRun(repo, named.run.run, async (run) => {
      const gate = run.gates.find((own) => own.name === named.gate.name)!;
      const [{ phase, stale }] = (await statusesOf(repo, [{ run, gate }])) as [GateStatus];
      if (phase === "Rejected")
        throw new CheckpointError(
          "gate-rejected",
          `gate ${gate.name} was rejected, which is final`,
          "open a new gate for other content",
        );
      if (phase === "Pending" || (phase === "Approved" && !stale)) {
        throw new CheckpointError(
          "gate-not-closed",
          `gate ${gate.name} is ${phase.toLowerCase()}`,
          "reopen follows requested changes, expiry or a stale approval",
        );
      }
      const added = await submitted(repo, options.artifacts ?? []);
      const folders = [...(gate.folders ?? []), ...added.folders];
      const submissions = (
        await submitFiles(repo, [
          ...[...gate.pins, ...added.submissions].flatMap(({ path }) => path ?? []),
          ...folders.filter((path) => isFolder(repo, path)),
        ])
      ).filter(
        // A file that has left a flow's folder is dropped, as it is when the rule asks by itself.
        ({ path, content }) => content || !gate.trigger || !isWithinAny(path!, folders),
      );
      const pins = pinsOf(repo, submissions);
      const object = await readCheckpoint(repo, { run, gate });
      // It gets as long as it had the first time.
      const lifetime = Date.parse(gate.expiresAt ?? "") - Date.parse(gate.openedAt);
      object.spec.expiresAt =
        options.expires !== undefined
          ? deadline(options.expires)
          : lifetime >= 60_000
            ? stamp(Date.now() + lifetime)
            : undefined;
      const carried = gate.pins.filter(
        (pin) => pin.path === undefined && !pins.some((own) => own.name === pin.name),
      );
      const subject = gate.trigger && submissions.length > 0 ? subjectOf(pins) : gate.subject;
      return request(repo, run, {
        object,
        submissions,
        folders,
        carried,
        allowSecrets: options.allowSecrets,
        trigger: gate.trigger,
        subject,
      });
    });
    return announce(repo, "requested", found);
  });
}
