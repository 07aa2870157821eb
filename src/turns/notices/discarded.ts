// Tells the agent and the user at once what a call has thrown away. It is worded as facts, never as orders.
import { resolve } from "node:path";
import type { Repo } from "../../git/repo.js";
import { ancestorsOf, nameOf } from "../../os/paths.js";
import { relativePath } from "../../os/platform.js";
import { isProjectFile } from "../../snapshots/capture/note-folders.js";
import { diffViews } from "../../snapshots/files/diff.js";
import type { State } from "../../snapshots/files/state.js";
import { View, viewOf, wasThere } from "../../snapshots/files/view.js";
import type { Call, RefChange } from "../../snapshots/format/activity.js";
import { turnOfCall, type TurnId } from "../../snapshots/format/ids.js";
import type { SnapshotRecord } from "../../snapshots/format/snapshot.js";
import { isPrecious } from "../../snapshots/ignored/names.js";
import type { OpenCall } from "../../snapshots/open-calls.js";
import type { Recorder } from "../../snapshots/recorder.js";
import { lastCopyOf } from "../../snapshots/timeline/earlier-version.js";
import { walkBack } from "../../snapshots/timeline/timeline.js";
import { count, inertLine, shellWord, some } from "../../text/words.js";
import { rollbackCommand } from "../describe.js";
import { History, madeBy } from "../history.js";
import { findLosses, findStagedLosses, findUnsavedLosses } from "./losses.js";

const NAMED_FILES = 20;

export interface Discarded {
  /** For the call's record. */
  marks: Pick<Call, "discarded" | "scratch">;
  notice?: string | undefined;
}

/** The files that a turn has made, and that did not exist when it began. */
async function madeInTurn(recorder: Recorder, id: TurnId): Promise<Set<string>> {
  const history = await History.read(await recorder.timeline(), { calls: recorder.calls });
  const turn = await history.turn(id);
  const made = new Set<string>();
  for (const interval of turn?.intervals ?? [])
    for (const { path, before } of await history.patchOf({ intervals: [interval], covers: madeBy(turn!) }))
      if (!wasThere(before) && !wasThere(await (await history.viewAt(turn!.first)).at(path))) made.add(path);
  return made;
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

/** What a call has thrown away, from the snapshot before it to the files now. `command` is as the agent gave it. */
export async function discardedBy(
  recorder: Recorder,
  open: OpenCall,
  working: State,
  facts: { refs: RefChange[]; command: string; cwd: string },
): Promise<Discarded> {
  const { repo, calls } = recorder;
  const from = await startOf(recorder, open);
  if (!from) return { marks: {} };
  const before =
    from === (await recorder.timeline()).tip ? (await recorder.previous())! : await viewOf(repo, from);
  const after = new View(repo, working);
  const changes = await diffViews(before, after, isProjectFile(repo));
  const search = {
    before,
    after,
    changes,
    refs: facts.refs,
    byEdit: open.paths !== undefined,
    cleans: /\bgit\b.*\bclean\b/.test(facts.command),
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

  const nameOfLoss = open.paths
    ? (path: string): string => path
    : namedBy(facts.command, repo.root, facts.cwd);
  const named = losses.filter(({ path, isRemoved }) => isRemoved && nameOfLoss(path)).map(({ path }) => path);
  const made = named.length > 0 ? await madeInTurn(recorder, turnOfCall(open.call.id)) : undefined;
  const scratch = new Set(named.filter((path) => made?.has(path)));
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
  const notices = [
    gone.length > 0 && `${call} ${await describeGone(repo, facts.cwd, from, gone)}`,
    lost.length > 0 &&
      `${call} uncommitted content of ${count(lost.length, "file")}: ${inertLine(some(lost, NAMED_FILES))}. It is in snapshot ${from.id}. If that was not intended, this brings it back: ${command}`,
  ];
  return { marks, notice: notices.filter(Boolean).join("\n") || undefined };
}

function fitsPattern(name: string, pattern: string): boolean {
  const [start, ...rest] = pattern.split("*");
  return name.startsWith(start!) && name.endsWith(rest.at(-1)!) && rest.every((part) => name.includes(part));
}

/** Tells, for a path, the word of a command that names it or a folder above it. */
function namedBy(command: string, root: string, cwd: string): (path: string) => string | undefined {
  const quoted = [...command.matchAll(/"([^"]*)"|'([^']*)'/g)].map((match) => match[1] ?? match[2]!);
  const words = [...new Set([...quoted, ...command.split(/[\s;&|()<>"']+/)])].filter((word) =>
    /[^./*]/.test(word),
  );
  const full = new Set(words.map((word) => relativePath(root, resolve(cwd, word))));
  // After a `cd` in the command, only the end of the path is there to see.
  const endings = words.map((word) => word.replace(/^\.\/|\/$/g, ""));
  const isNamed = (place: string): boolean =>
    full.has(place) ||
    endings.some((word) =>
      word.includes("*") ? fitsPattern(nameOf(place), nameOf(word)) : place.endsWith(`/${word}`),
    );
  return (path) => [...ancestorsOf(path), path].find(isNamed);
}
