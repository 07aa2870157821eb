// `recover`, first half: gives a repository its refs and objects back.
import { basename, dirname, join } from "node:path";
import { listRefs, moveRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import type { Git } from "../git/run.js";
import { placeAt, stateDirOf } from "../git/side-file.js";
import { isAtLeast } from "../git/version.js";
import { ObjectWriter } from "../git/writer.js";
import { filesBelow, makeFolder, readIfPresent, removeAll, replaceFile, statIfPresent } from "../os/files.js";
import { renamePath } from "../os/held-files.js";
import { relativePath } from "../os/platform.js";
import { newId } from "../snapshots/format/ids.js";
import { isTimelineRef, WORKTREE_TIMELINE } from "../snapshots/format/snapshot.js";
import { backupFile } from "../snapshots/ignored/backup-folder.js";
import { STASH, stashEntries } from "../snapshots/rollback/ref-changes.js";
import { packInto } from "./compact.js";
import { Copier, copyLfs } from "./objects.js";
import { recoveringFile, settingsFolder, type Backup, type Project } from "./record.js";
import { parseReplaced } from "./refs.js";

const refsToRestore = (refs: ReadonlyMap<string, string>): [string, string][] =>
  [...refs].filter(([ref]) => !ref.startsWith("refs/backup/"));

async function addStash(git: Git, entries: Project["stash"]): Promise<void> {
  for (const [oid, message] of entries.toReversed())
    await git.run(["update-ref --create-reflog -m", message || "recovered", STASH, oid]);
}

/** Copies what `tips` lead to and nothing else, so that the ignored files stay out of the repository's objects. */
async function copyHistory(backup: Repo, gitDir: string, tips: readonly string[]): Promise<void> {
  backup.progress("Copying the history");
  makeFolder(join(gitDir, "objects", "pack"));
  // Git drafts a pack in its own object folder, which therefore has to be on the same file system.
  const drafts = join(gitDir, "objects", "tmp_objdir-recover");
  makeFolder(join(drafts, "pack"));
  const env = {
    GIT_OBJECT_DIRECTORY: drafts,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(backup.commonDir, "objects")),
  };
  if (tips.length > 0)
    await packInto({ ...backup, git: backup.git.with({ env }) }, join(gitDir, "objects", "pack"), [
      ...new Set(tips),
    ]);
  removeAll(drafts);
  copyLfs(backup.commonDir, gitDir, new Copier(Infinity));
}

