// The references from sessions to snapshots, which a prune has to respect or clear.
import { listRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { bookmarkFiles } from "./bookmarks.js";
import { parseRecord } from "./record.js";
import { SESSION_REFS } from "./session.js";

/** The snapshots that sessions measure their changes from. */
export async function pinnedSnapshots(repo: Repo): Promise<Set<string>> {
  const tips = [...(await listRefs(repo, SESSION_REFS)).values()];
  const commits = await repo.objects.commits(tips);
  return new Set(
    commits.flatMap((commit) => {
      const facts = commit && parseRecord(commit)?.facts;
      return [facts?.baseline, facts?.saved, facts?.reviewed].flatMap((id) => id ?? []);
    }),
  );
}

/** Clears the snapshot commits that bookmarks have cached, before a prune rewrites them. They are found again by id. */
export function forgetSnapshotCommits(repo: Repo): void {
  for (const file of bookmarkFiles.files(repo)) {
    const bookmark = file.read(repo);
    if (bookmark?.snapshots) file.write(repo, { ...bookmark, snapshots: undefined });
  }
}
