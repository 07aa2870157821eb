// How to install each real agent, point it at a mock model, and spell its tools.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import {
  anthropicStream,
  chatStream,
  geminiStream,
  responsesStream,
  type Stream,
  type ToolUse,
} from "./streams.js";
import type { Screens } from "./terminal.js";

export interface Agent {
  package: string;
  version: string;
  /** Its program, if npm does not link one under the agent's name. */
  bin?: string;
  /** The oldest Node that runs it, if ours may be older. */
  node?: number;
  /** The arguments that end what its terminal interface leaves running. */
  stop?: string[];
  /** The call that ends a turn, for an agent that takes no plain reply for the end. */
  finish?(reply: string): ToolUse;
  stream: Stream;
  shell(command: string): ToolUse;
  /** Makes a new file with the agent's edit tool. */
  create(path: string, content: string): ToolUse;
  /** The model's name for a tool of our MCP server. */
  mcpTool(name: string): string;
  /** Its terminal interface. `prepare` gets the arguments of `launch`, and returns those that apply there too. Missing if it needs an account. */
  terminal?: Screens & { prepare(args: string[], home: string): string[] };
  /** Runs one prompt with tools allowed, hooks trusted, and all traffic but the model's switched off. */
  launch(
    prompt: string,
    url: string,
    home: string,
  ): { args: string[]; env: Record<string, string>; input?: string };
}

/** Adds to what a JSON file in the home folder has. */
function setIn(home: string, path: string, settings: object): void {
  const file = join(home, path);
  mkdirSync(dirname(file), { recursive: true });
  const present = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
  writeFileSync(file, JSON.stringify({ ...present, ...settings }));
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
    setIn(home, ".gemini/settings.json", GEMINI_SETTINGS);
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

const pi: Agent = {
  package: "@earendil-works/pi-coding-agent",
  version: "1.11.0",
  node: 22,
  stream: chatStream,
  shell: (command) => ({ name: "bash", input: { command } }),
  create: (path, content) => ({ name: "write", input: { path, content } }),
  mcpTool: (name) => `mcp__checkpoint__${name}`,
  terminal: { prepare: (args) => args.slice(2), dialogs: [], ready: /mock/ },
  launch(prompt, url, home) {
    const mock = {
      baseUrl: `${url}/v1`,
      api: "openai-completions",
      apiKey: "mock",
      models: [{ id: "mock" }],
    };
    setIn(home, ".pi/agent/models.json", { providers: { mock } });
    return {
      args: ["-p", prompt, "--provider", "mock", "--model", "mock", "--approve"],
      env: { PI_OFFLINE: "1" },
    };
  },
};

const qwen: Agent = {
  package: "@qwen-code/qwen-code",
  version: "0.24.4",
  node: 22,
  stream: chatStream,
  shell: (command) => ({ name: "run_shell_command", input: { command } }),
  create: (path, content) => ({ name: "write_file", input: { file_path: resolve(path), content } }),
  mcpTool: (name) => `mcp__checkpoint__${name}`,
  terminal: { prepare: () => ["--yolo"], dialogs: [], ready: /Type your message/ },
  launch(prompt, url, home) {
    setIn(home, ".qwen/settings.json", {
      security: { auth: { selectedType: "openai" } },
      general: { enableAutoUpdate: false },
      privacy: { usageStatisticsEnabled: false },
      // It would ask the model, with tools, what to remember.
      memory: { enableManagedAutoMemory: false },
    });
    return {
      args: ["-p", prompt, "--yolo"],
      env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: "mock", OPENAI_MODEL: "mock" },
    };
  },
};

const droid: Agent = {
  package: "droid",
  version: "0.215.0",
  stream: chatStream,
  shell: (command) => ({
    name: "Execute",
    input: { command, summary: "Scripted step", riskLevel: "low", riskLevelReason: "Scripted step" },
  }),
  create: (path, content) => ({ name: "Create", input: { file_path: resolve(path), content } }),
  mcpTool: (name) => `checkpoint___${name}`,
  launch(prompt, url, home) {
    const model = {
      model: "mock",
      baseUrl: `${url}/v1`,
      apiKey: "mock",
      provider: "generic-chat-completion-api",
    };
    setIn(home, ".factory/settings.json", { customModels: [model], cloudSessionSync: false });
    return {
      args: ["exec", "--auto", "high", "-m", "custom:mock-0", prompt],
      env: { FACTORY_DROID_AUTO_UPDATE_ENABLED: "false" },
    };
  },
};

const cline: Agent = {
  package: "cline",
  version: "3.0.76",
  bin: "cline/bin/cline",
  stop: ["hub", "stop"],
  stream: chatStream,
  shell: (command) => ({ name: "run_commands", input: { commands: [command] } }),
  create: (path, content) => ({ name: "editor", input: { path: resolve(path), new_text: content } }),
  finish: (summary) => ({ name: "submit_and_exit", input: { summary: summary.padEnd(10), verified: true } }),
  mcpTool: (name) => `checkpoint__${name}`,
  terminal: { prepare: () => [], dialogs: [[/any other key to close/, "Space"]], ready: /Ask anything/ },
  launch(prompt, url, home) {
    const settings = { provider: "openai-compatible", apiKey: "mock", model: "mock", baseUrl: `${url}/v1` };
    setIn(home, ".cline/data/settings/providers.json", {
      version: 1,
      lastUsedProvider: settings.provider,
      providers: {
        [settings.provider]: { settings, updatedAt: new Date().toISOString(), tokenSource: "manual" },
      },
    });
    return {
      args: [prompt],
      env: { CLINE_SESSION_BACKEND_MODE: "local", CLINE_NO_AUTO_UPDATE: "1" },
    };
  },
};

export const AGENTS = { claude, codex, gemini, copilot, opencode, pi, qwen, droid, cline };

export type AgentName = keyof typeof AGENTS;
