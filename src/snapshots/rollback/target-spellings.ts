// Fits a rollback's files to a volume on which two spellings are one name. A file or folder has a single spelling
// there, although the target may come from a system that allowed several.
import { Mode } from "../../git/objects.js";
import { spellingKey } from "../../os/names.js";
import { compareText, joinPath, nameOf, parentOf } from "../../os/paths.js";
import { foldsCase, foldsNames, Spellings } from "../capture/spellings.js";
import type { Target } from "./target.js";

export async function fitSpellings(planned: Target): Promise<void> {
  const { repo, working, skipped } = planned;
  if (!foldsNames(repo)) return;
  const spellings = new Spellings(repo);
  const keyOf = foldsCase(repo) ? spellingKey : (path: string): string => path;
  const isRemoved = (path: string): boolean => planned.files.has(path) && !planned.files.get(path);

  /** A folder keeps its spelling if a saved file stays in it, and a file if the target has that spelling too. */
  const keepsSpelling = async (onDisk: string): Promise<boolean> => {
    const entry = await repo.objects.entryAt(working.tree, onDisk);
    if (entry?.mode !== Mode.tree)
      return !isRemoved(onDisk) && (await repo.objects.fileAt(planned.state.tree, onDisk)) !== undefined;
    const inside = await repo.objects.diff(undefined, entry.oid);
    return inside.some(({ path }) => !isRemoved(`${onDisk}/${path}`));
  };

  const chosen = new Map([["", ""]]);
  const choose = async (path: string): Promise<string> => {
    if (!chosen.has(keyOf(path))) {
      const onDisk = spellings.of(path);
      const keeps =
        nameOf(onDisk) !== nameOf(path) && (spellings.agrees(path) || (await keepsSpelling(onDisk)));
      chosen.set(keyOf(path), joinPath(await choose(parentOf(path)), nameOf(keeps ? onDisk : path)));
    }
    return chosen.get(keyOf(path))!;
  };

  const files = new Map([...planned.files].filter(([, wanted]) => !wanted));

  for (const [path, wanted] of [...planned.files].sort(([a], [b]) => compareText(a, b))) {
    if (!wanted) continue;
    const spelt = await choose(path);
    const isOwnName = nameOf(spelt) === nameOf(path) || spellings.agrees(path);
    const isTaken =
      files.get(spelt) !== undefined ||
      (spelt !== path && !planned.files.has(spelt) && (await repo.objects.fileAt(planned.state.tree, spelt)));
    if (isOwnName && !isTaken) files.set(spelt, wanted);
    else skipped.set(path, "same-name");
  }
  planned.files.clear();
  files.forEach((wanted, path) => planned.files.set(path, wanted));
}
