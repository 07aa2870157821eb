import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { MCP_SERVER, SHARED_SKILLS } from "./common.js";
import type { ForkPoint, ForkSetting, Host } from "./host.js";
import { fieldsOf, textOf } from "./payload.js";
import { PLUGIN_EVENTS, pluginExchange, pluginStart } from "./plugin.js";
import type { Tools } from "./tools.js";
import { readTranscript, turnNotFound } from "./transcript.js";

const TOOLS: Tools = {
  shell: ["bash", "powershell"],
  edit: ["write", "edit"],
  other: [],
  todo: [],
  // The calls of a script are reported one by one, so `codemode` itself writes nothing.
  read: ["read", "grep", "find", "ls", "tool_search", "codemode"],
  mcp: "mcp__.+",
  ownPrefix: "mcp__checkpoint__",
};

const plugin = (commands: Readonly<Record<string, string>>): string => `\
${pluginStart(TOOLS, commands)}
const OPENINGS = { new: "clear", reload: "resume" };

const textIn = (content) => [content].flat().flatMap((part) => (part?.type === "text" ? part.text : [])).join("\\n");

// Pi's edit tools drop a leading @, and take ~ for the home folder.
const inputOf = ({ input }) =>
  typeof input?.path === "string"
    ? { ...input, path: input.path.replace(/^@/, "").replace(/^~(?=\\/)/, () => process.env.HOME ?? "~") }
    : input;

export default function (pi) {
  // The notes wait for the next prompt.
  let notes;
  let lastAnswer;

  async function send(event, { cwd, sessionManager, model, ui }, fields) {
    const [session_id, transcript_path] = [sessionManager.getSessionId(), sessionManager.getSessionFile()];
    const answer = await ask(event, { session_id, transcript_path, cwd, model: model?.id, ...fields });
    if (answer.message) ui.notify(answer.message, "warning");
    return answer;
  }

  const forModel = (content) => ({ customType: "git-checkpoint", content, display: false });
  const callOf = (call) => ({ tool_name: call.toolName, tool_input: inputOf(call), tool_use_id: call.toolCallId });

  pi.registerMcpServer?.("checkpoint", ${JSON.stringify({ ...MCP_SERVER, exposure: "direct" })});
  pi.on("session_start", async ({ reason }, context) => {
    notes = (await send("start", context, { source: OPENINGS[reason] ?? reason })).context;
  });
  pi.on("before_agent_start", async ({ prompt }, context) => {
    const news = (await send("prompt", context, { prompt, injected: prompt === undefined })).context;
    const content = [notes, news].filter(Boolean).join("\\n\\n");
    notes = lastAnswer = undefined;
    return content ? { message: forModel(content) } : undefined;
  });
  pi.on("tool_call", async (call, context) => {
    if (READING.includes(call.toolName)) return undefined;
    const { denial } = await send("beforeCall", context, callOf(call));
    return denial ? { block: true, reason: denial } : undefined;
  });
  pi.on("tool_result", async (call, context) => {
    if (READING.includes(call.toolName)) return undefined;
    const { content, structuredContent, isError: failed } = call;
    const output = failed ? textIn(content) : undefined;
    const { context: text } = await send("afterCall", context, { ...callOf(call), failed, output });
    return text ? { content: [...content, { type: "text", text }], structuredContent } : undefined;
  });
  pi.on("agent_end", ({ messages }) => {
    lastAnswer = messages.findLast(({ role }) => role === "assistant");
  });
  // More work can follow agent_end.
  pi.on("agent_settled", async ({ aborted }, context) => {
    const ending = aborted ? "interrupt" : lastAnswer?.stopReason === "error" ? "error" : undefined;
    await send("turn", context, { ending, reply: ending ? undefined : textIn(lastAnswer?.content) });
  });
  pi.on("session_before_compact", async ({ reason }, context) => {
    await send("compact", context, { trigger: reason === "manual" ? "manual" : "auto" });
  });
  pi.on("session_compact", async ({ compactionEntry }, context) => {
    await send("summary", context, { compact_summary: compactionEntry?.summary });
    const again = (await send("start", context, { source: "compact" })).context;
    if (again) pi.sendMessage(forModel(again));
  });
  pi.on("session_shutdown", async ({ reason }, context) => {
    if (reason !== "reload") await send("end", context);
  });
}
`;

/** It forks a copy of its transcript. Turns have no id there, so the cut goes by time. */
function fork({ transcript, nextTurnAtMs = Infinity }: ForkPoint, { scratch }: ForkSetting): string[] {
  const rows = readTranscript(transcript);
  const prompts = rows.filter(({ message }) => fieldsOf(message).role === "user");
  const next = prompts.find(({ timestamp }) => Date.parse(textOf(timestamp) ?? "") >= nextTurnAtMs);
  if (next === prompts[0] || (!next && nextTurnAtMs !== Infinity)) throw turnNotFound();
  const copy = join(scratch, "conversation.jsonl");
  const kept = rows.slice(0, next && rows.indexOf(next));
  writeFileSync(copy, kept.map((row) => `${JSON.stringify(row)}\n`).join(""));
  return ["--fork", copy];
}

export const pi: Host<"pi"> = {
  name: "pi",
  title: "Pi",
  detection: { files: [".pi"], variable: "PI_CODING_AGENT" },
  conversationVariable: "PI_SESSION_ID",

  launch: { program: "pi", prompt: (text) => [text], fork },
  hooks: { file: ".pi/extensions/git-checkpoint.js", plugin, matcher: () => undefined },
  skills: { folder: SHARED_SKILLS, otherFolders: [".pi/skills"] },
  userFiles(home, env) {
    const folder = env.PI_CODING_AGENT_DIR || join(home, ".pi", "agent");
    return {
      folder,
      hooks: join(folder, "extensions", "git-checkpoint.js"),
      skills: join(home, SHARED_SKILLS),
    };
  },
  approvalNote: "loads the extension once you trust the project",
  userApprovalNote: "loads the extension when it next starts",

  events: { ...PLUGIN_EVENTS, compact: "compact", summary: "summary", end: "end" },
  ...pluginExchange(TOOLS, true),
};
