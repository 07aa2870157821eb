import { CheckpointError } from "../errors.js";
import { Mode } from "../git/objects.js";
import { worktreePath, type Repo } from "../git/repo.js";
import { entryAt, type TreeChange } from "../git/trees.js";
import { relativePath } from "../os/platform.js";
import type { Skipped } from "../snapshots/format/details.js";
import { publicSnapshot, type Snapshot, type SnapshotRecord } from "../snapshots/format/snapshot.js";
import { changesBetween, stateBefore, type FileChange } from "../snapshots/timeline/search.js";
import { ignoredChanges, withBackupIfAny, type IgnoredChange } from "../snapshots/ignored/changes.js";
import { readIgnoredFile } from "../snapshots/ignored/store.js";
import { OpenCalls } from "../snapshots/open-calls.js";
import { renderRounds, type PatchStyle } from "../snapshots/files/render.js";
import {
  findPoint,
  noSnapshots,
  pointOf,
  resolvePoint,
  splitAtPath,
  type Point,
} from "../snapshots/timeline/points.js";
import { noSuchFile } from "../snapshots/files/read-file.js";
import { describeWithRenames } from "../snapshots/files/renames.js";
import { exactFiles, readDetails } from "../snapshots/files/state.js";
import { findTimeline, type Timeline } from "../snapshots/timeline/timeline.js";
import { endOf } from "../turns/authors.js";
import { latestOfTurn, latestStep } from "../turns/listing.js";
import { stretchWith } from "../turns/stretch.js";
import { changesInRounds, ignoredChangesIn, netChanges, workAt } from "../turns/work.js";
import { action, type Input } from "./action.js";
import { argument, flag, required } from "./fields.js";
import { A_POINT, PATCH_STYLE, POINT } from "./shared-fields.js";

export interface ShowResult {
  /** Null when the point is an ordinary commit. */
  snapshot: Snapshot | null;
  commit: string;
  /** An agent's summary of the conversation, if it was compacted here. */
  summary: string | null;
  changes: FileChange[];
  /** The ignored files that were changed or deleted, of those that the backup covers. They are in no patch. */
  ignored: IgnoredChange[];
  skipped: Skipped[];
  patch: Buffer;
  /** Set for a turn, and for one of its calls. */
  agent?: string | null;
  prompt?: string | null | undefined;
  reply?: string | null;
  /** The turn's calls, or the one call. `id` is its snapshot, if it changed something. */
  calls?: { id: string | null; tool: string; command: string | null; failed: boolean }[];
}

type View = Pick<ShowResult, "agent" | "prompt" | "reply" | "calls" | "ignored"> & { rounds: TreeChange[][] };

/** For a call or the end of a turn, or with `wholeTurn` for any snapshot of one. */
async function turnView(
  repo: Repo,
  timeline: Timeline,
  record: SnapshotRecord,
  wholeTurn: boolean,
): Promise<View | undefined> {
  const mayBeOfTurn = wholeTurn || record.kind === "call" || record.kind === "turn";
  const stretch = mayBeOfTurn
    ? await stretchWith(repo, timeline, { calls: new OpenCalls(repo) }, record)
    : undefined;
  const { turn, work } = (stretch && (await workAt(stretch, record, wholeTurn))) ?? {};
  if (!turn || !work) return undefined;
  const snapshots = new Map(
    turn.snapshots.flatMap(({ kind, id, call }) => (kind === "call" && call ? [[call.id, id]] : [])),
  );
  const isCall = work.info.kind === "call";
  return {
    agent: work.info.agent,
    prompt: work.info.prompt,
    reply: isCall ? null : ((await readDetails(repo, endOf(turn)?.details)).reply ?? null),
    calls: (isCall ? [record.call!] : turn.calls).map(({ id, tool, command = null, failed = false }) => ({
      id: snapshots.get(id) ?? null,
      tool,
      command,
      failed,
    })),
    rounds: await changesInRounds(stretch!, work),
    ignored: await withBackupIfAny(repo, (backup) => ignoredChangesIn(stretch!, backup, work)),
  };
}

