import { describe, expect, test } from "vitest";
import { log } from "../../src/index.js";
import { byHand, follow, numbered } from "../support/agent.js";
import { turnView } from "../support/internals.js";
import { sleep } from "../support/sandbox.js";
import { folderOfRepositories, globalAgent } from "./support.js";

const WORK = [{ "api/x": "edited\n" }, "git -C web clean -fdq", "echo done > todo.md"];
const CHANGED = ["api/x", "todo.md", "web/draft"];
const paths = (files) => files.map(({ path }) => path).sort();

test("from the folder above, a turn over several repositories is one turn", async () => {
  const { folder, agent, api, web } = folderOfRepositories();
  const before = folder.files();
  await agent.turn("Tidy both", ...WORK);
  const after = folder.files();
  const turns = (await log({ ...folder.options, foldCalls: true, withChanges: true })).snapshots.filter(
    ({ kind }) => kind === "turn",
  );
  expect(turns.map(({ changes }) => paths(changes))).toEqual([CHANGED]);
  expect(paths(folder.json("show").changes)).toEqual(CHANGED);
  expect(paths((await turnView({ ...folder.options, point: turns[0].id })).files)).toEqual(CHANGED);
  expect(folder.json("undo").restored.sort()).toEqual(CHANGED);
  expect(folder.files()).toEqual(before);
  folder.json("redo");
  expect(folder.files()).toEqual(after);
  byHand(web, { x: "by hand\n" });
  expect(folder.cli("status").stdout).toContain("web/x");
  for (const repo of [api, web]) repo.expectHealthy();
});

test("an undo that conflicts in one repository changes nothing in any", async () => {
  const { folder, agent, api } = folderOfRepositories();
  await agent.turn("Tidy both", ...WORK);
  await globalAgent(folder, "B").turn("Again", { "api/x": "other\n" });
  const files = folder.files();
  expect(folder.failure("undo", "--conversation", "A").code).toBe("conflict");
  expect([folder.files(), api.read("x")]).toEqual([files, "other\n"]);
});

test("from inside one of them, undo takes back what the turn did there", async () => {
  const { folder, agent, web, api } = folderOfRepositories();
  const before = folder.files();
  await agent.turn("Tidy both", ...WORK);
  expect(web.cli("status").stdout).toMatch(/Backup: made with.*claude last ran/s);
  web.json("undo");
  expect([web.has("draft"), api.read("x")]).toEqual([true, "edited\n"]);
  web.json("redo");
  expect(web.has("draft")).toBe(false);
  web.json("undo");
  folder.json("undo", "--turn");
  expect(folder.files()).toEqual(before);
});

test("an agent that goes into one of them stays in its turn", async () => {
  const { folder, agent, api } = folderOfRepositories();
  const before = folder.files();
  await agent.turn("Go in", { "todo.md": "1" }, async () => {
    const close = await agent.open("Bash", { command: "git clean -fd" }, { cwd: api.dir });
    api.git("clean", "-fd");
    await close();
  });
  folder.json("undo");
  expect(folder.files()).toEqual(before);
});

test.each(["cd ../api && git clean -fd", "git -C ../api clean -fd", "rm ../api/draft"])(
  "from one repository, `%s` comes back with the turn",
  async (command) => {
    const { folder, web, api } = folderOfRepositories();
    const before = folder.files();
    await globalAgent(web).turn("Reach over", { x: "edited\n" }, command);
    const after = folder.files();
    expect(web.json("show").elsewhere).toEqual([api.path("draft")]);
    expect(web.json("undo").restored).toEqual(["x", api.path("draft")]);
    expect(folder.files()).toEqual(before);
    web.json("redo");
    expect(folder.files()).toEqual(after);
  },
);

test("a conflict in the other repository is found before any file changes", async () => {
  const { folder, web, api } = folderOfRepositories();
  await globalAgent(web).turn("Reach over", { x: "edited\n", "../api/x": "edited\n" });
  byHand(api, { x: "by hand\n" });
  const files = folder.files();
  expect(web.failure("undo")).toMatchObject({ code: "conflict", message: expect.stringContaining(api.dir) });
  expect(folder.files()).toEqual(files);
});

