import { listRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import type { Handoff } from "../handoff/record.js";
import { readHandoff } from "../handoff/work.js";
import { findSecrets, findSecretsInMessages } from "./secrets.js";

/**
 * Chooses the parents of a handoff's update: the last version, unless that would keep a secret in the history which
 * this update takes out of the work or the branch. Then the update replaces the versions that were never pushed.
 */
export async function versionsToKeep(
  repo: Repo,
  last: Handoff,
  head: string,
  tree: string,
): Promise<string[]> {
  const shared = [...(await listRefs(repo, "refs/checkpoint/remotes/")).values()];
  const secrets = await findSecrets(repo, [last.commit.oid], [head, ...shared]);
  const inMessages = await findSecretsInMessages(repo, [last.commit.oid], [head, ...shared]);
  const stays = await Promise.all(
    secrets.map(async ({ path, blob }) => (await repo.objects.fileAt(tree, path))?.oid === blob),
  );
  if (stays.every(Boolean) && inMessages.length === 0) return [last.commit.oid];
  const kept: string[] = [];
  const versions = new Set([last.commit.oid]);
  for (const oid of versions) {
    const isShared =
      (await repo.git.lines(["for-each-ref", "--count=1", "--contains", oid, "refs/checkpoint/remotes/"]))
        .length > 0;
    if (isShared) kept.push(oid);
    else for (const earlier of (await readHandoff(repo, oid))!.earlier) versions.add(earlier);
  }
  return kept;
}
