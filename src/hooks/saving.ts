// Takes the snapshots that reaction.ts asks for.
import { nameOf } from "../os/paths.js";
import { addNoteFolder } from "../snapshots/capture/note-folders.js";
import { changesBetween } from "../snapshots/files/diff.js";
import { stateOf, type State } from "../snapshots/files/state.js";
import { parseSnapshot } from "../snapshots/format/snapshot.js";
import type { OpenCall } from "../snapshots/open-calls.js";
import type { Recorder } from "../snapshots/recorder.js";
import { takeSnapshot, type Caller } from "../snapshots/take-snapshot.js";
import { discardedBy } from "../turns/notices/discarded.js";
import { operationsNotice } from "../turns/notices/operations.js";
import { lookAtRefs } from "../turns/refs.js";
import type { Save, Saved } from "./reaction.js";

/** The snapshot of a parallel call may hold the edit already. `revert` still needs one that names this call. */
async function hasEdited(
  recorder: Recorder,
  { from, paths = [] }: OpenCall,
  working: State,
): Promise<boolean> {
  const { repo } = recorder;
  if (paths.length === 0 || from === undefined || from === (await recorder.timeline()).tip?.commit)
    return false;
  const commit = await repo.objects.commit(from);
  const start = commit && parseSnapshot(commit);
  return (
    start !== undefined &&
    (await changesBetween(repo, await stateOf(repo, start), working, (path) => paths.includes(path))).length >
      0
  );
}

/** `cwd` is where the agent is. */
export async function carryOut(recorder: Recorder, caller: Caller, cwd: string, save: Save): Promise<Saved> {
  const { repo, calls } = recorder;
  const { paths, ending, databasesNamedIn: text } = save;
  calls.state = save.calls;
  if (caller.noteFolder !== undefined) addNoteFolder(repo, caller.noteFolder);
  const mayWait = (main: string): boolean => text !== undefined && !text.includes(nameOf(main));
  const [working, seen] = await Promise.all([
    recorder.capture({ paths, mayWait }),
    paths ? undefined : lookAtRefs(repo),
  ]);
  const refs = (calls.state.open.some((open) => !open.paths) && seen?.changes) || [];

  const discarded =
    ending && (await discardedBy(recorder, ending.open, working, { refs, command: ending.command, cwd }));
  const notice = save.operationsSince
    ? await operationsNotice(recorder, save.operationsSince, working)
    : discarded?.notice;
  const label = { ...save.label, refs: refs.length > 0 ? refs : undefined };
  if (label.kind === "call" && label.call) label.call = { ...label.call, ...discarded?.marks };
  const isNeeded = refs.length > 0 || (ending && (await hasEdited(recorder, ending.open, working)));
  const { snapshot, created } = await takeSnapshot(recorder, {
    caller,
    working,
    label,
    details: save.details,
    unlessSame: isNeeded ? undefined : save.unlessSame,
  });
  seen?.remember();
  const edited = ending && paths && calls.asEdited(ending.open.call.id, paths);
  return {
    snapshot,
    created,
    calls: calls.state,
    notice,
    marks: discarded?.marks ?? {},
    edited: edited ?? [],
  };
}
