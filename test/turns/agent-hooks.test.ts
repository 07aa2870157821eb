import { describe, expect, test } from "vitest";
import { withoutCallHooks } from "../support/agent.js";
import { makeFolder, makeRepo, manyFiles, until } from "../support/sandbox.js";

const shared = (repo) => ({ session_id: "c-1", cwd: repo.dir, transcript_path: null });
const contextOf = (reply) => reply.hookSpecificOutput?.additionalContext;

const HOSTS = {
  claude: { events: ["SessionStart", "UserPromptSubmit", "Stop", "PreCompact"], base: shared, contextOf },
  codex: {
    events: ["SessionStart", "UserPromptSubmit", "Stop", "PreCompact"],
    base: (repo) => ({ ...shared(repo), turn_id: "t", model: "m" }),
    contextOf,
  },
  gemini: { events: ["SessionStart", "BeforeAgent", "AfterAgent", "PreCompress"], base: shared, contextOf },
  cursor: {
    events: ["sessionStart", "beforeSubmitPrompt", "stop", "preCompact"],
    base: (repo) => ({ conversation_id: "c-1", cursor_version: "2.0", workspace_roots: [repo.dir] }),
    contextOf: (reply) => reply.additional_context,
  },
};

/** The record that `init` leaves is all that a hook asks for. */
const hooked = (files = { a: "1" }) => makeRepo(files).write({ ".git/checkpoint/installed.json": "{}" });

function send(repo, host, event, input) {
  const { status, stdout, stderr } = repo.exec("git", ["checkpoint", "hook", host, event], { input });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return JSON.parse(stdout);
}

/** Hosts may run a hook from anywhere; the payload says where the agent is. */
const fire = (repo, host, event, fields = {}) =>
  send(
    repo.at(".."),
    host,
    event,
    `\ufeff${JSON.stringify({ ...HOSTS[host].base(repo), hook_event_name: event, ...fields })}`,
  );
const timeline = (repo) =>
  repo
    .json("log")
    .snapshots.map(({ kind, message }) => `${kind} ${message}`)
    .reverse();

describe.each(Object.keys(HOSTS))("%s", (host) => {
  const [start, prompt, stop, compact] = HOSTS[host].events;

  test("without hooks for calls, undo takes back exactly one turn", () => {
    const repo = withoutCallHooks(hooked(), host);
    for (const turn of ["one", "two"]) {
      fire(repo, host, prompt, { prompt: `turn ${turn}\nand more` });
      fire(repo.write({ a: "halfway" }), host, compact, { trigger: "auto" });
      expect(fire(repo.write({ a: turn }), host, stop)).toEqual({});
    }
    expect(timeline(repo).slice(3)).toEqual([
      `prompt ${host}: turn two`,
      `compact ${host}: before compaction`,
      `turn ${host}: turn two`,
    ]);
    repo.json("undo");
    expect(repo.read("a")).toBe("one");
  });

  test("a conversation starts with its notes, under the cap", () => {
    const repo = hooked();
    expect(fire(repo, host, start)).toEqual({});
    repo.json("save", "--goal", "The goal", "--next", "The step", "--state", "状态".repeat(9000));
    const context = HOSTS[host].contextOf(fire(repo, host, start, { source: "compact" }));
    expect(context).toMatch(/Goal: The goal.*The step.*Cut to fit/s);
    expect(host === "codex" ? Buffer.byteLength(context) : context.length).toBeLessThanOrEqual(8000);
  });
});

test("a compaction summary is kept, unless prompts are not recorded", () => {
  const repo = hooked();
  fire(repo, "claude", "PostCompact", { compact_summary: "We were fixing the login." });
  expect(repo.cli("show", "checkpoints").stdout).toContain("We were fixing the login.");
  repo.git("config", "checkpoint.recordPrompts", "false");
  fire(repo, "claude", "UserPromptSubmit", { prompt: "private" });
  fire(repo, "claude", "PostCompact", { compact_summary: "private" });
  expect(timeline(repo).slice(1)).toEqual(["prompt claude"]);
});

test("Gemini's false alarms leave nothing, and after a real compaction the next prompt brings the notes", () => {
  const repo = hooked();
  repo.json("start", "s", "--goal", "The goal");
  const before = timeline(repo);
  fire(repo, "gemini", "PreCompress", { trigger: "auto" });
  expect(timeline(repo)).toEqual(before);
  fire(repo, "gemini", "PreCompress", { trigger: "manual" });
  expect(
    ["first", "second"].map((prompt) => contextOf(fire(repo, "gemini", "BeforeAgent", { prompt }))),
  ).toEqual([expect.stringContaining("The goal"), undefined]);
});

test("Cursor running Claude Code's hooks as well takes one snapshot", () => {
  const repo = hooked().write({ ".cursor/hooks.json": "git checkpoint hook cursor stop" });
  fire(repo, "cursor", "beforeSubmitPrompt", { prompt: "p" });
  expect(
    send(repo, "claude", "UserPromptSubmit", JSON.stringify({ ...HOSTS.cursor.base(repo), prompt: "p" })),
  ).toEqual({ continue: true });
  expect(timeline(repo)).toEqual(["prompt cursor: p"]);
});

