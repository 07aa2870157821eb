import { CheckpointError } from "../errors.js";
import { Mode } from "../git/objects.js";
import { folderAround } from "../git/places.js";
import { worktreePath } from "../git/repo.js";
import { hostIn } from "../hosts/index.js";
import { relativePath } from "../os/platform.js";
import { blobOf } from "../snapshots/files/bytes.js";
import { changesBetween, stateBefore } from "../snapshots/files/diff.js";
import { noSuchFile, skippedAt } from "../snapshots/files/skip-reasons.js";
import { readDetails } from "../snapshots/files/state.js";
import { listChanges, type ChangedFiles } from "../snapshots/files/summary.js";
import { View } from "../snapshots/files/view.js";
import { ANY_PATH, filesElsewhere } from "../snapshots/format/activity.js";
import type { Skipped } from "../snapshots/format/details.js";
import { publicSnapshot, type Snapshot, type SnapshotRecord } from "../snapshots/format/snapshot.js";
import { describeMoves } from "../snapshots/git-moves.js";
import { HunkIds, type ShownHunk } from "../snapshots/patch/hunk-ids.js";
import { splitPatch } from "../snapshots/patch/hunks.js";
import { netChanges, renderRounds, uncertainPaths, type Patch } from "../snapshots/patch/patch.js";
import {
  findPoint,
  noSnapshots,
  pointOf,
  resolvePoint,
  splitAtPath,
  type Point,
} from "../snapshots/timeline/points.js";
import { findTimeline, type Timeline } from "../snapshots/timeline/timeline.js";
import { shellWord } from "../text/words.js";
import { isThinned } from "../turns/authors.js";
import { Authorship } from "../turns/authorship/authorship.js";
import { listedTurn, workBehind, type ListedTurn } from "../turns/authorship/range.js";
import { elsewhereOf, snapshotOfCall } from "../turns/describe.js";
import { latestLine, latestOfTurn } from "../turns/listing.js";
import { Standing } from "../turns/standing.js";
import { findStep, noTurnError, type FoundStep } from "../turns/steps.js";
import { action, previewAction, type Input } from "./action.js";
import { A_POINT, argument, flag, internal, PATCH_STYLE, POINT, required } from "./fields.js";
import { diffElsewhere } from "./history/elsewhere.js";

export interface ShowResult extends ChangedFiles {
  /** Null when the point is an ordinary commit. */
  snapshot: Snapshot | null;
  commit: string;
  /** For an ordinary commit: its message, and the turns behind it. */
  message?: string;
  turns?: ListedTurn[];
  /** An agent's summary of the conversation, if it was compacted here. */
  summary: string | null;

  skipped: Skipped[];
  patch: Buffer;
  /** The same changes, with the ids that `--hunk` takes. */
  hunks: (ShownHunk & { takenBack: boolean })[];
  /** Set for a turn, and for one of its calls. */
  agent?: string | null;
  prompt?: string | null | undefined;
  reply?: string | null;
  /** The turn's calls, or the one call. `id` is its snapshot, if it changed something. */
  calls?: { id: string | null; tool: string; command: string | null; failed: boolean }[];
  /** Some of the turn's calls have been pruned. Their changes count for the call that follows. */
  callsPruned?: boolean;
  /** The files that someone else may have changed. */
  uncertain?: string[];
  /** Such as `a pull`. What that brought is not among the changes. */
  moves?: string | null;
  /** The files outside this repository that the turn changed, by absolute paths. */
  elsewhere?: string[];
  /** What `withElsewhere` asks for. */
  patchElsewhere?: Buffer | undefined;
}

type Shown = Pick<
  ShowResult,
  "agent" | "prompt" | "reply" | "calls" | "callsPruned" | "uncertain" | "moves" | "elsewhere"
> & { changes?: Patch; turn?: FoundStep | undefined };

/** For a call or the end of a turn, or with `wholeTurn` for any snapshot of one. */
async function ofTurn(
  timeline: Timeline,
  record: SnapshotRecord | undefined,
  wholeTurn: boolean,
): Promise<Shown | undefined> {
  const { repo } = timeline;
  const found = await findStep(timeline, record, wholeTurn);
  if (!found) return undefined;
  const { history, turn, step } = found;
  const isCall = step.info.kind === "call";
  const changes = await history.patchOf(step);
  const moves = step.intervals.flatMap(
    (interval) => (step.covers(interval.mover, ANY_PATH, interval) === true && interval.after.moves) || [],
  );
  return {
    agent: step.info.agent,
    prompt: step.info.prompt,
    reply: isCall ? null : ((await readDetails(repo, turn.end?.details)).reply ?? null),
    calls: (isCall ? [record!.call!] : turn.calls).map(({ id, tool, command = null, failed = false }) => ({
      id: snapshotOfCall(turn, id),
      tool,
      command,
      failed,
    })),
    callsPruned: isCall ? step.intervals.some(isThinned) : turn.hasPrunedCalls,
    uncertain: uncertainPaths(changes),
    moves: describeMoves(moves) || null,
    elsewhere: isCall ? (record!.call!.elsewhere ?? []) : filesElsewhere(elsewhereOf(turn)),
    changes,
    turn: isCall ? undefined : found,
  };
}

