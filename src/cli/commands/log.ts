import { log, type LogEntry } from "../../actions/log.js";
import { describeAge } from "../../text/time.js";
import { count, firstLine, inertLine, shorten } from "../../text/words.js";
import type { Input, Output } from "../command.js";

/** A person should not wait for a year of snapshots to be read. A script gets them all. */
const ON_A_SCREEN = 500;

function table(snapshots: readonly LogEntry[], input: Input): string[] {
  const { terminal } = input;
  const cells = snapshots.map((entry) => [describeAge(entry.time), entry.kind, count(entry.changed, "file")]);
  const widths = [0, 1, 2].map((column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]!.length), 0),
  );
  return snapshots.map((entry, at) => {
    const [age, kind, changed] = cells[at]!.map((cell, column) => cell.padEnd(widths[column]!));
    const labels = [
      entry.name && terminal.paint("cyan", `[${entry.name}]`),
      inertLine(shorten(firstLine(entry.message), 100)),
      input.has("all") && terminal.paint("dim", `(${entry.ref.replace("refs/", "")})`),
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

export async function run(input: Input): Promise<Output> {
  const result = await log({
    ...input.options,
    count: input.number("count") ?? (input.terminal.isScreen ? ON_A_SCREEN : undefined),
    all: input.has("all"),
    session: input.value("session"),
    grep: input.value("grep"),
    paths: input.rest,
  });
  const isCut = input.terminal.isScreen && !input.has("count") && result.snapshots.length === ON_A_SCREEN;
  const filtered = input.has("grep") || input.has("session") || input.has("count") || input.rest.length > 0;
  const hint = filtered
    ? "no snapshot matches"
    : "there are no snapshots yet; take one with `git checkpoint`";
  return {
    json: result,
    text: table(result.snapshots, input),
    hint: result.snapshots.length === 0 ? hint : isCut ? "there may be older ones; -n lists more" : undefined,
    isAnswer: true,
  };
}
