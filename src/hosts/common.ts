// Parts from which the agents' files are built.
import { join } from "node:path";
import { profileFolder, type Environment } from "../os/platform.js";
import { OPENINGS, type HookEvent, type Host, type Payload, type UserFiles } from "./host.js";
import { textOf, textsOf } from "./payload.js";

/** The most characters of notes and briefing that a hook gives to a model. */
export const MAX_CONTEXT = 8000;

/** Set for an agent that `resume` has started, and so for its hooks: the file with its briefing, or `1` for a fork. */
export const RESUMED_VARIABLE = "GIT_CHECKPOINT_RESUMED";

/** How long the agent is told to wait for a hook. */
export const HOOK_TIMEOUT_S = 30;

export const MCP_SERVER = { command: "git", args: ["checkpoint", "mcp"] };

/** The skills folder that several agents read. */
export const SHARED_SKILLS = ".agents/skills";

/** A hook entry in the form that most agents use: a group that holds one command. */
export const hookGroup = (command: string, timeout: number): object => ({
  hooks: [{ type: "command", command, timeout }],
});

/** The user's own settings file: in `override` if that is set, else in `folder` below the home folder. */
export function userSettings(env: Environment, folder: string, name: string, override?: string): string[] {
  if (override) return [join(override, name)];
  const home = profileFolder(env);
  return home ? [join(home, folder, name)] : [];
}

/** For an agent that keeps its hooks and MCP servers in one folder, and reads the shared skills. */
export const userFilesIn = (home: string, folder: string, hooks: string, mcp: string): UserFiles => ({
  folder,
  hooks: join(folder, hooks),
  mcp: join(folder, mcp),
  skills: join(home, SHARED_SKILLS),
});

export const fitsMaxContext = (context: string): boolean => context.length <= MAX_CONTEXT;

/** The fields that most agents spell alike. VS Code and Copilot CLI send `sessionId`. */
export function commonFacts(payload: Payload): HookEvent {
  return {
    conversation: textOf(payload.session_id) ?? textOf(payload.sessionId),
    folders: textsOf([payload.cwd]),
    opening: OPENINGS.find((opening) => opening === payload.source),
    transcript: textOf(payload.transcript_path),
    model: textOf(payload.model),
    prompt: textOf(payload.prompt),
    summary: textOf(payload.compact_summary),
    automatic: payload.trigger === "auto",
    continued: payload.stop_hook_active === true,
  };
}

/** The reply that most agents take, given the events at which this one accepts each part. */
export function commonReplies(accepted: {
  context: readonly string[];
  message: readonly string[];
}): Pick<Host, "reply" | "carries"> {
  const carries: Host["carries"] = (event, part) => accepted[part].includes(event);
  return {
    carries,
    reply: (event, { context, message }) => ({
      ...(context && carries(event, "context")
        ? { hookSpecificOutput: { hookEventName: event, additionalContext: context } }
        : {}),
      ...(message && carries(event, "message") ? { systemMessage: message } : {}),
    }),
  };
}

/** The denial that most agents take. */
export const commonDenial: Host["deny"] = (event, reason) => ({
  hookSpecificOutput: { hookEventName: event, permissionDecision: "deny", permissionDecisionReason: reason },
  systemMessage: reason,
});

/** The longest text that the agent takes whole from a hook. */
export function fitted({ fits }: Pick<Host, "fits">, textWithin: (budget: number) => string): string {
  for (let budget = MAX_CONTEXT; ; budget = Math.floor(budget * 0.85)) {
    const text = textWithin(budget);
    if (fits(text)) return text;
  }
}
