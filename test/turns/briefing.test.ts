import { expect, test } from "vitest";
import { restore, save } from "../../src/index.js";
import { Agent, follow, withAgent } from "../support/agent.js";
import { makeRepo } from "../support/sandbox.js";

async function opened(agent, source = "startup") {
  return (await agent.send("SessionStart", { source })).hookSpecificOutput?.additionalContext;
}
const newcomer = (repo, source) => opened(new Agent(repo, "new", "codex"), source);
const plain = (text) =>
  text.replace(/Turn [k-z]{8}/g, "Turn <id>").replace(/just now|\d+ minutes? ago/g, "<age>");
const todos = (agent, tool, input) => agent.send("PostToolUse", { tool_name: tool, tool_input: input });

test("without notes, another agent is told what was asked, what failed and what is half done", async () => {
  const { repo, agent } = withAgent();
  await agent.prompt("Add a limiter.\nNo new dependencies.");
  await agent.edit("limiter.ts", "1\n");
  await agent.shell("test -f missing");
  await agent.stop("The check fails.");
  await agent.prompt("Use a token bucket");
  await todos(agent, "TodoWrite", {
    todos: [{ content: "Bucket", status: "completed" }, { content: "Tests" }],
  });
  await agent.open("Bash", { command: "generate" });
  repo.write({ a: "half" });
  expect(plain(await newcomer(repo))).toMatchInlineSnapshot(`
    "Background from \`git checkpoint\`: the latest turns of agents in this worktree and branch, oldest first. The user may carry on with this work, or start something else. \`git checkpoint restore\` prints more.

    ### Turn <id> (claude, <age>)
    User: Add a limiter.
      No new dependencies.
    Failed: \`test -f missing\`
    Changed: limiter.ts (added)
    Reply: The check fails.

    ### Turn <id> (claude, <age>, never ended)
    User: Use a token bucket
    Left half done: a [perhaps by someone else]
    Last commands: \`generate\` (never finished)

    ### The agent's own to-do list
    [x] Bucket
    [ ] Tests"
  `);
});

test("restore works without a session, and lists the turns", async () => {
  const { repo, agent } = withAgent();
  expect(repo.failure("restore").code).toBe("no-session");
  await agent.turn("Add b", { b: "1\n" });
  expect(repo.json("restore")).toMatchObject({
    session: null,
    turns: [{ agent: "claude", prompt: "Add b", reply: "Done.", changes: [{ path: "b", status: "added" }] }],
    text: expect.stringContaining("User: Add b"),
  });
});

test("under the notes stand the turns since they were saved, and no earlier ones", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Plan it");
  await agent.turn("Save progress", () =>
    save({ ...repo.options, notes: { goal: "Cache", next: "Use Redis" } }),
  );
  await agent.turn("Forget Redis, use SQLite", { b: "1\n" });
  const { turns, text } = await restore(repo.options);
  expect(turns.map(({ prompt }) => prompt)).toEqual(["Forget Redis, use SQLite"]);
  for (const told of [text, await newcomer(repo)])
    expect(told).toMatch(/Use Redis.*changed the plan.*Turns Since the Notes.*use SQLite/s);
});

test("after a compaction, a conversation gets its own turns, with the first and the latest prompt whole", async () => {
  const { repo, agent } = withAgent();
  const [first, latest] = ["First", "Latest"].map((word) => `${word} words. `.repeat(200).trim());
  await agent.turn(first);
  for (let turn = 0; turn < 35; turn++) await agent.turn(`Step ${turn}. ${"More on it. ".repeat(40)}`);
  await new Agent(repo, "B").turn("Somebody else's task");
  await agent.prompt(latest);
  await agent.send("PreCompact");
  const text = await opened(agent, "compact");
  expect(text.length).toBeLessThanOrEqual(8000);
  expect(text).toContain(first);
  expect(text).toContain(latest);
  expect(text).toMatch(/Step 34.*under way/s);
  expect(text).not.toContain("Somebody else");
});

test("after /clear there is one line, which names the latest prompt", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Old task");
  await agent.turn("Fix the login\nin detail", { b: "1\n" });
  expect(await newcomer(repo, "clear")).toMatch(/^[^\n]*"Fix the login"[^\n]*$/);
});

test("a resumed conversation hears only of what others did since, and a fork of nothing", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Mine");
  expect(await opened(agent, "resume")).toBeUndefined();
  await new Agent(repo, "B").turn("Theirs");
  expect((await opened(agent, "resume")).match(/User: .*/g)).toEqual(["User: Theirs"]);
  expect(await newcomer(repo, "fork")).toBeUndefined();
});

test("another branch's turns are left out, unless the conversation itself came from there", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Plan on main");
  repo.git("switch", "-qc", "unrelated");
  expect(await newcomer(repo)).toBeUndefined();
  repo.git("switch", "-q", "main");
  await agent.turn("Start it", "git switch -qc feature");
  expect(await newcomer(repo)).toMatch(/Plan on main.*Start it/s);
});

test("a turn that was undone is named as such, until it is redone", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Keep this", { b: "1\n" });
  await agent.turn("Try Redis", { redis: "1\n" });
  const undone = async () => (await restore(repo.options)).turns.map(({ takenBack }) => takenBack);
  repo.json("undo");
  expect(await undone()).toEqual([false, true]);
  expect(await newcomer(repo)).toMatch(/undone afterwards\)\nUser: Try Redis\nUndone: redis/);
  repo.json("redo");
  expect(await undone()).toEqual([false, false]);
});

