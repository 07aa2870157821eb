import { expect, test } from "vitest";
import { INDEX, sample } from "../support/samples.js";
import { makeRepo } from "../support/sandbox.js";

test("the flag beats the variable, which beats the conversation, which beats the worktree", () => {
  const repo = makeRepo({ a: "1" });
  const agent = repo.at(".", { CLAUDE_CODE_SESSION_ID: "one" });
  const [flag, variable] = ["flag", "variable"].map((name) => repo.json("start", name).session);
  const [conversation, worktree] = [
    agent.json("start", "conversation").session,
    repo.json("start", "worktree").session,
  ];
  const pinned = agent.at(".", { GIT_CHECKPOINT_SESSION: "variable" });
  const seen = [
    pinned.json("save", "--session", "flag"),
    pinned.json("save"),
    agent.json("save"),
    repo.json("save"),
  ];
  expect(seen.map(({ session }) => session)).toEqual([flag, variable, conversation, worktree]);
  repo.json("use", "--none");
  expect(repo.json("save").session).toBe(null);
  expect(agent.json("save").session).toEqual(conversation);
});

test("a conversation that saved to the worktree's session is not redirected, and leaves the other's stage alone", () => {
  const repo = makeRepo({ [INDEX]: sample("index-commented.md") });
  const agent = repo.at(".", { CODEX_THREAD_ID: "one" });
  const { session } = agent.json("save", "--did", "first");
  const other = repo.json("start", "另一个").session;
  expect(agent.json("save", "--stage", "review")).toMatchObject({ session, summary: { stage: "review" } });
  expect(repo.json("status")).toMatchObject({ session: other, stage: "plan" });
  expect(other).toMatch(/^\d{4}-\d\d-\d\d-另一个$/);
});

test("it never guesses: it lists the candidates and stops", () => {
  const repo = makeRepo({ "src/a": "1" }).write({
    ".agent-sessions/20260101-cache/CONTEXT.md": "",
    ".agent-sessions/20260202-cache/CONTEXT.md": "",
  });
  const both = expect.stringMatching(/(\d{8}-cache.*){2}/);
  for (const name of ["cache", "cach"])
    expect(repo.failure("use", name)).toMatchObject({ code: "ambiguous-session", message: both });
  for (const name of ["ache", "src/"])
    expect(repo.failure("use", name)).toMatchObject({ code: "unknown-session", message: both });
  expect(repo.failure("save", "--did", "x")).toMatchObject({ code: "no-session", message: both });
  expect(repo.json("status").session).toBeNull();
  expect(repo.at("src").json("use", "../.agent-sessions/20260101-cache").session).toBe("20260101-cache");
});

test("--goal starts a session; start without one writes no file; a name stays in the folder", () => {
  const repo = makeRepo({ a: "1" });
  expect(repo.json("save", "--goal", "Fix the ../login loop").session).toMatch(/^\d{8}-fix-the-login-loop$/);
  expect(repo.files(repo.json("start", "empty").folder)).toEqual({});
  expect(repo.failure("start", "empty").code).toBe("session-exists");
  for (const name of ["../out", "/tmp/x", "..", "!!!"]) expect(repo.failure("start", name).status).toBe(2);
  expect(repo.json("sessions").sessions.map(({ current, goal }) => [current, goal])).toEqual([
    [true, null],
    [false, "Fix the ../login loop"],
  ]);
});

test("a tracked sessions folder is not excluded, and a folder elsewhere works by its path", () => {
  const repo = makeRepo({ ".agent-sessions/20260101-a/CONTEXT.md": "", ".gitignore": "work/" }).write({
    "work/my notes/context.md": "## TODO\n\nNone.\n",
  });
  repo.json("save", "--session", "a", "--did", "x");
  expect(repo.read(".git/info/exclude")).not.toContain(".agent-sessions");
  expect(repo.json("save", "--session", "work/my notes", "--todo", "t").summary.todo).toBe("- [ ] t");
  expect(repo.tree()).toContain("work/my notes/context.md");
  repo.expectHealthy();
});

test("status names a linked worktree's timeline only once it has one", () => {
  const repo = makeRepo({ a: "1" });
  repo.git("worktree", "add", "-q", "../linked");
  const linked = repo.at("../linked");
  expect(linked.json("status")).toMatchObject({ ref: null, snapshot: null });
  const { commit } = linked.json("save");
  expect(repo.git("rev-parse", linked.json("status").ref)).toBe(commit);
});

test("the list of sessions lines up with Chinese names", () => {
  const repo = makeRepo({ a: "1" });
  for (const name of ["限流", "abcd"]) repo.json("start", name, "--goal", "Goal");
  const { stdout } = repo.cli("sessions");
  expect(stdout).toContain("-限流  Goal");
  expect(stdout).toContain("-abcd  Goal");
});

test("`restore` of a file, as git would take it, points to the commands that bring files back", () => {
  expect(makeRepo({ a: "1" }).failure("restore", "a").hint).toContain("rollback <point> -- <path>");
});
