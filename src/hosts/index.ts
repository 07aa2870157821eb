import type { Environment } from "../os/platform.js";
import { claude } from "./claude.js";
import { cline } from "./cline.js";
import { codex } from "./codex.js";
import { copilot } from "./copilot.js";
import { cursor } from "./cursor.js";
import { droid } from "./droid.js";
import { gemini } from "./gemini.js";
import type { Host, Payload } from "./host.js";
import { opencode } from "./opencode.js";
import { pi } from "./pi.js";
import { qwen } from "./qwen.js";

/**
 * Every supported agent, in the order in which messages list them. To add one, write its file and name it
 * here.
 */
export const HOSTS = { claude, codex, gemini, cursor, copilot, opencode, pi, qwen, droid, cline };

export type HostName = keyof typeof HOSTS;

export const HOST_NAMES = Object.keys(HOSTS) as HostName[];

/** The names as a phrase for help and hints: "a, b or c". */
export const HOST_CHOICES = `${HOST_NAMES.slice(0, -1).join(", ")} or ${HOST_NAMES.at(-1)}`;

const ALL: readonly Host[] = Object.values(HOSTS);

const conversationVariablesOf = (host: Host): string[] =>
  [host.conversationVariable, host.olderConversationVariable].filter((name) => name !== undefined);

/** The variables that can name the current conversation. The first that is set counts. */
export const CONVERSATION_VARIABLES = [
  "GIT_CHECKPOINT_CONVERSATION",
  ...ALL.flatMap(conversationVariablesOf),
];

/** Every variable by which an agent tells who it is, and in which conversation and project. */
export const AGENT_VARIABLES = ALL.flatMap((host) =>
  [host.detection.variable, conversationVariablesOf(host), host.projectVariable ?? []].flat(),
);

/** Every folder in which some agent looks for skills, relative to a project or the home folder. */
export const SKILL_FOLDERS = [
  ...new Set(ALL.flatMap(({ skills }) => [skills.folder, ...(skills.otherFolders ?? [])])),
];

/** Every file in which some agent looks for MCP servers, relative to a project or the home folder. */
export const MCP_FILES = [
  ...new Set(ALL.flatMap(({ mcp }) => (mcp ? [mcp.file ?? [], mcp.otherFiles ?? []].flat() : []))),
];

export const findHost = (name: string): Host | undefined => ALL.find((host) => host.name === name);

/** The agent in whose shell this process runs. */
export const hostIn = (env: Environment): Host | undefined =>
  ALL.find((host) => [host.detection.variable, ...conversationVariablesOf(host)].some((name) => env[name]));

/**
 * The agent that sent a payload. It is the one whose hook was `called`, unless another recognises the
 * payload.
 */
export const senderOf = (payload: Payload, env: Environment, called: Host): Host =>
  ALL.find((host) => host.isOwnPayload?.(payload, env, called)) ?? called;

/** The project's folder, if the agent that started this process put it in the environment. */
export const projectFolderIn = (env: Environment): string | undefined =>
  ALL.map(({ projectVariable }) => projectVariable && env[projectVariable]).find(
    // Cursor may leave `${workspaceFolder}` as it is.
    (folder) => folder !== undefined && !folder.startsWith("${"),
  );
