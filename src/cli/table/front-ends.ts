import type { CommandSpec } from "../command.js";

export const FRONT_END_COMMANDS: CommandSpec[] = [
  {
    name: "ui",
    summary: "Browse snapshots, sessions and gates in a local page",
    description: "It listens on 127.0.0.1 only, and the printed link is the key to it. Ctrl-C stops it.",
    flags: [
      { usage: "--port <n>", summary: "Listen on this port; default: any free one" },
      { usage: "--no-open", summary: "Print the link, and start no browser" },
    ],
    json: "url",
    load: async () => (await import("../commands/ui.js")).run,
  },
  {
    name: "mcp",
    summary: "Serve the commands as MCP tools, over stdio",
    description: "This is how an agent saves when its sandbox makes .git read-only.",
    load: async () => (await import("../commands/mcp.js")).run,
  },
  {
    name: "hook",
    args: "[host] [event] [...arguments]",
    verbatim: true,
    summary: "What the installed hooks call",
    description:
      "The host is git, claude, codex, gemini or cursor, and the event is the host's own name for it. An agent's payload comes on the standard input.",
    load: async () => (await import("../commands/hook.js")).run,
  },
  {
    name: "completion",
    args: "<shell>",
    rest: "<word>...",
    summary: "Print the completion script for bash, zsh or fish",
    description:
      'Load it in your shell\'s start-up file with `eval "$(git checkpoint completion bash)"`, the same for zsh, or `git checkpoint completion fish | source`. The script passes the words typed so far after `--`.',
    json: "script",
    load: async () => (await import("../commands/completion.js")).run,
  },
];
