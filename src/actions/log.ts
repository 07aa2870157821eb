import { usageError } from "../errors.js";
import { worktreePath } from "../git/repo.js";
import { resolveSession } from "../sessions/catalog.js";
import { publicSnapshot, type Snapshot } from "../snapshots/format.js";
import { changesOf, describeChange, history, type FileChange } from "../snapshots/history.js";
import { allTimelines, findTimeline } from "../snapshots/timeline.js";
import { inRepo, type Options } from "./context.js";

export interface LogOptions extends Options {
  count?: number | undefined;
  /** Covers the timeline of every worktree, removed ones included. */
  all?: boolean | undefined;
  session?: string | undefined;
  /** Text to find in the message or name, in any letter case. */
  grep?: string | undefined;
  /** Keeps the snapshots that changed one of these files or folders. */
  paths?: readonly string[] | undefined;
  /** Also lists each snapshot's changed files. */
  withChanges?: boolean | undefined;
}

export interface LogEntry extends Snapshot {
  /** How many files differ from the snapshot before, or from HEAD for the first one. */
  changed: number;
  /** The ref of its timeline. */
  ref: string;
  changes?: FileChange[];
}

/** Lists snapshots, newest first. */
export function log(options: LogOptions = {}): Promise<{ snapshots: LogEntry[] }> {
  return inRepo(options, async (repo) => {
    const { count = Infinity } = options;
    if (!(count >= 0) || Math.floor(count) !== count)
      throw usageError("the count must be a whole number", "for example: -n 20");
    const timelines = options.all ? await allTimelines(repo) : [await findTimeline(repo)];
    const filter = {
      session: options.session === undefined ? undefined : (await resolveSession(repo, options.session)).id,
      text: options.grep,
      paths: options.paths?.map((path) => worktreePath(repo, path)),
    };
    const snapshots: LogEntry[] = [];
    for await (const [record, ref] of count === 0 ? [] : history(repo, timelines, filter)) {
      repo.progress(`Reading snapshots (${snapshots.length})`);
      const changes = await changesOf(repo, record);
      const entry = { ...publicSnapshot(record), changed: changes.length, ref };
      if (
        snapshots.push(options.withChanges ? { ...entry, changes: changes.map(describeChange) } : entry) >=
        count
      )
        break;
    }
    return { snapshots };
  });
}
