import type { Repo } from "../../git/repo.js";
import { Git } from "../../git/run.js";

/** Git with the user's real settings. `repo.git` has every hook switched off. */
export const userGit = (repo: Repo): Git => new Git(repo.git.binary, repo.root, repo.env);

/** The repository's own settings, by key. */
export async function localSettings(repo: Repo): Promise<Map<string, string>> {
  const { stdout } = await repo.git.run(["config --local -z --list"]);
  const records = stdout.toString().matchAll(/([^\0\n]+)\n([^\0]*)\0/g);
  return new Map([...records].map(([, key, value]) => [key!, value!]));
}
