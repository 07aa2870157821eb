import { CheckpointError, usageError } from "../errors.js";
import { coveredBy, isWithin, isWithinAny } from "../git/paths.js";
import { isAncestor } from "../git/refs.js";
import { worktreePath, type Repo } from "../git/repo.js";
import { entryAt } from "../git/trees.js";
import { stateFolder } from "../sessions/layout.js";
import type { Session } from "../sessions/session.js";
import type { Live } from "../snapshots/capture/capture.js";
import { noteFolders } from "../snapshots/capture/note-folders.js";
import { outsideExcludes } from "../snapshots/capture/settings.js";
import { resolvePoint, type Point } from "../snapshots/points.js";
import { describeBranch } from "../snapshots/rollback/crossing.js";
import { planFiles } from "../snapshots/rollback/file-plan.js";
import { planIndex, type HeadPlan } from "../snapshots/rollback/staging.js";
import { wishesToMatch } from "../snapshots/rollback/wishes.js";
import { walkBack, type Timeline } from "../snapshots/timeline.js";
import { shellWord } from "../text/words.js";
import { conversationOf, inRepo } from "./context.js";
import { takeStep, type RollbackResult, type StepOptions } from "./step.js";

export interface RollbackOptions extends StepOptions {
  /** Limits the rollback to these files and folders. */
  paths?: readonly string[] | undefined;
  /** Limits it to project files, or to the current session's notes and the index. */
  only?: "code" | "notes" | undefined;
  /** Also restores the staging area. */
  index?: boolean | undefined;
  /** Also moves the current branch to where it was. */
  head?: boolean | undefined;
}

async function checkPaths(repo: Repo, paths: readonly string[], live: Live, target: Point): Promise<void> {
  for (const path of paths) {
    let known = false;
    for (const { tree, details } of [live, target]) {
      const listed = [...details.skipped, ...details.aside, ...details.touched, ...details.staged].map(
        (entry) => entry.path,
      );
      known ||=
        listed.some((other) => isWithin(other, path)) || coveredBy(path, new Set(listed)) !== undefined;
      known ||= (await entryAt(repo.objects, tree, path)) !== undefined;
    }
    if (known) continue;
    const hint = "check the spelling; paths are literal, and relative to the current folder";
    throw new CheckpointError(
      "unknown-path",
      `${path} is neither in ${target.id} nor among the files that a snapshot would hold now`,
      hint,
    );
  }
}

function planHead(live: Live, target: Point, force: boolean): HeadPlan | undefined {
  if (target.snapshot && target.branch !== live.branch && !force) {
    const message = `${target.id} was taken on ${describeBranch(target.branch)}, and --head would move ${describeBranch(live.branch)}`;
    throw new CheckpointError(
      "other-branch",
      message,
      "switch to that branch first, leave out --head, or pass --force",
    );
  }
  if (target.head === live.head) return undefined;
  if (target.head === null && live.branch === null)
    throw usageError(`${target.id} is older than the first commit`, "leave out --head");
  const { branch } = live;
  return {
    from: { commit: live.head, branch },
    to: { commit: target.head, branch },
    branchWas: live.head ?? undefined,
  };
}

const SEARCHED_SNAPSHOTS = 1000;

/** Who has saved since the target; nothing if the target is not on this timeline. */
async function conversationsSince(
  repo: Repo,
  timeline: Timeline,
  target: Point,
): Promise<Set<string> | undefined> {
  if (!target.snapshot || !timeline.tip) return undefined;
  const conversations = new Set<string>();
  let searched = 0;
  for await (const record of walkBack(repo, timeline.tip)) {
    if (record.id === target.id) return conversations;
    if (record.conversation) conversations.add(record.conversation);
    if (++searched === SEARCHED_SNAPSHOTS)
      return (await isAncestor(repo, target.commit, record.commit)) ? conversations : undefined;
  }
  return undefined;
}

function warnOfSurprises(
  repo: Repo,
  live: Live,
  target: Point,
  options: RollbackOptions,
  since: Set<string> | undefined,
): void {
  const mine = conversationOf(repo, options) ?? target.snapshot?.conversation;
  const others = [...(since ?? [])].filter((conversation) => conversation !== mine);
  if (others.length > (mine === undefined ? 1 : 0) && !options.paths?.length) {
    repo.warn(
      `another conversation has saved since ${target.id}, and this covers its changes too\nto limit it: git checkpoint rollback ${target.id} -- <path>...`,
    );
  }
  if (options.head || !target.snapshot || (target.head === live.head && target.branch === live.branch))
    return;
  const where = (state: Point | Live): string =>
    `${describeBranch(state.branch)} at ${state.head?.slice(0, 8) ?? "no commit"}`;
  repo.warn(
    `HEAD has moved on since ${target.id}, from ${where(target)} to ${where(live)}; it stays where it is`,
  );
}

/** Of the notes, only the current session's and the index are covered, unless a path names others. */
function coverage(
  repo: Repo,
  session: Session | undefined,
  paths: readonly string[],
  only: RollbackOptions["only"],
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
    (isWithinAny(path, allNotes) ? only !== "code" && isWithinAny(path, notes) : only !== "notes");
}

/** Makes the files match a point, after saving them as they are. */
export function rollback(point: string, options: RollbackOptions = {}): Promise<RollbackResult> {
  return inRepo(options, (real) => {
    const paths = (options.paths ?? []).map((path) => worktreePath(real, path));
    const force = options.force ?? false;
    if (options.head && paths.length > 0)
      throw usageError("--head moves the whole branch, so it cannot take paths", "leave out one of them");
    return takeStep(real, options, async (recorder, live, session) => {
      const { repo } = recorder;
      const timeline = await recorder.timeline();
      const target = await resolvePoint(repo, timeline, point);
      if (!target.snapshot) target.details.excludes = outsideExcludes(repo);
      await checkPaths(repo, paths, live, target);
      const since = await conversationsSince(repo, timeline, target);
      const covers = coverage(repo, session, paths, options.only);
      const takenAtMs = since && Date.parse(target.snapshot!.time);
      const wishes = await wishesToMatch(repo, live, target, {
        covers,
        force,
        holdsNotes: Boolean(target.snapshot),
        takenAtMs,
      });
      const plan = {
        files: await planFiles(repo, live, wishes, force),
        index: options.index
          ? await planIndex(repo, live, target, options.only || paths.length > 0 ? covers : () => true)
          : undefined,
        head: options.head ? planHead(live, target, force) : undefined,
      };
      warnOfSurprises(repo, live, target, options, since);
      const flags = (["index", "head", "force"] as const)
        .filter((flag) => options[flag])
        .map((flag) => `--${flag}`);
      const limits = paths.length > 0 ? ["-C", repo.root, "--", ...paths.map((path) => path || ".")] : [];
      const scope = [
        options.only ?? "code notes",
        paths.length > 0 && "paths",
        plan.index && "index",
        plan.head && "head",
      ]
        .filter(Boolean)
        .join(" ");
      const finish = [
        "rollback",
        target.id,
        ...flags,
        ...(options.only ? [`--${options.only}`] : []),
        ...limits,
      ]
        .map(shellWord)
        .join(" ");
      return {
        plan,
        label: { kind: "rollback", message: `Roll back to ${target.id}`, target: target.id, scope, finish },
      };
    });
  });
}
