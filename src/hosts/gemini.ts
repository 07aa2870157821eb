import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readCall } from "./call.js";
import {
  commonFacts,
  commonReplies,
  fitsMaxContext,
  HOOK_TIMEOUT_S,
  hookGroup,
  MCP_SERVER,
  SHARED_SKILLS,
  userFilesIn,
  userSettings,
} from "./common.js";
import type { ForkPoint, ForkSetting, HookEvent, Host, Payload } from "./host.js";
import { fieldsOf, textOf } from "./payload.js";
import { matcherFor, type Tools } from "./tools.js";
import { readTranscript, turnNotFound } from "./transcript.js";

const SETTINGS = ".gemini/settings.json";

const TOOLS: Tools = {
  shell: ["run_shell_command"],
  edit: ["write_file", "replace"],
  other: ["discovered_tool_.+"],
  todo: ["write_todos"],
  read: [
    "read_file",
    "read_many_files",
    "list_directory",
    "glob",
    "grep_search",
    "web_fetch",
    "google_web_search",
  ],
  mcp: "mcp_.+",
  ownPrefix: "mcp_checkpoint_",
};

const WITH_CONTEXT = ["SessionStart", "BeforeAgent", "AfterTool"];

/** What hooks gave the model, which `gemini -p` puts before the user's words. */
const INJECTED = /^(\s*<hook_context>[^]*?<\/hook_context>)+\s*/;

/** A command that exits with an error is a success as a call. Only the text for the model has the code. */
function hasFailed({ tool_name: tool, tool_response: response }: Payload): boolean {
  const { error, llmContent } = fieldsOf(response);
  return (
    Boolean(error) || (tool === "run_shell_command" && /^Exit Code: [1-9]/m.test(textOf(llmContent) ?? ""))
  );
}

function read(payload: Payload): HookEvent {
  return {
    ...commonFacts(payload),
    prompt: textOf(textOf(payload.prompt)?.replace(INJECTED, "")),
    reply: textOf(payload.prompt_response),
    call: readCall(TOOLS, {
      tool: payload.tool_name,
      input: payload.tool_input,
      failed: hasFailed(payload),
      output: fieldsOf(payload.tool_response).llmContent,
    }),
  };
}

/** It opens a copy of its transcript as a new conversation. Turns have no id there, so the cut goes by time. */
function fork({ transcript, nextTurnAtMs }: ForkPoint, { scratch }: ForkSetting): string[] {
  const rows = readTranscript(transcript);
  const isPrompt = ({ type, content }: Payload): boolean =>
    type === "user" && Array.isArray(content) && content.some((part) => textOf(fieldsOf(part).text));
  const end =
    nextTurnAtMs === undefined
      ? rows.length
      : rows.findIndex((row) => isPrompt(row) && Date.parse(textOf(row.timestamp) ?? "") >= nextTurnAtMs);
  // The rows after the turn's last message are edits that it made to the history on reopening it.
  const kept = rows.slice(0, rows.findLastIndex(({ type }, at) => at < end && type !== undefined) + 1);
  if (!kept.some(isPrompt)) throw turnNotFound();
  const copy = join(scratch, "conversation.jsonl");
  // It would drop a whole prompt that begins with what a hook gave.
  const typed = (key: string, value: unknown): unknown =>
    key === "text" && typeof value === "string" ? value.replace(INJECTED, "") || value : value;
  writeFileSync(copy, kept.map((row) => `${JSON.stringify(row, typed)}\n`).join(""));
  return ["--session-file", copy];
}

export const gemini: Host<"gemini"> = {
  name: "gemini",
  title: "Gemini CLI",
  detection: { files: [".gemini", "GEMINI.md"], variable: "GEMINI_CLI" },
  conversationVariable: "GEMINI_SESSION_ID",

  launch: { program: "gemini", prompt: (text) => ["-i", text], fork },
  hooks: {
    file: SETTINGS,
    // Its timeouts are in milliseconds.
    entry: (command) => hookGroup(command, HOOK_TIMEOUT_S * 1000),
    matcher: (kind) => matcherFor(TOOLS, kind),
    disabledBy: {
      key: ["hooksConfig", "enabled"],
      value: false,
      files: (root, env) => [join(root, SETTINGS), ...userSettings(env, ".gemini", "settings.json")],
    },
  },
  mcp: { file: SETTINGS, server: MCP_SERVER },
  skills: { folder: SHARED_SKILLS, otherFolders: [".gemini/skills"] },
  userFiles: (home, env) =>
    userFilesIn(
      env.GEMINI_CLI_HOME || home,
      join(env.GEMINI_CLI_HOME || home, ".gemini"),
      "settings.json",
      "settings.json",
    ),
  approvalNote:
    "runs the hooks only in a trusted folder, when it is started at the top of the worktree; `git checkpoint init --global` covers subfolders",
  userApprovalNote: "runs the hooks only in a trusted folder",

  events: {
    SessionStart: "start",
    BeforeAgent: "prompt",
    BeforeTool: "before-call",
    AfterTool: "after-call",
    AfterAgent: "turn",
    PreCompress: "compact",
    SessionEnd: "end",
  },
  read,
  shellTools: TOOLS.shell,
  ...commonReplies({ context: WITH_CONTEXT, message: [...WITH_CONTEXT, "BeforeTool", "AfterAgent"] }),
  deny: (_, reason) => ({ decision: "deny", reason, systemMessage: reason }),
  skipsGitHooks: true,
  fits: fitsMaxContext,
  resendsNotesAt: "prompt",
  announcesCompactionEarly: true,
};
