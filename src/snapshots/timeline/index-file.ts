// A list of every snapshot's commit, id and name, oldest first. Git needs a second to search 100,000
// snapshots, and this takes milliseconds. It is only believed while its last line is the timeline's tip.
import { appendFileSync, closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";
import type { Repo } from "../../git/repo.js";
import { snapshotIdsFile } from "../../git/side-paths.js";
import { parseMessage } from "../../git/trailers.js";
import { readIfPresent, replaceFile } from "../../os/files.js";
import type { SnapshotRecord } from "../format/snapshot.js";

const TAIL_BYTES = 2048;
/** The lines of about 20,000 snapshots. */
const SEARCHED_BYTES = 2 ** 20;

const lineOf = (commit: string, id: string, name: string | null | undefined): string =>
  `${commit}\t${id}\t${name ?? ""}\n`;

function lastCommitIn(text: string): string | undefined {
  return text.endsWith("\n")
    ? text.slice(text.lastIndexOf("\n", text.length - 2) + 1).split("\t", 1)[0]
    : undefined;
}

function lastCommit(repo: Repo): string | undefined {
  if (!existsSync(snapshotIdsFile(repo))) return undefined;
  const descriptor = openSync(snapshotIdsFile(repo), "r");
  try {
    const tail = Buffer.alloc(TAIL_BYTES);
    return lastCommitIn(
      tail.toString(
        "utf8",
        0,
        readSync(descriptor, tail, 0, TAIL_BYTES, Math.max(0, fstatSync(descriptor).size - TAIL_BYTES)),
      ),
    );
  } finally {
    closeSync(descriptor);
  }
}

/** Appends a new snapshot to the list, unless that is out of date. Call with the timeline lock held. */
export function indexSnapshot(repo: Repo, { commit, id, name, parent }: SnapshotRecord): void {
  if (parent === undefined) replaceFile(snapshotIdsFile(repo), lineOf(commit, id, name));
  else if (lastCommit(repo) === parent) appendFileSync(snapshotIdsFile(repo), lineOf(commit, id, name));
}

/**
 * Brings the list up to date. It may read the whole timeline, so it is not for hooks. Call with the timeline lock
 * held.
 */
export async function completeIndex(repo: Repo, tip: string): Promise<void> {
  if (lastCommit(repo) === tip) return;
  const format = "--format=%H%n%n%(trailers:key=Checkpoint-Id,key=Checkpoint-Name)%x00";
  const { stdout } = await repo.git.run(["rev-list", "--reverse", "--no-commit-header", format, tip, "--"]);
  const lines = stdout
    .toString()
    .split("\0\n")
    .slice(0, -1)
    .map((record) => {
      const { text, trailers } = parseMessage(record);
      return lineOf(text, trailers.Id ?? "", trailers.Name);
    });
  replaceFile(snapshotIdsFile(repo), lines.join(""));
}

/** The commits with this name, or with an id that starts so, newest first. Nothing if the list cannot tell. */
export function lookUp(repo: Repo, tip: string, text: string): string[] | undefined {
  const list = readIfPresent(snapshotIdsFile(repo))?.toString();
  if (list === undefined || lastCommitIn(list) !== tip) return undefined;
  const commits = new Set<string>();
  for (let at = list.indexOf(`\t${text}`); at !== -1; at = list.indexOf(`\t${text}`, at + 1)) {
    const [commit = "", id = "", name] = list
      .slice(list.lastIndexOf("\n", at) + 1, list.indexOf("\n", at))
      .split("\t");
    if (id.startsWith(text) || name === text) commits.add(commit);
  }
  return [...commits].reverse();
}

/** The commits of those `ids` that come shortly before this commit, oldest first. None if the list lacks it. */
export function commitsBefore(repo: Repo, commit: string, ids: readonly string[]): string[] {
  const list = ids.length === 0 ? undefined : readIfPresent(snapshotIdsFile(repo));
  const end = list?.lastIndexOf(`\n${commit}\t`) ?? -1;
  if (!list || end === -1) return [];
  const searched = list.subarray(Math.max(0, end - SEARCHED_BYTES), end);
  return [...new Set(ids)]
    .map((id) => searched.lastIndexOf(`\t${id}\t`))
    .filter((at) => at >= commit.length)
    .sort((a, b) => a - b)
    .map((at) => searched.toString("latin1", at - commit.length, at));
}
