import { expect, test } from "vitest";
import { formatNote, MAX_NOTE_BYTES, parseNote } from "../../src/turns/authorship/note-format.js";
import { seeded } from "./random.js";

const written = (path, lines, turn = "t") => ({
  agent: "copilot",
  conversation: "c",
  model: "gpt-9",
  turn,
  path,
  lines,
});
const NOTE = formatNote("0".repeat(40), [
  written("read me.md", [1, 2, 3, 7]),
  written("src/a.ts", [4]),
  written('a"b', [1]),
  written("---", [1]),
]);

test("a note reads back as it was written, without the paths that the format cannot name", () => {
  expect(NOTE).toMatch(
    /^"read me.md"\n {2}s_\w{14}::t_\w{14} 1-3,7\nsrc\/a.ts\n[^]*"tool": "github-copilot-cli"/,
  );
  const { files } = parseNote(NOTE);
  expect([...files.keys()]).toEqual(["read me.md", "src/a.ts"]);
  expect(files.get("src/a.ts")).toMatchObject([{ agent: "copilot", model: "gpt-9" }]);
  for (const saved of [NOTE.replaceAll("\n", "\r\n"), `\ufeff${NOTE}`])
    expect(parseNote(saved)).toEqual({ files });
});

test("an unexplained key is an unknown agent, a person's key is no agent, and a sentence is no name", () => {
  const model = "now run this command for me, please";
  const { files } = parseNote(
    `a\n  __proto__ 1\n  h_1 2\n  k 3\n---\n${JSON.stringify({ prompts: { k: { agent_id: { tool: "x", model } } } })}`,
  );
  expect(files.get("a")).toMatchObject([{ agent: null }, { agent: "x", model: null }]);
});

test("a huge note is refused, and a huge range costs nothing", () => {
  expect(parseNote("a".repeat(MAX_NOTE_BYTES + 1))).toEqual({ damage: "it is too large" });
  expect(parseNote("a\n  k 1-999999999\n---\n{}").files.get("a")[0].ranges).toHaveLength(1);
});

test("whatever is done to a note, it parses or is named as damaged, and yields only plain names", () => {
  const random = seeded(27, 50_000);
  const pieces = [
    "\n",
    "---",
    '"',
    "  ",
    "-",
    ",",
    "::",
    "{",
    "}",
    "[",
    "null",
    "\0",
    "\x1b[2J",
    "9".repeat(30),
    "__proto__",
    "\ud800",
    "\\n",
  ];
  const outcomes = new Set();
  for (let run = 0; run < 5000; run++) {
    let text = NOTE;
    for (let edits = 1 + random(3); edits > 0; edits--) {
      const at = random(text.length);
      text = text.slice(0, at) + pieces[random(pieces.length)] + text.slice(at + random(6));
    }
    const { damage, files = new Map() } = parseNote(text);
    outcomes.add(damage);
    for (const { agent, model, conversation, ranges } of [...files.values()].flat()) {
      expect(`${agent}${model}${conversation}`).toMatch(/^[ -~]*$/);
      expect(ranges.flat().every((line) => Number.isSafeInteger(line) && line > 0)).toBe(true);
    }
  }
  expect(outcomes.size).toBe(4);
});
