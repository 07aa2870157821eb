// What hooks tell the agent and the user about lost and restored files. It is worded as facts, never as orders.
import type { Repo } from "../git/repo.js";
import { entryAt, fileAt } from "../git/trees.js";
import { compareText, isWithin } from "../os/paths.js";
import { stateOf, treeOfCommit, type State } from "../snapshots/files/state.js";
import type { Call, RefChange } from "../snapshots/format/activity.js";
import { turnOfCall } from "../snapshots/format/ids.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";
import { findIgnoredLosses } from "../snapshots/ignored/losses.js";
import { ignoredIn, withIgnoredStore } from "../snapshots/ignored/store.js";
import { changedNested } from "../snapshots/nested.js";
import type { OpenCall } from "../snapshots/open-calls.js";
import type { Recorder } from "../snapshots/recorder.js";
import { versionIn } from "../snapshots/rollback/versions.js";
import { allTimelines, parentOf, walkBack } from "../snapshots/timeline/timeline.js";
import { ownerOf } from "../snapshots/timeline/worktrees.js";
import { count, inertLine, shellWord, some } from "../text/words.js";
import { authorOf } from "./authors.js";
import { findLosses, findStagedLosses, findUnsavedLosses, namedBy } from "./losses.js";
import { Stretch } from "./stretch.js";

const NAMED_FILES = 20;
const LONGEST_PATHS = 2000;

/** A command that works from `cwd`. Its paths start at the top of the worktree. */
export function rollbackCommand(
  repo: Repo,
  cwd: string,
  id: string,
  paths: readonly string[],
  flags: readonly string[] = [],
): string {
  const limit =
    paths.join(" ").length > LONGEST_PATHS || /\p{Cc}/u.test(paths.join("")) ? ["--code"] : ["--", ...paths];
  return [
    "git",
    "checkpoint",
    "rollback",
    id,
    ...flags,
    ...(cwd === repo.root ? [] : ["-C", repo.root]),
    ...limit,
  ]
    .map(shellWord)
    .join(" ");
}

export interface Discarded {
  /** For the call's record. */
  marks: Pick<Call, "discarded" | "scratch">;
  notice?: string;
}

/** The files among `paths` that no one but this turn has had a hand in since it began. */
async function madeInTurn(
  recorder: Recorder,
  turnId: string,
  paths: readonly string[],
): Promise<Set<string>> {
  const { repo, calls } = recorder;
  const stretch = await Stretch.read(repo, (await recorder.timeline()).tip!, { calls });
  const turn = stretch.turns.get(turnId);
  const made = new Set<string>();
  const start = turn && (await stretch.stateAt(turn.snapshots[0]!));
  const ignoredAtStart = start && (await withIgnoredStore(repo, (backup) => ignoredIn(backup, start)));
  for (const path of turn ? paths : []) {
    if (await entryAt(repo.objects, turn!.snapshots[0]!.tree, path)) continue;
    // An ignored file is in no tree, so all that is known of it is that it is new.
    if (!ignoredAtStart?.has(path) && !(await fileAt(repo.objects, stretch.records.at(-1)!.tree, path)))
      made.add(path);
    for (const span of turn!.spans) {
      const isOwn = (authorOf(span, path).turns as string[]).includes(turnId);
      if (
        !isOwn ||
        (await fileAt(repo.objects, span.before.tree, path)) ||
        !(await fileAt(repo.objects, span.after.tree, path))
      )
        continue;
      made.add(path);
      break;
    }
  }
  return made;
}

