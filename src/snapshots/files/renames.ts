import type { Repo } from "../../git/repo.js";
import type { TreeChange } from "../../git/trees.js";
import { ObjectWriter } from "../../git/writer.js";
import { describeChange, type FileChange } from "../timeline/search.js";
import { findRenames } from "./render.js";

/** A renamed file is listed twice, as deleted and as added, and each entry names the other. */
export async function describeWithRenames(repo: Repo, changes: readonly TreeChange[]): Promise<FileChange[]> {
  const newPaths = await findRenames(new ObjectWriter(repo), changes);
  const oldPaths = new Map([...newPaths].map(([from, to]) => [to, from]));
  return changes.map((change) => ({
    ...describeChange(change),
    ...(oldPaths.has(change.path) && { renamedFrom: oldPaths.get(change.path)! }),
    ...(newPaths.has(change.path) && { renamedTo: newPaths.get(change.path)! }),
  }));
}

/** One name for each file, such as `old → new` for a renamed one. */
export const namesOf = (changes: readonly FileChange[]): string[] =>
  changes.flatMap(({ path, renamedFrom, renamedTo }) =>
    renamedTo === undefined ? (renamedFrom === undefined ? path : `${renamedFrom} → ${path}`) : [],
  );
