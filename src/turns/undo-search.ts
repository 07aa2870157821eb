// Finds the step that `undo` takes back: the latest one that changed something and has not been taken back yet.
import { CheckpointError } from "../errors.js";
import { isWithinAny } from "../os/paths.js";
import { ANY_PATH, type RefChange } from "../snapshots/format/activity.js";
import type { WorkingTree } from "../snapshots/capture/capture.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";
import { meaningOf } from "../snapshots/format/kinds.js";
import { changedNested } from "../snapshots/nested.js";
import type { Recorder } from "../snapshots/recorder.js";
import { planNestedMatch } from "../snapshots/rollback/nested-steps.js";
import { canApply } from "../snapshots/rollback/ref-changes.js";
import { filesOf, isEmpty, type StepPlan } from "../snapshots/rollback/step.js";
import { changedUnsaved, matters, mayDiffer, planReturn } from "../snapshots/rollback/undo-plan.js";
import { explainSkipped } from "../snapshots/files/skip-reasons.js";
import { some } from "../text/words.js";
import { authorsIn, endOf, turnIdOf, type Author, type Span, type Turn } from "./authors.js";
import { describeStepInfo, snapshotInfo, type StepInfo } from "./describe.js";
import { rollbackCommand } from "./notices.js";
import { describeRefChange, losesCommits } from "./refs.js";
import { madeBy, NOW, type Stretch } from "./stretch.js";
import { planIgnoredFor, planTakeBack, type TakeBack, type TakeBackOptions } from "./take-back.js";
import { remainingIn, type Remaining } from "./undone.js";
import { fullestSnapshot } from "./wiped.js";
import { workOfTurn, type Work } from "./work.js";

export interface UndoRequest extends TakeBackOptions {
  /** Only turns count. */
  turn?: boolean | undefined;
  agent?: string | undefined;
  ofConversation?: string | undefined;
  /** Passes over a step that would be refused for having nothing to take back, or no sure author. */
  skip?: boolean | undefined;
}

export type Found = { info: StepInfo } & (
  | { way: "reverse"; step: SnapshotRecord }
  /** Nothing else has changed since, so the files simply return to `to`. `conversations` all took turns since. */
  | { way: "return"; to: SnapshotRecord; plan: StepPlan & { blocked: number }; conversations: Set<string> }
  /** `key` is how the undo's snapshot names the step. */
  | {
      way: "take-out";
      key: string;
      start: SnapshotRecord;
      conversation: string | undefined;
      takeBack: TakeBack;
    }
);

export class UndoSearch {
  /** Turns that changed nothing, or nothing that is left. */
  readonly passedOver = new Set<string>();
  /** Steps that `skip` has passed. */
  readonly skipped = new Set<string>();
  /** What passed turns did to refs, which stays. */
  readonly remarks = new Set<string>();
  private readonly considered = new Set<string>();
  private remaining!: Remaining;

  constructor(
    private readonly recorder: Recorder,
    private readonly working: WorkingTree,
    private readonly stretch: Stretch,
    private readonly request: UndoRequest,
  ) {}

  async find(): Promise<Found | undefined> {
    const { stretch, request } = this;
    const done = new Set<string>();
    const rest = request.head || request.index ? await this.restOfLastUndo() : undefined;
    if (rest) return rest;
    do {
      this.remaining = remainingIn(stretch, request.turn === true);
      for (const at of this.remaining.positions) {
        const [record, span] = [stretch.records[at]!, stretch.spans[at]];
        if (!span || done.has(record.id)) continue;
        done.add(record.id);
        const found = await this.endingAt(span);
        if (found) return found;
      }
    } while (await stretch.extend());
    return undefined;
  }

  /** `--head` and `--index` just after an undo put back what that undo said it had left. */
  private async restOfLastUndo(): Promise<Found | undefined> {
    const { stretch, recorder, working } = this;
    const last = stretch.records.findLast((record) => record.safety !== undefined);
    const key =
      last?.kind === "undo" && last.tree === working.tree ? last.takenBack?.steps.at(-1) : undefined;
    const turn = key && (await stretch.reach(key)) ? stretch.turns.get(key) : undefined;
    if (!turn || !this.isWanted(turn) || last!.takenBack!.paths) return undefined;
    const work = {
      ...(await workOfTurn(stretch, turn)),
      covers: (author: Author, path: string) => path === ANY_PATH && madeBy(turn)(author),
    };
    const takeBack = await planTakeBack(recorder, working, stretch, work, this.request);
    return isEmpty(takeBack.plan)
      ? undefined
      : {
          way: "take-out",
          key: turn.id,
          info: work.info,
          start: work.start,
          conversation: undefined,
          takeBack,
        };
  }

