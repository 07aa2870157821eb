// Decides during one capture which databases are copied, and finds those that changed while they were.
import type { Stats } from "node:fs";
import { attempt } from "../../errors.js";
import { worktreeClock } from "../../git/file-clock.js";
import type { Repo } from "../../git/repo.js";
import { signatureOf } from "../../os/files.js";
import { databaseOf, filesOfDatabase, isLogIndex, mainFileOf } from "../files/databases.js";
import type { View } from "../files/view.js";
import type { Details } from "../format/details.js";
import { Disk, stampOf } from "./disk.js";
import { readSettings } from "./settings.js";

/** A smaller database costs so little that it is copied whenever it has changed. */
const LARGE_DATABASE_BYTES = 2 ** 20;

/** Starts the stamp of a database that the snapshot has. */
const COPIED = "saved ";

export interface Database {
  main: string;
  /** Its main file and those that may go with it. */
  files: string[];
  /** Why none of them is saved, if so. */
  reason: string | undefined;
}

export interface DatabasePolicy {
  /** Whether a large database that has changed since its last copy may wait for a later snapshot. */
  mayWait: (main: string) => boolean;
  /** Those that have changed during every attempt to copy them. */
  restless: ReadonlySet<string>;
}

export class Databases {
  /** The latest snapshot. Set it before the first file is read. */
  previous: View | undefined;
  private readonly seen = new Map<string, Database & { signature: string; stamp: string | undefined }>();
  private readonly disk: Disk;
  private readonly startedAt: number | undefined;

  /** Make it before the scan starts. */
  constructor(
    private readonly repo: Repo,

    private readonly policy: DatabasePolicy,
  ) {
    this.disk = new Disk(repo.root);
    this.startedAt = worktreeClock(repo);
  }

  private statsOf(main: string): (Stats | undefined)[] {
    return filesOfDatabase(main)
      .filter((path) => !isLogIndex(path))
      .map((path) => attempt(() => this.disk.stat(path)));
  }

  /** The database that a file belongs to. A file of an unusual name counts only once its log has been asked about. */
  of(path: string): Database | undefined {
    const main = mainFileOf(path);
    if (this.seen.has(main)) return this.seen.get(main);
    if (!databaseOf(path, (log) => main !== path && Boolean(this.disk.peek(log) && this.disk.peek(main))))
      return undefined;
    const stats = this.statsOf(main);
    const size = stats.reduce((sum, file) => sum + (file?.size ?? 0), 0);
    const isWaiting =
      size > LARGE_DATABASE_BYTES &&
      this.policy.mayWait(main) &&
      this.hasOlderCopy(main, stats.map(stampOf).join());
    const reason =
      size > readSettings(this.repo).maxFileSize
        ? "too-large"
        : isWaiting || this.policy.restless.has(main)
          ? "database-changing"
          : undefined;
    const stamp =
      reason || size > LARGE_DATABASE_BYTES
        ? `${reason ? "" : COPIED}${stats.map(stampOf).join()}`
        : undefined;
    this.seen.set(main, {
      main,
      files: filesOfDatabase(main),
      reason,
      stamp,
      signature: stats.map(signatureOf).join(),
    });
    return this.seen.get(main);
  }

  private hasOlderCopy(main: string, stamp: string): boolean {
    const earlier = this.previous?.state.details.stamps.find(({ path }) => path === main);
    return earlier !== undefined && earlier.stamp !== COPIED + stamp;
  }

  stamps(): Details["stamps"] {
    return [...this.seen.values()].flatMap(({ main: path, stamp }) => (stamp ? { path, stamp } : []));
  }

  /** Those whose copy may mix two versions. */
  changedMeanwhile(): string[] {
    const { startedAt = Infinity } = this;
    return [...this.seen.values()].flatMap(({ main, reason, signature }) => {
      const stats = this.statsOf(main);
      const hasChanged =
        stats.map(signatureOf).join() !== signature || stats.some((file) => file && file.ctimeMs > startedAt);
      return !reason && hasChanged ? main : [];
    });
  }
}
