import type { CommandSpec, Flag } from "../command.js";

export const DRY_RUN: Flag = { usage: "--dry-run", summary: "Print the plan and change nothing" };
export const SESSION: Flag = {
  usage: "--session <session>",
  summary: "Use this session, not the current one",
};

const once = (usage: string, summary: string): Flag => ({ usage, summary });
const many = (usage: string, summary: string): Flag => ({
  usage,
  summary: `${summary} (repeatable)`,
  repeatable: true,
});

/** Each is also a key of `--from`, in camelCase. */
export const NOTE_FLAGS: Flag[] = [
  once("--goal <text>", "Set the goal; with no current session, start one"),
  once("--state <text>", "Set where the work stands"),
  many("--did <text>", "What was done"),
  many("--decision <text>", "A decision that was confirmed"),
  many("--next <text>", "A next step, in place of the earlier ones"),
  many("--todo <text>", "Something still to do"),
  many("--done <text>", "A TODO item that is finished"),
  many("--risk <text>", "A known risk"),
  many("--question <text>", "An open question"),
  many("--constraint <text>", "A constraint"),
  many("--file <path>", "A relevant file"),
  once("--blocker <text>", "What stops the work; `none` clears it"),
  once("--stage <stage>", "Set the stage, such as plan or impl"),
  once("--route-path <path>", "Set the path, such as Bugfix or Feature"),
  once("--next-action <text>", "Set the very next action"),
  many("--route <text>", "A routing decision"),
  many("--pointer <kind=file>", "The latest design, review, cleanup or requirement"),
  once("--sprint <slug>", "Save to this sprint and make it current (.ai_state layout)"),
];

const SELECTED = "session, folder, updated[]";
const SUMMARY =
  "session, folder, stage, path, nextAction, goal, state, risks, questions, todo, next (Markdown, or null if the section is missing), findings[], conflicts[], savedAt, text";

export const SESSION_COMMANDS: CommandSpec[] = [
  {
    name: "start",
    args: "<name>",
    summary: "Create a session and select it",
    description:
      "Work Artifacts are worked out from this moment. Without `--goal` it writes no CONTEXT.md, so the folder can receive a handoff.",
    flags: [once("--goal <text>", "What the session is for")],
    examples: ['rate-limiter --goal "Limit each API key to 100 requests a minute"'],
    json: SELECTED,
    load: async () => (await import("../commands/sessions.js")).runStart,
  },
  {
    name: "use",
    args: "[session]",
    summary: "Select a session",
    description: "If its folder is missing or behind, it is written out from the session's ref.",
    flags: [once("--none", "Select no session")],
    json: SELECTED,
    load: async () => (await import("../commands/sessions.js")).runUse,
  },
  {
    name: "sessions",
    summary: "List sessions",
    json: "session, sessions[{id, folder, current, present, goal, stage, savedAt, source}]",
    load: async () => (await import("../commands/sessions.js")).runList,
  },
  {
    name: "status",
    args: "[session]",
    summary: "Show where the work stands",
    flags: [SESSION],
    json: `${SUMMARY}, ref, snapshot, changes[{path, status}], gates[], hookFailure`,
    load: async () => (await import("../commands/status.js")).run,
  },
  {
    name: "restore",
    args: "[session]",
    summary: "Print the context that a new conversation needs",
    description:
      "It changes no file. Given a snapshot instead of a session, it reads the notes of that snapshot.",
    flags: [
      SESSION,
      once("--at <point>", "Read the notes as they were then"),
      once("--history", "Add the whole history, not only its latest entry"),
      once("--peek", "Read another session although the current one has notes"),
      once("--budget <chars>", "Cut the text to this length, the least important parts first"),
    ],
    examples: ["--budget 4000", "--at yesterday"],
    json: `${SUMMARY}, at, drift{commits, branch, changed[], missing[]}`,
    load: async () => (await import("../commands/restore.js")).run,
  },
  {
    name: "review",
    args: "[session]",
    summary: "Print what a reviewer needs, or write REVIEW.md",
    flags: [
      SESSION,
      once("--from <file>", "The review's result, as JSON or YAML; `-` is the standard input"),
    ],
    json: "session, goal, artifacts[{tag, path}], patch, findings[], text; with `--from`: session, updated[], findings[]",
    load: async () => (await import("../commands/review.js")).run,
  },
  {
    name: "import",
    summary: "Turn .ai_state/.snapshots copies into commits",
    description: "They go on a ref of their own, with their dates. Nothing is deleted.",
    flags: [DRY_RUN],
    json: "ref, imported[{path, time}]",
    load: async () => (await import("../commands/import.js")).run,
  },
];
