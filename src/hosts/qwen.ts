import { join } from "node:path";
import { CLAUDE_EVENTS, readClaudePayload } from "./claude.js";
import {
  commonDenial,
  commonReplies,
  fitsMaxContext,
  HOOK_TIMEOUT_S,
  hookGroup,
  MCP_SERVER,
  userSettings,
} from "./common.js";
import type { HookEvent, Host, Payload } from "./host.js";
import { textOf } from "./payload.js";
import { matcherFor, type Tools } from "./tools.js";

const SETTINGS = ".qwen/settings.json";

const TOOLS: Tools = {
  shell: ["run_shell_command", "monitor"],
  edit: ["write_file", "edit", "notebook_edit"],
  other: ["enter_worktree", "exit_worktree", "image_gen"],
  todo: ["todo_write"],
  read: ["read_file", "list_directory", "glob", "grep_search", "lsp", "web_fetch", "web_search"],
  mcp: "mcp__.+",
  ownPrefix: "mcp__checkpoint__",
};

const WITH_CONTEXT = ["SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure"];

function read(payload: Payload, event: string): HookEvent {
  const facts = readClaudePayload(TOOLS, payload, event);
  // Only this field is free of what Qwen adds, but it is missing for a prompt that comes from the history.
  const prompt = textOf(payload.submitted_prompt) ?? textOf(payload.prompt);
  return {
    ...facts,
    // The event also comes with the results of calls, and then has no text.
    isIdle: event === "UserPromptSubmit" && payload.prompt === "" && prompt === undefined,
    // The id counts a conversation's prompts, and a subagent has its own.
    turn: facts.isSubagent ? undefined : facts.turn,
    prompt: facts.isSubagent ? undefined : prompt,
    // It sends no event for its own notices.
    isInjected: undefined,
  };
}

export const qwen: Host<"qwen"> = {
  name: "qwen",
  title: "Qwen Code",
  detection: { files: [".qwen", "QWEN.md"], variable: "QWEN_CODE" },
  conversationVariable: "QWEN_CODE_SESSION_ID",
  projectVariable: "QWEN_PROJECT_DIR",

  launch: { program: "qwen", prompt: (text) => ["-i", text] },
  hooks: {
    file: SETTINGS,
    entry: (command) => hookGroup(command, HOOK_TIMEOUT_S),
    matcher: (kind) => matcherFor(TOOLS, kind),
    disabledBy: {
      key: ["disableAllHooks"],
      value: true,
      files: (root, env) => [
        join(root, SETTINGS),
        ...userSettings(env, ".qwen", "settings.json", env.QWEN_HOME),
      ],
    },
  },
  mcp: { file: SETTINGS, server: MCP_SERVER },
  skills: { folder: ".qwen/skills" },
  userFiles(home, env) {
    const folder = env.QWEN_HOME || join(home, ".qwen");
    const settings = join(folder, "settings.json");
    return { folder, hooks: settings, mcp: settings, skills: join(folder, "skills") };
  },
  approvalNote:
    "runs the hooks only in a trusted folder, when it is started at the top of the worktree; `git checkpoint init --global` covers subfolders",

  events: CLAUDE_EVENTS,
  read,
  shellTools: TOOLS.shell,
  ...commonReplies({ context: WITH_CONTEXT, message: ["Stop"] }),
  deny: commonDenial,
  fits: fitsMaxContext,
};
