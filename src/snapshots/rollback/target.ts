// The first half of a plan: what each path should become, and which paths have to be left alone.
import { Mode } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { coveredBy, escapesWorktree, looksLikeDotGit, pathsOf } from "../../os/paths.js";
import type { WorkingTree } from "../capture/capture.js";
import { Disk } from "../capture/disk.js";
import { filesOfDatabase, isDatabase, isLogIndex, mainFileOf } from "../files/databases.js";
import { changedNested, isSameContent, isSameFile, mayDiffer } from "../files/diff.js";
import type { State } from "../files/state.js";
import { ABSENT, View, wasThere, type FileState, type Version } from "../files/view.js";
import { NO_LONGER_COPIED } from "../ignored/store.js";
import { mayHaveBeenHidden } from "./older-snapshots.js";

export interface Wanted extends Version {
  /** Its bytes are on disk already, and only its mode changes. */
  keepsBytes?: boolean;
  /** The permissions that it must have, when an operation is being reversed. */
  exactly?: number | undefined;
}

export interface TargetOptions {
  force: boolean;
  /** Whether the user has asked for this ignored file or database, by name or with `--ignored`. */
  isAskedFor?: ((path: string) => boolean) | undefined;
}

/** Unknown files that can be saved before they are replaced: always, or with `--force`. */
const SAVED_FIRST = new Set(["too-many-files", "ignored", NO_LONGER_COPIED]);
const SAVED_IF_FORCED = new Set(["too-large", "beyond-backup", "excluded"]);

export class Target {
  /** `undefined` means that the file is to be removed. */
  readonly files = new Map<string, Wanted | undefined>();
  /** Maps a path that stays as it is to the reason. */
  readonly skipped = new Map<string, string>();
  readonly now: View;
  private readonly disk: Disk;
  private readonly sparse: ReadonlySet<string>;

  /** New files and folders get their permissions from `state`. */
  constructor(
    readonly repo: Repo,
    readonly working: WorkingTree,
    readonly state: State,
    readonly options: TargetOptions,
  ) {
    this.now = new View(repo, working);
    this.disk = new Disk(repo.root);
    this.sparse = new Set(working.scan.mirror.sparseAbsent);
  }

  /** Where the capture passed over a path, the disk still tells whether anything is there. */
  async present(path: string): Promise<FileState> {
    const file = await this.now.at(path);
    return file.is === "unknown" && SAVED_FIRST.has(file.reason) && !this.disk.peek(path) ? ABSENT : file;
  }

  /** The main file of the database that a path is part of. A tracked database without a log is an ordinary file. */
  async databaseAt(path: string, ...views: View[]): Promise<string | undefined> {
    const main = mainFileOf(path);
    const hasFile = async (file: string): Promise<boolean> =>
      Boolean(this.disk.peek(file)) || (await Promise.all(views.map((view) => view.at(file)))).some(wasThere);
    if (!isDatabase(main)) return (await hasFile(`${main}-wal`)) && (await hasFile(main)) ? main : undefined;
    for (const log of filesOfDatabase(main).slice(1)) if (await hasFile(log)) return main;
    const owner = await this.now.ownerOf(main);
    const isTracked =
      owner.state.details.staged.some((entry) => entry.path === owner.local(main)) ||
      (await owner.committed(main));
    return isTracked ? undefined : main;
  }

  /** Makes a database as `from` has it, with all its files or not at all. One that is there may be in use. */
  async matchDatabase(main: string, from: View): Promise<void> {
    const files = filesOfDatabase(main);
    const [then, now] = [
      await Promise.all(files.map((path) => from.at(path))),
      await Promise.all(files.map((path) => this.present(path))),
    ];
    // A log that is only ignored by a rule is absent if its database was saved, since the two are saved together.
    const wanted = then.map((file, at) =>
      at > 0 && !wasThere(file) && from.state.details.ignored ? ABSENT : file,
    );
    if (
      files.every(
        (path, at) => isLogIndex(path) || (isSameContent(wanted[at]!, now[at]!) && now[at]!.is !== "unknown"),
      )
    )
      return;
    const isUnusedAndNew = wanted[0]!.is === "absent" && now.slice(1).every((file) => file.is === "absent");
    const unknown = wanted.find((file, at) => file.is === "unknown" && (at === 0 || wasThere(file)));
    const reason =
      unknown?.is === "unknown"
        ? unknown.reason
        : wanted[0]!.is === "absent" && now[0]!.isIgnored
          ? "ignored-new"
          : now[0]!.is !== "absent" && !isUnusedAndNew && !this.options.isAskedFor?.(main)
            ? "database"
            : now.map((file) => this.reasonToLeave(file)).find(Boolean);
    if (reason) return void this.skipped.set(main, reason);
    for (const [at, path] of files.entries()) {
      const file = wanted[at]!;
      this.files.set(path, file.is === "saved" ? file : undefined);
      this.skipped.delete(path);
    }
  }

  /** Why a file has to stay, if its present content is not saved. */
  private reasonToLeave(now: FileState): string | undefined {
    if (now.is !== "unknown" || SAVED_FIRST.has(now.reason)) return undefined;
    return this.options.force && SAVED_IF_FORCED.has(now.reason) ? undefined : now.reason;
  }

