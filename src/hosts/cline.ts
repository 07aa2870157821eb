// Cline also runs hook files, but waits only for those around a call, and their denial ends the turn. A plugin does better.
import { join } from "node:path";
import { MCP_SERVER, SHARED_SKILLS } from "./common.js";
import type { Host } from "./host.js";
import { PLUGIN_EVENTS, pluginExchange, pluginStart } from "./plugin.js";
import type { Tools } from "./tools.js";

const TOOLS: Tools = {
  shell: ["run_commands"],
  edit: ["editor", "apply_patch"],
  other: [],
  todo: [],
  // A subagent's own calls are reported, so `spawn_agent` itself writes nothing.
  read: [
    "read_files",
    "search_codebase",
    "fetch_web_content",
    "skills",
    "ask_question",
    "submit_and_exit",
    "spawn_agent",
  ],
  mcp: ".+__.+",
  ownPrefix: "checkpoint__",
};

const plugin = (commands: Readonly<Record<string, string>>): string => `\
${pluginStart(TOOLS, commands)}
// Cline gives a callback three seconds, and then goes on without it.
const PATIENCE_MS = 2500;
const NOT_READY = "git checkpoint: this call was not made, because the files are still being saved. Make the same call again.";

const inTime = (promise) =>
  new Promise((resolve) => {
    const timer = setTimeout(resolve, PATIENCE_MS);
    promise.then(resolve).finally(() => clearTimeout(timer));
  });

const quoted = (word) => "'" + String(word).replaceAll("'", "'\\\\''") + "'";
const lineOf = (item) => (typeof item === "string" ? item : [item?.command, ...(item?.args ?? []).map(quoted)].join(" "));

// The commands of one call each have a shell of their own.
function inputOf(tool, input) {
  if (tool !== "run_commands") return input;
  const lines = [input?.commands ?? input].flat().map(lineOf);
  return { command: lines.length === 1 ? lines[0] : lines.map((line) => "(" + line + "\\n)").join("\\n") };
}

const promptIn = ({ content = [] } = {}) =>
  content.map(({ text }) => /<user_(?:input|command)\\b[^>]*>([^]*)<\\/user_(?:input|command)>/.exec(text ?? "")?.[1]).find(Boolean);

let [session, hasStarted, queue] = [{}, false, Promise.resolve()];
// A run that ends with a call has its reply there.
let summary;
// What hooks have said and the model has not been given yet.
const news = [];
// The hook before each call, by the call's id. One that was too slow is kept by the call's input, for the next try.
const [open, slow] = [new Map(), new Map()];

// Hooks run in order, also those that a callback has stopped waiting for.
function send(event, { parentAgentId }, fields) {
  queue = queue.then(() => ask(event, { ...session, subagent: Boolean(parentAgentId), ...fields }));
  return queue.then((answer) => (answer.context && news.push(answer.context), answer));
}

const withNews = () => (news.length > 0 ? { appendContext: news.splice(0).join("\\n\\n") } : undefined);

export default {
  name: "git-checkpoint",
  manifest: { capabilities: ["hooks"] },
  setup(_, context) {
    session = { session_id: context.session?.sessionId, cwd: context.cwd ?? context.workspaceInfo?.rootPath };
  },
  hooks: {
    async beforeRun({ snapshot }) {
      if (snapshot.parentAgentId) return undefined;
      if (!hasStarted) send("start", snapshot, { source: snapshot.messages.length > 1 ? "resume" : "startup" });
      [hasStarted, summary] = [true, undefined];
      const prompt = promptIn(snapshot.messages.findLast(({ role }) => role === "user"));
      await inTime(send("prompt", snapshot, { prompt }));
      return withNews();
    },
    async beforeTool({ snapshot, toolCall: { toolName, toolCallId, metadata }, input }) {
      if (toolName === "submit_and_exit" && !snapshot.parentAgentId) summary = input?.summary;
      if (READING.includes(toolName)) return undefined;
      const same = JSON.stringify([toolName, input]);
      const fields = { tool_name: toolName, tool_input: inputOf(toolName, input), tool_use_id: toolCallId, model: metadata?.toolSource?.modelId };
      const hook = slow.get(same) ?? { fields, answer: send("beforeCall", snapshot, fields) };
      // Any other call makes a snapshot that was waiting out of date.
      slow.clear();
      const answer = await inTime(hook.answer);
      if (!answer) slow.set(same, hook);
      if (!answer || answer.denial) return { skip: true, reason: answer?.denial ?? NOT_READY };
      open.set(toolCallId, hook.fields);
      return undefined;
    },
    async afterTool({ snapshot, toolCall: { toolCallId }, result }) {
      const fields = open.get(toolCallId);
      if (open.delete(toolCallId)) {
        const failures = [result.output].flat().filter((part) => result.isError || part?.success === false);
        const output = failures.map((part) => part?.result || part?.error).join("\\n");
        await inTime(send("afterCall", snapshot, { ...fields, failed: failures.length > 0, output }));
      }
      return snapshot.parentAgentId ? undefined : withNews();
    },
    async afterRun({ snapshot, result: { status, outputText } }) {
      if (snapshot.parentAgentId) return;
      slow.clear();
      const ending = { aborted: "interrupt", failed: "error" }[status];
      await inTime(send("turn", snapshot, { ending, reply: ending ? undefined : (summary ?? outputText) }));
    },
  },
};
`;

export const cline: Host<"cline"> = {
  name: "cline",
  title: "Cline",
  detection: { files: [".cline", ".clinerules"], variable: "CLINE_WRAPPER_PATH" },

  launch: { program: "cline", prompt: (text) => ["--tui", text] },
  hooks: { file: ".cline/plugins/git-checkpoint.js", plugin, matcher: () => undefined },
  mcp: { server: MCP_SERVER },
  skills: { folder: SHARED_SKILLS, otherFolders: [".cline/skills"] },
  userFiles(home, env) {
    const folder = env.CLINE_DIR || join(home, ".cline");
    const mcp = join(env.CLINE_DATA_DIR || join(folder, "data"), "settings", "cline_mcp_settings.json");
    return {
      folder,
      hooks: join(folder, "plugins", "git-checkpoint.js"),
      mcp,
      skills: join(home, SHARED_SKILLS),
    };
  },
  approvalNote:
    "loads the plugin when its command line next starts, and gets the MCP server only from `git checkpoint init --global`",
  userApprovalNote: "loads the plugin when its command line next starts",

  events: PLUGIN_EVENTS,
  ...pluginExchange(TOOLS),
};
