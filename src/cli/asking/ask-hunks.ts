// `-p`: asks about each hunk, with the keys of `git add -p`. As there, the answers may come from a pipe.
import { flag } from "../../actions/fields.js";
import type { StepResult } from "../../actions/take-back/step.js";
import { usageError } from "../../errors.js";
import type { ShownHunk } from "../../snapshots/patch/hunk-ids.js";
import { inert, inertLine } from "../../text/words.js";
import { describeStepInfo } from "../../turns/describe.js";
import type { HunkRequest } from "../../turns/undo/by-hunk.js";
import { QUIETLY } from "./ask-uncertain.js";
import type { Invocation, Output } from "../command.js";
import { isTerminal, type Style, type Terminal } from "../terminal.js";

import { createInterface } from "node:readline";

export const PATCH = { patch: flag("Ask about each hunk", { short: "p" }) };

const KEYS = {
  y: "this hunk",
  n: "not this hunk",
  q: "quit; neither this hunk nor any that is undecided",
  a: "this hunk and all later ones in the file",
  d: "neither this hunk nor any later one in the file",
  j: "leave it undecided, and go to the next undecided hunk",
  J: "leave it undecided, and go to the next hunk",
  k: "leave it undecided, and go to the previous undecided hunk",
  K: "leave it undecided, and go to the previous hunk",
  g: "go to a hunk by its number, as in g 3",
  "/": "go to the next hunk with a text, as in /limit",
  s: "split it into smaller hunks",
  p: "print it again",
  "?": "print this help",
};

const STYLES: Record<string, Style | undefined> = { "+": "green", "-": "red", "@": "cyan" };

function painted({ patch }: ShownHunk, terminal: Terminal): string {
  const lines = inert(patch.replaceAll("\r\n", "\n")).split("\n").slice(0, -1);
  const body = lines.findIndex((line) => line.startsWith("@@"));
  const paint = (line: string, at: number): string => {
    const style = body === -1 || at < body ? "bold" : STYLES[line[0]!];
    return style ? line.replace(/[^\t]+/g, (part) => terminal.paint(style, part)) : line;
  };
  return `${lines.map(paint).join("\n")}\n`;
}

type Item = ShownHunk & { isChosen?: boolean };

/** Acts on one answer. Returns where to go on, and what to say of an answer that did nothing. */
function answer(items: Item[], at: number, typed: string): { next: number; remark?: string } {
  const item = items[at]!;
  const isOpen = ({ isChosen }: Item): boolean => isChosen === undefined;
  const after = (test: (item: Item) => boolean): number =>
    items.findIndex((other, index) => index > at && test(other));
  const goTo = (next: number): ReturnType<typeof answer> =>
    items[next] ? { next } : { next: at, remark: "No such hunk" };
  const key = /^[YNQADS]/.test(typed) ? typed[0]!.toLowerCase() : typed[0];
  if (key === "y" || key === "n") item.isChosen = key === "y";
  else if (key === "a" || key === "d")
    for (const other of items.slice(at))
      if (other.path === item.path && (other === item || isOpen(other))) other.isChosen = key === "a";
  if (key && "ynad".includes(key))
    return { next: after(isOpen) === -1 ? items.findIndex(isOpen) : after(isOpen) };
  if (key === "q") return { next: -1 };
  if (key === "j") return goTo(after(isOpen));
  if (key === "k") return goTo(items.findLastIndex((other, index) => index < at && isOpen(other)));
  if (key === "J" || key === "K") return goTo(at + (key === "J" ? 1 : -1));
  if (key === "g" && /\d/.test(typed)) return goTo(Number(typed.slice(1)) - 1);
  if (key === "g")
    return {
      next: at,
      remark: items.map(({ summary }, index) => `${index + 1}: ${inertLine(summary)}`).join("\n"),
    };
  if (key === "/") return goTo(after(({ patch }) => patch.includes(typed.slice(1))));
  if (key === "s" && !item.parts) return { next: at, remark: "This hunk cannot be split" };
  if (key === "s") items.splice(at, 1, ...item.parts!);
  if (key === "s" || key === "p") return { next: at };
  if (key === "e") return { next: at, remark: "A hunk cannot be edited here; edit the file afterwards" };
  return {
    next: at,
    remark: Object.entries(KEYS)
      .map((pair) => pair.join(" - "))
      .join("\n"),
  };
}

async function ask(
  hunks: readonly ShownHunk[],
  question: string,
  { terminal, isJson }: Invocation,
): Promise<string[]> {
  const say = (text: string): void => (isJson ? terminal.relay(Buffer.from(text)) : terminal.print(text));
  const reader = createInterface({ input: process.stdin, terminal: false, crlfDelay: Infinity });
  const lines = reader[Symbol.asyncIterator]();
  const items: Item[] = hunks.map((hunk) => ({ ...hunk }));
  for (let [at, remark] = [0, undefined as string | undefined]; at !== -1;) {
    const item = items[at]!;
    const keys = Object.keys(KEYS).filter((key) => key !== "s" || item.parts);
    say(remark === undefined ? painted(item, terminal) : `${remark}\n`);
    say(terminal.paint("cyan", `(${at + 1}/${items.length}) ${question} [${keys.join()}]? `));
    const line = await lines.next();
    if (!isTerminal(0) || line.done) say("\n");
    ({ next: at, remark } = answer(items, at, line.done ? "q" : line.value.trim()));
  }
  reader.close();
  return items.flatMap(({ id, isChosen }) => (isChosen ? id : []));
}

export const NONE_CHOSEN: Output = {
  json: { safety: null, restored: [], removed: [], skipped: [] },
  text: ["No hunk was chosen, so nothing was changed"],
};

/** The ids of the hunks to act on: those that were named, or with -p chosen. Nothing stands for all. */
export async function chosenHunks<Options extends HunkRequest & { patch?: boolean | undefined }>(
  input: Options,
  run: (input: Options) => Promise<StepResult>,
  question: string,
  invocation: Invocation,
): Promise<readonly string[] | undefined> {
  if (!input.patch) return input.hunks;
  if (input.hunks) throw usageError("-p and --hunk exclude each other", "give one of them");
  const { hunks = [], step } = await run({ ...input, ...QUIETLY, listsHunks: true });
  if (hunks.length === 0) return [];
  if (step && !invocation.isJson)
    invocation.terminal.print(
      `${invocation.terminal.paint("dim", `The hunks of ${describeStepInfo(step)}`)}\n`,
    );
  return ask(hunks, question, invocation);
}
