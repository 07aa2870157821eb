import { CheckpointError } from "../errors.js";
import { isWithinAny } from "../git/paths.js";
import type { Repo } from "../git/repo.js";
import type { Live } from "../snapshots/capture/capture.js";
import { noteFolders } from "../snapshots/capture/note-folders.js";
import type { SnapshotRecord } from "../snapshots/format.js";
import { findById } from "../snapshots/points.js";
import { crossing } from "../snapshots/rollback/crossing.js";
import { planFiles } from "../snapshots/rollback/file-plan.js";
import { unfinishedStep } from "../snapshots/rollback/journal.js";
import { planIndex, type HeadPlan } from "../snapshots/rollback/staging.js";
import { isEmpty, type StepPlan } from "../snapshots/rollback/step.js";
import { findRedo, findUndo, type Destination, type Walk } from "../snapshots/rollback/undo-walk.js";
import { wishesToMatch, wishesToReverse } from "../snapshots/rollback/wishes.js";
import { explainSkipped } from "../snapshots/skip-reasons.js";
import { stateOf } from "../snapshots/state.js";
import { conversationOf, inRepo } from "./context.js";
import { planReturnTo } from "./handoff/standing.js";
import { takeStep, type RollbackResult, type StepOptions } from "./step.js";

type Direction = "undo" | "redo";

async function planReturn(
  repo: Repo,
  live: Live,
  to: SnapshotRecord,
  force: boolean,
): Promise<StepPlan & { blocked: number }> {
  const notes = noteFolders(repo);
  const scope = {
    covers: (path: string): boolean => !isWithinAny(path, notes),
    force,
    holdsNotes: true,
    takenAtMs: Date.parse(to.time),
  };
  const wishes = await wishesToMatch(repo, live, await stateOf(repo, to), scope);
  const files = await planFiles(repo, live, wishes, force);
  const inTheWay = files.skipped.filter(({ reason }) => reason === "in-the-way");
  return { files, blocked: wishes.blocked + inTheWay.length };
}

async function planHeadBack(repo: Repo, live: Live, to: SnapshotRecord): Promise<HeadPlan | undefined> {
  if (to.head === live.head && to.branch === live.branch) return undefined;
  const branchWas =
    to.branch === null ? undefined : (await repo.objects.commit(`refs/heads/${to.branch}`))?.oid;
  if (to.branch !== live.branch && branchWas !== undefined && branchWas !== to.head) {
    const hint = `switch to it yourself, then get the files with \`git checkpoint rollback ${to.id}\``;
    throw new CheckpointError("branch-moved", `branch ${to.branch} has moved since it was left`, hint);
  }
  return {
    from: { commit: live.head, branch: live.branch },
    to: { commit: to.head, branch: to.branch },
    branchWas,
  };
}

async function planReversal(
  repo: Repo,
  live: Live,
  to: SnapshotRecord,
  scope: string,
  force: boolean,
): Promise<StepPlan> {
  const safety = await stateOf(repo, to);
  const restaged = new Set(safety.details.restaged);
  return {
    files: await planFiles(repo, live, wishesToReverse(safety), force),
    index: restaged.size > 0 ? await planIndex(repo, live, safety, (path) => restaged.has(path)) : undefined,
    head: scope.split(" ").includes("head") ? await planHeadBack(repo, live, to) : undefined,
  };
}

/** What lies in the way, besides the step itself. */
async function obstacle(
  repo: Repo,
  live: Live,
  destination: Destination,
  mine: string | undefined,
): Promise<string | undefined> {
  if (destination.type === "reverse") {
    const { step } = destination;
    const movedAgain = step.scope?.split(" ").includes("head") && step.head !== live.head;
    return (await crossing(repo, step, live)) ?? (movedAgain ? "newer commits" : undefined);
  }
  const involved = new Set([...destination.conversations, ...(mine === undefined ? [] : [mine])]);
  return involved.size > 1 ? "another conversation's turn" : crossing(repo, destination.to, live);
}