test("being saved in a repository does not make a call the author of a person's edit there", async () => {
  const { web, api } = folderOfRepositories();
  const agent = globalAgent(web);
  await agent.turn(
    "Test it",
    { x: "edited\n" },
    agent.slow("cd ../api && npm test", { "../api/x": "by hand\n" }),
  );
  web.json("undo");
  expect([web.read("x"), api.read("x")]).toEqual(["web\n", "by hand\n"]);
});

test("one that a call deleted comes back, with its history and its ignored files", async () => {
  const { folder, agent, web } = folderOfRepositories();
  web.commit({ ".gitignore": ".env\n", ".env": "KEY=1" });
  const [before, head] = [folder.files(), web.git("rev-parse", "HEAD")];
  await agent.turn("Remove it", { "todo.md": "1" }, "rm -rf web");

  expect(folder.json("undo").skipped).toEqual([{ path: "web", reason: "repository-gone" }]);
  folder.json("recover", "web");
  expect([folder.files(), web.git("rev-parse", "HEAD")]).toEqual([before, head]);
});

test("with the setting off, a repository that a call reaches into is still saved", async () => {
  const { folder, agent, api } = folderOfRepositories();
  await agent.turn("Earlier", { "api/x": "edited\n" });
  folder.git("config", "--global", "checkpoint.outsideRepositories", "false");
  await agent.turn("Remove", "cd api && rm draft");
  api.json("undo");
  expect([api.has("draft"), api.read("x")]).toEqual([true, "edited\n"]);
  expect(folder.cli("status").stdout).toContain("switched off");
});

