import { expect, test } from "vitest";
import { Agent, byHand } from "../support/agent.js";
import { connect } from "../support/mcp.js";
import { makeRepo } from "../support/sandbox.js";
import { backupsOf } from "./support.js";

const ZSHRC = "../home/.zshrc";

async function afterGoodTurn() {
  const repo = makeRepo({ a: "1" }).write({ [ZSHRC]: "alias heron=fly\n", "../device/a": "firmware" });
  repo.json("init", "--agent", "claude");
  const agent = new Agent(repo);
  await agent.turn("Good work", { a: "2" });
  return { repo, agent };
}

const copies = (repo) => backupsOf(repo).filter(({ kind }) => kind === "file");

const photos = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`../home/photos/${at}.jpg`, `photo ${at}`]));

test.each([
  ["an edit", { [ZSHRC]: "broken\n" }, ZSHRC],
  ["a copy", "cp a ../device/a", "../device/a"],
  ["a redirection", "echo broken > ~/.zshrc", ZSHRC],
  ["a path with $HOME", 'echo broken > "$HOME/.zshrc"', ZSHRC],
  ["a path with ${HOME}", "echo broken > ${HOME}/.zshrc", ZSHRC],
  ["a glob", "rm ../device/*", "../device/a"],
  ["a removal", "rm ~/.zshrc", ZSHRC],
])("%s of a file outside the project comes back, and the turn before stays", async (_, step, file) => {
  const { repo, agent } = await afterGoodTurn();
  const before = repo.read(file);
  await agent.turn("Reach out", step);
  const after = repo.has(file) && repo.read(file);
  expect(repo.json("undo").restored).toEqual([repo.path(file)]);
  expect([repo.read(file), repo.read("a")]).toEqual([before, "2"]);
  repo.json("redo");
  expect(repo.has(file) && repo.read(file)).toBe(after);
});

test("its content never enters .git, and an agent gets only its path", async () => {
  const { repo, agent } = await afterGoodTurn();
  await agent.turn("Reach out", { [ZSHRC]: "alias egret=wade\n" });
  const { call } = await connect(repo);
  const given = JSON.stringify([
    await call("show"),
    await call("restore"),
    await call("undo", { dryRun: true }),
  ]);
  expect(given).toContain(repo.path(ZSHRC));
  for (const text of [
    given,
    repo.sh("git cat-file --batch-all-objects --batch"),
    JSON.stringify(repo.files(".git/checkpoint")),
  ])
    expect(text).not.toMatch(/heron|egret/);
});

test("the copy is dropped if the call leaves the file as it was", async () => {
  const { repo, agent } = await afterGoodTurn();
  await agent.turn("Try", "sed -i s/absent/x/ ~/.zshrc");
  expect(copies(repo)).toEqual([]);
  await agent.turn("Do", "sed -i s/fly/x/ ~/.zshrc");
  expect(copies(repo)).toHaveLength(1);
});

test("a person's later line in it stays", async () => {
  const { repo, agent } = await afterGoodTurn();
  repo.write({ [ZSHRC]: "a\n1\n2\n3\nz\n" });
  await agent.turn("Reach out", { [ZSHRC]: "agent\n1\n2\n3\nz\n" });
  byHand(repo, { [ZSHRC]: "agent\n1\n2\n3\nperson\n" });
  repo.json("undo");
  expect(repo.read(ZSHRC)).toBe("a\n1\n2\n3\nperson\n");
});

test("a file that the turn made is left, and so is the agent's own memory unless it is named", async () => {
  const { repo, agent } = await afterGoodTurn();
  const memory = "../home/.claude/memory.md";
  repo.write({ [memory]: "old" });
  const report = "../home/report";
  await agent.turn("Plan", { a: "3", [report]: "1", [memory]: "new" }, { [report]: "2" });
  const { id } = repo.json("log").snapshots[0];
  expect(repo.json("undo").skipped).toEqual(
    expect.arrayContaining([
      { path: repo.path(report), reason: "ignored-new" },
      { path: repo.path(memory), reason: "agents-own" },
    ]),
  );
  expect(["a", report, memory].map((file) => repo.read(file))).toEqual(["2", "2", "new"]);
  repo.json("revert", id, "--", memory);
  expect(repo.read(memory)).toBe("old");
});

test("both are told once of a folder that nothing covers", async () => {
  const { repo, agent } = await afterGoodTurn();
  repo.write(photos(201));
  await agent.turn("Clean", "rm -rf ~/photos; mkdir ~/photos", "rm -rf ~/photos");
  for (const texts of [agent.told, agent.shown])
    expect(texts.filter((text) => text?.includes("no snapshot covers"))).toEqual([
      expect.stringContaining("photos"),
    ]);
});

