// The ignore rules as they were in an earlier state. Git can only apply those that are on disk.
import type { Ignore } from "ignore";
import { isRegular } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { toByteText } from "../../os/bytes.js";
import { joinPath, parentOf } from "../../os/paths.js";
import { remembered } from "../../text/maps.js";
import type { Details } from "../format/details.js";

/** Rewrites a line of `<folder>/.gitignore` to mean the same from the top of the worktree. */
function fromTop(folder: string, line: string): string {
  const negation = line.startsWith("!") ? "!" : "";
  const pattern = line.slice(negation.length);
  if (folder === "" || line.startsWith("#") || pattern.trim() === "") return line;
  const anchored = pattern.trimEnd().slice(0, -1).includes("/");
  const literalFolder = toByteText(folder).replace(/[\\*?[\]]/g, "\\$&");
  return `${negation}/${literalFolder}/${anchored ? pattern.replace(/^\//, "") : `**/${pattern}`}`;
}

export const ruleLines = (bytes: Buffer): string[] =>
  bytes
    .toString("latin1")
    .replace(/^\xef\xbb\xbf/, "")
    .split(/\r?\n/);

export class IgnoreRules {
  private readonly byFolder = new Map<string, Promise<Ignore>>();

  constructor(
    private readonly repo: Repo,
    private readonly tree: string,
    private readonly details: Pick<Details, "excludes" | "ignoredRules">,
  ) {}

  async ignores(path: string): Promise<boolean> {
    return (await this.rulesIn(parentOf(path))).ignores(toByteText(path));
  }

  private rulesIn(folder: string): Promise<Ignore> {
    return remembered(this.byFolder, folder, () => this.read(folder));
  }

  private async read(folder: string): Promise<Ignore> {
    const { repo, details } = this;
    const { default: ignore } = await import("ignore");
    const options = { ignorecase: repo.config.flag("core.ignoreCase", false), allowRelativePaths: true };
    const outer =
      folder === ""
        ? ignore(options).add(details.excludes.map(toByteText))
        : await this.rulesIn(parentOf(folder));
    const path = joinPath(folder, ".gitignore");
    const file = await repo.objects.fileAt(this.tree, path);
    const lines =
      file && isRegular(file.mode)
        ? ruleLines(await repo.objects.content(file.oid))
        : details.ignoredRules.find((rules) => rules.path === path)?.patterns;
    return lines
      ? ignore(options)
          .add(outer)
          .add(lines.map((line) => fromTop(folder, line)))
      : outer;
  }
}

/** Those of `paths` that the `.gitignore` files in `tree`, together with `excludes`, ignore. */
export async function ignoredBy(
  repo: Repo,
  tree: string,
  excludes: string[],
  paths: readonly string[],
): Promise<Set<string>> {
  const rules = new IgnoreRules(repo, tree, { excludes, ignoredRules: [] });
  const ignored = new Set<string>();
  for (const path of paths) if (await rules.ignores(path)) ignored.add(path);
  return ignored;
}
