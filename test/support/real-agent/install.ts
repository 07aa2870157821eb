import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../../../src/text/words.js";
import { AGENTS, type AgentName } from "./agents.js";

const CACHE = join(import.meta.dirname, "../../../node_modules/.cache/real-agent");

/** An install is moved into place whole, so that one that broke off is never used. */
function once(name: string, install: (draft: string) => void): string {
  const folder = join(CACHE, name);
  if (existsSync(folder)) return folder;
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(`${folder}-draft-`);
  try {
    install(draft);
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}

/** Ours if it is new enough, and otherwise conda-forge's. */
function nodeFrom(major: number): string {
  if (parseInt(process.versions.node) >= major) return process.execPath;
  const folder = once(`node-${major}`, (draft) =>
    execFileSync("micromamba", [
      "create",
      "-qy",
      "-p",
      join(draft, "env"),
      "-c",
      "conda-forge",
      `nodejs=${major}`,
    ]),
  );
  return join(folder, "env/bin/node");
}

/** The agent's program. */
export function installed(name: AgentName): string {
  const { package: packageName, version, bin = `.bin/${name}`, node } = AGENTS[name];
  const folder = once(`${name}-${version}`, (draft) => {
    const options = ["--prefix", draft, "--no-audit", "--no-fund", "--loglevel=error"];
    execFileSync("npm", ["install", ...options, `${packageName}@${version}`], { cwd: draft });
    if (node) {
      const script = `#!/bin/sh\nexec ${shellWord(nodeFrom(node))} "\${0%/*}/node_modules/${bin}" "$@"\n`;
      writeFileSync(join(draft, name), script, { mode: 0o755 });
    }
  });
  return node ? join(folder, name) : join(folder, "node_modules", bin);
}
