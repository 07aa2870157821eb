// Undo takes what a turn is known to have written, and leaves what a person may have written meanwhile.
import { describe, expect, test } from "vitest";
import { afterGoodTurn, FRONT_ENDS } from "../files/support.js";
import { Agent, byHand, follow, numbered, withAgent } from "../support/agent.js";
import { sleep } from "../support/sandbox.js";

async function notesDuringTests() {
  const { repo, agent } = withAgent();
  await agent.turn("Work", { a: "2\n" }, agent.slow("npm test", { "notes.md": "mine" }));
  return repo;
}

describe("a file that a person writes during a slow command", () => {
  test.each(FRONT_ENDS)("stays and is named, in %s", async (_, undo) => {
    const repo = await notesDuringTests();
    expect(await undo(repo)).toMatchObject({
      restored: ["a"],
      removed: [],
      skipped: [{ path: "notes.md", reason: "uncertain", call: "npm test" }],
    });
    expect(repo.read("notes.md")).toBe("mine");
  });

  test("is uncertain to every reader", async () => {
    const repo = await notesDuringTests();
    expect(repo.cli("log").stdout).toContain("uncertain: notes.md");
    expect(repo.json("show").uncertain).toEqual(["notes.md"]);
    expect(repo.json("restore").text).toContain("notes.md (added) [perhaps by someone else]");
    expect(repo.json("blame", "notes.md").lines[0].author).toBe("uncertain");
  });

  test.each([["--force"], ["--", "notes.md"]])("goes with %s, also after a plain undo", async (...flags) => {
    const repo = await notesDuringTests();
    expect(repo.json("undo", "--dry-run", ...flags).removed).toEqual(["notes.md"]);
    repo.json("undo");
    expect(repo.json("undo", ...flags).removed).toEqual(["notes.md"]);
  });

  test("is recorded as left, without the text of the call", async () => {
    const repo = await notesDuringTests();
    repo.json("undo");
    const stored = repo.git("log", "--format=%(trailers:key=Checkpoint-Taken-Back)", "refs/checkpoints");
    expect(stored).toContain("notes.md");
    expect(stored).not.toContain("npm test");
  });

  test("goes with the command that undo prints", async () => {
    const repo = await notesDuringTests();
    follow(repo, repo.cli("undo").stdout.match(/To take that back too: .*/)[0]);
    expect([repo.read("a"), repo.has("notes.md")]).toEqual(["1\n", false]);
  });

  test("is all that the turn has: nothing changes, and --skip goes on", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Work", { a: "2\n" });
    await agent.turn("Test", agent.slow("npm test", { "notes.md": "mine" }));
    expect(repo.failure("undo")).toMatchObject({ status: 1, code: "uncertain-author" });
    expect(repo.json("undo", "--skip")).toMatchObject({ restored: ["a"], removed: [] });
  });
});

