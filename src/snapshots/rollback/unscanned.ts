// A partial snapshot looked only at the files that an edit named. This finds the others that it may have wrong.
import { changesBetween, changesOf, type Change } from "../files/diff.js";
import { stateOf, type State } from "../files/state.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import type { Recorder } from "../recorder.js";
import { TimelineIndex } from "../timeline/timeline-index.js";
import { readSnapshot } from "../timeline/timeline.js";

/** The paths that changed between the whole scans on either side of `target`, at a time that nobody knows. */
export async function unscannedPaths(
  recorder: Recorder,
  working: State,
  target: SnapshotRecord | undefined,
): Promise<Set<string>> {
  const { repo, calls } = recorder;
  const doubtful = new Set<string>();
  if (!target?.partial) return doubtful;
  const index = await TimelineIndex.read(await recorder.timeline());
  const start = index.find(target.id);
  const add = (changes: readonly Change[]): void => {
    for (const { path } of changes) if (!target.partial!.includes(path)) doubtful.add(path);
  };
  let last = target;
  for (const { commit } of start ? index.after(start) : []) {
    last = await readSnapshot(repo, commit);
    if (last.confirmsPrevious) return doubtful;
    const { kind, partial } = last;
    // What an edit changed, it changed after the snapshot before it.
    if (!partial || kind !== "call") add(await changesOf(repo, last));
    if (!partial) return doubtful;
  }
  if (start && calls.state.confirmed !== last.id)
    add(await changesBetween(repo, await stateOf(repo, last), working));
  return doubtful;
}
