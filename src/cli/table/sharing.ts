import type { CommandSpec } from "../command.js";
import { DRY_RUN } from "./sessions.js";

export const SHARING_COMMANDS: CommandSpec[] = [
  {
    name: "push",
    args: "[remote]",
    summary: "Send a session, with its handoff, branch and gates",
    description:
      "What is new is scanned for secrets first. All of it is sent or none, never by force. Snapshots, and the session that a handoff came from, stay here.",
    flags: [
      {
        usage: "--session <session>",
        summary: "Send this session, not the current one (repeatable)",
        repeatable: true,
      },
      {
        usage: "--allow <finding>",
        summary: "Send this possible secret anyway (repeatable)",
        repeatable: true,
      },
      { usage: "--gates", summary: "Send only gates, of every run with something new" },
      DRY_RUN,
    ],
    examples: ["--dry-run", "origin --session redis-backend"],
    json: "remote, refs[], dryRun",
    load: async () => (await import("../commands/push.js")).run,
  },
  {
    name: "pull",
    args: "[remote]",
    summary: "Fetch all sessions, handoffs and gates, and merge them",
    description:
      "It changes no project file or branch. If a ref is refused, the others still arrive and the exit code is 1.",
    json: "remote, refs[], conflicts[], refused[{ref, code, message, hint}]",
    load: async () => (await import("../commands/pull.js")).run,
  },
];