describe("stays", () => {
  const edit = { a: numbered({ 3: "agent" }) };
  const both = { a: numbered({ 3: "agent", 20: "mine" }) };

  test.each([
    ["during a slow command", (agent) => [agent.slow("npm test", both)]],
    ["during a slow formatter", (agent) => [agent.slow("npm run lint", both)]],
    ["during a command that only reads", (agent) => [agent.slow("git log | head", both)]],
    ["in a folder that a slow command names", (agent) => [agent.slow("npx prettier --write .", both)]],
    [
      "after a denied call",
      (agent) => [() => agent.open("Bash", { command: "rm a" }), () => byHand(agent.repo, both)],
    ],
    ["within moments of the agent's edit", (agent) => [() => agent.repo.write(both)]],
  ])("a person's line that was saved %s", async (_, steps) => {
    const { repo, agent } = withAgent({ a: numbered() });
    await agent.turn("Work", edit, ...steps(agent));
    repo.json("undo");
    expect(repo.read("a")).toBe(numbered({ 20: "mine" }));
  });

  test("a person's edit while a quick command waited for approval", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Work", async () => {
      const close = await agent.open("Bash", { command: "./generate || rm a" });
      repo.write({ a: "mine" });
      await sleep(2200);
      repo.write({ generated: "x" });
      await close("PostToolUse", 10);
    });
    expect(repo.json("undo")).toMatchObject({ restored: [], removed: ["generated"], skipped: [] });
  });

  test("a person's edit during a first turn that only answers a question", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Why?", () => byHand(repo, { a: "mine" }));
    expect(repo.failure("undo", "--turn").code).toBe("nothing-to-undo");
  });

  test("a file that a person renames during a slow command", async () => {
    const { repo, agent } = withAgent({ a: numbered() });
    await agent.turn("Work", { x: "x" }, agent.slow("npm test", "mv a b"));
    expect(repo.json("undo")).toMatchObject({
      restored: [],
      removed: ["x"],
      skipped: [{ path: "a" }, { path: "b" }],
    });
  });

  test("everything, if a person's line is on the turn's own", async () => {
    const { repo, agent } = withAgent({ a: numbered() });
    await agent.turn("Work", edit, { x: "x" }, agent.slow("npm test", { a: numbered({ 3: "mine" }) }));
    const { code, hint } = repo.failure("undo");
    expect([code, repo.has("x")]).toEqual(["conflict", true]);
    follow(repo, hint);
    expect(repo.read("a")).toBe(numbered());
  });

  test("and is named: what a command in the background overwrites, until the next prompt", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Work", { x: "x" }, async () =>
      (await agent.open("Bash", { command: "./watch", run_in_background: true }))(),
    );
    repo.write({ a: "built" });
    await agent.turn("Ask");
    repo.write({ later: "mine" });
    expect(repo.json("undo")).toMatchObject({
      removed: ["x"],
      skipped: [{ path: "a", reason: "uncertain", call: "./watch" }],
    });
  });

  test.each(["git diff main", "git merge-tree main main >/dev/null"])(
    "a person's edit in the worktree main/, after `%s` in feat/",
    async (command) => {
      const { repo } = withAgent();
      repo.sh("git worktree add -q -b m ../main; git worktree add -q -b feat ../feat");
      const [main, agent] = [repo.at("../main"), new Agent(repo.at("../feat"))];
      main.json("save");
      await agent.turn("Compare", command);
      await agent.turn("Work", async () => {
        const close = await agent.open("Bash", { command: "./work" });
        main.write({ a: "mine\n" });
        await close();
      });
      expect(main.json("blame", "a").lines[0].author).toBe("outside");
      expect(main.failure("undo", "--turn").code).toBe("nothing-to-undo");
    },
  );

  test.each(["git status", "./check"])(
    "the agent's own settings, which change during `%s`",
    async (command) => {
      const settings = ".claude/settings.local.json";
      const { repo, agent } = withAgent({ a: "1\n", [settings]: "one\ntwo\nthree\n" });
      repo.write({ [settings]: "1\n2\n3\n" });
      await agent.turn("Break", { a: "broken" });
      await agent.turn("Look", async () => {
        const close = await agent.open("Bash", { command });
        repo.write({ [settings]: "{}" });
        await close();
      });
      expect(agent.shown).toEqual([]);
      expect(repo.json("undo")).toMatchObject({ restored: ["a"], step: { prompt: "Break" } });
    },
  );
});