const FIELDS = {
  point: argument("point", `${A_POINT}. Default: the latest turn or other step that changed a file`),
  turn: flag("Show the whole turn that this snapshot belongs to"),
  ...PATCH_STYLE,
  mostFilesWithHunks: internal<number>("A larger change is not split into hunks"),
  withElsewhere: internal<boolean>("Also gives the diff of files outside the project, unless an agent asks"),
};

async function hunksOf(
  timeline: Timeline,
  patch: Patch,
  found: FoundStep | undefined,
): Promise<ShowResult["hunks"]> {
  const files = await splitPatch(timeline.repo, patch);
  const ids = new HunkIds(timeline);
  const standing = found && new Standing(found.history);
  const left = (await standing?.takenBack(found!.turn)) && (await standing!.hunksOf(found!.turn));
  const keys = new Set(
    left?.files.flatMap((file) => file.hunks.filter((hunk) => left.isLeft(hunk, file)).map(({ key }) => key)),
  );
  const leftIds = left && new Set((await ids.show(files, ({ key }) => keys.has(key))).map(({ id }) => id));
  return (await ids.show(files)).map((hunk) => ({ ...hunk, takenBack: leftIds?.has(hunk.id) === false }));
}

async function describe(
  timeline: Timeline,
  found: Point,
  { changes: given, turn, ...words }: Shown,
  style: Input<typeof FIELDS>,
): Promise<ShowResult> {
  const { repo } = timeline;
  const patch = given ?? (await changesBetween(repo, await stateBefore(repo, found), found));
  return {
    snapshot: found.snapshot ? publicSnapshot(found.snapshot) : null,
    commit: found.commit,
    summary: found.details.summary ?? null,
    ...words,
    ...(await listChanges(repo, netChanges(patch))),
    skipped: skippedAt(repo, found.details),
    patch: await renderRounds(repo, patch, style),
    patchElsewhere:
      style.withElsewhere && !hostIn(repo.env)
        ? await diffElsewhere(repo, turn?.turn, patch, style)
        : undefined,
    hunks: patch.length > (style.mostFilesWithHunks ?? Infinity) ? [] : await hunksOf(timeline, patch, turn),
  };
}

async function showLatest(timeline: Timeline, input: Input<typeof FIELDS>): Promise<ShowResult> {
  const { repo } = timeline;
  if (!timeline.tip) throw noSnapshots();
  const line = await (input.turn ? latestOfTurn : latestLine)(timeline);
  if (!line)
    throw new CheckpointError("no-turn", "no agent's turn has been recorded here", "leave out --turn");
  const { record, kind, message = "", patch } = line;
  const around = record.kind === "nested" ? folderAround(repo) : undefined;
  if (around)
    repo.warn(
      `this was saved for the folder above, which has the turn: \`git checkpoint -C ${shellWord(around)} show\``,
    );
  const found = await pointOf(repo, record);
  if (kind === "outside") {
    const shown = await describe(timeline, found, { changes: patch }, input);
    return { ...shown, snapshot: { ...publicSnapshot(record), kind, message } };
  }
  const isTurn = input.turn || kind === "turn" || record.kind !== "prompt";
  return describe(timeline, found, (await ofTurn(timeline, record, isTurn)) ?? {}, input);
}

/** What a snapshot says, and what it changed. The end of a turn stands for the whole turn. */
export const show = previewAction(FIELDS, async (preview, input): Promise<ShowResult> => {
  const timeline = await preview.timeline();
  if (input.point === undefined) return showLatest(timeline, input);
  const found = await resolvePoint(timeline, input.point);
  const shown = await ofTurn(timeline, found.snapshot, input.turn ?? false);
  if (input.turn && !shown) throw noTurnError(found.id);
  const result = await describe(timeline, found, shown ?? { prompt: found.details.prompt }, input);
  if (found.snapshot) return result;
  const commit = (await preview.repo.objects.commit(found.commit))!;
  const { turns } = await workBehind(
    await Authorship.open(preview.repo),
    commit.parents.length > 1 ? [] : [commit],
  );
  return { ...result, message: commit.message.trim(), turns: turns.map(listedTurn) };
});

/** Reads git's `<point>:<path>`, whose path starts at the top of the worktree unless it starts with `./` or `../`. */
export const fileNamedBy = action(
  { point: POINT },
  async (repo, input): Promise<{ point: string; path: string } | undefined> => {
    const timeline = await findTimeline(repo);
    const parts = (await findPoint(timeline, input.point))
      ? undefined
      : await splitAtPath(timeline, input.point);
    if (!parts || /^\.\.?\//.test(parts.path)) return parts;
    return { ...parts, path: relativePath(repo.cwd, `${repo.root}/${parts.path}`) || "." };
  },
);

/** One file's bytes at a point. A file that was clean comes as git stores it. */
export const readFile = action(
  { point: POINT, path: required(argument("path", "The file to show")) },
  async (repo, input): Promise<Buffer> => {
    const path = worktreePath(repo, input.path);
    const found = await resolvePoint(await findTimeline(repo), input.point);
    const view = new View(repo, found);
    const file = await view.at(path);
    if (file.is !== "saved" || file.mode === Mode.submodule) throw await noSuchFile(view, found.id, path);
    return blobOf(path, file);
  },
);
