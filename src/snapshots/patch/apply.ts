// Plans a patch on top of the files as they are now, by three-way merge. It keeps whatever else has changed in them.
import { isRegular, Mode } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { coveredBy, parentOf, pathsOf } from "../../os/paths.js";
import { some } from "../../text/words.js";
import type { WorkingTree } from "../capture/capture.js";
import { Disk } from "../capture/disk.js";
import { bytesOf, isBinary, withBytes } from "../files/bytes.js";
import { isSameContent, isSameFile, type Change } from "../files/diff.js";
import { isKnownChange } from "../files/summary.js";
import { wasThere, type FileState, type Version, type View } from "../files/view.js";
import { idOnDisk, planFiles, type FilePlan } from "../rollback/file-plan.js";
import { Target, type TargetOptions } from "../rollback/target.js";
import { mergeBytes, mergeFile } from "./merge.js";
import { changesByPath, type Patch, type PatchChange } from "./patch.js";
import { renamedSince } from "./renamed-since.js";

export interface PatchOptions extends TargetOptions {
  /** Like `force`, for ignored files: one that is in conflict becomes what the patch makes it. */
  forcesIgnored?: boolean | undefined;
  /** Whether the user has said that this file's uncertain changes count. Otherwise only a wipe does. */
  isSettled?: ((path: string) => boolean) | undefined;
  /** Set to write conflict markers. It names the side that the patch leads to. */
  markers?: string | undefined;
}

export interface PatchPlan {
  files: FilePlan;
  /** The plan may be used only if there are none. */
  conflicts: string[];
  /** Whether `force` would change any of them. */
  canForce: boolean;
  /** With `markers`: the files in conflict. One that cannot hold markers stays as it is. */
  unmerged: string[];
  /** The files whose uncertain changes it leaves. */
  uncertain: string[];
  /** The files that it puts back although it is uncertain who wiped them. */
  wiped: string[];
}

/** Applies one file's changes in turn. */
class FilePatcher {
  /** What the file has become so far, and the view that it is from. Missing while it is as on disk. */
  result: { file: FileState; view: View } | undefined;
  /** The last result in which it exists. An ignored file is never removed, so it becomes that instead. */
  lastSaved: FilePatcher["result"];
  /** What it has done with uncertain changes. */
  private hasLeftOne = false;
  hasTakenOne = false;
  hasMarkers = false;

  constructor(
    private readonly target: Target,
    /** Where the file is now. */
    private readonly path: string,
    readonly present: FileState,
    private readonly isSettled: boolean,
    private readonly markers?: string,
  ) {}

  private get file(): FileState {
    return this.result?.file ?? this.present;
  }

  private skip(path: string, reason: string): "skipped" {
    this.target.skipped.set(path, reason);
    return "skipped";
  }

  async applyAll(changes: Patch): Promise<"conflict" | "skipped" | undefined> {
    let stop: "conflict" | "skipped" | undefined;
    for (const change of changes) stop ??= await this.apply(change);
    return stop;
  }

  /** Whether the uncertain changes that it has left make any difference to the file. */
  async leavesAny(changes: Patch): Promise<boolean> {
    if (!this.hasLeftOne || isSameFile(this.file, changes.at(-1)!.after)) return false;
    const settled = new FilePatcher(this.target, this.path, this.present, true);
    return (await settled.applyAll(changes)) === "conflict" || !isSameFile(settled.file, this.file);
  }

