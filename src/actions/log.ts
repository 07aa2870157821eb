import { usageError } from "../errors.js";
import { surroundingsOf } from "../git/places.js";
import { worktreePath, type Repo } from "../git/repo.js";
import { compareText } from "../os/paths.js";
import { resolveSession } from "../sessions/catalog.js";
import { isAmong } from "../snapshots/files/databases.js";
import { renderPatch } from "../snapshots/files/render.js";
import { listChanges, shownChanges, type ChangedFiles } from "../snapshots/files/summary.js";
import { filesElsewhere } from "../snapshots/format/activity.js";
import { promptIdOf } from "../snapshots/format/ids.js";
import { publicSnapshot, type Snapshot } from "../snapshots/format/snapshot.js";
import { netChanges, renderRounds, uncertainPaths, type Patch } from "../snapshots/patch/patch.js";
import { findById } from "../snapshots/timeline/points.js";
import { matchingText, searchTimelines, wordsOf, type SnapshotFilter } from "../snapshots/timeline/search.js";
import { parseDay, parseTime } from "../text/time.js";
import { shellWord } from "../text/words.js";
import { Authorship } from "../turns/authorship/authorship.js";
import {
  commitsInRange,
  listedTurn,
  resolveRange,
  workBehind,
  type ListedTurn,
} from "../turns/authorship/range.js";
import { plainLine, turnFields, TurnFolder, type TurnFields } from "../turns/listing.js";
import { findStep } from "../turns/steps.js";
import { checked, previewAction, requireRepository, type Input } from "./action.js";
import { formerPlace, lossAt } from "./context.js";
import { amount, argument, flag, internal, PATCH_STYLE, PATHS, text } from "./fields.js";
import { neighboursOf } from "./take-back/neighbours.js";

const FIELDS = {
  range: argument("range", "Only the turns behind these commits, as <from>..[<to>]"),
  count: amount("List at most this many", { short: "n", value: "count" }),
  all: flag("Cover every worktree, removed ones included"),
  session: text("Only those taken in this session", { value: "session" }),
  grep: text(
    "Only those with these words, in any order, in their message, name, prompt, reply or command, or with this id",
  ),
  agent: text("Only those taken for this agent", { value: "agent" }),
  since: text(
    'Only those from this time on, such as today, monday, "last week", "2 hours ago", 14:30 or 2026-06-22',
    { value: "time" },
  ),
  until: text("Only those up to this time", { value: "time" }),
  pickaxe: text("Only those that added or removed this text in a file", { short: "S" }),
  stat: flag("List the changed files under each"),
  patch: flag("Show the patch under each", { short: "p" }),
  color: PATCH_STYLE.color,
  paths: {
    ...PATHS,
    description: "Only those that changed one of these files or folders, also under an earlier name",
  },
  foldCalls: internal<boolean>(
    "Gives one entry for each turn with calls, and one for edits outside any recorded turn",
  ),
  namesMoves: internal<boolean>("Names a pull or a switch, in place of the files that it changed"),
  withChanges: flag("Also list each snapshot's changed files", { place: "nowhere" }),
};

export type LogOptions = Input<typeof FIELDS>;

/** It has the lists of changed files if `withChanges`, `stat` or `patch` asks for them. */
export interface LogEntry extends Snapshot, TurnFields, Partial<ChangedFiles> {
  /** How many files differ from the snapshot before, or from HEAD for the first one. */
  changed: number;
  /** The ref of its timeline. */
  ref: string;

  /** For a folded turn: the files that someone else may have changed. */
  uncertain?: string[];
  /** The files outside this repository that its turn has changed so far, by absolute paths. */
  elsewhere?: string[];
  /** For a folded turn of which all or some has been taken back. */
  takenBack?: "whole" | "part" | undefined;
  /** The text that `grep` found. */
  match?: string | undefined;
  /** What `stat` and `patch` ask for. */
  patch?: string;
}

function timeOf(flagName: string, typed: string | undefined): number | undefined {
  if (typed === undefined) return undefined;
  const time =
    parseTime(typed, Date.now()) ??
    parseTime(`${typed} ago`, Date.now()) ??
    parseDay(typed, Date.now(), flagName === "--until");
  if (time !== undefined) return time;
  throw usageError(
    `${flagName} needs a time, not "${typed}"`,
    'for example: today, monday, "last week", "2 hours ago", 14:30 or 2026-06-22',
  );
}

async function diffOf(repo: Repo, changes: Patch, { stat, patch, color }: LogOptions): Promise<string> {
  const parts = [
    stat && (await renderPatch(repo, shownChanges(netChanges(changes)), { stat, color })),
    patch && (await renderRounds(repo, changes, { color })),
  ];
  return parts.filter(Boolean).join("");
}

export interface LogResult {
  snapshots: LogEntry[];
  /** For a range, newest first. It also has the turns whose snapshots are gone. */
  turns?: ListedTurn[];
}

