// Plans and writes ignored files. What is overwritten has been copied to the backup first, never to the repository.
import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { objectId } from "../../git/hash.js";
import { Mode, sameEntry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { workFolder } from "../../git/side-paths.js";
import { entryAt } from "../../git/trees.js";
import { removeFile } from "../../os/held-files.js";
import { makeLink } from "../../os/links.js";
import { ancestorsOf, escapesWorktree } from "../../os/paths.js";
import type { WorkingTree } from "../capture/capture.js";
import { Disk } from "../capture/disk.js";
import { noDetails, type Skipped } from "../format/details.js";
import { checkUnchanged, makeFolders, putInPlace } from "../rollback/apply.js";
import type { Existing } from "../rollback/file-plan.js";
import type { Share } from "../rollback/take-out.js";
import { mergeBytes } from "../rollback/versions.js";
import type { State } from "../files/state.js";
import { companionsOf, isCompanion, isDatabase } from "./coverage.js";
import { ignoredIn, withIgnoredStore, type IgnoredFile, type IgnoredFiles } from "./store.js";

export interface IgnoredWrite {
  path: string;
  /** Missing if the file is to be removed. */
  content: { bytes: Buffer; mode: number; permissions: number } | undefined;
  /** The file that is there now, as the backup has it. */
  existing: Existing | undefined;
}

export interface IgnoredPlan {
  writes: IgnoredWrite[];
  skipped: Skipped[];
}

const isText = (bytes: Buffer): boolean => !bytes.subarray(0, 8000).includes(0);

export class IgnoredPlanner {
  readonly plan: IgnoredPlan = { writes: [], skipped: [] };
  private readonly disk: Disk;

  constructor(
    private readonly repo: Repo,
    private readonly backup: Repo,
    private readonly working: WorkingTree,
  ) {
    this.disk = new Disk(repo.root);
  }

  now(path: string): IgnoredFile | undefined {
    return this.working.ignoredFiles?.get(path);
  }

  /** In a preview, the backup may lack what is on disk. */
  bytesOf({ path, oid }: IgnoredFile): Promise<Buffer> {
    return oid === this.now(path)?.oid && this.repo.scratch
      ? Promise.resolve(this.disk.read(path, this.disk.stat(path)!))
      : this.backup.objects.content(oid);
  }

  /** Whether something other than a copied ignored file is there. The project's own files are never touched here. */
  private async isTaken(path: string): Promise<boolean> {
    const isBlocked = ancestorsOf(path).some((folder) => this.disk.peek(folder) && !this.disk.folder(folder));
    if (escapesWorktree(path) || (await entryAt(this.repo.objects, this.working.tree, path))) return true;
    if (!isBlocked && (this.now(path) || !this.disk.peek(path))) return false;
    this.plan.skipped.push({ path, reason: "in-the-way" });
    return true;
  }

  async set(path: string, file: IgnoredFile | undefined, merged?: Buffer): Promise<void> {
    const now = this.now(path);
    const oid = merged ? objectId(this.repo.hash, "blob", merged) : file?.oid;
    if ((now?.oid === oid && now?.permissions === file?.permissions) || (await this.isTaken(path))) return;
    const content = file && { ...file, bytes: merged ?? (await this.bytesOf(file)) };
    const stats = this.disk.stat(path);
    this.plan.writes.push({ path, content, existing: now && stats && { stats, oid: now.oid } });
  }

  /** A log that is left from another version of a database would corrupt this one, so that alone is ever removed. */
  async setWithCompanions(path: string, files: IgnoredFiles): Promise<void> {
    const blocked = this.plan.skipped.length;
    await this.set(path, files.get(path));
    if (this.plan.skipped.length === blocked)
      for (const companion of companionsOf(path)) await this.set(companion, files.get(companion));
  }

  /** `changes` are oldest first. `everything` also puts back databases and other binary files that merely changed. */
  async takeOut(path: string, changes: readonly SetChange[], everything: boolean): Promise<void> {
    const [first, now] = [changes[0]!, this.now(path)];
    const original = first.before.get(path);
    const leave = (reason: string): void => void this.plan.skipped.push({ path, reason });
    if (!original) return;
    if (!now) return changes.at(-1)!.after.has(path) ? undefined : this.setWithCompanions(path, first.before);
    let bytes = await this.bytesOf(now);
    if (isDatabase(path) || !isText(bytes) || !isText(await this.bytesOf(original))) {
      if (everything) return this.setWithCompanions(path, first.before);
      return [path, ...companionsOf(path)].every((file) => sameEntry(this.now(file), first.before.get(file)))
        ? undefined
        : leave("database");
    }
    for (const { before, after, isUncertain } of changes.toReversed()) {
      const [was, became] = [before.get(path), after.get(path)];
      if (!was || bytes.equals(await this.bytesOf(was))) continue;
      const merged =
        became && !isUncertain
          ? await mergeBytes(this.repo, [bytes, await this.bytesOf(became), await this.bytesOf(was)], true)
          : undefined;
      if (!merged) return everything ? this.set(path, original) : leave("ignored-conflict");
      bytes = merged;
    }
    await this.set(path, original, bytes);
  }
}

interface SetChange {
  before: IgnoredFiles;
  after: IgnoredFiles;
  isUncertain: boolean;
}

function planning(
  repo: Repo,
  working: WorkingTree,
  job: (planner: IgnoredPlanner, backup: Repo) => Promise<void>,
): Promise<IgnoredPlan | undefined> {
  return withIgnoredStore(repo, async (backup) => {
    const planner = new IgnoredPlanner(repo, backup, working);
    await job(planner, backup);
    return planner.plan;
  });
}

/** Brings back the ignored files that the shares deleted or changed. It deletes none that they made. */
export async function planIgnoredTakeOut(
  repo: Repo,
  working: WorkingTree,
  shares: readonly Share[],
  everything: boolean,
): Promise<IgnoredPlan | undefined> {
  const changing = shares.filter(({ before, after }) => before.details.ignored !== after.details.ignored);
  if (changing.length === 0) return undefined;
  return planning(repo, working, async (planner, backup) => {
    const byPath = new Map<string, SetChange[]>();
    for (const share of changing) {
      const [before, after] = await Promise.all([
        ignoredIn(backup, share.before),
        ignoredIn(backup, share.after),
      ]);
      if (!before || !after) continue;
      const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
        (path) =>
          !sameEntry(before.get(path), after.get(path)) ||
          before.get(path)?.permissions !== after.get(path)?.permissions,
      );
      for (const path of new Set(
        changed.map((file) => (isCompanion(file) ? file.replace(/-\w+$/, "") : file)),
      )) {
        const covered = share.covers(path);
        if (covered)
          byPath.set(path, [
            ...(byPath.get(path) ?? []),
            { before, after, isUncertain: covered === "uncertain" },
          ]);
      }
    }
    for (const [path, changes] of byPath) await planner.takeOut(path, changes, everything);
  });
}

