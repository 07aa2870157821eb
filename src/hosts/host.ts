// The description of a coding agent ("host"). Each agent has one file here that fills it in.
// Every hook loads these files, so they hold only data and small functions, and import no parser.
import type { Environment } from "../os/platform.js";

/**
 * What an event means, whatever the agent calls it.
 *
 * - `start`, `end`: a conversation opens, or closes.
 * - `prompt`: a message was sent. `turn`: the turn ended, also by an error or an interrupt.
 * - `reply`: the final reply, for an agent that does not give it with `turn`.
 * - `before-call`, `after-call`: a tool is about to be used, or has been, with or without success.
 * - `subagent`: one is about to start, whose events will not say whose it is.
 * - `compact`: a compaction is about to begin. `summary`: it has ended, and this is its summary.
 */
export type EventKind =
  | "start"
  | "end"
  | "prompt"
  | "turn"
  | "reply"
  | "before-call"
  | "after-call"
  | "subagent"
  | "compact"
  | "summary";

/** One use of a tool. */
export interface ToolCall {
  /** The same in both of a call's events: the agent's id for it, or else the tool and its input. */
  key: string;
  tool: string;
  /** `edit` writes only to `paths`. `shell` and `other` may write anywhere. `todo` and `read` write no file. */
  effect: "edit" | "shell" | "other" | "todo" | "read";
  /** As the agent gave them: absolute, or relative to its folder. */
  paths: string[];
  /** The shell command, or the to-do list as `[ ] item` and `[x] item` lines. */
  command?: string | undefined;
  failed?: boolean | undefined;
  /** What a failed one printed, or its error. */
  output?: string | undefined;
  /** The folder that a shell call names for its command. */
  folder?: string | undefined;
  /** Its command is not in the language of `sh`. */
  isOtherShell?: boolean | undefined;
  /** Its command goes on after the call has returned. */
  isBackground?: boolean | undefined;
  /** How long it ran, without any wait for approval, if the agent says. */
  ranMs?: number | undefined;
}

/** What a hook has to say. */
export interface HookAnswer {
  /** For the model. */
  context?: string | undefined;
  /** For the person. */
  message?: string | undefined;
}

/** The JSON object that an agent writes to a hook's standard input. */
export type Payload = Readonly<Record<string, unknown>>;

/** Why a conversation opens. */
export const OPENINGS = ["startup", "resume", "fork", "clear", "compact"] as const;
export type Opening = (typeof OPENINGS)[number];

/** What a payload says, in the same terms for every agent. */
export interface HookEvent {
  conversation: string | undefined;
  /** Where the agent is working, if the payload says. A workspace can have several. */
  folders: string[];
  /** At a `start`, if the agent says. */
  opening?: Opening | undefined;
  /** The file in which the agent keeps the conversation. */
  transcript?: string | undefined;
  model?: string | undefined;
  /** The agent's own id for the turn. */
  turn?: string | undefined;
  /** Only the user's words, without any text that the agent or a hook put around them. */
  prompt: string | undefined;
  /** A `prompt` event that the user did not send, such as the notice that a background task has finished. */
  isInjected?: boolean | undefined;
  /** The event comes from a subagent. */
  isSubagent?: boolean | undefined;
  reply?: string | undefined;
  /** Set when a turn ended without a reply. */
  ending?: "error" | "interrupt" | undefined;
  /** Missing if the payload names no tool. */
  call?: ToolCall | undefined;
  /** Earlier calls that have failed, for an agent that sends no event after those. */
  failedCalls?: ToolCall[] | undefined;
  summary: string | undefined;
  /** A compaction that the user did not ask for. */
  automatic?: boolean;
  /** The run is one turn, with no event for its prompt or its end. */
  isSingleRun?: boolean | undefined;
  /** The event means nothing after all, as for an error after which the agent tries again. */
  isIdle?: boolean | undefined;
  /** A turn that had ended, and that another hook made go on. */
  continued?: boolean;
}

/** How `init` tells that a project uses the agent. Any one of these is enough. */
export interface Detection {
  /** Files or folders at the top of the worktree. */
  files: readonly string[];
  /** A variable that is set in the shell where the agent runs commands. */
  variable: string;
  /** A file that other agents read too, so it counts only if this agent's program is on PATH. */
  sharedFile?: { file: string; program: string };
}

/** A setting with which the user can stop the agent from running any hook. `doctor` reports it. */
export interface DisablingSetting {
  key: string[];
  /** The value that switches hooks off. */
  value: boolean;
  /** The JSON or TOML files that can hold it, from the highest precedence to the lowest. */
  files(root: string, env: Environment): string[];
}