const FIELDS = {
  point: argument("point", `${A_POINT}. Default: the latest turn or other step that changed a file`),
  turn: flag("Show the whole turn that this snapshot belongs to"),
  ...PATCH_STYLE,
};

async function describe(
  repo: Repo,
  found: Point,
  { rounds: given, ignored, ...words }: Partial<View>,
  style: PatchStyle,
): Promise<ShowResult> {
  const before = await stateBefore(repo, found);
  const rounds = given ?? [await changesBetween(repo, before, found)];
  return {
    snapshot: found.snapshot ? publicSnapshot(found.snapshot) : null,
    commit: found.commit,
    summary: found.details.summary ?? null,
    ...words,
    changes: await describeWithRenames(repo, netChanges(rounds)),
    ignored: ignored ?? (await withBackupIfAny(repo, (backup) => ignoredChanges(backup, before, found))),
    skipped: found.details.skipped,
    patch: await renderRounds(repo, rounds, style),
  };
}

async function showLatest(repo: Repo, timeline: Timeline, input: Input<typeof FIELDS>): Promise<ShowResult> {
  if (!timeline.tip) throw noSnapshots();
  const step = await (input.turn ? latestOfTurn : latestStep)(repo, timeline);
  if (!step)
    throw new CheckpointError("no-turn", "no agent's turn has been recorded here", "leave out --turn");
  const found = await pointOf(repo, step.record);
  if (step.kind === "outside") {
    const { kind, message, rounds, ignored } = step;
    return describe(
      repo,
      { ...found, snapshot: { ...step.record, kind, message } },
      { rounds, ignored },
      input,
    );
  }
  const isTurn = input.turn || step.kind === "turn" || step.record.kind !== "prompt";
  return describe(repo, found, (await turnView(repo, timeline, step.record, isTurn)) ?? {}, input);
}

/** What a snapshot says, and what it changed. The end of a turn stands for the whole turn. */
export const show = action(FIELDS, async (repo, input): Promise<ShowResult> => {
  const timeline = await findTimeline(repo);
  if (input.point === undefined) return showLatest(repo, timeline, input);
  const found = await resolvePoint(repo, timeline, input.point);
  const view = found.snapshot && (await turnView(repo, timeline, found.snapshot, input.turn ?? false));
  if (input.turn && !view)
    throw new CheckpointError("no-turn", `${found.id} belongs to no agent's turn`, "leave out --turn");
  return describe(repo, found, view ?? { prompt: found.details.prompt }, input);
});

/** Reads git's `<point>:<path>`, whose path starts at the top of the worktree unless it starts with `./` or `../`. */
export const fileNamedBy = action(
  { point: POINT },
  async (repo, input): Promise<{ point: string; path: string } | undefined> => {
    const timeline = await findTimeline(repo);
    const parts = (await findPoint(repo, timeline, input.point))
      ? undefined
      : await splitAtPath(repo, timeline, input.point);
    if (!parts || /^\.\.?\//.test(parts.path)) return parts;
    return { ...parts, path: relativePath(repo.cwd, `${repo.root}/${parts.path}`) || "." };
  },
);

/** One file's bytes at a point. A file that was clean comes as git stores it. */
export const readFile = action(
  { point: POINT, path: required(argument("path", "The file to show")) },
  async (repo, input): Promise<Buffer> => {
    const path = worktreePath(repo, input.path);
    const found = await resolvePoint(repo, await findTimeline(repo), input.point);
    const entry =
      (await exactFiles(repo, found)).get(path) ?? (await entryAt(repo.objects, found.tree, path));
    const ignored = entry ? undefined : await readIgnoredFile(repo, found, path);
    if (ignored) return ignored;
    if (!entry || entry.mode === Mode.tree || entry.mode === Mode.submodule)
      throw noSuchFile(found, path, entry !== undefined);
    return repo.objects.content(entry.oid);
  },
);
