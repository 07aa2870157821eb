// Looks through trees that came from elsewhere, before any of their files is written.
import { CheckpointError } from "../errors.js";
import { Mode, Tree, type Entry } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import { blobSizes } from "../git/storage/sizes.js";
import { joinPath, looksLikeDotGit } from "../os/paths.js";

export interface TreeRules {
  maxEntries: number;
  /** Without this, only names are looked at. */
  files?: {
    maxBytes: number;
    /** Says what is wrong with a file, link or submodule, as in "is a link". */
    objection(path: string, entry: Entry, size: number): string | undefined | Promise<string | undefined>;
  };
}

const MAX_PATH_LENGTH = 4096;
const MODES = new Set([...Object.values(Mode), 0o100664]);

export function refusal(code: string, reason: string): CheckpointError {
  return new CheckpointError(
    code,
    reason,
    "ask whoever pushed it to mend it, or to delete that ref from the remote",
  );
}

const isUnsafeName = (name: string): boolean =>
  /^\.?$|\//.test(name) || name.split("\\").includes("..") || looksLikeDotGit(name);

const subtreeOf = (entry: Entry | undefined): string | undefined =>
  entry?.mode === Mode.tree ? entry.oid : undefined;

/**
 * Throws if what a tree adds to `base` breaks the rules. It stops at the limit, so a small tree that expands to
 * millions of files does no harm.
 */
export async function inspectTree(
  repo: Repo,
  top: string,
  base: string | undefined,
  rules: TreeRules,
): Promise<void> {
  const leaves: [path: string, entry: Entry][] = [];
  const opened = new Map<string, Tree>();
  let entries = 0;

  const open = async (folder: string, oid: string): Promise<Tree> => {
    const content = await repo.objects.content(oid);
    const tree = new Tree(repo.hash, content);
    if (tree.serialize().length !== content.length)
      throw refusal("unsafe-path", `${folder || "its top folder"} has two entries of one name`);
    opened.set(oid, tree);
    return tree;
  };
  const visit = async (folder: string, oid: string, oldOid: string | undefined): Promise<void> => {
    const tree = opened.get(oid) ?? (await open(folder, oid));
    const old = await repo.objects.tree(oldOid);
    for (const name of tree.differences(old)) {
      const [path, entry] = [joinPath(folder, name), tree.get(name)];
      if (!entry) continue;
      if (isUnsafeName(name) || path.length > MAX_PATH_LENGTH || !MODES.has(entry.mode))
        throw refusal("unsafe-path", `"${path}" is not a safe path`);
      if (++entries > rules.maxEntries)
        throw refusal("too-large", `it has over ${rules.maxEntries} files and folders`);
      if (entry.mode === Mode.tree) await visit(path, entry.oid, subtreeOf(old.get(name)));
      else leaves.push([path, entry]);
    }
  };
  await visit("", top, base);
  const { files } = rules;
  if (!files) return;

  const sizes = await blobSizes(
    repo,
    leaves.flatMap(([, { mode, oid }]) => (mode === Mode.submodule ? [] : oid)),
  );
  let bytes = 0;
  for (const [path, entry] of leaves) {
    const size = sizes.get(entry.oid) ?? 0;
    const objection = await files.objection(path, entry, size);
    if (objection) throw refusal("unsafe-file", `${path} ${objection}`);
    if ((bytes += size) > files.maxBytes)
      throw refusal("too-large", `its files come to over ${files.maxBytes / 2 ** 30} GiB`);
  }
}
