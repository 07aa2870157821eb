import { resolve } from "node:path";
import { flag } from "../../actions/fields.js";
import {
  deletedFrom,
  forgetBackup,
  listBackups,
  recover,
  type RecoverOptions,
} from "../../actions/recover.js";
import type { DeletedWorktree } from "../../backup/deleted-worktrees.js";
import { isIncomplete, type Recovery } from "../../backup/recover.js";
import { usageError } from "../../errors.js";
import { isWorktree } from "../../git/places.js";
import { pathsOf } from "../../os/paths.js";
import { isBelow } from "../../os/platform.js";
import { explainSkipped } from "../../snapshots/files/skip-reasons.js";
import { isTimelineRef, KEEP_SUFFIX } from "../../snapshots/format/snapshot.js";
import { STASH } from "../../snapshots/rollback/ref-changes.js";
import { groupBy } from "../../text/maps.js";
import { describeAge, localDay } from "../../text/time.js";
import { count, describeSize, inertLine, shellWord, some } from "../../text/words.js";
import type { Options } from "../../turns/conversation.js";
import { padded, widest } from "../columns.js";
import { command, type Output } from "../command.js";
import { confirmDeletion } from "../asking/confirm.js";

const LISTED = 20;
const LISTED_WORKTREES = 5;
const KINDS = {
  repository: "",
  folder: "not a repository",
  named: "only named files",
  file: "outside a project, for undo",
};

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
  const width = widest(result.backups.map(({ folder, file }) => file ?? folder));
  const text = result.backups.flatMap(
    ({ folder, file, time, bytes, gone, kind, nested, expires, worktrees }) => {
      const facts = [
        KINDS[kind],
        nested && "made with the folder around it",
        gone && (kind === "folder" && isWorktree(folder) ? "has become one" : "gone"),
        expires && `deleted after ${localDay(Date.parse(expires))}`,
      ].filter(Boolean);
      const loss = facts.length > 0 ? `  ${facts.join("; ")}` : "";
      return [
        `${padded(file ?? folder, width)}  ${describeSize(bytes).padStart(10)}  ${describeAge(time)}${loss}`,
        ...worktreeLines(worktrees),
      ].map(inertLine);
    },
  );
  return {
    json: result,
    text,
    hint: text.length === 0 ? "there are no backups; `git checkpoint init` makes one" : undefined,
    isAnswer: true,
  };
}

async function forget(input: RecoverOptions, isConfirmed: boolean): Promise<Output> {
  const confirm = ([folder]: string[]): boolean | Promise<boolean> =>
    isConfirmed ||
    confirmDeletion(`This deletes the backup's copies of the history and ignored files of ${folder}.`);
  const result = await forgetBackup({ ...input, confirm });
  const text = result.forgotten.map(({ folder, file }) =>
    inertLine(`${input.dryRun ? "Would delete" : "Deleted"} the backup of ${file ?? folder}`),
  );
  const isInUse = result.forgotten.some(({ gone }) => !gone);
  return {
    json: result,
    text,
    hint: isInUse
      ? "the next hook there starts a new one, unless you set checkpoint.backup to false"
      : undefined,
  };
}

const WHY_LEFT = new Map([
  ["differs", "there already, with other content"],
  ["lost", "damaged in the backup"],
  ["filter-failed", "a filter such as Git LFS could not write it"],
]);

function leftLines({ left, damaged }: Recovery): string[] {
  const files = [...groupBy(left, ({ reason }) => reason)].map(([reason, group]) =>
    WHY_LEFT.has(reason)
      ? `${some(pathsOf(group), LISTED)} (${WHY_LEFT.get(reason)})`
      : explainSkipped(group).join(),
  );
  return [
    ...files.map((line) => `Not restored: ${line}`),
    ...(damaged.length > 0 ? [`Not whole, because the backup is damaged: ${some(damaged, LISTED)}`] : []),
  ].map(inertLine);
}

