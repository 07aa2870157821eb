import { existsSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { expect, test } from "vitest";
import { Agent, hookedRepo } from "../support/agent.js";

/** Notes how it was started, and what `a` held. */
const STAND_IN = `#!/bin/sh
printf '%s\\0' "$PWD" "$(cat a)" "$@" > "$HOME/started"
[ ! -f "$GIT_CHECKPOINT_RESUMED" ] || cp "$GIT_CHECKPOINT_RESUMED" "$HOME/briefing"
exit "\${STATUS:-0}"
`;
const ROWS = [
  { type: "user", promptId: "A-1" },
  { type: "assistant", uuid: "first-reply" },
  { type: "user", promptId: "A-2" },
  { type: "assistant", uuid: "second-reply" },
];

async function twoTurns(transcript = ROWS.map((row) => JSON.stringify(row)).join("\n")) {
  const base = hookedRepo();
  const program = { content: STAND_IN, mode: 0o755 };
  base.write({ "../agents/claude": program, "../agents/codex": program, "../transcript": transcript });
  // An agent that is installed on this machine must not be found.
  const others = base.env.PATH.split(delimiter).filter((folder) => !existsSync(`${folder}/cursor-agent`));
  const repo = base.at(".", { PATH: [base.path("../agents"), ...others].join(delimiter) });
  const agent = new Agent(repo);
  await agent.turn("Plan it; never run $(touch pwned)", { a: "plan" });
  await agent.turn("Use Redis", { a: "redis" }, () =>
    agent.send("Stop", { transcript_path: repo.path("../transcript") }),
  );
  const { snapshots } = repo.json("log", "--calls");
  const started = () => repo.read("../home/started").split("\0").slice(0, -1);
  return { repo, snapshots, started, first: snapshots.findLast(({ kind }) => kind === "turn").id };
}

test("another agent is pointed to the briefing, which is not on its command line, and the files stay", async () => {
  const { repo, started } = await twoTurns();
  repo.write({ a: "by hand" });
  const { text, ...result } = repo.json("resume", "--agent", "codex");
  expect(result).toMatchObject({
    agent: "codex",
    forked: false,
    command: ["codex", expect.stringContaining("briefing.md")],
  });
  expect(text).toMatch(/^Carry on.*\$\(touch pwned\).*Use Redis/s);
  expect(started()).toEqual([repo.dir, "by hand", result.command[1]]);
  expect(result.command.join()).not.toContain("Redis");
  expect(repo.read("../home/briefing")).toBe(text);
  expect(repo.has("pwned")).toBe(false);
});

test("the same agent is forked at the end of the turn that any of its snapshots names", async () => {
  const { repo, snapshots, started, first } = await twoTurns();
  const { stdout } = repo.cli("resume", snapshots.findLast(({ kind }) => kind === "prompt").id);
  expect(stdout).toContain(`Starting Claude Code with its own conversation, forked at ${first}`);
  const [, file, flag, sessionId] = started();
  expect([file, flag]).toEqual(["plan", "--resume"]);
  expect(JSON.parse(repo.read(`../${sessionId}.jsonl`))).toEqual({ ...ROWS[1], sessionId });
  repo.json("undo");
  expect(repo.read("a")).toBe("redis");
});

test("a transcript in an unknown format gives a warning, and the briefing up to that turn", async () => {
  const { repo, first } = await twoTurns("<conversation/>");
  const { stdout, stderr } = repo.cli("resume", first);
  expect([stdout, stderr]).toEqual([
    expect.stringContaining("with the briefing"),
    expect.stringContaining("cannot be forked"),
  ]);
  expect(repo.read("../home/briefing")).toMatch(/^(?!.*Redis).*Plan it/s);
});

test("after an undo, the fork leaves out the turn that was taken back", async () => {
  const { repo } = await twoTurns();
  repo.json("undo");
  expect(repo.read(`../${repo.json("resume").command.at(-1)}.jsonl`)).toMatch(
    /^(?!.*second-reply).*first-reply/s,
  );
});

test("--worktree leaves the files here, and starts the agent there", async () => {
  const { repo, started, first } = await twoTurns();
  repo.json("resume", first, "--agent", "codex", "--worktree", "../try");
  expect(started().slice(0, 2)).toEqual([`${dirname(repo.dir)}/try`, "plan"]);
  expect(repo.read("a")).toBe("redis");
});

test("--worktree without a point takes the uncommitted work along, and tells a fork where it is", async () => {
  const { repo, started } = await twoTurns();
  repo.write({ a: "by hand" }).json("resume", "--worktree", "../try");
  expect([started()[1], started().at(-1)]).toEqual(["by hand", expect.stringContaining("new worktree")]);
});

test("--dry-run changes nothing and starts nothing", async () => {
  const { repo, first } = await twoTurns();
  const refs = repo.refs();
  expect(repo.json("resume", first, "--dry-run")).toMatchObject({ forked: true, files: { restored: ["a"] } });
  expect([repo.read("a"), repo.refs(), repo.has("../home/started")]).toEqual(["redis", refs, false]);
});

test.each([
  ["cursor", "agent-not-installed"],
  ["clippy", "usage"],
])("--agent %s is an error before any file changes", async (agent, code) => {
  const { repo, first } = await twoTurns();
  expect(repo.failure("resume", first, "--agent", agent).code).toBe(code);
  expect(repo.read("a")).toBe("redis");
});

test("the exit code is the agent's", async () => {
  const { repo } = await twoTurns();
  expect(repo.at(".", { STATUS: "7" }).cli("resume").status).toBe(7);
});

test("the start hook gives a resumed agent its briefing, after the notes", async () => {
  const { repo } = await twoTurns();
  repo.write({ "../home/briefing": "Only the first turn" }).json("start", "s", "--goal", "Limit requests");
  const resumed = new Agent(
    repo.at(".", { GIT_CHECKPOINT_RESUMED: repo.path("../home/briefing") }),
    "B",
    "codex",
  );
  await resumed.send("SessionStart", { source: "startup" });
  expect(resumed.told[0]).toMatch(/^(?!.*Redis).*Limit requests.*Only the first turn$/s);
});

test("the start hook of a forked agent gives no briefing", async () => {
  const { repo } = await twoTurns();
  const resumed = new Agent(repo.at(".", { GIT_CHECKPOINT_RESUMED: "1" }), "B", "codex");
  expect(await resumed.send("SessionStart", { source: "startup" })).toEqual({});
});

test("without a turn or notes there is nothing to resume", () => {
  expect(hookedRepo().failure("resume").code).toBe("no-turns");
});

test("for an agent that is not installed, the hint offers those that are", async () => {
  const { repo } = await twoTurns();
  const { hint } = repo.failure("resume", "--agent", "cursor");
  expect(hint).toContain("--agent: claude, codex");
  expect(hint).not.toContain("cursor");
});

test("resuming from before a session began keeps its notes", async () => {
  const { repo, first } = await twoTurns();
  const { folder } = repo.json("start", "late", "--goal", "Limit requests");
  expect(repo.json("resume", first, "--agent", "codex").files.removed).toEqual([]);
  expect([repo.read("a"), repo.has(`${folder}/CONTEXT.md`)]).toEqual(["plan", true]);
});
