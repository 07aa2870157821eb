import { closeSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CheckpointError } from "../../errors.js";
import { isRegular, Mode, sameEntry, type Entry } from "../../git/objects.js";
import { missingObject } from "../../git/reader.js";
import type { Repo } from "../../git/repo.js";
import { failureOf } from "../../git/run.js";
import { joinNul, osPath } from "../../os/bytes.js";
import { makeFolder } from "../../os/files.js";
import { escapesWorktree, foldersAbove, joinPath, parentOf } from "../../os/paths.js";
import { some } from "../../text/words.js";
import { mayConvert } from "../capture/conversion.js";
import { Disk } from "../capture/disk.js";
import { RULE_FILES } from "../capture/scan-paths.js";
import { PRIVATE_INDEX } from "../capture/user-index.js";

export interface CheckoutRequest {
  files: ReadonlyMap<string, Entry>;
  /** The tree whose attributes apply, and the tree of the files on disk. */
  tree: string;
  workingTree: string;
  /** A folder that does not exist yet. */
  into: string;
}

function checkoutFailure(stderr: string): CheckpointError {
  const missing = [...stderr.matchAll(/unable to read sha1 file of (.*) \(/g)].map((match) => match[1]!);
  if (missing.length > 0) return missingObject(`the content of ${some(missing)}`);
  const failure = failureOf("checkout-index", stderr);
  if (!/filter/.test(stderr)) return failure;
  return new CheckpointError(
    "filter-failed",
    `no file was changed, because ${failure.message}`,
    "mend the filter and try again",
  );
}

/** Writes a blob's bytes to a file. `path` names it in an error. */
export async function writeBlob(
  repo: Repo,
  oid: string,
  path: string,
  file: string,
  mode: number,
): Promise<void> {
  const descriptor = openSync(osPath(file), "w", mode);
  try {
    const found = await repo.objects.stream(oid, (chunk) => writeFileSync(descriptor, chunk));
    if (!found) throw missingObject(`the content of ${path}`);
  } finally {
    closeSync(descriptor);
  }
}

async function writeUnconverted(repo: Repo, files: CheckoutRequest["files"], into: string): Promise<void> {
  for (const [path, { mode, oid }] of files) {
    makeFolder(`${into}/${parentOf(path)}`);
    await writeBlob(repo, oid, path, `${into}/${path}`, mode === Mode.executable ? 0o777 : 0o666);
  }
}

/** Writes files as `git checkout` would, but into a folder of their own. */
export async function checkOutAside(
  repo: Repo,
  { files, tree, workingTree, into }: CheckoutRequest,
): Promise<void> {
  if (files.size === 0) return;
  const entries = new Map(files);
  let sameAttributes = true;
  for (const folder of ["", ...foldersAbove(files.keys())]) {
    const path = joinPath(folder, ".gitattributes");
    const attributes = await repo.objects.fileAt(tree, path);
    if (attributes) entries.set(path, attributes);
    sameAttributes &&= sameEntry(attributes, await repo.objects.fileAt(workingTree, path));
  }
  const needsGit =
    entries.size > files.size ||
    [...files].some(
      ([path, { mode }]) => !isRegular(mode) || escapesWorktree(path) || RULE_FILES.test(path),
    ) ||
    mayConvert(repo, new Disk(repo.root), [...files.keys()]);
  if (!needsGit) return writeUnconverted(repo, files, into);
  makeFolder(into);
  const git = repo.git.with({
    env: { GIT_INDEX_FILE: `${into}.index` },
    config: [...PRIVATE_INDEX, "core.fsync=none"],
  });
  const rows = [...entries].map(([path, { mode, oid }]) => `${mode.toString(8)} ${oid}\t${path}`);
  await git.run(["update-index -z --index-info"], { input: joinNul(rows) });
  // Git prefers the attributes on disk, so it must not see them if they differ. Otherwise it stays in the
  // real worktree, where a filter that is a script of the project can be found.
  const place = sameAttributes ? [] : ["-C", into, `--work-tree=${into}`];
  const args = [
    ...place,
    "checkout-index",
    "--force",
    "-z",
    "--stdin",
    ...(sameAttributes ? [`--prefix=${join(into, "/")}`] : []),
  ];
  const { status, stderr } = await git.run(args, { input: joinNul([...files.keys()]), accept: [1, 128] });
  // A filter that is not marked as required fails with a message, but with exit code 0.
  if (status !== 0 || /^error: /m.test(stderr)) throw checkoutFailure(stderr);
}
