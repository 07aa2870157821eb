// Finds the step that `undo` takes back: the latest one that changed something and has not been taken back yet.
import { CheckpointError } from "../../errors.js";
import type { WorkingTree } from "../../snapshots/capture/capture.js";
import { Disk } from "../../snapshots/capture/disk.js";
import { explainSkipped } from "../../snapshots/files/skip-reasons.js";
import { isIgnoredChange } from "../../snapshots/files/summary.js";
import type { Skipped } from "../../snapshots/format/details.js";
import { promptIdOf, type TurnId } from "../../snapshots/format/ids.js";
import { meaningOf } from "../../snapshots/format/kinds.js";
import { turnIdOf, type SnapshotRecord } from "../../snapshots/format/snapshot.js";
import { movesHead } from "../../snapshots/git-moves.js";
import { isPrecious } from "../../snapshots/ignored/names.js";
import { HunkIds } from "../../snapshots/patch/hunk-ids.js";
import { groupsOf } from "../../snapshots/patch/hunk-text.js";
import { splitPatch } from "../../snapshots/patch/hunks.js";
import type { Patch, PatchChange } from "../../snapshots/patch/patch.js";
import { isEmpty } from "../../snapshots/rollback/operation.js";
import { Target } from "../../snapshots/rollback/target.js";
import { shellWord } from "../../text/words.js";
import { authorOf, doerOf, type Author, type Interval } from "../authors.js";
import { isWipe, type Covers } from "../changes.js";
import { describeStepInfo, snapshotInfo } from "../describe.js";
import { PRESENT, type History, type Turn } from "../history.js";
import { describeRefChange } from "../refs.js";
import { limitedTo, stepOfTurn, type Step } from "../steps.js";
import { chooseHunks, isByHunk, planWithoutHunks, type HunkPlan, type HunkRequest } from "./by-hunk.js";
import { planTakeBack, withMoves, type TakeBackOptions } from "./plan.js";
import { refusalOfEmpty } from "./refusals.js";
import { Undone, type StepKey } from "./undone.js";

export interface UndoRequest extends TakeBackOptions, HunkRequest {
  /** `paths` is the nested repository in which the user typed the command, without a path. */
  isWholeRepository?: boolean | undefined;
  /** Only turns count. */
  turn?: boolean | undefined;
  /** Only edits outside any turn count. */
  outside?: boolean | undefined;
  /** Edits by hand count as the latest step even after a turn. */
  latest?: boolean | undefined;
  agent?: string | undefined;
  ofConversation?: string | undefined;
  /** Passes over a step that would be refused for having nothing to take back, or no sure author. */
  skip?: boolean | undefined;
  /** Whether a turn has something left to take back in other places. */
  isPendingElsewhere?: ((history: History, turn: Turn) => Promise<boolean>) | undefined;
  /** After that: the refusal for a turn of which all that changed there has to be left. */
  refusalElsewhere?: ((turn: Turn, what: string) => CheckpointError | undefined) | undefined;
}

/** The arguments that ask for the same step again. */
export function undoCommand({ turn, outside, agent, ofConversation }: UndoRequest): string {
  const flags = [
    turn && "--turn",
    outside && "--outside",
    agent && `--agent ${shellWord(agent)}`,
    ofConversation && `--conversation ${shellWord(ofConversation)}`,
  ];
  return ["undo", ...flags.filter(Boolean)].join(" ");
}

export interface StepToUndo {
  key: StepKey;
  step: Step;
  turn: Turn | undefined;
  plan: HunkPlan;
}

/** The result of an operation, which is reversed exactly, or any other step with its plan. */
export type UndoTarget = { operation: SnapshotRecord } | StepToUndo;

/** A save, a snapshot of `watch` or a commit that no agent made. The person has then marked their work as a step of its own. */
function isSavedByPerson({ before, after, mover }: Interval): boolean {
  if (mover.type !== "outside" || after.safety !== undefined) return false;
  const last = after.moves?.findLast(movesHead);
  const hasCommitted = after.head !== (last?.to ?? before.head);
  return hasCommitted || ["manual", "notes", "watch", "pre-commit"].includes(after.kind);
}

/** Hunks are looked for in this many steps. */
const STEPS_WITH_HUNKS = 50;

