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
  "find out -name '*.csv' -delete",
  "folder=out; rm -r $folder",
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

const BUILD = "mkdir -p out; cp a $(echo out/app.js)";

test.each([
  ["one slow call", (agent) => [agent.slow(`rm -rf out; ${BUILD}`)]],
  ["two calls", () => ["rm -rf out", BUILD]],
  ["a slow second call", (agent) => ["rm -rf out", agent.slow(BUILD)]],
  ["a call with a glob", () => [`rm out/*.js; ${BUILD}`]],
])("a file that is removed and made anew by %s comes back, and the turn before stays", async (_, steps) => {
  const { repo, agent } = withOutput();
  const before = repo.files("out");
  await agent.turn("Good work", { b: "good" });
  await agent.turn("Rebuild", ...steps(agent));
  expect(repo.json("show").ignored).toContainEqual({ path: "out/app.js", status: "modified" });
  expect(repo.json("undo").skipped).toEqual([]);
  expect([repo.files("out"), repo.read("b")]).toEqual([before, "good"]);
});

test("a rebuild with the same result is no change, and the builds of later turns are not saved", async () => {
  const { repo, agent } = withOutput({ "out/app.js": "1" });
  await agent.turn("Rebuild", { b: "1" }, "rm -rf out", agent.slow(BUILD));
  expect(repo.json("show")).toMatchObject({ ignored: [], unsaved: [], uncertain: [] });
  await agent.turn("Build", "echo 2 > a", BUILD);
  expect(repo.json("show")).toMatchObject({ ignored: [], unsaved: [] });
  expect(repo.json("status").backup.uncovered).toEqual(["out/"]);
});

test("after later turns it still comes back, unless it was built again", async () => {
  const { repo, agent } = withOutput({ "out/app.js": "old", "out/lib.js": "old" });
  await agent.turn("Rebuild", `rm -rf out; ${BUILD}; cp a $(echo out/lib.js)`);
  await agent.turn("Build", "cp .gitignore $(echo out/lib.js)");
  const { restored, skipped } = repo.json("undo");
  expect([restored, skipped]).toEqual([["out/app.js"], [{ path: "out/lib.js", reason: "ignored-remade" }]]);
  expect(repo.json("undo", "--ignored").restored).toEqual(["out/lib.js"]);
});

test("a small part of a large folder comes back, and dependencies are never copied", async () => {
  const many = Object.fromEntries(Array.from({ length: 201 }, (_, at) => [`out/${at}.js`, ""]));
  const { repo, agent } = withOutput({ ...OUT, ...many, "node_modules/x/index.js": "x" });
  await agent.turn("Clean", "rm -rf out/run out/20?.js node_modules");
  const { restored, skipped } = repo.json("undo");
  expect([restored, skipped]).toEqual([
    ["out/200.js", "out/run/results.csv", "out/run/train.log"],
    [{ path: "node_modules", reason: "built" }],
  ]);
});

test("a build's file that undo has brought back is not followed through later builds", async () => {
  const { repo, agent } = withOutput();
  await agent.turn("Clean", "rm -rf out");
  repo.json("undo");
  await agent.turn("Build", { a: "2" }, agent.slow(BUILD));
  expect(repo.json("show")).toMatchObject({ ignored: [], unsaved: [], uncertain: [] });
});
