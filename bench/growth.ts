// What ten times the input costs, in time and memory. It needs no download.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { markdownTable } from "../scripts/reference.js";
import { Exit } from "../src/gates/storage/ledger.js";
import { ratio, timeAndMemory, type Contender } from "./measure.js";
import { HOME, sh, TOOL } from "./setup.js";

const SMALL = Number(process.env.BENCH_ITEMS ?? 500);
const POLICY = 'policy:\n  - { on: commit, paths: ["data/**"], reason: Measure }\n';

function write(cwd: string, path: string, text: string): void {
  mkdirSync(dirname(join(cwd, path)), { recursive: true });
  writeFileSync(join(cwd, path), text);
}

function addFiles(cwd: string, folder: string, amount: number): void {
  for (let at = 0; at < amount; at++) write(cwd, `${folder}/${at}.txt`, `line of file ${at}\n`.repeat(20));
}

function notesFile(cwd: string, field: string, amount: number): string[] {
  const items = Array.from({ length: amount }, (_, at) => `Move table ${at} to the new schema`);
  write(cwd, "../notes.json", JSON.stringify({ goal: "Measure", [field]: items }));
  return ["save", "--from", "../notes.json"];
}

/** Each prepares a repository, and returns the command to time. */
const CASES: Record<string, (cwd: string, amount: number) => { args: string[]; status?: number }> = {
  "Files in `gate open`"(cwd, amount) {
    addFiles(cwd, "data", amount);
    return { args: ["gate", "open", "g", "--reason", "Measure", "--artifact", "data"] };
  },
  "Files in a held commit"(cwd, amount) {
    sh(cwd, [...TOOL, "init"]);
    addFiles(cwd, "data", amount);
    sh(cwd, ["git", "add", "data"]);
    return { args: ["hook", "git", "pre-commit"], status: Exit.pending };
  },
  "Files in `push`"(cwd, amount) {
    sh(cwd, ["git", "init", "-q", "--bare", "../remote"]);
    sh(cwd, ["git", "remote", "add", "origin", "../remote"]);
    sh(cwd, ["git", "push", "-q", "origin", "main"]);
    addFiles(cwd, "data", amount);
    sh(cwd, [...TOOL, "gate", "open", "g", "--reason", "Measure", "--artifact", "data"]);
    return { args: ["push", "--gates"] };
  },
  "TODO items added"(cwd, amount) {
    return { args: notesFile(cwd, "todo", amount) };
  },
  "TODO items done"(cwd, amount) {
    sh(cwd, [...TOOL, ...notesFile(cwd, "todo", amount)]);
    return { args: notesFile(cwd, "done", amount) };
  },
  "Untracked files in `save`"(cwd, amount) {
    addFiles(cwd, "data", amount);
    return { args: ["save"] };
  },
};

function measure(prepare: (typeof CASES)[string], amount: number): [time: number, megabytes: number] {
  const base = join(HOME, "growth");
  const cwd = join(base, "repo");
  rmSync(base, { recursive: true, force: true });
  write(cwd, ".checkpoint.yaml", POLICY);
  sh(cwd, ["git", "init", "-q", "-b", "main"]);
  sh(cwd, ["git", "add", "-A"]);
  sh(cwd, ["git", "commit", "-q", "-m", "Rules"]);
  const { args, status } = prepare(cwd, amount);
  const contender: Contender = { cwd, command: [...TOOL, ...args], status };
  const [time, memory] = timeAndMemory(contender);
  return [time, parseInt(memory)];
}

export function growth(): Promise<string> {
  const rows = Object.entries(CASES).map(([name, prepare]) => {
    const [small, large] = [measure(prepare, SMALL), measure(prepare, SMALL * 10)];
    return [name, ratio(large[0], small[0]), ratio(large[1], small[1])];
  });
  return Promise.resolve(markdownTable([`From ${SMALL} to ${SMALL * 10}`, "Time", "Memory"], rows));
}