async function hintsAfter(result: Recovery, hasDoneNothing: boolean, options: Options): Promise<string[]> {
  const { refs, commands, damaged, left, folder } = result;
  const again = `and then \`git checkpoint recover ${shellWord(folder)}\` again`;
  return [
    ...commands.map((line) => `to replace the files that differ with the saved ones: ${line}`),
    damaged.length > 0 && `what was pushed comes back with \`git fetch --refetch\` there, ${again}`,
    left.some(({ reason }) => reason === "filter-failed") &&
      `mend the filter, or run \`git lfs fetch\` there, ${again}`,
    refs.some(({ ref, was }) => ref !== was && ref.startsWith("refs/heads/")) &&
      "to make a branch that you are on what it was, keeping the files: `git reset recovered/<branch>`",
    refs.some(({ ref }) => isTimelineRef(ref)) && "`git checkpoint log --all` lists the earlier snapshots",
    ...(isIncomplete(result) ? [] : await deletedFrom({ ...options, cwd: folder })).slice(
      0,
      LISTED_WORKTREES,
    ),
    hasDoneNothing &&
      "`git checkpoint undo` brings back files that were just deleted, ignored ones too; for earlier ones, see `git checkpoint log`",
  ].filter((hint) => hint !== false);
}

export default command({
  summary: "Bring back a lost .git, or a whole lost project, from the backup",
  description:
    "It overwrites no file that exists. Where there is a repository already, it adds the timelines and branches that are missing, under other names.",
  examples: ["--list", "~/project --dry-run", "~/old-project --forget"],
  json: "folder, rebuilt, restored[], worktrees[], refs[{ref, was, commit}], objects, left[{path, reason}], damaged[], commands[]; with `--forget`: forgotten[{folder, path, gone}]; with `--list`: backups[{folder, path, time, bytes, gone, kind, expires, worktrees[{name, folder, snapshot, time, command}]}]",
  fields: {
    ...recover.fields,
    list: flag("List the backups of all projects, and worktrees that were deleted with uncommitted work"),
    forget: flag("Delete the backup of that project, after asking"),
    yes: flag("Confirm --forget without being asked"),
  },
  async run(input, { terminal }) {
    if (input.yes && !input.forget)
      throw usageError("--yes only confirms --forget", "leave it out, or add --forget");
    if (input.list && input.forget)
      throw usageError("--list and --forget do not go together", "give one of them");
    if (input.list) return list(input);
    if (input.forget) return forget(input, input.yes === true);
    const result = await recover(input);
    const { folder, rebuilt, restored, worktrees, refs } = result;
    const isInWorktree = (path: string): boolean =>
      worktrees.some((root) => isBelow(root, resolve(folder, path)));
    const places =
      rebuilt || refs.length + result.objects > 0 || !restored.every(isInWorktree)
        ? [folder, ...worktrees]
        : worktrees;
    const { dryRun } = input;
    const shown = dryRun ? restored : restored.slice(0, LISTED);
    const row = (verb: string, what: string): string =>
      `  ${terminal.paint("green", verb.padEnd(8))}  ${inertLine(what)}`;
    const what = [
      rebuilt && "the repository",
      result.objects > 0 && count(result.objects, "lost object"),
      refs.length > 0 && count(refs.length, "ref"),
      restored.length > 0 && count(restored.length, "file"),
    ].filter(Boolean);
    const text = [
      ...refs
        .filter(({ ref }) => !ref.endsWith(KEEP_SUFFIX))
        .map(({ ref, was, commit }) =>
          row(
            dryRun ? "add" : "added",
            ref === STASH ? `stash entry ${commit.slice(0, 8)}` : `${ref} (was ${was})`,
          ),
        ),
      ...shown.map((path) => row(dryRun ? "restore" : "restored", path)),
      ...(shown.length < restored.length ? [`  ... and ${restored.length - shown.length} more`] : []),
      ...leftLines(result),
      inertLine(
        what.length === 0 && isIncomplete(result)
          ? "Nothing more was recovered"
          : what.length === 0
            ? `${folder} lacks none of the backup's history, so its files were left as they are`
            : `${dryRun ? "Would recover" : "Recovered"} ${what.join(" and ")} in ${places.join(" and ")}`,
      ),
    ];
    const hint = dryRun
      ? ""
      : (await hintsAfter(result, what.length === 0 && !isIncomplete(result), input)).join("\n");
    return { json: result, text, hint: hint || undefined, exitCode: isIncomplete(result) ? 1 : 0 };
  },
});
