// All that the page shows of one turn.
import { CheckpointError } from "../../errors.js";
import { sameEntry } from "../../git/objects.js";
import type { TreeChange } from "../../git/trees.js";
import { changesOnDiskOnly } from "../../snapshots/disk-changes.js";
import { resolvePoint } from "../../snapshots/timeline/points.js";
import { withPreview } from "../../snapshots/recorder.js";
import { explainSkipped } from "../../snapshots/files/skip-reasons.js";
import { readDetails } from "../../snapshots/files/state.js";
import { authorsIn, endOf, type Author, type Span, type Turn } from "../../turns/authors.js";
import { describeStepInfo, lastSnapshotOf, turnInfo } from "../../turns/describe.js";
import { summaryOf } from "../../turns/listing.js";
import { describeRefChange } from "../../turns/refs.js";
import { madeBy, NOW, stretchWith, type Stretch } from "../../turns/stretch.js";
import { changesInRounds, workAt, type Work } from "../../turns/work.js";
import { action } from "../action.js";
import { text } from "../fields.js";
import { POINT } from "../shared-fields.js";
import { FILE_PAGE_FIELDS, pageOfFiles, type ChangeList, type FilePage } from "./files.js";
import { lostBetween, type LostFile } from "./lost.js";

export interface ShownCall {
  /** Its snapshot. Null if it changed nothing. */
  id: string | null;
  /** The snapshot that holds the files as they were when it began. */
  before: string;
  tool: string;
  command: string | null;
  failed: boolean;
  discarded: boolean;
}

export interface TurnView extends FilePage {
  /** The snapshots from before and after it. */
  from: string;
  to: string;
  agent: string | null;
  time: string;
  branch: string | null;
  session: string | null;
  /** Such as `3 calls, interrupted`. */
  summary: string;
  prompt: string | null;
  reply: string | null;
  /** What the user wrote while it ran. */
  messages: string[];
  calls: ShownCall[];
  /** What it did to branches and the stash. */
  refs: string[];
  /** The paths that someone else may have changed. */
  uncertain: string[];
  skipped: string[];
  lost: LostFile[];
}

const isSaved = ({ after }: Span): boolean => after.id !== NOW;

function callsOf(stretch: Stretch, turn: Turn): ShownCall[] {
  const [ids, starts] = [new Map<string, string>(), new Map<string, string>()];
  for (const { before, after } of stretch.spans
    .slice(stretch.positionOf(turn.snapshots[0]!.id))
    .flatMap((span) => span ?? [])) {
    if (after.kind === "call" && after.call) ids.set(after.call.id, after.id);
    const calls = [after.kind === "call" ? (after.call ?? []) : [], after.earlierCalls ?? []].flat();
    for (const id of [...Object.values(after.writers ?? {}).flat(), ...calls.map((call) => call.id)])
      if (!starts.has(id)) starts.set(id, before.id);
  }
  return turn.calls.map(({ id, tool, command = null, failed = false, discarded = false }) => ({
    id: ids.get(id) ?? null,
    before: starts.get(id) ?? turn.snapshots[0]!.id,
    tool,
    command,
    failed,
    discarded,
  }));
}

/** Where both trees have the same blob, as when only line endings changed, the versions are those on disk. */
async function changesOf(stretch: Stretch, work: Pick<Work, "spans" | "covers">): Promise<TreeChange[][]> {
  const rounds = await changesInRounds(stretch, work);
  const isHidden = ({ before, after }: TreeChange): boolean => sameEntry(before, after);
  if (!rounds.flat().some(isHidden)) return rounds;
  const [from, to] = [
    await stretch.stateAt(work.spans[0]!.before),
    await stretch.stateAt(work.spans.at(-1)!.after),
  ];
  const onDisk = new Map(
    (await changesOnDiskOnly(stretch.repo, from, to)).map((change) => [change.path, change]),
  );
  return rounds.map((round) =>
    round.flatMap((change) => (isHidden(change) ? (onDisk.get(change.path) ?? []) : change)),
  );
}

async function nameOf({ repo, turns }: Stretch, author: Author): Promise<string> {
  const turn = author.type === "turn" && turns.get(author.turns[0]);
  if (turn) return describeStepInfo(await turnInfo(repo, turn));
  if (author.type === "outside") return "a person or another program";
  return author.type === "step" ? "a rollback, an undo or a revert" : "another turn, or a person";
}

