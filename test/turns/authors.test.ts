// The table of docs/turns.md, without git. A call's id is its turn's, a slash, and its own.
import { expect, test } from "vitest";
import { authorAmong, authorsBetween, staysOnOwnLines } from "../support/internals.js";

test.each([
  ["no call", {}, {}, "outside"],
  ["an edit of it", { file: ["A/1"] }, {}, "turn A"],
  ["an edit of another file", { other: ["A/1"] }, {}, "outside"],
  ["a shell command", { ".": ["A/1"] }, {}, "turn A"],
  ["two shell commands of one turn", { ".": ["A/1", "A/2"] }, {}, "turn A"],
  ["shell commands of two turns", { ".": ["A/1", "B/1"] }, {}, "uncertain A B"],
  ["an edit of it, and another turn's shell command", { file: ["A/1"], ".": ["B/1"] }, {}, "turn A"],
  ["a shell command that never ended", { ".": ["A/1"] }, { unconfirmed: ["A/1"] }, "uncertain A"],
  [
    "an edit that never ended, and one that did",
    { file: ["A/1", "B/1"] },
    { unconfirmed: ["A/1"] },
    "turn B",
  ],
  [
    "an edit that never ended, and a shell command",
    { file: ["A/1"], ".": ["B/1"] },
    { unconfirmed: ["A/1"] },
    "uncertain A B",
  ],
  ["a turn without calls", {}, { wholeTurns: ["A"] }, "turn A"],
  ["a turn without calls, and another's shell command", { ".": ["B/1"] }, { wholeTurns: ["A"] }, "turn B"],
  ["two turns without calls", {}, { wholeTurns: ["A", "B"] }, "uncertain A B"],
])(
  "without evidence, a file that changed during %s",
  (_, writers, { unconfirmed, wholeTurns = [] }, expected) => {
    const after = { kind: "manual", previous: "before", writers: new Map(Object.entries(writers)) };
    const { rest, named } = authorsBetween({ id: "before" }, after, {
      unconfirmed: new Set(unconfirmed),
      evidence: new Map(),
      wholeTurns,
    });
    const { type, turns } = named.get("file") ?? rest;
    expect([type, ...turns].join(" ")).toBe(expected);
  },
);

/** Such as `A/1 quick`. A call has ended unless it is `open`. */
function suspect(text) {
  const [id, ...traits] = text.split(" ");
  const has = (trait) => traits.includes(trait);
  return {
    id,
    hasEnded: !has("open"),
    namesIt: has("names"),
    isQuick: has("quick"),
    formattedIt: has("formats"),
  };
}

test.each([
  [[], "outside"],
  [["A/1"], "uncertain A"],
  [["A/1 quick"], "turn A"],
  [["A/1 names"], "turn A"],
  [["A/1 formats"], "turn A"],
  [["A/1 open names"], "uncertain A"],
  [["A/1 quick", "A/2"], "turn A"],
  [["A/1 quick", "B/1"], "uncertain A B"],
  [["A/1 quick", "B/1 quick"], "uncertain A B"],
  [["A/1 quick", "B/1 open"], "turn A"],
  [["A/1 quick", "B/1 open names"], "turn A"],
  [["A/1 quick", "B/1 names"], "turn B"],
  [["A/1 names", "B/1 names"], "uncertain A B"],
  [["A/1 formats", "B/1 names"], "turn B"],
  [["A/1 formats", "B/1 quick"], "turn A"],
])("the author among %j is %s", (calls, expected) => {
  const { type, turns } = authorAmong(calls.map(suspect), []);
  expect([type, ...turns].join(" ")).toBe(expected);
});

test.each([
  ["the own line", "a b X d e f", "a b Y d e f", true],
  ["the next line", "a b X d e f", "a b X Y e f", true],
  ["a new line beside it", "a b X d e f", "a b X Y d e f", true],
  ["the line after the next", "a b X d e f", "a b X d Y f", false],
  ["the own line and a far one", "a b X d e f", "a b Y d e Z", false],
  ["the own line, and the layout of a far one", "a b X d e f", "a b Y d e f;", true],
  ["the own line, after it has moved down", "0 0 0 a b X d e f", "0 0 0 a b Y d e f", true],
  ["the line that is now where the own one was", "0 0 0 a b X d e f", "0 0 Y a b X d e f", false],
])("a change of %s: from %s to %s is a formatter's: %s", (_, before, after, expected) => {
  const lines = (text) => `${text.replaceAll(" ", "\n")}\n`;
  expect(staysOnOwnLines(lines(before), lines(after), [[lines("a b c d e f"), lines("a b X d e f")]])).toBe(
    expected,
  );
});