export class UndoSearch {
  /** Turns that changed nothing, or nothing that is left. */
  readonly passedOver = new Set<TurnId>();
  /** Steps that `skip` has passed. */
  readonly skipped = [] as StepKey[];
  /** What passed turns did to refs, which stays. */
  readonly remarks = new Set<string>();
  /** Databases that changed outside any turn, on the way to the step. */
  readonly databases = new Set<string>();
  /** The latest edits by hand, while the search looks for a turn behind them. */
  laterEdits: StepToUndo | undefined;
  /** The person has saved or committed since the position that the search has reached. */
  private hasSaved = false;
  private readonly considered = new Set<TurnId>();
  private readonly undone: Undone;
  private stepsWithoutHunks = 0;

  constructor(
    private readonly history: History,
    private readonly working: WorkingTree,
    private readonly request: UndoRequest,
  ) {
    this.undone = new Undone(history, Boolean(request.turn || request.outside) || isByHunk(request), (file) =>
      this.canFinish(file),
    );
  }

  /** Whether this request can put back a file that an earlier undo had to leave. */
  private canFinish({ path, reason, branch }: Skipped): boolean {
    const { ignored = false, paths = [], force, uncertain } = this.request;
    if (reason === "uncertain") return Boolean(force || uncertain) || paths.includes(path);
    if (reason === "nested-move" && this.request.head) return true;
    if (reason === "nested-move" || reason === "conflict") return Boolean(force) || paths.includes(path);
    if (reason === "other-branch") return branch === this.working.branch;
    if (reason === "repository-gone") return new Disk(this.history.repo.root).isRepository(path);
    if (reason === "database" || reason === "ignored-remade") return ignored || paths.includes(path);
    return reason === "ignored-conflict" && ignored;
  }

  async find(): Promise<UndoTarget | undefined> {
    const { history, request, undone } = this;
    const rest = request.head || request.index ? await this.restOfLastUndo() : undefined;
    if (rest) return rest;
    let latest: UndoTarget | undefined;
    for (let position = PRESENT; history.index.at(position - 1); position--) {
      const interval =
        (await undone.reach(position)).isReached(position) && (await history.intervalAt(position));
      if (!interval) continue;
      this.hasSaved ||= isSavedByPerson(interval);
      if ((this.laterEdits && this.hasSaved) || this.stepsWithoutHunks > STEPS_WITH_HUNKS) break;
      const found = await this.endingAt(interval);
      if (!found) continue;
      if ("step" in found && (found.turn || request.hunks)) return found;
      const kind = "step" in found ? await this.kindOfOutside(found) : undefined;
      const yields =
        !request.outside && (kind === "move" || (kind === "edits" && !request.latest && !this.hasSaved));
      if (!yields) return latest ?? found;
      latest ??= found;
      if (kind === "edits") this.laterEdits ??= found as StepToUndo;
    }
    return latest;
  }

  /** Edits by hand stay if a turn lies behind them, and so does a move such as a pull. A wipe by another program does not. */
  private async kindOfOutside({ step }: StepToUndo): Promise<"edits" | "move" | "wipe"> {
    const changes = await this.withoutNoise(await this.history.patchOf(step));
    for (const change of changes) if (!(await isWipe(change, step.intervals[0]!.after.moves))) return "edits";
    return changes.length === 0 ? "move" : "wipe";
  }

  /** For when no step was found, although a database has changed. */
  databasesError(): CheckpointError | undefined {
    const named = explainSkipped([...this.databases].map((path) => ({ path, reason: "database" })));
    const hint = `stop the program that uses it, and run \`git checkpoint ${undoCommand(this.request)} --ignored\``;
    return named.length === 0
      ? undefined
      : new CheckpointError("left-alone", `all that changed has to be left alone: ${named.join()}`, hint);
  }

  /** `--head` and `--index` just after an undo put back what that undo said it had left. */
  private async restOfLastUndo(): Promise<UndoTarget | undefined> {
    const { history, working } = this;
    let last: SnapshotRecord | undefined;
    for (const row of history.index.back(0, "undo"))
      if (row.isResult && (last = await history.snapshot(row))) break;
    const takenBack = last?.kind === "undo" && last.tree === working.tree ? last.takenBack : undefined;
    const turn =
      (takenBack?.paths ?? takenBack?.hunks)
        ? undefined
        : await history.turn(takenBack?.steps.find((id) => promptIdOf(id) === last!.target));
    const hasFilesLeft = takenBack?.left?.some(
      (file) => file.reason === "nested-move" && this.canFinish(file),
    );
    if (!turn || !this.isWanted(turn) || hasFilesLeft) return undefined;
    const step = await stepOfTurn(history, turn);
    // Its own changes are gone already. Those of its moves go now, with HEAD.
    const moved = {
      ...step,
      covers: (author: Author, path: string, interval: Interval) =>
        author.type === "move" && withMoves(step).covers(author, path, interval),
    };
    const patchOf = (): Promise<Patch> => (this.request.head ? history.patchOf(moved) : Promise.resolve([]));
    const { plan } = await planTakeBack(
      history,
      working,
      { ...step, takesMoves: Boolean(this.request.head) },
      patchOf,
      this.request,
    );
    const isPending = await this.request.isPendingElsewhere?.(history, turn);
    return isEmpty(plan) && !isPending ? undefined : { key: { turn: turn.id }, step, turn: undefined, plan };
  }