function registerWorktree(
  commonDir: string,
  draft: string,
  name: string,
  { root, head, timeline }: Project["worktrees"][string],
): void {
  const files = {
    HEAD: head,
    commondir: "../..",
    gitdir: join(root, ".git"),
    ...(timeline && { "checkpoint/timeline": timeline }),
  };
  for (const [file, text] of Object.entries(files))
    replaceFile(join(draft, "worktrees", name, file), `${text}\n`);
  if (!statIfPresent(join(root, ".git")))
    replaceFile(join(root, ".git"), `gitdir: ${join(commonDir, "worktrees", name)}\n`);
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
  const refs = refsToRestore(await listRefs(backup));
  await copyHistory(backup, draft, [...refs.map(([, oid]) => oid), ...stash.map(([oid]) => oid)]);
  const place = (file: string): void =>
    replaceFile(join(draft, file), readIfPresent(join(settings, file))!, {
      mode: statIfPresent(join(settings, file))!.mode & 0o777,
    });
  const files = filesBelow(settings);
  files.filter((file) => file !== "config").forEach(place);
  await git.run(["update-ref --stdin"], {
    input: refs.map(([ref, oid]) => `create ${ref} ${oid}\n`).join(""),
  });
  await addStash(git, stash);
  const head =
    worktrees[""]?.head ??
    `ref: ${refs.find(([ref]) => ref.startsWith("refs/heads/"))?.[0] ?? "refs/heads/main"}`;
  await git.run(
    head.startsWith("ref: ")
      ? ["symbolic-ref", "HEAD", head.slice("ref: ".length)]
      : ["update-ref", "--no-deref", "HEAD", head],
  );
  // The configuration comes last, because it may name a working tree that is not there yet.
  files.filter((file) => file === "config").forEach(place);
  for (const [linked, worktree] of Object.entries(worktrees))
    if (linked && worktree.root in snapshots && !isReftable)
      registerWorktree(commonDir, draft, linked, worktree);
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

export interface AddedRef {
  ref: string;
  /** The ref that it was. */
  was: string;
  commit: string;
}

/** The name under which a repository that is in use gets a ref of the backup. Nothing for one that it can do without. */
function nameFor(was: string, isFree: boolean, mark: string): string | undefined {
  const timeline = was.replace(/-keep$/, "");
  if (isTimelineRef(timeline))
    return `${WORKTREE_TIMELINE}recovered-${timeline.replace(/^refs\/checkpoints?-?(wt-)?/, "") || "main"}-${mark}${was.slice(timeline.length)}`;
  if (was.startsWith("refs/checkpoint/")) return isFree ? was : undefined;
  return /^refs\/(heads|tags|notes)\//.test(was) ? was.replace(/^refs\/\w+\//, "$&recovered/") : undefined;
}

/** Adds, under other names, whatever the backup has and the repository no longer leads to. It moves no ref. */
export async function addMissingRefs(
  { project }: Backup,
  backup: Repo,
  repo: Repo,
  dryRun: boolean,
): Promise<AddedRef[]> {
  const [held, present] = await Promise.all([listRefs(backup), listRefs(repo)]);
  const replaced = [...held].flatMap(([ref, commit]) =>
    parseReplaced(ref) ? { ...parseReplaced(ref)!, commit } : [],
  );
  const wanted = [
    ...refsToRestore(held).map(([ref, commit]) => ({ ref, commit, time: 0 })),
    ...replaced.sort((a, b) => b.time - a.time),
  ];
  const tips = new Set(present.values());
  const isReached = async (commit: string): Promise<boolean> =>
    tips.has(commit) ||
    (
      await repo.git.run(["for-each-ref --count=1", `--contains=${commit}`, "refs/heads"], {
        accept: [128, 129],
      })
    ).stdout.length > 0;
  const added: AddedRef[] = [];
  const marks = new Map<number, string>();
  for (const { ref: was, commit, time } of wanted) {
    if (!marks.has(time)) marks.set(time, newId());
    const name = nameFor(was, !present.has(was), marks.get(time)!);
    const isAdded = added.some((other) => other.was === was && other.commit === commit);
    if (name === undefined || isAdded || (await isReached(commit))) continue;
    const ref = present.has(name) ? `${name}-${commit.slice(0, 8)}` : name;
    present.set(ref, commit);
    added.push({ ref, was, commit });
  }
  const inStash = new Set((await stashEntries(repo)).map(([oid]) => oid));
  const stash = project.stash.filter(([oid]) => !inStash.has(oid));
  if (dryRun) return added;
  // The whole history comes along, since the repository may have lost objects as well as refs.
  await copyHistory(backup, repo.commonDir, [
    ...added.map(({ commit }) => commit),
    ...stash.map(([oid]) => oid),
    ...refsToRestore(held).flatMap(([ref, oid]) => (present.get(ref) === oid ? oid : [])),
  ]);
  const boundaries = added.length > 0 && readIfPresent(join(backup.commonDir, "shallow"));
  if (boundaries && !statIfPresent(join(repo.commonDir, "shallow")))
    replaceFile(join(repo.commonDir, "shallow"), boundaries);
  await moveRefs(
    new ObjectWriter(repo),
    added.map(({ ref, commit }) => ({ ref, from: undefined, to: commit })),
  );
  await addStash(repo.git, stash);
  return added;
}
