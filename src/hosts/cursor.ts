import { join } from "node:path";
import { readCall } from "./call.js";
import { fitsMaxContext, HOOK_TIMEOUT_S, MCP_SERVER, SHARED_SKILLS, userFilesIn } from "./common.js";
import type { HookAnswer, HookEvent, Host, Payload } from "./host.js";
import { fieldsOf, textOf, textsOf } from "./payload.js";
import { matcherFor, type Tools } from "./tools.js";

const TOOLS: Tools = {
  shell: ["Shell"],
  edit: ["Write", "Edit", "StrReplace", "MultiEdit", "EditNotebook", "ApplyPatch", "Delete"],
  other: [],
  todo: ["TodoWrite"],
  // A subagent's own calls are reported, so `Task` itself writes nothing.
  read: [
    "Read",
    "Grep",
    "Glob",
    "List",
    "LS",
    "ReadLints",
    "SemanticSearch",
    "WebSearch",
    "WebFetch",
    "Fetch",
    "Task",
  ],
  mcp: "MCP:.+",
  // It leaves out the server's name, so another server's tool of the same name cannot be told from ours.
  ownPrefix: "MCP:checkpoint:",
};

/** When Cursor runs Claude Code's hooks, the events have Claude Code's names. */
const CARRIERS: Record<keyof HookAnswer, RegExp> = {
  context: /^(sessionStart|beforeSubmitPrompt|userPromptSubmit|(pre|post)ToolUse)$/i,
  message: /^preCompact$/i,
};

const carries = (event: string, part: keyof HookAnswer): boolean => CARRIERS[part].test(event);

function endingOf(status: unknown): HookEvent["ending"] {
  if (status === "aborted") return "interrupt";
  return status === "error" ? "error" : undefined;
}

function read(payload: Payload, event: string): HookEvent {
  const conversation = textOf(payload.conversation_id) ?? textOf(payload.session_id);
  const input = fieldsOf(payload.tool_input);
  return {
    conversation,
    // On Windows it writes `/c:/project`.
    folders: textsOf(payload.workspace_roots).map((root) => root.replace(/^\/(?=[a-z]:[/\\])/i, "")),
    isSingleRun: conversation !== undefined && payload.generation_id === conversation,
    model: textOf(payload.model),
    turn: textOf(payload.generation_id),
    prompt: textOf(payload.prompt),
    reply: textOf(payload.text),
    ending: endingOf(payload.status),
    call: readCall(TOOLS, {
      id: payload.tool_use_id,
      tool: payload.tool_name,
      input:
        payload.tool_name === "Shell"
          ? { ...input, cwd: textOf(input.cwd) || payload.cwd }
          : payload.tool_input,
      output: payload.error_message ?? fieldsOf(payload.tool_output).output,
      ranMs: payload.duration,
      failed: /^postToolUseFailure$/i.test(event) || Boolean(fieldsOf(payload.tool_output).exitCode),
    }),
    summary: undefined,
    continued: Number(payload.loop_count) > 0,
  };
}

/** Before a call Cursor needs JSON. An object without `permission` leaves the decision to the user's rules. */
function reply(event: string, { context, message }: HookAnswer): object {
  return {
    ...(/prompt/i.test(event) && { continue: true }),
    ...(context && carries(event, "context") && { additional_context: context }),
    ...(message && carries(event, "message") && { user_message: message }),
  };
}

export const cursor: Host<"cursor"> = {
  name: "cursor",
  title: "Cursor",
  detection: { files: [".cursor", ".cursorrules"], variable: "CURSOR_AGENT" },

  conversationVariable: "CURSOR_CONVERSATION_ID",
  projectVariable: "CURSOR_PROJECT_DIR",
  launch: { program: "cursor-agent", prompt: (text) => [text] },
  hooks: {
    file: ".cursor/hooks.json",
    entry: (command) => ({ command, timeout: HOOK_TIMEOUT_S }),
    matcher: (kind) => matcherFor(TOOLS, kind),
    requiredKeys: { version: 1 },
  },
  mcp: {
    file: ".cursor/mcp.json",
    server: {
      type: "stdio",
      command: "git",
      args: MCP_SERVER.args,
      env: { CURSOR_PROJECT_DIR: "${workspaceFolder}" },
    },
  },
  skills: { folder: SHARED_SKILLS, otherFolders: [".cursor/skills", ".claude/skills"] },
  userFiles: (home) => userFilesIn(home, join(home, ".cursor"), "hooks.json", "mcp.json"),
  approvalNote: "runs the hooks only in a trusted workspace",

  events: {
    sessionStart: "start",
    beforeSubmitPrompt: "prompt",
    preToolUse: "before-call",
    postToolUse: "after-call",
    postToolUseFailure: "after-call",
    subagentStart: "subagent",
    afterAgentResponse: "reply",
    stop: "turn",
    preCompact: "compact",
    sessionEnd: "end",
  },
  read,
  shellTools: TOOLS.shell,
  reply,
  carries,
  deny: (_, reason) => ({ permission: "deny", user_message: reason, agent_message: reason }),
  fits: fitsMaxContext,
  // Cursor also runs the hooks in Claude Code's settings, and gives them its own payload.
  isOwnPayload: (payload) => "cursor_version" in payload,
  hasUnnamedSubagents: true,
  resendsNotesAt: "after-call",
};
