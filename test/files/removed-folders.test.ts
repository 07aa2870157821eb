import { expect, test } from "vitest";
import { Agent } from "../support/agent.js";
import { makeRepo } from "../support/sandbox.js";

const OUT = { "out/app.js": "built", "out/run/results.csv": "1,2", "out/run/train.log": "loss" };

function withOutput(files = OUT) {
  const repo = makeRepo({ ".gitignore": "out\nnode_modules\n", a: "1" }).write(files);
  repo.json("init", "--agent", "claude");
  return { repo, agent: new Agent(repo) };
}

test.each([
  "rm -rf out",
  "rm -r out/*",
  "git clean -fdx",
  "rm -r out/run",
  "rm out/run/*.csv",
  "rm out/app.js",
])("a small ignored folder of a build's name comes back after `%s`", async (command) => {
  const { repo, agent } = withOutput();
  const before = repo.files("out");
  await agent.turn("Clean", command);
  expect(repo.json("show").unsaved).toEqual([]);
  expect(repo.json("undo").skipped).toEqual([]);
  expect(repo.files("out")).toEqual(before);
});

test("what the same call builds again is no change, and later builds are not saved", async () => {
  const { repo, agent } = withOutput();
  await agent.turn(
    "Rebuild",
    "rm -rf out; mkdir out; (cd out; cp ../a app.js.new; mv app.js.new $(echo app.js))",
  );
  const { ignored, unsaved } = repo.json("show");
  expect([ignored.map(({ path }) => path), unsaved]).toEqual([
    ["out/run/results.csv", "out/run/train.log"],
    [],
  ]);
  await agent.turn("Build", "cp .gitignore $(echo out/app.js); echo 2 > a");
  expect(repo.json("show")).toMatchObject({ ignored: [], unsaved: [] });
  expect(repo.json("status").backup.uncovered).toEqual(["out/"]);
});

test("what a later call builds again is left, and named", async () => {
  const { repo, agent } = withOutput();
  await agent.turn("Rebuild", "rm -rf out", "mkdir out; cp a $(echo out/app.js)");
  const { restored, skipped } = repo.json("undo");
  expect([restored, skipped]).toEqual([
    ["out/run/results.csv", "out/run/train.log"],
    [{ path: "out/app.js", reason: "ignored-remade" }],
  ]);
  expect(repo.json("undo", "--ignored").restored).toEqual(["out/app.js"]);
});

test("a small part of a large folder comes back, and dependencies are never copied", async () => {
  const many = Object.fromEntries(Array.from({ length: 201 }, (_, at) => [`out/${at}.js`, ""]));
  const { repo, agent } = withOutput({ ...OUT, ...many, "node_modules/x/index.js": "x" });
  await agent.turn("Clean", "rm -rf out/run node_modules");
  const { restored, skipped } = repo.json("undo");
  expect([restored, skipped]).toEqual([
    ["out/run/results.csv", "out/run/train.log"],
    [{ path: "node_modules", reason: "built" }],
  ]);
});