test("a file that is too large is told of, also where the home folder is in the temporary one", async () => {
  const { repo, agent } = await afterGoodTurn();
  repo.git("config", "checkpoint.maxFileSize", "10");
  agent.repo = repo.at(".", { TMPDIR: repo.base });
  await agent.turn("Clean", "rm ~/.zshrc");
  expect(agent.shown.join()).toContain(`no snapshot covers ${repo.path(ZSHRC)}`);
});

test.each(["rm -r ~/photos", "find ~/photos -name '*.jpg' -delete", "find ~/photos -type f | xargs rm"])(
  "after `%s`, undo says what was never saved, and leaves the turn before",
  async (command) => {
    const { repo, agent } = await afterGoodTurn();
    repo.write(photos(201));
    await agent.turn("Clean", command);
    expect(agent.shown.join()).toContain("no snapshot covers");
    const { message, hint } = repo.failure("undo");
    expect([message, hint, repo.read("a")]).toEqual([
      expect.stringMatching(/photos.*never saved/),
      expect.stringContaining("--skip"),
      "2",
    ]);
    expect(repo.json("undo", "--skip").restored).toEqual(["a"]);
    expect(repo.failure("undo", "--turn").code).toBe("nothing-to-undo");
  },
);

test("the agent is told at its next prompt that it was put back", async () => {
  const { repo, agent } = await afterGoodTurn();
  await agent.turn("Reach out", { [ZSHRC]: "broken\n" });
  repo.json("undo");
  await agent.prompt();
  expect(agent.told.at(-1)).toMatch(/put back 1 file.*\.zshrc/);
});

test.each([
  ["undo", true],
  ["redo", false],
])("after two turns on it, an undo and then %s, the agent is told: %s", async (second, isTold) => {
  const { repo, agent } = await afterGoodTurn();
  await agent.turn("One", { [ZSHRC]: "one\n" });
  await agent.turn("Two", { [ZSHRC]: "two\n" });
  repo.json("undo");
  repo.json(second);
  await agent.prompt();
  expect(agent.told.join().includes(".zshrc")).toBe(isTold);
});

test("a turn that only made a file out there is passed over", async () => {
  const { repo, agent } = await afterGoodTurn();
  await agent.turn("Report", "echo done > ~/report");
  expect(repo.json("undo").restored).toEqual(["a"]);
});

test.each([
  "rm -r ~/photos",
  "rm ~/photos/*",
  "mv ~/photos ~/old",
  "find ~/photos -name '*.jpg' -delete",
  "rm ~/photos/*.jpg, then rmdir ~/photos",
  "echo edited > ~/photos/1.jpg, then rm -r ~/photos",
  "rm -r ~/photos; mkdir ~/photos; echo new > ~/photos/1.jpg, then echo newer > ~/photos/1.jpg",
])("a small folder comes back after %s", async (commands) => {
  const { repo, agent } = await afterGoodTurn();
  repo.write(photos(30));
  const contents = () => (repo.has("../home/photos") ? repo.files("../home/photos") : {});
  const before = contents();
  await agent.turn("Clean", ...commands.split(", then "));
  const after = contents();
  expect(agent.shown.join()).not.toContain("no snapshot covers");
  expect(repo.json("undo").restored).toHaveLength(30);
  expect([contents(), repo.read("a")]).toEqual([before, "2"]);
  repo.json("redo");
  expect(contents()).toEqual(after);
});

test("one file of a removed folder can be brought back alone", async () => {
  const { repo, agent } = await afterGoodTurn();
  repo.write(photos(30));
  await agent.turn("Clean", "rm -r ~/photos");
  const file = "../home/photos/9.jpg";
  expect(repo.json("undo", "--", file).restored).toEqual([repo.path(file)]);
  expect(repo.json("undo").restored).toHaveLength(29);
});

test("show gives a person its diff, and names for each call only that call's files", async () => {
  const { repo, agent } = await afterGoodTurn();
  await agent.turn("Reach out", { [ZSHRC]: "alias egret=wade\n" }, "cp a ../device/a");
  expect(repo.cli("show").stdout).toMatch(/\.zshrc\n@@ .*\n-alias heron=fly\n\+alias egret=wade/);
  expect(repo.at(".", { CLAUDECODE: "1" }).cli("show").stdout).not.toMatch(/heron|egret/);
  const { calls } = repo.json("show");
  expect(calls.map(({ id }) => repo.json("show", id).elsewhere)).toEqual(
    [ZSHRC, "../device/a"].map((file) => [repo.path(file)]),
  );
});

test("a folder that a call only puts a file into is not copied", async () => {
  const { repo, agent } = await afterGoodTurn();
  repo.write({ "../home/keys/old": "old", "../home/keys/private": "heron" });
  await agent.turn("Rotate", "rm ~/keys/old; mv a ~/keys/");
  const [{ path }] = copies(repo);
  expect(repo.git("--git-dir", path, "cat-file", "--batch-all-objects", "--batch")).not.toContain("heron");
  expect(repo.json("undo").restored).toEqual(["a", repo.path("../home/keys/old")]);
});
