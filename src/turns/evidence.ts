// The evidence that takes a look at the changes: what a call names, and what a formatter or a git move explains.
import { worktreeClock } from "../git/file-clock.js";
import { isRegular } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import { HOSTS } from "../hosts/index.js";
import { isWithin, pathsOf } from "../os/paths.js";
import { Disk } from "../snapshots/capture/disk.js";
import { matcherFor } from "../snapshots/capture/settings.js";
import { bytesOf, isBinary } from "../snapshots/files/bytes.js";
import { mainFileOf } from "../snapshots/files/databases.js";
import { diffViews, type Change } from "../snapshots/files/diff.js";
import { renamesAmong } from "../snapshots/files/summary.js";
import type { View } from "../snapshots/files/view.js";
import type { Evidence, Name } from "../snapshots/format/activity.js";
import { turnOfCall, type CallId, type TurnId } from "../snapshots/format/ids.js";
import { isUnderWay } from "../snapshots/git-moves.js";
import type { CallEffects } from "../snapshots/open-calls.js";
import { pathsInMove, replayOf } from "../snapshots/patch/moved.js";
import {
  authorAmong,
  moveBy,
  suspectsOf,
  type Author,
  type Circumstances,
  type Interval,
  type Suspect,
} from "./authors.js";

/** A call that took longer leaves time for a person to edit. */
const QUICK_MS = 2000;
/** For the time between the end of a command and the start of its hook. */
const HOOK_START_MS = 500;
/** If more files changed while a call waited for approval, it counts as slow. */
const MOST_RULED_OUT = 1000;
const MAX_FORMATTED_BYTES = 2 ** 20;

/** Gives the names that cover a path: as that very file or its database, as a folder above it, or as a glob. */
export async function namesCovering(names: readonly Name[]): Promise<(path: string) => Name[]> {
  const globs = await Promise.all(names.map(({ path, isGlob }) => matcherFor(isGlob ? [`/${path}`] : [])));
  return (path) =>
    names.filter(
      (name, at) => isWithin(path, name.path) || name.path === mainFileOf(path) || globs[at]!(path),
    );
}

/** A folder or a glob is evidence only for a removal, unless the program changes all that it is given. */
const isEvidence = ({ path, changesAll }: Name, change: Change): boolean =>
  path === mainFileOf(change.path) ||
  path === change.path ||
  Boolean(changesAll) ||
  change.after.is === "absent";

export interface Timing {
  /** When its first hook returned and its second began. */
  from: number;
  to: number;
  /** How long the command itself ran, if the agent says. */
  ranMs: number | undefined;
}

/** The files that were last changed before the command started, as while it waited for approval. */
function changedBefore(
  repo: Repo,
  changes: readonly Change[],
  { from, to, ranMs = Infinity }: Timing,
): string[] {
  const clock = to - from > ranMs + QUICK_MS ? worktreeClock(repo) : undefined;
  if (clock === undefined) return [];
  const [disk, start] = [new Disk(repo.root), clock - (Date.now() - to) - ranMs - HOOK_START_MS];
  const isOld = (path: string): boolean => {
    const stats = disk.peek(path);
    return typeof stats === "object" && stats.ctimeMs < start;
  };
  // A file keeps its times when its folder is moved.
  const removed = new Set(
    changes.flatMap(({ before, after }) =>
      before.is === "saved" && after.is === "absent" ? before.oid : [],
    ),
  );
  return pathsOf(
    changes.filter(({ path, after }) => isOld(path) && !(after.is === "saved" && removed.has(after.oid))),
  );
}

/** What a call that has just ended leaves as evidence. `changes` are those since it began. */
export async function evidenceOf(
  repo: Repo,
  effects: CallEffects,
  changes: readonly Change[],
  timing: Timing,
): Promise<Evidence> {
  const covering = await namesCovering(effects.names);
  const names = new Set(
    changes.flatMap((change) => covering(change.path).filter((name) => isEvidence(name, change))),
  );
  // Of a build's folder that a call has removed, the files that come back are the next command's.
  const held = (await changes[0]?.to.ignoredSet())?.held;
  for (const { path, before } of changes)
    if (held?.has(path) && (before.is === "absent" || covering(path).some(({ isRemoved }) => isRemoved)))
      names.add({ path });
  // An agent rewrites its own settings when the user allows a command, and our hooks repair them.
  const settings = pathsOf(changes).filter((path) =>
    Object.values(HOSTS).some(({ hooks }) => hooks.file === path),
  );
  const earlier = changedBefore(repo, changes, timing);
  const isListable = earlier.length <= MOST_RULED_OUT;
  const ruledOut = [
    ...settings.filter((path) => covering(path).length === 0),
    ...(isListable ? earlier : []),
  ];
  return {
    names: names.size > 0 ? [...names] : undefined,
    isQuick: (isListable && (timing.ranMs ?? timing.to - timing.from) <= QUICK_MS) || undefined,
    ruledOut: ruledOut.length > 0 ? ruledOut : undefined,
    formats: effects.formats,
    runsGit: effects.runsGit,
  };
}

