import { join } from "node:path";
import { readCall } from "./call.js";
import {
  commonDenial,
  commonFacts,
  commonReplies,
  HOOK_TIMEOUT_S,
  hookGroup,
  MAX_CONTEXT,
  MCP_SERVER,
  SHARED_SKILLS,
  userFilesIn,
  userSettings,
} from "./common.js";
import type { ForkPoint, ForkSetting, HookEvent, Host, Payload } from "./host.js";
import { fieldsOf, textOf } from "./payload.js";
import { matcherFor, type Tools } from "./tools.js";
import { requireTranscript, turnNotFound } from "./transcript.js";

const TOOLS: Tools = {
  shell: ["Bash"],
  edit: ["apply_patch"],
  other: [],
  todo: ["update_plan"],
  read: ["view_image", "web_search", "list_mcp_resources", "read_mcp_resource"],
  mcp: "mcp__.+",
  ownPrefix: "mcp__checkpoint__",
  lacksLookahead: true,
};

/** Codex gives these events no more time, and warns of a hook that asks for it. */
const TIMEOUTS_S: Readonly<Record<string, number>> = { Interrupt: 3, SessionEnd: 3 };

const WITH_CONTEXT = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"];

function read(payload: Payload, event: string): HookEvent {
  const facts = commonFacts(payload);
  const isSubagent = textOf(payload.agent_id) !== undefined;
  return {
    ...facts,
    // A subagent has a turn id of its own, but works for the turn that started it.
    turn: isSubagent ? undefined : textOf(payload.turn_id),
    prompt: isSubagent ? undefined : facts.prompt,
    isInjected: isSubagent && event === "UserPromptSubmit",
    isSubagent,
    reply: textOf(payload.last_assistant_message),
    ending: event === "Interrupt" ? "interrupt" : undefined,
    call: readCall(TOOLS, {
      id: payload.tool_use_id,
      tool: payload.tool_name,
      input: payload.tool_input,
      // A command's response is its output alone, without the exit code.
      failed: payload.tool_name !== "Bash" && fieldsOf(payload.tool_response).isError === true,
    }),
  };
}

/** Its command line forks only a whole conversation. Its server can leave out the later turns. */
async function fork(point: ForkPoint, { program, cwd, env, isDryRun }: ForkSetting): Promise<string[]> {
  requireTranscript(point.transcript);
  if (point.nextTurnAtMs === undefined) return ["fork", point.conversation];
  if (point.turn === undefined) throw turnNotFound();
  if (isDryRun) return ["resume", "<fork>"];
  const { askServer } = await import("./json-rpc.js");
  const { thread } = await askServer([program, "app-server"], { cwd, env }, [
    { method: "initialize", params: { clientInfo: { name: "git-checkpoint", version: "1" } } },
    { method: "thread/fork", params: { threadId: point.conversation, lastTurnId: point.turn } },
  ]);
  const id = textOf(fieldsOf(thread).id);
  if (id === undefined) throw new Error("its server named no fork");
  return ["resume", id];
}

export const codex: Host<"codex"> = {
  name: "codex",
  title: "Codex",
  detection: {
    files: [".codex"],
    variable: "CODEX_THREAD_ID",
    sharedFile: { file: "AGENTS.md", program: "codex" },
  },
  // In a subagent's shell, CODEX_THREAD_ID is the subagent's own id.
  conversationVariable: "CODEX_SESSION_ID",
  olderConversationVariable: "CODEX_THREAD_ID",

  launch: { program: "codex", prompt: (text) => [text], fork },
  hooks: {
    file: ".codex/hooks.json",
    entry: (command, event) => hookGroup(command, TIMEOUTS_S[event] ?? HOOK_TIMEOUT_S),
    matcher: (kind) => matcherFor(TOOLS, kind),
    readFromMainWorktree: true,
    needsApproval: true,
    disabledBy: {
      key: ["features", "hooks"],
      value: false,
      files: (root, env) => [
        join(root, ".codex", "config.toml"),
        ...userSettings(env, ".codex", "config.toml", env.CODEX_HOME),
      ],
    },
  },
  mcp: { file: ".codex/config.toml", server: MCP_SERVER },
  skills: { folder: SHARED_SKILLS, otherFolders: [".codex/skills"] },
  userFiles: (home, env) =>
    userFilesIn(home, env.CODEX_HOME || join(home, ".codex"), "hooks.json", "config.toml"),
  approvalNote: "runs the hooks only after you trust the project and approve them in /hooks",
  userApprovalNote: "runs the hooks only after you approve them in /hooks",

  events: {
    SessionStart: "start",
    UserPromptSubmit: "prompt",
    PreToolUse: "before-call",
    PostToolUse: "after-call",
    Stop: "turn",
    Interrupt: "turn",
    PreCompact: "compact",
    SessionEnd: "end",
  },
  read,
  shellTools: TOOLS.shell,
  hidesExitCodes: true,
  ...commonReplies({ context: WITH_CONTEXT, message: [...WITH_CONTEXT, "Stop"] }),
  deny: commonDenial,
  // The cap is 2,500 tokens, and a Chinese character costs about as much as three English ones.
  fits: (context) => Buffer.byteLength(context) <= MAX_CONTEXT * 0.9,
};
