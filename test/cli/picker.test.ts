import { spawn, spawnSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { withAgent } from "../support/agent.js";
import { makeRepo, until } from "../support/sandbox.js";

// util-linux's `script` gives the command a terminal.
const hasScript = spawnSync("script", ["--version"]).status === 0;

const openPicker = (repo, flags = "") => onTerminal(repo, `rollback ${flags}`);

function onTerminal(repo, words) {
  const command = `stty cols 100 rows 30; git checkpoint ${words}`;
  const terminal = spawn("script", ["-qec", command, "/dev/null"], {
    cwd: repo.dir,
    env: { ...repo.env, TERM: "xterm", NO_COLOR: "1" },
  });
  onTestFinished(() => void terminal.kill());
  let screen = "";
  terminal.stdout.on("data", (chunk) => (screen += chunk));
  return {
    closed: new Promise((done) => terminal.on("close", done)),
    async answer(pattern, keys) {
      await until(() => pattern.test(screen));
      terminal.stdin.write(keys);
    },
  };
}

test.runIf(hasScript).each([
  ["y", "first"],
  ["n", "now"],
])("the picker offers the rows of log, and on '%s' the file reads %s", async (answer, content) => {
  const repo = makeRepo({ a: "0" });
  repo.write({ a: "first" }).json("-m", "older");
  repo.write({ b: "1" }).json("-m", "newer");
  repo.write({ a: "now" });
  const picker = openPicker(repo);
  await picker.answer(/1 file +newer.*1 file +older/s, "older\r");
  await picker.answer(/restore {2}a.*remove {3}b.*Change 2 files/s, answer);
  await picker.closed;
  expect(repo.read("a")).toBe(content);
});

test.runIf(hasScript)("the question names a move of the branch and of the staging area", async () => {
  const repo = makeRepo({ a: "0" });
  repo.write({ a: "1" }).json("-m", "older");
  repo.commit();
  const picker = openPicker(repo, "--head --index");
  await picker.answer(/older/, "\r");
  await picker.answer(/restage {2}a.*Restage 1 path, move \w+ to \w{8}\?/s, "n");
  await picker.closed;
});

test.runIf(hasScript)("a file that appears while the question waits is asked about too", async () => {
  const repo = makeRepo({ a: "0" });
  repo.json("-m", "older");
  repo.commit({ a: "1" });
  const picker = openPicker(repo);
  await picker.answer(/older/, "\r");
  await picker.answer(/HEAD has moved on.*Change 1 file/s, "");
  repo.write({ late: "1" });
  await picker.answer(/./, "y");
  await picker.answer(/remove {3}late.*a new plan.*Change 2 files/s, "n");
  await picker.closed;
  expect(repo.read("a")).toBe("1");
  expect(repo.has("late")).toBe(true);
});

test.runIf(hasScript)(
  "a wide message is cut to the screen, and found by the part that is cut off",
  async () => {
    const repo = makeRepo({ a: "0" });
    repo.write({ a: "first" }).json("-m", `${"文".repeat(40)} zebra`);
    repo.write({ a: "second" }).json("-m", "newer");
    const picker = openPicker(repo);
    await picker.answer(/ 文{20,}…/, "zebra\r");
    await picker.answer(/Change 1 file/, "y");
    await picker.closed;
    expect(repo.read("a")).toBe("first");
  },
);

test("without a terminal, rollback needs a point", () => {
  expect(makeRepo({ a: "1" }).failure("rollback").status).toBe(2);
});

test.runIf(hasScript).each([
  ["y", false],
  ["n", true],
])("undo asks once about an uncertain file, and on '%s' it exists: %s", async (answer, exists) => {
  const { repo, agent } = withAgent();
  await agent.turn("Work", { a: "2\n" }, agent.slow("npm test", { "notes.md": "mine" }));
  const undo = onTerminal(repo, "undo");
  await undo.answer(/notes\.md.*npm test.*too\?/s, answer);
  await undo.closed;
  expect([repo.read("a"), repo.has("notes.md")]).toEqual(["1\n", exists]);
});

test.runIf(hasScript).each([
  ["\r", [false, "mine"]],
  ["j\r", [true, "1\n"]],
])("after edits by hand, undo asks which step is meant: %j", async (keys, expected) => {
  const { repo, agent } = withAgent();
  await agent.turn("Work", { x: "x" });
  const undo = onTerminal(repo.write({ a: "mine" }), "undo");
  await undo.answer(/What should be taken back.*later edits, to a/s, keys);
  await undo.closed;
  expect([repo.has("x"), repo.read("a")]).toEqual(expected);
});
