import { describe, expect, test } from "vitest";
import { allObjects, backupOf } from "../backup/support.js";
import { follow } from "../support/agent.js";
import { prune } from "../support/internals.js";
import { makeRepo, manyFiles } from "../support/sandbox.js";
import { afterGoodTurn, FRONT_ENDS, passDays, RULES } from "./support.js";

const EXAMPLE = { ".env.example": "KEY=\n" };

test("the only copy of a value that a rollback overwrote outlasts the retention", async () => {
  const { repo } = await afterGoodTurn({ ".env": "KEY=old\n" });
  repo.json("save", "--name", "base");
  const { safety } = repo.write({ ".env": "KEY=only\n" }).json("rollback", "base", "--", ".env");
  repo.write({ a: "2" }).json("save");
  passDays(31);
  expect((await prune(repo.options)).removed).toBeGreaterThan(0);
  expect(repo.cli("show", safety, ".env").stdout).toBe("KEY=only\n");
});

describe.each(FRONT_ENDS)("through %s", (_, undo) => {
  test("a file that the person made mid-turn, and a call overwrote, comes back", async () => {
    const { repo, agent } = await afterGoodTurn(EXAMPLE);
    await agent.turn("Set up", "ls", () => repo.write({ ".env": "KEY=1\n" }), "cp .env.example .env");
    expect(await undo(repo)).toMatchObject({ restored: [".env"], skipped: [] });
    expect([repo.read(".env"), repo.has("good")]).toEqual(["KEY=1\n", true]);
  });

  test("a folder that was cleaned after its rule was removed comes back, and never enters .git", async () => {
    const { repo, agent } = await afterGoodTurn({ "out/report.txt": "heron" });
    await agent.turn("Tidy", "rm .gitignore", "git clean -fd -e good");
    expect(await undo(repo)).toMatchObject({ restored: [".gitignore", "out/report.txt"] });
    expect(repo.read("out/report.txt")).toBe("heron");
    expect(allObjects(repo)).not.toContain("heron");
  });
});

describe("a file that one call made and the next overwrote", () => {
  async function overwritten() {
    const made = await afterGoodTurn(EXAMPLE);
    await made.agent.turn("Set up", "echo KEY=1 > .env", "cp .env.example .env");
    return made;
  }

  test("is reported, with a command that brings it back", async () => {
    const { repo, agent } = await overwritten();
    follow(repo, agent.told[0]);
    expect(repo.read(".env")).toBe("KEY=1\n");
  });

  test("comes back with undo, which says that it does not remove the file", async () => {
    const { repo } = await overwritten();
    expect(repo.json("undo")).toMatchObject({
      restored: [".env"],
      skipped: [{ path: ".env", reason: "ignored-new" }],
    });
    expect(repo.read(".env")).toBe("KEY=1\n");
  });

  test("is listed as added", async () => {
    expect((await overwritten()).repo.json("show").ignored).toEqual([{ path: ".env", status: "added" }]);
  });
});

describe("on a branch that lacks the rule", () => {
  async function onOldBranch() {
    const { repo, agent } = await afterGoodTurn({ ".env": "KEY=heron\n" });
    repo.sh("git switch -qc old; git rm -q .gitignore; git commit -qm old; git switch -q main");
    await agent.turn("Look", "git switch old", { ".env": "KEY=heron2\n" }, "ls");
    return { repo, agent };
  }

  test("a file that was ignored stays in the backup alone", async () => {
    const { repo, agent } = await onOldBranch();
    repo.write({ ".git/checkpoint/cache": null }).json("save");
    await agent.turn("Back", "git switch main");
    expect(allObjects(repo)).not.toContain("heron");
    expect(allObjects(repo, backupOf(repo))).toContain("heron2");
  });

  test.each([
    ["it is tracked", "git add .env"],
    ["checkpoint.include names it", "git config checkpoint.include .env"],
  ])("it enters the snapshots once %s", async (_, script) => {
    const { repo } = await onOldBranch();
    repo.sh(script);
    repo.json("save");
    expect(repo.tree()).toContain(".env");
  });
});

test("a rollback keeps an ignored file out of .git when it replaces it", async () => {
  const { repo } = await afterGoodTurn({ "settings.txt": "shared" });
  const { id } = repo.json("save");
  repo.write({ ".gitignore": `${RULES}settings.txt\n`, "settings.txt": "heron" }).json("rollback", id);
  expect([repo.read("settings.txt"), allObjects(repo).includes("heron")]).toEqual(["shared", false]);
  repo.json("undo");
  expect(repo.read("settings.txt")).toBe("heron");
});

test.each([
  ["with a backup", async () => (await afterGoodTurn()).repo],
  ["without one", () => makeRepo({ a: "1" })],
])("a folder that ignored itself stays in a rollback, %s", async (_, make) => {
  const repo = (await make()).write({ "venv/.gitignore": "*\n", "venv/lib/site.py": "installed" });
  const { id } = repo.json("save");
  repo.write({ "venv/.gitignore": null, new: "new" });
  expect(repo.json("rollback", id).removed).toEqual(["new"]);
  expect(repo.read("venv/lib/site.py")).toBe("installed");
});

test.each([
  ["a prune of another path", (repo) => repo.json("prune", "--path", "a")],
  ["the loss of the cache", (repo) => repo.write({ ".git/checkpoint/cache": null })],
])("a build product that an edit named stays covered after %s", async (_, disturb) => {
  const { repo, agent } = await afterGoodTurn({ "build/app.js": "built", "build/other.js": "built" });
  await agent.turn("Patch", { "build/app.js": "patched" });
  disturb(repo);
  await agent.turn("Clean", "node -e 'fs.rmSync(`build`, { recursive: true })'");
  expect(repo.json("undo")).toMatchObject({
    restored: ["build/app.js"],
    skipped: [{ path: "build", reason: "built" }],
  });
  expect(repo.read("build/app.js")).toBe("patched");
});

test("a rollback names the ignored file that it leaves as it is", async () => {
  const { repo, agent } = await afterGoodTurn({ ".env": "KEY=1\n" });
  const { id } = repo.json("save");
  await agent.turn("Tidy", "rm .env");
  expect(repo.cli("rollback", id).stdout).toMatch(/Skipped: \.env \(.*--ignored/);
});

test("what a rollback left of a turn can still be undone", async () => {
  const { repo, agent } = await afterGoodTurn({ ".env": "KEY=1\n" });
  const { id } = repo.json("save");
  await agent.turn("Tidy", "rm .env a");
  repo.json("rollback", id);
  expect(repo.json("undo", "--turn")).toMatchObject({ restored: [".env"], step: { prompt: "Tidy" } });
});

test("a folder that grows past the limit keeps the cover of its files", async () => {
  const { repo, agent } = await afterGoodTurn({ "data/notes.txt": "mine" }, "data/\n");
  repo.write(manyFiles(210, (at) => `data/${at}.csv`, String));
  await agent.turn("Clean", "rm -r data");
  expect(repo.json("undo").restored).toEqual(["data/notes.txt"]);
});

test("a file that a turn made and then ignored stays once the person has written in it", async () => {
  const { repo, agent } = await afterGoodTurn();
  await agent.turn("Set up", { "keys.txt": "KEY=\n" }, "echo keys.txt >> .gitignore");
  repo.write({ "keys.txt": "KEY=mine\n" });
  expect(repo.json("undo", "--turn").removed).toEqual([]);
  expect(repo.read("keys.txt")).toBe("KEY=mine\n");
});
