// Sends refs to a remote: all of them or none, and never by force.
import { CheckpointError } from "../errors.js";
import { isAncestor, listRefs, moveRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { ObjectWriter } from "../git/writer.js";
import { shellWord } from "../text/words.js";
import { waysToSend } from "./branches.js";
import { BRANCH_REFS, fetchedRef, remoteRefs } from "./remote-refs.js";
import { callRemote, listRemote, TransportError } from "./transport.js";

export interface SendPlan {
  /** The refs for which the remote lacks something, with their new values. */
  updates: Map<string, string>;
  /** Commits that the remote has or had. This clone may lack some of them. */
  known: string[];
  /** The refs that it has, at any of its addresses. */
  present: Map<string, string>;
}

export async function planSend(
  repo: Repo,
  remote: string,
  refs: ReadonlyMap<string, string>,
): Promise<SendPlan> {
  const [[fetchUrl], pushUrls] = await Promise.all([
    repo.git.lines(["remote", "get-url", remote]),
    repo.git.lines(["remote", "get-url", "--push", "--all", remote]),
  ]);
  const isOnePlace = pushUrls.every((url) => url === fetchUrl);
  const listings: Map<string, string>[] = [];
  for (const address of isOnePlace ? [remote] : pushUrls)
    listings.push(await listRemote(repo, remote, address));
  const offered = new Map(
    [...listings[0]!].filter(([ref, oid]) => listings.every((other) => other.get(ref) === oid)),
  );
  const updates = new Map<string, string>();
  for (const [ref, oid] of refs) {
    const theirs = offered.has(ref) ? await repo.objects.commit(offered.get(ref)!) : undefined;
    if (!theirs || !(await isAncestor(repo, oid, theirs.oid))) updates.set(ref, oid);
  }
  // Where a ref has moved on to commits that are not here yet, its last known value still counts.
  const seen = isOnePlace ? await listRefs(repo, remoteRefs(remote), `refs/remotes/${remote}/`) : undefined;
  const known = [...offered].flatMap(([ref, oid]) => [
    oid,
    seen?.get(fetchedRef(remote, ref)) ?? [],
    seen?.get(ref.replace(BRANCH_REFS, `refs/remotes/${remote}/`)) ?? [],
  ]);
  return {
    updates,
    known: [...new Set(known.flat())],
    present: new Map(listings.flatMap((listing) => [...listing])),
  };
}

async function explainRejection(repo: Repo, remote: string, error: TransportError): Promise<CheckpointError> {
  const rejected = [...error.output.matchAll(/^!\t\w+:(\S+)\t.*?\((.*)\)$/gm)];
  const behind = rejected
    .filter((match) => /fetch first|non-fast-forward/.test(match[2]!))
    .map((match) => match[1]!);
  if (behind.length === 0) {
    if (rejected.length === 0 && !/failed to push some refs|support --atomic/.test(error.output))
      return error;
    const hint = "deal with what the remote or your pre-push hook said, then push again";
    return new CheckpointError("push-rejected", error.message, hint, error);
  }
  const branches = behind.filter((ref) => ref.startsWith(BRANCH_REFS));
  const ways = await waysToSend(repo, remote, branches);
  if (ways.length < behind.length)
    ways.push(`merge what is new there with \`git checkpoint pull ${shellWord(remote)}\``);
  return new CheckpointError(
    "push-rejected",
    `${remote} rejected the push (non-fast-forward): it has other commits on ${behind.join(", ")}; nothing was sent`,
    `${ways.join("\n")}, then push again`,
    error,
  );
}

/** Pushes the updates by hash, not by name, so that what leaves is what was scanned, whatever is saved meanwhile. */
export async function send(repo: Repo, remote: string, updates: ReadonlyMap<string, string>): Promise<void> {
  const flags = ["--atomic", "--porcelain", "--progress", "--no-follow-tags", "--recurse-submodules=no"];
  const args = ["push", ...flags, remote, ...[...updates].map(([ref, oid]) => `${oid}:${ref}`)];
  try {
    await callRemote(repo, { remote, verb: "push to", args, config: [`remote.${remote}.mirror=false`] });
  } catch (error) {
    throw error instanceof TransportError ? await explainRejection(repo, remote, error) : error;
  }
  const recorded = await listRefs(repo, remoteRefs(remote));
  const moves = [...updates].map(([name, to]) => {
    const ref = fetchedRef(remote, name);
    return { ref, from: recorded.get(ref), to };
  });
  await moveRefs(new ObjectWriter(repo), moves);
}
