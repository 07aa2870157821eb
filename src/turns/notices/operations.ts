// What hooks tell the agent and the user about restored files and removed worktrees. It is worded as facts, never as orders.
import type { Repo } from "../../git/repo.js";
import { compareText } from "../../os/paths.js";
import { isSameContent } from "../../snapshots/files/diff.js";
import type { State } from "../../snapshots/files/state.js";
import { View, type FileState } from "../../snapshots/files/view.js";
import { filesElsewhere } from "../../snapshots/format/activity.js";
import type { SnapshotId } from "../../snapshots/format/ids.js";
import { backupFolderOf } from "../../snapshots/ignored/backup-folder.js";
import { describeHunks, groupsOf } from "../../snapshots/patch/hunk-text.js";
import { splitPatch } from "../../snapshots/patch/hunks.js";
import type { Recorder } from "../../snapshots/recorder.js";
import { allTimelines } from "../../snapshots/timeline/timeline.js";
import { allWorktrees, ownerOf } from "../../snapshots/timeline/worktrees.js";
import { count, inertLine, shellWord, some } from "../../text/words.js";
import { History } from "../history.js";

const NAMED_FILES = 40;

/** Which files the operations after the snapshots in `known` have changed, and that are still so. */
export async function operationsNotice(
  recorder: Recorder,
  known: readonly (SnapshotId | undefined)[],
  working: State,
): Promise<string | undefined> {
  const { repo } = recorder;
  const history = await History.read(await recorder.timeline(), null);
  const [earlier, later] = [new Map<string, FileState>(), new Map<string, FileState>()];
  const kinds = new Set<string>();
  const split = new Set<string>();
  /** For each file in another place: how many more operations took it back than redid that. */
  const elsewhere = new Map<string, number>();
  for (const { id, kind, position, isResult } of history.index.back()) {
    if (known.includes(id)) break;
    const interval = isResult ? await history.intervalAt(position) : undefined;
    if (!interval) continue;
    kinds.add(kind);
    for (const file of interval.after.id === null ? [] : filesElsewhere(interval.after.elsewhere))
      elsewhere.set(file, (elsewhere.get(file) ?? 0) + (kind === "redo" ? -1 : 1));
    const [before, after] = [await history.viewAt(interval.before), await history.viewAt(interval.after)];
    const { touched, touchedIgnored } = before.state.details;
    for (const path of [...touched.map((file) => file.path), ...touchedIgnored]) {
      if (!later.has(path)) later.set(path, await after.at(path));
      earlier.set(path, await before.at(path));
      if (interval.after.id !== null && interval.after.scope?.includes("hunks") && kind !== "pick")
        split.add(path);
    }
  }
  const now = new View(repo, working);
  const paths = [...elsewhere].flatMap(([file, net]) => (net === 0 ? [] : file));
  for (const [path, was] of earlier) {
    const is = await now.at(path);
    if (!isSameContent(later.get(path)!, was) && !isSameContent(is, was))
      paths.push(is.is === "absent" ? `${path} (removed)` : path);
  }
  if (paths.length === 0) return undefined;
  const parts = [...split].map((path) => ({
    path,
    before: later.get(path)!,
    after: earlier.get(path)!,
    from: now,
    to: now,
  }));
  const dropped = (
    await splitPatch(
      repo,
      parts.filter(({ before, after }) => !isSameContent(before, after)),
    )
  ).flatMap((file) => groupsOf(file).map((hunks) => describeHunks(file, hunks)));
  const hunks =
    dropped.length > 0
      ? `\nThe user dropped these hunks, and kept the others in those files:\n${[...dropped.slice(0, NAMED_FILES), ...(dropped.length > NAMED_FILES ? [`and ${dropped.length - NAMED_FILES} more`] : [])].map((line) => `- ${inertLine(line)}`).join("\n")}`
      : "";
  return `Since your last prompt, \`git checkpoint ${[...kinds].reverse().join("` and `git checkpoint ")}\` ${kinds.has("pick") ? "changed" : "put back"} ${count(paths.length, "file")}, so edits that you remember may be gone: ${inertLine(some(paths.sort(), NAMED_FILES))}${hunks}`;
}

/** For a worktree that a call has removed. Nothing unless it had uncommitted work. */
export async function removedWorktreeNotice(
  repo: Repo,
  root: string,
  conversation: string | undefined,
): Promise<string | undefined> {
  // After `rm -rf`, git still has the worktree on record.
  const own = allWorktrees(repo).find((worktree) => worktree.root === root)?.state.stateDir;
  const orphans = (await allTimelines(repo)).filter(
    ({ ref, tip }) =>
      [undefined, own].includes(ownerOf(repo, ref)?.stateDir) && tip!.conversation === conversation,
  );
  const last = orphans.map(({ tip }) => tip!).sort((a, b) => compareText(b.time, a.time))[0];
  if (!last || last.tree === (await repo.objects.treeOf(last.head))) return undefined;
  const way = backupFolderOf(repo)
    ? `\`git checkpoint recover ${shellWord(root)}\` brings it back`
    : `\`git checkpoint log --all\` lists its snapshots, and \`git checkpoint rollback ${last.id} -- <path>\` brings a file here`;
  return inertLine(
    `The worktree ${root} is gone, and it had uncommitted work. That is in snapshot ${last.id}: ${way}.`,
  );
}
