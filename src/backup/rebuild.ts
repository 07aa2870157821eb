// `recover`, first half: gives a repository its refs and objects back.
import { basename, dirname, join, resolve } from "node:path";
import { missingAmong } from "../git/storage/connectivity.js";
import { listRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import type { Git } from "../git/run.js";
import { placeAt, stateDirOf } from "../git/side-file.js";
import { isAtLeast } from "../git/version.js";
import { filesBelow, makeFolder, readIfPresent, removeAll, replaceFile, statIfPresent } from "../os/files.js";
import { renamePath } from "../os/held-files.js";
import { isBelow, relativePath } from "../os/platform.js";
import { backupFile } from "../snapshots/ignored/backup-folder.js";
import { STASH } from "../snapshots/rollback/ref-changes.js";
import { copyHistory } from "./history.js";
import { recoveringFile, settingsFolder, type Backup, type Project } from "./record.js";

export const refsToRestore = (refs: ReadonlyMap<string, string>): [string, string][] =>
  [...refs].filter(([ref]) => !ref.startsWith("refs/backup/"));

export async function addStash(git: Git, entries: Project["stash"]): Promise<void> {
  for (const [oid, message] of entries.toReversed())
    await git.run(["update-ref --create-reflog -m", message || "recovered", STASH, oid]);
}

/** Whether a worktree's `.git` is missing or damaged. One that leads to another repository is left alone. */
function isOwnLink(link: string, commonDir: string): boolean {
  if (statIfPresent(link)?.isDirectory()) return false;
  const target = /^gitdir: (.*)/.exec(String(readIfPresent(link)))?.[1];
  return target === undefined || isBelow(commonDir, resolve(dirname(link), target));
}

/** `head` is as in the file HEAD. */
const setHead = (git: Git, head: string): Promise<unknown> =>
  git.run(
    head.startsWith("ref: ")
      ? ["symbolic-ref", "HEAD", head.slice("ref: ".length)]
      : ["update-ref", "--no-deref", "HEAD", head],
  );

/** Writes what `git worktree add` would in the draft of the git folder. That command refuses a folder with files in it. */
async function registerWorktree(
  git: Git,
  folder: string,
  { root, head, timeline }: Project["worktrees"][string],
  isReftable: boolean,
): Promise<void> {
  const files = {
    HEAD: isReftable ? "ref: refs/heads/.invalid" : head,
    commondir: "../..",
    gitdir: join(root, ".git"),
    ...(timeline && { "checkpoint/timeline": timeline }),
  };
  for (const [file, text] of Object.entries(files)) replaceFile(join(folder, file), `${text}\n`);
  if (!isReftable) return;
  replaceFile(join(folder, "reftable", "tables.list"), "");
  await setHead(git.with({ env: { GIT_DIR: folder } }), head);
}

/**
 * Builds the git folder beside its place, and renames it there once it is whole. Whatever is left of the old one
 * moves inside it. `snapshots` says which worktrees to register, and which snapshot each is to get.
 */
export async function rebuildRepository(
  { name, path, project }: Backup,
  backup: Repo,
  snapshots: Record<string, string>,
): Promise<void> {
  const { commonDir, worktrees, stash, outer } = project;
  const draft = `${commonDir}.recovering`;
  removeAll(draft);
  makeFolder(dirname(commonDir));
  const settings = settingsFolder(path);
  const isReftable = /refstorage\s*=\s*reftable/i.test(String(readIfPresent(join(settings, "config"))));
  const formats = [
    `--object-format=${project.hash}`,
    ...(isAtLeast(backup.gitVersion, "2.45") ? [`--ref-format=${isReftable ? "reftable" : "files"}`] : []),
  ];
  const git = backup.git.with({ env: { GIT_DIR: draft } });
  await git.run(["init --quiet --bare --template=", ...formats]);
  const held = refsToRestore(await listRefs(backup));
  const tips = [...held.map(([, oid]) => oid), ...stash.map(([oid]) => oid)];
  await copyHistory(backup, draft, tips);
  const lost = await missingAmong({ ...backup, git }, tips);
  const refs = held.filter(([, oid]) => !lost.has(oid));
  const place = (file: string): void =>
    replaceFile(join(draft, file), readIfPresent(join(settings, file))!, {
      mode: statIfPresent(join(settings, file))!.mode & 0o777,
    });
  const files = filesBelow(settings);
  files.filter((file) => file !== "config").forEach(place);
  await git.run(["update-ref --stdin"], {
    input: refs.map(([ref, oid]) => `create ${ref} ${oid}\n`).join(""),
  });
  await addStash(
    git,
    stash.filter(([oid]) => !lost.has(oid)),
  );
  const head =
    worktrees[""]?.head ??
    `ref: ${refs.find(([ref]) => ref.startsWith("refs/heads/"))?.[0] ?? "refs/heads/main"}`;
  await setHead(git, head);
  for (const [linked, worktree] of Object.entries(worktrees)) {
    if (!linked || !(worktree.root in snapshots)) continue;
    await registerWorktree(git, join(draft, "worktrees", linked), worktree, isReftable);
    const link = join(worktree.root, ".git");
    if (isOwnLink(link, commonDir)) replaceFile(link, `gitdir: ${join(commonDir, "worktrees", linked)}\n`);
  }
  // The configuration comes last, because it may name a working tree that is not there yet.
  files.filter((file) => file === "config").forEach(place);

  if (outer === undefined) backupFile.write(placeAt(draft), { name });
  recoveringFile.write(placeAt(draft), snapshots);

  const remains = statIfPresent(commonDir) && `${commonDir}.damaged-${Date.now()}`;
  if (remains) renamePath(commonDir, remains);
  renamePath(draft, commonDir);
  if (remains) renamePath(remains, join(stateDirOf(commonDir), basename(remains).replace(/^.*\./, "")));
}

/** For a submodule, or a project made with `--separate-git-dir`. */
export function linkGitFolder({ folder, commonDir }: Project): void {
  if (folder !== commonDir && !statIfPresent(join(folder, ".git")))
    replaceFile(join(folder, ".git"), `gitdir: ${relativePath(folder, commonDir)}\n`);
}
