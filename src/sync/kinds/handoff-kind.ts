// How a handoff's ref is checked and merged. Its files are only written by `take`.
import { posix } from "node:path";
import { Mode } from "../../git/objects.js";
import { readHead } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { mergeHandoffs } from "../../handoff/merge.js";
import { handoffRef, HANDOFF_REFS } from "../../sessions/session.js";
import { parseHandoff, type Handoff } from "../../handoff/record.js";
import { looksLikeDotGit, parentOf } from "../../os/paths.js";
import { latestRecord } from "../../sessions/catalog.js";
import { isConflictCopy } from "../../sessions/merge/folders.js";
import { isInNoteHome } from "../../sessions/merge/homes.js";
import { shellWord } from "../../text/words.js";
import { inspectTree, refusal, type TreeRules } from "../inspect.js";
import { otherOrigin, type FetchedRef, type RefKind } from "./kind.js";
import { fetchDifferences, fetchTrees, isPartialClone } from "../partial.js";
import { BRANCH_REFS } from "../remote-refs.js";

const BRANCH: TreeRules = { maxEntries: 2_000_000 };
const MAX_LINK_BYTES = 4096;

function leavesProject(path: string, target: string): boolean {
  // Whoever takes the handoff may be on Windows.
  const place = posix.join(parentOf(path), target.replaceAll("\\", "/"));
  return /^([/\\]|[a-z]:)/i.test(target) || place.split("/")[0] === ".." || looksLikeDotGit(target);
}

const workRules = (repo: Repo): TreeRules => ({
  maxEntries: 200_000,
  files: {
    maxBytes: 4 * 2 ** 30,
    async objection(path, { mode, oid }, size) {
      if (isInNoteHome(path)) return "is in a note folder";
      const isUnsafe =
        mode === Mode.link &&
        (size > MAX_LINK_BYTES || leavesProject(path, (await repo.objects.content(oid)).toString()));
      return isUnsafe ? "is a link that leads out of the project" : undefined;
    },
  },
});

export async function handoffAt(repo: Repo, oid: string): Promise<Handoff> {
  const commit = await repo.objects.commit(oid);
  const handoff = commit && parseHandoff(commit);
  if (!handoff) throw refusal("not-a-handoff", `${oid.slice(0, 12)} is not a commit of a handoff`);
  return handoff;
}

const branchTree = async (repo: Repo, { head }: Handoff): Promise<string> =>
  (await repo.objects.commit(head))!.tree;

export function inspectWork(repo: Repo, handoff: Handoff): Promise<void> {
  return branchTree(repo, handoff).then((base) =>
    inspectTree(repo, handoff.commit.tree, base, workRules(repo)),
  );
}

async function isBranchName(repo: Repo, name: string): Promise<boolean> {
  if (/^-|^(HEAD|@)$|\0/.test(name)) return false;
  return await repo.git.succeeds(["check-ref-format", BRANCH_REFS + name]);
}

async function check(repo: Repo, arrival: FetchedRef): Promise<void> {
  const { remote, ref, id, theirs, ours } = arrival;
  const handoff = await handoffAt(repo, theirs);
  if (handoffRef(handoff.session) !== ref)
    throw refusal("not-a-handoff", `it holds another handoff, ${handoff.session}`);
  if (!(await isBranchName(repo, handoff.branch)))
    throw refusal("not-a-handoff", `"${handoff.branch}" cannot be a branch's name`);
  const session = await latestRecord(repo, id);
  if (!session) throw refusal("not-a-handoff", "its session is missing or was refused");
  if (session.facts.origin !== handoff.origin)
    throw otherOrigin(arrival, "its session has to be pulled first");
  if (ours && (await handoffAt(repo, ours)).origin !== handoff.origin)
    throw otherOrigin(
      arrival,
      `take your own work, run \`git update-ref -d ${shellWord(ref)}\`, then pull again`,
    );
  const isPartial = await isPartialClone(repo, remote);
  if (isPartial) await fetchTrees(repo, remote, theirs);
  if (isPartial) await fetchTrees(repo, remote, handoff.head);
  const base = await branchTree(repo, handoff);
  await inspectTree(repo, base, (await readHead(repo)).tree, BRANCH);
  if (isPartial) {
    await inspectTree(repo, handoff.commit.tree, base, { maxEntries: workRules(repo).maxEntries });
    await fetchDifferences(repo, remote, base, handoff.commit.tree);
  }
  await inspectWork(repo, handoff);
}

export const HANDOFF_KIND: RefKind = {
  namespace: HANDOFF_REFS,
  check,
  async merge(writer, ours, theirs) {
    return mergeHandoffs(writer, await handoffAt(writer.repo, ours), await handoffAt(writer.repo, theirs));
  },
  async conflicts(repo, oid) {
    const handoff = await handoffAt(repo, oid);
    const work = await repo.objects.diff(await branchTree(repo, handoff), handoff.commit.tree);
    return work.filter(({ path, after }) => after && isConflictCopy(path)).map(({ path }) => path);
  },
};
