// How to install each real agent, point it at a mock model, and spell its tools.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import {
  anthropicStream,
  chatStream,
  geminiStream,
  responsesStream,
  type Stream,
  type ToolUse,
} from "./streams.js";
import type { Screens } from "./terminal.js";

export type AgentName = "claude" | "codex" | "gemini" | "copilot" | "opencode";

export interface Agent {
  package: string;
  version: string;
  stream: Stream;
  shell(command: string): ToolUse;
  /** Makes a new file with the agent's edit tool. */
  create(path: string, content: string): ToolUse;
  /** The model's name for a tool of our MCP server. */
  mcpTool(name: string): string;
  /** Its terminal interface. `prepare` gets the arguments of `launch`, and returns those that apply there too. */
  terminal: Screens & { prepare(args: string[], home: string): string[] };
  /** Runs one prompt with tools allowed, hooks trusted, and all traffic but the model's switched off. */
  launch(
    prompt: string,
    url: string,
    home: string,
  ): { args: string[]; env: Record<string, string>; input?: string };
}

const claude: Agent = {
  package: "@anthropic-ai/claude-code",
  version: "2.1.358",
  stream: anthropicStream,
  shell: (command) => ({ name: "Bash", input: { command } }),
  create: (path, content) => ({ name: "Write", input: { file_path: resolve(path), content } }),
  mcpTool: (name) => `mcp__checkpoint__${name}`,
  terminal: {
    prepare(_, home) {
      const file = join(home, ".claude.json");
      const projects = { [process.cwd()]: { hasTrustDialogAccepted: true } };
      writeFileSync(file, JSON.stringify({ hasCompletedOnboarding: true, projects }));
      return [];
    },
    dialogs: [[/enter to confirm/i, "Enter"]],
    ready: /for shortcuts|shift\+tab/,
  },
  launch: (prompt, url) => ({
    // Tools are allowed by name, because the mode that skips every check refuses to run as root.
    args: ["-p", prompt, "--permission-mode=acceptEdits", "--allowedTools=Bash,mcp__checkpoint"],
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_AUTH_TOKEN: "mock",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_ERROR_REPORTING: "1",
      DISABLE_TELEMETRY: "1",
    },
  }),
};

const CODEX_FEATURES_OFF = ["apps", "plugins", "remote_plugin", "daemon_auto_start", "daemon_updates"];

const codex: Agent = {
  package: "@openai/codex",
  version: "0.177.3",
  stream: responsesStream,
  shell: (cmd) => ({ name: "exec_command", input: { cmd } }),
  create: (path, content) => ({
    name: "apply_patch",
    input: `*** Begin Patch\n*** Add File: ${path}\n${content.replace(/.*\n/g, "+$&")}*** End Patch\n`,
  }),
  mcpTool: (name) => `mcp__checkpoint.${name}`,
  terminal: {
    prepare: (args) => args.filter((word) => word.startsWith("--config=")),
    dialogs: [
      [/Trust all|Use existing model/i, "Down", "Enter"],
      [/enter (to )?(continue|confirm)/i, "Enter"],
    ],
    ready: /gpt-5\.5/i,
  },
  launch(prompt, url) {
    const settings = [
      'model="gpt-5.5"',
      'model_provider="mock"',
      `model_providers.mock={name="mock",wire_api="responses",base_url="${url}/v1"}`,
      "analytics.enabled=false",
      "feedback.enabled=false",
      "check_for_update_on_startup=false",
      ...CODEX_FEATURES_OFF.map((name) => `features.${name}=false`),
    ];
    // A person would approve the hooks in /hooks. These are our own, in a throwaway home.
    const trust = [
      "--trust",
      "--skip-git-repo-check",
      "--dangerously-bypass-hook-trust",
      "--sandbox=danger-full-access",
    ];
    return { args: [...settings.map((setting) => `--config=${setting}`), "exec", ...trust, prompt], env: {} };
  },
};

const GEMINI_SETTINGS = {
  security: { auth: { selectedType: "gemini-api-key" } },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
};

const gemini: Agent = {
  package: "@google/gemini-cli",
  version: "0.72.0",
  stream: geminiStream,
  shell: (command) => ({ name: "run_shell_command", input: { command } }),
  create: (path, content) => ({ name: "write_file", input: { file_path: path, content } }),
  mcpTool: (name) => `mcp_checkpoint_${name}`,
  terminal: { prepare: () => [], dialogs: [], ready: /Type your message/ },
  launch(prompt, url, home) {
    mkdirSync(join(home, ".gemini"), { recursive: true });
    const file = join(home, ".gemini/settings.json");
    const present = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
    writeFileSync(file, JSON.stringify({ ...present, ...GEMINI_SETTINGS }));
    return {
      args: ["-p", prompt, "--approval-mode=yolo"],
      env: {
        GOOGLE_GEMINI_BASE_URL: url,
        GEMINI_API_KEY: "mock",
        GEMINI_MODEL: "gemini-2.5-pro",
        // With --skip-trust instead, the project's hooks do not run.
        GEMINI_CLI_TRUST_WORKSPACE: "true",
      },
    };
  },
};

const copilot: Agent = {
  package: "@github/copilot",
  version: "1.0.102",
  stream: chatStream,
  shell: (command) => ({ name: "bash", input: { command, description: "Scripted step" } }),
  create: (path, content) => ({ name: "create", input: { path: resolve(path), file_text: content } }),
  mcpTool: (name) => `checkpoint-${name}`,
  terminal: { prepare: () => ["--allow-all"], dialogs: [[/Do you trust/i, "Enter"]], ready: /commands/ },
  launch: (prompt, url) => ({
    args: ["-p", prompt, "--allow-all", "--trust-folder"],
    env: {
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_MODEL: "mock",
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
    },
  }),
};

const OPENCODE_FEATURES_OFF = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"];

const opencode: Agent = {
  package: "opencode-ai",
  version: "1.19.5",
  stream: chatStream,
  shell: (command) => ({ name: "bash", input: { command } }),
  create: (filePath, content) => ({ name: "write", input: { filePath, content } }),
  mcpTool: (name) => `checkpoint_${name}`,
  terminal: { prepare: () => [], dialogs: [], ready: /commands/ },
  launch: (prompt, url) => ({
    args: ["run", "--auto"],
    // As an argument, the prompt would gain quotation marks.
    input: prompt,
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        model: "mock/mock",
        enabled_providers: ["mock"],
        provider: {
          mock: { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1` }, models: { mock: {} } },
        },
        share: "disabled",
      }),
      npm_config_offline: "true",
      ...Object.fromEntries(OPENCODE_FEATURES_OFF.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
    },
  }),
};

export const AGENTS: Record<AgentName, Agent> = { claude, codex, gemini, copilot, opencode };
