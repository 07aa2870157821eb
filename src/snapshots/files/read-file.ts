import { CheckpointError } from "../../errors.js";
import { entryAt } from "../../git/trees.js";
import { explainSkipped } from "./skip-reasons.js";
import type { View } from "./view.js";

/** The error for a path at which a point has no saved file. `name` stands for the point. */
export async function noSuchFile(view: View, name: string, path: string): Promise<CheckpointError> {
  const file = await view.at(path);
  const isFolder = file.is === "saved" || (await entryAt(view.repo.objects, view.state.tree, path));
  const message =
    file.is === "unknown"
      ? `${name} skipped ${explainSkipped([file]).join()}`
      : isFolder
        ? `${path || "."} is a folder`
        : `${name} has no file ${path}`;
  return new CheckpointError(
    "unknown-path",
    message,
    "see which snapshots changed it with `git checkpoint log -- <path>`",
  );
}
