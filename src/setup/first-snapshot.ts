// Until there is a snapshot, the backup holds only what is committed. So `init` does not wait for the first hook.
import { prepareBackup } from "../backup/sync.js";
import { explain } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { withRecorder } from "../snapshots/recorder.js";
import { stateOfCommit } from "../snapshots/files/state.js";
import { takeSnapshot } from "../snapshots/take-snapshot.js";
import { hooksAreOn } from "./health/hook-state.js";
import type { InstallRecord } from "./record.js";

/** Resolves to its id, or to null if there is one already or a commit holds all the user's files. Never fails. */
export async function takeFirstSnapshot(repo: Repo, { excluded }: InstallRecord): Promise<string | null> {
  if (!hooksAreOn(repo)) return null;
  await prepareBackup(repo);
  try {
    return await withRecorder(repo, async (recorder) => {
      if ((await recorder.timeline()).tip) return null;
      const working = await recorder.capture();
      const hasIgnored = [...(working.ignoredSet?.files?.keys() ?? [])].some(
        (path) => !excluded.includes(path),
      );
      if (!hasIgnored && working.tree === (await stateOfCommit(repo, working.head)).tree) return null;
      const label = { kind: "init", message: "When the hooks were installed" } as const;
      return (await takeSnapshot(recorder, { caller: {}, label, working })).snapshot.id;
    });
  } catch (error) {
    repo.warn(`uncommitted and ignored files are not saved yet: ${explain(error).message}`);
    return null;
  }
}
