import { backUp } from "../backup/sync.js";
import { explain, usageError } from "../errors.js";
import { withRepo, type Repo } from "../git/repo.js";
import { statIfPresent } from "../os/files.js";
import { callerOf } from "../sessions/current.js";
import { addNoteFolder } from "../snapshots/capture/note-folders.js";
import { changesOf } from "../snapshots/files/diff.js";
import { listChanges, namesOf } from "../snapshots/files/summary.js";
import { withRecorder } from "../snapshots/recorder.js";
import { takeSnapshot } from "../snapshots/take-snapshot.js";
import { Alarm } from "../snapshots/watch/alarm.js";
import { Feed } from "../snapshots/watch/feed.js";
import { findLibrary } from "../snapshots/watch/subscription.js";
import { unwatchedFolders } from "../snapshots/watch/unwatched.js";
import { action, type Input } from "./action.js";
import { inWholePlace } from "./context.js";
import { amount, internal, required } from "./fields.js";

const SETTLE_MS = 1000;
const LONGEST_SETTLE_MS = 3_600_000;
const LONGEST_WAIT_MS = 10_000;
/** The pause after a failure, and between scans while the watcher does not work. */
const RETRY_MS = 5000;
/** Some writes raise no event, such as through a hard link. One full scan follows quick ones this much later. */
const AUDIT_MS = 60_000;

export interface WatchedSnapshot {
  id: string;
  commit: string;
  time: string;
  /** How many files changed. */
  changed: number;
  /** Whether the whole tree was scanned, or only what the watcher reported. */
  scan: "full" | "changes";
  milliseconds: number;
}

const FIELDS = {
  settleMs: amount("How long the files must be still (default: 1000)", {
    flag: "settle",
    value: "milliseconds",
  }),
  signal: required(internal<AbortSignal>("Ends the watch, after a last snapshot")),
  onReady: internal<(root: string) => void>("Called once the files are saved as they are, and watched"),
  onSnapshot: internal<(snapshot: WatchedSnapshot) => void>("Called for each snapshot"),
};

type WatchOptions = Input<typeof FIELDS>;

class Watch {
  /** Whether the latest scan looked at the whole tree, and the settings that it went by. */
  private wasFull = true;
  private settings = "";
  /** The latest snapshot, as this watch left it. */
  private tip: string | undefined;
  private saved: string[] = [];
  /** When the next full scan is due. */
  auditAt = Infinity;

  constructor(
    private readonly feed: Feed,
    private readonly options: WatchOptions,
  ) {}

  /** Opens the repository anew each time, because its settings may have changed. */
  round(): Promise<void> {
    return withRepo(this.options, async (repo) => {
      const { feed } = this;
      if (feed.isStale) await feed.subscribe(await unwatchedFolders(repo, this.saved));
      await this.snapshot(repo, false);
      if (!this.wasFull) return;
      const unwatched = await unwatchedFolders(repo, this.saved);
      if (feed.leavesOut(unwatched)) return;
      await feed.subscribe(unwatched);
      await this.snapshot(repo, true);
    });
  }

  async snapshot(repo: Repo, inFull: boolean): Promise<void> {
    const startedAt = performance.now();
    const caller = { ...(await callerOf(repo, this.options)), conversation: undefined };
    const taken = await withRecorder(repo, async (recorder) => {
      const { tip } = await recorder.timeline();
      // Another command may have seen or written files whose events are still on their way.
      const settings = repo.discovery.settings.join("\0");
      const trusted =
        !inFull && tip?.commit === this.tip && startedAt < this.auditAt && settings === this.settings;
      this.settings = settings;
      this.tip = undefined;
      if (caller.noteFolder !== undefined) addNoteFolder(repo, caller.noteFolder);
      const reported = this.feed.take();
      const { snapshot, created, working } = await takeSnapshot(recorder, {
        caller,
        label: { kind: "watch" },
        // A rollback records its own result, so its writes are no news.
        unlessSame: "files",
        working: await recorder.capture({ paths: trusted ? reported : undefined, others: "watched" }),
      });
      this.wasFull = !working.isIncremental;
      this.saved = [...working.scan.candidates.keys()];
      this.auditAt = this.wasFull ? Infinity : Math.min(this.auditAt, startedAt + AUDIT_MS);
      this.tip = snapshot.commit;
      return created ? snapshot : undefined;
    });
    if (!taken) return;
    await backUp(repo);
    const { id, commit, time } = taken;
    const milliseconds = Math.round(performance.now() - startedAt);
    const changed = namesOf(await listChanges(repo, await changesOf(repo, taken))).length;
    const scan = this.wasFull ? "full" : "changes";
    this.options.onSnapshot?.({ id, commit, time, changed, scan, milliseconds });
  }
}

/** Takes a snapshot whenever the files have changed and settled, until `signal` aborts. */
export const watch = action(FIELDS, watchIn, () => inWholePlace);

async function watchIn({ root, gitDir }: Repo, given: Input<typeof FIELDS>): Promise<void> {
  if ((given.settleMs ?? 0) > LONGEST_SETTLE_MS)
    throw usageError("--settle is at most an hour", "give milliseconds, for example: --settle 2000");
  // The folder that it was started in may go, and a spinner would never end.
  const options = { ...given, cwd: root, onProgress: undefined };
  const { signal, settleMs = SETTLE_MS } = options;
  const alarm = new Alarm(settleMs, Math.max(settleMs, LONGEST_WAIT_MS), signal);
  const feed = new Feed(await findLibrary(), root, () => alarm.noteChange());
  const watcher = new Watch(feed, options);
  try {
    await watcher.round();
    options.onReady?.(root);
    for (let failure: string | undefined, told: string | undefined; ;) {
      const trouble =
        failure ?? (feed.problem && `the file watcher failed, so the files are polled: ${feed.problem}`);
      if (trouble && trouble !== told) options.onWarning?.(trouble);
      told = trouble;
      await alarm.sleep(trouble ? performance.now() + RETRY_MS : watcher.auditAt);
      if (signal.aborted) break;
      failure = await watcher.round().then(
        () => undefined,
        (error: unknown) => {
          if (!statIfPresent(gitDir)) throw error;
          // Ctrl-C also ends the git processes of a scan. The last snapshot makes up for it.
          if (signal.aborted) return undefined;
          return `no snapshot was taken, and it will be tried again: ${explain(error).message}`;
        },
      );
    }
    await withRepo(options, (repo) => watcher.snapshot(repo, true));
  } finally {
    feed.close();
  }
}