test("many changes and old notes bring a suggestion to save", () => {
  const repo = hooked().at(".", { GIT_COMMITTER_DATE: "2020-01-01T00:00:00Z", GIT_CHECKPOINT_SESSION: "s" });
  repo.commit();
  repo
    .write({ ".agent-sessions/s/CONTEXT.md": "## Current Goal\n\ng\n" })
    .sh("touch -t 202101010000 .agent-sessions/s/CONTEXT.md");
  expect(contextOf(fire(repo, "claude", "SessionStart"))).not.toContain("may want to save");
  expect(contextOf(fire(repo.write(manyFiles(12, String, String)), "claude", "SessionStart"))).toContain(
    "may want to save",
  );
});

test("hooks do nothing outside a repository, before init, or when switched off", () => {
  expect(send(makeFolder(), "claude", "Stop", "{}")).toEqual({});
  const [stray, off] = [makeRepo({ a: "1" }), hooked()];
  off.git("config", "checkpoint.enabled", "false");
  for (const repo of [stray, off]) {
    fire(repo, "claude", "UserPromptSubmit");
    repo.sh("git checkpoint hook git pre-commit");
    expect(repo.refs()).not.toContain("checkpoint");
  }
});

test.each(
  [
    ["Stop", "", "empty"],
    ["Stop", "{oops", "not a JSON object"],
    ["Stop", JSON.stringify({ prompt: "x".repeat(34_000_000) }), "too large"],
    ["Sneeze", "{}", "not a hook"],
  ].map(([event, input, cause]) => [cause, event, input]),
)("a payload or event that is %s exits 0 and shows in status", (cause, event, input) => {
  const repo = hooked();
  expect(send(repo, "codex", event, input)).toEqual({});
  expect(repo.cli("status").stdout).toMatch(new RegExp(`Hook failure: codex ${event}.*${cause}`));
  send(repo, "codex", "Stop", "{}");
  expect(repo.json("status").hookFailure === null).toBe(event === "Stop");
});

test("with the lock busy, a hook gives up and says so in status", async () => {
  const repo = hooked({ ".gitattributes": "slow filter=slow" }).write({ slow: "1" });
  repo.git("config", "filter.slow.clean", "touch ../started; sleep 60");
  const holder = repo.start("save");
  await until(() => repo.has("../started"));
  expect(fire(repo.withFastClock(), "claude", "Stop")).toEqual({
    systemMessage: expect.stringContaining("without a snapshot"),
  });
  await holder.kill();
  repo.git("config", "--unset", "filter.slow.clean");
  expect(repo.json("status").hookFailure.message).toContain("still at work");
});

test("a git hook snapshots only when a file changed, and takes any arguments", () => {
  const repo = hooked();
  repo.sh(
    "echo 2 > a; git checkpoint hook git pre-rebase --root; git add a; git checkpoint hook git pre-commit; echo 3 > a; git checkpoint hook git post-merge 0",
  );
  expect(timeline(repo)).toEqual(["pre-rebase Before a rebase", "post-merge After a merge"]);
});

test("Gemini gets the notes after a compaction that follows an interrupted turn", () => {
  const repo = hooked();
  repo.json("start", "s", "--goal", "The goal");
  fire(repo, "gemini", "BeforeAgent", { prompt: "interrupted" });
  fire(repo, "gemini", "PreCompress", { trigger: "manual" });
  expect(contextOf(fire(repo, "gemini", "BeforeAgent", { prompt: "next" }))).toContain("The goal");
});

test("in Cursor, the first tool call after a compaction brings the notes, and none takes a snapshot", () => {
  const repo = hooked();
  repo.json("start", "s", "--goal", "The goal");
  const afterTool = (fields = {}) => fire(repo, "cursor", "postToolUse", { tool_name: "Shell", ...fields });
  expect(afterTool()).toEqual({});
  fire(repo, "cursor", "preCompact", { trigger: "auto" });
  const refs = repo.write({ a: "2" }).refs();
  expect(afterTool({ conversation_id: "other" })).toEqual({});
  expect(afterTool()).toEqual({ additional_context: expect.stringContaining("The goal") });
  expect(afterTool()).toEqual({});
  expect(repo.refs()).toBe(refs);
});

test("a turn that ends in a nested repository is still saved in the project", () => {
  const repo = hooked();
  const claude = repo.at(".", { CLAUDE_PROJECT_DIR: repo.dir });
  repo.sh("git init -q vendor");
  fire(claude, "claude", "UserPromptSubmit", { prompt: "p" });
  fire(claude.write({ a: "2" }), "claude", "Stop", { cwd: repo.path("vendor") });
  expect(timeline(repo)).toEqual(["prompt claude: p", "turn claude: p"]);
  expect(repo.at("vendor").refs()).toBe("");
});

test("in a Cursor workspace of several projects, a hook saves the one that it belongs to", () => {
  const [first, second] = [hooked(), hooked()];
  const payload = { ...HOSTS.cursor.base(first), workspace_roots: [first.dir, second.dir], prompt: "p" };
  send(second, "cursor", "beforeSubmitPrompt", JSON.stringify(payload));
  expect(timeline(first)).toEqual([]);
  expect(timeline(second)).toEqual(["prompt cursor: p"]);
});
