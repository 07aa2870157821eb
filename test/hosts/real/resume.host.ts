import { delimiter, dirname } from "node:path";
import { describe, expect, test } from "vitest";
import { runAgent, type AgentName, type Script } from "../../support/real-agent/index.js";
import { installed } from "../../support/real-agent/install.js";
import type { Sandbox } from "../../support/sandbox.js";
import { entries, projectFor } from "./support.js";

const CONTINUE = {
  claude: ["--continue"],
  codex: ["resume", "--last"],
  gemini: ["--resume", "latest"],
  opencode: ["--continue"],
  // It cannot be told to trust a folder when it continues, so its second turn is a new conversation.
  copilot: [],
  pi: ["--continue"],
  qwen: ["--continue"],
  cline: [],
};

function run(repo: Sandbox, agent: AgentName, script: Script): { output: string; request: string } {
  const { status, output, requests } = runAgent(repo, agent, script);
  expect(status, output).toBe(0);
  return { output, request: requests.find((body) => body.includes(script.prompt))! };
}

/** One conversation of two turns. What the first command prints is in the conversation, and in no briefing. */
function twoTurns(agent: keyof typeof CONTINUE): { repo: Sandbox; first: string } {
  const repo = projectFor(agent);
  run(repo, agent, {
    prompt: "Plan the cache",
    steps: [{ shell: "echo plan > work.txt; expr 40000 + 321" }],
  });
  run(repo, agent, {
    prompt: "Use Redis",
    steps: [{ shell: "echo redis > work.txt" }],
    args: CONTINUE[agent],
  });
  return { repo, first: String(entries(repo).findLast(({ kind }) => kind === "turn")!.id) };
}

function isForked(repo: Sandbox, agent: AgentName, point: string): boolean {
  const PATH = `${repo.env.PATH}${delimiter}${dirname(installed(agent))}`;
  return repo.at(".", { PATH }).json("resume", point, "--dry-run").forked;
}

describe.each(["claude", "codex", "gemini", "pi"] as const)("%s", (agent) => {
  test("is forked at an earlier turn, with the files as they were then", () => {
    const { repo, first } = twoTurns(agent);
    expect(isForked(repo, agent, first)).toBe(true);
    const { request } = run(repo, agent, { prompt: "Try again", steps: [], resume: [first] });

    expect(request).toMatch(/Plan the cache.*40321.*Try again/s);
    expect(request).not.toContain("Use Redis");
    expect(repo.read("work.txt")).toBe("plan\n");
  });
});

test.each(["claude", "codex", "gemini", "opencode"] as const)("%s is forked at its latest turn", (agent) => {
  const { repo } = twoTurns(agent);
  const { request } = run(repo, agent, { prompt: "Go on", steps: [], resume: [] });
  expect(request).toMatch(/40321.*Use Redis.*Go on/s);
  const turns = entries(repo).filter(({ kind }) => kind === "prompt");
  expect(new Set(turns.map(({ conversation }) => conversation)).size).toBe(2);
});

test("Codex starts with the briefing of Claude Code's turns", () => {
  const { repo } = twoTurns("claude");
  repo.json("init", "--agent", "codex");
  expect(run(repo, "codex", { prompt: "Go on", steps: [] }).request).toMatch(/Plan the cache.*Use Redis/s);
});

test.each(["copilot", "opencode", "qwen", "cline"] as const)(
  "%s is not said to be forked at an earlier turn, and gets none of the later",
  (agent) => {
    const { repo, first } = twoTurns(agent);
    expect(isForked(repo, agent, first)).toBe(false);
    const { request } = run(repo, agent, { prompt: "Try again", steps: [], resume: [first] });
    expect([request.includes("Plan the cache"), request.includes("Use Redis")]).toEqual([true, false]);
  },
);
