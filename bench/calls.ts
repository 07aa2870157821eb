// What tool calls cost: their hooks, the undo of a long turn, and what they leave in .git.
import { appendFileSync, existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { markdownTable } from "../scripts/reference.js";
import { onAgentEvent } from "../src/actions/hook.js";
import { placeAt } from "../src/git/side-file.js";
import { scheduleUpkeep } from "../src/hooks/upkeep-schedule.js";
import { packingMark } from "../src/setup/upkeep-file.js";
import { editor, medians, ms, ratio, timeOnce, trackedFiles, type Contender } from "./measure.js";
import { ENV, findJj, freshRepository, sh, TOOL, type TreeName } from "./setup.js";

const LONG_TURN = 200;
export const CONVERSATION = "0b8f6c1e-5d0a-4c57-9a43-7e2f1d6b9c30";
export const MANY_CALLS = Number(process.env.BENCH_CALLS ?? 5000);

export const SHELL = {
  tool_name: "Bash",
  tool_use_id: "toolu_1",
  tool_input: { command: "npm run generate" },
};
export const editOf = (file: string): object => ({
  tool_name: "Edit",
  tool_use_id: "toolu_2",
  tool_input: { file_path: file },
});

export const payload = (cwd: string, fields: object): string =>
  JSON.stringify({ session_id: CONVERSATION, cwd, ...fields });

let lines = 0;
export const addLine = (file: string): void =>
  appendFileSync(file, `/* line ${++lines} of ${process.pid} */\n`);

export function sourcesIn(cwd: string): string[] {
  return trackedFiles(cwd)
    .filter((path) => /\.(c|rst)$/.test(path))
    .map((path) => join(cwd, path));
}

/** Does in this process what the hook's own would. */
async function send(cwd: string, event: string, fields: object = {}): Promise<void> {
  await onAgentEvent("claude", event, payload(cwd, fields), { cwd, env: ENV });
  await scheduleUpkeep({ cwd, env: ENV });
}

async function play(cwd: string, call: object, work: () => void): Promise<void> {
  await send(cwd, "PreToolUse", call);
  work();
  await send(cwd, "PostToolUse", call);
}

async function editEach(cwd: string, files: readonly string[]): Promise<void> {
  for (const file of files) await play(cwd, editOf(file), () => addLine(file));
}

/** With hooks on, and a turn begun. */
export async function hookedRepository(tree: TreeName, owner: string): Promise<string> {
  const cwd = freshRepository(tree, owner);
  sh(cwd, [...TOOL, "init"]);
  await send(cwd, "UserPromptSubmit", { prompt: "Carry on" });
  return cwd;
}

/** A hook exits with 0 whatever happens, and one that gave up would look fast. */
export function finish(cwd: string): void {
  const { hookFailure } = JSON.parse(sh(cwd, [...TOOL, "status", "--json"])) as { hookFailure: unknown };
  if (hookFailure !== null) throw new Error(`a hook failed in ${cwd}: ${JSON.stringify(hookFailure)}`);
  sh(cwd, [...TOOL, "uninstall"]);
}

/** The hooks before and after a call. Each runs its partner untimed, so that every call is a whole one. */
export function hooksOf(
  cwd: string,
  call: object,
  work: () => void,
  commandFor = (event: string): string[] => [...TOOL, "hook", "claude", event],
): [Contender, Contender] {
  const [start, end] = ["PreToolUse", "PostToolUse"].map((event): Contender => ({
    cwd,
    command: commandFor(event),
    input: payload(cwd, call),
  })) as [Contender, Contender];
  const begin = (): void => {
    timeOnce(start);
    work();
  };
  return [
    { ...start, after: () => void timeOnce({ ...end, before: work }) },
    { ...end, before: begin },
  ];
}

async function hookRows(tree: TreeName, jj: string): Promise<string[][]> {
  const [cwd, theirs] = [await hookedRepository(tree, "checkpoint"), freshRepository(tree, "jj")];
  sh(theirs, [jj, "git", "init", "--git-repo", "."]);
  await sleep(2000);
  const [file, theirFile] = [sourcesIn(cwd)[100]!, sourcesIn(theirs)[100]!];
  const edit = editor(cwd);
  const row = (name: string, peerName: string, contenders: Contender[]): string[] => {
    const [before, after, peer] = medians(contenders) as [number, number, number];
    const times = [before, after].flatMap((time) => [ms(time), ratio(time, peer)]);
    return [tree, name, peerName, ms(peer), ...times];
  };
  const rows = [
    row("edit", "jj util snapshot", [
      ...hooksOf(cwd, editOf(file), () => addLine(file)),
      { cwd: theirs, command: [jj, "util", "snapshot"], before: () => addLine(theirFile) },
    ]),
    row("shell", "plain save", [
      ...hooksOf(cwd, SHELL, edit),
      { cwd, command: [...TOOL, "save"], before: edit },
    ]),
  ];
  finish(cwd);
  return rows;
}

async function longUndo(): Promise<string> {
  const [short, long] = [
    await hookedRepository("small", "checkpoint"),
    await hookedRepository("small", "calls"),
  ];
  // Ten files, twenty times each: with more files, writing them would hide the cost of the calls.
  const edited = (cwd: string): string[] => {
    const files = sourcesIn(cwd);
    return Array.from({ length: LONG_TURN }, (_, at) => files[(at % 10) * 20]!);
  };
  await play(short, SHELL, () => edited(short).forEach(addLine));
  await editEach(long, edited(long));
  const contenders: Contender[] = [];
  for (const cwd of [short, long]) {
    await send(cwd, "Stop");
    contenders.push({ cwd, command: [...TOOL, "undo"], after: restorerOf(cwd) });
  }
  const [one, many] = medians(contenders) as [number, number];
  [short, long].forEach(finish);
  return markdownTable(
    ["undo of a turn of 1 call", `Of ${LONG_TURN} calls`, "Ratio"],
    [[ms(one), ms(many), ratio(many, one)]],
  );
}

/** Returns a function that redoes the turn and forgets both steps, so that each round meets the same timeline. */
function restorerOf(cwd: string): () => void {
  const format = "--format=update %(refname) %(objectname)";
  const refs = sh(cwd, ["git", "for-each-ref", format, "refs/checkpoint*"]);
  return () => {
    sh(cwd, [...TOOL, "redo"]);
    sh(cwd, ["git", "update-ref", "--stdin"], refs);
  };
}

export async function calls(trees: readonly TreeName[]): Promise<string> {
  const jj = findJj();
  const rows: string[][] = [];
  for (const tree of trees) rows.push(...(await hookRows(tree, jj)));
  const headings = ["Tree", "Call", "Peer", "Peer's time", "Hook before", "Ratio", "Hook after", "Ratio"];
  return [markdownTable(headings, rows), await longUndo()].join("\n\n");
}

/** The sizes of the files in .git, less the blobs, which are the content. */
function bytesBeyondContent(cwd: string): number {
  const sizes = readdirSync(join(cwd, ".git"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => statSync(join(entry.parentPath, entry.name)).size);
  const listing = ["cat-file", "--batch-all-objects", "--batch-check=%(objecttype) %(objectsize:disk)"];
  const blobs = [...sh(cwd, ["git", ...listing]).matchAll(/^blob (\d+)/gm)].map(([, size]) => -Number(size));
  return [...sizes, ...blobs].reduce((sum, size) => sum + size, 0);
}

/** Thousands of calls without a commit, with git's own upkeep on, against a copy that has had none. */
export async function pileUp(): Promise<string> {
  const [idle, busy] = ["idle", "busy"].map((owner) => {
    const cwd = freshRepository("small", owner);
    sh(cwd, ["sh", "-c", "git reflog expire --expire=now --all && git gc -q --prune=now"]);
    sh(cwd, ["sh", "-c", "git config gc.auto 6700 && git config maintenance.auto true"]);
    sh(cwd, [...TOOL, "init"]);
    return cwd;
  }) as [string, string];
  const [files, bytes] = [sourcesIn(busy), bytesBeyondContent(busy)];
  for (let done = 0; done < MANY_CALLS; done += 50) {
    await send(busy, "UserPromptSubmit", { prompt: `Step ${done}` });
    await editEach(
      busy,
      Array.from({ length: 50 }, (_, at) => files[(done + at * 7) % files.length]!),
    );
    await send(busy, "Stop");
  }
  for (let waits = 0; waits < 600 && existsSync(packingMark(placeAt(join(busy, ".git")))); waits++)
    await sleep(100);
  const perCall = Math.round((bytesBeyondContent(busy) - bytes) / MANY_CALLS);
  const counts = sh(busy, ["git", "count-objects", "-v"]);
  const counted = (name: string): string => new RegExp(`^${name}: (\\d+)`, "m").exec(counts)![1]!;
  // Both get the same files and no hooks, so that they differ only by what the calls have stored.
  for (const cwd of [idle, busy]) {
    finish(cwd);
    sh(cwd, ["git", "reset", "-q", "--hard"]);
  }
  await sleep(2000);
  const rows = ["status", "log -1", "commit -qam Edit"].map((words) => {
    const [before, after] = medians(
      [idle, busy].map((cwd): Contender => {
        const file = sourcesIn(cwd)[100]!;
        return { cwd, command: ["git", ...words.split(" ")], before: () => addLine(file) };
      }),
    ) as [number, number];
    return [`git ${words}`, `${before.toFixed(1)} ms`, `${after.toFixed(1)} ms`, ratio(after, before)];
  });
  return [
    markdownTable(["Command", "No calls", `After ${MANY_CALLS} calls`, "Ratio"], rows),
    markdownTable(
      ["Added by a call, beyond its content", "Loose objects", "Packs"],
      [[`${perCall} bytes`, counted("count"), counted("packs")]],
    ),
  ].join("\n\n");
}