/** What a call has thrown away, from the snapshot before it to the files now. `command` is as the agent gave it. */
export async function discardedBy(
  recorder: Recorder,
  open: OpenCall,
  working: State,
  facts: { refs: RefChange[]; command: string; cwd: string },
): Promise<Discarded> {
  const { repo, calls } = recorder;
  const { tip } = await recorder.timeline();
  let from = tip;
  // A rollback during the call has said for itself what it replaced.
  while (
    from &&
    open.from !== undefined &&
    from.commit !== open.from &&
    from.safety === undefined &&
    Date.parse(from.time) >= open.since - 1000
  )
    from = (await parentOf(repo, from)) ?? undefined;
  if (!from) return { marks: {} };
  const search = {
    before: await stateOf(repo, from),
    after: working,
    refs: facts.refs,
    byEdit: open.paths !== undefined,
  };
  const othersEdits = new Set(
    calls.state.open.flatMap((other) => (other === open ? [] : (other.paths ?? []))),
  );
  const losses = [
    ...(await findLosses(repo, search)),
    ...(await findIgnoredLosses(repo, search.before, working, /\bgit\b.*\bclean\b/.test(facts.command))),
  ].filter(({ path }) => open.paths?.includes(path) ?? !othersEdits.has(path));
  const staged = open.paths ? [] : await findStagedLosses(repo, search);
  const unsaved = open.paths ? [] : await findUnsavedLosses(repo, search);
  if (losses.length + staged.length + unsaved.length === 0) return { marks: {} };

  const nameOfLoss = open.paths
    ? (path: string): string => path
    : namedBy(facts.command, repo.root, facts.cwd);
  const named = losses.filter(({ path, isRemoved }) => isRemoved && nameOfLoss(path)).map(({ path }) => path);
  const scratch =
    named.length > 0 ? await madeInTurn(recorder, turnOfCall(open.call.id), named) : new Set<string>();
  const lost = [
    ...new Set([...losses.map(({ path }) => path).filter((path) => !scratch.has(path)), ...staged]),
  ];
  // Deleting a large file by name, and nothing else, is an everyday job.
  const gone = lost.length > 0 ? unsaved : unsaved.filter((path) => !nameOfLoss(path));
  const marks = {
    discarded: lost.length + gone.length > 0 || undefined,
    scratch: scratch.size > 0 ? [...new Set([...scratch].map((path) => nameOfLoss(path)!))] : undefined,
  };
  const call = `That ${inertLine(open.call.tool)} call`;
  const forGood =
    gone.length > 0 &&
    `${call} threw away what was too large for any snapshot, and cannot be brought back: ${inertLine(some(gone, NAMED_FILES))}.`;
  if (lost.length === 0) return forGood ? { marks, notice: forGood } : { marks };
  const isNested = search.before.details.nested.some((nested) =>
    lost.some((path) => isWithin(path, nested.path)),
  );
  const command = rollbackCommand(
    repo,
    facts.cwd,
    from.id,
    lost,
    [isNested ? "--recurse-submodules" : [], staged.length > 0 ? "--index" : []].flat(),
  );
  const saved = `${call} threw away uncommitted content of ${count(lost.length, "file")}: ${inertLine(some(lost, NAMED_FILES))}. It is in snapshot ${from.id}. If that was not intended, this brings it back: ${command}`;
  return { marks, notice: forGood ? `${forGood}\n${saved}` : saved };
}

/** Which files the rollbacks, undos and reverts after the snapshots in `known` have changed, and that are still so. */
export async function stepsNotice(
  repo: Repo,
  tip: SnapshotRecord | undefined,
  known: readonly (string | undefined)[],
  working: State,
): Promise<string | undefined> {
  const earlier = new Map<string, string | undefined>();
  const later = new Map<string, string | undefined>();
  const kinds = new Set<string>();
  const others = new Set<string>();
  for await (const step of walkBack(repo, tip)) {
    if (known.includes(step.id)) break;
    const safety = step.safety === undefined ? undefined : await parentOf(repo, step);
    if (!safety) continue;
    kinds.add(step.kind);
    const before = await stateOf(repo, safety);
    const after = await stateOf(repo, step);
    for (const { path, oid } of before.details.touched) {
      if (!later.has(path)) later.set(path, (await versionIn(repo, after, path))?.oid);
      earlier.set(path, oid);
    }
    for (const path of before.details.touchedIgnored) others.add(path);
    if (step.scope?.includes("nested"))
      for (const [{ path }] of changedNested(before, working)) others.add(`${path}/`);
  }
  const paths = [...others];
  for (const [path, oid] of earlier) {
    const now = await versionIn(repo, working, path);
    if (later.get(path) !== oid && now?.oid !== oid) paths.push(now ? path : `${path} (removed)`);
  }
  if (paths.length === 0) return undefined;
  return `Since your last prompt, \`git checkpoint ${[...kinds].reverse().join("` and `git checkpoint ")}\` put back ${count(paths.length, "file")}, so edits that you remember may be gone: ${inertLine(some(paths.sort(), NAMED_FILES * 2))}`;
}

/** For a worktree that a call has removed. Nothing unless it had uncommitted work. */
export async function removedWorktreeNotice(
  repo: Repo,
  root: string,
  conversation: string | undefined,
): Promise<string | undefined> {
  const orphans = (await allTimelines(repo)).filter(
    ({ ref, tip }) => !ownerOf(repo, ref) && tip!.conversation === conversation,
  );
  const last = orphans.map(({ tip }) => tip!).sort((a, b) => compareText(b.time, a.time))[0];
  if (!last || last.tree === (await treeOfCommit(repo, last.head))) return undefined;
  return `The worktree ${inertLine(root)} is gone, and it had uncommitted work. That is in snapshot ${last.id}: \`git checkpoint log --all\` lists its snapshots, and \`git checkpoint rollback ${last.id} -- <path>\` brings a file here.`;
}
