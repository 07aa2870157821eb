import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { readCall } from "./call.js";
import {
  commonDenial,
  commonFacts,
  commonReplies,
  fitsMaxContext,
  HOOK_TIMEOUT_S,
  hookGroup,
  MCP_SERVER,
  userSettings,
} from "./common.js";
import { COPILOT_TOOLS } from "./copilot.js";
import type { ForkPoint, ForkSetting, HookEvent, Host, Payload } from "./host.js";
import { textOf } from "./payload.js";
import { matcherFor, writingMcpTools, type Tools } from "./tools.js";
import { readTranscript, turnNotFound } from "./transcript.js";

const TOOLS: Tools = {
  shell: ["Bash", "PowerShell", "Monitor"],
  edit: ["Write", "Edit", "MultiEdit", "NotebookEdit"],
  // Cursor and Copilot CLI run these hooks too, and have writing tools under names of their own.
  other: ["EnterWorktree", "ExitWorktree", "Shell", "Delete", writingMcpTools(COPILOT_TOOLS)],
  todo: ["TodoWrite", "TaskCreate", "TaskUpdate"],
  read: ["Read", "Grep", "Glob", "LSP", "WebFetch", "WebSearch", "ToolSearch", "TaskOutput"],
  mcp: "mcp__.+",
  ownPrefix: "mcp__checkpoint__",
};

const WITH_CONTEXT = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"];

/** Qwen Code has the same events and payloads. */
export const CLAUDE_EVENTS: Host["events"] = {
  SessionStart: "start",
  UserPromptSubmit: "prompt",
  PreToolUse: "before-call",
  PostToolUse: "after-call",
  PostToolUseFailure: "after-call",
  Stop: "turn",
  StopFailure: "turn",
  PreCompact: "compact",
  PostCompact: "summary",
  SessionEnd: "end",
};

export function readClaudePayload(tools: Tools, payload: Payload, event: string): HookEvent {
  const facts = commonFacts(payload);
  const isSubagent = textOf(payload.agent_id) !== undefined;
  const isInjected =
    facts.prompt !== undefined && (isSubagent || /^\s*<task-notification>/.test(facts.prompt));
  const hasFailed = event === "StopFailure";
  return {
    ...facts,
    turn: textOf(payload.prompt_id),
    prompt: isInjected ? undefined : facts.prompt,
    isInjected,
    isSubagent,
    // After a failure, this field holds the error's text.
    reply: hasFailed ? undefined : textOf(payload.last_assistant_message),
    ending: hasFailed ? "error" : undefined,
    call: readCall(tools, {
      id: payload.tool_use_id,
      tool: payload.tool_name,
      input: payload.tool_input,
      failed: event === "PostToolUseFailure",
      output: payload.error,
      ranMs: payload.duration_ms,
    }),
  };
}

/**
 * The rows of a turn carry the hook's id for it. Its terminal interface ignores `--resume-session-at`, so the earlier
 * rows are written beside the transcript, as a new conversation.
 */
function fork(
  { conversation, transcript, turn, nextTurnAtMs }: ForkPoint,
  { isDryRun }: ForkSetting,
): string[] {
  const rows = readTranscript(transcript).filter((row) => !row.isSidechain);
  const last = rows.findLastIndex(({ promptId }) => turn !== undefined && promptId === turn);
  const next = last === -1 ? -1 : rows.findIndex(({ promptId }, at) => at > last && promptId !== undefined);
  if (next === -1 && nextTurnAtMs === undefined) return ["--resume", conversation, "--fork-session"];
  const end = rows.slice(0, next === -1 ? undefined : next).findLastIndex(({ type }) => type === "assistant");
  if (last === -1 || end === -1) throw turnNotFound();
  if (isDryRun) return ["--resume", "<fork>"];
  const sessionId = crypto.randomUUID();
  // A row without an id is no message, and may quote a later prompt.
  const kept = rows.slice(0, Math.max(last, end) + 1).filter(({ uuid }) => uuid !== undefined);
  writeFileSync(
    join(dirname(transcript!), `${sessionId}.jsonl`),
    kept.map((row) => `${JSON.stringify({ ...row, sessionId })}\n`).join(""),
    { mode: 0o600 },
  );
  return ["--resume", sessionId];
}

export const claude: Host<"claude"> = {
  name: "claude",
  title: "Claude Code",
  detection: { files: [".claude", "CLAUDE.md"], variable: "CLAUDECODE" },
  conversationVariable: "CLAUDE_CODE_SESSION_ID",
  projectVariable: "CLAUDE_PROJECT_DIR",

  launch: { program: "claude", prompt: (text) => [text], fork },
  hooks: {
    file: ".claude/settings.local.json",
    entry: (command) => hookGroup(command, HOOK_TIMEOUT_S),
    matcher: (kind) => matcherFor(TOOLS, kind),
    disabledBy: {
      key: ["disableAllHooks"],
      value: true,
      files: (root, env) => [
        join(root, ".claude", "settings.local.json"),
        join(root, ".claude", "settings.json"),
        ...userSettings(env, ".claude", "settings.json", env.CLAUDE_CONFIG_DIR),
      ],
    },
  },
  mcp: { file: ".mcp.json", server: { type: "stdio", ...MCP_SERVER }, otherFiles: [".claude.json"] },
  skills: { folder: ".claude/skills" },
  userFiles(home, { CLAUDE_CONFIG_DIR: moved }) {
    const folder = moved || join(home, ".claude");
    const mcp = join(moved || home, ".claude.json");
    return { folder, hooks: join(folder, "settings.json"), mcp, skills: join(folder, "skills") };
  },
  approvalNote: "asks once before it starts the MCP server",

  events: CLAUDE_EVENTS,
  read: (payload, event) => readClaudePayload(TOOLS, payload, event),
  shellTools: TOOLS.shell,
  // Context at `Stop` would make the agent go on.
  ...commonReplies({ context: WITH_CONTEXT, message: [...WITH_CONTEXT, "Stop"] }),
  deny: commonDenial,
  fits: fitsMaxContext,
  todoItemTools: ["TaskCreate", "TaskUpdate"],
};