  /** Resolves to why no further change can be applied, if so. */
  private async apply(change: PatchChange): Promise<"conflict" | "skipped" | undefined> {
    const { before: base, after: goal, to: view } = change;
    const { file: now, path } = this;
    if (isSameFile(now, goal) && (goal.is !== "unknown" || goal.reason !== "repository-gone"))
      return undefined;
    // An ignored file that has only come to be covered has no earlier version, and did not change.
    if (goal.is === "unknown")
      return !wasThere(goal) && base.isIgnored ? "skipped" : this.skip(goal.path, goal.reason);

    const unknown = [base, now].find((side) => side.is === "unknown");
    const mayHaveBeenDeleted = now.is === "absent" && !wasThere(base);
    const isRemade = base.is !== "unknown" && unknown?.isIgnored && !wasThere(unknown);
    const { force, isAskedFor } = this.target.options;
    if (isRemade && (await this.hasOnDisk(goal))) return undefined;
    if (isRemade && !isAskedFor?.(path) && !(await this.hasOnDisk(base)))
      return this.skip(path, "ignored-remade");
    if (unknown && !isRemade && !mayHaveBeenDeleted && !force) return this.skip(unknown.path, unknown.reason);
    const isDoubtful = change.isUncertain && !this.isSettled;
    if (isDoubtful && !change.isWipe) return void (this.hasLeftOne = true);
    if (
      !unknown &&
      now.is === "saved" &&
      now.isIgnored &&
      goal.is === "saved" &&
      !isAskedFor?.(path) &&
      isBinary(await this.bytes(now))
    )
      return this.skip(path, "database");
    const merged = unknown || isSameContent(now, base) ? goal : await this.merged(change);
    const file = merged ?? (isDoubtful ? undefined : await this.withMarkers(change));
    if (!file) return isDoubtful ? void (this.hasLeftOne = true) : "conflict";
    this.hasTakenOne ||= Boolean(isDoubtful);
    this.result = { file, view };
    if (file.is === "saved") this.lastSaved = this.result;
    return undefined;
  }

  /** For a file that the capture passed over. */
  private async hasOnDisk(file: FileState): Promise<boolean> {
    const { repo } = this.target;
    const disk = new Disk(repo.root);
    const stats = disk.stat(this.path);
    return (
      file.is === "saved" &&
      stats?.isFile() === true &&
      (await idOnDisk(repo, disk, this.path, stats)) === file.oid
    );
  }

  private bytes(file: Version): Promise<Buffer> {
    const disk = new Disk(this.target.repo.root);
    const stats = this.result ? undefined : disk.stat(this.path);
    return stats ? Promise.resolve(disk.read(this.path, stats)) : bytesOf(this.path, file, this.target.now);
  }

  private async withMarkers({ path, before: base, after: goal }: Change): Promise<FileState | undefined> {
    const { file: now, target, markers } = this;
    if (!markers || now.is !== "saved" || goal.is !== "saved" || now.isIgnored) return undefined;
    if ([now, base, goal].some((side) => side.is === "saved" && !isRegular(side.mode))) return undefined;
    const original = base.is === "saved" ? await bytesOf(path, base, target.now) : Buffer.alloc(0);
    const sides: [Buffer, Buffer, Buffer] = [
      await this.bytes(now),
      original,
      await bytesOf(path, goal, target.now),
    ];
    if (sides.some(isBinary)) return undefined;
    const { bytes } = await mergeFile(target.repo, sides, ["-L", "current", "-L", "base", "-L", markers]);
    this.hasMarkers = true;
    return withBytes(
      { ...now, mode: base.is === "saved" && now.mode === base.mode ? goal.mode : now.mode },
      bytes,
    );
  }

  private async merged({ path, before: base, after: goal }: Change): Promise<FileState | undefined> {
    const { file: now, target } = this;
    if (now.is !== "saved" || base.is !== "saved" || [now, base].some(({ mode }) => mode === Mode.submodule))
      return undefined;
    if (!this.result && !new Disk(target.repo.root).stat(this.path)) return undefined;
    const [present, original] = [await this.bytes(now), await bytesOf(path, base, target.now)];
    if (goal.is !== "saved") return present.equals(original) && now.mode === base.mode ? goal : undefined;
    const areFiles = [goal, base, now].every(({ mode }) => isRegular(mode));
    if (!areFiles && (goal.mode !== base.mode || base.mode !== now.mode)) return undefined;
    const bytes = await mergeBytes(
      target.repo,
      [present, original, await bytesOf(path, goal, target.now)],
      areFiles,
    );
    const mode = now.mode === base.mode ? goal.mode : now.mode;
    const stats = mode === now.mode ? new Disk(target.repo.root).stat(this.path) : undefined;
    return (
      bytes &&
      withBytes({ ...now, mode, permissions: stats?.isFile() ? stats.mode & 0o777 : undefined }, bytes)
    );
  }
}