  private isWanted({ first }: Turn): boolean {
    const { agent, ofConversation } = this.request;
    return (
      (agent === undefined || first.agent === agent.toLowerCase()) &&
      (ofConversation === undefined || first.conversation === ofConversation)
    );
  }

  /** The step that ends with this interval, if there is one to take back. A turn goes before what others did during it. */
  private async endingAt(interval: Interval): Promise<UndoTarget | undefined> {
    const { history, request } = this;
    const record = interval.after.id === null ? undefined : interval.after;
    const isBehind = this.undone.isBehindReturn(interval.position);
    if (record?.safety !== undefined && isByHunk(request))
      return record.kind === "pick" && !request.outside && !isBehind
        ? this.pickStep(interval, record)
        : undefined;
    if (record?.safety !== undefined)
      return !request.turn && !request.outside && !isBehind && meaningOf(record).undo !== "passed"
        ? { operation: record }
        : undefined;
    const own = await history.turn(record && turnIdOf(record));
    const changes = await history.patchOf({ intervals: [interval], covers: () => true });
    const authors = new Set(changes.flatMap(({ path }) => doerOf(authorOf(interval, path)).turns));
    // A new prompt is no part of the turn that it starts, as far as changes go.
    const isEnding =
      own?.hasCalls &&
      !this.considered.has(own.id) &&
      record?.kind !== "prompt" &&
      !(await this.endsWithOperation(own, interval));
    const endOrder = (turn: Turn): number => history.positionOf(turn.end?.id) ?? Number.MIN_SAFE_INTEGER;
    const writing = (await Promise.all([...authors].map((id) => history.turn(id))))
      .flatMap((turn) => turn ?? [])
      .sort((a, b) => endOrder(b) - endOrder(a));
    for (const turn of [...(isEnding ? [own] : []), ...writing]) {
      if (request.outside || this.considered.has(turn.id) || !this.isWanted(turn)) continue;
      this.considered.add(turn.id);
      const step = { ...(await stepOfTurn(history, turn)), ...(await this.undone.restOf(turn)) };
      const isPending = (await request.isPendingElsewhere?.(history, turn)) ?? false;
      const found =
        (step.intervals.length > 0 || isPending || this.refusalElsewhere(turn, step)) &&
        (await this.takeOut({ turn: turn.id }, step, turn, isPending));
      if (found) return found;
    }
    const outside = changes.length > 0 && !request.turn ? await this.outsideStep(interval) : undefined;
    if (
      !request.outside &&
      !isBehind &&
      own &&
      record?.kind === "prompt" &&
      this.isWanted(own) &&
      this.undone.remains({ turn: own.id }, interval) &&
      !this.skipped.some((key) => "turn" in key && key.turn === own.id)
    )
      this.passedOver.add(own.id);
    return outside;
  }

  /** Whether a rollback or the like came after the turn's last change, and so is the later step. */
  private async endsWithOperation({ intervals }: Turn, { position: end }: Interval): Promise<boolean> {
    const lastChange = intervals.at(-1)?.position ?? end;
    await this.undone.reach(lastChange);
    for (let at = end - 1; at > lastChange && !this.request.turn && !isByHunk(this.request); at--)
      if (!this.undone.isBehindReturn(at) && meaningOf(this.history.index.at(at)!).undo === "reversible")
        return true;
    return false;
  }

  /** The hunks that a pick brought. */
  private pickStep(interval: Interval, record: SnapshotRecord): Promise<UndoTarget | undefined> {
    const info = snapshotInfo(record, record.kind);
    return this.takeOut(
      { edits: record.id },
      { info, intervals: [interval], covers: () => true, start: interval.before, calls: [] },
    );
  }

  private outsideStep(interval: Interval): Promise<UndoTarget | undefined> {
    const { before, after } = interval;
    const covers: Covers = ({ type }, path) =>
      type === "outside" && this.undone.remains({ edits: after.id }, interval, path);
    return this.takeOut(
      { edits: after.id },
      {
        info: snapshotInfo(after, "outside"),
        intervals: [interval],
        covers,
        start: before,
        calls: [],
        takesMoves: !this.request.outside && (before.head !== after.head || before.branch !== after.branch),
      },
    );
  }

