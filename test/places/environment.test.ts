// Runs the command lines that `init` installs, as each host's runner does.
import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { makeRepo, type Sandbox } from "../support/sandbox.js";
import { backupsOf, folderOfRepositories } from "./support.js";

function commandOf(repo: Sandbox, file: string, event: string): string {
  const [entry] = JSON.parse(repo.read(file)).hooks[event];
  return entry.hooks?.[0].command ?? entry.command ?? entry.bash;
}

function runner(repo: Sandbox, file: string, env = {}) {
  return (event: string, payload: object) => {
    const run = repo.exec("/bin/sh", ["-c", commandOf(repo, file, event)], {
      input: JSON.stringify(payload),
      env,
    });
    expect(run.status, run.stderr).toBe(0);
    return JSON.parse(run.stdout);
  };
}

function claudeWipes(repo: Sandbox, file: string, env: object): void {
  const send = runner(repo, file, env);
  const common = { session_id: "s", cwd: repo.dir, prompt_id: "p" };
  const call = {
    ...common,
    tool_name: "Bash",
    tool_input: { command: "git clean -fdx" },
    tool_use_id: "c",
    duration_ms: 1,
  };
  send("UserPromptSubmit", { ...common, prompt: "Clean" });
  send("PreToolUse", call);
  repo.write({ draft: null, ".env": null });
  send("PostToolUse", call);
  send("Stop", common);
}

/** A folder with nothing but git and the given scripts. */
function pathWith(repo: Sandbox, programs: Record<string, string> = {}): string {
  repo.write({ "../agent-bin/.keep": "" });
  symlinkSync(repo.sh("command -v git"), repo.path("../agent-bin/git"));
  for (const [name, content] of Object.entries(programs))
    repo.write({ [`../agent-bin/${name}`]: { content, mode: 0o755 } });
  return repo.path("../agent-bin");
}

const ENVIRONMENTS = {
  "a PATH without the tool or Node": (repo) => ({ PATH: pathWith(repo) }),
  "another Node first": (repo) => ({
    PATH: `${pathWith(repo, { node: "#!/bin/sh\nexit 9\n" })}:${repo.env.PATH}`,
  }),
  "no XDG_STATE_HOME": () => ({ XDG_STATE_HOME: undefined }),
};
const SCOPES = { project: ".claude/settings.local.json", global: "../home/.claude/settings.json" };

test.each(Object.keys(ENVIRONMENTS).flatMap((name) => Object.keys(SCOPES).map((scope) => [name, scope])))(
  "with %s, %s hooks save into the one backup",
  (name, scope) => {
    const base = makeRepo({ ".gitignore": ".env\n" }).write({ draft: "mine", ".env": "KEY=1" });
    const repo = base.at(".", { XDG_STATE_HOME: base.path("../state") });
    repo.json("init", "--agent", "claude", ...(scope === "global" ? ["--global"] : []));
    expect(repo.read(SCOPES[scope])).not.toContain(repo.base);
    claudeWipes(repo, SCOPES[scope], ENVIRONMENTS[name](repo));
    expect(repo.cli("status").stdout).toMatch("claude last ran");
    repo.json("undo");
    expect([repo.read("draft"), repo.read(".env")]).toEqual(["mine", "KEY=1"]);
    expect([backupsOf(repo).length, repo.has("../home/.local/state/git-checkpoint/backups")]).toEqual([
      1,
      false,
    ]);
  },
);

const powershell = spawnSync("sh", ["-c", "command -v pwsh"], { encoding: "utf8" }).stdout.trim();

test.skipIf(!powershell)("the shared command line works in PowerShell", () => {
  const repo = makeRepo({ a: "1" });
  repo.json("init", "--agent", "claude");
  repo.write({ draft: "mine" });
  const payload = { session_id: "s", cwd: repo.dir, tool_name: "Bash", tool_input: { command: "./work" } };
  const { status, stdout, stderr } = repo.exec(
    powershell,
    ["-NoProfile", "-Command", commandOf(repo, SCOPES.project, "PreToolUse")],
    {
      input: JSON.stringify(payload),
      env: {
        DOTNET_ROOT: process.env.DOTNET_ROOT,
        POWERSHELL_TELEMETRY_OPTOUT: "1",
        POWERSHELL_UPDATECHECK: "Off",
      },
    },
  );
  expect([status, stdout.trim(), stderr]).toEqual([0, "{}", ""]);
  expect([repo.json("log", "--calls").snapshots[0].conversation, repo.tree()]).toEqual(["s", ["a", "draft"]]);
});

