import { byPath, joinPath } from "../os/paths.js";
import { Mode, sameEntry, type Entry, type Tree } from "./objects.js";

export interface TreeChange {
  path: string;
  before: Entry | undefined;
  after: Entry | undefined;
}

/** Paths to set. `undefined` removes the file at that path; a folder goes when its last file does. */
export type TreeEdits = Map<string, Entry | undefined>;

export const subtreeOf = (entry: Entry | undefined): string | undefined =>
  entry?.mode === Mode.tree ? entry.oid : undefined;
const leafOf = (entry: Entry | undefined): Entry | undefined =>
  entry?.mode === Mode.tree ? undefined : entry;

/** Whatever can read a tree. A missing tree is an empty one. */
export abstract class Trees {
  abstract tree(oid: string | undefined): Promise<Tree>;

  async entryAt(tree: string | undefined, path: string): Promise<Entry | undefined> {
    let entry: Entry | undefined = tree === undefined ? undefined : { mode: Mode.tree, oid: tree };
    for (const name of path ? path.split("/") : []) {
      const folder = subtreeOf(entry);
      entry = folder === undefined ? undefined : (await this.tree(folder)).get(name);
    }
    return entry;
  }

  /** Like `entryAt`, but a folder counts as nothing. */
  async fileAt(tree: string | undefined, path: string): Promise<Entry | undefined> {
    return leafOf(await this.entryAt(tree, path));
  }

  /** Every file, link and submodule that differs. */
  async diff(from: string | undefined, to: string | undefined): Promise<TreeChange[]> {
    const changes: TreeChange[] = [];
    const visit = async (folder: string, a: string | undefined, b: string | undefined): Promise<void> => {
      const [left, right] = await Promise.all([this.tree(a), this.tree(b)]);
      const deeper: Promise<void>[] = [];
      for (const name of left.differences(right)) {
        const [path, was, is] = [joinPath(folder, name), left.get(name), right.get(name)];
        if (!sameEntry(leafOf(was), leafOf(is)))
          changes.push({ path, before: leafOf(was), after: leafOf(is) });
        if (subtreeOf(was) !== subtreeOf(is)) deeper.push(visit(path, subtreeOf(was), subtreeOf(is)));
      }
      await Promise.all(deeper);
    };
    if (from !== to) await visit("", from, to);
    return changes.sort(byPath);
  }

  async files(tree: string | undefined): Promise<Map<string, Entry>> {
    return new Map((await this.diff(undefined, tree)).map((change) => [change.path, change.after!]));
  }
}
