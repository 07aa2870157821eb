// Copies history out of a backup. Of a damaged one, it copies all that is sound.
import { join } from "node:path";
import { inflateSync } from "node:zlib";
import { attempt } from "../errors.js";
import { hasWholeHistory, missingAmong, objectsOf } from "../git/storage/connectivity.js";
import { newHash } from "../git/objects.js";
import { listRefs } from "../git/refs.js";
import { withBareRepo, type Repo } from "../git/repo.js";
import { GitError } from "../git/run.js";
import { cacheFolder } from "../git/side-paths.js";
import { makeFolder, readIfPresent, removeAll, statIfPresent } from "../os/files.js";
import { renamePath } from "../os/held-files.js";
import { objectFiles } from "./objects.js";
import { packFolder, packInto } from "./packs.js";

function isSoundLoose(backup: Repo, store: string, file: string): boolean {
  const bytes = attempt(() => inflateSync(readIfPresent(join(store, file))!));
  return bytes !== undefined && newHash(backup.hash).update(bytes).digest("hex") === file.replace("/", "");
}

/** Moves the object files that fail their checks to `damaged/`, so that git reads another copy or none. */
async function setDamagedAside(backup: Repo): Promise<void> {
  backup.progress("Checking the backup");
  const store = join(backup.commonDir, "objects");
  const damaged: string[] = [];
  for (const file of objectFiles(store)) {
    if (!file.startsWith("pack/")) {
      if (!isSoundLoose(backup, store, file)) damaged.push(file);
    } else if (
      file.endsWith(".idx") &&
      !(await backup.git.succeeds(["verify-pack", join(store, file)], { accept: "any" }))
    )
      damaged.push(file, file.replace(/idx$/, "pack"));
  }
  for (const file of damaged.filter((name) => statIfPresent(join(store, name)))) {
    makeFolder(join(backup.commonDir, "damaged"));
    renamePath(join(store, file), join(backup.commonDir, "damaged", file.replace("/", "-")));
  }
}

/** What `tips` lead to. Git's own walk gives up at the first commit that is missing. */
async function soundObjects(backup: Repo, tips: readonly string[]): Promise<string[]> {
  const seen = new Set(tips);
  const present: string[] = [];
  for (const oid of seen) {
    const commit = await backup.objects.commit(`${oid}^{commit}`);
    if (commit) present.push(oid);
    for (const parent of commit?.parents ?? []) seen.add(parent);
  }
  // Git reads the parents of a commit even when it is told not to walk, so the commits are not given as such.
  const trees = await objectsOf(
    backup,
    present.map((oid) => `${oid}^{tree}`),
  );
  const tagged = await Promise.all(present.map((oid) => backup.objects.idOf(`${oid}^{commit}`)));
  return [...present, ...tagged.flatMap((oid) => oid ?? []), ...trees];
}

/** Copies what `tips` lead to and nothing else, so that the ignored files stay out of a repository's objects. */
export async function copyHistory(backup: Repo, gitDir: string, tips: readonly string[]): Promise<void> {
  backup.progress("Copying the history");
  makeFolder(packFolder(gitDir));
  // Git drafts a pack in its own object folder, which therefore has to be on the same file system.
  const drafts = join(gitDir, "objects", "tmp_objdir-recover");
  makeFolder(join(drafts, "pack"));
  const env = {
    GIT_OBJECT_DIRECTORY: drafts,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(backup.commonDir, "objects")),
  };
  const source = { ...backup, git: backup.git.with({ env }) };
  try {
    await packInto(source, packFolder(gitDir), [...new Set(tips)], ["--revs"]);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    await setDamagedAside(backup);
    const objects = await withBareRepo(backup, backup.commonDir, (sound) => soundObjects(sound, tips));
    await packInto(source, packFolder(gitDir), objects, []);
  } finally {
    removeAll(drafts);
  }
}

/** The objects of the repository's refs that it has lost, and the backup has. */
export async function lostObjects(backup: Repo, repo: Repo): Promise<string[]> {
  if (await hasWholeHistory(repo)) return [];
  const tips = [...(await listRefs(repo)).values()];
  return [
    ...(await missingAmong(repo, await objectsOf(backup, tips).catch(() => soundObjects(backup, tips)))),
  ];
}

/** Gives the repository these objects back. A file of that name that git cannot read would still fail `git fsck`. */
export async function restoreObjects(backup: Repo, repo: Repo, oids: readonly string[]): Promise<void> {
  if (oids.length === 0) return;
  const tips = [...(await listRefs(repo)).values()];
  const absent = await missingAmong(backup, tips);
  await copyHistory(
    backup,
    repo.commonDir,
    tips.filter((tip) => !absent.has(tip)),
  );
  for (const oid of oids) removeAll(join(repo.commonDir, "objects", oid.slice(0, 2), oid.slice(2)));
  removeAll(cacheFolder(repo));
}
