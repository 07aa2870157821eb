// Which changes earlier undos have taken back already. That is kept only in the timeline: an undo either names
// the snapshot that it returned to, or the steps that it took out.
import { isWithinAny } from "../os/paths.js";
import { meaningOf } from "../snapshots/format/kinds.js";
import type { Span } from "./authors.js";
import type { Stretch } from "./stretch.js";

export interface Remaining {
  /** The positions that no return has skipped, newest first. */
  positions: number[];
  /** Whether the change that this step made to a path is still to be taken back. Without a path: any part of it. */
  holds(step: string, span: Span, path?: string): boolean;
}

/** `pastSteps`: rollbacks and reverts are not going to be reversed, so what they took back stays gone. */
export function remainingIn(stretch: Stretch, pastSteps: boolean): Remaining {
  const positions: number[] = [];
  const undos: { at: number; steps: string[]; paths: readonly string[] | undefined }[] = [];
  for (let at = stretch.records.length - 1; at >= 0;) {
    const record = stretch.records[at]!;
    const { takenBack, safety = "", scope = [] } = record;
    if (takenBack && (record.kind === "undo" || pastSteps)) {
      undos.push({ at, steps: takenBack.steps.map((step) => step || safety), paths: takenBack.paths });
    }
    const isWholeRollback =
      record.kind === "rollback" &&
      scope.includes("code") &&
      !scope.includes("paths") &&
      stretch.positionOf(record.target) !== undefined;
    if ((meaningOf(record).undo === "jump" && !takenBack) || (pastSteps && isWholeRollback))
      at = stretch.positionOf(record.target) ?? -1;
    else positions.push(at--);
  }
  const reached = new Set(positions);
  const holds = (step: string, span: Span, path?: string): boolean =>
    reached.has(span.at) &&
    !undos.some(
      ({ at, steps, paths }) =>
        at > span.at && steps.includes(step) && (!paths || (path !== undefined && isWithinAny(path, paths))),
    );
  return { positions, holds };
}
