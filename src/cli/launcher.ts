#!/usr/bin/env node
// The installed program. It is built as CommonJS, where `require` and `__dirname` exist.
import { recordedPathOf } from "../os/platform.js";
import { findBytecode, renewBytecode } from "./bytecode.js";
import { runBundle } from "./chunks.js";

const OLDEST_NODE = [20, 19] as const;

function start(): void {
  // A server would hold the bytecode of all that it never runs, which is 13 MB.
  const bytecodeFolder = process.argv[2] === "mcp" ? undefined : findBytecode(__dirname);
  // Hooks run most often and come with `init`. Other commands leave the cache alone.
  if (!bytecodeFolder && process.argv[2] === "hook") process.once("exit", () => renewBytecode(__dirname));
  runBundle(__dirname, bytecodeFolder, require);
}

/** An agent or an editor may put another Node first. What they start goes on under the one that ran `init`. */
function startUnderNewerNode(): void {
  const node = /^(hook|mcp)$/.test(process.argv[2] ?? "") ? recordedPathOf(process.env, "node") : undefined;
  // An import would cost every start its time.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { spawnSync } = require("child_process") as typeof import("node:child_process");
  const run =
    node && node !== process.execPath
      ? spawnSync(node, process.argv.slice(1), { stdio: "inherit" })
      : undefined;
  if (!run || run.error)
    console.error(
      `error: git checkpoint needs Node ${OLDEST_NODE.join(".")} or later, and this is ${process.versions.node}`,
    );
  process.exitCode = run?.status ?? 1;
}

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major > OLDEST_NODE[0] || (major === OLDEST_NODE[0] && minor >= OLDEST_NODE[1])) start();
else startUnderNewerNode();
