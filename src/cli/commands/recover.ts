import { resolve } from "node:path";
import { flag } from "../../actions/fields.js";
import { listBackups, recover } from "../../actions/recover.js";
import type { DeletedWorktree } from "../../backup/deleted-worktrees.js";
import { isBelow } from "../../os/platform.js";
import { isTimelineRef, KEEP_SUFFIX } from "../../snapshots/format/snapshot.js";
import { describeAge, localDay } from "../../text/time.js";
import { count, describeSize, inertLine } from "../../text/words.js";
import type { Options } from "../../turns/conversation.js";
import { padded, widest } from "../columns.js";
import { command, type Output } from "../command.js";

const LISTED = 20;
const LISTED_WORKTREES = 5;

function worktreeLines(worktrees: readonly DeletedWorktree[]): string[] {
  const lines = worktrees
    .slice(0, LISTED_WORKTREES)
    .flatMap(({ name, folder, time, command }) => [
      `  deleted worktree ${folder ?? name}, with uncommitted work from ${describeAge(time)}`,
      `    ${command}`,
    ]);
  const more = worktrees.length - LISTED_WORKTREES;
  return more > 0 ? [...lines, `  ... and ${more} more, which --json lists`] : lines;
}

async function list(options: Options): Promise<Output> {
  const result = await listBackups(options);
  const width = widest(result.backups.map(({ folder }) => folder));
  const text = result.backups.flatMap(({ folder, time, bytes, gone, expires, worktrees }) => {
    const loss = gone ? `  gone${expires ? `; deleted after ${localDay(Date.parse(expires))}` : ""}` : "";
    return [
      `${padded(folder, width)}  ${describeSize(bytes).padStart(10)}  ${describeAge(time)}${loss}`,
      ...worktreeLines(worktrees),
    ].map(inertLine);
  });
  return {
    json: result,
    text,
    hint: text.length === 0 ? "there are no backups; `git checkpoint init` makes one" : undefined,
    isAnswer: true,
  };
}

export default command({
  summary: "Bring back a lost .git, or a whole lost project, from the backup",
  description:
    "It overwrites no file that exists. Where there is a repository already, it adds the timelines and branches that are missing, under other names.",
  examples: ["--list", "~/project --dry-run"],
  json: "folder, rebuilt, restored[], worktrees[], refs[{ref, was, commit}]; with `--list`: backups[{folder, path, time, bytes, gone, expires, worktrees[{name, folder, snapshot, time, command}]}]",
  fields: {
    ...recover.fields,
    list: flag("List the backups of all projects, and worktrees that were deleted with uncommitted work"),
  },
  async run(input, { terminal }) {
    if (input.list) return list(input);
    const result = await recover(input);
    const { folder, rebuilt, restored, worktrees, refs } = result;
    const isInWorktree = (path: string): boolean =>
      worktrees.some((root) => isBelow(root, resolve(folder, path)));
    const places =
      rebuilt || refs.length > 0 || !restored.every(isInWorktree) ? [folder, ...worktrees] : worktrees;
    const { dryRun } = input;
    const shown = dryRun ? restored : restored.slice(0, LISTED);
    const row = (verb: string, what: string): string =>
      `  ${terminal.paint("green", verb.padEnd(8))}  ${inertLine(what)}`;
    const what = [
      rebuilt && "the repository",
      refs.length > 0 && count(refs.length, "ref"),
      restored.length > 0 && count(restored.length, "file"),
    ].filter(Boolean);
    const text = [
      ...refs
        .filter(({ ref }) => !ref.endsWith(KEEP_SUFFIX))
        .map(({ ref, was }) => row(dryRun ? "add" : "added", `${ref} (was ${was})`)),
      ...shown.map((path) => row(dryRun ? "restore" : "restored", path)),
      ...(shown.length < restored.length ? [`  ... and ${restored.length - shown.length} more`] : []),
      inertLine(
        what.length === 0
          ? `The repository in ${folder} lacks none of the backup's history, so its files were left as they are`
          : `${dryRun ? "Would recover" : "Recovered"} ${what.join(" and ")} in ${places.join(" and ")}`,
      ),
    ];
    const hasTimelines = refs.some(({ ref }) => isTimelineRef(ref));
    const hint = hasTimelines
      ? "`git checkpoint log --all` lists the earlier snapshots"
      : what.length === 0
        ? "`git checkpoint undo` brings back files that were just deleted, ignored ones too; for earlier ones, see `git checkpoint log`"
        : undefined;
    return { json: result, text, hint: dryRun ? undefined : hint };
  },
});
