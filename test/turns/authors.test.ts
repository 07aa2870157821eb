// The table of docs/turns.md, without git. A call's id is its turn's, a slash, and its own.
import { expect, test } from "vitest";
import { authorsBetween } from "../support/internals.js";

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
])("a file that changed during %s", (_, writers, { unconfirmed, wholeTurns = [] }, expected) => {
  const after = { kind: "manual", previous: "before", writers: new Map(Object.entries(writers)) };
  const { rest, named } = authorsBetween({ id: "before" }, after, {
    unconfirmed: new Set(unconfirmed),
    wholeTurns,
  });
  const { type, turns } = named.get("file") ?? rest;
  expect([type, ...turns].join(" ")).toBe(expected);
});
