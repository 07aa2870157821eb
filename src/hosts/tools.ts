// An agent's tools by what they can write, and the matchers that keep hooks away from those that only read.
import type { EventKind, ToolCall } from "./host.js";

/** The names of the built-in tools for each effect. A tool that is not listed may write anywhere. */
export interface Tools extends Record<ToolCall["effect"], readonly string[]> {
  /** A pattern for the whole name of any MCP tool. */
  mcp: string;
  /** What comes before the name of each tool of our own MCP server. */
  ownPrefix: string;
  /** The agent's matchers cannot say "any but these". */
  lacksLookahead?: boolean;
}

/** The tools of our MCP server that write nothing. */
export const OWN_READING_TOOLS = [
  "status",
  "restore",
  "log",
  "show",
  "diff",
  "blame",
  "why",
  "gate_list",
  "gate_show",
];

/** VS Code runs the hooks of other agents for its own tools, whatever their matchers say. */
const VS_CODE_TOOLS: Partial<Tools> = {
  shell: ["run_in_terminal"],
  edit: ["create_file", "replace_string_in_file", "insert_edit_into_file", "edit_notebook_file"],
  read: ["read_file", "list_dir", "file_search", "grep_search", "semantic_search", "get_errors"],
};

export function effectOf(tools: Tools, name: string): ToolCall["effect"] {
  if (OWN_READING_TOOLS.some((own) => name === tools.ownPrefix + own)) return "read";
  const effects = ["edit", "shell", "todo", "read"] as const;
  const among = (known: Partial<Tools>): ToolCall["effect"] | undefined =>
    effects.find((effect) => known[effect]?.includes(name));
  return among(tools) ?? among(VS_CODE_TOOLS) ?? "other";
}

/** A pattern for the whole name of an MCP tool that may write. */
export function writingMcpTools({ mcp, ownPrefix, lacksLookahead }: Tools): string {
  return lacksLookahead ? mcp : `(?!${ownPrefix}(${OWN_READING_TOOLS.join("|")})$)${mcp}`;
}

/** The regular expression for the tools at which an event's hook runs. Only calls have one. */
export function matcherFor(tools: Tools, kind: EventKind | undefined): string | undefined {
  if (kind !== "before-call" && kind !== "after-call") return undefined;
  const todo = kind === "after-call" ? tools.todo : [];
  const names = [...tools.shell, ...tools.edit, ...tools.other, ...todo, writingMcpTools(tools)];
  return `^(${names.join("|")})$`;
}
