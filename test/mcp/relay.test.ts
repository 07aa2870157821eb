// The hooks that `init` installs, run by a shell, with an MCP server that may or may not answer. This process
// stands for the agent, as the parent of both.
import fc from "fast-check";
import { spawn } from "node:child_process";
import { cpSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { Agent } from "../support/agent.js";
import { connect } from "../support/mcp.js";
import { countCallHooks, RULE } from "../support/relay.js";
import { CLI, makeRepo, manyFiles, until } from "../support/sandbox.js";

const SERVING = "../home/.local/state/git-checkpoint/serving";
const SERVER = "$(cut -d- -f1 ~/.local/state/git-checkpoint/serving/*/owner)";

class ShellAgent extends Agent {
  shellCommand = ["sh", "-c"];

  async send(event, fields = {}) {
    const { repo, conversation } = this;
    const { command } = JSON.parse(repo.read(".claude/settings.local.json")).hooks[event][0].hooks[0];
    const [shell, ...args] = this.shellCommand;
    const hook = spawn(shell, [...args, command], { cwd: repo.dir, env: repo.env });
    hook.stdin.end(
      JSON.stringify({ session_id: conversation, cwd: repo.dir, prompt_id: `${this.turns}`, ...fields }),
    );
    const [stdout, stderr] = await Promise.all([text(hook.stdout), text(hook.stderr)]);
    expect(stderr).toBe("");
    return JSON.parse(stdout);
  }
}

/** `started` lists the call hooks that ran the command. */
function project() {
  const plain = makeRepo({ a: "1\n", ...RULE });
  plain.json("init", "--agent", "claude");
  const started = countCallHooks(plain);
  const repo = plain.at(".", { CLAUDE_CODE_SESSION_ID: "conversation-1", CLAUDE_PROJECT_DIR: plain.dir });
  return { repo, started, agent: new ShellAgent(repo, "conversation-1") };
}

const kinds = (repo) =>
  repo
    .json("log", "--calls")
    .snapshots.map(({ kind }) => kind)
    .reverse();

/** Work that only the hook before the call can save, and a call that destroys it. */
async function expectSavedOnce(repo, agent) {
  await agent.prompt();
  repo.write({ draft: "unsaved" });
  await agent.shell("rm draft");
  expect(kinds(repo)).toEqual(["prompt", "before-call", "call"]);
  expect(repo.git("show", "refs/checkpoints~:draft")).toBe("unsaved");
}

async function expectHeld(agent) {
  const reply = await agent.send("PreToolUse", {
    tool_name: "Bash",
    tool_input: { command: "touch published" },
  });
  expect(reply.hookSpecificOutput.permissionDecision).toBe("deny");
}

/** A PATH on which a script stands in for a program, which it can run as `$real`. */
function withStandIn(repo, program, script) {
  const content = `#!/bin/sh\nreal='${repo.sh(`command -v ${program}`)}'\n${script}\n`;
  repo.write({ [`../front-${program}/${program}`]: { content, mode: 0o755 } });
  return repo.at(".", { PATH: `${repo.path(`../front-${program}`)}:${repo.env.PATH}` });
}

const isOffered = (repo) => repo.has(`${SERVING}/${process.pid}/relay`);

test.for(["sh -c", "bash -c", "bash --posix -c"])(
  "the server answers the hooks of a call, in %s",
  async (shell) => {
    const { repo, agent, started } = project();
    agent.shellCommand = shell.split(" ");
    await connect(repo);
    await expectSavedOnce(repo, agent);
    await expectHeld(agent);
    expect(started()).toEqual([]);
  },
);

test("the model is offered no tool for that", async () => {
  const { client } = await connect(project().repo);
  expect(JSON.stringify((await client.listTools()).tools.map(({ name }) => name))).not.toMatch(/hook|relay/);
});

test("a server that git started knows the agent above git", async () => {
  const { repo } = project();
  const git = spawn("git", ["checkpoint", "mcp"], { cwd: repo.dir, env: repo.env });
  onTestFinished(() => void git.stdin.end());
  await until(() => isOffered(repo));
});

test("the server goes on answering when the agent begins another conversation", async () => {
  const { repo, started } = project();
  await connect(repo);
  await expectSavedOnce(repo, new ShellAgent(repo.at(".", { CLAUDE_CODE_SESSION_ID: "cleared" }), "cleared"));
  expect(started()).toEqual([]);
});

test("an agent that was started in the served one's shell runs the command", async () => {
  const { repo, agent, started } = project();
  await connect(repo);
  agent.shellCommand = ["sh", "-c", 'sh -c "$0"; exit'];
  await expectSavedOnce(repo, agent);
  expect(started()).toEqual(["PreToolUse", "PostToolUse"]);
});

test("the server tells the agent by the hook's variables, not by its own", async () => {
  const { repo, started } = project();
  await connect(repo);
  const copilot = new ShellAgent(repo.at(".", { COPILOT_CLI: "1" }));
  const call = { tool_name: "Bash", tool_input: { command: "touch published" } };
  expect((await copilot.send("PreToolUse", call)).permissionDecision).toBe("deny");
  expect(started()).toEqual([]);
});

test("a server that was given few variables, as by Codex, uses the hook's", async () => {
  const { repo, started } = project();
  await connect(repo);
  repo.write({ "../settings": "[checkpoint]\nexclude = draft\n", draft: "left out" });
  const agent = new ShellAgent(repo.at(".", { GIT_CONFIG_GLOBAL: repo.path("../settings") }));
  await agent.turn("Work", "echo 2 > a");
  expect(repo.git("log", "--format=", "--name-only", "refs/checkpoints")).not.toContain("draft");
  expect(started()).toEqual([]);
});

test("the backup has a call's work before the next call runs, and soon after the last", async () => {
  const { repo, agent } = project();
  await connect(repo);
  const { path } = repo.json("status").backup;
  const inBackup = () => repo.git("--git-dir", path, "show", "refs/checkpoints:a");
  await agent.prompt();
  await agent.shell("echo 2 > a");
  const end = await agent.open("Bash", { command: "echo 3 > a" });
  expect(inBackup()).toBe("2");
  repo.write({ a: "3\n" });
  await end();
  await until(() => inBackup() === "3");
});

test("the server does not take a commit from a deleted pack to be there", async () => {
  const { repo, agent, started } = project();
  repo.git("branch", "gone", repo.git("commit-tree", "-m", "Gone", "HEAD^{tree}"));
  const commit = repo.git("rev-parse", "gone");
  repo.git("gc", "-q");
  const { client } = await connect(repo);
  const isShown = async () =>
    !(await client.callTool({ name: "show", arguments: { point: commit } })).isError;
  await agent.turn("Work", "echo 2 > a");
  expect(await isShown()).toBe(true);
  repo.sh("git branch -qD gone; git reflog expire --expire=now --all; git gc -q --prune=now");
  await agent.turn("More", "echo 3 > a");
  expect([await isShown(), started()]).toEqual([false, []]);
  repo.expectHealthy();
});

test.for([
  ["another command has saved", "git checkpoint -q -m Between"],
  ["git has packed the refs", "git pack-refs --all"],
  ["a killed git has left its lock", "touch -d '1 minute ago' .git/refs/checkpoints.lock"],
  ["its git processes were killed", `kill $(cat /proc/${SERVER}/task/*/children)`],
])("the server goes on saving after %s", async ([, between]) => {
  const { repo, agent, started } = project();
  await connect(repo);
  await agent.turn("Work", "echo 2 > a");
  repo.sh(between);
  await agent.turn("More", "echo 3 > a", "echo 4 > a");
  expect(repo.json("status").hookFailure).toBe(null);
  expect(started()).toEqual([]);
  repo.json("undo");
  expect(repo.read("a")).toBe("2\n");
  repo.expectHealthy();
});

test("a hook leaves no timer running", async () => {
  const { repo } = project();
  await connect(repo);
  const slow = withStandIn(repo, "sleep", `echo $$ >> '${repo.path("../timers")}'; exec "$real" 30`);
  await new ShellAgent(slow).turn("Work", "echo 2 > a");
  for (const pid of repo.read("../timers").trim().split("\n"))
    expect(() => process.kill(Number(pid), 0)).toThrow("ESRCH");
});

test("a server leaves nothing behind", async () => {
  const { repo } = project();
  await (await connect(repo)).client.close();
  await until(() => readdirSync(repo.path(SERVING)).length === 0);
});

test("a server leaves nothing behind when the signal to end comes more than once", async () => {
  const { repo } = project();
  const { client, pid } = await connect(repo);
  // Enough to remove that a later signal arrives meanwhile.
  repo.write(manyFiles(2000, (at) => `${SERVING}/${process.pid}/event-${at}`, String));
  const closed = new Promise((resolve) => (client.onclose = resolve));
  const sender = spawn("sh", ["-c", `while kill ${pid}; do :; done`], { stdio: "ignore" });
  await closed;
  sender.kill();
  expect(readdirSync(repo.path(SERVING))).toEqual([]);
});

test("a server clears away a folder that has lost its owner's name, once that agent has ended", async () => {
  const { repo } = project();
  const [ended, running] = [repo.sh("echo $$"), "1"];
  repo.write({ [`${SERVING}/${ended}/relay`]: "", [`${SERVING}/${running}/relay`]: "" });
  await connect(repo);
  expect(readdirSync(repo.path(SERVING)).sort()).toEqual([running, `${process.pid}`].sort());
});

const TROUBLES = {
  absent() {},
  "without the hook's git settings": (repo) =>
    connect(repo.at(".", { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "a.b", GIT_CONFIG_VALUE_0: "c" })),
  killed: async (repo) => process.kill((await connect(repo)).pid, "SIGKILL"),
  async stuck(repo) {
    const { pid } = await connect(repo);
    process.kill(pid, "SIGSTOP");
    onTestFinished(() => void process.kill(pid, "SIGCONT"));
  },
  async "of an older version"(repo) {
    cpSync(dirname(CLI), repo.path("../old"), { recursive: true });
    await connect(Object.assign(repo.at("."), { binary: repo.path("../old/git-checkpoint.cjs") }));
    repo.write({ "../old/git-checkpoint.cjs": "// upgraded" });
  },
};

test.for(Object.keys(TROUBLES))(
  "with a server that is %s, the command saves the call once, and a rule holds",
  async (trouble) => {
    const { repo, agent, started } = project();
    await TROUBLES[trouble](repo);
    await expectSavedOnce(repo, agent);
    expect(started()).toEqual(["PreToolUse", "PostToolUse"]);
    await expectHeld(agent);
  },
);

test("uninstall clears away the pipes of a killed server", async () => {
  const { repo } = project();
  await TROUBLES.killed(repo);
  expect(isOffered(repo)).toBe(true);
  await until(() => (repo.json("uninstall"), !repo.has(`${SERVING}/${process.pid}`)));
});

test("if the server is killed while it saves, the command does", async () => {
  const { repo, agent, started } = project();
  await connect(
    withStandIn(repo, "git", `case "$*" in *update-ref*) kill -9 ${SERVER};; *) exec "$real" "$@";; esac`),
  );
  await expectSavedOnce(repo, agent);
  expect(started()).toEqual(["PreToolUse", "PostToolUse"]);
});

test("if the server stops once it has taken an event, the command answers", async () => {
  const { repo, started } = project();
  const { pid } = await connect(withStandIn(repo, "git", `kill -STOP ${SERVER}; exec "$real" "$@"`));
  onTestFinished(() => void process.kill(pid, "SIGKILL"));
  await expectHeld(new ShellAgent(withStandIn(repo, "sleep", 'exec "$real" 1')));
  expect(started()).toEqual(["PreToolUse"]);
});

test("a server that was stuck is asked again once it has recovered", async () => {
  const { repo, agent, started } = project();
  const { pid } = await connect(repo);
  process.kill(pid, "SIGSTOP");
  await expectHeld(agent).finally(() => process.kill(pid, "SIGCONT"));
  await until(() => isOffered(repo));
  await expectHeld(agent);
  expect(started()).toEqual(["PreToolUse"]);
});

test.for([3, 10])("of %i calls at the same time, each is recorded", async (count) => {
  const { repo, agent, started } = project();
  const names = Array.from({ length: count }, (_, at) => `new-${at}`);
  await connect(repo);
  await agent.prompt();
  await Promise.all(names.map((name) => agent.edit(name, `it's "${name}" \\n $HOME é`)));
  await agent.stop();
  expect(repo.json("undo", "--turn").removed).toEqual(names);
  if (count === 3) expect(started()).toEqual([]);
});

test.for(["served", "unserved"])("OpenCode's plugin, %s, saves calls that overlap and holds one", (state) => {
  const repo = makeRepo({ a: "1\n", ...RULE });
  repo.json("init", "--agent", "opencode");
  const started = countCallHooks(repo);
  repo.write({
    "../plugin.mjs": repo.read(".opencode/plugins/git-checkpoint.js"),
    "../opencode.mjs": `import { spawn } from "node:child_process";
      import { existsSync, writeFileSync } from "node:fs";
      import { setTimeout } from "node:timers/promises";
      import { GitCheckpoint } from "./plugin.mjs";
      const [hooks, config] = [await GitCheckpoint({ directory: process.cwd() }), {}];
      await hooks.config(config);
      const [program, ...args] = config.mcp.checkpoint.command;
      const server = ${state === "served"} && spawn(program, args);
      while (server && !existsSync("${SERVING}/" + process.pid + "/relay")) await setTimeout(20);
      const before = (tool, callID, args) => hooks["tool.execute.before"]({ sessionID: "s", tool, callID }, { args });
      await hooks["chat.message"]({ sessionID: "s" }, { parts: [{ type: "text", text: "Work" }] });
      await Promise.all(["b", "c"].map(async (name) => {
        await before("write", name, { filePath: name });
        writeFileSync(name, name);
        await hooks["tool.execute.after"]({ callID: name }, { output: "" });
      }));
      await before("bash", "d", { command: "touch published" }).catch((error) => console.log(error.message));
      await hooks.event({ event: { type: "session.idle", properties: { sessionID: "s" } } });
      if (server) server.stdin.end();`,
  });
  const { stdout } = repo.exec(process.execPath, ["../opencode.mjs"], { env: { OPENCODE: "1" } });
  expect(stdout).toContain("git checkpoint approve");
  expect(started()).toHaveLength(state === "served" ? 0 : 5);
  expect(repo.json("undo", "--turn").removed).toEqual(["b", "c"]);
});

const step = fc.oneof(
  fc
    .tuple(fc.constantFrom("a", "b", "sub/c", ".gitignore"), fc.constantFrom("", "b\n", "sub\n"))
    .map(([path, content]) => ({ [path]: content })),
  fc.constantFrom(
    "git add -A",
    "git commit -qam c",
    "git reset -q --hard",
    "git stash -q",
    "git checkout -qB side",
    "git clean -qdf",
    "git config checkpoint.exclude b",
    "git gc -q --prune=now",
    "echo more >> a",
    "chmod 600 a",
    "rm -rf sub",
  ),
);

test("after any edits and git commands, the server has recorded what the command would", async () => {
  const recorded = async (steps, isServed) => {
    const { repo, agent, started } = project();
    if (isServed) await connect(repo);
    await agent.turn("Work", ...steps);
    expect(started()).toHaveLength(isServed ? 0 : steps.length * 2);
    return repo.git("log", "--format=%T %s %(trailers:key=Checkpoint-Kind)", "refs/checkpoints");
  };
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 3, maxLength: 6 }), async (steps) => {
      expect(await recorded(steps, true)).toBe(await recorded(steps, false));
    }),
    { seed: Number(process.env.TEST_SEED ?? 20261226), numRuns: Number(process.env.TEST_RUNS ?? 3) },
  );
});
