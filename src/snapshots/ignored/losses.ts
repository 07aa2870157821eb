// Finds the ignored files that were deleted or overwritten between two states.
import type { Repo } from "../../git/repo.js";
import { linesOf } from "../../os/bytes.js";
import { Disk } from "../capture/disk.js";
import type { State } from "../files/state.js";
import { isCompanion, isDatabase, isSecret } from "./coverage.js";
import { ignoredIn, withIgnoredStore } from "./store.js";

const isPrecious = (path: string): boolean => isSecret(path) || isDatabase(path);

/** `everyKind` counts all covered files. Otherwise only likely secrets and databases count, since builds remove the rest. */
export async function findIgnoredLosses(
  repo: Repo,
  before: State,
  after: State,
  everyKind: boolean,
): Promise<{ path: string; isRemoved: boolean }[]> {
  if (before.details.ignored === after.details.ignored) return [];
  const disk = new Disk(repo.root);
  const search = async (backup: Repo): Promise<{ path: string; isRemoved: boolean }[]> => {
    const [was, is] = await Promise.all([ignoredIn(backup, before), ignoredIn(backup, after)]);
    const kept = new Set([...(is?.values() ?? [])].map(({ oid }) => oid));
    const losses: { path: string; isRemoved: boolean }[] = [];
    for (const { path, oid } of is && was ? was.values() : []) {
      if (kept.has(oid) || isCompanion(path) || !(everyKind || isPrecious(path))) continue;
      const stats = disk.peek(path);
      if (!stats) losses.push({ path, isRemoved: true });
      else if (isSecret(path) && is!.has(path) && stats !== "unreadable") {
        const now = new Set(linesOf(disk.read(path, stats)));
        const old = linesOf(await backup.objects.content(oid));
        if (old.length > 0 && !old.some((line) => now.has(line))) losses.push({ path, isRemoved: false });
      }
    }
    return losses;
  };
  return (await withIgnoredStore(repo, search)) ?? [];
}
