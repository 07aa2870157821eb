import type { Repo } from "../../git/repo.js";
import { some } from "../../text/words.js";
import type { Details, Skipped } from "../format/details.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import { readDetails } from "./state.js";

const EXPLANATIONS: Record<string, string> = {
  "too-large":
    "over the size limit, checkpoint.maxFileSize, or among the largest of more than checkpoint.maxUntrackedSize",
  "too-many-files":
    "an untracked folder with more files than checkpoint.maxFolderFiles, or among the fullest of more than checkpoint.maxUntrackedFiles",
  unreadable: "unreadable",
  "special-file": "neither a file nor a link",
  "nested-repository": "a nested repository, whose files are not in this snapshot",
  submodule: "a submodule, whose files are not in this snapshot",
  "repository-gone":
    "a repository that is gone; `git checkpoint recover <path>` or `git submodule update --init` brings it back, and then this can go on",
  database: "an ignored database or binary file, which may be in use; --ignored puts it back",
  "ignored-conflict": "an ignored file that someone else has changed too; --ignored puts it back as it was",
  "not-in-backup": "an ignored file whose copy the backup no longer has",
  excluded: "matched by checkpoint.exclude",
  pruned: "pruned from that snapshot",
  ignored: "ignored when that snapshot was taken",
  older: "older than that snapshot, so it was ignored then or has been moved here",
  unscanned: "changed around then, and that snapshot looked only at the edited files",
  sparse: "outside the sparse checkout",
  "in-the-way": "something that is not being restored is in its way",
  "unsafe-path": "not a safe path to write, or a name that this system reserves",
  "same-name":
    "this volume takes it for another file, whose name differs only by letter case or Unicode form",
};

/** One line for each reason. */
export function explainSkipped(skipped: readonly Skipped[]): string[] {
  return [...new Set(skipped.map(({ reason }) => reason))].map((reason) => {
    const paths = skipped.filter((entry) => entry.reason === reason).map(({ path }) => path);
    return `${some(paths)} (${EXPLANATIONS[reason] ?? reason})`;
  });
}

/** Warns of what the previous snapshot did not skip too, so that each path is mentioned once. */
export async function warnOfNewSkips(
  repo: Repo,
  { skipped, nested }: Details,
  previous: SnapshotRecord | undefined,
): Promise<void> {
  if (skipped.length === 0) return;
  const known = new Set((await readDetails(repo, previous?.details)).skipped.map(({ path }) => path));
  for (const { path } of nested) known.add(path);
  const fresh = skipped.filter(({ path, reason }) => !known.has(path) && reason !== "excluded");
  for (const line of explainSkipped(fresh)) repo.warn(`not saved: ${line}`);
}
