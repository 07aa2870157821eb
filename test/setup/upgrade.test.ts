import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { outdatedHooks, withRepo } from "../support/internals.js";
import { makeRepo, type Sandbox } from "../support/sandbox.js";
import { everything, problems, project } from "./support.js";

const FILE = ".cursor/hooks.json";
const MINE = '{ // mine\n  "version": 1,\n  "hooks": { "stop": [{ "command": "say done" }] }\n}\n';
const hook = (event: string): string =>
  `{ "command": "git checkpoint hook cursor ${event}; exit 0", "timeout": 30 }`;
const outdated = (repo: Sandbox): Promise<string[]> =>
  withRepo(repo.options, async (found) => outdatedHooks(found));

/** Leaves the hooks and the record as version 0.1 wrote them. */
function withEarlierHooks(repo: Sandbox): Sandbox {
  repo.json("init", "--agent", "cursor");
  const others = ["sessionStart", "beforeSubmitPrompt", "preCompact", "postToolUse"];
  const lists = others.map((event) => `"${event}": [${hook(event)}],`).join("");
  const text = MINE.replace('"stop": [', `${lists}"stop": [${hook("stop")},`);
  const record = JSON.parse(repo.read(".git/checkpoint/installed.json"));
  const change = record.files.find(({ path }: { path: string }) => path.endsWith(FILE));
  change.after = createHash("sha256").update(text).digest("hex");
  return repo.write({ [FILE]: text, ".git/checkpoint/installed.json": JSON.stringify(record) });
}

test("earlier hooks are named as out of date, but are no fault", async () => {
  const repo = withEarlierHooks(project({ [FILE]: MINE }));
  expect(await outdated(repo)).toEqual(["cursor"]);
  expect(problems(repo)).toMatch(/is out of date for .*preToolUse, postToolUse,/);
  expect(repo.cli("doctor").status).toBe(0);
});

test("init upgrades earlier hooks in place, and uninstall still restores every byte", async () => {
  const repo = project({ [FILE]: MINE });
  const before = everything(repo);
  expect(withEarlierHooks(repo).json("init").changes).toMatchObject([{ action: "edit", target: FILE }]);
  const { hooks } = JSON.parse(repo.read(FILE).replace("// mine", ""));
  expect(hooks.postToolUse).toEqual([
    {
      command: expect.stringContaining("alias.checkpoint-hook"),
      timeout: 30,
      matcher: expect.stringContaining("Shell"),
    },
  ]);
  expect(await outdated(repo)).toEqual([]);
  expect(problems(repo)).toBe("");
  repo.json("uninstall");
  expect(everything(repo)).toEqual(before);
});

test("init corrects the matcher of our own entry", () => {
  const repo = project();
  repo.json("init", "--agent", "codex");
  const installed = repo.read(".codex/hooks.json");
  repo.write({ ".codex/hooks.json": installed.replace(/"matcher": ".*"/, '"matcher": "Bash"') }).json("init");
  expect(repo.read(".codex/hooks.json")).toBe(installed);
});

test("the matcher of a group that also holds the user's command stays", () => {
  const group = {
    matcher: "Bash",
    hooks: [{ command: "mine" }, { command: "git checkpoint hook codex PreToolUse" }],
  };
  const repo = project({ ".codex/hooks.json": JSON.stringify({ hooks: { PreToolUse: [group] } }) });
  repo.json("init");
  expect(JSON.parse(repo.read(".codex/hooks.json")).hooks.PreToolUse).toEqual([group]);
});

test("Copilot CLI and Claude Code share one MCP file, and uninstall removes both", () => {
  const repo = project();
  const before = everything(repo);
  const { changes } = repo.json("init", "--agent", "claude", "--agent", "copilot");
  expect(changes.filter(({ target }: { target: string }) => target === ".mcp.json")).toHaveLength(1);
  expect(repo.json("init").changes).toEqual([]);
  expect(problems(repo)).toBe("");
  repo.json("uninstall");
  expect(everything(repo)).toEqual(before);
});

test("init says what is kept and for how long", () => {
  expect(project().json("init", "--agent", "claude").notes.join()).toMatch(
    /masked.*prune --prompts.*3 days.*30 days/,
  );
});

test("status says when an upgrade is due", () => {
  const hooks = {
    Stop: [{ hooks: [{ type: "command", command: "git checkpoint hook claude Stop; exit 0" }] }],
  };
  const repo = makeRepo({ a: "1" }).write({ ".claude/settings.local.json": JSON.stringify({ hooks }) });
  expect(repo.cli("status").stdout).toMatch(/claude .*`git checkpoint init` upgrades them/);
});
