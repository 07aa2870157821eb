import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Agent, byHand, follow, numbered, withAgent, withoutCallHooks } from "../support/agent.js";

describe("with a person at work too", () => {
  test("an edit that a person made during the turn stays", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Add two", { x: "x" }, () => byHand(repo, { a: "mine" }), { y: "y" });
    expect(repo.json("undo")).toMatchObject({
      removed: ["x", "y"],
      step: { kind: "turn", agent: "claude", prompt: "Add two" },
    });
    expect(repo.read("a")).toBe("mine");
  });

  test("the next undo takes back that edit, and the turn does not return", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Add two", { x: "x" }, () => byHand(repo, { a: "mine" }), "echo y > y");
    repo.json("undo");
    expect(repo.json("undo").step.kind).toBe("outside");
    expect([repo.read("a"), repo.has("x"), repo.has("y")]).toEqual(["1\n", false, false]);
  });

  test("a person's line between two of the agent's edits to one file stays", async () => {
    const { repo, agent } = withAgent({ a: numbered() });
    await agent.turn(
      "Edit twice",
      { a: numbered({ 2: "first" }) },
      () => byHand(repo, { a: numbered({ 2: "first", 10: "mine" }) }),
      { a: numbered({ 2: "first", 10: "mine", 18: "second" }) },
    );
    expect(repo.json("show", "checkpoints").patch).not.toContain("+mine");
    repo.json("undo");
    expect(repo.read("a")).toBe(numbered({ 10: "mine" }));
  });

  test("a formatter's change just after an edit goes with the turn", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Edit", { a: "ugly" }, () => repo.write({ a: "formatted" }));
    repo.json("undo");
    expect(repo.read("a")).toBe("1\n");
  });

  async function editedAfterTurn(line) {
    const { repo, agent } = withAgent({ a: numbered() });
    await agent.turn("Edit line 2", { a: numbered({ 2: "agent" }) });
    return repo.write({ a: numbered({ 2: "agent", [line]: "mine" }) });
  }

  test("--turn keeps what was edited since, and redo is exact", async () => {
    const repo = await editedAfterTurn(18);
    repo.json("undo", "--turn");
    expect(repo.read("a")).toBe(numbered({ 18: "mine" }));
    repo.json("redo");
    expect(repo.read("a")).toBe(numbered({ 2: "agent", 18: "mine" }));
  });

  test("once they are saved, a bare undo takes back the later edits, and offers --turn", async () => {
    const repo = await editedAfterTurn(18);
    repo.json("save");
    const { stdout, stderr } = repo.cli("undo");
    expect(stdout).toContain("Took back edits outside any recorded turn");
    expect(stderr).toMatch(/claude's turn "Edit line 2".*undo --turn/);
    expect(repo.read("a")).toBe(numbered({ 2: "agent" }));
  });

  test("a conflict changes nothing, and --force returns the file to before the turn", async () => {
    const repo = await editedAfterTurn(2);
    expect(repo.failure("undo", "--turn")).toMatchObject({ status: 1, code: "conflict" });
    expect(repo.failure("undo").hint).toContain("undo --outside");
    expect(repo.read("a")).toBe(numbered({ 2: "mine" }));
    repo.json("undo", "--turn", "--force");
    expect(repo.read("a")).toBe(numbered());
    repo.json("redo");
    expect(repo.read("a")).toBe(numbered({ 2: "mine" }));
  });
});

