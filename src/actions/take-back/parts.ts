// A turn can have parts in other places: a repository that it reached into, or a file outside the project. An operation
// plans all of them before it changes any. Their safety snapshots share one id, by which they are reversed together.
import { join, resolve } from "node:path";
import { attempt, CheckpointError } from "../../errors.js";
import { inPlace, isWorktree, kindOf } from "../../git/places.js";
import { throughLinks, worktreePath, type Repo } from "../../git/repo.js";
import { makeFolder, realPath, statIfPresent } from "../../os/files.js";
import { isWithinAny, pathsOf } from "../../os/paths.js";
import { relativePath } from "../../os/platform.js";
import { isInside } from "../../setup/paths.js";
import type { WorkingTree } from "../../snapshots/capture/capture.js";
import { isDatabase } from "../../snapshots/files/databases.js";
import { diffViews } from "../../snapshots/files/diff.js";
import { explainSkipped } from "../../snapshots/files/skip-reasons.js";
import { View, viewOf } from "../../snapshots/files/view.js";
import { LISTED_ELSEWHERE, type Elsewhere } from "../../snapshots/format/activity.js";
import type { SnapshotId } from "../../snapshots/format/ids.js";
import { isNestedRepository } from "../../snapshots/nested.js";
import type { Recorder } from "../../snapshots/recorder.js";
import { filesOf, type OperationPlan, type OperationRequest } from "../../snapshots/rollback/operation.js";
import { inverse } from "../../snapshots/rollback/ref-changes.js";
import { operationEndingAt, type PastOperation } from "../../snapshots/rollback/reversal.js";
import { walkBack } from "../../snapshots/timeline/timeline.js";
import { some } from "../../text/words.js";
import { describeStepInfo, elsewhereOf } from "../../turns/describe.js";
import { History, type Turn } from "../../turns/history.js";
import { limitedTo, stepOfTurn } from "../../turns/steps.js";
import { planNestedBack } from "../../turns/undo/nested-back.js";
import {
  canGoBack,
  nestedChanges,
  nestedRefChanges,
  type NestedChange,
} from "../../turns/undo/nested-moves.js";
import { leftBy, planTakeBack, type TakeBackOptions } from "../../turns/undo/plan.js";
import { checkTakeBack } from "../../turns/undo/refusals.js";
import { Undone } from "../../turns/undo/undone.js";
import { inRepo } from "../context.js";
import { changeFiles, reportOf, type Planned, type StepResult } from "./step.js";

/** What an operation does in one other place. */
export interface Part {
  place: Elsewhere;
  planned: StepResult;
  apply(): Promise<StepResult>;
}

type PartPlanner = (recorder: Recorder, working: WorkingTree) => Promise<Planned>;

/** Why nothing can be put back in a place, if so. */
export function reasonToLeave({ root, gitDir, isUnsaved, isNew }: Elsewhere): string | undefined {
  if (isNew) return "ignored-new";
  if (isUnsaved) return "not-covered";
  if (!gitDir) return isWorktree(root) ? undefined : "repository-gone";
  if (!statIfPresent(gitDir)) return "copy-gone";
  return kindOf({ gitDir }) === "file" || statIfPresent(root) ? undefined : "folder-gone";
}

function partLeft(place: Elsewhere, reason: string): Part {
  const paths = kindOf(place) === "file" ? place.paths : [""];
  const planned = {
    target: "",
    safety: null,
    restored: [],
    removed: [],
    skipped: paths.map((path) => ({ path, reason })),
    restaged: [],
    head: null,
    unignored: [],
  };
  return { place, planned, apply: () => Promise.resolve(planned) };
}

async function planPart(
  home: Repo,
  place: Elsewhere,
  force: boolean | undefined,
  plan: PartPlanner,
): Promise<Part> {
  const reason = reasonToLeave(place);
  if (reason) return partLeft(place, reason);
  const run = (dryRun: boolean): Promise<StepResult> =>
    inPlace(place, home.env, (there) =>
      inRepo({ ...there, onProgress: home.progress }, (repo) => changeFiles(repo, { dryRun, force }, plan)),
    ).catch(({ code, message, hint, cause }: CheckpointError) =>
      Promise.reject(new CheckpointError(code, `in ${place.root}: ${message}`, hint, cause)),
    );
  const apply = (): Promise<StepResult> => {
    makeFolder(place.root);
    return run(false);
  };
  return { place, planned: await run(true), apply };
}

export const changesFiles = ({ planned: { restored, removed, restaged, head, refs } }: Part): boolean =>
  restored.length + removed.length + restaged.length > 0 ||
  head !== null ||
  refs?.some((ref) => ref.restored) === true;

export const refsUndoneBy = ({ refs }: OperationPlan): StepResult["refs"] =>
  refs?.map((change) => ({ ...inverse(change), restored: true }));

