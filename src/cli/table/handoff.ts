import type { CommandSpec } from "../command.js";
import { DRY_RUN, SESSION } from "./sessions.js";

export const HANDOFF_COMMANDS: CommandSpec[] = [
  {
    name: "handoff",
    args: "[source] [target]",
    summary: "Pass unfinished work on, as a new session and a branch",
    description:
      "The target is a session without notes, a folder's path, or else a new name. It changes no project file, and does not switch branch.",
    flags: [
      { usage: "--branch <branch>", summary: "Name the branch; default: handoff/<name>" },
      { usage: "--keep <file>", summary: "Copy this artifact in any case (repeatable)", repeatable: true },
      { usage: "--drop <file>", summary: "Leave this artifact behind (repeatable)", repeatable: true },
      { usage: "--keep-review", summary: "Copy REVIEW.md, as REVIEW.from-<source>.md" },
      {
        usage: "--from <file>",
        summary: "A rebuilt context: the keys of `save --from`, or a whole CONTEXT.md",
      },
      { usage: "--no-work", summary: "Leave the uncommitted work out" },
      { usage: "--no-use", summary: "Do not select the target" },
      {
        usage: "--update",
        summary: "Record the work again on the current session's handoff; takes no source or target",
      },
      SESSION,
      DRY_RUN,
    ],
    examples: ["rate-limiter redis-backend --dry-run", "--update"],
    json: "source, target, folder, branch, updated[], copied[], discarded[], reasons, rewrites[{file, from, to}], work[], summary, text",
    load: async () => (await import("../commands/handoff.js")).run,
  },
  {
    name: "take",
    args: "<session>",
    summary: "Carry on with a handoff",
    description:
      "It fetches, switches to the branch, brings back the uncommitted work and the notes, and prints the context. `undo` reverses it.",
    flags: [
      { usage: "--worktree <dir>", summary: "Take it into a new worktree" },
      { usage: "--remote <remote>", summary: "Fetch from this remote" },
      {
        usage: "--force",
        summary: "Mix it with local changes; where both changed a file, the handoff's version wins",
      },
    ],
    examples: ["redis-backend --worktree ../redis"],
    json: "session, folder, branch, safety, worktree, restored[], removed[], text",
    load: async () => (await import("../commands/take.js")).run,
  },
];
