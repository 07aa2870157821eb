import { CheckpointError, usageError } from "../../errors.js";
import { worktreePath, type Repo } from "../../git/repo.js";
import { isWithin, isWithinAny } from "../../os/paths.js";
import { relativePath } from "../../os/platform.js";
import { latestRecord } from "../../sessions/catalog.js";
import { resolveNotesPoint } from "../../sessions/imported-point.js";
import { stateFolder } from "../../sessions/layout.js";
import type { Session } from "../../sessions/session.js";
import type { WorkingTree } from "../../snapshots/capture/capture.js";
import { noteFolders } from "../../snapshots/capture/note-folders.js";
import { outsideExcludes } from "../../snapshots/capture/settings.js";
import { changedNested, diffViews } from "../../snapshots/files/diff.js";
import { View } from "../../snapshots/files/view.js";
import type { Scope } from "../../snapshots/format/kinds.js";
import { describeBranch } from "../../snapshots/git-moves.js";
import { HunkIds } from "../../snapshots/patch/hunk-ids.js";
import { splitPatch } from "../../snapshots/patch/hunks.js";
import { checkPaths, conversationsSince, planHead } from "../../snapshots/rollback/checks.js";
import { planFiles } from "../../snapshots/rollback/file-plan.js";
import { isEmpty, type OperationPlan } from "../../snapshots/rollback/operation.js";
import { planIndex } from "../../snapshots/rollback/staging.js";
import { filesToMatch } from "../../snapshots/rollback/target.js";
import { unscannedPaths } from "../../snapshots/rollback/unscanned.js";
import { beforeLatestChange } from "../../snapshots/timeline/earlier-version.js";
import { shortKey } from "../../snapshots/timeline/index-file.js";
import type { Point } from "../../snapshots/timeline/points.js";
import { shellWord, some } from "../../text/words.js";
import { chooseHunks, isByHunk, planWithoutHunks } from "../../turns/undo/by-hunk.js";
import { action, type Input } from "../action.js";
import { choice, DRY_RUN, flag, PATHS_TO_CHANGE, POINT, SESSION } from "../fields.js";
import { changeFiles, checkHunks, HUNK_FIELDS, hunkReport, withOptions, type StepResult } from "./step.js";

const FIELDS = {
  point: POINT,
  paths: PATHS_TO_CHANGE,
  ...HUNK_FIELDS,
  hunks: {
    ...HUNK_FIELDS.hunks,
    description: "Only this hunk, by the id that `diff <point> --json` gives it",
  },
  dryRun: DRY_RUN,
  only: choice("Limit it to project files, or to the notes", {
    code: "Only project files",
    notes: "Only the current session's notes, and the .ai_state index",
  }),
  session: SESSION,
  index: flag("Also restore the staging area"),
  head: flag("Also move the current branch to where it was"),
  ignored: flag(
    "Also put back databases, and the ignored files that the backup has. One that a path names comes back without this",
  ),
  recurseSubmodules: flag("Also roll back submodules and nested repositories"),
  force: flag(
    "Go ahead during a merge or rebase; also replace oversized, sparse and in-the-way files, after saving them",
  ),
};

export type RollbackInput = Input<typeof FIELDS>;

function warnOfSurprises(
  repo: Repo,
  working: WorkingTree,
  target: Point,
  input: RollbackInput,
  since: Set<string> | undefined,
): void {
  const mine = shortKey(input.conversation ?? target.snapshot?.conversation);
  const others = [...(since ?? [])].filter((conversation) => conversation !== mine);
  if (others.length > (mine ? 0 : 1) && !input.paths?.length) {
    repo.warn(
      `another conversation has saved since ${target.id}, and this covers its changes too\nto limit it: git checkpoint rollback ${target.id} -- <path>...`,
    );
  }
  if (input.head || !target.snapshot || (target.head === working.head && target.branch === working.branch))
    return;
  const where = (state: Point | WorkingTree): string =>
    `${describeBranch(state.branch)} at ${state.head?.slice(0, 8) ?? "no commit"}`;
  repo.warn(
    `HEAD has moved on since ${target.id}, from ${where(target)} to ${where(working)}; it stays where it is`,
  );
}