describe("with two agents", () => {
  async function sideBySide() {
    const { repo, agent: a } = withAgent();
    const b = new Agent(repo, "B", "codex");
    await b.prompt("For B");
    await a.prompt("For A");
    await a.edit("of-a", "a");
    await b.shell("echo b > of-b");
    await a.stop();
    return repo;
  }

  test("undo takes back the turn that ended, and nothing of the other", async () => {
    expect((await sideBySide()).json("undo").removed).toEqual(["of-a"]);
  });

  test.each([
    ["--agent", "codex"],
    ["--conversation", "B"],
  ])("%s picks the other", async (...flag) => {
    expect((await sideBySide()).json("undo", ...flag).removed).toEqual(["of-b"]);
  });

  test("an agent's own bare undo does not take another conversation's turn", async () => {
    const repo = (await sideBySide()).at(".", { CLAUDE_CODE_SESSION_ID: "B" });
    expect(repo.failure("undo").code).toBe("would-cross");
  });

  test("a change while both have a shell open is uncertain, and is named", async () => {
    const { repo, agent: a } = withAgent();
    const b = new Agent(repo, "B");
    await a.prompt();
    await b.prompt();
    const close = await b.open("Bash", { command: "make" });
    await a.shell("echo either | awk '{ print > \"a\" }'");
    await close();
    await a.stop();
    expect(repo.failure("undo")).toMatchObject({
      code: "uncertain-author",
      message: expect.stringMatching(/: a$/),
    });
    expect(repo.read("a")).toBe("either\n");
  });

  test("a turn without calls leaves what another conversation's call made", async () => {
    const { repo, agent: old } = withAgent();
    withoutCallHooks(repo);
    await old.prompt();
    await new Agent(repo, "B", "codex").turn("For B", { x: "x" });
    repo.write({ y: "y" });
    await old.stop();
    expect(repo.json("undo").removed).toEqual(["y"]);
  });
});

describe("a turn that did not end by a reply", () => {
  test.each(["StopFailure", undefined])("later work stays, after the event %s", async (event) => {
    const { repo, agent } = withAgent();
    await agent.prompt();
    await agent.edit("x", "x");
    if (event) await agent.send(event);
    byHand(repo, { a: "mine" });
    expect(repo.json("undo", "--turn").removed).toEqual(["x"]);
    expect(repo.read("a")).toBe("mine");
  });

  test("what changed after a shell call was interrupted is uncertain", async () => {
    const { repo, agent } = withAgent();
    await agent.prompt("First");
    await agent.open("Bash", { command: "make" });
    byHand(repo, { a: "mine" });
    repo.json("save");
    await agent.turn("Second");
    expect(repo.failure("undo", "--turn").code).toBe("uncertain-author");
  });

  test("a call that never ended stops claiming changes after an hour", async () => {
    const { repo, agent } = withAgent();
    vi.setSystemTime(Date.now() - 2 * 3_600_000);
    onTestFinished(() => void vi.useRealTimers());
    await agent.prompt();
    await agent.open("Bash", { command: "make" });
    vi.useRealTimers();
    await new Agent(repo, "B").turn("For B", "echo b > a");
    expect(repo.json("undo").restored).toEqual(["a"]);
  });

  test("a person's edit to the file of a denied call is not taken for the agent's", async () => {
    const { repo, agent } = withAgent();
    await agent.turn(
      "Denied",
      { x: "x" },
      () => agent.openEdit("a"),
      () => byHand(repo, { a: "mine" }),
    );
    expect(repo.json("undo")).toMatchObject({
      removed: ["x"],
      skipped: [{ path: "a", reason: "uncertain", call: "Write" }],
    });
    expect(repo.read("a")).toBe("mine");
  });
});

describe("one turn", () => {
  test.each(["And y too", "<task-notification>done</task-notification>"])(
    "is not split by the message %s",
    async (prompt) => {
      const { repo, agent } = withAgent();
      await agent.turn("Add x", { x: "x" }, () => agent.send("UserPromptSubmit", { prompt }), { y: "y" });
      expect(repo.json("undo")).toMatchObject({ removed: ["x", "y"], step: { prompt: "Add x" } });
    },
  );

  test("has the calls that its subagent makes after the reply", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Add x", { x: "x" });
    await agent.edit("y", "y", { agent_id: "sub", agent_type: "worker" });
    expect(repo.json("undo").removed).toEqual(["x", "y"]);
  });

  test("can be taken back a few paths at a time", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Add two", { x: "x", y: "y" });
    expect(repo.json("undo", "--", "x").removed).toEqual(["x"]);
    expect(repo.json("undo").removed).toEqual(["y"]);
  });
});

