import type { CommandSpec, Flag } from "../command.js";

const PLACE: Flag[] = [
  { usage: "--run <run>", summary: "Default: the current session, or `default`" },
  { usage: "--stage <stage>", summary: "Default: the current session's" },
];
const ROUND: Flag[] = [
  { usage: "--artifact <path>", summary: "Pin this file or folder (repeatable)", repeatable: true },
  { usage: "--expires <when>", summary: "An age such as 2d, or a time" },
  {
    usage: "--allow-secret <finding>",
    summary: "Pin it although the scan found this (repeatable)",
    repeatable: true,
  },
];
const REMOTE: Flag = { usage: "--remote <remote>", summary: "Fetch the gates from this remote" };
const GATE = "run, name, stage, reason, phase, stale, comment";
const VERDICT = `exitCode, gates[{${GATE}}], problems[]`;

const asking = (): Promise<typeof import("../commands/gate-open.js")> => import("../commands/gate-open.js");
const checking = (): Promise<typeof import("../commands/gate-check.js")> =>
  import("../commands/gate-check.js");
const showing = (): Promise<typeof import("../commands/gate-show.js")> => import("../commands/gate-show.js");

function decision(
  name: string,
  action: "approve" | "requestChanges" | "reject",
  summary: string,
): CommandSpec {
  const flags = [
    { usage: "-m, --message <text>", summary: "Say why", repeatable: true },
    { usage: "--sign", summary: "Sign the decision with your git key" },
  ];
  return {
    name,
    args: "<gate>",
    summary,
    flags,
    json: `${GATE}, commit`,
    load: async () => (await asking()).decider(action),
  };
}

export const GATE_COMMANDS: CommandSpec[] = [
  {
    name: "gate open",
    args: "[name]",
    summary: "Request a decision on exact content",
    flags: [
      { usage: "--reason <Reason>", summary: "Why a decision is needed" },
      ...PLACE,
      ...ROUND,
      { usage: "--allow <actions>", summary: "Some of approve,requestChanges,reject; default: all" },
      { usage: "--from <file>", summary: "Open a Checkpoint object that was written elsewhere" },
    ],
    examples: ["direction --reason ConfirmDirectionBeforeImpl --artifact docs/design.md"],
    json: GATE,
    load: async () => (await asking()).runOpen,
  },
  {
    name: "gate list",
    summary: "List the gates of every run",
    json: `gates[{${GATE}}]`,
    load: async () => (await checking()).runList,
  },
  {
    name: "gate show",
    args: "<gate> [artifact]",
    summary: "Show a gate with its pinned content, or one artifact's bytes",
    flags: [{ usage: "--yaml", summary: "Print the Checkpoint object" }],
    json: "the Checkpoint object",
    load: async () => (await showing()).runShow,
  },
  {
    name: "gate reopen",
    args: "<gate>",
    summary: "Ask again, with the content as it is now",
    description: "It follows requested changes, expiry or a stale approval. A rejection is final.",
    flags: ROUND,
    json: GATE,
    load: async () => (await asking()).runReopen,
  },
  {
    name: "gate export",
    args: "<dir>",
    summary: "Write every run's objects and artifacts to a folder",
    json: "folder, files[]",
    load: async () => (await showing()).runExport,
  },
  decision("approve", "approve", "Approve a gate's pinned content"),
  decision("request-changes", "requestChanges", "Send a gate back for another round"),
  decision("reject", "reject", "Reject a gate for good"),
  {
    name: "gate check",
    args: "[gate]",
    summary: "Say by the exit code whether work may go on",
    description:
      "Without a name, it checks the gates of the current run and stage, or with no session those of every run. The highest code wins.",
    flags: [
      ...PLACE,
      {
        usage: "--base <revision>",
        summary: "For CI: fetch the gates, and apply the rules as of this revision to what HEAD adds",
      },
      {
        usage: "--verify",
        summary: "With --base: accept only decisions signed by the approvers listed there",
      },
      REMOTE,
    ],
    examples: ["--base origin/main --verify"],
    json: VERDICT,
    load: async () => (await checking()).runCheck,
  },
  {
    name: "gate wait",
    args: "<gate>",
    summary: "Wait for a decision, and exit as gate check does",
    flags: [{ usage: "--timeout <age>", summary: "Give up after this long, such as 30m" }, REMOTE],
    json: VERDICT,
    load: async () => (await checking()).runWait,
  },
  {
    name: "gate eval",
    args: "<name>",
    rest: "<command>...",
    summary: "Run a check, and open a gate with its output if it fails",
    flags: PLACE,
    examples: ["tests -- npm test"],
    json: VERDICT,
    load: async () => (await asking()).runEval,
  },
  {
    name: "preflight",
    summary: "Check that what the rules require is there",
    flags: PLACE,
    json: "run, ready, missing[]",
    load: async () => (await asking()).runPreflight,
  },
];
