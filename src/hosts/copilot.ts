// Copilot CLI also runs the hooks in a project's Claude Code settings. There, events and tools have Claude
// Code's names and the payload's keys are in snake case, so both spellings are read.
import { join } from "node:path";
import type { Environment } from "../os/platform.js";
import { readCall } from "./call.js";
import {
  commonDenial,
  commonFacts,
  fitsMaxContext,
  HOOK_TIMEOUT_S,
  MCP_SERVER,
  SHARED_SKILLS,
  userFilesIn,
  userSettings,
} from "./common.js";
import type { HookAnswer, HookEvent, Host, Payload } from "./host.js";
import { fieldsOf, textOf } from "./payload.js";
import { matcherFor, type Tools } from "./tools.js";

export const COPILOT_TOOLS: Tools = {
  shell: ["bash", "powershell", "Bash"],
  edit: ["create", "edit", "str_replace_editor", "apply_patch", "Write", "Edit"],
  other: ["write_bash", "write_powershell"],
  todo: ["update_todo", "TodoWrite"],
  read: ["view", "grep", "rg", "glob", "web_fetch", "task", "Read", "Grep", "Glob", "WebFetch", "Agent"],
  mcp: ".+-.+",
  ownPrefix: "checkpoint-",
};

const WITH_CONTEXT = /^(sessionStart|userPromptSubmit(ted)?|preToolUse|postToolUse(Failure)?)$/i;

const carries = (event: string, part: keyof HookAnswer): boolean =>
  part === "context" && WITH_CONTEXT.test(event);

function outputOf(payload: Payload): string | undefined {
  const result = fieldsOf(payload.toolResult ?? payload.tool_result);
  return textOf(result.textResultForLlm ?? result.text_result_for_llm ?? payload.error);
}

/** A command that exits with an error is a success as a call. Only the text for the model has the code. */
function hasFailed(payload: Payload, event: string): boolean {
  return /^postToolUseFailure$/i.test(event) || /exit code [1-9]\d*>\s*$/.test(outputOf(payload) ?? "");
}

/** Copilot in VS Code runs these hooks and Claude Code's. It dates its payloads as text, and names the event in them. */
const eventInVsCode = ({ timestamp, hook_event_name: name, hookEventName }: Payload = {}):
  string | undefined => (typeof timestamp === "string" ? textOf(name ?? hookEventName) : undefined);
const isFromVsCode = (payload: Payload): boolean => eventInVsCode(payload) !== undefined;

/** VS Code ignores an answer without `hookSpecificOutput`. */
function reply(event: string, { context }: HookAnswer, payload?: Payload): object {
  if (!context || !carries(event, "context")) return {};
  const hookEventName = eventInVsCode(payload);
  return {
    additionalContext: context,
    ...(hookEventName && { hookSpecificOutput: { hookEventName, additionalContext: context } }),
  };
}

function read(payload: Payload, event: string): HookEvent {
  const facts = commonFacts(payload);
  const parent = textOf(payload.parentAgentId ?? payload.parent_agent_id);
  const isSubagent = parent !== undefined;
  return {
    ...facts,
    conversation: parent ?? facts.conversation,
    prompt: isSubagent ? undefined : facts.prompt,
    isInjected: isSubagent && facts.prompt !== undefined,
    isSubagent,
    isIdle: event === "errorOccurred" && payload.recoverable === true,
    ending: event === "errorOccurred" || event === "StopFailure" ? "error" : undefined,
    call: readCall(COPILOT_TOOLS, {
      id: isFromVsCode(payload) ? payload.tool_use_id : undefined,
      tool: payload.toolName ?? payload.tool_name,
      input: payload.toolArgs ?? payload.tool_input,
      failed: hasFailed(payload, event),
      output: outputOf(payload),
    }),
  };
}

/** An agent that was started from Copilot's shell inherits the variable, but names a transcript of its own. */
function isOwnPayload(payload: Payload, env: Environment, called: Host): boolean {
  const { transcript_path: transcript } = payload;
  if (called.name === "claude" && isFromVsCode(payload)) return true;
  return (
    Boolean(env.COPILOT_CLI) && (transcript === undefined || /events\.jsonl$/.test(textOf(transcript) ?? ""))
  );
}

export const copilot: Host<"copilot"> = {
  name: "copilot",
  title: "Copilot CLI",
  detection: {
    files: [],
    variable: "COPILOT_CLI",
    sharedFile: { file: ".github/copilot-instructions.md", program: "copilot" },
  },
  conversationVariable: "COPILOT_AGENT_SESSION_ID",

  launch: { program: "copilot", prompt: (text) => ["-i", text] },
  hooks: {
    file: ".github/hooks/checkpoint.json",
    // It denies a call whose hook fails, as git does where its settings are damaged.
    entry: (command) => ({
      type: "command",
      bash: `${command}; exit 0`,
      powershell: `${command}; exit 0`,
      timeoutSec: HOOK_TIMEOUT_S,
    }),
    matcher: (kind) => matcherFor(COPILOT_TOOLS, kind),
    requiredKeys: { version: 1 },
    disabledBy: {
      key: ["disableAllHooks"],
      value: true,
      files: (root, env) => [
        ...["settings.local.json", "settings.json"].map((name) => join(root, ".github", "copilot", name)),
        ...["settings.json", "config.json"].flatMap((name) =>
          userSettings(env, ".copilot", name, env.COPILOT_HOME),
        ),
      ],
    },
  },
  mcp: {
    file: ".mcp.json",
    server: { type: "stdio", ...MCP_SERVER },
    otherFiles: [".github/mcp.json", ".copilot/mcp-config.json"],
  },
  skills: { folder: SHARED_SKILLS, otherFolders: [".github/skills", ".claude/skills"] },
  userFiles: (home, env) =>
    userFilesIn(home, env.COPILOT_HOME || join(home, ".copilot"), "hooks/checkpoint.json", "mcp-config.json"),
  approvalNote:
    "runs the hooks only in a trusted folder, when it is started at the top of the worktree; `git checkpoint init --global` covers subfolders",

  events: {
    sessionStart: "start",
    userPromptSubmitted: "prompt",
    preToolUse: "before-call",
    postToolUse: "after-call",
    postToolUseFailure: "after-call",
    agentStop: "turn",
    errorOccurred: "turn",
    preCompact: "compact",
    sessionEnd: "end",
  },
  read,
  shellTools: COPILOT_TOOLS.shell,
  reply,
  carries,
  deny: (event, reason, payload) => ({
    permissionDecision: "deny",
    permissionDecisionReason: reason,
    ...((event === "PreToolUse" || eventInVsCode(payload)) && commonDenial("PreToolUse", reason)),
  }),
  fits: fitsMaxContext,
  isOwnPayload,
  resendsNotesAt: "prompt",
};
