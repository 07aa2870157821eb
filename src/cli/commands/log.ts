import { flag } from "../../actions/fields.js";
import { log, type LogEntry } from "../../actions/log.js";
import { namesOf, withStatus, type UnsavedChange } from "../../snapshots/files/summary.js";
import { describeAge } from "../../text/time.js";
import { count, firstLine, inertLine, shorten, some } from "../../text/words.js";
import { command } from "../command.js";
import type { Terminal } from "../terminal.js";

/** A person should not wait for a year of snapshots to be read. A script gets them all. */
const ON_A_SCREEN = 500;

function table(snapshots: readonly LogEntry[], withRefs: boolean | undefined, terminal: Terminal): string[] {
  const cells = snapshots.map((entry) => [
    describeAge(entry.time),
    entry.kind,
    entry.kind === "move" ? "" : count(namesOf(entry).length, "file"),
  ]);
  const widths = [0, 1, 2].map((column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]!.length), 0),
  );
  const listed = (
    label: string,
    files: readonly Pick<UnsavedChange, "path" | "status">[] = [],
  ): string | false =>
    files.length > 0 && terminal.paint("dim", inertLine(`${label}: ${some(files.map(withStatus), 3)}`));
  return snapshots.map((entry, at) => {
    const [age, kind, changed] = cells[at]!.map((cell, column) => cell.padEnd(widths[column]!));
    const labels = [
      entry.name && terminal.paint("cyan", `[${entry.name}]`),
      inertLine(shorten(firstLine(entry.message), entry.kind === "turn" ? 200 : 100)),
      entry.uncertain?.length && terminal.paint("yellow", `uncertain: ${some(entry.uncertain, 3)}`),
      entry.elsewhere?.length && terminal.paint("dim", inertLine(`elsewhere: ${some(entry.elsewhere, 3)}`)),
      listed("ignored", entry.ignored),
      listed("repositories", entry.unsaved?.filter(isNested)),
      listed(
        "not saved",
        entry.unsaved?.filter((file) => !isNested(file)),
      ),
      withRefs && terminal.paint("dim", `(${entry.ref.replace("refs/", "")})`),
    ];
    return [
      terminal.paint("yellow", entry.id),
      terminal.paint("dim", age!),
      inertLine(kind!),
      changed,
      labels.filter(Boolean).join(" "),
    ]
      .join("  ")
      .trimEnd();
  });
}

/** It has a timeline of its own. */
const isNested = ({ reason }: UnsavedChange): boolean => reason === "nested-repository";

export default command({
  summary: "List snapshots, newest first",
  description: "The text has one line for each turn, with its calls folded. The JSON lists every snapshot.",
  examples: [
    "-n 10",
    "--calls",
    "-p -- src/login.ts",
    '--agent claude --since "2 hours ago" --stat',
    "-S parseConfig",
  ],
  json: "snapshots[{id, commit, time, kind, message, name, head, branch, session, changed, ref, turn, agent, conversation, tool, command, elsewhere[]}]; with --stat or -p each also has changes[], ignored[{path, status}], unsaved[{path, status, reason}] and patch",
  fields: {
    ...log.fields,
    calls: flag("List each call of a turn, not one line for the turn"),
    count: {
      ...log.fields.count,
      description: `List at most this many; on a terminal the default is ${ON_A_SCREEN}`,
    },
  },
  async run(input, { terminal, isJson }) {
    const result = await log({
      ...input,
      foldCalls: !isJson && !input.calls,
      namesMoves: !isJson,
      withChanges: !isJson,
      color: terminal.hasColor,
      count: input.count ?? (terminal.isScreen ? ON_A_SCREEN : undefined),
    });
    const isCut = terminal.isScreen && input.count === undefined && result.snapshots.length === ON_A_SCREEN;
    const { grep, session, agent, since, until, pickaxe } = input;
    const filtered = [grep, session, agent, since, until, pickaxe, input.count, input.paths?.[0]].some(
      (limit) => limit !== undefined,
    );
    const hint = filtered
      ? "no snapshot matches"
      : "there are no snapshots yet; take one with `git checkpoint`";
    return {
      json: result,
      text: isJson
        ? []
        : table(result.snapshots, input.all, terminal).flatMap((line, at) =>
            [line, result.snapshots[at]!.patch || []].flat(),
          ),
      hint:
        result.snapshots.length === 0 ? hint : isCut ? "there may be older ones; -n lists more" : undefined,
      isAnswer: true,
    };
  },
});
