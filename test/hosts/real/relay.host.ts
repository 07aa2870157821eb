// An agent's calls are saved and held whatever becomes of the MCP server that answers their hooks.
import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { countCallHooks, RULE } from "../../support/relay.js";
import { CLI, until } from "../../support/sandbox.js";
import { entries, projectFor, turn } from "./support.js";

const SERVING = ".local/state/git-checkpoint/serving";
const SERVER = `$(cut -d- -f1 ~/${SERVING}/*/owner)`;

/** What the turn's first call does to the server, and how many of the seven hooks then have to run the command. */
const TROUBLES = {
  healthy: ["true", 0],
  "switched off": ["true", 7],
  killed: [`kill -9 ${SERVER}`, 6],
  stuck: [`kill -STOP ${SERVER}`, 5],
  "older than the installed program": [`touch '${CLI}'`, 6],
};

/** The last call lets a stuck server go on, in time for the hook after it. */
const RECOVERY = `kill -CONT ${SERVER}; sleep 1`;

const SWITCHED_OFF = {
  claude: { "../home/.claude/settings.json": '{"disabledMcpjsonServers":["checkpoint"]}' },
  copilot: { ".mcp.json": null },
  opencode: { "opencode.json": '{"mcp":{"checkpoint":{"enabled":false}}}' },
};

test.for(["codex", "gemini", "pi", "qwen", "droid"] as const)(
  "%s has its hooks answered by the server",
  (agent) => {
    const repo = projectFor(agent);
    const started = countCallHooks(repo);
    // Pi does not wait for its servers to start.
    const steps = [
      "sleep 2",
      ": > ../started",
      "echo changed > work.txt",
      `kill -9 ${SERVER}`,
      "echo more > work.txt",
    ];
    turn(
      repo,
      agent,
      steps.map((shell) => ({ shell })),
    );
    expect(entries(repo).filter(({ command }) => /work.txt/.test(String(command)))).toHaveLength(2);
    expect(started()).toHaveLength(3);
  },
);

describe.for(["claude", "copilot", "opencode"] as const)("%s", (agent) => {
  test.for(Object.keys(TROUBLES))("with a server that is %s", async (trouble) => {
    const [shell, commands] = TROUBLES[trouble];
    const isStuck = trouble === "stuck";
    const repo = projectFor(agent).write({
      "../trouble.sh": shell,
      "../recover.sh": isStuck ? RECOVERY : "",
    });
    repo.commit(RULE);
    if (trouble === "switched off") repo.write(SWITCHED_OFF[agent]);
    const started = countCallHooks(repo);
    turn(repo, agent, [
      { shell: `sh ${repo.path("../trouble.sh")}` },
      { shell: "echo changed > work.txt" },
      { shell: "touch published" },
      { shell: `sh ${repo.path("../recover.sh")}` },
    ]);
    expect(entries(repo).filter(({ command }) => command === "echo changed > work.txt")).toHaveLength(1);
    expect(repo.has("published")).toBe(false);
    expect(started()).toHaveLength(commands);
    if (trouble === "healthy") await until(() => readdirSync(repo.path(`../home/${SERVING}`)).length === 0);
  });
});
