import { isUtf8 } from "node:buffer";
import { optional, PATHS } from "../../actions/fields.js";
import { fileNamedBy, readFile, show, type ShowResult } from "../../actions/show.js";
import { usageError } from "../../errors.js";
import { explainSkipped } from "../../snapshots/files/skip-reasons.js";
import { unshownFacts } from "../../snapshots/files/summary.js";
import { describeAge } from "../../text/time.js";
import { firstLine, indented, inertLine, shorten, some } from "../../text/words.js";
import { command } from "../command.js";
import { turnRows } from "../reports/log-rows.js";
import type { Terminal } from "../terminal.js";

/** The text lists this many. The JSON has them all. */
const LISTED_HUNKS = 40;

function hunkRows(hunks: ShowResult["hunks"], terminal: Terminal): string[] {
  const rows = hunks.map(
    ({ id, summary, takenBack }) =>
      `    ${terminal.paint("yellow", id)}  ${inertLine(summary)}${takenBack ? terminal.paint("red", " (taken back)") : ""}`,
  );
  return rows.length > LISTED_HUNKS
    ? [...rows.slice(0, LISTED_HUNKS), `    ... and ${rows.length - LISTED_HUNKS} more, which --json lists`]
    : rows;
}

function heading(
  {
    snapshot,
    commit,
    summary,
    skipped,
    agent = null,
    prompt,
    reply,
    calls = [],
    callsPruned,
    uncertain = [],
    moves = null,
    elsewhere = [],
    hunks,
    message = "",
    turns = [],
    ...changed
  }: ShowResult,
  terminal: Terminal,
): string[] {
  if (!snapshot)
    return [
      terminal.paint("yellow", `commit ${commit}`),
      "",
      indented(message),
      "",
      ...(turns.length > 0 ? ["Turns:", ...turnRows(turns, terminal).map((row) => `    ${row}`), ""] : []),
    ];
  const facts: (readonly [string, string | null])[] = [
    ["Name", snapshot.name],
    ["Commit", commit],
    ["Taken", `${snapshot.time.replace(".000", "")} (${describeAge(snapshot.time)})`],
    ["Kind", snapshot.kind],
    ["Agent", agent],
    ["On", snapshot.head && `${snapshot.branch ?? "a detached HEAD"} at ${snapshot.head.slice(0, 8)}`],
    ["Session", snapshot.session],
    ["Git", moves],
    ["Also", elsewhere.length > 0 ? `changed ${some(elsewhere, 20)}` : null],
    ["Doubt", uncertain.length > 0 ? `it is uncertain who changed ${some(uncertain, 20)}` : null],
    ...unshownFacts(changed),
    ...explainSkipped(skipped).map((line) => ["Skipped", line] as const),
  ];

  return [
    terminal.paint("yellow", `snapshot ${snapshot.id}`),
    ...facts.flatMap(([label, value]) =>
      value === null ? [] : `${`${label}:`.padEnd(9)}${inertLine(value)}`,
    ),
    ...(snapshot.message && !prompt ? ["", indented(snapshot.message)] : []),
    ...(prompt ? ["", "Prompt:", indented(prompt)] : []),
    ...(calls.length > 0
      ? [
          "",
          callsPruned
            ? "Calls (earlier ones were pruned, and their changes are shown with these):"
            : "Calls:",
        ]
      : []),
    ...calls.map(({ id, tool, command: typed, failed }) => {
      const what =
        calls.length === 1
          ? indented(typed ?? "").trimStart()
          : inertLine(shorten(firstLine(typed ?? ""), 100));
      return `    ${terminal.paint("yellow", (id ?? "").padEnd(8))}  ${inertLine(tool)}${failed ? " (failed)" : ""}  ${what}`.trimEnd();
    }),
    ...(reply ? ["", "Reply:", indented(reply)] : []),
    ...(summary ? ["", "Compaction summary:", indented(summary)] : []),
    ...(hunks.length > 1 || hunks[0]?.takenBack ? ["", "Hunks:", ...hunkRows(hunks, terminal)] : []),
    "",
  ];
}

export default command({
  summary: "Show a turn, a call or a snapshot with its changes, or one file's bytes",
  description:
    "Without a point it shows the latest step. The end of a turn stands for the whole turn: its prompt, calls, reply and changes.",
  examples: ["--stat", "kqztmxlo --turn", '"10 minutes ago" src/login.ts', "kqztmxlo:src/login.ts"],
  json: "the snapshot's fields, summary, changes[{path, status, renamedFrom, renamedTo}], ignored[{path, status}], unsaved[{path, status, reason}], skipped[], patch, hunks[{id, path, patch, summary, takenBack, parts[]}]; for a turn or call also agent, prompt, reply, calls[{id, tool, command, failed}], callsPruned, uncertain[], moves, elsewhere[]; for a commit: message, turns[]; for a file: path, encoding, content",
  fields: {
    ...show.fields,
    path: optional(readFile.fields.path),
    paths: { ...PATHS, description: "The file to show" },
  },
  async run(input, { terminal, isJson }) {
    const named = input.point?.includes(":")
      ? await fileNamedBy({ ...input, point: input.point })
      : undefined;
    const [path, ...more] = [named?.path ?? [], input.path ?? [], input.paths ?? []].flat();
    if (more.length > 0) throw usageError("show prints one file at a time", "give one path");
    if (path !== undefined) {
      const bytes = await readFile({ ...input, point: named?.point ?? input.point ?? "checkpoints", path });
      const encoding = isUtf8(bytes) ? "utf8" : "base64";
      return {
        json: isJson ? { path, encoding, content: bytes.toString(encoding) } : {},
        text: [bytes],
        isAnswer: true,
      };
    }
    const result = await show({
      ...input,
      color: terminal.hasColor,
      withElsewhere: !isJson,
      mostFilesWithHunks: isJson ? undefined : input.stat ? 0 : LISTED_HUNKS,
    });
    const { snapshot, patch, patchElsewhere, ...facts } = result;
    return {
      json: { ...snapshot, ...facts, patch: patch.toString() },
      text: [...heading(result, terminal), patchElsewhere ? Buffer.concat([patch, patchElsewhere]) : patch],
      isAnswer: true,
    };
  },
});
