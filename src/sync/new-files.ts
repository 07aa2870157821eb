// What some commits hold that others do not.
import type { Repo } from "../git/repo.js";
import { blobSizes } from "../git/storage/sizes.js";
import { fromBytes } from "../os/bytes.js";

export interface NewFile {
  path: string;
  blob: string;
  size: number;
}

/** Lists what is reachable from `tips` and not from `known`, of which any may be absent from this clone. */
export function listNew(
  repo: Repo,
  what: "commits" | "objects",
  tips: readonly string[],
  known: readonly string[],
): Promise<string[]> {
  const flags = what === "objects" ? ["--objects", "--no-object-names"] : [];
  const input = [...tips, ...known.map((oid) => `^${oid}`)];
  return repo.git.lines(["rev-list", ...flags, "--ignore-missing", "--stdin"], { input });
}

/** Each new blob under every path that a new commit gives it, newest first. */
export async function newFiles(
  repo: Repo,
  tips: readonly string[],
  known: readonly string[],
): Promise<NewFile[]> {
  const [commits, objects] = await Promise.all([
    listNew(repo, "commits", tips, known),
    listNew(repo, "objects", tips, known),
  ]);
  const isNew = new Set(objects);
  const args = ["diff-tree", "--stdin", "-r", "-m", "-z", "--root", "--no-commit-id", "--no-renames"];
  const fields = fromBytes((await repo.git.run(args, { input: commits })).stdout).split("\0");
  const files = new Map<string, Omit<NewFile, "size">>();
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [, mode, , blob] = fields[at]!.split(" ") as [string, string, string, string];
    const path = fields[at + 1]!;
    if (mode !== "160000" && isNew.has(blob)) files.set(`${blob} ${path}`, { path, blob });
  }
  const blobs = [...files.values()].map(({ blob }) => blob);
  const sizes = await blobSizes(repo, blobs);
  return [...files.values()].map((file) => ({ ...file, size: sizes.get(file.blob)! }));
}