describe("one undo, with no question, takes back a slow call that", () => {
  const PROJECT = {
    a: numbered(),
    "src/b.ts": "b\n",
    "src/c.ts": "c\n",
    "package.json": "{}",
    ".gitignore": ".env\nbuild/\n",
  };
  const ugly = { "src/b.ts": "f( 'x' ,\n 1)\n" };

  test.each([
    ["redirects", [], "echo 2 > a"],
    ["edits in place, by a glob", [], "perl -pi -e 's/^/x/' src/*.ts"],
    ["copies into a folder", [], "cd src && cp ../a ."],
    ["renames a folder", [], "mv src lib"],
    ["removes a folder", [], "rm -r src"],
    ["overwrites an ignored build product", [], "echo 2 > build/config.json"],
    ["installs", [], "npm install x", "echo 1 > package.json; echo 1 > package-lock.json"],
    ["formats the turn's file", [ugly], "mise run fmt", "echo 'f(\"x\", 1);' > src/b.ts"],
    [
      "fixes the turn's lines",
      [{ a: numbered({ 3: "let x" }) }],
      "npm run lint",
      "sed -i.bak 's/let/const/' a; rm a.bak",
    ],
    ["resets and cleans", [], "git reset -q --hard && git clean -fdq"],
    ["wipes, in a script", [], "./tidy", "git checkout -q .; rm new .env"],
    ["resets to an older commit", [], "git reset -q --hard HEAD~"],
  ])("%s", async (_, edits, command, ...does) => {
    const { repo, agent } = withAgent(PROJECT);
    repo.commit({ "src/c.ts": "second\n" });
    repo.write({ a: numbered({ 20: "dirty" }), new: "new", ".env": "KEY=1", "build/config.json": "1" });
    const files = () => repo.sh("find . -name .git -prune -o -type f -exec cksum {} + | sort");
    const before = files();
    const keepingDirt = edits.map((change) =>
      change.a ? { a: change.a.replace("line 20", "dirty") } : change,
    );
    await agent.turn("Work", ...keepingDirt, agent.slow(command, ...does));
    expect(files()).not.toBe(before);
    expect(repo.json("undo").skipped).toEqual([]);
    expect(files()).toBe(before);
  });

  test("removed a file, and says that this is uncertain", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Work", agent.slow("npm test", "rm a"));
    expect(repo.cli("undo").stdout).toContain("Uncertain: someone else may have removed or reset a");
  });
});

test("of two agents' calls that overlap, each is the author of the file that it names", async () => {
  const { repo, agent } = withAgent();
  const other = new Agent(repo, "B");
  await other.prompt();
  const close = await other.open("Bash", { command: "echo b > y" });
  await agent.turn("Work", () => repo.sh("echo b > y"), "echo a > x");
  await close();
  const { id } = repo
    .json("log")
    .snapshots.find(({ kind, command }) => kind === "call" && command === "echo a > x");
  expect(repo.json("revert", id)).toMatchObject({ removed: ["x"], skipped: [] });
  expect(repo.json("undo", "--conversation", "B").removed).toEqual(["y"]);
});

test("a command that only reads takes no snapshot, and is listed with its turn", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Look", () => byHand(repo, { a: "mine" }), "cat a");
  expect(repo.json("log").snapshots.map(({ kind }) => kind)).toEqual(["turn", "prompt"]);
  expect(repo.json("show", "--turn").calls).toMatchObject([{ id: null, command: "cat a" }]);
});

