import { CheckpointError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import type { Rules } from "./rules.js";

export const RULES_FILE = ".checkpoint.yaml";

/** `.yml` and any letter case count too, so that rules under such a name are not silently ignored. */
export const isRulesFile = (path: string): boolean => /^\.checkpoint\.ya?ml$/i.test(path);

/** The rules files of a commit. Its tree is read, so that a file whose blob is missing is not taken for none. */
export async function rulesFilesAt(
  repo: Repo,
  revision: string = "HEAD",
): Promise<{ name: string; oid: string }[]> {
  const tree = await repo.objects.tree((await repo.objects.commit(`${revision}^{commit}`))?.tree);
  return tree
    .names()
    .filter(isRulesFile)
    .map((name) => ({ name, oid: tree.get(name)!.oid }));
}

export async function readRules(repo: Repo, files: readonly { name: string; oid: string }[]): Promise<Rules> {
  const [file, other] = files;
  if (!file) return {};
  if (other)
    throw new CheckpointError(
      "bad-rules",
      `there are rules in both ${file.name} and ${other.name}`,
      `keep them all in ${RULES_FILE}, and remove the other file`,
    );
  const [{ parseRules }, content] = await Promise.all([import("./rules.js"), repo.objects.content(file.oid)]);
  return parseRules(file.name, content);
}

/**
 * Reads the rules from a commit, so that an uncommitted edit cannot switch them off. A project without rules loads
 * no parser.
 */
export async function rulesAt(repo: Repo, revision: string = "HEAD"): Promise<Rules> {
  return readRules(repo, await rulesFilesAt(repo, revision));
}

/**
 * Like `rulesFilesAt`, for a commit that is being pushed. A partial clone may lack the files of a commit that it only
 * passes on.
 */
export async function pushedRulesFiles(repo: Repo, commit: string): Promise<{ name: string; oid: string }[]> {
  try {
    const files = await rulesFilesAt(repo, commit);
    for (const { oid } of files) await repo.objects.content(oid);
    return files;
  } catch (error) {
    const args = ["config --get-regexp", "^remote\\..*\\.partialclonefilter$"];
    if ((await repo.git.lines(args, { accept: [1] })).length > 0) return [];
    throw error;
  }
}
