// Which changes have been taken back already. That is kept only in the timeline: an operation either names the
// snapshot that it returned to, or the steps, paths and hunks that it took out.
import { isProjectFile } from "../../snapshots/capture/note-folders.js";
import { isAmong, mainFileOf } from "../../snapshots/files/databases.js";
import { diffViews } from "../../snapshots/files/diff.js";
import { ANY_PATH, type TakenBack } from "../../snapshots/format/activity.js";
import type { Skipped } from "../../snapshots/format/details.js";
import type { SnapshotId, TurnId } from "../../snapshots/format/ids.js";
import { meaningOf } from "../../snapshots/format/kinds.js";
import { withHunks } from "../../snapshots/patch/hunks.js";
import type { Patch } from "../../snapshots/patch/patch.js";
import type { Interval } from "../authors.js";
import { madeBy, PRESENT, type History, type Turn } from "../history.js";
import type { Step } from "../steps.js";

/** A turn, or the edits outside any turn that a snapshot found. That is null if no snapshot holds them yet. */
export type StepKey = { turn: TurnId } | { edits: SnapshotId | null };

/** An operation that went back to an earlier snapshot. */
interface Return {
  position: number;
  /** The position of that snapshot. */
  target: number;
  /** The files that still differed from it afterwards, such as ignored ones. Their changes were not taken back. */
  left: ReadonlySet<string>;
}

export class Undone {
  /** The positions that have been read. Those that a return has put wholly behind it are passed over. */
  private readonly reached = new Set<number>();
  private readonly takenBack: (TakenBack & { position: number })[] = [];
  private readonly returns: Return[] = [];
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
      const at = this.next--;
      const row = history.index.at(at);
      if (!row && at !== PRESENT) break;
      this.reached.add(at);
      const record = row?.isResult ? await history.snapshot(row) : undefined;
      const { kind, takenBack, scope = [], target } = record ?? {};
      if (takenBack && (kind === "undo" || keepsOperations))
        this.takenBack.push({ ...takenBack, position: at });
      const isWholeRollback = kind === "rollback" && scope.includes("code") && !scope.includes("paths");
      const targetRow = history.index.find(record && target);
      const returns =
        (record && meaningOf(record).undo === "passed" && !takenBack) ||
        (keepsOperations && isWholeRollback && targetRow);
      if (!record || !returns) continue;
      const sides =
        targetRow &&
        (await Promise.all([history.viewAt(await history.snapshot(targetRow)), history.viewAt(record)]));
      const left = new Set(
        sides && (await diffViews(...sides, isProjectFile(history.repo))).map(({ path }) => mainFileOf(path)),
      );
      const from = targetRow?.position ?? -Infinity;
      if (left.size === 0 && !this.isBehindReturn(at)) this.next = from;
      this.returns.push({ position: at, target: from, left });
    }
    return this;
  }

  /** Whether anything of what happened at this position can be left. */
  isReached(position: number): boolean {
    return this.reached.has(position);
  }

  /** Whether a return has taken back what happened to a file at this position. A return can itself be behind a later one. */
  isBehindReturn(position: number, path = ANY_PATH): boolean {
    let floor = Infinity;
    for (const { position: at, target, left } of this.returns)
      if (at > position && at <= floor && !left.has(mainFileOf(path))) floor = target;
    return position > floor;
  }

  private since(step: StepKey, position: number, path?: string): TakenBack[] {
    const names = ({ steps, edits }: TakenBack): boolean =>
      "turn" in step ? steps.includes(step.turn) : edits.some((id) => id === step.edits);
    return this.takenBack.filter(
      (undo) => undo.position > position && names(undo) && !this.isBehindReturn(undo.position, path),
    );
  }

  /** Whether some of the change that this step made to a path is still to be taken back. Without a path: any part of it. */
  remains(step: StepKey, { position }: Interval, path?: string): boolean {
    const isGone = ({ paths, hunks, left = [] }: TakenBack): boolean =>
      !hunks &&
      !left.some((file) => (path === undefined || isAmong(path, [file.path])) && this.counts(file)) &&
      (!paths || (path !== undefined && isAmong(path, paths)));
    return (
      this.reached.has(position) &&
      (path === undefined || !this.isBehindReturn(position, path)) &&
      !this.since(step, position, path).some(isGone)
    );
  }

  /** Whether an operation that still stands has taken back the whole of a turn. */
  names({ id, first }: Turn): boolean {
    return this.since({ turn: id }, this.history.positionOf(first.id)!).some(
      ({ paths, hunks }) => !paths && !hunks,
    );
  }

  /** A step's patch without the single hunks that have been taken back. */
  async withoutHunks(step: StepKey, patch: Patch): Promise<Patch> {
    const gone = new Set(this.since(step, -Infinity).flatMap(({ hunks = [] }) => hunks));
    return gone.size === 0 ? patch : withHunks(patch, ({ id }) => !gone.has(id));
  }

  /** What is left of a turn. Resolves once all of it has been read. */
  async restOf(turn: Turn): Promise<Pick<Step, "intervals" | "covers">> {
    await this.reach(turn.intervals[0]?.position ?? PRESENT);
    return {
      intervals: turn.intervals.filter((interval) => this.remains({ turn: turn.id }, interval)),
      covers: (author, path, interval) =>
        this.remains({ turn: turn.id }, interval, path) && madeBy(turn)(author),
    };
  }
}
