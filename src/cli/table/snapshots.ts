import type { CommandSpec, Flag } from "../command.js";
import { DRY_RUN, NOTE_FLAGS, SESSION } from "./sessions.js";

const STAT: Flag = { usage: "--stat", summary: "List the files instead of the patch" };
const STEP_JSON =
  "target, safety, restored[], removed[], skipped[{path, reason}], restaged[], head, unignored[]";
const CROSS: Flag = {
  usage: "--force",
  summary: "Go ahead across a branch switch, a pull, another conversation's turn or a merge",
};

export const SNAPSHOT_COMMANDS: CommandSpec[] = [
  {
    name: "save",
    summary: "Snapshot the working tree, and with note flags record where the work stands",
    description:
      "Needs no set-up, and is what a bare `git checkpoint` does. With no change and no message, name or notes, it creates nothing. With notes, it snapshots, writes them, snapshots again, and echoes the key fields.",
    flags: [
      {
        usage: "-m, --message <text>",
        summary: "Describe the snapshot; each -m is a paragraph",
        repeatable: true,
      },
      { usage: "--name <name>", summary: "Name it, to use as a point later" },
      SESSION,
      ...NOTE_FLAGS,
      { usage: "--from <file>", summary: "Take the notes from JSON or YAML; `-` is the standard input" },
      { usage: "--amend", summary: "Correct the latest entry instead of adding one" },
    ],
    examples: [
      '-m "before the refactor"',
      "--name working-login",
      '--did "Wrote the bucket; npm test passes" --next "Share the counters"',
    ],
    json: "id, commit, created, skipped[{path, reason}], session; with notes also before, updated[], folder, time, summary, held",
    load: async () => (await import("../commands/save.js")).run,
  },
  {
    name: "log",
    rest: "<path>...",
    summary: "List snapshots, newest first",
    flags: [
      { usage: "-n, --count <count>", summary: "List at most this many; on a terminal the default is 500" },
      { usage: "--all", summary: "Cover every worktree, removed ones included" },
      { usage: "--session <session>", summary: "Only those taken in this session" },
      {
        usage: "--grep <text>",
        summary: "Only those with this text in their message or name, or with this id",
      },
    ],
    examples: ["-n 10", "-- src/login.ts"],
    json: "snapshots[{id, commit, time, kind, message, name, head, branch, session, changed, ref}]",
    load: async () => (await import("../commands/log.js")).run,
  },
  {
    name: "show",
    args: "<point> [path]",
    rest: "<path>",
    summary: "Show a snapshot's message and changes, or one file's bytes",
    flags: [STAT],
    examples: ["checkpoints~1", '"10 minutes ago" src/login.ts'],
    json: "the snapshot's fields, summary, changes[{path, status}], skipped[], patch; for a file: path, encoding, content",
    load: async () => (await import("../commands/show.js")).run,
  },
  {
    name: "diff",
    args: "[from] [to]",
    rest: "<path>...",
    summary: "Compare two points, or one with the files now",
    description: "By default it compares the latest snapshot with the files now, untracked ones included.",
    flags: [STAT],
    examples: ["--stat", "working-login -- src"],
    json: "from, to, changes[{path, status}], patch",
    load: async () => (await import("../commands/diff.js")).run,
  },
  {
    name: "rollback",
    args: "[point]",
    rest: "<path>...",
    summary: "Make the files match a point",
    description:
      "With no point, on a terminal, it offers the timeline. The present files are saved first, so `undo` reverses it exactly. The staging area and the branch stay as they are unless you ask. Of the notes, only the current session's and the index are touched.",
    flags: [
      DRY_RUN,
      { usage: "--code", summary: "Only project files" },
      { usage: "--notes", summary: "Only the current session's notes, and the .ai_state index" },
      SESSION,
      { usage: "--index", summary: "Also restore the staging area" },
      { usage: "--head", summary: "Also move the current branch to where it was" },
      {
        usage: "--force",
        summary:
          "Go ahead during a merge or rebase; also replace oversized, sparse and in-the-way files, after saving them",
      },
    ],
    examples: ["working-login --dry-run", '"10 minutes ago" -- src/login.ts'],
    json: STEP_JSON,
    load: async () => (await import("../commands/rollback.js")).runRollback,
  },
  {
    name: "undo",
    summary: "Reverse the latest change to the files",
    description:
      "One step is a rollback, a whole agent turn, or else the change since the previous different snapshot. Repeat it to walk further back.",
    flags: [DRY_RUN, CROSS],
    json: STEP_JSON,
    load: async () => (await import("../commands/rollback.js")).runUndo,
  },
  {
    name: "redo",
    summary: "Reverse the latest undo",
    description: "A new change to project files clears it.",
    flags: [DRY_RUN, CROSS],
    json: STEP_JSON,
    load: async () => (await import("../commands/rollback.js")).runRedo,
  },
];
