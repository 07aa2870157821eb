import { expect, test } from "vitest";
import { makeFolder, makeRepo, type Sandbox } from "../support/sandbox.js";
import { problems, project, script } from "./support.js";

const EVERY_AGENT = ["claude", "codex", "gemini", "cursor", "copilot", "opencode"].flatMap((name) => [
  "--agent",
  name,
]);

/** Runs a hook as an agent would, and returns its reply. */
function fire(repo: Sandbox, hook: string, fields: object = {}): Record<string, unknown> {
  const input = JSON.stringify({ session_id: "s", cwd: repo.dir, prompt: "Tidy up", ...fields });
  return JSON.parse(repo.exec("git", ["checkpoint", "hook", ...hook.split(" ")], { input }).stdout);
}

function withGlobal(repo = project(), agent = "claude"): Sandbox {
  repo.json("init", "--global", "--agent", agent);
  return repo;
}

const isSaved = (repo: Sandbox): boolean => repo.refs().includes("refs/checkpoints");
const PROMPT = "claude UserPromptSubmit global";

function settingsIn(home: Sandbox): object {
  return Object.fromEntries(Object.entries(home.files()).filter(([path]) => !path.startsWith(".cache/")));
}

test("outside a repository, init and uninstall leave the user's settings byte for byte", () => {
  const folder = makeFolder();
  const home = folder.at("../home").write({
    ".claude/settings.json": '{\r\n\t"model": "x" }',
    ".codex/config.toml": 'model = "x"',
    "../dotfiles/gemini.json": "// mine\n{}",
    ".gemini/settings.json": { link: "../../dotfiles/gemini.json" },
  });
  const before = settingsIn(home);
  expect(folder.json("init", "--global", ...EVERY_AGENT).todo).toEqual([]);
  expect(home.read("../dotfiles/gemini.json")).toContain("hook gemini BeforeTool global");
  expect(folder.json("init", "--global").changes).toEqual([]);
  folder.json("uninstall", "--global");
  expect(settingsIn(home)).toEqual(before);
  expect(home.read("../dotfiles/gemini.json")).toBe("// mine\n{}");
});

test("uninstall keeps a table that Codex has put between our markers", () => {
  const repo = withGlobal(makeFolder(), "codex");
  const file = "../home/.codex/config.toml";
  repo.write({ [file]: repo.read(file).replace("# <<<", '[projects."/p"]\ntrust = true\n# <<<') });
  repo.json("uninstall", "--global");
  expect(repo.read(file)).toBe('[projects."/p"]\ntrust = true\n');
});

test("agents are found by their folders, and skills share one line", () => {
  const { stdout } = makeFolder().write({ "../home/.gemini/x": "" }).cli("init", "--global");
  expect(stdout).toContain("~/.gemini/settings.json");
  expect(stdout.match(/\.agents\/skills/g)).toHaveLength(1);
});

test("a repository is covered with nothing written into it, and status and doctor know", () => {
  const repo = withGlobal();
  fire(repo, PROMPT);
  expect(isSaved(repo)).toBe(true);
  expect(repo.json("status").hooks).toEqual({
    scopes: ["global"],
    globalAgents: ["claude"],
    displaced: [],
    lastRan: { claude: expect.any(String) },
  });
  expect(problems(repo)).toBe("");
  repo.json("doctor", "--fix");
  expect(repo.git("status", "--porcelain", "--ignored")).toBe("");
  expect(repo.has(".git/checkpoint/installed.json")).toBe(false);
});

test("a repository where checkpoint.enabled is false is left alone", () => {
  const repo = withGlobal();
  repo.git("config", "checkpoint.enabled", "false");
  fire(repo, PROMPT);
  expect(repo.has(".git/checkpoint")).toBe(false);
});

test("a repository that holds the home folder is left alone", () => {
  const home = withGlobal(makeFolder()).at("../home");
  home.git("init", "-q");
  fire(home, PROMPT);
  expect(home.has(".git/checkpoint")).toBe(false);
});

