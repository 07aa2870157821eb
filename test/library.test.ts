import { expect, test } from "vitest";
import * as library from "../src/index.js";
import * as reader from "../src/reader/index.js";
import { makeRepo } from "./support/sandbox.js";

test("the package exports what the manual lists, and nothing else", () => {
  expect([library, reader].map((entry) => Object.keys(entry).sort().join(" "))).toEqual([
    "CheckpointError commit diff handoff log pick readFile recover redo restore revert rollback save sessions show start status take undo use",
    "CheckpointError openReader",
  ]);
});

test.each([{ paths: [] }, { only: "note" }, { path: ["b"] }, { dryrun: true }])(
  "a rollback limited by %j is refused, not widened",
  async (limit) => {
    const repo = makeRepo({ a: "saved" });
    const { id } = repo.json("save");
    repo.write({ a: "now" });
    await expect(library.rollback(id, { cwd: repo.dir, env: repo.env, ...limit })).rejects.toMatchObject({
      code: "usage",
    });
    expect(repo.read("a")).toBe("now");
  },
);
