// The command table. The parser, the help, the man page and docs/commands.md are all made from it.
import type { CommandSpec, Flag } from "../command.js";
import { FRONT_END_COMMANDS } from "./front-ends.js";
import { GATE_COMMANDS } from "./gates.js";
import { HANDOFF_COMMANDS } from "./handoff.js";
import { SESSION_COMMANDS } from "./sessions.js";
import { SETUP_COMMANDS } from "./setup.js";
import { SHARING_COMMANDS } from "./sharing.js";
import { SNAPSHOT_COMMANDS } from "./snapshots.js";
import { UPKEEP_COMMANDS } from "./upkeep.js";
import { WATCHING_COMMANDS } from "./watching.js";

export const TAGLINE = "Snapshots, undo and session notes for people who work with coding agents";

export const GROUPS: [title: string, commands: CommandSpec[]][] = [
  ["Snapshots", [...SNAPSHOT_COMMANDS, ...WATCHING_COMMANDS, ...UPKEEP_COMMANDS]],
  ["Sessions", SESSION_COMMANDS],
  ["Handoff and sharing", [...HANDOFF_COMMANDS, ...SHARING_COMMANDS]],
  ["Gates", GATE_COMMANDS],
  ["Set-up", SETUP_COMMANDS],
  ["Other front ends", FRONT_END_COMMANDS],
];

export const COMMANDS: CommandSpec[] = GROUPS.flatMap(([, commands]) => commands);

export const GLOBAL_FLAGS: Flag[] = [
  { usage: "-C <dir>", summary: "Run as if started in this folder", repeatable: true },
  { usage: "--json", summary: "Print one JSON object, also on failure" },
  { usage: "-q, --quiet", summary: "Print no confirmations, progress or hints" },
  { usage: "-h, --help", summary: "Show help" },
  { usage: "--version", summary: "Show the version" },
];

export const TERMS: [term: string, meaning: string][] = [
  [
    "point",
    "A snapshot's id or a unique prefix of it, a `--name`, a git revision (`checkpoints~2`, a hash, `HEAD`), or a time (`\"10 minutes ago\"`, `14:30`, `2026-03-01`). An exact name beats a prefix. `checkpoints` is this worktree's timeline; another worktree's snapshot needs its whole id.",
  ],
  [
    "session",
    "Its id (the folder's name), that id without its date if unique, or its path. The current one is, in order: `--session`, `GIT_CHECKPOINT_SESSION`, the one selected in this conversation, the worktree's.",
  ],
  ["gate", "`<run>/<name>`, or its name if only one run has it."],
  ["path", "A file or folder, relative to the current folder. Paths are literal: `*` is not a wildcard."],
];

export const EXIT_CODES: [code: number, meaning: string][] = [
  [0, "Success"],
  [1, "A failure or a refusal"],
  [2, "A usage error"],
  [3, "A gate is pending, or missing"],
  [4, "A gate has changes requested"],
  [5, "A gate was rejected"],
  [6, "A gate has expired, or its approval is stale"],
  [7, "Preflight failed"],
];