describe("what git did in one of them", () => {
  const position = (repo) => repo.sh("git rev-parse HEAD; git status -sb");

  async function afterPull() {
    const made = folderOfRepositories();
    const before = [made.folder.files(), position(made.api)];
    made.folder.sh("git clone -q api ../theirs; cd ../theirs; echo theirs > x; git commit -qam Theirs");
    await made.agent.turn("Update", "git -C api pull -q ../../theirs main", { "api/draft": "edited\n" });
    return { ...made, before };
  }

  test("stays, and the hint's flags then take it back", async () => {
    const { folder, api, before } = await afterPull();
    const { stdout, stderr } = folder.cli("undo");
    expect([api.read("x"), api.read("draft")]).toEqual(["theirs\n", "draft of api\n"]);
    expect([stdout, stderr]).toEqual([
      expect.stringContaining("Skipped: api/x"),
      expect.stringMatching(/moved HEAD in api.*--head --index/),
    ]);
    folder.json("undo", "--head", "--index");
    expect([folder.files(), position(api)]).toEqual(before);
  });

  test.each([
    "echo new > api/x; git -C api commit -qam New",
    "git -C api switch -qc other; git -C api add draft; git -C api commit -qm Draft",
    "git -C api commit -q --allow-empty --amend -m Reworded",
    "git -C api switch -q --detach",
    "git -C api add draft",
    "cd api; git commit -q --allow-empty -m Two; git switch -qc other; echo new > x; git commit -qam Three",
  ])("goes back with --head --index, and comes again with redo: %s", async (command) => {
    const { folder, agent, api } = folderOfRepositories();
    const state = () => [folder.files(), position(api)];
    const before = state();
    await agent.turn("Use git", command);
    const after = state();
    folder.json("undo", "--head", "--index");
    expect(state()).toEqual(before);
    folder.json("redo");
    expect(state()).toEqual(after);
    api.expectHealthy();
  });

  test.each([
    "git -C api branch -D old",
    "git -C api stash drop",
    "git -C api branch -f old main; git -C api branch new",
    "git -C api stash -u",
  ])("its other branches and its stash go back too: %s", async (command) => {
    const { folder, agent, api } = folderOfRepositories();
    api.sh("git branch old $(git commit-tree -m Old HEAD^{tree}); echo wip > x; git stash -q");
    const state = () => [folder.files(), api.sh("git branch -v; git stash list --format=%H")];
    const before = state();
    await agent.turn("Use git", command);
    const after = state();
    folder.json("undo", "--head");
    expect(state()).toEqual(before);
    folder.json("redo");
    expect(state()).toEqual(after);
  });

  test("from inside, undo names what stays, and from above it does not name what is back", async () => {
    const { folder, agent, api } = folderOfRepositories();
    api.git("branch", "old");
    await agent.turn(
      "Work",
      "cd api; git branch -D old; echo new > x; git commit -qam New; echo 2 > ../web/x",
    );
    expect(api.cli("undo").stderr).toMatch(/moved HEAD in api[^]*deleted branch old/);
    api.json("undo", "--head", "--index");
    expect([folder.cli("undo").stderr, folder.read("web/x")]).toEqual(["", "web\n"]);
  });

  test("a bare undo stops at a branch that was deleted there, and a person's new branch stays", async () => {
    const { folder, agent, api } = folderOfRepositories();
    api.sh("git branch old $(git commit-tree -m Old HEAD^{tree})");
    await agent.turn("Good work", { "todo.md": "done\n" }, "git -C web add draft");
    api.git("branch", "mine");
    await agent.turn("Tidy", "git -C api branch -D old");
    expect(folder.failure("undo").message).toContain("in api it deleted branch old");
    folder.json("undo", "--head");
    expect([api.sh("git branch"), folder.read("todo.md")]).toEqual([
      expect.stringMatching(/mine\s+old/),
      "done\n",
    ]);
  });

  test("goes back from inside that repository too, and the others stay", async () => {
    const { folder, agent, api, web } = folderOfRepositories();
    const before = position(api);
    await agent.turn("Commit", "for r in api web; do echo new > $r/x; git -C $r commit -qam New; done");
    const other = position(web);
    api.json("undo", "--head", "--index");
    expect([position(api), position(web), folder.read("web/x")]).toEqual([before, other, "new\n"]);
  });

  test("goes back in its submodule too", async () => {
    const { folder, agent, api } = folderOfRepositories();
    api.sh("git -c protocol.file.allow=always submodule add -q ../web lib 2>&1; git commit -qm Lib");
    const state = () => [position(api), position(api.at("lib")), api.read("lib/x")];
    const before = state();
    await agent.turn("Bump", "cd api; echo new > lib/x; git -C lib commit -qam New; git commit -qm Bump lib");
    expect(folder.json("undo", "--head", "--index").skipped).toEqual([]);
    expect(state()).toEqual(before);
  });

  test("--head just after an undo stays with that turn", async () => {
    const { folder, agent, api } = folderOfRepositories();
    await agent.turn("Earlier", { "todo.md": "kept\n" });
    const before = [folder.files(), position(api)];
    await agent.turn("Commit", "echo new > api/x; git -C api commit -qam New");
    folder.json("undo");
    expect(folder.cli("undo", "--head", "--index").stdout).toContain(`HEAD of ${api.dir} on main`);
    expect([folder.files(), position(api)]).toEqual(before);
  });

  test("a commit of the person's since then stops --head before anything changes", async () => {
    const { folder, api } = await afterPull();
    api.commit({ mine: "1" });
    const now = [folder.files(), position(api)];
    expect(folder.failure("undo", "--turn", "--head").code).toBe("branch-moved");
    expect([folder.files(), position(api)]).toEqual(now);
  });
});