export async function planPatch(
  repo: Repo,
  working: WorkingTree,
  patch: Patch,
  options: PatchOptions,
): Promise<PatchPlan> {
  const target = new Target(repo, working, patch.at(-1)?.to.state ?? working, options);
  const byPath = changesByPath(patch);
  const newPaths = patch[0] ? await renamedSince(target, byPath, patch[0].from) : new Map<string, string>();
  const problems = {
    conflict: [] as string[],
    uncertain: [] as string[],
    wiped: [] as string[],
    marked: [] as string[],
    forced: [] as string[],
  };
  const databases = new Map<string, PatchChange[]>();
  let canForce = false;

  for (const [path, changes] of byPath) {
    const last = changes.at(-1)!;
    const main = await target.databaseAt(path, changes[0]!.from, last.to);
    if (main !== undefined) {
      databases.set(main, [...(databases.get(main) ?? []), ...changes]);
      continue;
    }
    const pathNow = newPaths.get(path) ?? path;
    const patcher = new FilePatcher(
      target,
      pathNow,
      await target.present(pathNow),
      options.isSettled?.(path) ?? false,
      options.markers,
    );
    const stop = await patcher.applyAll(changes);
    const isIgnored = patcher.present.isIgnored || last.after.isIgnored;
    if (patcher.hasTakenOne) problems.wiped.push(pathNow);
    const isNewAndIgnored =
      last.after.is === "absent" &&
      (patcher.present.is === "absent"
        ? patcher.lastSaved?.file.isIgnored
        : patcher.present.isIgnored || (!patcher.result && !stop && (await last.to.wasIgnored(path))));
    const { before: made } = changes[0]!;
    // A rule that came later does not keep a file that is as a snapshot's tree has it.
    const wasInTree = made.is === "saved" && !made.isIgnored && isSameContent(patcher.present, made) && !stop;
    if (isNewAndIgnored && wasInTree && patcher.result?.file.is === "absent")
      target.files.set(path, undefined);
    else if (isNewAndIgnored) {
      if (!stop && patcher.lastSaved)
        await target.match(path, patcher.lastSaved.view, patcher.lastSaved.file);
      target.skipped.set(path, "ignored-new");
    } else if (stop === "conflict") {
      if (isIgnored ? options.forcesIgnored : options.force) {
        await target.match(path, last.to, last.after);
        problems.forced.push(path);
      } else if (isIgnored) target.skipped.set(path, "ignored-conflict");
      else {
        problems.conflict.push(path);
        canForce ||= !isSameFile(patcher.present, last.after);
      }
    } else if (patcher.result) {
      const { file, view } = patcher.result;
      const reason = target.skipped.get(path);
      if (patcher.hasMarkers) problems.marked.push(pathNow);
      // Under its new name, no state has the file.
      await target.match(
        pathNow,
        view,
        pathNow !== path && file.is === "saved"
          ? withBytes(file, await bytesOf(path, file, target.now))
          : file,
      );
      if (reason) target.skipped.set(path, reason);
    }
    if (!(stop && isIgnored) && (await patcher.leavesAny(changes)) && !target.skipped.has(path)) {
      problems.uncertain.push(path);
      target.skipped.set(path, "uncertain");
    }
  }

  for (const [main, changes] of databases) {
    const isDoubtful =
      changes.some(({ isUncertain }) => isUncertain) &&
      !options.isSettled?.(main) &&
      !options.isAskedFor?.(main);
    const isThere = (await target.present(main)).is !== "absent";
    if (isDoubtful && isThere) target.skipped.set(main, "database");
    else
      await patchDatabase(
        target,
        main,
        changes.sort((a, b) => patch.indexOf(a) - patch.indexOf(b)),
        options,
      );
    if (isDoubtful && !isThere) problems.wiped.push(main);
  }

  const files = await planFiles(target);
  // What was in a repository that is gone comes back with it.
  const gone = new Set(pathsOf(files.skipped.filter(({ reason }) => reason === "repository-gone")));
  files.skipped = files.skipped.filter(({ path }) => !coveredBy(parentOf(path), gone));
  // Later work stands where a file or its folder has to return.
  const inTheWay = [
    ...files.skipped.filter(
      ({ path, reason }) =>
        ["in-the-way", "same-name"].includes(reason) && !target.files.get(path)?.isIgnored,
    ),
    ...files.removals.filter(({ path }) => !target.files.has(path)),
  ];
  const conflicts = new Set([
    ...problems.conflict,
    ...(options.force ? [] : inTheWay).map(({ path }) => path),
  ]);
  const changed = new Set(pathsOf([...files.writes, ...files.removals]));
  const replaced = problems.forced.filter((path) => changed.has(path));
  if (replaced.length > 0)
    repo.warn(`in conflict, so replaced as a whole, along with any other edits: ${some(replaced)}`);
  const wiped = problems.wiped.filter((path) => changed.has(path));
  // Where something is in the way, the plan would remove it.
  const left = options.markers && inTheWay.length === 0 ? problems.conflict : [];
  files.skipped.push(...left.map((path) => ({ path, reason: "conflict" })));
  return {
    files,
    conflicts: left.length > 0 ? [] : [...conflicts].sort(),
    canForce: canForce || inTheWay.length > 0,
    unmerged: [...problems.marked, ...left].sort(),
    uncertain: problems.uncertain.sort(),
    wiped: wiped.sort(),
  };
}

