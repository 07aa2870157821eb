import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Agent, byHand, follow, withAgent } from "../support/agent.js";
import { connect } from "../support/mcp.js";

const kinds = (repo) =>
  repo
    .json("log")
    .snapshots.map(({ kind }) => kind)
    .reverse();
const everything = (repo) =>
  repo.sh(
    "git log -p refs/checkpoints refs/checkpoints-keep; cat .git/checkpoint/calls.json .git/checkpoint/conversations/*",
  );

test("a call that changes nothing leaves no snapshot, and is still listed with its turn", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Look", "ls", { x: "x" }, "false");
  expect(kinds(repo)).toEqual(["prompt", "call", "turn"]);
  expect(repo.json("show", "checkpoints")).toMatchObject({
    prompt: "Look",
    reply: "Done.",
    calls: [
      { command: "ls", id: null },
      { tool: "Write", command: "x" },
      { command: "false", failed: true },
    ],
    changes: [{ path: "x", status: "added" }],
  });
});

test("the JSON of log ties each snapshot to its turn and call", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Write", "echo x > x");
  const [, call, prompt] = repo.json("log").snapshots;
  expect(call).toMatchObject({
    turn: prompt.id,
    agent: "claude",
    conversation: "A",
    tool: "Bash",
    command: "echo x > x",
  });
});

test("log has one line for a turn and one for a person's edits, and --calls unfolds it", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Add two", { x: "x" }, () => byHand(repo, { a: "mine" }), "echo y > y");
  expect(repo.cli("log").stdout.replace(/^[k-z]{8} {2}just now {2}/gm, "")).toBe(
    "turn     2 files  claude: Add two (2 calls)\noutside  1 file   a\n",
  );
  expect(repo.cli("log", "--calls").stdout).toContain("claude: Bash echo y > y");
});

test("an edit's snapshot holds the same tree and exact bytes as a whole scan's would", async () => {
  const { repo, agent } = withAgent({ a: "1\n", ".gitattributes": "* text\n", ".gitignore": "secret\n" });
  await agent.prompt();
  for (const [path, content] of [
    ["a", "crlf\r\n"],
    ["new/b", { content: "b", mode: 0o600 }],
    ["secret", "s"],
    ["a", null],
  ]) {
    await agent.edit(path, content);
    expect(repo.json("save").created).toBe(false);
  }
  expect(repo.git("log", "-1", "refs/checkpoints")).toContain('Checkpoint-Partial: ["a"]');
});

describe("what is recorded of prompts, replies and commands", () => {
  const TOKEN = `ghp_${"a1B2".repeat(9)}`;
  const talk = async (agent, secret) => {
    await agent.prompt(`Use ${secret}`);
    await agent.shell(`true ${secret}`);
    await agent.shell(`true ${secret} > x`);
    await agent.stop(`Used ${secret}`);
    await agent.shell(`true ${secret}`);
  };

  test("has its secrets masked", async () => {
    const { repo, agent } = withAgent();
    await talk(agent, `${TOKEN} DB_PASSWORD=hunter2`);
    expect(everything(repo)).not.toMatch(/ghp_|hunter2/);
    expect(repo.json("show", "checkpoints").prompt).toBe("Use [masked] DB_PASSWORD=[masked]");
  });

  test("is cut at 8 KB", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("长".repeat(9000), { x: "x" });
    expect(Buffer.byteLength(repo.json("show", "checkpoints").prompt)).toBeLessThanOrEqual(8192);
  });

  test("is nothing with checkpoint.recordPrompts=false", async () => {
    const { repo, agent } = withAgent();
    repo.git("config", "checkpoint.recordPrompts", "false");
    await talk(agent, "heron");
    expect(everything(repo)).not.toContain("heron");
  });

  test("is erased by prune --prompts, which keeps ids and undo", async () => {
    const { repo, agent } = withAgent();
    await talk(agent, "heron");
    const ids = () => repo.json("log").snapshots.map(({ id }) => id);
    const before = ids();
    repo.json("prune", "--prompts");
    expect(everything(repo)).not.toContain("heron");
    expect(ids()).toEqual(before);
    expect(repo.json("undo").removed).toEqual(["x"]);
  });
});

