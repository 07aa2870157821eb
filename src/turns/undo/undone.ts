// Which changes have been taken back already. That is kept only in the timeline: an operation either names the
// snapshot that it returned to, or the steps, paths and hunks that it took out.
import { isProjectFile } from "../../snapshots/capture/note-folders.js";
import { isAmong, mainFileOf } from "../../snapshots/files/databases.js";
import { diffViews } from "../../snapshots/files/diff.js";
import { allWriters, ANY_PATH, type TakenBack } from "../../snapshots/format/activity.js";
import type { Skipped } from "../../snapshots/format/details.js";
import type { CallId, SnapshotId, TurnId } from "../../snapshots/format/ids.js";
import { meaningOf } from "../../snapshots/format/kinds.js";
import type { SnapshotRecord } from "../../snapshots/format/snapshot.js";
import { patchBetween, splitPatch, type HunkTest } from "../../snapshots/patch/hunks.js";
import type { Patch } from "../../snapshots/patch/patch.js";
import { authorOf, type Interval } from "../authors.js";
import type { Selection } from "../changes.js";
import { madeBy, PRESENT, type History, type Turn } from "../history.js";

/** A turn, or the edits outside any turn that a snapshot found. That is null if no snapshot holds them yet. */
export type StepKey = { turn: TurnId } | { edits: SnapshotId | null };

/** An operation that went back to an earlier snapshot. */
interface Return {
  position: number;
  /** The position of that snapshot. */
  target: number;
  /** The files that still differed from it afterwards, such as ignored ones. Their changes were not taken back. */
  left: ReadonlySet<string>;
  /** It was limited to some paths. */
  isPartial: boolean;
}

/** What an operation took out of the files, or with `isPick` put in. */
interface Operation extends TakenBack {
  position: number;
  isPick: boolean;
}

export class Undone {
  /** What returns have put wholly behind them is not read. Both ends lie outside such a stretch. */
  private readonly passed: [from: number, to: number][] = [];
  /** Newest first. */
  private readonly operations: Operation[] = [];
  /** The results of operations that took out hunks without naming a turn, as `rollback -p` does. */
  readonly otherHunks: { position: number; result: SnapshotRecord }[] = [];
  private readonly returns: Return[] = [];
  /** The latest position that has not been read. */
  private next = PRESENT;

  /**
   * `keepsOperations`: rollbacks and reverts are not going to be reversed, so what they took back stays gone.
   * `counts`: whether a file that an undo had to leave is still to be taken back.
   */
  constructor(
    private readonly history: History,
    private readonly keepsOperations: boolean,
    private readonly counts: (left: Skipped) => boolean = () => true,
  ) {}

  /** Reads back as far as this position. The other methods know only what has been read. */
  async reach(position: number): Promise<this> {
    const { history, keepsOperations } = this;
    while (this.next >= position && this.next !== -Infinity) {
      const [row] = history.index.results(this.next);
      this.next = Math.max(row?.position ?? -Infinity, position) - 1;
      if (!row || row.position < position) break;
      const at = row.position;
      const record = await history.snapshot(row);
      const { kind, takenBack, picked, scope = [], target } = record;
      if (picked && keepsOperations)
        this.operations.push({ ...picked, edits: [], position: at, isPick: true });
      if (takenBack && (kind === "undo" || keepsOperations))
        this.operations.push({ ...takenBack, position: at, isPick: false });
      if (scope.includes("hunks") && keepsOperations && !picked && !takenBack?.steps.length)
        this.otherHunks.push({ position: at, result: record });
      const isRollback = kind === "rollback" && scope.includes("code") && !scope.includes("hunks");
      const isPartial = isRollback && scope.includes("paths");
      const targetRow = history.index.find(target);
      const returns =
        (meaningOf(record).undo === "passed" && !takenBack) || (keepsOperations && isRollback && targetRow);
      if (!returns) continue;
      const sides =
        targetRow &&
        (await Promise.all([history.viewAt(await history.snapshot(targetRow)), history.viewAt(record)]));
      const left = new Set(
        sides && (await diffViews(...sides, isProjectFile(history.repo))).map(({ path }) => mainFileOf(path)),
      );
      const from = targetRow?.position ?? -Infinity;
      if (left.size === 0 && !isPartial && !this.isBehindReturn(at))
        this.passed.push([(this.next = from), at]);
      this.returns.push({ position: at, target: from, left, isPartial });
    }
    return this;
  }

  /** Whether anything of what happened at this position can be left. */
  isReached(position: number): boolean {
    return position > this.next && !this.passed.some(([from, to]) => from < position && position < to);
  }