  /**
   * Outside a turn, running programs change ignored files, databases and large files all the time. So of those, only
   * a secret or a database that was deleted makes a step, unless the user asks for more.
   */
  private async withoutNoise(patch: Patch): Promise<Patch> {
    const { ignored, paths } = this.request;
    const target = new Target(this.history.repo, this.working, this.working, { force: false });
    const kept: PatchChange[] = [];
    for (const change of patch) {
      const { path, before, after, from } = change;
      const database = await target.databaseAt(path, from);
      const isGone = (await target.present(database ?? path)).is === "absent";
      if (ignored || paths?.includes(database ?? path)) kept.push(change);
      else if (isIgnoredChange(change)) {
        if (isGone && before.is === "saved" && (isPrecious(path) || !before.isIgnored)) kept.push(change);
      } else if (database !== undefined && !isGone) this.databases.add(database);
      else if (before.is !== "unknown" || after.is !== "unknown") kept.push(change);
    }
    return kept;
  }

  /** Nothing once an earlier undo has named or passed that turn. */
  private refusalElsewhere(turn: Turn, { info }: Step): CheckpointError | undefined {
    const refusal = this.request.refusalElsewhere?.(turn, describeStepInfo(info));
    return refusal && !this.undone.names(turn) ? refusal : undefined;
  }

  /** Nothing if the step has none of the hunks that are asked for, or none to list. */
  private async takeOutHunks(
    key: StepKey,
    step: Step,
    turn: Turn | undefined,
  ): Promise<UndoTarget | undefined> {
    const { history, working, request } = this;
    const files = await splitPatch(history.repo, await history.patchOf(step));
    const ids = new HunkIds(history.timeline);
    const isLeft = this.undone.hasHunk(key);
    const isMeant = request.hunks
      ? (await ids.find(files, request.hunks)).size > 0
      : files.some(
          (file) =>
            (turn || !isIgnoredChange(file.changes[0]!)) &&
            groupsOf(file)
              .flat()
              .some((hunk) => isLeft(hunk, file)),
        );
    if (!isMeant) return void this.stepsWithoutHunks++;
    const choice = await chooseHunks(ids, files, isLeft, request, describeStepInfo(step.info));
    const { plan } = await planWithoutHunks(history.repo, working, { files, isLeft }, choice, request);
    return { key, step, turn, plan };
  }

  private async takeOut(
    key: StepKey,
    whole: Step,
    turn?: Turn,
    isPending = false,
  ): Promise<UndoTarget | undefined> {
    const { history, working, request } = this;
    const step = limitedTo(whole, request.paths);
    if (isByHunk(request)) return this.takeOutHunks(key, step, turn);
    const patchOf = async (part: Step): Promise<Patch> => {
      const changes = await this.undone.withoutHunks(key, await history.patchOf(part));
      return turn ? changes : this.withoutNoise(changes);
    };
    const { patch, plan } = await planTakeBack(history, working, step, patchOf, request);
    if (isEmpty(plan) && (isPending || plan.unmerged.length > 0)) return { key, step, turn, plan };
    if (patch.length === 0 && this.undone.hasSplit(key)) return undefined;
    const isBlocked = isEmpty(plan)
      ? plan.uncertain.length > 0 && plan.conflicts.length === 0
      : plan.crosses !== undefined;
    // Without calls to tell what a step did, `--force` moves past one that has to be left alone.
    const isForcedPast = request.force && !turn?.hasCalls && plan.files.skipped.length > 0;
    if (isBlocked ? !request.skip : plan.conflicts.length > 0 || !isEmpty(plan) || isForcedPast)
      return { key, step, turn, plan };

    const refusal =
      isBlocked ||
      (await refusalOfEmpty(history, step, patch, plan, turn, undoCommand(request))) ||
      (turn && this.refusalElsewhere(turn, step));
    // What an earlier undo had to leave may have come back another way.
    const isDone =
      refusal && refusal !== true && refusal.code === "already-gone" && turn && this.undone.names(turn);
    if (isDone || refusal === true || (refusal && request.skip)) this.skipped.push(key);
    else if (refusal && !turn && this.laterEdits) return undefined;
    else if (refusal) throw refusal;
    else if (turn && plan.refReports.length > 0)
      this.remarks.add(
        `${describeStepInfo(step.info)} only ${plan.refReports.map(describeRefChange).join(" and ")}; what it committed stays`,
      );
    return undefined;
  }
}
