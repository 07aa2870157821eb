// Whose backup it is, who is told of a loss, and how a backup is deleted.
import { expect, test } from "vitest";
import { Agent } from "../support/agent.js";
import { destroy, outside, project, SECRET } from "./support.js";

const listed = (repo) =>
  outside(repo)
    .json("recover", "--list")
    .backups.map(({ folder }) => folder.split("/").pop())
    .sort();

test("a prompt in an old copy does not take over the backup of the deleted project", async () => {
  const { repo, agent } = project();
  await agent.turn("Early", "echo KEY=2 > .env");
  outside(repo).sh("cp -a repo old");
  await agent.turn("Later", { later: "work" });
  outside(repo).sh("rm -rf repo");
  const old = repo.at("../old");
  await new Agent(old, "B").turn("Look");
  outside(repo).json("recover", repo.dir);
  expect(repo.read("later")).toBe("work");
  old.json("undo");
  expect(old.read(".env")).toBe(SECRET);
});

test("nor does an old copy that is put in the project's place", async () => {
  const { repo, agent } = project();
  await agent.turn("Early", { x: "x" });
  outside(repo).sh("cp -a repo old");
  await agent.turn("Later", { later: "work" });
  outside(repo).sh("rm -rf repo; mv old repo");
  const next = new Agent(repo, "B");
  await next.turn("Look");
  expect(next.shown.join()).toContain("git checkpoint recover");
  expect(repo.json("recover").restored).toEqual(["later"]);
});

test.each(["", "git init -q"])(
  "in a folder that is used again, only the person is told, once: %j",
  async (script) => {
    const { repo, agent } = project();
    repo.json("init", "--global", "--agent", "codex");
    await agent.turn("Work", { x: "x" });
    outside(repo).sh(`rm -rf repo; mkdir repo; cd repo; ${script}`);
    const agents = [new Agent(repo, "B"), new Agent(repo, "C")];
    for (const next of agents) for (const prompt of ["One", "Two"]) await next.turn(prompt, "echo 1 > new");
    expect(agents.flatMap(({ told }) => told).join()).not.toContain("recover");
    expect(agents.flatMap(({ shown }) => shown)).toEqual([expect.stringMatching(/recover.*--forget/)]);
  },
);

test("recover --forget deletes one backup with those nested in it, once that is confirmed", async () => {
  const { repo, agent } = project();
  repo.sh("git init -q inner; cd inner; git commit -q --allow-empty -m first; cp -a .. ../../other");
  await new Agent(repo.at("../other")).turn("Work");
  await destroy(agent, 'rm -rf "$PWD"');
  expect(listed(repo)).toEqual(["inner", "inner", "other", "repo"]);
  expect(outside(repo).failure("recover", "repo", "--forget").code).toBe("not-confirmed");
  expect(outside(repo).failure("recover", "repo/typo", "--forget", "--yes").code).toBe("no-backup");
  outside(repo).json("recover", "repo", "--forget", "--dry-run");
  expect(outside(repo).json("recover", "repo", "--forget", "--yes").forgotten).toMatchObject([
    { folder: repo.dir },
  ]);
  expect(listed(repo)).toEqual(["inner", "other"]);
});

test("uninstall --global says how to delete the backups, and --purge does once that is confirmed", async () => {
  const { repo, agent } = project();
  repo.json("init", "--global", "--agent", "codex");
  await agent.turn("Work", { x: "x" });
  expect(repo.failure("uninstall", "--global", "--purge").code).toBe("not-confirmed");
  expect(repo.cli("uninstall", "--global").stderr).toContain("uninstall --global --purge");
  expect(repo.json("uninstall", "--global", "--purge", "--yes").forgotten).toEqual([repo.dir]);
  expect(repo.sh("find ../home -name '*.git'")).toBe("");
  expect(repo.json("undo").removed).toEqual(["x"]);
});
