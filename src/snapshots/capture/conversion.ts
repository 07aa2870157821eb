// What line-ending rules and filters would do to a file on its way into git, and out again.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../../git/config.js";
import { isRepository } from "../../git/places.js";
import type { Repo } from "../../git/repo.js";
import { emptyIndexFile } from "../../git/side-paths.js";
import { joinNul } from "../../os/bytes.js";
import { foldersAbove, joinPath } from "../../os/paths.js";
import { NATIVE_LINE_ENDING } from "../../os/platform.js";
import type { Disk } from "./disk.js";
import { personalFile } from "./settings.js";

export interface Conversion {
  /** `auto` leaves binary files alone, and files that were committed with CRLF. */
  endings: "text" | "auto" | undefined;
  checkoutWritesCrlf: boolean;
  filter: string | undefined;
  /** A filter, `ident` or an encoding: only git knows the result. */
  opaque: boolean;
  /** Equal for two conversions that give the same result. */
  key: string;
}

type Attributes = Record<string, string | undefined>;

function conversionOf(attributes: Attributes, config: Config): Conversion | undefined {
  const given = (name: string): string | undefined =>
    attributes[name] === "unset" ? undefined : attributes[name];
  const autocrlf =
    config.get("core.autocrlf")?.toLowerCase() === "input" ? "input" : config.flag("core.autocrlf", false);
  const text = attributes.text ?? attributes.crlf ?? (given("eol") ? "set" : autocrlf ? "auto" : "unset");
  const endings = text === "unset" ? undefined : text === "auto" ? "auto" : "text";
  const configured =
    autocrlf === true
      ? "crlf"
      : autocrlf
        ? "lf"
        : config.get("core.eol")?.toLowerCase().replace("native", NATIVE_LINE_ENDING);
  const checkoutWritesCrlf =
    endings !== undefined &&
    text !== "input" &&
    (given("eol") ?? configured ?? NATIVE_LINE_ENDING) === "crlf";
  const filter = given("filter");
  const others = [filter, given("ident"), given("working-tree-encoding")];
  const opaque = others.some(Boolean);
  if (!endings && !opaque) return undefined;
  const commands = filter ? ["clean", "process"].map((name) => config.get(`filter.${filter}.${name}`)) : [];
  return {
    endings,
    checkoutWritesCrlf,
    filter,
    opaque,
    key: [endings, checkoutWritesCrlf, ...others, ...commands].join(),
  };
}

/**
 * Whether any attributes file could apply to these paths. Most repositories have none, and looking is cheaper than
 * asking git.
 */
function mayHaveAttributes(repo: Repo, disk: Disk, paths: readonly string[]): boolean {
  // The git folder of a place without a repository overrides every conversion.
  if (!isRepository(repo)) return false;
  const outside = [
    join(repo.commonDir, "info", "attributes"),
    personalFile(repo, "core.attributesFile", "attributes"),
    ...repo.discovery.systemFolders.map((folder) => join(folder, "gitattributes")),
  ];
  const folders = ["", ...foldersAbove(paths)];
  return (
    outside.some((file) => existsSync(file)) ||
    folders.some((folder) => disk.peek(joinPath(folder, ".gitattributes")))
  );
}

/** False if git is sure to take these paths as they are, going by the attributes on disk. Starts no process. */
export const mayConvert = (repo: Repo, disk: Disk, paths: readonly string[]): boolean =>
  conversionOf({}, repo.config) !== undefined || mayHaveAttributes(repo, disk, paths);

async function attributesOf(repo: Repo, paths: readonly string[]): Promise<Map<string, Attributes>> {
  // Git would load the whole index only to look for attributes that are not on disk.
  const env = { GIT_INDEX_FILE: emptyIndexFile(repo), GIT_FLUSH: "0" };
  const fields = await repo.git.fields(["check-attr --all --stdin -z"], {
    env,
    input: joinNul(paths),
  });
  const attributes = new Map<string, Attributes>();
  for (let at = 0; at < fields.length; at += 3) {
    attributes.set(fields[at]!, { ...attributes.get(fields[at]!), [fields[at + 1]!]: fields[at + 2] });
  }
  return attributes;
}

/** The conversion that git applies to each path. Those that it stores and writes as they are, are left out. */
export async function conversionsOf(
  repo: Repo,
  disk: Disk,
  paths: readonly string[],
): Promise<Map<string, Conversion>> {
  const attributes =
    paths.length > 0 && mayHaveAttributes(repo, disk, paths) ? await attributesOf(repo, paths) : undefined;
  const usual = conversionOf({}, repo.config);
  const conversions = new Map<string, Conversion>();
  for (const path of paths) {
    const own = attributes?.get(path);
    const conversion = own ? conversionOf(own, repo.config) : usual;
    if (conversion) conversions.set(path, conversion);
  }
  return conversions;
}

/** Whether a checkout of the converted file would write these same bytes. When in doubt, no. */
export function survivesCheckout(content: Buffer, conversion: Conversion): boolean {
  if (conversion.opaque) return false;
  const text = content.toString("latin1");
  return conversion.checkoutWritesCrlf ? !/(?<!\r)\n|\r(?!\n)/.test(text) : !text.includes("\r\n");
}
