// What the files of a git folder tell without starting git.
import { join } from "node:path";
import { attempt } from "../../errors.js";
import { namesIn, readIfPresent, statIfPresent } from "../../os/files.js";
import { signatureOfAll } from "../../os/stat-cache.js";
import type { Discovery } from "../discovery.js";
import type { Store } from "../reader.js";

/** Git searches a longer list faster. */
const MOST_PACKED_BYTES = 100_000;

/**
 * What a running git has read once and for all. It looks at refs and loose objects anew each time, but would go on reading
 * from a pack that has been deleted. Nothing if it is too soon to tell.
 */
function stateOfObjects({ root, commonDir }: Discovery): string | undefined {
  // It knows nothing of the packs in a store that this one borrows from.
  if (statIfPresent(join(commonDir, "objects/info/alternates"))) return undefined;
  const files = ["objects/pack", "config", "shallow"].map((name) => statIfPresent(join(commonDir, name)));
  const signature = signatureOfAll(files, Date.now());
  return signature && [statIfPresent(root)?.ino, namesIn(join(commonDir, "objects/pack")), signature].join();
}

/**
 * The names of the refs that start with `prefix`, up to their next slash, and of the folders of refs that do. Nothing if
 * git has to be asked.
 */
export function refNamesAt(commonDir: string, prefix: string): string[] | undefined {
  const folder = prefix.slice(0, prefix.lastIndexOf("/") + 1);
  // In this order, because git packs a ref before it removes its file.
  const loose = namesIn(`${commonDir}/${folder}`).map((name) => folder + name);
  const size = statIfPresent(`${commonDir}/packed-refs`)?.size ?? 0;
  if (size > MOST_PACKED_BYTES || statIfPresent(`${commonDir}/reftable`)) return undefined;
  const packed =
    size > 0
      ? String(readIfPresent(`${commonDir}/packed-refs`))
          .split(` ${prefix}`)
          .slice(1)
      : [];
  const names = [...loose, ...packed.map((rest) => prefix + /^[^/\n]*/.exec(rest)![0])];
  return [...new Set(names.filter((name) => name.startsWith(prefix) && !name.endsWith(".lock")))].sort();
}

/** For the refs that every snapshot looks for, and that are usually not there. */
function lacksRef({ gitDir, commonDir }: Discovery, name: string): boolean {
  if (/^[A-Z_]+_HEAD$/.test(name))
    return !statIfPresent(`${gitDir}/${name}`) && !statIfPresent(`${commonDir}/reftable`);
  if (!/^refs\/checkpoint[a-z-]*$/.test(name) || statIfPresent(`${commonDir}/${name}`)) return false;
  return refNamesAt(commonDir, name)?.includes(name) === false;
}

export const storeOf = (discovery: Discovery): Store => ({
  state: () => stateOfObjects(discovery),
  lacks: (name) => attempt(() => lacksRef(discovery, name)) ?? false,
});
