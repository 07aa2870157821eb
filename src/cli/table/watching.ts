import type { CommandSpec } from "../command.js";
import { DRY_RUN } from "./sessions.js";

export const WATCHING_COMMANDS: CommandSpec[] = [
  {
    name: "revert",
    args: "<point>",
    summary: "Take out one snapshot's or one turn's changes, and keep everything since",
    description:
      "Given the end of a turn, it takes out the whole turn. Later edits are kept by a three-way merge; on a conflict it changes nothing and names the files. Notes are left alone, and `undo` reverses it.",
    flags: [DRY_RUN, { usage: "--force", summary: "Go ahead during a merge or rebase" }],
    examples: ["checkpoints~2 --dry-run"],
    json: "as for rollback; target is what was taken out",
    load: async () => (await import("../commands/revert.js")).run,
  },
  {
    name: "watch",
    summary: "Snapshot whenever the files have changed and settled",
    description: "For agents without hooks. It runs until Ctrl-C, and then takes a last snapshot.",
    flags: [
      { usage: "--settle <milliseconds>", summary: "How long the files must be still (default: 1000)" },
    ],
    json: "one line for each snapshot, with id, commit, time, changed, scan, milliseconds",
    load: async () => (await import("../commands/watch.js")).run,
  },
  {
    name: "run",
    rest: "<command>...",
    summary: "Run a command between two snapshots, as one turn",
    description:
      "Input, output, signals and the exit code pass through. `undo` then takes back all that the command changed.",
    examples: ["-- aider", "-- npx prettier --write ."],
    load: async () => (await import("../commands/run.js")).run,
  },
];