/** Hooks that are listed in a JSON file, as `{ "hooks": { "<event>": [<entry>] } }`, or run by a plugin. */
export interface HookSettings {
  file: string;
  /** Files beside it, of which the agent reads the first that exists instead. They list the events without `"hooks"`. */
  replacedBy?: readonly string[];
  /** The entry that makes the agent run `command` at an event. */
  entry?(command: string, event: string): object;
  /** In place of `entry`: the whole file, which runs the given shell command at each event. */
  plugin?(commands: Readonly<Record<string, string>>): string;
  /** The regular expression for the tools at which a hook of this kind runs, if it is for calls. */
  matcher(kind: EventKind): string | undefined;
  /** Top-level keys that the file must have. `init` adds those that are missing. */
  requiredKeys?: Readonly<Record<string, unknown>>;
  /** In a linked worktree, the agent reads this file from the main worktree. */
  readFromMainWorktree?: boolean;
  /** The agent skips even a user-level hook until it is approved, so the project's is the surer one. */
  needsApproval?: boolean;
  disabledBy?: DisablingSetting;
}

export interface McpSettings {
  /** Where `init` registers our MCP server: a JSON or TOML file, which may also be the hooks file. Missing if only the user's settings can. */
  file?: string;
  server: object;
  /** Other files in which the agent looks for servers, in the project or the home folder. */
  otherFiles?: readonly string[];
}

export interface SkillSettings {
  /** Where `init` copies our skills. */
  folder: string;
  /** Other folders in which the agent looks for skills, in the project or the home folder. */
  otherFolders?: readonly string[];
}

/** Where the agent reads what applies to every project. The paths are absolute. */
export interface UserFiles {
  /** The agent's own folder, whose presence shows that the agent is in use. */
  folder: string;
  hooks: string;
  mcp?: string;
  skills: string;
}

/** The end of a turn, in the agent's own terms. */
export interface ForkPoint {
  conversation: string;
  transcript: string | undefined;
  /** The agent's own id for the turn. */
  turn: string | undefined;
  /** The second in which the conversation's next turn began. Missing if there is none. */
  nextTurnAtMs: number | undefined;
}

export interface ForkSetting {
  /** The agent's program, and where to run it. */
  program: string;
  cwd: string;
  env: Environment;
  /** A private folder that lasts until the agent has ended. */
  scratch: string;
  /** The agent's own records must stay as they are. */
  isDryRun: boolean;
}

/** How `resume` starts the agent's terminal interface. */
export interface Launch {
  program: string;
  /** The arguments that send a first message. */
  prompt(text: string): string[];
  /** The arguments that open a copy of the conversation without its later turns. Throws with the reason if none can be made. */
  fork?(point: ForkPoint, setting: ForkSetting): string[] | Promise<string[]>;
}

/** Paths are relative to the top of the worktree. */
export interface Host<Name extends string = string> {
  /** As typed after `--agent`, and as stored in snapshots. */
  name: Name;
  /** The product's name, for messages. */
  title: string;
  detection: Detection;
  /** The variable that holds the conversation's id in the agent's shell. */
  conversationVariable?: string;
  /** Where versions that lack `conversationVariable` put that id. */
  olderConversationVariable?: string;
  /** The variable that holds the folder where the conversation began, wherever the agent has gone since. */
  projectVariable?: string;
  /** Makes `conversationVariable` appear in the shell of an agent that does not set it, given a `start` event. */
  prepareShell?(payload: Payload, conversation: string): void;

  launch: Launch;
  hooks: HookSettings;
  /** Missing if the plugin registers the server. */
  mcp?: McpSettings;
  skills: SkillSettings;
  userFiles(home: string, env: Environment): UserFiles;
  /** What the user must allow before the agent uses these. `init` prints it after the title. */
  approvalNote: string;
  /** The same for `init --global`, if there is anything to allow. */
  userApprovalNote?: string;

  /** The agent's own event names. `init` installs a hook for each. The usual one of a kind comes first. */
  events: Readonly<Record<string, EventKind>>;
  read(payload: Payload, event: string): HookEvent;
  /** The JSON that the hook prints. It never blocks or approves anything. */
  reply(event: string, answer: HookAnswer, payload?: Payload): object;
  /** The JSON that stops a call before it is made, and gives the reason to the model and, if it can, the person. */
  deny(event: string, reason: string, payload?: Payload): object;
  /** Its subagents have conversation ids of their own, and do not name their parent. */
  hasUnnamedSubagents?: boolean;
  /** The tools that run a shell command. */
  shellTools: readonly string[];
  /** Its hooks do not say whether a command failed. */
  hidesExitCodes?: boolean;
  /** Its shell switches git's hooks off. */
  skipsGitHooks?: boolean;
  /** Whether the reply to this event can carry that part of an answer. What it cannot waits for a later event. */
  carries(event: string, part: keyof HookAnswer): boolean;
  /** Whether the agent would pass all of this text to the model. */
  fits(context: string): boolean;
  /** Recognises its payloads, for an agent that also runs the hooks in other agents' settings. */
  isOwnPayload?(payload: Payload, env: Environment, called: Host): boolean;
  /** Its to-do tools that give one item, where others give the whole list. */
  todoItemTools?: readonly string[];
  /** For an agent that sends no `start` after a compaction: the event at which it gets the notes again. */
  resendsNotesAt?: EventKind;
  /** It sends an automatic `compact` event before it has decided whether to compact. */
  announcesCompactionEarly?: boolean;
}

/** Whether a `compact` event may be followed by no compaction at all. */
export const isCompactionUncertain = (host: Host, event: HookEvent): boolean =>
  host.announcesCompactionEarly === true && event.automatic === true;
