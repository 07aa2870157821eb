// Droid's hooks are told of no reply and no failed call, and in `droid exec` of no prompt. Its transcript has all three.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../text/words.js";
import { readCall } from "./call.js";
import {
  commonDenial,
  commonFacts,
  commonReplies,
  fitsMaxContext,
  HOOK_TIMEOUT_S,
  hookGroup,
  MCP_SERVER,
  SHARED_SKILLS,
  userFilesIn,
} from "./common.js";
import type { HookEvent, Host, Payload, ToolCall } from "./host.js";
import { fieldsOf, textOf, textsOf } from "./payload.js";
import { matcherFor, type Tools } from "./tools.js";
import { endsOfTranscript } from "./transcript.js";

const TOOLS: Tools = {
  shell: ["Execute"],
  edit: ["Create", "Edit", "MultiEdit", "ApplyPatch"],
  other: ["GenerateImage"],
  todo: ["TodoWrite"],
  read: ["Read", "LS", "Grep", "Glob", "WebSearch", "FetchUrl", "ToolSearch", "Skill", "Task", "TaskOutput"],
  mcp: ".+___.+",
  ownPrefix: "checkpoint___",
};

/** Droid sets no variable of its own in its shell, so `prepareShell` adds this one. */
const CONVERSATION = "DROID_SESSION_ID";

const WITH_CONTEXT = ["SessionStart", "UserPromptSubmit", "PostToolUse"];

function partsOf({ message }: Payload, type: string): Payload[] {
  const { content } = fieldsOf(message);
  return Array.isArray(content) ? content.map(fieldsOf).filter((part) => part.type === type) : [];
}

function wordsOf(row: Payload | undefined, role: string): string | undefined {
  if (!row || fieldsOf(row.message).role !== role) return undefined;
  const texts = textsOf(partsOf(row, "text").map(({ text }) => text));
  return textOf(texts.filter((text) => !/^\s*<system-(reminder|notification)>/.test(text)).join("\n"));
}

/** The calls that failed the last time that they were made. */
function failedCallsIn(rows: readonly Payload[]): ToolCall[] {
  const uses = new Map(rows.flatMap((row) => partsOf(row, "tool_use")).map((use) => [use.id, use]));
  const calls = rows
    .flatMap((row) => partsOf(row, "tool_result"))
    .flatMap(({ tool_use_id: id, is_error: failed, content: output }) => {
      const { name: tool, input } = uses.get(id) ?? {};
      return readCall(TOOLS, { tool, input, failed: failed === true, output }) ?? [];
    });
  return [...new Map(calls.map((call) => [call.key, call])).values()].filter(({ failed }) => failed);
}

function read(payload: Payload, event: string): HookEvent {
  const facts = commonFacts(payload);
  const { first, last: rows } = endsOfTranscript(facts.transcript);
  const parent = textOf(first.callingSessionId);
  const asked = event === "UserPromptSubmit" ? undefined : rows.findLast((row) => wordsOf(row, "user"));
  const since = rows.slice(asked ? rows.indexOf(asked) : 0);
  const answer = since.findLast((row) => fieldsOf(row.message).role === "assistant");
  return {
    ...facts,
    conversation: parent ?? facts.conversation,
    isSubagent: parent !== undefined,
    model: textOf(fieldsOf(answer?.message).modelId),
    turn: parent ? undefined : textOf(asked?.id),
    prompt: parent ? undefined : (facts.prompt ?? wordsOf(asked, "user")),
    reply: event === "Stop" ? wordsOf(answer, "assistant") : undefined,
    failedCalls: event === "PostToolUse" ? undefined : failedCallsIn(since),
    call: readCall(TOOLS, { tool: payload.tool_name, input: payload.tool_input, failed: false }),
  };
}

function prepareShell({ CLAUDE_ENV_FILE: file }: Payload, conversation: string): void {
  if (textOf(file)) appendFileSync(file as string, `export ${CONVERSATION}=${shellWord(conversation)}\n`);
}

export const droid: Host<"droid"> = {
  name: "droid",
  title: "Droid",
  detection: { files: [".factory"], variable: CONVERSATION },
  conversationVariable: CONVERSATION,
  projectVariable: "FACTORY_PROJECT_DIR",
  prepareShell,

  launch: { program: "droid", prompt: (text) => [text] },
  hooks: {
    file: ".factory/settings.json",
    replacedBy: ["hooks.json", "hooks/hooks.json"],
    entry: (command) => hookGroup(command, HOOK_TIMEOUT_S),
    matcher: (kind) => matcherFor(TOOLS, kind),
  },
  mcp: { file: ".factory/mcp.json", server: { type: "stdio", ...MCP_SERVER } },
  skills: { folder: SHARED_SKILLS, otherFolders: [".factory/skills"] },
  userFiles: (home, { FACTORY_HOME_OVERRIDE: moved }) =>
    userFilesIn(moved || home, join(moved || home, ".factory"), "settings.json", "mcp.json"),
  approvalNote: "loads the hooks when it next starts",
  userApprovalNote: "loads the hooks when it next starts",

  events: {
    SessionStart: "start",
    UserPromptSubmit: "prompt",
    PreToolUse: "before-call",
    PostToolUse: "after-call",
    Stop: "turn",
    PreCompact: "compact",
    SessionEnd: "end",
  },
  read,
  shellTools: TOOLS.shell,
  ...commonReplies({ context: WITH_CONTEXT, message: [] }),
  deny: commonDenial,
  fits: fitsMaxContext,
};