/** Whether the session has notes now, and had none at the target. */
async function beganSince(
  repo: Repo,
  session: Session,
  working: WorkingTree,
  target: Point,
): Promise<boolean> {
  const [now, then] = await Promise.all(
    [working, target].map(({ tree }) => repo.objects.entryAt(tree, session.folder)),
  );
  return now !== undefined && then === undefined;
}

/** Says how to get back the notes of a session that began after the target, if the plan removes them. */
async function warnOfRemovedNotes(repo: Repo, session: Session, { files }: OperationPlan): Promise<void> {
  if (
    files.removals.some(({ path }) => isWithin(path, session.folder)) &&
    (await latestRecord(repo, session.id))
  )
    repo.warn(
      `this removes the folder of session ${session.id}; \`git checkpoint use ${shellWord(session.id)}\` writes its saved notes out again`,
    );
}

function warnOfSparedNotes(repo: Repo, session: Session, { id, snapshot }: Point): void {
  const removal = snapshot ? `; \`git checkpoint rollback ${id} --notes\` removes them` : "";
  repo.warn(
    `the target ${id.slice(0, 12)} holds no notes of session ${session.id}, so they stay as they are${removal}`,
  );
}

/** The rollback that brings back a path as it was before its latest change up to the target, if it had one. */
async function offerEarlierVersion(repo: Repo, target: Point, path: string): Promise<string | undefined> {
  const id = await beforeLatestChange(repo, target.snapshot, path);
  const typed = shellWord(relativePath(repo.cwd, `${repo.root}/${path}`));
  return id && `for the version from before it last changed: git checkpoint rollback ${id} -- ${typed}`;
}

/**
 * Of the notes, only the current session's and the index are covered, unless a path names others. With `sparesNotes`,
 * only those that a path names.
 */
function coverage(
  repo: Repo,
  session: Session | undefined,
  paths: readonly string[],
  only: RollbackInput["only"],
  sparesNotes: boolean,
): (path: string) => boolean {
  const allNotes = noteFolders(repo);
  const state = stateFolder(repo);
  const named = paths.filter((path) => isWithinAny(path, allNotes));
  const notes = [
    session?.folder ?? [],
    state === undefined ? [] : `${state}/_index.md`,
    session?.index ?? [],
    named,
  ].flat();
  if (only === "notes" && notes.length === 0) {
    throw new CheckpointError(
      "no-session",
      "--notes needs a current session",
      "name one with --session, or select it with `git checkpoint use`",
    );
  }
  return (path) =>
    (paths.length === 0 || isWithinAny(path, paths)) &&
    (isWithinAny(path, allNotes)
      ? only !== "code" && isWithinAny(path, sparesNotes ? named : notes)
      : only !== "notes");
}