async function turnsInRange(repo: Repo, range: string, filter: SnapshotFilter): Promise<ListedTurn[]> {
  requireRepository(repo);
  const { agent, paths, since = -Infinity, until = Infinity, text = "" } = filter;
  if (filter.session !== undefined || filter.pickaxe !== undefined)
    throw usageError("a range takes neither --session nor -S", "leave out one of them");
  const { from, to } = await resolveRange(repo, range);
  const { turns } = await workBehind(await Authorship.open(repo), await commitsInRange(repo, from, to));
  const isWanted = (turn: ListedTurn): boolean =>
    (agent === undefined || turn.agent === agent.toLowerCase()) &&
    (!paths || turn.paths.some((path) => isAmong(path, paths))) &&
    since < Date.parse(turn.time) + 1000 &&
    Date.parse(turn.time) <= until &&
    wordsOf(text).every((word) => `${turn.prompt ?? ""} ${turn.reply ?? ""}`.toLowerCase().includes(word));
  return turns.map(listedTurn).filter(isWanted).reverse();
}

const logOfPlace = previewAction(FIELDS, async (preview, input): Promise<LogResult> => {
  const { repo } = preview;
  const { count = Infinity } = input;
  const timelines = input.all ? await preview.allTimelines() : [await preview.timeline()];
  const paths = input.paths?.length ? input.paths.map((path) => worktreePath(repo, path)) : undefined;
  if (input.pickaxe === "") throw usageError("-S needs a text", "for example: -S parseConfig");
  const filter = {
    session: input.session === undefined ? undefined : (await resolveSession(repo, input.session)).id,
    text: input.grep,
    paths,
    agent: input.agent,
    since: timeOf("--since", input.since),
    until: timeOf("--until", input.until),
    pickaxe: input.pickaxe,
  };
  if (input.range !== undefined) {
    const turns = (await turnsInRange(repo, input.range, filter)).slice(0, count);
    const ends: LogEntry[] = [];
    for (const { id, paths: changed } of turns) {
      const found =
        id === null
          ? undefined
          : await findStep(timelines[0]!, await findById(timelines[0]!, promptIdOf(id)), true);
      const end = found && (found.turn.end ?? found.turn.last);
      if (end)
        ends.push({
          ...publicSnapshot(end),
          ...turnFields(end),
          changed: changed.length,
          ref: found.history.timeline.ref,
        });
    }
    return { snapshots: ends, turns };
  }
  const isInPaths = paths && ((path: string): boolean => isAmong(path, paths));
  const snapshots: LogEntry[] = [];
  const folders = new Map(timelines.map((timeline) => [timeline.ref, new TurnFolder(timeline, true)]));
  for await (const [record, ref, picked] of count === 0 ? [] : searchTimelines(repo, timelines, filter)) {
    repo.progress(`Reading snapshots (${snapshots.length})`);
    const found = picked && new Set(picked);
    const isSought = found ? (path: string): boolean => found.has(path) : isInPaths;
    const lines = input.foldCalls
      ? await folders
          .get(ref)!
          .linesFor(record, isSought, input.grep !== undefined && input.grep !== record.id)
      : [await (input.namesMoves ? folders.get(ref)!.lineFor(record) : plainLine(repo, record))];
    for (const { record: shown, patch, ...label } of lines) {
      if (input.agent !== undefined && (label.kind === "outside" || label.kind === "move")) continue;
      const changes = netChanges(patch);
      const entry: LogEntry = {
        ...publicSnapshot(shown),
        ...turnFields(shown),
        ...label,
        changed: shownChanges(changes).length,
        ref,
      };
      if (input.grep !== undefined) entry.match = await matchingText(repo, record, input.grep);
      const hasDiff = input.stat || input.patch;
      if (input.withChanges || hasDiff) Object.assign(entry, await listChanges(repo, changes));
      if (shown.elsewhere)
        entry.elsewhere = entry.kind === "call" ? shown.call?.elsewhere : filesElsewhere(shown.elsewhere);
      if (label.kind === "turn") entry.uncertain = uncertainPaths(patch);
      if (hasDiff)
        entry.patch = await diffOf(
          repo,
          patch.filter(({ path }) => isInPaths?.(path) ?? true),
          input,
        );
      snapshots.push(entry);
    }
    if (snapshots.length >= count) break;
  }
  const others =
    input.grep === undefined || input.all
      ? []
      : (await preview.allTimelines()).filter(({ ref }) => !folders.has(ref));
  if (others.length > 0 && !(await searchTimelines(repo, others, filter).next()).done)
    repo.warn(`another worktree has a match: \`git checkpoint log --all --grep ${shellWord(input.grep!)}\``);
  const loss = timelines.some(({ tip }) => tip) ? undefined : lossAt(input);
  if (loss) repo.warn(loss);
  for (const root of await neighboursOf(repo))
    repo.warn(
      `an agent that was started in ${root} has its turns there: \`git checkpoint -C ${shellWord(root)} log\``,
    );
  return { snapshots: snapshots.slice(0, count) };
});

/** Lists snapshots, newest first. */
export const log = checked(FIELDS, async (input): Promise<LogResult> => {
  const own = await logOfPlace(input);
  const former =
    input.all && input.session === undefined && input.range === undefined ? formerPlace(input) : undefined;
  if (!former) return own;
  const { snapshots } = await logOfPlace({
    ...input,
    env: surroundingsOf(former, input.env ?? process.env).env,
  });
  const earlier = snapshots.map((entry) => ({ ...entry, ref: `${entry.ref} in ${former.gitDir}` }));
  return {
    snapshots: [...own.snapshots, ...earlier]
      .sort((a, b) => compareText(b.time, a.time))
      .slice(0, input.count),
  };
});
