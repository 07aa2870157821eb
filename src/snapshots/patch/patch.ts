// A patch is a list of changes, oldest first. It can be narrowed, inverted, and applied to other files by merging.
import type { Repo } from "../../git/repo.js";
import { byPath } from "../../os/paths.js";
import { groupBy } from "../../text/maps.js";
import { mainFileOf } from "../files/databases.js";
import { isSameFile, type Change } from "../files/diff.js";
import { renderPatch, type PatchStyle } from "../files/render.js";
import { isKnownChange, isListed, shownChanges } from "../files/summary.js";
import type { CallId } from "../format/ids.js";

export interface PatchChange extends Change {
  /** Someone else may have made it. */
  isUncertain?: boolean | undefined;
  /** It is uncertain, and only removed the file or put back what a commit holds. */
  isWipe?: boolean | undefined;
  /** Those that made it, or may have. */
  calls?: readonly CallId[] | undefined;
  /** The one that was checked out. */
  branch?: string | null | undefined;
  /** The call that made it threw work away. */
  discards?: boolean | undefined;
  /** The snapshot that has the file from before it. */
  since?: string | undefined;
}

export type Patch = readonly PatchChange[];

export const changesByPath = (patch: Patch): Map<string, PatchChange[]> => groupBy(patch, ({ path }) => path);

/**
 * Whether two changes of a file have nobody else's between them, and the version between them is not worth keeping. It
 * is where the first has no saved version to go back to, or made an ignored file, which is never removed.
 */
function joins(first: PatchChange, next: PatchChange): boolean {
  if (!isSameFile(first.after, next.before) || Boolean(first.isUncertain) !== Boolean(next.isUncertain))
    return false;
  if (first.isWipe || next.isWipe || first.branch !== next.branch) return false;
  if (first.after.is !== "saved") return true;
  return (
    first.before.is !== "unknown" && !(first.before.is === "absent" && first.after.isIgnored && next.discards)
  );
}

/** Joins each file's changes where it can, and drops those that end where they began. */
export function joined(patch: Patch): Patch {
  return [...changesByPath(patch).values()].flatMap((changes) => {
    const result: PatchChange[] = [];
    for (const change of changes) {
      const last = result.at(-1);
      if (last && joins(last, change))
        result[result.length - 1] = { ...last, after: change.after, to: change.to };
      else result.push(change);
    }
    return result.filter(({ before, after }) =>
      before.is === "unknown" && after.is === "unknown"
        ? before.reason === "repository-gone" || !isSameFile(before, after)
        : !isSameFile(before, after),
    );
  });
}

export const inverted = (patch: Patch): Patch =>
  patch
    .map((change) => ({
      ...change,
      before: change.after,
      after: change.before,
      from: change.to,
      to: change.from,
    }))
    .reverse();

/** One change for each file, from its first version to its last. */
export function netChanges(patch: Patch): Change[] {
  const net = [...changesByPath(patch).values()].map((all) => {
    const changes = all.some(isKnownChange) ? all.filter(isKnownChange) : all;
    const [first, last] = [changes[0]!, changes.at(-1)!];
    // A file that was made and removed again has no other version to show.
    return first.before.is === "absent" && last.after.is === "absent"
      ? last
      : { ...first, after: last.after, to: last.to };
  });
  // No diff shows an ignored file, so one that is as it was, as after a rebuild, has nothing to list.
  return net
    .filter(({ before, after }) => !(before.is === "saved" && before.isIgnored && isSameFile(before, after)))
    .sort(byPath);
}

/** Lists in which each file stands once. One that someone else changed in between is in several, so that none shows their lines. */
export function inRounds(patch: Patch): Change[][] {
  const rounds: Change[][] = [];
  for (const changes of changesByPath(patch.filter(isKnownChange)).values())
    for (const [round, change] of changes.entries()) (rounds[round] ??= []).push(change);
  return rounds.map((changes) => changes.sort(byPath));
}

export async function renderRounds(repo: Repo, patch: Patch, style: PatchStyle): Promise<Buffer> {
  return Buffer.concat(
    await Promise.all(inRounds(patch).map((changes) => renderPatch(repo, shownChanges(changes), style))),
  );
}

/** The files in which someone else may have made a change. */
export const uncertainPaths = (patch: Patch): string[] =>
  [
    ...new Set(
      patch.flatMap((change) => (change.isUncertain && isListed(change) ? mainFileOf(change.path) : [])),
    ),
  ].sort();