/** Makes the files match a point, after saving them as they are. */
export const rollback = action(FIELDS, (real, input): Promise<StepResult> => {
  const paths = (input.paths ?? []).map((path) => worktreePath(real, path));
  const force = input.force ?? false;
  if (input.head && paths.length > 0)
    throw usageError("--head moves the whole branch, so it cannot take paths", "leave out one of them");
  if (isByHunk(input) && (input.head || input.index))
    throw usageError("--head and --index cannot take hunks", "leave out one of them");
  return changeFiles(real, input, async (recorder, working, session) => {
    const { repo } = recorder;
    const timeline = await recorder.timeline();
    const target = await resolveNotesPoint(recorder, input.point);
    const { copy } = target;
    if (
      copy &&
      (input.only === "code" || input.index || input.head || input.ignored || input.recurseSubmodules)
    )
      throw usageError(
        `${copy.file} is a copy of ${copy.index}, and holds nothing else`,
        "give only --notes",
      );
    if (!target.snapshot) target.details.excludes = outsideExcludes(repo);
    await checkPaths(repo, paths, working, target, (path) => offerEarlierVersion(repo, target, path));
    // A path that leads to no project file can only mean ignored ones.
    const [now, then] = [new View(repo, working), new View(repo, target)];
    const named: string[] = [];
    for (const path of paths)
      if (!then.nested.has(path) && !(await repo.objects.entryAt(target.tree, path))) named.push(path);
    const since = await conversationsSince(timeline, target);
    // Going back to before a session is no reason to lose all its notes, unless they are asked for.
    const isLaterSession =
      session && !copy && input.only !== "code" && (await beganSince(repo, session, working, target));
    const covers = copy
      ? (path: string): boolean => path === copy.index && (paths.length === 0 || isWithinAny(path, paths))
      : coverage(repo, session, paths, input.only, Boolean(isLaterSession) && input.only !== "notes");
    // File times say nothing about a snapshot of another worktree.
    if (!since) target.unsureBeforeMs = undefined;
    const wanted = await filesToMatch(repo, working, target, {
      covers,
      force,
      isAskedFor: (path) => Boolean(input.ignored) || paths.includes(path) || isWithinAny(path, named),
      entersNested: (path) =>
        Boolean(input.recurseSubmodules) ||
        named.some((place) => isWithin(path, place) && then.nestedAround(place)),
      unscanned: force ? undefined : await unscannedPaths(recorder, working, target.snapshot),
    });
    const request = { kind: "rollback", message: `Roll back to ${target.id}`, target: target.id } as const;
    if (isByHunk(input)) {
      const files = await splitPatch(repo, await diffViews(then, now, (path) => wanted.files.has(path)));
      const choice = await chooseHunks(
        new HunkIds(timeline),
        files,
        () => true,
        input,
        `what has changed since ${target.id}`,
      );
      const { plan } = await planWithoutHunks(repo, working, { files, isLeft: () => true }, choice, {
        force,
      });
      checkHunks(plan);
      const finish = withOptions(repo, `rollback ${target.id}`, { hunks: input.hunks });
      return { plan, label: { ...request, scope: plan.scope, finish }, report: hunkReport(plan) };
    }
    const plan: OperationPlan = {
      files: await planFiles(wanted),
      index: input.index
        ? await planIndex(repo, working, target, input.only || paths.length > 0 ? covers : () => true)
        : undefined,
      head: input.head ? planHead(working, target, force) : undefined,
    };
    warnOfSurprises(repo, working, target, input, since);
    if (isLaterSession && covers(session.folder)) await warnOfRemovedNotes(repo, session, plan);
    else if (isLaterSession && paths.length === 0) warnOfSparedNotes(repo, session, target);
    for (const path of isEmpty(plan) && plan.files.skipped.length === 0 ? named : []) {
      const offer = (await then.at(path)).isIgnored && (await offerEarlierVersion(repo, target, path));
      if (offer) repo.warn(`${path} is already as ${target.id} has it\n${offer}`);
    }
    const inside = changedNested(then, now).filter(covers);
    if (inside.length > 0 && !input.recurseSubmodules)
      repo.warn(`files in ${some(inside)} differ too; --recurse-submodules rolls those back`);
    const flags = (["index", "head", "force", "ignored", "recurseSubmodules"] as const)
      .filter((flag) => input[flag])
      .map((flag) => `--${flag.replace("recurseSubmodules", "recurse-submodules")}`);
    const limits = paths.length > 0 ? ["-C", repo.root, "--", ...paths.map((path) => path || ".")] : [];
    const scope: Scope[] = input.only ? [input.only] : ["code", "notes"];
    if (paths.length > 0) scope.push("paths");
    if (plan.index) scope.push("index");

    if (plan.head) scope.push("head");
    const finish = ["rollback", target.id, ...flags, ...(input.only ? [`--${input.only}`] : []), ...limits]
      .map(shellWord)
      .join(" ");
    return {
      plan,
      label: { ...request, scope, finish },
    };
  });
});
