// For agents that have no hook commands. A plugin turns their callbacks into the events and payloads that are read here.
import { readCall } from "./call.js";
import { commonFacts, fitsMaxContext, HOOK_TIMEOUT_S } from "./common.js";
import type { HookAnswer, HookEvent, Host, Payload } from "./host.js";
import { textOf } from "./payload.js";
import { OWN_READING_TOOLS, type Tools } from "./tools.js";

/** How every plugin begins. It defines `READING`, the tools that need no hook, and `ask`, which runs a hook. */
export const pluginStart = (tools: Tools, commands: Readonly<Record<string, string>>): string => `\
// git-checkpoint: saves the files around each prompt and tool call. \`git checkpoint uninstall\` removes this file.
import * as processes from "node:child_process";

const COMMANDS = ${JSON.stringify(commands, null, 2)};
const READING = ${JSON.stringify([...tools.read, ...OWN_READING_TOOLS.map((name) => tools.ownPrefix + name)])};
const OPTIONS = { timeout: ${HOOK_TIMEOUT_S * 1000}, windowsHide: true };

// Most commands first try the running MCP server, which takes a shell. Windows has none.
const commandFor = (event) =>
  process.platform === "win32"
    ? ["git", COMMANDS[event].match(/checkpoint hook [\\w ]+/)[0].split(" ")]
    : ["/bin/sh", ["-c", COMMANDS[event]]];

// Resolves to { context, message, denial }, and never fails.
const ask = (event, payload) =>
  new Promise((resolve) => {
    const options = { ...OPTIONS, cwd: payload.cwd };
    const { stdin } = processes.execFile(...commandFor(event), options, (_, stdout) => resolve(stdout));
    stdin.on("error", () => {}).end(JSON.stringify(payload));
  })
    .then(JSON.parse)
    .catch(() => ({}));
`;

function readPayload(tools: Tools, payload: Payload): HookEvent {
  return {
    ...commonFacts(payload),
    isSubagent: payload.subagent === true,
    isInjected: payload.injected === true,
    reply: textOf(payload.reply),
    ending: (["error", "interrupt"] as const).find((ending) => ending === payload.ending),
    call: readCall(tools, {
      id: payload.tool_use_id,
      tool: payload.tool_name,
      input: payload.tool_input,
      failed: payload.failed === true,
      output: payload.output,
    }),
  };
}

export const PLUGIN_EVENTS = {
  start: "start",
  prompt: "prompt",
  beforeCall: "before-call",
  afterCall: "after-call",
  turn: "turn",
} as const;

/** Our side of the exchange. `showsMessages` is for a plugin that can tell the person something. */
export function pluginExchange(
  tools: Tools,
  showsMessages = false,
): Pick<Host, "read" | "shellTools" | "reply" | "carries" | "deny" | "fits"> {
  const carries = (event: string, part: keyof HookAnswer): boolean =>
    (part === "context" || showsMessages) && ["start", "prompt", "afterCall"].includes(event);
  return {
    read: (payload) => readPayload(tools, payload),
    shellTools: tools.shell,
    carries,
    reply: (event, { context, message }) => ({
      ...(context && carries(event, "context") ? { context } : {}),
      ...(message && carries(event, "message") ? { message } : {}),
    }),
    deny: (_, reason) => ({ denial: reason }),
    fits: fitsMaxContext,
  };
}
