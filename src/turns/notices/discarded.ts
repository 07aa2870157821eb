// Tells the agent and the user at once what a call has thrown away. It is worded as facts, never as orders.
import { resolve } from "node:path";
import type { Repo } from "../../git/repo.js";
import { keyedByPath } from "../../os/paths.js";
import { isProjectFile } from "../../snapshots/capture/note-folders.js";
import { diffViews, isSameContent, type Change } from "../../snapshots/files/diff.js";
import type { State } from "../../snapshots/files/state.js";
import { ABSENT, View, viewOf, wasThere, type FileState } from "../../snapshots/files/view.js";
import type { Call, RefChange } from "../../snapshots/format/activity.js";
import { turnOfCall } from "../../snapshots/format/ids.js";
import type { SnapshotRecord } from "../../snapshots/format/snapshot.js";
import { isPrecious } from "../../snapshots/ignored/names.js";
import type { OpenCall } from "../../snapshots/open-calls.js";
import type { Recorder } from "../../snapshots/recorder.js";
import { lastCopyOf } from "../../snapshots/timeline/earlier-version.js";
import { walkBack } from "../../snapshots/timeline/timeline.js";
import { count, inertLine, shellWord, some } from "../../text/words.js";
import type { Covers } from "../changes.js";
import { inIndex, rowsOfConversation } from "../conversation.js";
import { rollbackCommand } from "../describe.js";
import { namesCovering } from "../evidence.js";
import { History, madeBy } from "../history.js";
import { findLosses, findStagedLosses, findUnsavedLosses } from "./losses.js";

const NAMED_FILES = 20;
const SEARCHED_TURNS = 40;

export interface Discarded {
  /** For the call's record. */
  marks: Pick<Call, "discarded" | "scratch">;
  notice?: string | undefined;
}

/**
 * Those of `removed` that the call's conversation had made, and that nobody else has changed. A folder or a glob counts
 * only for files of the same turn.
 */
async function ownFiles(
  recorder: Recorder,
  open: OpenCall,
  removed: ReadonlyMap<string, Change>,
  isNamed: (path: string) => boolean,
): Promise<Set<string>> {
  const history = await History.read(await recorder.timeline(), { calls: recorder.calls });
  const current = turnOfCall(open.call.id);
  const [made, changed] = [new Set<string>(), new Map<string, FileState>()];
  const turns = new Set([current]);
  for (const { turn } of [...removed.keys()].some(isNamed)
    ? rowsOfConversation(history.index, inIndex({ agent: open.agent, conversation: open.conversation }))
    : [])
    if (turn && turns.add(turn).size >= SEARCHED_TURNS) break;
  for (const id of turns) {
    const turn = await history.turn(id);
    const covers: Covers = (author, path) =>
      removed.has(path) && (id === current || isNamed(path)) && madeBy(turn!)(author) === true;
    for (const interval of turn?.intervals.toReversed() ?? [])
      for (const { path, before, after } of await history.patchOf({ intervals: [interval], covers })) {
        if (wasThere(after) && !changed.has(path)) changed.set(path, after);
        if (!wasThere(before) && !wasThere(await (await history.viewAt(turn!.first)).at(path)))
          made.add(path);
      }
    if (made.size === removed.size) break;
  }
  return new Set(
    [...made].filter((path) => isSameContent(changed.get(path) ?? ABSENT, removed.get(path)!.before)),
  );
}

/** The snapshot from before a call. A rollback during the call has said for itself what it replaced. */
async function startOf(recorder: Recorder, open: OpenCall): Promise<SnapshotRecord | undefined> {
  for await (const record of walkBack(recorder.repo, (await recorder.timeline()).tip))
    if (
      open.from === undefined ||
      record.commit === open.from ||
      record.safety !== undefined ||
      Date.parse(record.time) < open.since - 1000
    )
      return record;
  return undefined;
}

async function describeGone(
  repo: Repo,
  cwd: string,
  from: SnapshotRecord,
  gone: readonly string[],
): Promise<string> {
  const copy = await lastCopyOf(repo, from, gone[0]!);
  const offer =
    copy &&
    ` An earlier version of ${inertLine(gone[0]!)} is in snapshot ${copy.id}: ${rollbackCommand(repo, cwd, copy.id, gone.slice(0, 1))}`;
  return `what was too large for any snapshot, and cannot be brought back: ${inertLine(some(gone, NAMED_FILES))}.${offer ?? ""}`;
}

