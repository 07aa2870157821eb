import { expect } from "vitest";
import { Agent, hookedRepo, numbered } from "../support/agent.js";
import type { Sandbox } from "../support/sandbox.js";

export const RULES = `policy:
  - { on: edit, paths: ["migrations/**"], reason: SchemaChange }
  - { on: command, match: ["terraform apply*", "npm publish*"], reason: Publish }
  - { on: commit, paths: [db], reason: Data }
  - { on: push, paths: [infra], reason: Infra }
`;

export const project = (rules: string = RULES): Sandbox =>
  hookedRepo({
    ".checkpoint.yaml": rules,
    ".gitignore": "*.local\n",
    "migrations/1.sql": numbered(),
    "db/a": "1\n",
  });

/** The reason for which Claude Code's call is denied, if it is. */
export async function denial(
  repo: Sandbox,
  tool: string,
  input: object,
  fields: object = {},
): Promise<string | undefined> {
  const reply = await new Agent(repo).send("PreToolUse", { tool_name: tool, tool_input: input, ...fields });
  if (reply.hookSpecificOutput?.permissionDecision !== "deny") return undefined;
  expect(reply.systemMessage).toBe(reply.hookSpecificOutput.permissionDecisionReason);
  return reply.systemMessage;
}

export const run = (repo: Sandbox, command: string): Promise<string | undefined> =>
  denial(repo, "Bash", { command });
export const write = (repo: Sandbox, path: string, content: string): Promise<string | undefined> =>
  denial(repo, "Write", { file_path: repo.path(path), content });
export const gateIn = (text: string | undefined): string => /approve (\S+)`/.exec(text ?? "")![1]!;
export const stored = (repo: Sandbox): string => repo.git("log", "-p", "refs/checkpoint/gates/default");