  private isWanted({ snapshots: [first] }: Turn): boolean {
    const { agent, ofConversation } = this.request;
    return (
      (agent === undefined || first!.agent === agent.toLowerCase()) &&
      (ofConversation === undefined || first!.conversation === ofConversation)
    );
  }

  /** The step that ends with this span, if there is one to take back. A turn goes before what others did during it. */
  private async endingAt(span: Span): Promise<Found | undefined> {
    const { stretch, request } = this;
    const record = span.after;
    if (span.rest.type === "step") {
      const isReversible = !request.turn && meaningOf(record).undo !== "jump";
      return isReversible
        ? { way: "reverse", step: record, info: snapshotInfo(record, record.kind) }
        : undefined;
    }
    const own = stretch.turns.get(turnIdOf(record) ?? "");
    const hasChanges = await mayDiffer(
      stretch.repo,
      await stretch.stateAt(span.before),
      await stretch.stateAt(record),
    );
    const authors = hasChanges ? authorsIn(span).flatMap(({ turns }) => turns) : [];
    // A new prompt is no part of the turn that it starts, as far as changes go.
    const ending =
      own?.hasCalls &&
      !this.considered.has(own.id) &&
      record.kind !== "prompt" &&
      !this.endsWithStep(own, span)
        ? [own]
        : [];
    const endOrder = (turn: Turn): number => stretch.positionOf(endOf(turn)?.id) ?? -1;
    const writing = authors
      .flatMap((id) => stretch.turns.get(id) ?? [])
      .sort((a, b) => endOrder(b) - endOrder(a));
    for (const turn of [...ending, ...writing]) {
      if (this.considered.has(turn.id) || !this.isWanted(turn)) continue;
      this.considered.add(turn.id);
      const found = await this.turnStep(turn);
      if (found) return found;
    }
    const outside = hasChanges && !request.turn ? await this.outsideStep(span) : undefined;
    if (
      !outside &&
      own &&
      record.kind === "prompt" &&
      this.isWanted(own) &&
      this.remaining.holds(own.id, span) &&
      !this.skipped.has(own.id)
    )
      this.passedOver.add(own.id);
    return outside;
  }

  /** Whether a rollback or the like came after the turn's last change, and so is the later step. */
  private endsWithStep({ spans }: Turn, { at: end }: Span): boolean {
    const lastChange = spans.at(-1)?.at ?? Infinity;
    const isReversible = (at: number): boolean =>
      at > lastChange && at < end && meaningOf(this.stretch.records[at]!).undo === "reversible";
    return !this.request.turn && this.remaining.positions.some(isReversible);
  }

  /** Whether all that has changed since this snapshot is to go, so that returning to it takes back nothing else. */
  private mayReturnTo({ id, partial }: SnapshotRecord): boolean {
    const { turn, paths, head, index } = this.request;
    const since = this.stretch.records.slice(this.stretch.positionOf(id)! + 1);
    return (
      !(turn || paths || head || index || partial) &&
      this.skipped.size === 0 &&
      !since.some((record) => record.writers ?? record.takenBack)
    );
  }

  private async returnTo(
    to: SnapshotRecord,
    end: SnapshotRecord,
    info: StepInfo,
    isTurn: boolean,
  ): Promise<Found | undefined> {
    const { stretch, recorder, working, request } = this;
    const plan = await planReturn(recorder.repo, working, to, request.force ?? false);
    const start = await stretch.stateAt(to);
    if (isTurn && changedNested(start, working).length > 0)
      Object.assign(
        plan,
        await planNestedMatch(recorder.repo, working, start, plan.files, {
          covers: () => true,
          force: request.force ?? false,
        }),
      );
    const all = {
      before: start,
      after: await stretch.stateAt(end),
      beganAtMs: undefined,
      covers: () => true,
    };
    plan.ignored = await planIgnoredFor(recorder.repo, working, [all], isTurn, request.ignored);
    if (!matters(plan) && !(await changedUnsaved(recorder.repo, working, to, await stretch.stateAt(end))))
      return undefined;
    const since = isTurn
      ? stretch.records.slice(stretch.positionOf(to.id), stretch.positionOf(end.id)! + 1)
      : [];
    const conversations = new Set(
      since.flatMap(({ kind, conversation }) =>
        conversation && (kind === "prompt" || kind === "turn") ? conversation : [],
      ),
    );
    return { way: "return", to, plan, conversations, info };
  }

