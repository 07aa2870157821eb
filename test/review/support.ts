import { chmodSync } from "node:fs";
import { Agent, numbered, withAgent } from "../support/agent.js";
import { CLI } from "../support/sandbox.js";

/** A turn that changes two lines of `a`, far apart, and adds `x`. */
export async function threeHunks() {
  const { repo, agent } = withAgent({ a: numbered() });
  await agent.turn("Edit", { a: numbered({ 2: "first", 18: "second" }), x: "x\n" });
  const { id, hunks } = repo.json("show");
  return { repo, agent, id, hunks };
}

export const hunkFlags = (hunks) => hunks.flatMap(({ id }) => ["--hunk", id]);

/** Runs a command with these answers on its standard input. */
export const answering = (repo, answers, ...args) =>
  repo.exec(process.execPath, [CLI, ...args], { input: answers.map((answer) => `${answer}\n`).join("") });

export function secondWorktree(repo, name = "other") {
  repo.git("worktree", "add", "-q", "-b", name, `../${name}`);
  const other = repo.at(`../${name}`);
  return { other, rival: new Agent(other, name, "codex") };
}

/** For Codex, whose edits are shell commands here. */
export const writes = (path, content) => `printf '${content.replaceAll("\n", "\\n")}' > ${path}`;

const crlf = (text) => text.replaceAll("\n", "\r\n");
const [OLD, NEW, HALF] = [{}, { 2: "first", 18: "second" }, { 18: "second" }].map(numbered);

/** Each kind of change: the project, what the turn runs, and the file once its first hunk is gone. */
export const KINDS = {
  "a rename with an edit": {
    files: { a: OLD },
    run: "mv a b && sed -i 's/^line 18$/second/' b",
    hunks: 2,
    half: { a: `644 ${HALF}` },
  },
  "a mode with an edit": {
    files: { a: OLD },
    run: "chmod +x a && sed -i 's/^line 18$/second/' a",
    hunks: 2,
    half: { a: `644 ${HALF}` },
  },
  "a link and a binary file": {
    files: { a: { link: "one" }, b: Buffer.from([0, 1]) },
    run: "ln -sfn two a && printf '\\0\\2' > b",
    hunks: 2,
    half: { a: "link one", b: "644 \0\x02" },
  },
  "CRLF that git keeps": {
    files: { a: crlf(OLD) },
    run: "sed -i 's/^line 2\r/first\r/; s/^line 18/second/' a",
    hunks: 2,
    half: { a: `644 ${crlf(HALF)}` },
  },
  "CRLF that git converts": {
    files: { ".gitattributes": "a text eol=crlf\n", a: crlf(OLD) },
    run: "sed -i 's/^line 2\r/first\r/; s/^line 18/second/' a",
    hunks: 2,
    half: { a: `644 ${crlf(HALF)}` },
  },
  "a clean filter": {
    config: { "filter.zip.clean": "gzip -n", "filter.zip.smudge": "gzip -d" },
    files: { ".gitattributes": "a filter=zip\n", a: OLD },
    run: `printf '${NEW.replaceAll("\n", "\\n")}' > a`,
    hunks: 2,
    half: { a: `644 ${HALF}` },
  },
  "no newline at the end, and bytes that are not UTF-8": {
    files: { a: Buffer.from(`\xff\n${OLD}end`, "latin1") },
    run: "LC_ALL=C sed -i 's/^line 2$/first/; s/^end$/\\xe9/' a",
    hunks: 2,
    half: { a: `644 \xff\n${OLD}\xe9` },
  },
};

export async function turnOfKind({ files, run, config = {} }) {
  const { repo, agent } = withAgent({ base: "base\n" });
  for (const [key, value] of Object.entries(config)) repo.git("config", key, value);
  repo.commit(files);
  const before = repo.files();
  await agent.turn("Change it", run);
  return { ...repo.json("show"), repo, agent, before, after: repo.files() };
}

export function withHook(repo, name, script) {
  repo.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(repo.path(`.git/hooks/${name}`), 0o755);
}
