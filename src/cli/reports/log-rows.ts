// The rows of `log`, which the picker of `rollback` shows too.
import type { LogEntry } from "../../actions/log.js";
import { namesOf, withStatus, type UnsavedChange } from "../../snapshots/files/summary.js";
import { describeAge } from "../../text/time.js";
import { count, firstLine, inertLine, shorten, some } from "../../text/words.js";
import type { ListedTurn } from "../../turns/authorship/range.js";
import { padded, widest } from "../columns.js";
import type { Terminal } from "../terminal.js";

export function logRows(
  snapshots: readonly LogEntry[],
  withRefs: boolean | undefined,
  terminal: Pick<Terminal, "paint">,
): string[] {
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
      entry.takenBack &&
        terminal.paint("red", entry.takenBack === "whole" ? "[taken back]" : "[partly taken back]"),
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

/** A row for each turn behind some commits. */
export function turnRows(turns: readonly ListedTurn[], terminal: Terminal): string[] {
  const ages = turns.map(({ time }) => describeAge(time));
  return turns.map(({ id, snapshot, agent, model, prompt, commits, paths }, at) =>
    [
      terminal.paint("yellow", snapshot ?? (id ? "(pruned)" : "(noted) ")),
      terminal.paint("dim", padded(ages[at]!, widest(ages))),
      inertLine(
        `${agent ?? "an agent"}${model ? ` (${model})` : ""}${prompt ? `: ${shorten(firstLine(prompt), 100)}` : ""}`,
      ),
      terminal.paint(
        "dim",
        `${some(paths, 3)} in ${some(
          commits.map((oid) => oid.slice(0, 8)),
          3,
        )}`,
      ),
    ].join("  "),
  );
}
