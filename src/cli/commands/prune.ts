import { resolve } from "node:path";
import type { Input } from "../../actions/action.js";
import { flag } from "../../actions/fields.js";
import { prune } from "../../actions/prune.js";
import { upkeep } from "../../actions/upkeep.js";
import { usageError } from "../../errors.js";
import { findPlace } from "../../git/places.js";
import { realPath } from "../../os/files.js";
import type { PruneResult } from "../../sessions/prune.js";
import type { RemainingCopy } from "../../snapshots/prune/remaining-copies.js";
import { count, inertLine, shellWord, some } from "../../text/words.js";
import type { Options } from "../../turns/conversation.js";
import { command, type Output } from "../command.js";

function howToDropNow({ cwd = ".", env = process.env }: Options): string {
  const { gitDir } = findPlace(realPath(resolve(cwd)), env) ?? {};
  const gc = `git ${gitDir ? `--git-dir=${shellWord(gitDir)} ` : ""}gc --prune=now`;
  return `git deletes the content at a \`git gc\` two weeks from now; to delete it at once, run \`${gc}\` while nothing else writes here, and then \`git checkpoint prune\` for the backup`;
}

const PLACES: Record<RemainingCopy["kind"], (name: string, backup?: string) => string> = {
  latest: (name) => `${name}, in its latest version, which stays; check that this one is clean`,
  ref: (name) => name,
  stash: (name) => `${name}; \`git stash drop\` removes it`,
  reflog: (name) =>
    `a reflog, in commit ${name.slice(0, 12)}; \`git reflog expire --expire-unreachable=now --all\` clears all such entries, older stashes too`,
  snapshots: (name) =>
    /^blobs\/[0-9a-f]{40,}$/.test(name)
      ? "the details of a snapshot, as a staged or overwritten file; prune that path too"
      : `snapshots, as ${name}; \`git checkpoint prune --path ${shellWord(name)}\` removes it`,
  backup: (name, backup) =>
    `the backup's copy of a branch or stash that is gone; to give that up, run \`git -C ${shellWord(backup!)} update-ref -d ${shellWord(name)}\`, and then this again`,
  index: (name) => `the index, as ${name}`,
  file: (name) => `the working file ${name}; later snapshots save it unless checkpoint.exclude matches it`,
};

function describeCounts({ removed, kept, dryRun }: Pick<PruneResult, "removed" | "kept" | "dryRun">): string {
  if (removed === 0) return `Nothing to drop: ${count(kept, "snapshot")} kept`;
  return `${dryRun ? "Would drop" : "Dropped"} ${count(removed, "snapshot")} and ${dryRun ? "keep" : "kept"} ${kept}`;
}

function describePath({ path, session, stripped, released, holders, dryRun }: PruneResult): string[] {
  const outcome =
    session === null
      ? stripped === 0
        ? `No snapshot holds ${path}`
        : `${dryRun ? "Would take" : "Took"} ${path} out of ${count(stripped, "snapshot")}`
      : stripped === 0
        ? `${session} has no earlier unpushed version of ${path}`
        : `${dryRun ? "Would clear" : "Cleared"} earlier versions of ${path} from ${count(stripped, "commit")} of ${session}`;
  const commits = some(released.map((oid) => oid.slice(0, 12)));
  return [
    outcome,
    ...(commits ? [`${dryRun ? "Would let" : "Let"} go of abandoned commits that have it: ${commits}`] : []),
    ...(holders.length > 0 ? ["Still held by:"] : []),
    ...holders.map(({ kind, name, backup }) => `  ${PLACES[kind](name, backup)}`),
  ].map(inertLine);
}

async function runUpkeep(input: Input<typeof prune.fields>): Promise<Output> {
  if (Object.keys(prune.fields).some((key) => key in input))
    throw usageError("--auto takes no other flag", "leave out --auto to choose what is pruned");
  const result = await upkeep(input);
  const { disabledBy } = result;
  return {
    json: result,
    text: [
      disabledBy ? `Upkeep is switched off by ${disabledBy}` : describeCounts({ ...result, dryRun: false }),
    ],
  };
}

export default command({
  summary: "Drop old snapshots, or one path from all of them",
  description:
    "It covers every worktree. With no flag, the snapshots of single calls are thinned after 3 days, and other automatic ones to one a day after checkpoint.retention (30 days). Ids never change. Named, noted and handed-off snapshots always stay, and so does the only copy of an ignored file. What is dropped cannot be brought back by undo.",
  examples: ["--older-than 90d --dry-run", "--keep 200", "--path .env"],
  json: "removed, kept, path, session, stripped, erased, released[], holders[{kind, name, backup}], dryRun",
  fields: { ...prune.fields, auto: flag("Run the daily upkeep now: retention, then git's own maintenance") },
  async run(input) {
    if (input.auto) return runUpkeep(input);
    const result = await prune(input);
    const { path, removed, stripped, dryRun } = result;
    return {
      json: result,
      text: [
        ...(input.prompts
          ? [
              `${dryRun ? "Would erase" : "Erased"} the prompts, replies and commands of ${count(stripped, "snapshot")}`,
            ]
          : []),
        ...((path === null && !input.prompts) || removed > 0 ? [describeCounts(result)] : []),
        ...(result.erased > 0 && path === null
          ? [
              `${dryRun ? "Would erase" : "Erased"} the text of ${count(result.erased, "turn")} from the record of who wrote committed lines`,
            ]
          : []),
        ...(path === null ? [] : describePath(result)),
      ],
      hint: !dryRun && removed + stripped + result.erased > 0 ? howToDropNow(input) : undefined,
      isAnswer: dryRun,
    };
  },
});