describe("retention", () => {
  async function daysAgo(days, work) {
    vi.setSystemTime(Date.now() - days * 86_400_000);
    onTestFinished(() => void vi.useRealTimers());
    await work();
    vi.useRealTimers();
  }

  test("thins old calls, and undo of their turn does the same as before", async () => {
    const { repo, agent } = withAgent();
    await daysAgo(5, () =>
      agent.turn("Work", { p: "1", q: "1" }, () => byHand(repo, { a: "mine" }), "echo r > r", {
        s: "1",
        t: "1",
      }),
    );
    const before = repo.json("undo", "--dry-run");
    expect(repo.json("prune").removed).toBe(3);
    expect(repo.json("undo", "--dry-run")).toEqual(before);
    expect(before.removed).toEqual(["p", "q", "r", "s", "t"]);
  });

  test("keeps the calls of a turn that wiped its own work", async () => {
    const { repo, agent } = withAgent();
    await daysAgo(5, () => agent.turn("Wipe", { p: "1", q: "1" }, "git clean -fd"));
    repo.json("prune");
    follow(repo, repo.failure("undo").hint);
    expect(repo.has("q")).toBe(true);
  });

  test("--keep leaves the latest turn whole, and drops the one before", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("First", { p: "1" });
    await agent.turn("Second", { q: "1", r: "1" });
    repo.json("prune", "--keep", "1");
    expect(kinds(repo)).toEqual(["prompt", "call", "turn"]);
    expect(repo.json("undo").removed).toEqual(["q", "r"]);
  });
});

describe("other worktrees", () => {
  test("work in one that the turn made and removed is found with log --all", async () => {
    const { repo, agent } = withAgent();
    await agent.turn(
      "Try",
      "git worktree add -q ../w",
      { "../w/n": "work" },
      "git worktree remove --force ../w",
    );
    const { id } = repo.json("log", "--all", "--", "n").snapshots[0];
    expect(repo.cli("show", id, "n").stdout).toBe("work");
    expect(agent.told).toEqual([expect.stringContaining("git checkpoint recover")]);
  });

  test("one that a command names is saved before it runs", async () => {
    const { repo, agent } = withAgent();
    repo.sh("git worktree add -q ../w; echo mine > ../w/n");
    await agent.turn("Tidy", "cd ../w && git clean -fdq");
    expect(repo.at("../w").json("undo").restored).toEqual(["n"]);
  });

  test("a shell call's changes there belong to the turn", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Try", "git worktree add -q ../w", "echo n > ../w/n");
    expect(repo.at("../w").json("undo")).toMatchObject({ removed: ["n"], step: { prompt: "Try" } });
  });
});

describe("a conversation without an id in the environment", () => {
  test("is found from its open shell call", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Save", "GEMINI_CLI= CLAUDECODE=1 git checkpoint -m mine");
    expect(repo.json("log", "--grep", "mine").snapshots.at(-1)).toMatchObject({
      kind: "manual",
      conversation: "A",
      turn: expect.any(String),
    });
  });

  test("is not given a person's save", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Save", "git checkpoint -m mine");
    expect(repo.json("log", "--grep", "mine").snapshots.at(-1).conversation).toBe(null);
  });

  test("is found from its open MCP call", async () => {
    const { repo, agent } = withAgent();
    await agent.prompt();
    await agent.open("mcp__checkpoint__save", {});
    await (await connect(repo)).call("save", { message: "mine" });
    expect(repo.json("log").snapshots[0]).toMatchObject({ message: "mine", conversation: "A" });
  });
});

test("over MCP, undo picks a conversation's turn and redo reverses it", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("For A", { x: "x" });
  await new Agent(repo, "B").turn("For B", { y: "y" });
  const { call } = await connect(repo);
  expect((await call("undo", { conversation: "A" })).removed).toEqual(["x"]);
  expect((await call("redo")).restored).toEqual(["x"]);
});

describe("bad input", () => {
  test.each([
    ["truncated", '{"session_id":"A","tool_name":"Ba'],
    ["of an unknown shape", '{"session_id":"A","tool":7}'],
    ["huge", JSON.stringify({ tool_name: "Bash", filler: "x".repeat(33 * 2 ** 20) })],
  ])("with a payload that is %s, the files are saved and status shows the failure", (_, input) => {
    const { repo } = withAgent();
    const { status, stdout } = repo
      .write({ a: "2" })
      .exec("git", ["checkpoint", "hook", "claude", "PreToolUse"], { input });
    expect({ status, stdout }).toEqual({ status: 0, stdout: "{}\n" });
    expect(repo.cli("show", "checkpoints", "a").stdout).toBe("2");
    expect(repo.json("status").hookFailure.message).toContain("payload");
  });

  test("a removal that nothing covers shows in status", async () => {
    const { repo, agent } = withAgent();
    repo.write({ "../stray/clone/.git": "1" });
    await agent.prompt();
    await agent.open("Bash", { command: "rm -r ../stray" });
    expect(repo.json("status").hookFailure.message).toContain("stray");
  });
});

test("an edit that a parallel call's snapshot took in can still be reverted alone", async () => {
  const { repo, agent } = withAgent();
  await agent.prompt();
  const endEdit = await agent.openEdit("edited");
  repo.write({ edited: "1" });
  await agent.shell("echo 2 >made");
  await endEdit();
  await agent.stop();
  const { id } = repo.json("log", "--calls").snapshots.find(({ tool }) => tool === "Write");
  const { stdout } = repo.cli("show", id);
  expect(stdout).toContain("b/edited");
  expect(stdout).not.toContain("b/made");
  expect(repo.json("revert", id).removed).toEqual(["edited"]);
});