  /** Whether a return has taken back what happened to a file at this position. A return can itself be behind a later one. */
  isBehindReturn(position: number, path = ANY_PATH): boolean {
    let floor = Infinity;
    for (const { position: at, target, left, isPartial } of this.returns)
      if (at > position && at <= floor && !left.has(mainFileOf(path)) && !(isPartial && path === ANY_PATH))
        floor = target;
    return position > floor;
  }

  /** Whether any operation that has been read came after this position. */
  hasOperationAfter(position: number): boolean {
    return [this.operations, this.returns, this.otherHunks].some(
      ([latest]) => latest && latest.position > position,
    );
  }

  /** The operations that name a step, or one of these calls, and that still stand. */
  private since(step: StepKey, position: number, path?: string, calls: readonly CallId[] = []): Operation[] {
    const names = (operation: Operation): boolean =>
      "turn" in step
        ? operation.steps.includes(step.turn) || calls.some((call) => operation.calls?.includes(call))
        : operation.edits.some((id) => id === step.edits);
    return this.operations.filter(
      (operation) =>
        operation.position > position && names(operation) && !this.isBehindReturn(operation.position, path),
    );
  }

  /** Whether an operation dealt with a path. Without a path: with all of them. */
  private covers({ paths, left = [] }: Operation, path: string | undefined): boolean {
    return (
      !left.some((file) => (path === undefined || isAmong(path, [file.path])) && this.counts(file)) &&
      (!paths || (path !== undefined && isAmong(path, paths)))
    );
  }

  private stands(position: number, path: string | undefined): boolean {
    return this.isReached(position) && (path === undefined || !this.isBehindReturn(position, path));
  }

  /** A snapshot of another worktree comes before all of this one's. */
  private positionAfter(id: string | undefined): number {
    return (this.history.positionOf(id) ?? -Infinity) + 1;
  }

  /** Whether some of the change that this step made to a path is still to be taken back. Without a path: any part of it. */
  remains(step: StepKey, interval: Interval, path?: string): boolean {
    const position = this.positionAfter(interval.before.id);
    const calls = path === undefined ? allWriters(interval.after) : authorOf(interval, path).calls;
    const latest = this.since(step, position, path, calls).find((operation) =>
      operation.isPick
        ? path === undefined || this.covers(operation, path)
        : !operation.hunks && this.covers(operation, path) && (path !== undefined || !operation.calls),
    );
    return latest?.isPick ?? this.stands(position, path);
  }

  /** Whether a hunk of a step's change is still to be taken back. */
  hasHunk(step: StepKey): HunkTest {
    return ({ key }, { path, changes }) => {
      // A rename can be a copy and a later removal, with a rollback to between the two.
      const position = Math.max(...changes.map(({ since }) => this.positionAfter(since)));
      const latest = this.since(step, position, path, changes.at(-1)!.calls).find(
        (operation) => this.covers(operation, path) && (operation.hunks?.includes(key) ?? true),
      );
      return latest?.isPick ?? this.stands(position, path);
    };
  }

  /** Whether an operation that still stands has taken back the whole of a turn. */
  names({ id, first }: Turn): boolean {
    const latest = this.since({ turn: id }, this.positionAfter(first.id) - 1).find(
      ({ paths, hunks, isPick }) => isPick || (!paths && !hunks),
    );
    return latest?.isPick === false;
  }

  /** Whether single hunks of a step have been taken out or put in. */
  hasSplit(step: StepKey): boolean {
    return this.since(step, -Infinity).some(({ hunks }) => hunks);
  }

  /** A step's patch without the single hunks that have been taken back. */
  async withoutHunks(step: StepKey, patch: Patch): Promise<Patch> {
    if (!this.hasSplit(step)) return patch;
    return patchBetween(await splitPatch(this.history.repo, patch), () => false, this.hasHunk(step));
  }

  /** What is left of a turn, which may have been picked from another worktree. Resolves once all of it has been read. */
  async restOf(turn: Turn): Promise<Selection> {
    const [first] = turn.intervals;
    await this.reach(first ? this.positionAfter(first.before.id) : PRESENT);
    const singledOut = new Set(this.operations.flatMap(({ calls = [] }) => calls));
    return {
      intervals: turn.intervals.filter((interval) => this.remains({ turn: turn.id }, interval)),
      covers: (author, path, interval) =>
        this.remains({ turn: turn.id }, interval, path) && madeBy(turn)(author),
      differ: (earlier, later) =>
        this.returns.some(({ target }) => target === earlier.position) ||
        [earlier, later].some(({ after }) => allWriters(after).some((call) => singledOut.has(call))),
    };
  }
}
