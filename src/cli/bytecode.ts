// V8's bytecode for the bundle's chunks. It fits one build of this program on one build of Node, so the package
// holds none: `init` writes it to the user's cache folder, and a build from source writes it beside the bundle.
import { lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";
import { attempt } from "../errors.js";
import { cacheFolder, childPath, isUsersOwn, NODE_BUILD } from "../os/platform.js";
import { restoreHeapFlags } from "./heap.js";

const LAUNCHER = "git-checkpoint.cjs";
const CHECKSUM_BYTES = 4;
const FOLDER_NAME = /^v\d.*-[0-9a-f]{8}$/;
const KEEP_MS = 30 * 24 * 60 * 60 * 1000;

/** `main.cjs` names the other chunks by their hashes, so it changes whenever one of them does. */
function folderName(bundle: string): string {
  const build = crc32(readFileSync(childPath(bundle, "main.cjs")), crc32(process.execPath));
  return `${NODE_BUILD}-${build.toString(16).padStart(8, "0")}`;
}

export const builtFolder = (bundle: string): string => join(bundle, "bytecode", folderName(bundle));

function userFolder(bundle: string): string | undefined {
  const cache = cacheFolder(process.env);
  return cache && join(cache, "git-checkpoint", folderName(bundle));
}

/** Bytecode is a program, so another user's is never run. */
function isOurs(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  return stats !== undefined && stats.isDirectory() && isUsersOwn(stats);
}

/** The folder with the bytecode for this bundle and this Node, if there is one. */
export function findBytecode(bundle: string): string | undefined {
  return attempt(() => {
    const built = builtFolder(bundle);
    if (statSync(built, { throwIfNoEntry: false })) return built;
    const cached = userFolder(bundle);
    return cached && isOurs(cached) ? cached : undefined;
  });
}

export function chunkScript(source: Buffer, filename: string, cachedData?: Buffer): Script {
  const code = `(function (exports, require, module, __filename, __dirname) {${source.toString()}\n})`;
  return new Script(code, { filename, cachedData });
}

/** V8 checks its own version and flags, but only the length of the source, and nothing of the bytecode itself. */
const checksum = (source: Buffer, bytecode: Buffer): number => crc32(bytecode, crc32(source));

/** A chunk's bytecode, unless it is missing, damaged, half written or made from another source. */
export function readBytecode(folder: string, chunk: string, source: Buffer): Buffer | undefined {
  return attempt(() => {
    const stored = readFileSync(childPath(folder, `${chunk}.bin`));
    const bytecode = stored.subarray(0, -CHECKSUM_BYTES);
    return stored.readUInt32LE(bytecode.length) === checksum(source, bytecode) ? bytecode : undefined;
  });
}

export function writeBytecode(bundle: string, folder: string): void {
  // Not an import, which every start would pay for.
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  restoreHeapFlags();
  for (const chunk of readdirSync(bundle).filter((name) => name.endsWith(".cjs") && name !== LAUNCHER)) {
    const source = readFileSync(join(bundle, chunk));
    // V8 normally compiles a function at its first call, which would leave nearly all of them out. Under its
    // full path, a chunk that this process has loaded would not be compiled again.
    setFlagsFromString("--no-lazy");
    const script = chunkScript(source, chunk);
    setFlagsFromString("--lazy");
    const bytecode = script.createCachedData();
    const trailer = Buffer.alloc(CHECKSUM_BYTES);
    trailer.writeUInt32LE(checksum(source, bytecode));
    writeFileSync(join(folder, `${chunk}.bin`), Buffer.concat([bytecode, trailer]));
  }
}

/** Other folders go by age, because several versions of Node can be in use side by side. */
function fill(bundle: string, folder: string): void {
  writeBytecode(bundle, folder);
  for (const name of readdirSync(dirname(folder))) {
    const other = join(dirname(folder), name);
    if (other !== folder && FOLDER_NAME.test(name) && Date.now() - lstatSync(other).mtimeMs > KEEP_MS)
      rmSync(other, { recursive: true, force: true });
  }
}

/** Writes the running bundle's bytecode to the user's cache, unless the build left some that fits. */
export function cacheBytecode(): void {
  attempt(() => {
    const bundle = dirname(fileURLToPath(import.meta.url));
    const folder = userFolder(bundle);
    if (!folder || findBytecode(bundle) === builtFolder(bundle)) return;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (isOurs(folder)) fill(bundle, folder);
  });
}

/** Brings the cache that `init` made up to date, after an upgrade of Node or of this package. */
export function renewBytecode(bundle: string): void {
  attempt(() => {
    const folder = userFolder(bundle);
    if (!folder || !isOurs(dirname(folder))) return;
    // This fails for all but one of the processes that get here at once.
    mkdirSync(folder, { mode: 0o700 });
    fill(bundle, folder);
  });
}
