import { expect, test } from "vitest";
import { isImpossible, precompose, spellingKey } from "../support/internals.js";

test.each([
  "..\\outside",
  "a\\b",
  "C:/Windows/a",
  "notes.md:stream",
  "nul",
  "docs/NUL.txt",
  "aux .c",
  "com1/a",
  "CONOUT$",
  "ends.",
  "ends /a",
  "what?",
  "Icon\r",
  ".GIT/config",
  "git~1/config",
])("%j cannot be a file on Windows, and can elsewhere", (path) => {
  expect([isImpossible(path, true), isImpossible(path, false)]).toEqual([true, false]);
});

test.each(["null", "console.ts", "com10", "a.nul", ".gitignore", "src/a b.ts", "设计.md"])(
  "%j can be a file on Windows",
  (path) => expect(isImpossible(path, true)).toBe(false),
);

test("accents are composed as git on macOS composes them", () => {
  expect(precompose("cafe\u0301/\u1112\u1161\u11ab")).toBe("caf\u00e9/\ud55c");
  expect(precompose("\u2126\uf900")).toBe("\u2126\uf900");
});

test.each([
  ["Button.tsx", "button.TSX"],
  ["CAFE\u0301", "caf\u00e9"],
  ["STRA\u1e9eE", "stra\u00dfe"],
  ["\u03bf\u03c2", "\u039f\u03a3"],
])("%j and %j are spellings of one name", (one, other) => expect(spellingKey(one)).toBe(spellingKey(other)));

test("a letter without its accent does not begin the name", () => {
  expect(spellingKey("cafe\u0301").startsWith(spellingKey("cafe"))).toBe(false);
});