/** What everyone else changed between the turn's first and last snapshots. */
async function changesOfOthers(stretch: Stretch, turn: Turn): Promise<ChangeList[]> {
  const [first, last] = [turn.snapshots[0]!, lastSnapshotOf(turn)].map(({ id }) => stretch.positionOf(id)!);
  const spans = stretch.spans.slice(first! + 1, last! + 1).flatMap((span) => span ?? []);
  const keyOf = ({ type, turns }: Author): string => [type, ...turns].join();
  const others = spans.flatMap(authorsIn).filter((author) => !madeBy(turn)(author));
  const lists: ChangeList[] = [];
  for (const [key, author] of new Map(others.map((author) => [keyOf(author), author]))) {
    const covers = (other: Author): boolean => keyOf(other) === key;
    const rounds = await changesOf(stretch, {
      spans: spans.filter((span) => authorsIn(span).some(covers)),
      covers,
    });
    const by = await nameOf(stretch, author);
    lists.push(...rounds.map((changes) => ({ changes, by })));
  }
  return lists;
}

async function uncertainPaths(stretch: Stretch, work: Work): Promise<string[]> {
  const spans = work.spans.filter((span) => authorsIn(span).some(({ type }) => type === "uncertain"));
  const rounds = await changesInRounds(stretch, {
    spans,
    covers: (...change) => work.covers(...change) === "uncertain",
  });
  return rounds[0]!.map(({ path }) => path);
}

/** A file that was lost twice is offered as it was the first time. */
async function lostIn(stretch: Stretch, spans: readonly Span[]): Promise<LostFile[]> {
  const lost = new Map<string, LostFile>();
  for (const { before, after } of spans.filter((span) => span.before.details !== span.after.details))
    for (const file of await lostBetween(
      stretch.repo,
      before.id,
      await stretch.stateAt(before),
      await stretch.stateAt(after),
    ))
      if (!lost.has(file.path)) lost.set(file.path, file);
  return [...lost.values()];
}

/** The turn that a snapshot belongs to. Its own files come first, and then those that others changed meanwhile. */
export const turnView = action(
  {
    point: POINT,
    call: text("The snapshot of one of its calls, to list only what that changed"),
    ...FILE_PAGE_FIELDS,
  },
  (real, input): Promise<TurnView> =>
    withPreview(real, async (preview) => {
      const { repo, calls } = preview;
      const timeline = await preview.timeline();
      const { id, snapshot } = await resolvePoint(repo, timeline, input.point);
      const stretch = snapshot && (await stretchWith(repo, timeline, { calls }, snapshot));
      const found = stretch && (await workAt(stretch, snapshot!, true));
      if (!found)
        throw new CheckpointError("no-turn", `${id} belongs to no agent's turn`, "pick one from the list");
      const { turn, work: whole } = found;
      const call = turn.snapshots.find((record) => record.id === input.call);
      const part = (call && (await workAt(stretch, call, false))?.work) ?? whole;
      const work = { ...part, spans: part.spans.filter(isSaved) };
      const lists = [
        ...(await changesOf(stretch, work)).map((changes) => ({ changes })),
        ...(part === whole ? await changesOfOthers(stretch, turn) : []),
      ];
      const last = lastSnapshotOf(turn);
      const messages = await Promise.all(
        turn.snapshots
          .filter(({ kind }) => kind === "message")
          .map(({ details }) => readDetails(repo, details)),
      );
      return {
        from: whole.start.id,
        to: last.id,
        agent: whole.info.agent,
        time: whole.info.time,
        branch: last.branch,
        session: last.session,
        summary: summaryOf(turn),
        prompt: whole.info.prompt,
        reply: (await readDetails(repo, endOf(turn)?.details)).reply ?? null,
        messages: messages.flatMap(({ prompt }) => prompt ?? []),
        calls: callsOf(stretch, turn),
        refs: work.spans
          .flatMap(({ rest, after }) => (madeBy(turn)(rest) ? (after.refs ?? []) : []))
          .map(describeRefChange),
        uncertain: await uncertainPaths(stretch, work),
        skipped: explainSkipped((await stretch.stateAt(last)).details.skipped),
        lost: await lostIn(stretch, work.spans),
        ...(await pageOfFiles(repo, lists, input)),
      };
    }),
);