test("a constraint and an undone attempt reach a newcomer from far back in a long conversation, also after a prune", async () => {
  const { repo, agent } = withAgent();
  repo.json("save", "-m", "Dropped by the prune");
  await agent.turn(`${"Some context. ".repeat(300)}Never touch the schema. ${"More context. ".repeat(200)}`);
  await agent.turn("Try Redis", { redis: "1\n" });
  repo.json("undo");
  for (let turn = 0; turn < 35; turn++) await agent.turn(`Step ${turn}. ${"More on it. ".repeat(40)}`);
  const total = repo.git("rev-list", "--count", "refs/checkpoints");
  expect(repo.json("prune", "--keep", String(total - 1)).removed).toBe(1);
  const text = await newcomer(repo);
  expect(text.length).toBeLessThanOrEqual(4000);
  expect(text).toMatch(
    /Never touch the schema.*undone afterwards\)\nUser: Try Redis.*turns left out.*Step 34/s,
  );
});

test("a command that has succeeded since is no failure", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Go", "test -f b", "test -f c", { b: "1\n" }, "test -f b");
  expect((await restore(repo.options)).turns[0].failed).toEqual(["test -f c"]);
});

test("a to-do list that is kept item by item is put together", async () => {
  const { repo, agent } = withAgent();
  await agent.prompt("Go");
  for (const subject of ["Parse", "Print"]) await todos(agent, "TaskCreate", { subject });
  await todos(agent, "TaskUpdate", { taskId: "1", status: "completed" });
  expect(await newcomer(repo)).toContain("[x] Parse\n[ ] Print");
});

test("restore uses a compaction's summary, and nothing of it is left after prune --prompts", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Secret plan", { b: "1\n" }, () =>
    agent.send("PostCompact", { compact_summary: "Secret so far" }),
  );
  expect(await newcomer(repo)).toContain("Secret so far");
  repo.json("prune", "--prompts");
  expect(await newcomer(repo)).toMatch(/^(?!.*Secret).*Changed: b/s);
});

test.each([300, 1000])("the turns fit a budget of %i", async (budget) => {
  const { repo, agent } = withAgent();
  await agent.turn("很长".repeat(2000), { b: "1\n" });
  const { stdout } = repo.cli("restore", "--budget", String(budget));
  expect(stdout.length).toBeLessThanOrEqual(budget);
  expect(stdout).toContain("User: 很长");
});

test.each([
  ["sessions", {}],
  [".ai_state", { ".ai_state/_index.md": "---\nstage: plan\n---\n" }],
])("notes in the %s layout are injected without empty headings or repeats", async (_, files) => {
  const { repo } = withAgent({ a: "1", ...files });
  const notes = { goal: "The goal", next: "The step", decision: "The choice", did: "The deed" };
  await save({ ...repo.options, notes: { goal: "The goal", rejected: "The dead end", did: "Earlier" } });
  await save({ ...repo.options, notes });
  const text = await newcomer(repo);
  expect(text).not.toMatch(/\((empty|missing|none)\)|^(#+) .*\n+(\2 |$(?![^]))/m);
  for (const words of [...Object.values(notes), "The dead end"])
    expect(text.split(words), text).toHaveLength(2);
});

test("a new conversation that replaces the goal is told so, and how to start a session instead", () => {
  const repo = makeRepo({ a: "1" });
  const as = (conversation) => repo.at(".", { GIT_CHECKPOINT_CONVERSATION: conversation });
  as("one").json("save", "--goal", "Draft");
  expect(as("one").cli("save", "--goal", "Limit requests").stderr).not.toContain("replaced");
  const { stderr } = as("two").cli("save", "--goal", "Fix the login");
  expect(stderr).toMatch(/replaced the goal.*"Limit requests".*git checkpoint start/s);
  follow(repo, stderr);
  expect(repo.json("restore").goal).toBe("Limit requests");
});

function cloneOfTrackedNotes(...flags) {
  const repo = makeRepo({ a: "1", ".agent-sessions/s/CONTEXT.md": "## Current Goal\n\ng\n" });
  repo.commit({ a: "2" });
  repo.git("clone", "-q", ...flags, `file://${repo.dir}`, "../clone");
  return repo.at("../clone").json("restore", "s");
}

test("in a fresh clone, drift is measured from the commit that brought the notes", () => {
  expect(cloneOfTrackedNotes().drift).toMatchObject({ commits: 1, changed: [{ path: "a" }] });
});

test("in a shallow clone, restore says that it cannot tell the drift", () => {
  expect(cloneOfTrackedNotes("--depth=1").text).toContain("It is not known what the project looked like");
});

test("a clone that lacks the uncommitted work of pulled notes does not say that nothing changed", () => {
  const repo = makeRepo({ a: "1" }).write({ a: "uncommitted" });
  const { session } = repo.json("save", "--goal", "g");
  repo.sh("git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main");
  repo.sh(
    "git checkpoint push origin; git clone -q -b main ../remote ../clone; git -C ../clone checkpoint pull",
  );
  expect(repo.at("../clone").json("restore", session).text).toMatch(
    /No file differs from commit.*not known here/,
  );
});