async function textsOf({ path, before, after }: Change): Promise<[string, string] | undefined> {
  if (before.is === "unknown" || after.is !== "saved" || !isRegular(after.mode)) return undefined;
  const sides = [
    before.is === "saved" ? await bytesOf(path, before) : Buffer.alloc(0),
    await bytesOf(path, after),
  ];
  const areTexts = sides.every((bytes) => bytes.length <= MAX_FORMATTED_BYTES && !isBinary(bytes));
  return areTexts ? [sides[0]!.toString("latin1"), sides[1]!.toString("latin1")] : undefined;
}

/** `own` gives the turn's earlier changes of the file, the latest first. */
async function isFormatting(change: Change, own: AsyncIterable<Change>): Promise<boolean> {
  const earlier: [string, string][] = [];
  for await (const edit of own) {
    const [texts, edited] = [await textsOf(change), await textsOf(edit)];
    if (!texts) return false;
    if (edited) earlier.push(edited);
    const { altersOnlyLayout, staysOnOwnLines } = await import("./formatting.js");
    if (altersOnlyLayout(...texts) || staysOnOwnLines(...texts, earlier)) return true;
  }
  return false;
}

export interface Closeup extends Circumstances {
  from: View;
  to: View;
  /** The changes of a file that a turn is known to have made before this interval, the latest first. */
  earlierChanges(turn: TurnId, path: string): AsyncIterable<Change>;
}

/** Whether the changes can tell more about their authors than the calls do. */
export function needsCloserLook(
  { before, after, rest, named, moves }: Interval,
  { evidence }: Circumstances,
): boolean {
  const isSettled = rest.type === "turn" && evidence.size < 2 && named.size === 0;
  const mayTell = !isSettled && [...evidence.values()].some(({ names, formats }) => names ?? formats);
  return mayTell || moves.length > 0 || isUnderWay(before.moves) || after.justEdited !== undefined;
}

/** Gives each file of an interval its own author. */
export async function lookCloser(interval: Interval, around: Closeup): Promise<void> {
  const { before, after, named, halfway, moves, mover } = interval;
  const { from, to, evidence, wholeTurns } = around;
  const { repo } = from;
  const changes = await diffViews(from, to);
  const inMove = new Set([...pathsInMove(from, before.moves), ...pathsInMove(to, after.moves)]);
  const finished = moves.filter(({ isUnfinished }) => !isUnfinished);
  const ends = finished.flatMap((move) => [move.from ?? [], move.to].flat());
  // Where a prune has let go of a move's commit, nothing can be told apart from the move.
  const isReadable = (await repo.objects.commits(ends)).length === ends.length;
  const covering = new Map<CallId, (path: string) => Name[]>();
  for (const [id, { names = [] }] of evidence) covering.set(id, await namesCovering(names));

  const authorOfChange = async (change: Change): Promise<Author> => {
    const { path } = change;
    const suspects = suspectsOf(after, path, around);
    const namesOf = ({ id }: Suspect): Name[] => covering.get(id)?.(path) ?? [];
    // Naming the file itself says more than naming a folder above it.
    const isExact = (name: Name): boolean => name.path === path;
    const hasExact = suspects.some((suspect) => suspect.hasEnded && namesOf(suspect).some(isExact));
    for (const suspect of suspects)
      suspect.namesIt ||= namesOf(suspect).some((name) =>
        hasExact && change.after.is === "absent" ? isExact(name) : isEvidence(name, change),
      );
    if (suspects.some(({ hasEnded, namesIt }) => hasEnded && namesIt))
      return authorAmong(suspects, wholeTurns);
    const formatters = [
      ...(after.justEdited?.get(path) ?? []),
      ...suspects.flatMap(({ id, hasEnded }) => (hasEnded && evidence.get(id)?.formats ? id : [])),
    ];
    for (const id of formatters)
      if (await isFormatting(change, around.earlierChanges(turnOfCall(id), path)))
        suspects.push({ id, hasEnded: true, formattedIt: true });
    return authorAmong(suspects, wholeTurns);
  };
  const [move, afterMoves] = [moveBy(mover), isReadable ? await replayOf(repo, finished) : undefined];
  for (const change of changes) {
    const moved = inMove.has(change.path) || !afterMoves ? change.after : await afterMoves(change);
    if (moved !== change.before && moved !== change.after) halfway.set(change.path, moved);
    if (moved !== change.after) named.set(change.path, await authorOfChange({ ...change, before: moved }));
    else {
      // A resolution belongs to the move, also where it is known who wrote it.
      const isResolution = inMove.has(change.path) && isUnderWay(before.moves) && finished.length === 0;
      const author = isResolution ? await authorOfChange(change) : undefined;
      named.set(change.path, author?.type === "turn" ? { ...moveBy(author), isResolved: true } : move);
    }
  }
  // A rename is one change, so the call that is known to have removed the old file has made the new one.
  const isUncertainAndNew = ({ path, before: was }: Change): boolean =>
    was.is === "absent" && named.get(path)?.type === "uncertain";
  const renames = changes.some(isUncertainAndNew) ? await renamesAmong(repo, changes) : [];
  for (const [old, path] of renames)
    if (named.get(path)?.type === "uncertain" && named.get(old)?.type === "turn")
      named.set(path, named.get(old)!);
}
