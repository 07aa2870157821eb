// Takes one path out of trees and details, and remembers what content went with it.
import { Mode, type Entry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import type { ObjectWriter } from "../../git/writer.js";
import { byPath, coveredBy, isWithin, pathsOf } from "../../os/paths.js";
import { readDetails, writeDetails } from "../files/state.js";
import type { Details } from "../format/details.js";
import type { SnapshotRecord } from "../format/snapshot.js";

/** Unlike `editTree`, this replaces or removes a whole folder without listing it. `path` has to exist. */
export async function replaceEntry(
  repo: Repo,
  writer: ObjectWriter,
  tree: string,
  path: string,
  entry: Entry | undefined,
): Promise<string> {
  const edit = async (oid: string, [name = "", ...rest]: string[]): Promise<Buffer> => {
    const folder = await repo.objects.tree(oid);
    if (rest.length === 0) return folder.serialize(new Map([[name, entry]]));
    const inner = await edit(folder.get(name)!.oid, rest);
    const subtree = inner.length > 0 ? { mode: Mode.tree, oid: writer.add("tree", inner) } : undefined;
    return folder.serialize(new Map([[name, subtree]]));
  };
  return writer.add("tree", await edit(tree, path.split("/")));
}

/** The blobs that a prune took out. */
export class Removed {
  readonly blobs = new Set<string>();
  private lastFolder: string | undefined;

  constructor(private readonly repo: Repo) {}

  async add({ mode, oid }: Entry): Promise<void> {
    if (mode !== Mode.tree) return void this.blobs.add(oid);
    const known = this.lastFolder;
    this.lastFolder = oid;
    for (const { after } of await this.repo.objects.diff(known, oid)) if (after) this.blobs.add(after.oid);
  }
}

type Content = Pick<SnapshotRecord, "tree" | "details">;

export class Stripper {
  private readonly details = new Map<string, Promise<string | undefined>>();

  constructor(
    private readonly repo: Repo,
    readonly path: string,
    private readonly removed: Removed,
  ) {}

  async strip(writer: ObjectWriter, { tree, details }: Content): Promise<Content> {
    const entry = await this.repo.objects.entryAt(tree, this.path);
    if (entry) await this.removed.add(entry);
    const key = `${details} ${entry !== undefined}`;
    if (!this.details.has(key))
      this.details.set(key, this.stripDetails(writer, details, entry !== undefined));
    return {
      details: await this.details.get(key),
      tree: entry ? await replaceEntry(this.repo, writer, tree, this.path, undefined) : tree,
    };
  }

  private async stripDetails(
    writer: ObjectWriter,
    oid: string | undefined,
    inTree: boolean,
  ): Promise<string | undefined> {
    const old = await readDetails(this.repo, oid);
    const isInside = ({ path }: { path: string }): boolean => isWithin(path, this.path);
    const blobs = [...old.staged, ...old.raw, ...old.aside, ...old.touched]
      .filter(isInside)
      .flatMap((entry) => entry.oid ?? []);
    if (!inTree && blobs.length === 0) return oid;
    for (const blob of blobs) this.removed.blobs.add(blob);
    const without = <T extends { path: string }>(list: T[]): T[] => list.filter((entry) => !isInside(entry));
    const skipped = without(old.skipped);
    if (!coveredBy(this.path, new Set(pathsOf(skipped)))) skipped.push({ path: this.path, reason: "pruned" });
    const details: Details = {
      ...old,
      skipped: skipped.sort(byPath),
      staged: without(old.staged),
      raw: without(old.raw),
      aside: without(old.aside),
      private: without(old.private),
      touched: without(old.touched),
      restaged: old.restaged.filter((path) => !isInside({ path })),
    };
    return writeDetails(writer, details);
  }
}