/** A step that was cut short has no result snapshot, so the journal stands in for it. */
async function findUnfinished({ repo, timeline, live }: Walk): Promise<Destination | undefined> {
  const unfinished = unfinishedStep(repo);
  const to = unfinished && (await findById(repo, timeline, unfinished.safety));
  if (!to) return undefined;
  const position = unfinished.scope.split(" ").includes("head") ? live : to;
  return {
    type: "reverse",
    to,
    step: { ...to, scope: unfinished.scope, head: position.head, branch: position.branch },
  };
}

function nowhereToGo(direction: Direction, hasSnapshots: boolean): CheckpointError {
  if (direction === "redo") {
    return new CheckpointError(
      "nothing-to-redo",
      "there is nothing to redo",
      "redo follows an undo, until the files change; `git checkpoint log` lists every saved state",
    );
  }
  const hint = hasSnapshots
    ? "no earlier snapshot differs from the files; see `git checkpoint log`"
    : "there are no snapshots yet; take one with `git checkpoint`";
  return new CheckpointError("nothing-to-undo", "there is nothing to undo", hint);
}

function move(direction: Direction, options: StepOptions): Promise<RollbackResult> {
  const force = options.force ?? false;
  return inRepo(options, (real) =>
    takeStep(real, options, async (recorder, live) => {
      const { repo } = recorder;
      const plans = new Map<string, StepPlan>();
      const matters = async (snapshot: SnapshotRecord): Promise<boolean> => {
        const plan = await planReturn(repo, live, snapshot, force);
        plans.set(snapshot.id, plan);
        return !isEmpty(plan) || plan.blocked > 0;
      };
      const walk = { repo, timeline: await recorder.timeline(), live, matters };
      const destination =
        direction === "redo"
          ? await findRedo(walk)
          : ((await findUnfinished(walk)) ?? (await findUndo(walk)));
      if (!destination) throw nowhereToGo(direction, walk.timeline.tip !== undefined);

      const { to } = destination;
      const crossed = force
        ? undefined
        : await obstacle(repo, live, destination, conversationOf(repo, options));
      if (crossed) {
        const hint = `see what it would change with \`git checkpoint ${direction} --force --dry-run\`, or pick files with \`git checkpoint rollback ${to.id} -- <path>...\``;
        throw new CheckpointError("would-cross", `this ${direction} would cross ${crossed}`, hint);
      }
      const blocked = destination.type === "return" && !force && isEmpty(plans.get(to.id)!);
      if (blocked) {
        const message = `all that differs from ${to.id} has to be left alone: ${explainSkipped(plans.get(to.id)!.files.skipped).join("; ")}`;
        throw new CheckpointError(
          "left-alone",
          message,
          "`git checkpoint undo --force` saves and replaces what it can, and moves past this step",
        );
      }
      const scope = destination.type === "reverse" ? (destination.step.scope ?? "code") : "code";
      const plan =
        destination.type === "reverse" ? await planReversal(repo, live, to, scope, force) : plans.get(to.id)!;
      const message = `${direction === "undo" ? "Undo, back" : "Redo, forward"} to ${to.id}`;
      const taken = scope.split(" ").includes("session") ? to.session : null;
      const goBack = taken ? await planReturnTo(repo, taken, to.id) : undefined;
      const alsoDo = async (): Promise<void> => {
        goBack?.();
        if (taken) (await import("../sessions/checkout.js")).forgetBookmark(repo, taken);
      };
      return {
        plan,
        always: true,
        alsoDo,
        label: {
          ...(taken && { session: taken }),
          kind: direction,
          message,
          target: to.id,
          scope,
          finish: `rollback ${to.id}${destination.type === "return" ? " --code" : ""}`,
        },
      };
    }),
  );
}

/** Reverses the latest step that changed project files. Repeating it walks further back. */
export function undo(options: StepOptions = {}): Promise<RollbackResult> {
  return move("undo", options);
}

/** Reverses the latest undo, unless project files have changed since. */
export function redo(options: StepOptions = {}): Promise<RollbackResult> {
  return move("redo", options);
}
