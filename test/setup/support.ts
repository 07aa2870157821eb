import { join } from "node:path";
import { makeRepo, PROJECT } from "../support/sandbox.js";

export const ALL_AGENTS = ["claude", "codex", "gemini", "cursor"].flatMap((name) => ["--agent", name]);

export const packageBin = (name) => join(PROJECT, "node_modules/.bin", name);
export const script = (content) => ({ content, mode: 0o755 });
export const project = (files = {}) => makeRepo({ "a.txt": "one\n", ...files });

/** All that `init` may touch. */
export const everything = (repo) => ({
  files: repo.files(),
  folders: repo.sh("find . -name .git -prune -o -type d -print | sort; ls -d .git/hooks*"),
  hooks: repo.files(".git/hooks"),
  info: repo.files(".git/info"),
  config: repo.read(".git/config"),
});

/** Commits a change, and says whether a hook took a snapshot of it. */
export function commitIsSaved(repo) {
  const content = `${Math.random()}\n`;
  repo.commit({ "a.txt": content });
  return repo.exec("git", ["show", "refs/checkpoints:a.txt"]).stdout === content;
}

export const problems = (repo) =>
  JSON.parse(repo.cli("doctor", "--json").stdout)
    .checks.flatMap(({ findings }) => findings)
    .filter(({ status }) => status !== "ok")
    .map(({ message }) => message)
    .join("\n");
