// Git LFS keeps a file's content outside git, so it has to be sent and fetched beside the commits.
import { CheckpointError } from "../errors.js";
import { MAX_POINTER_BYTES, pointedAt } from "../git/storage/lfs.js";
import type { Repo } from "../git/repo.js";
import { newFiles } from "./new-files.js";
import { callRemote } from "./transport.js";

async function usesLfs(repo: Repo, commit: string): Promise<boolean> {
  const args = ["grep", "-q", "-F", "filter=lfs", commit, "--", ":(glob)**/.gitattributes"];
  return await repo.git.succeeds(args, { env: { GIT_LITERAL_PATHSPECS: "0" }, accept: [1] });
}

async function hasNewPointers(repo: Repo, commit: string, known: readonly string[]): Promise<boolean> {
  for (const { blob, size } of await newFiles(repo, [commit], known))
    if (size <= MAX_POINTER_BYTES && pointedAt(await repo.objects.content(blob))) return true;
  return false;
}

const isInstalled = async (repo: Repo): Promise<boolean> => await repo.git.succeeds(["lfs", "version"]);

/** Uploads the LFS content of a push. Call before the refs are sent, so that no pointer arrives without its content. */
export async function sendLfs(
  repo: Repo,
  remote: string,
  tips: readonly string[],
  known: readonly string[],
): Promise<void> {
  for (const tip of tips) {
    if (!(await usesLfs(repo, tip)) || !(await hasNewPointers(repo, tip, known))) continue;
    if (!(await isInstalled(repo))) {
      const message = "the work has files in Git LFS, and git-lfs is not installed; nothing was sent";
      throw new CheckpointError("no-lfs", message, "install git-lfs, then push again");
    }
    await callRemote(repo, { remote, verb: "send LFS content to", args: ["lfs", "push", remote, tip] });
  }
}

export async function fetchLfs(repo: Repo, remote: string, commit: string): Promise<void> {
  if (!(await usesLfs(repo, commit))) return;
  if (await isInstalled(repo))
    await callRemote(repo, {
      remote,
      verb: "fetch LFS content from",
      args: ["lfs", "fetch", remote, commit],
    });
  else repo.warn("the work has files in Git LFS; until git-lfs is installed, they are only pointers");
}
