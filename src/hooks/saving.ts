// Takes the snapshots that reaction.ts asks for.
import { kindOf } from "../git/places.js";
import { nameOf, pathsOf } from "../os/paths.js";
import { addNoteFolder } from "../snapshots/capture/note-folders.js";
import { speltAsOnDisk } from "../snapshots/capture/spellings.js";
import type { Change } from "../snapshots/files/diff.js";
import type { Evidence } from "../snapshots/format/activity.js";
import { isBuilt } from "../snapshots/ignored/names.js";
import type { OpenCall } from "../snapshots/open-calls.js";
import type { Recorder } from "../snapshots/recorder.js";
import { takeSnapshot, type Caller } from "../snapshots/take-snapshot.js";
import { evidenceOf, namesCovering } from "../turns/evidence.js";
import { changesDuring, discardedBy } from "../turns/notices/discarded.js";
import { operationsNotice } from "../turns/notices/operations.js";
import { lookAtNestedRefs, lookAtRefs } from "../turns/refs.js";
import { pathsNamedBy } from "./call-effects.js";
import type { Save, Saved } from "./reaction.js";

/**
 * Whether a call needs a snapshot of its own although another, taken while it ran, holds its changes. That is where its
 * evidence is looked for, and what `revert` takes.
 */
async function wasOvertaken(
  recorder: Recorder,
  { from, paths }: OpenCall,
  changes: readonly Change[],
): Promise<boolean> {
  const isOvertaken = from !== undefined && from !== (await recorder.timeline()).tip?.commit;
  return isOvertaken && (!paths || changes.some(({ path }) => paths.includes(path)));
}

/** Nothing if no file changed. Otherwise the files for which the call left evidence, which may be none. */
async function knownChanges(
  changes: readonly Change[],
  { paths }: OpenCall,
  evidence: Evidence | undefined,
): Promise<string[] | undefined> {
  const changed = pathsOf(changes).filter((path) =>
    paths ? paths.includes(path) : !evidence?.ruledOut?.includes(path),
  );
  if (changed.length === 0 || paths || evidence?.isQuick) return changed.length > 0 ? changed : undefined;
  const covering = await namesCovering(evidence?.names ?? []);
  return changed.filter((path) => covering(path).length > 0);
}

/** `cwd` is where the agent is. */
export async function carryOut(recorder: Recorder, caller: Caller, cwd: string, save: Save): Promise<Saved> {
  const { repo, calls } = recorder;
  const { paths, ending, databasesNamedIn: text } = save;
  calls.state = save.calls;
  if (caller.noteFolder !== undefined) addNoteFolder(repo, caller.noteFolder);
  const mayWait = (main: string): boolean => text !== undefined && !text.includes(nameOf(main));
  const [working, seen] = await Promise.all([
    // A log or a build product is not worth a copy at every call, even if a command names it.
    recorder.capture({
      paths:
        paths ??
        (save.named &&
          speltAsOnDisk(
            repo,
            save.named.filter((path) => !isBuilt(path, false)),
          )),
      removed: save.removed && speltAsOnDisk(repo, await pathsNamedBy(repo, save.removed)),
      endsHolds: save.label.kind === "prompt",
      isWhole: !paths,
      mayWait,
    }),
    paths ? undefined : lookAtRefs(repo),
  ]);
  const refs =
    (calls.state.open.some((open) => !open.paths && open.effects?.canWrite !== false) && seen?.changes) || [];
  const folders = save.runsGit ? pathsOf(working.details.nested) : [];
  const inNested = folders.length > 0 ? await lookAtNestedRefs(repo, folders) : undefined;
  const nestedRefs = ending && inNested?.changes.size ? inNested.changes : undefined;

  const during = ending && (await changesDuring(recorder, ending.open, working));
  // A call such as `git filter-repo` rewrites the snapshot from before it, so the difference is not what it wrote.
  const from = ending?.open.from;
  const isRewritten =
    from !== undefined && from !== during?.from.commit && !(await repo.objects.commit(from));
  const evidence: Evidence | undefined = isRewritten
    ? {}
    : ending?.open.effects &&
      during &&
      (await evidenceOf(repo, ending.open.effects, during.changes, ending.timing));
  // What undoes the change of a single file is the turn in its project, so no notice leads here.
  const discarded =
    kindOf(repo) === "file"
      ? undefined
      : during &&
        (await discardedBy(recorder, ending.open, during, { refs, cwd, ruledOut: evidence?.ruledOut ?? [] }));
  const notice = save.operationsSince
    ? await operationsNotice(recorder, save.operationsSince, working)
    : discarded?.notice;
  const label = { ...save.label, refs: refs.length > 0 ? refs : undefined, nestedRefs };
  if (label.kind === "call" && label.call) label.call = { ...label.call, ...discarded?.marks, evidence };
  const isNeeded =
    refs.length > 0 ||
    nestedRefs !== undefined ||
    (during && (await wasOvertaken(recorder, ending.open, during.changes)));
  const { snapshot, created } = await takeSnapshot(recorder, {
    caller,
    working,
    label,
    details: save.details,
    unlessSame: isNeeded ? undefined : save.unlessSame,
  });
  seen?.remember();
  inNested?.remember();
  const edited = ending && paths && calls.asEdited(ending.open.call.id, paths);
  return {
    snapshot,
    created,
    now: Date.now(),
    calls: calls.state,
    notice,
    marks: discarded?.marks ?? {},
    edited: edited ?? [],
    changed: during && ending && (await knownChanges(during.changes, ending.open, evidence)),
  };
}
