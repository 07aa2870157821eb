// A hook that runs `git add` on a file stages all of it, and so can put work into a commit that was to stay out.
import { lineEdits } from "../../git/line-edits.js";
import { isRegular, sameEntry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { touches } from "../../text/edits.js";

/** The files in which the tree `made` differs from `wanted` where the working tree does too. */
export async function otherWorkIn(
  repo: Repo,
  wanted: string,
  made: string,
  working: string,
): Promise<string[]> {
  const found: string[] = [];
  for (const { path, before, after } of await repo.objects.diff(wanted, made)) {
    const inFiles = await repo.objects.fileAt(working, path);
    if (sameEntry(before, inFiles)) continue;
    const sides = [before, after, inFiles].flatMap((entry) =>
      entry && isRegular(entry.mode) ? entry.oid : [],
    );
    const [base, hooks, others] = await Promise.all(sides.map((oid) => repo.objects.content(oid)));
    const [byHook = [], byOthers = []] = others
      ? await lineEdits(repo, [
          [base!, hooks!],
          [base!, others],
        ])
      : [];
    const overlaps = byHook.some((edit) =>
      byOthers.some(({ oldStart, oldEnd }) => touches(edit, oldStart, oldEnd)),
    );
    if (!others || overlaps) found.push(path);
  }
  return found;
}