/** From the snapshot before a call to the files now. */
export interface During {
  from: SnapshotRecord;
  before: View;
  after: View;
  changes: Change[];
}

export async function changesDuring(
  recorder: Recorder,
  open: OpenCall,
  working: State,
): Promise<During | undefined> {
  const { repo } = recorder;
  const from = await startOf(recorder, open);
  if (!from) return undefined;
  const before =
    from === (await recorder.timeline()).tip ? (await recorder.previous())! : await viewOf(repo, from);
  const after = new View(repo, working);
  return { from, before, after, changes: await diffViews(before, after, isProjectFile(repo)) };
}

/** What a call has thrown away. `cwd` is where the agent is. */
export async function discardedBy(
  recorder: Recorder,
  open: OpenCall,
  { from, before, after, changes: all }: During,
  facts: { refs: RefChange[]; cwd: string; ruledOut: readonly string[] },
): Promise<Discarded> {
  const { repo, calls } = recorder;
  const changes = all.filter(({ path }) => !facts.ruledOut.includes(path));
  const search = {
    before,
    after,
    changes,
    refs: facts.refs,
    byEdit: open.paths !== undefined,
    cleans: open.effects?.cleans ?? false,
  };
  const othersEdits = new Set(
    calls.state.open.flatMap((other) => (other.call.id === open.call.id ? [] : (other.paths ?? []))),
  );
  const losses = (await findLosses(search)).filter(
    ({ path }) => open.paths?.includes(path) ?? !othersEdits.has(path),
  );
  const staged = open.paths ? [] : await findStagedLosses(search);
  const unsaved = open.paths ? [] : await findUnsavedLosses(search);
  if (losses.length + staged.length + unsaved.length === 0) return { marks: {} };

  const covering = await namesCovering(open.effects?.names ?? open.paths?.map((path) => ({ path })) ?? []);
  const nameOfLoss = (path: string): string | undefined => {
    const [name] = covering(path).filter((other) => other.path !== "");
    return name && (name.isGlob ? path : name.path);
  };
  const named = new Set(losses.flatMap(({ path, isRemoved }) => (isRemoved && nameOfLoss(path) ? path : [])));
  const removed = keyedByPath(changes.filter(({ path }) => named.has(path)));
  const isNamed = (path: string): boolean => covering(path).some((name) => name.path === path);
  const scratch = named.size > 0 ? await ownFiles(recorder, open, removed, isNamed) : named;
  const lost = [
    ...new Set([...losses.map(({ path }) => path).filter((path) => !scratch.has(path)), ...staged]),
  ];
  // Deleting a large file by name, and nothing else, is an everyday job.
  const gone = lost.length > 0 ? unsaved : unsaved.filter((path) => !nameOfLoss(path) || isPrecious(path));
  const marks = {
    discarded: lost.length + gone.length > 0 || undefined,
    scratch: scratch.size > 0 ? [...new Set([...scratch].map((path) => nameOfLoss(path)!))] : undefined,
  };
  const call = `That ${inertLine(open.call.tool)} call threw away`;
  // A nested repository's snapshots can be read only once it is back.
  const repositories = lost.filter((path) => before.nested.has(path));
  const flags = [
    ...(staged.length > 0 ? ["--index"] : []),
    ...(repositories.length > 0 ? ["--recurse-submodules", "--ignored"] : []),
  ];
  const command = [
    ...repositories.map((path) => `git checkpoint recover ${shellWord(resolve(repo.root, path))}`),
    rollbackCommand(repo, facts.cwd, from.id, lost, flags),
  ].join(" && ");
  const list = command.includes(" -- ") ? "" : `: ${inertLine(some(lost, NAMED_FILES))}`;
  const notices = [
    gone.length > 0 && `${call} ${await describeGone(repo, facts.cwd, from, gone)}`,
    lost.length > 0 &&
      `${call} uncommitted content of ${count(lost.length, "file")}${list}. It is in snapshot ${from.id}. If that was not intended, this brings it back: ${command}`,
  ];
  return { marks, notice: notices.filter(Boolean).join("\n") || undefined };
}