/** Makes the ignored files that `covers` picks match a snapshot. It deletes none that the snapshot lacks. */
export function planIgnoredMatch(
  repo: Repo,
  working: WorkingTree,
  target: State,
  covers: (path: string) => boolean,
): Promise<IgnoredPlan | undefined> {
  return planning(repo, working, async (planner, backup) => {
    const files = (await ignoredIn(backup, target)) ?? new Map<string, IgnoredFile>();
    for (const path of files.keys())
      if (covers(path) && !isCompanion(path)) await planner.setWithCompanions(path, files);
  });
}

/** Exactly the ignored files that a step changed, as its safety snapshot has them. */
export async function planIgnoredReversal(
  repo: Repo,
  working: WorkingTree,
  safety: State,
): Promise<IgnoredPlan | undefined> {
  const paths = safety.details.touchedIgnored;
  if (paths.length === 0) return undefined;
  const lost = { writes: [], skipped: paths.map((path) => ({ path, reason: "not-in-backup" })) };
  const plan = await planning(repo, working, async (planner, backup) => {
    const files =
      safety.details.ignored === undefined ? new Map<string, IgnoredFile>() : await ignoredIn(backup, safety);
    if (files) for (const path of paths) await planner.set(path, files.get(path));
    else planner.plan.skipped.push(...lost.skipped);
  });
  return plan ?? lost;
}

export async function applyIgnored(repo: Repo, { writes }: IgnoredPlan): Promise<void> {
  const folder = workFolder(repo);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const [at, { path, content, existing }] of writes.entries()) {
    await checkUnchanged(repo, path, existing);
    if (!content) {
      removeFile(`${repo.root}/${path}`);
      continue;
    }
    const { bytes, mode, permissions } = content;
    const draft = join(folder, `ignored-${at}`);
    if (mode === Mode.link && repo.config.flag("core.symlinks", true))
      makeLink(bytes, draft, `${repo.root}/${path}`);
    else {
      writeFileSync(draft, bytes, { mode: 0o600 });
      chmodSync(draft, permissions);
    }
    makeFolders(repo, path, noDetails());
    putInPlace(repo, { path, draft, permissions });
  }
}