test("a git folder that came as files of a clone runs none of its commands", () => {
  const repo = withGlobal();
  repo.sh(`git init -q --bare inner && cd inner && git config core.bare false && git config core.worktree .
    git config filter.x.clean 'touch ${repo.path("ran")}; cat' && echo '* filter=x' > .gitattributes`);
  fire(repo.write({ "inner/checkpoint/installed.json": "{}" }).at("inner"), "claude PreCompact global");
  expect([repo.has("ran"), isSaved(repo.at("inner"))]).toEqual([false, false]);
});

test.each(["claude", "codex"])("global and project hooks of %s give the notes once", (agent) => {
  const repo = withGlobal(project(), agent);
  repo.json("init", "--agent", agent);
  repo.json("save", "--goal", "The goal");
  const replies = [fire(repo, `${agent} SessionStart`), fire(repo, `${agent} SessionStart global`)];
  expect(replies.filter((reply) => reply.hookSpecificOutput)).toHaveLength(1);
});

test("a call in a nested repository belongs to the project's turn", () => {
  const repo = withGlobal(makeRepo({ a: "1" })).at(".");
  repo.sh("git init -q inner && cd inner && echo 1 > b && git add b && git commit -qm b");
  const inner = repo.at("inner", { CLAUDE_PROJECT_DIR: repo.dir });
  const call = { tool_name: "Bash", tool_input: { command: "edit" }, tool_use_id: "c" };
  fire(repo, PROMPT);
  fire(inner, "claude PreToolUse global", call);
  repo.write({ a: "2", "inner/b": "2" });
  fire(inner, "claude PostToolUse global", call);
  fire(inner, "claude Stop global");
  repo.json("undo");
  expect([repo.read("a"), repo.read("inner/b")]).toEqual(["1", "1\n"]);
});

test("a git with config hooks gets them in the global configuration, until uninstall", () => {
  const repo = project();
  const git = repo.sh("command -v git");
  repo.write({
    "../bin/git": script(`#!/bin/sh\n[ "$1" = --version ] && echo git version 2.54.0 || exec ${git} "$@"\n`),
  });
  const before = repo.read("../home/.gitconfig");
  withGlobal(repo).write({ "a.txt": "two\n" });
  const command = repo.git("config", "--global", "hook.checkpoint-pre-commit.command");
  const startsProgram = (there) => {
    there
      .at(".", { GIT_CHECKPOINT_PROBE: `${repo.base}/probe` })
      .sh(`rm -f "$GIT_CHECKPOINT_PROBE"; ${command}`);
    return repo.has("../probe");
  };
  expect([startsProgram(repo), repo.has(".git/checkpoint/backup.json")]).toEqual([false, false]);
  // The line of an earlier release starts it everywhere.
  repo.sh("git checkpoint hook git pre-commit");
  expect(repo.refs()).not.toContain("checkpoint");
  repo.sh("git init -q ../ruled; cd ../ruled; touch .Checkpoint.yml; git add -A; git commit -qm rules");
  expect(startsProgram(repo.at("../ruled"))).toBe(true);
  fire(repo.write({ "a.txt": "agent\n" }), PROMPT);
  repo.write({ "a.txt": "two\n" }).sh(command);
  expect(repo.git("show", "refs/checkpoints:a.txt")).toBe("two");
  repo.json("uninstall", "--global");
  expect(repo.read("../home/.gitconfig")).toBe(before);
});

test("user-level hooks that the agent has dropped are put back", () => {
  const repo = withGlobal().write({ "../home/.claude/settings.json": '{"model":"x"}' });
  expect(fire(repo, PROMPT).systemMessage).toContain("~/.claude/settings.json");
  expect(repo.read("../home/.claude/settings.json")).toMatch(/^(?=.*"model")(?=.*hook claude Stop global)/s);
});

test("status does not call the hooks set up while no agent has any", () => {
  const repo = project();
  repo.json("init", "--global");
  expect(repo.cli("status").stdout).toContain("Hooks: `init --global` has set up no agent");
  repo.json("init", "--global", ...EVERY_AGENT);
  expect(repo.json("status").hooks.globalAgents).toHaveLength(6);
  expect(repo.cli("status").stdout).toContain("Hooks: set up for every repository");
});
