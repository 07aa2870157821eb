// How a turn, or another step, is named in results and messages.
import type { Repo } from "../git/repo.js";
import { relativePath } from "../os/platform.js";
import { readDetails } from "../snapshots/files/state.js";
import type { Elsewhere } from "../snapshots/format/activity.js";
import type { CallId, SnapshotId } from "../snapshots/format/ids.js";
import { describeAge } from "../text/time.js";
import { firstLine, shellWord, shorten } from "../text/words.js";
import type { Interval } from "./authors.js";
import type { Turn } from "./history.js";

export interface StepInfo {
  /** `turn`, `call`, `outside` for edits outside any recorded turn, or the kind of a snapshot such as `rollback`. */
  kind: string;
  /** The last snapshot of it. Null for edits that no snapshot holds yet. */
  id: SnapshotId | null;
  agent: string | null;
  prompt: string | null;
  time: string;
}

/** What the user wrote at the start of a turn, as far as it is recorded. Where the details lack it, the message has its first line. */
export async function promptOf(repo: Repo, { first }: Pick<Turn, "first">): Promise<string | null> {
  if (first.kind !== "prompt") return null;
  return (
    (await readDetails(repo, first.details)).prompt ??
    (first.message.slice(`${first.agent}: `.length) || null)
  );
}

export async function turnInfo(repo: Repo, turn: Turn): Promise<StepInfo> {
  const { id, time, agent = null } = turn.end ?? turn.last;
  return { kind: "turn", id, agent, prompt: await promptOf(repo, turn), time };
}

export function snapshotInfo({ id, time }: Interval["after"], kind: string): StepInfo {
  return { kind, id, agent: null, prompt: null, time };
}

/** Such as `claude's turn "Add a login form" (5 minutes ago)`. */
export function describeStepInfo({ kind, agent, prompt, time }: StepInfo): string {
  const age = `(${describeAge(time)})`;
  if (kind === "outside") return `edits outside any recorded turn ${age}`;
  if (kind !== "turn" && kind !== "call") return `the ${kind} ${age}`;
  const quoted = prompt ? ` "${shorten(firstLine(prompt), 60)}"` : "";
  return `${kind === "call" ? "one call of " : ""}${agent === "run" ? "the command" : `${agent ?? "an agent"}'s turn`}${quoted} ${age}`;
}

/** What the user wrote while the turn ran. */
export async function messagesOf(repo: Repo, { snapshots }: Turn): Promise<string[]> {
  const details = snapshots
    .filter(({ kind }) => kind === "message")
    .map((record) => readDetails(repo, record.details));
  return (await Promise.all(details)).flatMap(({ prompt }) => prompt ?? []);
}

/** Null if the call changed nothing. */
export const snapshotOfCall = ({ snapshots }: Turn, id: CallId): SnapshotId | null =>
  snapshots.find(({ kind, call }) => kind === "call" && call?.id === id)?.id ?? null;

const LONGEST_PATHS = 2000;

const fitsCommandLine = (paths: readonly string[]): boolean =>
  paths.join(" ").length <= LONGEST_PATHS && !/\p{Cc}/u.test(paths.join(""));

/** A command that works from `cwd`. Its paths start at the top of the worktree. */
export function rollbackCommand(
  repo: Repo,
  cwd: string,
  id: string,
  paths: readonly string[],
  flags: readonly string[] = [],
): string {
  const limit = fitsCommandLine(paths) ? ["--", ...paths] : ["--code", "--ignored", "--recurse-submodules"];
  return [
    "git",
    "checkpoint",
    "rollback",
    id,
    ...flags,
    ...(cwd === repo.root ? [] : ["-C", repo.root]),
    ...limit,
  ]
    .map(shellWord)
    .join(" ");
}

/** Paths from the top of the worktree, as the user would type them. */
const asTyped = ({ cwd, root }: Repo, paths: readonly string[]): string[] =>
  paths.map((path) => relativePath(cwd, `${root}/${path}`) || ".");

/** What limits a command in a hint to these paths. */
export const pathLimit = (repo: Repo, paths: readonly string[] | undefined): string =>
  paths ? ` -- ${asTyped(repo, paths).map(shellWord).join(" ")}` : "";

/** The command that takes back a step's changes to these paths, whoever made them. */
export function revertCommand(repo: Repo, { id, kind }: StepInfo, paths: readonly string[]): string {
  const typed = asTyped(repo, paths);
  const limit = fitsCommandLine(typed) ? ["--", ...typed] : ["--force"];
  return ["git", "checkpoint", "revert", id!, ...(kind === "turn" ? ["--turn"] : []), ...limit]
    .map(shellWord)
    .join(" ");
}

/** The other places in which a turn has changed files. */
export const elsewhereOf = ({ snapshots }: Turn): Elsewhere[] =>
  snapshots.findLast(({ elsewhere }) => elsewhere)?.elsewhere ?? [];

export const modelOf = ({ snapshots }: Turn): string | null =>
  snapshots.findLast(({ model }) => model)?.model ?? null;
