import { expect, test } from "vitest";
import { Agent, hookedRepo } from "../support/agent.js";
import { makeRepo } from "../support/sandbox.js";

const OWN = { Stop: [{ hooks: [{ type: "command", command: "notify" }] }] };

test.each([
  [".factory/settings.json", { hooks: OWN }, (settings) => settings.hooks],
  [".factory/hooks.json", OWN, (settings) => settings],
])("our hooks go beside the user's in %s, the one file that Droid then reads", (file, content, hooksOf) => {
  const repo = makeRepo({ a: "1\n" }).write({ [file]: JSON.stringify(content) });
  repo.json("init", "--agent", "droid");
  expect(repo.sh("grep -rl 'hook droid' .factory")).toBe(file);
  expect(hooksOf(JSON.parse(repo.read(file))).Stop).toHaveLength(2);
  expect(repo.cli("doctor").status).toBe(0);
  repo.write({ [file]: JSON.stringify({ ...JSON.parse(repo.read(file)), later: true }) }).json("uninstall");
  expect(JSON.parse(repo.read(file))).toEqual({ ...content, later: true });
});

/** Plays `droid exec`, which sends no prompt, and no event after a call that fails. */
function session(repo, id, header = {}) {
  const agent = new Agent(repo, id, "droid");
  const rows = [{ type: "session_start", id, ...header }];
  const say = (role, part) =>
    rows.push({ type: "message", id: `${id}${rows.length}`, message: { role, content: [part] } });
  const send = (event, fields = {}) => {
    repo.write({ [`../${id}.jsonl`]: rows.map((row) => `${JSON.stringify(row)}\n`).join("") });
    return agent.send(event, { transcript_path: repo.path(`../${id}.jsonl`), ...fields });
  };
  async function execute(command) {
    const [use, call] = [`use${rows.length}`, { tool_name: "Execute", tool_input: { command } }];
    say("assistant", { type: "tool_use", id: use, name: "Execute", input: { command } });
    await send("PreToolUse", call);
    const failed = repo.exec("sh", ["-c", command]).status !== 0;
    if (!failed) await send("PostToolUse", call);
    say("user", { type: "tool_result", tool_use_id: use, is_error: failed, content: "output" });
  }
  return { agent, send, execute, say: (role, text) => say(role, { type: "text", text }) };
}

test("the prompt, the reply and a failed call come from the transcript, and a retry is a call of its own", async () => {
  const repo = hookedRepo();
  const { say, send, execute } = session(repo, "main");
  const command = "echo more >> a; grep -c more a | grep -q 2";
  say("user", "Add two lines");
  say("user", "<system-reminder>Not the user's words</system-reminder>");
  await execute(command);
  await execute(command);
  say("assistant", "Both are in.");
  await send("Stop");
  const { calls, prompt, reply } = repo.json("show");
  expect([prompt, reply]).toEqual(["Add two lines", "Both are in."]);
  expect(calls.map(({ failed }) => Boolean(failed))).toEqual([true, false]);
  repo.json("undo");
  expect(repo.read("a")).toBe("1\n");
});

test("a subagent's calls belong to the turn that started it", async () => {
  const repo = hookedRepo();
  const [main, worker] = [session(repo, "main"), session(repo, "worker", { callingSessionId: "main" })];
  main.say("user", "Delegate");
  await main.execute("echo 2 > a");
  worker.say("user", "Make b");
  await worker.send("UserPromptSubmit", { prompt: "Make b" });
  await worker.execute("echo b > b");
  await worker.send("Stop");
  await main.send("Stop");
  expect(repo.json("undo")).toMatchObject({ restored: ["a"], removed: ["b"] });
});