describe("with agents that were started above and inside", () => {
  async function mixed() {
    const made = folderOfRepositories();
    await made.agent.turn("Above", "echo above >> api/x");
    byHand(made.api, { mine: "by hand" });
    // Turns on two timelines are ordered by their seconds.
    await sleep(1100);
    await globalAgent(made.api, "B").turn("Inside", "echo inside >> x");
    return made;
  }

  test.each(["folder", "api"])("undo and redo in %s go by time, and keep a person's file", async (side) => {
    const made = await mixed();
    const [here, { api }] = [made[side], made];
    expect(here.cli("log").stderr).toContain("has its turns there");
    expect([here.json("undo").step.prompt, api.read("x")]).toEqual(["Inside", "api\nabove\n"]);
    expect([here.json("undo").step.prompt, api.read("x"), api.has("mine")]).toEqual(["Above", "api\n", true]);
    here.json("redo");
    here.json("redo");
    expect(api.read("x")).toBe("api\nabove\ninside\n");
  });

  test("--outside does not take the other timeline's turn for edits by hand", async () => {
    const { folder, api } = await mixed();
    follow(folder, folder.failure("undo", "--outside").hint);
    expect(api.read("x")).toBe("api\nabove\n");
  });
});

test("a person's later commit is not reported as the turn's", async () => {
  const { folder, agent, api } = folderOfRepositories();
  await agent.turn("Edit", { "todo.md": "1" });
  api.commit({ x: "by hand" });
  expect(folder.cli("undo")).toMatchObject({ status: 0, stderr: expect.not.stringContaining("HEAD") });
});

test("undo names a sibling repository that the turn deleted", async () => {
  const { web, api } = folderOfRepositories();
  await globalAgent(web).turn("Remove", { x: "edited" }, "rm -rf ../api");
  expect(web.json("undo").skipped).toEqual([{ path: api.dir, reason: "repository-gone" }]);
});

describe("commit, inside one of them", () => {
  async function afterTurns() {
    const made = folderOfRepositories();
    const { agent, api } = made;
    api.commit({ x: numbered() });
    await agent.turn("First", { "api/x": numbered({ 2: "first" }), "web/x": "theirs\n" });
    await agent.turn("Second", { "api/y": "second\n" });
    await agent.turn("Elsewhere", { "web/y": "theirs\n" });
    byHand(api, { x: numbered({ 2: "first", 18: "mine" }) });
    return made;
  }

  test("takes the latest turn from above that changed something here, and then a named one", async () => {
    const { folder, api } = await afterTurns();
    api.json("commit", "--no-edit");
    expect([api.git("log", "-1", "--format=%s"), api.git("status", "-s")]).toEqual(["Second", " M x"]);
    api.json("commit", "--no-edit", folder.json("blame", "api/x").lines[1].turn);
    expect(`${api.git("show", "HEAD:x")}\n`).toBe(numbered({ 2: "first" }));
    expect(api.read("x")).toBe(numbered({ 2: "first", 18: "mine" }));
    expect(api.json("blame", "x").lines[1].prompt).toBe("First");
  });

  test("takes all of an agent's, in order with those that began here", async () => {
    const { api } = await afterTurns();
    await sleep(1000);
    await globalAgent(api, "B").turn("Third", { y: "third\n" });
    api.json("commit", "--agent", "claude", "--each", "--no-edit");
    expect(api.git("log", "-3", "--format=%s")).toBe("Third\nSecond\nFirst");
    expect([api.git("show", "HEAD:y"), api.git("status", "-s")]).toEqual(["third", " M x"]);
  });
});

test("a file that moved from one of them to another is two changes, which can be dropped and committed apart", async () => {
  const { folder, agent, api, web } = folderOfRepositories();
  api.commit({ x: numbered() });
  await agent.turn("Move", "mv api/x web/moved", { "web/moved": numbered({ 2: "edited" }) });
  const { hunks } = folder.json("show");
  expect(hunks.map(({ summary }) => summary)).toEqual(["api/x (deleted)", "web/moved (added)"]);
  folder.json("undo", "--hunk", hunks[0].id);
  web.json("commit", "--no-edit");
  expect([api.read("x"), web.git("show", "--name-only", "--format=")]).toEqual([numbered(), "moved"]);
});

test("inside one of them, the hint after a conflict works from there", async () => {
  const { agent, api } = folderOfRepositories();
  await agent.turn("Edit", { "api/x": "theirs\n" });
  api.write({ x: "mine\n" });
  follow(api, api.failure("undo").hint.match(/`git checkpoint [^`]*--force[^`]*`/)[0]);
  expect(api.read("x")).toBe("api\n");
});
