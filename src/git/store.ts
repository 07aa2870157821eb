// What the files of a git folder tell without starting git.
import { join } from "node:path";
import { attempt } from "../errors.js";
import { namesIn, readIfPresent, statIfPresent } from "../os/files.js";
import { signatureOfAll } from "../os/stat-cache.js";
import type { Discovery } from "./discovery.js";
import type { Store } from "./reader.js";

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

/** For the refs that every snapshot looks for, and that are usually not there. */
function lacksRef({ gitDir, commonDir }: Discovery, name: string): boolean {
  const home = /^refs\/checkpoint[a-z-]*$/.test(name) ? commonDir : /^[A-Z_]+_HEAD$/.test(name) && gitDir;
  if (!home || statIfPresent(`${home}/${name}`) || statIfPresent(`${commonDir}/reftable`)) return false;
  // In this order, because git packs a ref before it removes its file.
  const packed = `${commonDir}/packed-refs`;
  const size = home === commonDir ? statIfPresent(packed)?.size : undefined;
  return size === undefined || (size < MOST_PACKED_BYTES && !readIfPresent(packed)?.includes(` ${name}\n`));
}

export const storeOf = (discovery: Discovery): Store => ({
  state: () => stateOfObjects(discovery),
  lacks: (name) => attempt(() => lacksRef(discovery, name)) ?? false,
});
