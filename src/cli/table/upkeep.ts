import type { CommandSpec } from "../command.js";
import { DRY_RUN } from "./sessions.js";

export const UPKEEP_COMMANDS: CommandSpec[] = [
  {
    name: "prune",
    summary: "Drop old snapshots, or one path from all of them",
    description:
      "It covers every worktree. With no flag, automatic snapshots older than checkpoint.retention (30 days) are thinned to one a day. Ids never change. Named, noted and handed-off snapshots always stay, and so does the only copy of an ignored file. What is dropped cannot be brought back by undo.",
    flags: [
      { usage: "--older-than <age>", summary: "Drop snapshots older than this, also those saved by hand" },
      { usage: "--keep <count>", summary: "Drop all but this many of each worktree's newest snapshots" },
      { usage: "--path <path>", summary: "Take this out of every snapshot, and name what still holds it" },
      {
        usage: "--session <session>",
        summary: "Clear earlier versions of --path from unpushed notes or handed-off work",
      },
      { usage: "--auto", summary: "Run the daily upkeep now: retention, then git's own maintenance" },
      DRY_RUN,
    ],
    examples: ["--older-than 90d --dry-run", "--keep 200", "--path .env"],
    json: "removed, kept, path, session, stripped, released[], holders[{kind, name}], dryRun",
    load: async () => (await import("../commands/prune.js")).run,
  },
];
