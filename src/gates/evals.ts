// What binds the gate of a failed eval to the code that failed.
import type { Repo } from "../git/repo.js";
import type { TreeChange } from "../git/trees.js";
import { projectChanges } from "../sessions/reading/project-changes.js";
import { withPreview } from "../snapshots/recorder.js";
import { stateOfCommit } from "../snapshots/files/state.js";

/** Every file of the project as it is now. They are compared with nothing, so that committing them is no change. */
export const projectFiles = (repo: Repo): Promise<TreeChange[]> =>
  withPreview(repo, async (preview) =>
    projectChanges(preview.repo, await stateOfCommit(repo, null), await preview.capture()),
  );
