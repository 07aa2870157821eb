import { join } from "node:path";
import { configFolder } from "../os/platform.js";
import { MCP_SERVER, SHARED_SKILLS } from "./common.js";
import type { ForkPoint, Host } from "./host.js";
import { PLUGIN_EVENTS, pluginExchange, pluginStart } from "./plugin.js";
import type { Tools } from "./tools.js";

const TOOLS: Tools = {
  shell: ["bash"],
  edit: ["write", "edit", "multiedit", "patch", "apply_patch"],
  other: [],
  todo: ["todowrite"],
  // A subagent's own calls are reported, so `task` itself writes nothing.
  read: [
    "read",
    "grep",
    "glob",
    "list",
    "lsp",
    "webfetch",
    "websearch",
    "todoread",
    "skill",
    "question",
    "task",
  ],
  mcp: ".+_.+",
  ownPrefix: "checkpoint_",
};

const CONVERSATION = "OPENCODE_SESSION_ID";

const plugin = (commands: Readonly<Record<string, string>>): string => `\
${pluginStart(TOOLS, commands)}
// Thrown before a call, it stops that call and tells the model why.
class Denial extends Error {}

// Any other error in a callback could end the user's turn.
const harmless = (callback) => async (input, output) => {
  try {
    await callback(input, output);
  } catch (error) {
    if (error instanceof Denial) throw error;
  }
};

export const GitCheckpoint = async (host) => {
  const cwd = host?.directory;
  const [parents, notes, turns, calls] = [new Map(), new Map(), new Map(), new Map()];
  const rootOf = (id) => (parents.has(id) ? rootOf(parents.get(id)) : id);
  const payload = (id, fields) => ({ session_id: rootOf(id), cwd, subagent: parents.has(id), ...fields });

  async function send(event, id, fields) {
    const { context, denial } = await ask(event, payload(id, fields));
    if (denial) throw new Denial(denial);
    return context;
  }

  function endCall(callID, failed, output) {
    const call = calls.get(callID);
    return calls.delete(callID) ? send("afterCall", call.id, { ...call.fields, failed, output: failed ? output : undefined }) : undefined;
  }

  // OpenCode does not wait for an event's callback before it exits, so this one blocks.
  function endTurn(id, ending) {
    const input = JSON.stringify(payload(id, { reply: turns.get(id)?.reply, ending }));
    if (turns.delete(id)) processes.spawnSync(...commandFor("turn"), { ...OPTIONS, cwd, input });
  }

  const callbacks = {
    config(config) {
      config.mcp ??= {};
      config.mcp.checkpoint ??= { type: "local", command: ${JSON.stringify([MCP_SERVER.command, ...MCP_SERVER.args])} };
    },
    async "chat.message"({ sessionID: id }, { message, parts }) {
      if (parents.has(id)) return;
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const turn = {};
      turns.set(id, turn);
      turn.context = await send("prompt", id, { prompt: typed.map((part) => part.text).join("\\n"), model: message?.model?.modelID });
    },
    async "experimental.chat.system.transform"({ sessionID: id }, { system }) {
      if (!id || parents.has(id)) return;
      if (!notes.has(id)) notes.set(id, send("start", id));
      system.push(...[await notes.get(id), turns.get(id)?.context].filter(Boolean));
    },
    async "tool.execute.before"({ sessionID: id, tool, callID }, { args }) {
      if (READING.includes(tool)) return;
      const fields = { tool_name: tool, tool_input: args, tool_use_id: callID };
      await send("beforeCall", id, fields);
      calls.set(callID, { id, fields });
    },
    async "tool.execute.after"({ callID }, result) {
      const context = await endCall(callID, Boolean(result?.metadata?.exit), result?.output);
      if (context && typeof result.output === "string") result.output += "\\n\\n" + context;
      else if (context) result.content.push({ type: "text", text: context });
    },
    "experimental.text.complete"({ sessionID: id }, { text }) {
      if (turns.has(id)) turns.get(id).reply = text;
    },
    "experimental.session.compacting": ({ sessionID: id }) => send("compact", id),
    "shell.env"({ sessionID: id }, { env }) {
      if (id) env.${CONVERSATION} = rootOf(id);
    },
    async event({ event: { type, properties } }) {
      const { sessionID: id, info, part, error } = properties;
      if (type === "session.created" && info.parentID) parents.set(info.id, info.parentID);
      if (type === "session.compacted") notes.delete(id);
      if (type === "session.error") endTurn(id, error?.name === "MessageAbortedError" ? "interrupt" : "error");
      if (type === "session.idle") endTurn(id);
      if (type === "message.part.updated" && part.state?.status === "error") await endCall(part.callID, true, part.state.error);
    },
  };
  return Object.fromEntries(Object.entries(callbacks).map(([name, callback]) => [name, harmless(callback)]));
};
`;

function fork({ conversation, nextTurnAtMs }: ForkPoint): string[] {
  if (nextTurnAtMs !== undefined) throw new Error("its command line forks only at the latest turn");
  return [`--session=${conversation}`, "--fork"];
}

export const opencode: Host<"opencode"> = {
  name: "opencode",
  title: "OpenCode",
  detection: { files: [".opencode", "opencode.json", "opencode.jsonc"], variable: "OPENCODE" },
  conversationVariable: CONVERSATION,

  launch: { program: "opencode", prompt: (text) => ["--prompt", text], fork },
  hooks: { file: ".opencode/plugins/git-checkpoint.js", plugin, matcher: () => undefined },
  skills: { folder: SHARED_SKILLS, otherFolders: [".opencode/skills", ".claude/skills"] },
  userFiles(home, env) {
    const folder = join(configFolder(env), "opencode");
    return { folder, hooks: join(folder, "plugins", "git-checkpoint.js"), skills: join(home, SHARED_SKILLS) };
  },
  approvalNote: "loads the plugin when it next starts",
  userApprovalNote: "loads the plugin when it next starts",

  events: { ...PLUGIN_EVENTS, compact: "compact" },
  ...pluginExchange(TOOLS),
};
