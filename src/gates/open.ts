// Checks what someone asks for by hand, and opens the gate.
import { CheckpointError, usageError } from "../errors.js";
import { worktreePath, type Repo } from "../git/repo.js";
import { parseAge, parseTime } from "../text/time.js";
import { spelled } from "../text/words.js";
import { isFolder, submitFiles, type Submission } from "./content/pins.js";
import { announce, request, withRun, type Request } from "./request.js";
import type { GateStatus } from "./status.js";
import { ACTIONS, NAME, type Action } from "./storage/ledger.js";
import { termsOf, type Checkpoint } from "./storage/objects.js";
import type { Run } from "./storage/runs.js";

export function checkName(kind: string, name: string): void {
  if (!NAME.test(name))
    throw usageError(`"${name}" cannot be a ${kind}'s name`, "use letters, digits, dots and hyphens");
}

export function actionsOf(typed: readonly string[]): Action[] {
  const actions = typed.map((word) => ACTIONS.find((action) => action === spelled(ACTIONS, word)));
  if (actions.length > 0 && actions.every((action) => action !== undefined)) return [...new Set(actions)];
  throw usageError(
    `"${typed.join(",")}" is not a list of actions`,
    "there are only approve, requestChanges and reject",
  );
}

export const stamp = (time: number): string => new Date(time).toISOString().replace(".000Z", "Z");

export function deadline(typed: string): string {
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
  const [last] = await repo.git.lines(["rev-list -1 --ignore-missing HEAD --", path]);
  if (last === undefined) return false;
  const commits = await Promise.all([last, `${last}^`].map((name) => repo.objects.commit(name)));
  const entries = await Promise.all(commits.map((commit) => repo.objects.fileAt(commit?.tree, path)));
  return entries.some((entry) => entry !== undefined);
}

export async function submitted(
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

export async function openNew(
  repo: Repo,
  object: Checkpoint,
  rest: (run: Run) => Omit<Request, "object">,
): Promise<GateStatus> {
  const { run, name } = termsOf(object);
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
