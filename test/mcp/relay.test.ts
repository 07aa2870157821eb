// The hooks that `init` installs for Claude Code, run by a shell, with an MCP server that may or may not answer.
import fc from "fast-check";
import { spawn } from "node:child_process";
import { cpSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { Agent } from "../support/agent.js";
import { connect } from "../support/mcp.js";
import { countCallHooks, RULE } from "../support/relay.js";
import { CLI, makeRepo, until } from "../support/sandbox.js";

const SERVING = "../home/.local/state/git-checkpoint/serving";

class ShellAgent extends Agent {
  async send(event, fields = {}) {
    const { repo, conversation } = this;
    const { command } = JSON.parse(repo.read(".claude/settings.local.json")).hooks[event][0].hooks[0];
    const hook = spawn("sh", ["-c", command], { cwd: repo.dir, env: repo.env });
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

test("the server answers the hooks of a call, and offers the model no tool for that", async () => {
  const { repo, agent, started } = project();
  const { client } = await connect(repo);
  await expectSavedOnce(repo, agent);
  await expectHeld(agent);
  expect(started()).toEqual([]);
  expect(JSON.stringify((await client.listTools()).tools.map(({ name }) => name))).not.toMatch(/hook|relay/);
});

test("a server leaves nothing behind", async () => {
  const { repo } = project();
  await (await connect(repo)).client.close();
  await until(() => readdirSync(repo.path(SERVING)).length === 0);
});

const TROUBLES = {
  absent() {},
  "serving another conversation": (repo) => connect(repo.at(".", { CLAUDE_CODE_SESSION_ID: "other" })),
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

test("if the server is killed while it saves, the command does", async () => {
  const { repo, agent, started } = project();
  const git = repo.sh("command -v git");
  const content = `#!/bin/sh\ncase "$*" in *update-ref*) kill -9 $PPID;; *) exec '${git}' "$@";; esac\n`;
  repo.write({ "../front/git": { content, mode: 0o755 } });
  await connect(repo.at(".", { PATH: `${repo.path("../front")}:${repo.env.PATH}` }));
  await expectSavedOnce(repo, agent);
  expect(started()).toEqual(["PreToolUse", "PostToolUse"]);
});

test("of calls at the same time, each is recorded", async () => {
  const { repo, agent } = project();
  await connect(repo);
  await agent.prompt();
  await Promise.all(["b", "c", "d"].map((name) => agent.edit(name, `it's "${name}" \\n $HOME é`)));
  await agent.stop();
  expect(repo.json("undo", "--turn").removed).toEqual(["b", "c", "d"]);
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
