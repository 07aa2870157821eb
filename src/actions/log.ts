import { usageError } from "../errors.js";
import { worktreePath, type Repo } from "../git/repo.js";
import type { TreeChange } from "../git/trees.js";
import { isWithinAny } from "../os/paths.js";
import { resolveSession } from "../sessions/catalog.js";
import { publicSnapshot, type Snapshot } from "../snapshots/format/snapshot.js";
import { changesOf, history, ignoredChangesOf, type FileChange } from "../snapshots/timeline/search.js";
import { withBackupIfAny, type IgnoredChange } from "../snapshots/ignored/changes.js";
import { renderPatch, renderRounds } from "../snapshots/files/render.js";
import { describeWithRenames } from "../snapshots/files/renames.js";
import { allTimelines, findTimeline } from "../snapshots/timeline/timeline.js";
import { parseTime } from "../text/time.js";
import { turnFields, TurnFolder, type TurnFields } from "../turns/listing.js";
import { netChanges } from "../turns/work.js";
import { action, type Input } from "./action.js";
import { lossAt } from "./context.js";
import { amount, flag, internal, text } from "./fields.js";
import { PATCH_STYLE, PATHS } from "./shared-fields.js";

const FIELDS = {
  count: amount("List at most this many", { short: "n", value: "count" }),
  all: flag("Cover every worktree, removed ones included"),
  session: text("Only those taken in this session", { value: "session" }),
  grep: text("Only those with this text in their message, name, prompt, reply or command, or with this id"),
  agent: text("Only those taken for this agent", { value: "agent" }),
  since: text('Only those from this time on, such as "2 hours ago", 14:30 or 2026-06-22', { value: "time" }),
  until: text("Only those up to this time", { value: "time" }),
  pickaxe: text("Only those that added or removed this text in a file", { short: "S" }),
  stat: flag("List the changed files under each"),
  patch: flag("Show the patch under each", { short: "p" }),
  color: PATCH_STYLE.color,
  paths: { ...PATHS, description: "Only those that changed one of these files or folders" },
  foldCalls: internal<boolean>(
    "Gives one entry for each turn with calls, and one for edits outside any recorded turn",
  ),
  withChanges: flag("Also list each snapshot's changed files", { place: "nowhere" }),
};

export type LogOptions = Input<typeof FIELDS>;

export interface LogEntry extends Snapshot, TurnFields {
  /** How many files differ from the snapshot before, or from HEAD for the first one. */
  changed: number;
  /** The ref of its timeline. */
  ref: string;
  changes?: FileChange[];
  /** With `changes`: the ignored files that were changed or deleted, of those that the backup covers. */
  ignored?: IgnoredChange[];
  /** What `stat` and `patch` ask for. */
  patch?: string;
}

function timeOf(flagName: string, typed: string | undefined): number | undefined {
  if (typed === undefined) return undefined;
  const time = parseTime(typed, Date.now()) ?? parseTime(`${typed} ago`, Date.now());
  if (time !== undefined) return time;
  throw usageError(
    `${flagName} needs a time, not "${typed}"`,
    'for example: "2 hours ago", yesterday, 14:30 or 2026-06-22',
  );
}

async function diffOf(
  repo: Repo,
  rounds: TreeChange[][],
  { stat, patch, color }: LogOptions,
): Promise<string> {
  const parts = [
    stat && (await renderPatch(repo, netChanges(rounds), { stat, color })),
    patch && (await renderRounds(repo, rounds, { color })),
  ];
  return parts.filter(Boolean).join("");
}

async function listSnapshots(repo: Repo, backup: Repo | undefined, input: LogOptions): Promise<LogEntry[]> {
  const { count = Infinity } = input;
  const timelines = input.all ? await allTimelines(repo) : [await findTimeline(repo)];
  const paths = input.paths?.length ? input.paths.map((path) => worktreePath(repo, path)) : undefined;
  if (input.pickaxe === "") throw usageError("-S needs a text", "for example: -S parseConfig");
  const filter = {
    session: input.session === undefined ? undefined : (await resolveSession(repo, input.session)).id,
    text: input.grep,
    paths,
    backup,
    agent: input.agent,
    since: timeOf("--since", input.since),
    until: timeOf("--until", input.until),
    pickaxe: input.pickaxe,
  };
  const isInPaths = paths && ((path: string): boolean => isWithinAny(path, paths));
  const snapshots: LogEntry[] = [];
  const folders = new Map(
    timelines.map((timeline) => [timeline.ref, new TurnFolder(repo, timeline, false, backup)]),
  );
  for await (const [record, ref, picked] of count === 0 ? [] : history(repo, timelines, filter)) {
    repo.progress(`Reading snapshots (${snapshots.length})`);
    const found = picked && new Set(picked);
    const isSought = found ? (path: string): boolean => found.has(path) : isInPaths;
    const folded = input.foldCalls ? await folders.get(ref)!.linesFor(record, isSought) : undefined;
    for (const { record: shown, rounds, ignored, ...label } of folded ?? [
      { record, rounds: [await changesOf(repo, record)], ignored: undefined },
    ]) {
      if (input.agent !== undefined && "kind" in label && label.kind === "outside") continue;
      const changes = netChanges(rounds);
      const entry: LogEntry = {
        ...publicSnapshot(shown),
        ...turnFields(shown),
        ...label,
        changed: changes.length,
        ref,
      };
      const hasDiff = input.stat || input.patch;
      if (input.withChanges || hasDiff) {
        entry.changes = await describeWithRenames(repo, changes);
        entry.ignored = ignored ?? (await ignoredChangesOf(repo, backup, record));
      }
      if (hasDiff) {
        const limited = rounds.map((round) => round.filter(({ path }) => isInPaths?.(path) ?? true));
        entry.patch = await diffOf(repo, limited, input);
      }
      snapshots.push(entry);
    }
    if (snapshots.length >= count) break;
  }
  const loss = timelines.some(({ tip }) => tip) ? undefined : lossAt(input);
  if (loss) repo.warn(loss);
  return snapshots.slice(0, count);
}

/** Lists snapshots, newest first. */
export const log = action(FIELDS, async (repo, input): Promise<{ snapshots: LogEntry[] }> => ({
  snapshots: await withBackupIfAny(repo, (backup) => listSnapshots(repo, backup, input)),
}));
