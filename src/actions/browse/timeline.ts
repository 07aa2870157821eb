import * as v from "valibot";
import { worktreePath, type Repo } from "../../git/repo.js";
import { changesOf, type Change } from "../../snapshots/files/diff.js";
import { isListed } from "../../snapshots/files/summary.js";
import { publicSnapshot, turnIdOf, type SnapshotRecord } from "../../snapshots/format/snapshot.js";
import { netChanges } from "../../snapshots/patch/patch.js";
import type { Recorder } from "../../snapshots/recorder.js";
import {
  PAGE_SIZE,
  sizesOf,
  type Cursor,
  type Size,
  type TimelineEntry,
  type TimelinePage,
} from "../../snapshots/timeline/pages.js";
import { findById } from "../../snapshots/timeline/points.js";
import { matches, searchTimelines } from "../../snapshots/timeline/search.js";
import { TimelineIndex } from "../../snapshots/timeline/timeline-index.js";
import { parentOfSnapshot, readSnapshot, type Timeline } from "../../snapshots/timeline/timeline.js";
import { plainLine, TurnFolder } from "../../turns/listing.js";
import { previewAction, type Input } from "../action.js";
import { object, text } from "../fields.js";

const FIELDS = {
  worktree: text("A timeline's ref, or `all`. Default: this worktree's"),
  session: text("Only those taken in this session"),
  text: text("Only those with this text"),
  path: text("Only those that changed a file with this in its path"),

  around: text("A snapshot's id. The first page starts a little after it, and not at the latest"),
  cursor: object<Cursor>("Where the page before left off", v.record(v.string(), v.string())),
};

export type TimelineQuery = Input<typeof FIELDS>;

async function startingPoints(
  preview: Recorder,
  { worktree, cursor, around }: TimelineQuery,
): Promise<Timeline[]> {
  const { repo } = preview;
  if (cursor) {
    return Promise.all(
      Object.entries(cursor).map(async ([ref, commit]) => ({
        repo,
        ref,
        tip: await readSnapshot(repo, commit),
        keep: undefined,
      })),
    );
  }
  const own = await preview.timeline();
  const timelines =
    worktree === undefined
      ? [own]
      : (await preview.allTimelines()).filter(({ ref }) => worktree === "all" || ref === worktree);
  const record = around === undefined ? undefined : await findById(own, around);
  return record ? Promise.all(timelines.map((timeline) => cutAfter(timeline, record))) : timelines;
}

async function cutAfter(timeline: Timeline, { id, time }: SnapshotRecord): Promise<Timeline> {
  const index = await TimelineIndex.read(timeline);
  const found = index.find(id);
  let start = found && index.at(Math.min(0, found.position + PAGE_SIZE / 3));
  for (const row of found ? [] : index.back())
    if (row.time * 1000 <= Date.parse(time) && (start = row)) break;
  return { ...timeline, tip: start && (await readSnapshot(timeline.repo, start.commit)) };
}

/** The text may also be part of the name of the snapshot's session. */
async function hasText(repo: Repo, record: SnapshotRecord, text: string): Promise<boolean> {
  return record.session?.toLowerCase().includes(text.toLowerCase()) || matches(repo, record, { text });
}

/** Rules out most snapshots with one git process, since comparing the trees of each is slow on a long timeline. */
async function mayChange(
  repo: Repo,
  timelines: readonly Timeline[],
  part: string,
): Promise<(record: SnapshotRecord) => Promise<boolean>> {
  const tips = timelines.flatMap(({ tip }) => tip?.commit ?? []);
  // Git ignores letter case in ASCII only, so other characters become wildcards.
  const pathspec = `:(top,icase)*${part.replace(/[\\*?[]/g, "\\$&").replace(/[^ -~]+/g, "*")}*`;
  const commits = new Set(
    tips.length === 0
      ? []
      : await repo.git.lines(["rev-list", ...tips, "--", pathspec], { env: { GIT_LITERAL_PATHSPECS: "0" } }),
  );
  // A first snapshot is compared with its HEAD, and the details can hold changes that show in no tree.
  return async (record) =>
    commits.has(record.commit) ||
    !record.parent ||
    record.details !== (await parentOfSnapshot(repo, record))?.details;
}

/** One page of the timeline, newest first, with one entry for each turn and the size of each change. */
export const timelinePage = previewAction(FIELDS, async (preview, input): Promise<TimelinePage> => {
  const { repo } = preview;
  const timelines = await startingPoints(preview, input);
  const part = input.path ? worktreePath(repo, `${repo.root}/${input.path}`).toLowerCase() : "";
  const isSought = part ? (path: string): boolean => path.toLowerCase().includes(part) : undefined;
  const mayMatch = part ? await mayChange(repo, timelines, part) : undefined;
  const next = new Map(timelines.flatMap(({ ref, tip }) => (tip ? [[ref, tip.commit] as const] : [])));
  // Only later snapshots tell how a turn went on, so turns are read from the timeline's end and not from the cursor.
  const whole = (input.cursor ?? input.around) ? await preview.allTimelines() : timelines;
  const folders = new Map(whole.map((timeline) => [timeline.ref, new TurnFolder(timeline, true)]));
  const found: { entry: Omit<TimelineEntry, keyof Size>; changes: Change[] }[] = [];
  for await (const [record, ref] of searchTimelines(repo, timelines, { session: input.session })) {
    if (record.parent === undefined) next.delete(ref);
    else next.set(ref, record.parent);
    if (input.text && !(await hasText(repo, record, input.text))) continue;
    if (mayMatch && !(await mayMatch(record))) continue;
    if (isSought && !(await changesOf(repo, record, isSought)).some(isListed)) continue;
    const lines = (await folders
      .get(ref)
      ?.linesFor(record, isSought, Boolean(input.text) && input.text !== record.id)) ?? [
      await plainLine(repo, record),
    ];
    for (const {
      record: shown,
      kind: folded = null,
      message = shown.message,
      takenBack = null,
      patch,
    } of lines) {
      const [turn, agent] = [turnIdOf(shown) ?? null, shown.agent ?? null];
      found.push({
        entry: { ...publicSnapshot(shown), message, ref, turn, agent, folded, takenBack },
        changes: netChanges(patch),
      });
    }
    if (found.length >= PAGE_SIZE) break;
  }
  const lists = found.map(({ changes }) => changes);
  const sizes = await sizesOf(repo, lists);
  return {
    entries: found.map(({ entry }, at) => ({ ...entry, ...sizes[at]! })),
    next: found.length >= PAGE_SIZE && next.size > 0 ? Object.fromEntries(next) : null,
  };
});
