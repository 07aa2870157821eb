// Tells which files were ignored when a snapshot was taken. It lacks those although they may have existed, so a
// rollback must not remove them.
import type { Ignore } from "ignore";
import { isRegular } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { fileAt } from "../../git/trees.js";
import { toByteText } from "../../os/bytes.js";
import { ancestorsOf, joinPath } from "../../os/paths.js";

/** Rewrites a line of `<folder>/.gitignore` to mean the same from the top of the worktree. */
function fromTop(folder: string, line: string): string {
  const negation = line.startsWith("!") ? "!" : "";
  const pattern = line.slice(negation.length);
  if (folder === "" || line.startsWith("#") || pattern.trim() === "") return line;
  const anchored = pattern.trimEnd().slice(0, -1).includes("/");
  const literalFolder = toByteText(folder).replace(/[\\*?[\]]/g, "\\$&");
  return `${negation}/${literalFolder}/${anchored ? pattern.replace(/^\//, "") : `**/${pattern}`}`;
}

/** Those of `paths` that the `.gitignore` files in `tree`, together with `excludes`, ignore. */
export async function ignoredBy(
  repo: Repo,
  tree: string,
  excludes: readonly string[],
  paths: readonly string[],
): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  const { default: ignore } = await import("ignore");
  const ignorecase = repo.config.flag("core.ignoreCase", false);
  const newRules = (): Ignore => ignore({ ignorecase, allowRelativePaths: true });
  const rulesByFolder = new Map<string, Ignore>();
  const ignored = new Set<string>();
  for (const path of paths) {
    let rules = rulesByFolder.get("") ?? newRules().add(excludes.map(toByteText));
    for (const folder of ["", ...ancestorsOf(path)]) {
      const file = rulesByFolder.has(folder)
        ? undefined
        : await fileAt(repo.objects, tree, joinPath(folder, ".gitignore"));
      if (file && isRegular(file.mode)) {
        const lines = (await repo.objects.content(file.oid))
          .toString("latin1")
          .replace(/^\xef\xbb\xbf/, "")
          .split(/\r?\n/);
        rules = newRules()
          .add(rules)
          .add(lines.map((line) => fromTop(folder, line)));
      }
      rules = rulesByFolder.get(folder) ?? rules;
      rulesByFolder.set(folder, rules);
    }
    if (rules.ignores(toByteText(path))) ignored.add(path);
  }
  return ignored;
}
