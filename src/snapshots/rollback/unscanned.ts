// A partial snapshot looked only at the files that an edit named. This finds the others that it may have wrong.
import { changesBetween, changesOf, type Change } from "../files/diff.js";
import { stateOf, type State } from "../files/state.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import type { Recorder } from "../recorder.js";
import { readSnapshot } from "../timeline/timeline.js";

/** The paths that changed between the whole scans on either side of `target`, at a time that nobody knows. */
export async function unscannedPaths(
  { repo, calls }: Recorder,
  tip: SnapshotRecord | undefined,
  working: State,
  target: SnapshotRecord | undefined,
): Promise<Set<string>> {
  const doubtful = new Set<string>();
  if (!target?.partial || !tip) return doubtful;
  const add = (changes: readonly Change[]): void => {
    for (const { path } of changes) if (!target.partial!.includes(path)) doubtful.add(path);
  };
  let last = target;
  for (const oid of await repo.git.lines([
    "rev-list",
    "--reverse",
    "--ancestry-path",
    `${target.commit}..${tip.commit}`,
    "--",
  ])) {
    last = await readSnapshot(repo, oid);
    if (last.confirmsPrevious) return doubtful;
    const { kind, partial } = last;
    // What an edit changed, it changed after the snapshot before it.
    if (!partial || kind !== "call") add(await changesOf(repo, last));
    if (!partial) return doubtful;
  }
  if (last.id === tip.id && calls.state.confirmed !== tip.id)
    add(await changesBetween(repo, await stateOf(repo, tip), working));
  return doubtful;
}