  /** Makes one file as `from` has it, or as `merged` is. */
  async match(path: string, from: View, merged?: FileState): Promise<void> {
    const [then, now] = [merged ?? (await from.at(path)), await this.present(path)];
    const skip = (reason: string, at = path): void => void this.skipped.set(at, reason);
    if ([then, now].some((file) => file.is === "saved" && file.mode === Mode.submodule))
      return skip("submodule");
    if (now.is === "absent" && !wasThere(then)) return;
    if (escapesWorktree(path) || (then.is === "saved" && then.inTree && looksLikeDotGit(path)))
      return skip("unsafe-path");
    if (then.is === "unknown") return skip(then.reason, then.path);
    if (!this.options.force && this.isLeftOut(path, then, now)) return skip("sparse");
    if (now.is === "unknown" && (then.is === "absent" ? !now.isIgnored : this.reasonToLeave(now)))
      return skip(now.reason, now.path);
    const reason = then.is === "absent" ? await this.reasonToKeep(path, from, now) : undefined;
    if (reason) return skip(reason);
    const keepsBytes =
      then.is === "saved" && now.is === "saved" && !then.isExact && !now.isExact && then.oid === now.oid;
    this.files.set(path, then.is === "saved" ? { ...then, keepsBytes } : undefined);
    this.skipped.delete(path);
  }

  /** A missing folder can hold more than what the sparse checkout leaves out, such as untracked files. */
  private isLeftOut(path: string, then: FileState, now: FileState): boolean {
    if (!coveredBy(path, this.sparse) || this.working.scan.candidates.has(path)) return false;
    return !(
      now.is === "absent" &&
      then.is === "saved" &&
      then.isExact &&
      !then.owner.state.details.staged.some((entry) => entry.path === path)
    );
  }

  /** Why a file that `from` lacks is not removed, if it is not. */
  private async reasonToKeep(path: string, from: View, now: FileState): Promise<string | undefined> {
    if (now.isIgnored) return from.state.isCommit ? "ignored" : "ignored-new";
    if (await from.wasIgnored(path)) return "ignored";
    return (await mayHaveBeenHidden(path, now, from, this.now)) ? "older" : undefined;
  }
}

/** The paths that two states can hold in another form although their trees agree: uncommitted in one and clean in the other. */
async function inOtherForm(now: View, then: View): Promise<string[]> {
  const { repo } = now;
  const uncommitted = async ({ head, tree }: State): Promise<Set<string>> =>
    new Set((await repo.objects.diff(await repo.objects.treeOf(head), tree)).map(({ path }) => path));
  const touched = pathsOf(then.state.details.touched);
  if (now.state.head === then.state.head) return touched;
  const [one, other] = await Promise.all([uncommitted(now.state), uncommitted(then.state)]);
  return [...touched, ...[...one, ...other].filter((path) => one.has(path) !== other.has(path))];
}

export interface MatchOptions extends TargetOptions {
  covers(path: string): boolean;
  /** Whether the files inside a nested repository are covered too. */
  entersNested?: ((path: string) => boolean) | undefined;
  /** Paths that `state` may have wrong, because it is partial. */
  unscanned?: ReadonlySet<string> | undefined;
}

/** What it takes to make the files match a state. */
export async function filesToMatch(
  repo: Repo,
  working: WorkingTree,
  state: State,
  options: MatchOptions,
): Promise<Target> {
  const { covers, entersNested, isAskedFor, unscanned } = options;
  const [target, then] = [new Target(repo, working, state, options), new View(repo, state)];
  const { now, skipped } = target;
  for (const { path, reason } of [...state.details.skipped, ...working.details.skipped])
    if (covers(path) && !(entersNested?.(path) && now.nested.has(path) && then.nested.has(path)))
      skipped.set(path, reason);
  for (const folder of changedNested(then, now))
    if (covers(folder) && entersNested?.(folder) && !(await then.inner(folder)))
      skipped.set(folder, "repository-gone");

  for (const path of new Set([...(await mayDiffer(then, now)), ...(await inOtherForm(now, then))])) {
    if (!covers(path) && !covers(mainFileOf(path))) continue;
    const [was, is] = [await then.at(path), await target.present(path)];
    const isInside = (now.nestedAround(path) ?? then.nestedAround(path)) !== undefined;
    if (isInside && !was.isIgnored && !entersNested?.(path)) continue;
    if (was.is === "unknown" && was.reason === "built" && is.is === "unknown") continue;
    const database = await target.databaseAt(path, then);
    if (was.is === "saved" && was.isIgnored && !isAskedFor?.(database ?? path)) {
      if (!isSameFile(was, is) && !isLogIndex(path)) skipped.set(database ?? path, "ignored-differs");
    } else if (database !== undefined) await target.matchDatabase(database, then);
    else if (!covers(path)) continue;
    else if (unscanned?.has(path)) skipped.set(path, "unscanned");
    else if (!(is.is === "unknown" && is.reason === "built")) await target.match(path, then);
  }
  return target;
}