  private async outsideStep(span: Span): Promise<Found | undefined> {
    const { before, after } = span;
    const info = snapshotInfo(after, "outside");
    if (this.mayReturnTo(before))
      return span.rest.type === "outside" ? this.returnTo(before, after, info, false) : undefined;
    const covers = ({ type }: Author, path: string): boolean =>
      type === "outside" && this.remaining.holds(after.id, span, path);
    return this.takeOut(after.id === NOW ? "" : after.id, { info, spans: [span], covers, start: before });
  }

  private async turnStep(turn: Turn): Promise<Found | undefined> {
    const all = await workOfTurn(this.stretch, turn);
    if (!turn.hasCalls && this.mayReturnTo(all.start))
      return this.returnTo(all.start, turn.spans.at(-1)!.after, all.info, true);
    const spans = turn.spans.filter((span) => this.remaining.holds(turn.id, span));
    const covers: Work["covers"] = (author, path, span) =>
      this.remaining.holds(turn.id, span, path) && all.covers(author, path, span);
    return spans.length === 0 ? undefined : this.takeOut(turn.id, { ...all, spans, covers }, turn);
  }

  private async takeOut(key: string, work: Work, turn?: Turn): Promise<Found | undefined> {
    const { recorder, working, stretch, request } = this;
    const takeBack = await planTakeBack(recorder, working, stretch, work, request);
    const { plan } = takeBack;
    const isRefused = plan.uncertain.length > 0;
    if (!(isRefused && request.skip) && (isRefused || plan.conflicts.length > 0 || !isEmpty(plan)))
      return {
        way: "take-out",
        key,
        info: work.info,
        start: work.start,
        conversation: turn?.snapshots[0]!.conversation,
        takeBack,
      };
    const refusal = isRefused || (await this.refusalOfEmpty(work, takeBack, turn));
    if (refusal === true || (refusal && request.skip)) this.skipped.add(key);
    else if (refusal) throw refusal;
    else if (turn && takeBack.refs.length > 0)
      this.remarks.add(
        `${describeStepInfo(work.info)} only ${takeBack.refs.map(describeRefChange).join(" and ")}; what it committed stays`,
      );
    return undefined;
  }

  /** Why a step with no file to put back must not be passed over in silence, if so. */
  private async refusalOfEmpty(
    work: Work,
    { plan, refs, staged }: TakeBack,
    turn: Turn | undefined,
  ): Promise<CheckpointError | undefined> {
    const { stretch, request } = this;
    const { repo } = stretch;
    const what = describeStepInfo(work.info);
    const onward = "`git checkpoint undo --skip` goes on to the step before";
    const losses: RefChange[] = [];
    for (const change of turn ? refs : [])
      if ((await losesCommits(repo, change)) && !(await canApply(repo, change))) losses.push(change);
    if (losses.length > 0)
      return new CheckpointError(
        "refs-changed",
        `${what} changed no file, but it ${losses.map(describeRefChange).join(" and ")}`,
        `\`git checkpoint undo --head\` puts that back; ${onward}`,
      );
    if (staged.length > 0 && turn?.calls.some(({ discarded }) => discarded))
      return new CheckpointError(
        "index-changed",
        `${what} changed no file, but it dropped what was staged of ${some(staged)}`,
        `\`git checkpoint undo --index\` puts that back; ${onward}`,
      );
    const leftAlone = explainSkipped(filesOf(plan).skipped);
    if (leftAlone.length > 0)
      return new CheckpointError(
        "left-alone",
        `${what}: nothing that changed can be brought back: ${leftAlone.join("; ")}`,
        onward,
      );
    const limited = {
      ...work,
      covers: (author: Author, path: string, span: Span) =>
        (!request.paths || isWithinAny(path, request.paths)) && work.covers(author, path, span),
    };
    const fullest =
      turn?.hasCalls && plan.changed === 0 ? await fullestSnapshot(stretch, turn, limited) : undefined;
    if (!fullest) return undefined;
    const flags = this.working.details.nested.some(({ path }) => fullest.paths.includes(path))
      ? ["--recurse-submodules"]
      : [];
    return new CheckpointError(
      "ended-where-it-began",
      `${what} changed files and then lost those changes again, so it ended where it began. Snapshot ${fullest.id} holds the most of its work: ${some(fullest.paths)}`,
      `get that work back with \`${rollbackCommand(repo, repo.cwd, fullest.id, fullest.paths, flags)}\`; ${onward}`,
    );
  }
}
