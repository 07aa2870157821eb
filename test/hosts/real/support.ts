import { expect } from "vitest";
import { AGENTS } from "../../support/real-agent/agents.js";
import { runAgent, type AgentName, type Run, type Script } from "../../support/real-agent/index.js";
import { makeRepo, type Sandbox } from "../../support/sandbox.js";

export const AGENT_NAMES = Object.keys(AGENTS) as AgentName[];

export const GOAL = "Paint the heron blue";

/** A project with notes, which is set up for one agent. */
export function projectFor(agent: AgentName): Sandbox {
  const repo = makeRepo({ "work.txt": "committed\n" });
  // Codex runs commands in a login shell, where the system's profile may reset PATH.
  repo.write({ "../home/.profile": `export PATH='${repo.env.PATH}'\n` });
  repo.json("init", "--agent", agent);
  repo.json("save", "--goal", GOAL);
  return repo;
}

/** Runs a turn that has to end well, with no hook failing on either side. */
export function turn(repo: Sandbox, agent: AgentName, steps: Script["steps"]): Run {
  const run = runAgent(repo, agent, { prompt: "Tidy up", steps });
  expect(run.status, run.output).toBe(0);
  expect(run.output).not.toMatch(/hook.*(failed|error|invalid)/i);
  expect(repo.json("status").hookFailure).toBeNull();
  return run;
}

/** Newest first, with the calls. */
export const entries = (repo: Sandbox): Record<string, unknown>[] => repo.json("log", "--calls").snapshots;
