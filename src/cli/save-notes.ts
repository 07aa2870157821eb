// The part of `save` that takes notes. A plain save does not load it.
import type { Values } from "../actions/fields.js";
import type { NotesResult } from "../actions/notes/save-notes.js";
import { save, type SaveOptions } from "../actions/save.js";
import { usageError } from "../errors.js";
import { comparisonKey, oneLine } from "../sessions/documents/escape.js";
import { NotesSchema, type Notes } from "../sessions/saving/input.js";
import { sessionAt } from "../sessions/session.js";
import { asData, conflictLines, renderSummary } from "../sessions/reading/summary.js";
import { readProse } from "../text/read-data.js";
import { localMinute } from "../text/time.js";
import { validate } from "../text/validate.js";
import { inert, inertLine, shorten } from "../text/words.js";
import type { Output } from "./command.js";
import { readFrom } from "./from-file.js";
import { NOTE_FLAGS } from "./note-flags.js";
import type { Terminal } from "./terminal.js";
import { describeVerdict } from "./reports/verdict.js";

type NotesInput = SaveOptions & Values<typeof NOTE_FLAGS> & { from?: string | undefined };

/** A flag adds to a list of `--from`, and replaces a single value. */
async function notesFrom(input: NotesInput): Promise<Notes> {
  const { from } = input;
  const file = from === undefined ? undefined : await readFrom(input, from);
  const data = file && readProse(file.name, file.bytes);
  const notes: Record<string, unknown> = data ? validate(NotesSchema, data.value, data.source) : {};
  for (const key of Object.keys(NOTE_FLAGS)) {
    const given = input[key as keyof typeof NOTE_FLAGS];
    if (given === undefined) continue;
    const earlier = notes[key] ?? [];
    const listed =
      typeof earlier === "object" && !Array.isArray(earlier)
        ? Object.entries(earlier).map((pair) => pair.join("="))
        : [earlier].flat();
    notes[key] = typeof given === "string" ? given : [...listed, ...given];
  }
  if (Object.keys(notes).length === 0)
    throw usageError("there are no notes to save", 'give a note flag, such as --did "..." or --next "..."');
  return notes;
}

const MAX_VALUE = 160;

/** What the user confirms. A sprint's index is read at a glance; a session folder adds what its context says. */
function echo(
  { id, time, folder, before, updated, summary, held }: NotesResult,
  terminal: Terminal,
): string[] {
  const session = sessionAt(folder);
  const isSprint = session.index !== undefined;
  const { stage, path, nextAction, next } = asData(summary);
  const steps = (next ?? "")
    .split(/^(?:[-*+]|\d+[.)]) /m)
    .map(oneLine)
    .filter((step) => step && comparisonKey(step) !== comparisonKey(nextAction ?? ""));
  const facts = [
    [isSprint ? "Sprint" : "Session", session.id],
    [stage ? "Stage" : "Path", stage && path ? `${stage} (${path})` : (stage ?? path)],
    ["Next action", nextAction],
    ["Continue", isSprint ? steps.join("; ") : null],
    ["Updated", updated.length === 0 && !held ? "nothing; the notes already say all of this" : null],
    ["Before", `snapshot ${before}`],
  ];
  const sections = isSprint ? "" : renderSummary(summary);
  return [
    `Saved notes in snapshot ${terminal.paint("yellow", id)} at ${localMinute(Date.parse(time))}`,
    ...facts.flatMap(([label, value]) =>
      value ? `  ${`${label}:`.padEnd(13)}${inertLine(shorten(oneLine(value), MAX_VALUE))}` : [],
    ),
    ...conflictLines(summary).map(inertLine),
    ...(sections ? ["", inert(sections)] : []),
  ];
}

export async function saveWithNotes(input: NotesInput, terminal: Terminal): Promise<Output> {
  const result = (await save({ ...input, notes: await notesFrom(input) })) as NotesResult;
  const { summary, before } = result;
  const held = result.held && describeVerdict(result.held);
  const text = [...echo(result, terminal), ...(held ? ["", "The stage did not change:", ...held.text] : [])];
  if (held && terminal.quiet)
    terminal.report("warning", ["the stage did not change:", ...held.text].join("\n"));
  const hint = `if this is wrong, correct it with \`git checkpoint save --amend\`, or take it back with \`git checkpoint rollback ${before} --notes\``;
  return {
    json: { ...result, summary: asData(summary) },
    text,
    hint: held?.hint ?? hint,
    exitCode: held?.exitCode,
  };
}