test("a Node that is too old is named in one line", () => {
  const repo = makeRepo({ a: "1" }).write({
    "../old.cjs": 'Object.defineProperty(process.versions, "node", { value: "18.20.0" });',
  });
  const { status, stderr } = repo.exec(process.execPath, ["-r", "../old.cjs", repo.binary, "log"]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^[^\n]*Node 20.19[^\n]*18.20.0\n$/)]);
});

/** Its command line appends the payload as a here-document, and runs a user's hooks in `~/.cursor`. */
function cursorIn(folder: Sandbox, roots = [folder.dir]) {
  const settings = folder.at(`${folder.env.HOME}/.cursor`, { CURSOR_PROJECT_DIR: roots[0] });
  const send = (event: string, fields: object = {}) => {
    const payload = {
      cursor_version: "2",
      conversation_id: "c",
      generation_id: "g",
      workspace_roots: roots,
      ...fields,
    };
    const line = `${commandOf(settings, "hooks.json", event)} <<'CURSOR_HOOK_EOF'\n${JSON.stringify(payload)}\nCURSOR_HOOK_EOF`;
    return JSON.parse(settings.exec("bash", ["-c", line]).stdout);
  };
  let calls = 0;
  const shell = (where: Sandbox, command: string, fields: object = {}): void => {
    const call = {
      tool_name: "Shell",
      tool_input: { command, cwd: where.dir },
      tool_use_id: `t${++calls}`,
      duration: 1,
      ...fields,
    };
    expect(send("preToolUse", call).permission).toBeUndefined();
    where.sh(command);
    send("postToolUse", call);
  };
  return { send, shell };
}

function withCursor() {
  const made = folderOfRepositories();
  made.folder.json("init", "--global", "--agent", "cursor");
  return made;
}

test("Cursor: a turn over two workspace roots, with a subagent, is undone whole", () => {
  const { folder, api, web } = withCursor();
  const before = folder.files();
  const { send, shell } = cursorIn(web, [web.dir, api.dir]);
  send("beforeSubmitPrompt", { prompt: "Clean" });
  shell(api, "git clean -fd");
  send("subagentStart");
  shell(web, "echo sub > x", { conversation_id: "child", generation_id: "child-1" });
  send("stop", { status: "completed" });
  web.json("undo");
  expect(folder.files()).toEqual(before);
});

test("Cursor: each run of -p is a turn, although it has no prompt or stop event", () => {
  const { web } = withCursor();
  const { send, shell } = cursorIn(web);
  const run = { generation_id: "c" };
  for (const word of ["first", "second"]) {
    send("sessionStart", run);
    shell(web, `echo ${word} > x`, run);
    send("sessionEnd", run);
  }
  web.json("undo");
  expect(web.read("x")).toBe("first\n");
});

test("VS Code runs Claude Code's hooks and Copilot's, and the turn is recorded once", () => {
  const repo = makeRepo({ a: "1" });
  repo.json("init", "--agent", "claude", "--agent", "copilot");
  const [claude, copilot] = [SCOPES.project, ".github/hooks/checkpoint.json"].map((file) =>
    runner(repo, file),
  );
  const send = (event: string, own: string, fields: object = {}): void => {
    const payload = {
      timestamp: new Date().toISOString(),
      hook_event_name: event,
      session_id: "v",
      cwd: repo.dir,
      ...fields,
    };
    claude(event, payload);
    copilot(own, payload);
  };
  const call = { tool_name: "create_file", tool_input: { filePath: repo.path("a") }, tool_use_id: "t" };
  send("UserPromptSubmit", "userPromptSubmitted", { prompt: "Edit" });
  send("PreToolUse", "preToolUse", call);
  repo.write({ a: "2" });
  send("PostToolUse", "postToolUse", call);
  send("Stop", "agentStop");
  expect(repo.json("log").snapshots.filter(({ kind }) => kind === "turn")).toMatchObject([
    { agent: "copilot" },
  ]);
  expect(repo.json("undo")).toMatchObject({ restored: ["a"], skipped: [] });
});