/** Splits the paths that the user typed. Those outside this worktree are absolute. */
export function splitPaths(
  repo: Repo,
  typed: readonly string[] | undefined,
): { inside?: string[]; outside?: string[] } {
  const isHere = (path: string): boolean =>
    path === "" || attempt(() => worktreePath(repo, path)) !== undefined;
  const outside = typed
    ?.filter((path) => !isHere(path))
    .flatMap((path) => editedFilesOf(resolve(repo.cwd, path)));
  return typed ? { inside: typed.filter(isHere), outside } : {};
}

/** A link stands for the file that it leads to as well. */
const editedFilesOf = (file: string): string[] => [...new Set([throughLinks(file), realPath(file)])];

export interface PartRequest extends TakeBackOptions {
  kind: "undo" | "revert";
  safety: SnapshotId;
  /** Set if paths were given: those of them that are outside the worktree. */
  outside: string[] | undefined;
}

/** The paths to take back in a place: all if missing, and none if empty. */
function pathsIn({ root, gitDir, paths, isOwn }: Elsewhere, { outside }: PartRequest): string[] | undefined {
  if (kindOf({ gitDir }) !== "file")
    return outside?.flatMap((file) => (isInside(root, file) ? relativePath(root, file) : []));
  const isListed = paths.length < LISTED_ELSEWHERE;
  const mayHaveChanged = (file: string): boolean =>
    !isListed || paths.some((path) => isInside(file, join(root, path)));
  if (outside)
    return outside.flatMap((file) =>
      isInside(file, root)
        ? ""
        : isInside(root, file) && mayHaveChanged(file)
          ? relativePath(root, file)
          : [],
    );
  // Naming it has a binary file put back too. A database may be in use, so for that the user has to.
  return isOwn ? [] : isListed && !paths.some(isDatabase) ? paths : undefined;
}

const labelFor = (
  { id }: Turn,
  { kind, safety }: PartRequest,
): Omit<OperationRequest, "target" | "scope"> => ({
  kind,
  message: `${kind === "undo" ? "Undo" : "Revert"} the turn ${id}`,
  safety,
  finish: `revert ${id} --turn`,
});

/** Plans `--head` and `--index` in each repository inside this place. */
async function partsInNested(
  home: Repo,
  history: History,
  turn: Turn,
  request: PartRequest,
): Promise<Part[]> {
  const step = await stepOfTurn(history, turn);
  const wanted = async (isAsked: boolean | undefined, ofHead: boolean): Promise<Map<string, NestedChange>> =>
    new Map(
      [...(isAsked ? await nestedChanges(history, step, ofHead) : [])].filter(([, change]) =>
        canGoBack(change, request),
      ),
    );
  const [heads, indexes] = [await wanted(request.head, true), await wanted(request.index, false)];
  const refs = request.head ? await nestedRefChanges(history, step, request) : undefined;
  const parts: Part[] = [];
  for (const folder of new Set([...heads.keys(), ...indexes.keys(), ...(refs?.keys() ?? [])])) {
    if (!isNestedRepository(home, folder) || !isWithinAny(folder, request.paths ?? [""])) continue;
    const place = { root: join(home.root, folder), paths: [] };
    const part = await planPart(home, place, request.force, async ({ repo }, working) => {
      const plan = await planNestedBack(repo, working, {
        head: heads.get(folder),
        index: indexes.get(folder),
        refs: refs?.get(folder) ?? [],
      });
      const takenBack = { steps: [turn.id], edits: [] };
      return {
        plan,
        label: { ...labelFor(turn, request), target: step.start.id, scope: plan.scope, takenBack },
        report: { refs: refsUndoneBy(plan) },
      };
    });
    parts.push(part);
  }
  return parts;
}

/** Plans to take back what a turn did in each other place. `here` is the history that has the turn. */
export async function partsOfTurn(
  home: Repo,
  here: History,
  turn: Turn,
  request: PartRequest,
): Promise<Part[]> {
  const { kind, force } = request;
  const { finish } = labelFor(turn, request);
  const parts = request.head || request.index ? await partsInNested(home, here, turn, request) : [];
  for (const place of elsewhereOf(turn)) {
    if (place.isNew && !statIfPresent(place.root)) continue;
    if (place.isOwn && !request.outside) parts.push(partLeft(place, "agents-own"));
    const paths = pathsIn(place, request);
    if (paths?.length === 0) continue;
    const part = await planPart(home, place, force, async (recorder, working) => {
      const history = await History.read(await recorder.timeline(), { calls: recorder.calls, working });
      const there = await history.turn(turn.id);
      if (!there)
        throw new CheckpointError(
          "unknown-point",
          "that turn's snapshots have been pruned",
          "to take back the rest, name its files after --",
        );
      const rest =
        kind === "undo"
          ? await new Undone(
              history,
              true,
              ({ reason }) => Boolean(force || request.ignored || request.outside) || reason !== "uncertain",
            ).restOf(there)
          : {};
      const step = limitedTo({ ...(await stepOfTurn(history, there)), ...rest }, paths);
      const { plan } = await planTakeBack(history, working, step, (some) => history.patchOf(some), {
        ...request,
        paths,
      });
      if (plan.conflicts.length > 0)
        checkTakeBack(plan, describeStepInfo(step.info), kind === "undo" ? "undo" : finish, undefined);
      const takenBack = { steps: [turn.id], edits: [], paths, left: leftBy(plan) };
      const label = { ...labelFor(turn, request), target: step.start.id, scope: plan.scope, takenBack };
      return { plan, label, report: reportOf(step, plan) };
    });
    parts.push(part);
  }
  return parts;
}

