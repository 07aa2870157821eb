import type { Repo } from "../git/repo.js";
import type { Rules } from "./rules.js";

export const RULES_FILE = ".checkpoint.yaml";

/** Always from a commit, so that an unsaved edit cannot switch them off. A project without any loads no parser. */
export async function rulesAt(repo: Repo, revision: string = "HEAD"): Promise<Rules> {
  const file = await repo.objects.read(`${revision}:${RULES_FILE}`);
  return file ? (await import("./rules.js")).parseRules(RULES_FILE, file.content) : {};
}
