import { spawn, spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { makeRepo, until } from "../support/sandbox.js";

// util-linux's `script` gives the command a terminal.
const hasScript = spawnSync("script", ["--version"]).status === 0;

test.runIf(hasScript).each([
  ["y", "first"],
  ["n", "now"],
])("the picker offers each snapshot's changes, and on '%s' the file reads %s", async (answer, content) => {
  const repo = makeRepo({ a: "0" });
  repo.write({ a: "first" }).json("-m", "older");
  repo.write({ b: "1" }).json("-m", "newer");
  repo.write({ a: "now" });
  const terminal = spawn("script", ["-qec", "stty cols 100 rows 30; git checkpoint rollback", "/dev/null"], {
    cwd: repo.dir,
    env: { ...repo.env, TERM: "xterm", NO_COLOR: "1" },
  });
  let screen = "";
  terminal.stdout.on("data", (chunk) => (screen += chunk));
  const closed = new Promise((done) => terminal.on("close", done));
  await until(() => /newer +b.*older +a/s.test(screen));
  terminal.stdin.write("older\r");
  await until(() => /restore {2}a.*remove {3}b.*Change 2 files/s.test(screen));
  terminal.stdin.write(answer);
  await closed;
  expect(repo.read("a")).toBe(content);
});

test("without a terminal, rollback needs a point", () => {
  expect(makeRepo({ a: "1" }).failure("rollback").status).toBe(2);
});
