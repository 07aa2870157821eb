// Loads the bundle's chunks with the bytecode that the build left beside them, which spares a fifth of a
// save's time. V8 refuses bytecode from another version of itself, and then compiles the source as usual.
import { existsSync, readFileSync } from "node:fs";
import { dirname, sep } from "node:path";
import { Script } from "node:vm";

type Require = (id: string) => unknown;
type Chunk = (exports: object, require: Require, module: object, filename: string, dirname: string) => void;

export const compiledFile = (chunk: string): string => `${chunk}.${process.arch}-${process.version}.bin`;

export function chunkScript(file: string, cachedData?: Buffer): Script {
  const source = `(function (exports, require, module, __filename, __dirname) {${readFileSync(file, "utf8")}\n})`;
  return new Script(source, { filename: file, cachedData });
}

const loaded = new Map<string, { exports: object }>();

export function loadChunk(file: string, requireOther: Require): object {
  const known = loaded.get(file);
  if (known) return known.exports;
  const module = { exports: {} };
  loaded.set(file, module);
  const compiled = compiledFile(file);
  const chunk = chunkScript(
    file,
    existsSync(compiled) ? readFileSync(compiled) : undefined,
  ).runInThisContext() as Chunk;
  // Not `join`: enough calls of it wake V8's optimiser, which costs more than it saves in so short a process.
  const require: Require = (id) =>
    /^\.\/[^/]+\.cjs$/.test(id)
      ? loadChunk(dirname(file) + sep + id.slice(2), requireOther)
      : requireOther(id);
  chunk(module.exports, require, module, file, dirname(file));
  return module.exports;
}