test("repeating undo walks back turn by turn, and redo comes forward again", async () => {
  const { repo, agent } = withAgent();
  for (const content of ["2", "3", "4"]) await agent.turn(content, { a: content });
  const seen = ["undo", "undo", "undo", "redo", "redo", "undo"].map(
    (move) => repo.json(move) && repo.read("a"),
  );
  expect(seen).toEqual(["3", "2", "1\n", "2", "3", "2"]);
});

test("undo says how many turns without changes it passed over", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Work", { a: "2" });
  await agent.turn("Look", "ls");
  await agent.turn("Ask");
  expect(repo.cli("undo").stdout).toContain(
    `Took back claude's turn "Work" (just now), passing over 2 turns without changes`,
  );
});

describe("a turn that ended where it began", () => {
  async function wiped() {
    const { repo, agent } = withAgent();
    await agent.turn("Good work", { good: "good" }, "git add good && git commit -qm good");
    await agent.turn("Wipe", { a: "edited", n: "new" }, "git reset --hard && git clean -fd");
    return repo;
  }

  test("is refused, with the way to its work", async () => {
    const repo = await wiped();
    const { status, code, hint } = repo.failure("undo");
    expect({ status, code }).toEqual({ status: 1, code: "ended-where-it-began" });
    follow(repo, hint);
    expect(["a", "n", "good"].map((name) => repo.read(name))).toEqual(["edited", "new", "good"]);
  });

  test("--skip goes on to the step before, and later undos do not stop there again", async () => {
    const repo = await wiped();
    expect(repo.json("undo", "--skip").removed).toEqual(["good"]);
    expect(repo.failure("undo").code).toBe("nothing-to-undo");
  });

  test("is passed over if it only made and removed scratch files", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Work", { a: "2" });
    await agent.turn("Try", { "tmp/try.js": "1", "probe.txt": "2" }, "rm -r tmp probe.txt");
    expect(repo.json("undo").step.prompt).toBe("Work");
  });
});

test("a turn that changed only what cannot be brought back is refused", async () => {
  const { repo, agent } = withAgent();
  repo.git("config", "checkpoint.maxFileSize", "1k");
  repo.write({ big: "x".repeat(2000) });
  await agent.turn("Work", { a: "2" });
  await agent.turn("Clean", "rm big");
  expect(repo.failure("undo")).toMatchObject({ code: "left-alone", message: expect.stringContaining("big") });
});

describe("revert", () => {
  async function threeCalls() {
    const { repo, agent } = withAgent();
    await agent.turn("Add three", { x: "x" }, "echo y > y", { z: "z" });
    return { repo, id: repo.json("log", "--", "y").snapshots[0].id };
  }

  test("of a call's id takes out that call alone", async () => {
    const { repo, id } = await threeCalls();
    expect(repo.json("revert", id).removed).toEqual(["y"]);
  });

  test("with --turn takes out the call's whole turn", async () => {
    const { repo, id } = await threeCalls();
    expect(repo.json("revert", id, "--turn").removed).toEqual(["x", "y", "z"]);
  });

  test("of the turn's end, with paths, takes out only those", async () => {
    const { repo } = await threeCalls();
    expect(repo.json("revert", "checkpoints", "--", "x", "z").removed).toEqual(["x", "z"]);
  });
});

test("a rollback to an edit leaves alone a file that changed around then, and names it", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Add two", () => byHand(repo, { a: "mine" }), { x: "x", y: "y" });
  const { id } = repo.json("log", "--", "x").snapshots[0];
  expect(repo.json("rollback", id)).toMatchObject({
    removed: ["y"],
    skipped: [{ path: "a", reason: "unscanned" }],
  });
  expect(repo.read("a")).toBe("mine");
});
