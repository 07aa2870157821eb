// Finds the files that `git fsck` would reject in a tree. A snapshot keeps them in its details, so that the user's
// own checks still pass.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { blobId, Mode, Tree } from "../../git/objects.js";
import { buildPack, packEntry } from "../../git/storage/pack.js";
import type { Repo } from "../../git/repo.js";
import { foldName, looksLikeDotGit, nameOf } from "../../os/paths.js";
import { withTemporaryFolder } from "../../os/temporary.js";

/** The names whose content git checks, with their short forms on NTFS. */
const CHECKED = /^(\.gitmodules|\.gitattributes|gitmod~\d|gitatt~\d|gi7eba~\d|gi7d29~\d)$/;
const NEVER_A_LINK = /^(\.gitignore|\.mailmap)$/;

const isChecked = (name: string): boolean =>
  /git|gi7/i.test(name) && name.split("\\").some((part) => CHECKED.test(foldName(part)));

async function contentFails(repo: Repo, name: string, content: Buffer): Promise<boolean> {
  const entry = { mode: Mode.file, oid: blobId(repo.hash, content) };
  const tree = new Tree(repo.hash).serialize(new Map([[name, entry]]));
  const input = buildPack(repo.hash, [
    packEntry({ type: "blob", content }),
    packEntry({ type: "tree", content: tree }),
  ]);
  return withTemporaryFolder(async (store) => {
    mkdirSync(join(store, "pack"));
    const options = { input, env: { GIT_OBJECT_DIRECTORY: store }, accept: [128] };
    return !(await repo.git.succeeds(["index-pack --strict --stdin"], options));
  });
}

/** Whether `git fsck` would reject this file in a tree. `content` is missing for one too large to have been read. */
export async function failsFsck(
  repo: Repo,
  path: string,
  isLink: boolean,
  content: Buffer | undefined,
): Promise<boolean> {
  const names = path.split("/");
  const name = nameOf(path);
  if (looksLikeDotGit(path) || names.slice(0, -1).some(isChecked)) return true;
  if (isLink) return isChecked(name) || NEVER_A_LINK.test(foldName(name));
  return isChecked(name) && (!content || (await contentFails(repo, name, content)));
}
