import type { CommandSpec } from "../command.js";
import { DRY_RUN } from "./sessions.js";

const CHANGES = "changes[] (action, target, purpose), todo[] (message, lines[])";

export const SETUP_COMMANDS: CommandSpec[] = [
  {
    name: "init",
    summary: "Install the hooks that take snapshots by themselves",
    description:
      "Installs git hooks, and the hooks, skills and MCP server of each agent that the project uses. Existing hooks and settings are kept, and it is safe to repeat. `git config checkpoint.enabled false` silences every hook.",
    flags: [
      {
        usage: "--agent <name>",
        summary: "Set up claude, codex, gemini or cursor, in place of those found (repeatable)",
        repeatable: true,
      },
      DRY_RUN,
    ],
    examples: ["--dry-run", "--agent claude --agent codex"],
    json: `dryRun, agents[], ${CHANGES}, notes[]`,
    load: async () => (await import("../commands/init.js")).runInit,
  },
  {
    name: "uninstall",
    summary: "Reverse init, and keep all snapshots and notes",
    description:
      "A file gets its earlier bytes back. If you have edited it since, only our part is taken out.",
    flags: [
      { usage: "--purge", summary: "Also delete every snapshot and the history of all notes, after asking" },
      { usage: "--yes", summary: "Confirm --purge without being asked" },
      DRY_RUN,
    ],
    examples: ["--dry-run"],
    json: `dryRun, installed, ${CHANGES}, purged[] (ref, commit)`,
    load: async () => (await import("../commands/uninstall.js")).runUninstall,
  },
  {
    name: "doctor",
    summary: "Check the hooks, refs and disk use",
    description: "Exits with 1 if a problem remains. It never runs your own hooks.",
    flags: [{ usage: "--fix", summary: "Install missing hooks again and repair damaged refs" }],
    examples: ["--fix"],
    json: "healthy, checks[] (name, findings[] (status, message, hint), fixed[])",
    load: async () => (await import("../commands/doctor.js")).runDoctor,
  },
];