/**
 * A database is not merged. It goes back to the earliest version that was saved, but not past someone else's change
 * unless it is asked for, and not if someone else has deleted it.
 */
async function patchDatabase(
  target: Target,
  main: string,
  all: Patch,
  { forcesIgnored, isAskedFor }: PatchOptions,
): Promise<void> {
  const followsOthers = ({ path, before }: PatchChange, at: number): boolean => {
    const last = all.slice(0, at).findLast((change) => change.path === path)?.after;
    // Its logs come and go whenever it is opened.
    const isComparable = before.is === "saved" || (before.is === "absent" && path === main);
    return last?.is === "saved" && isComparable && !isSameContent(last, before);
  };
  const stop = isAskedFor?.(main) ? undefined : all.find(followsOthers);
  const reached = stop && all.slice(0, all.indexOf(stop)).findLast(({ path }) => path === stop.path);
  const changes = reached ? [reached] : all;
  const views = changes.map(({ to }) => to);
  const versions = await Promise.all(views.map((view) => view.at(main)));
  const isIgnored = versions.some((file) => file.isIgnored);
  const view =
    (isIgnored || versions.at(-1)!.is === "unknown"
      ? views.findLast((_, at) => versions[at]!.is === "saved")
      : undefined) ?? views.at(-1)!;
  const [was, is] = [await changes[0]!.from.at(main), await target.present(main)];
  if (is.is === "absent" && wasThere(was) && wasThere(await view.at(main)) && !forcesIgnored)
    target.skipped.set(main, "ignored-conflict");
  else if (changes.some(isKnownChange) || is.is === "absent") await target.matchDatabase(main, view);
  if (stop && !target.skipped.has(main)) target.skipped.set(main, "database");
  const isNewAndIgnored = isIgnored && versions.at(-1)!.is === "absent";
  if (isNewAndIgnored && !target.skipped.has(main)) target.skipped.set(main, "ignored-new");
}
