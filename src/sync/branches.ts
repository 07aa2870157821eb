// What a push does about a handoff's branch that has been merged, deleted or rewritten.
import { isAncestor } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { upstreamRemote, wasOnBranch } from "../handoff/branch.js";
import { handoffRef } from "../sessions/session.js";
import { shellWord } from "../text/words.js";
import { Fetcher } from "./fetch.js";
import type { Outgoing } from "./leaks.js";
import { listNew } from "./new-files.js";
import { BRANCH_REFS } from "./remote-refs.js";

/**
 * Whether the remote has moved past this branch: it has deleted it, or changed it while nothing was added here. The
 * handoff holds its own commit, so it can be taken without the branch.
 */
export async function isLeftBehind(
  repo: Repo,
  remote: string,
  { ref, oid, session }: Outgoing,
  { present, known }: { present: ReadonlyMap<string, string>; known: readonly string[] },
): Promise<boolean> {
  const branch = ref.slice(BRANCH_REFS.length);
  const hasNewCommits = (await listNew(repo, "commits", [oid], known)).length > 0;
  if (present.has(ref)) {
    const theirs = await repo.objects.commit(present.get(ref)!);
    return !hasNewCommits && !(theirs && (await isAncestor(repo, theirs.oid, oid)));
  }
  const wasThere =
    present.has(handoffRef(session!.id)) ||
    (await repo.objects.commit(`refs/remotes/${remote}/${branch}`)) !== undefined ||
    (await upstreamRemote(repo, branch)) === remote;
  if (wasThere && hasNewCommits)
    repo.warn(
      `${remote} no longer has branch ${branch}, so it is not sent; \`git push ${shellWord(remote)} ${shellWord(branch)}\` brings it back`,
    );
  return wasThere;
}

/** For each branch that the remote rejected, what lets it through. It fetches them, to tell a rebase from new work. */
export async function waysToSend(repo: Repo, remote: string, refs: readonly string[]): Promise<string[]> {
  if (refs.length === 0) return [];
  const values = await Fetcher.connect(repo, remote)
    .then((fetcher) => fetcher.fetch(refs))
    .catch(() => undefined);
  const ways: string[] = [];
  for (const ref of refs) {
    const [name, theirs] = [ref.slice(BRANCH_REFS.length), values?.get(ref)];
    const [branch, there] = [shellWord(name), shellWord(remote)];
    ways.push(
      theirs && (await wasOnBranch(repo, name, theirs))
        ? `you have rewritten ${name}; replace it there with \`git push ${shellWord(`--force-with-lease=${name}:${theirs}`)} ${there} ${branch}\``
        : `merge the branch with \`git switch ${branch} && git pull --no-rebase --no-edit --autostash ${there} ${branch}\``,
    );
  }
  return ways;
}