describe("after a turn and then edits by hand", () => {
  async function edited() {
    const { repo, agent } = withAgent();
    await agent.turn("Work", { x: "x" });
    return repo.write({ a: "mine" });
  }

  test("undo takes back the turn, and offers --outside for the edits", async () => {
    const repo = await edited();
    const { stderr } = repo.cli("undo");
    expect([repo.has("x"), repo.read("a")]).toEqual([false, "mine"]);
    follow(repo, stderr);
    expect(repo.read("a")).toBe("1\n");
  });

  test("--outside takes back the edits, and keeps the turn", async () => {
    expect((await edited()).json("undo", "--outside")).toMatchObject({ restored: ["a"], removed: [] });
  });

  test.each(["git checkpoint save", "git commit -qam mine"])(
    "the edits are the latest step after `%s`",
    async (command) => {
      const repo = await edited();
      repo.sh(command);
      expect(repo.json("undo")).toMatchObject({
        restored: ["a"],
        removed: [],
        latestTurn: { prompt: "Work" },
      });
    },
  );

  test("a turn that was reset by hand is not passed over in silence", async () => {
    const { repo, agent } = await afterGoodTurn();
    await agent.turn("Work", { a: "2" });
    repo.git("checkout", "a");
    expect(repo.failure("undo", "--turn").code).toBe("already-gone");
  });

  test("a conflict's hint names the uncertain files that --force would take too", async () => {
    const repo = (await notesDuringTests()).write({ a: "mine\n" });
    expect(repo.failure("undo").hint).toMatch(/--force.*someone else may have changed in notes\.md/);
    expect(repo.json("undo", "--force").laterEdits).toBeUndefined();
  });

  test("a wipe by another program is the latest step", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Work", { x: "x", a: "2" });
    repo.sh("git checkout -q .; git clean -fdq");
    expect(repo.json("undo").restored).toEqual(["a", "x"]);
  });
});

describe("the notice of work thrown away", () => {
  test("is not given for a file of the conversation's own that is removed by name, unless a person has edited it", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Add", { "bench/1.js": "1", "bench/2.js": "2" });
    await agent.turn("Delete the first", "rm bench/1.js");
    expect(agent.shown).toEqual([]);
    byHand(repo, { "bench/2.js": "mine" });
    await agent.turn("Delete the second", "rm bench/2.js");
    expect(agent.shown).toHaveLength(1);
  });

  test("names each file once", async () => {
    const { repo, agent } = await afterGoodTurn();
    repo.write({ "draft.md": "x" });
    await agent.turn("Clean", "git clean -fdx");
    expect(agent.shown.at(-1).match(/draft\.md/g)).toHaveLength(1);
  });
});

test("a word that cannot be a path does not keep a call from being saved", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Work", `rm -f ${"x".repeat(300)}/y a/b/c; echo 2 > a; ./none ${"long/".repeat(2000)}`);
  expect(repo.json("status").hookFailure).toBeNull();
  expect(repo.json("undo").restored).toEqual(["a"]);
});

test("a file that one agent's command and another's edit both name is uncertain", async () => {
  const { repo, agent } = withAgent();
  const other = new Agent(repo, "B");
  await other.prompt();
  const close = await other.openEdit("a");
  await agent.turn("Work", "echo 2 > a");
  await close();
  expect(repo.failure("undo", "--conversation", "B").code).toBe("uncertain-author");
});

test("--head leaves a branch that was made during a slow git command which does not name it", async () => {
  const { repo, agent } = withAgent();
  await agent.turn(
    "Branch",
    { a: "2\n" },
    agent.slow("npm test; git branch theirs", "git branch theirs; git branch mine"),
  );
  expect(repo.cli("undo", "--head").stderr).toContain("it or someone else made branch mine");
  expect(repo.git("branch", "--format=%(refname:short)")).toBe("main\nmine");
});

test("once the record of open calls is lost, an edit that never ended is no evidence", async () => {
  const { repo, agent } = withAgent();
  await agent.prompt("Denied");
  await agent.openEdit("a");
  repo.write({ a: "mine\n" }).json("save");
  repo.sh("rm -rf .git");
  repo.json("recover");
  expect(repo.json("blame", "a").lines[0].author).toBe("uncertain");
});

test("the hints after a conflict keep to the files that were named", async () => {
  const { repo, agent } = withAgent({ a: "1\n", b: "1\n" });
  await agent.turn("Edit", { a: "2\n", b: "2\n" });
  byHand(repo, { a: "3\n" });
  follow(repo, repo.failure("undo", "--turn", "--", "a").hint.match(/`git checkpoint [^`]*--force[^`]*`/)[0]);
  expect([repo.read("a"), repo.read("b")]).toEqual(["1\n", "2\n"]);
});
