// Which objects a repository has.
import { listRefs } from "../refs.js";
import type { Repo } from "../repo.js";

/** Whether git has all that these lead to. What a partial clone may fetch later counts as there. */
export async function isComplete(
  repo: Repo,
  revisions: readonly string[],
  withFiles = true,
): Promise<boolean> {
  // With `--missing`, newer gits pass over a revision that is itself missing.
  const tips = revisions.filter((revision) => !revision.startsWith("-"));
  if (tips.length > 0 && (await missingAmong(repo, tips)).size > 0) return false;
  const args = [
    "rev-list",
    ...(withFiles ? ["--objects"] : []),
    "--quiet",
    "--missing=allow-promisor",
    ...revisions,
    "--",
  ];
  return await repo.git.succeeds(args, { accept: [1, 128] });
}

/** Those of the objects that git cannot find or read. */
export async function missingAmong({ git }: Repo, oids: readonly string[]): Promise<Set<string>> {
  const lines = await git.lines(["cat-file", "--batch-check"], { input: [...new Set(oids)] });
  return new Set(lines.flatMap((line) => (line.endsWith(" missing") ? line.split(" ")[0]! : [])));
}

/** The objects that `revisions` lead to, without those that are missing. */
export function objectsOf(
  { git }: Repo,
  revisions: readonly string[],
  ...flags: string[]
): Promise<string[]> {
  const args = [
    "rev-list --objects --no-object-names --missing=allow-any --ignore-missing",
    ...flags,
    "--stdin",
  ];
  return git.lines(args, { input: revisions });
}

/** Whether git has all that every ref leads to. Its own walk passes over a ref whose commit is missing. */
export async function hasWholeHistory(repo: Repo): Promise<boolean> {
  return (
    (await missingAmong(repo, [...(await listRefs(repo)).values()])).size === 0 && isComplete(repo, ["--all"])
  );
}