/** Plans to reverse an operation in each other place that it changed. `reverse` plans that for one place. */
export async function partsOfOperation(
  home: Repo,
  { safety, result }: PastOperation,
  force: boolean | undefined,
  reverse: (recorder: Recorder, working: WorkingTree, operation: PastOperation) => Promise<Planned>,
): Promise<Part[]> {
  const parts: Part[] = [];
  for (const place of result?.elsewhere ?? []) {
    const part = await planPart(home, place, force, async (recorder, working) => {
      const timeline = await recorder.timeline();
      for await (const record of walkBack(recorder.repo, timeline.tip)) {
        const operation = record.safety === safety.id && (await operationEndingAt(timeline, record));
        if (!operation) continue;
        const planned = await reverse(recorder, working, operation);
        const since = pathsOf(
          await diffViews(await viewOf(recorder.repo, record), new View(recorder.repo, working)),
        );
        const { restored, removed } = filesOf(planned.plan.files);
        const changed = [...restored, ...removed].filter((path) => since.includes(path));
        if (changed.length === 0 || force) return planned;
        throw new CheckpointError(
          "conflict",
          `nothing was changed, because ${some(changed)} has changed since`,
          "--force saves it and replaces it all the same",
        );
      }
      throw new CheckpointError(
        "unknown-point",
        "that operation's snapshots have been pruned",
        "see `git checkpoint log` there",
      );
    });
    parts.push(part);
  }
  return parts;
}

/** The plan of this place, with those of the others. Their files have absolute paths. */
export function withParts(planned: Planned, parts: readonly Part[]): Planned {
  if (parts.length === 0) return planned;
  const { restored, removed, skipped } = filesOf(planned.plan.files);
  const there = <T>(pick: (result: StepResult, absolute: (path: string) => string) => T[]): T[] =>
    parts.flatMap(({ place, planned: result }) => pick(result, (path) => join(place.root, path)));
  const changing = parts.filter(changesFiles);
  return {
    ...planned,
    always: true,
    label: {
      ...planned.label,
      elsewhere: changing.length > 0 ? changing.map(({ place }) => place) : undefined,
    },
    async alsoDo() {
      await planned.alsoDo?.();
      for (const part of changing) await part.apply();
    },
    report: {
      ...planned.report,
      restored: [...restored, ...there((result, absolute) => result.restored.map(absolute))],
      removed: [...removed, ...there((result, absolute) => result.removed.map(absolute))],
      restaged: [
        ...(planned.plan.index?.keys() ?? []),
        ...there((result, absolute) => result.restaged.map(absolute)),
      ],
      refs: [
        ...(planned.report?.refs ?? []),
        ...there(
          (result, absolute) => result.refs?.map((change) => ({ ...change, folder: absolute("") })) ?? [],
        ),
      ],
      otherHeads: there(({ head }, absolute) => (head ? [{ folder: absolute(""), ...head }] : [])),
      skipped: [
        ...skipped,
        ...there((result, absolute) =>
          result.skipped.map((file) => ({ ...file, path: absolute(file.path), command: undefined })),
        ),
      ],
    },
  };
}

/** For a step of which all that changed is in other places, and has to be left. */
export function partsLeftAlone(
  parts: readonly Part[],
  what: string,
  again: string,
): CheckpointError | undefined {
  const skipped = parts.flatMap(({ place, planned }) =>
    planned.skipped.flatMap((file) =>
      ["ignored-new", "agents-own"].includes(file.reason)
        ? []
        : { ...file, path: join(place.root, file.path) },
    ),
  );
  const hint = [
    skipped.some(
      ({ reason }) => !["not-covered", "repository-gone", "folder-gone", "copy-gone"].includes(reason),
    )
      ? `\`git checkpoint ${again} --force --ignored\` saves what is there and puts back what was`
      : "see `git checkpoint recover --list` for what is saved",
    again.startsWith("undo") ? `\`git checkpoint ${again} --skip\` goes on to the step before` : [],
  ]
    .flat()
    .join("; ");
  return skipped.length === 0
    ? undefined
    : new CheckpointError(
        "left-alone",
        `${what}: all that it changed has to be left alone: ${explainSkipped(skipped).join("; ")}`,
        hint,
      );
}
