import { save, type SaveOptions } from "../../actions/save.js";
import { usageError } from "../../errors.js";
import { NotesSchema, type Notes } from "../../sessions/input.js";
import { asData, renderSummary } from "../../sessions/summary.js";
import { localMinute } from "../../text/time.js";
import { readProse, validate } from "../../text/validate.js";
import { inert, inertLine, shellWord } from "../../text/words.js";
import type { Input, Output } from "../command.js";
import { readFrom } from "../from-file.js";
import { camelCase, longName } from "../parse.js";
import { NOTE_FLAGS } from "../table/sessions.js";
import { describeVerdict } from "../verdict.js";

/** A flag adds to a list of `--from`, and replaces a single value. */
async function notesFrom(input: Input): Promise<Notes> {
  const from = input.value("from");
  const file = from === undefined ? undefined : await readFrom(input, from);
  const data = file && readProse(file.name, file.bytes);
  const notes: Record<string, unknown> = data ? validate(NotesSchema, data.value, data.source) : {};
  for (const flag of NOTE_FLAGS.filter((candidate) => input.has(longName(candidate)))) {
    const [key, values] = [camelCase(longName(flag)), input.values(longName(flag))];
    const earlier = notes[key] ?? [];
    const listed =
      typeof earlier === "object" && !Array.isArray(earlier)
        ? Object.entries(earlier).map((pair) => pair.join("="))
        : [earlier].flat();
    notes[key] = flag.repeatable ? [...listed, ...values] : values[0];
  }
  if (Object.keys(notes).length === 0)
    throw usageError("there are no notes to save", 'give a note flag, such as --did "..." or --next "..."');
  return notes;
}

export async function saveWithNotes(input: Input, options: SaveOptions): Promise<Output> {
  const result = await save({ ...options, notes: await notesFrom(input), amend: input.has("amend") });
  const { summary, session, before } = result;
  const facts = [
    ["Time", localMinute(Date.parse(result.time))],
    ["Session", session],
    ["Stage", summary.stage],
    ["Path", summary.path],
    ["Next action", summary.nextAction],
    ["Updated", result.updated.join(", ") || "nothing; the notes already say all of this"],
    ["Resume with", `git checkpoint restore ${shellWord(session!)}`],
    ["Before", `snapshot ${before}`],
  ];
  const held = result.held && describeVerdict(result.held);
  const text = [
    `Saved notes in snapshot ${input.terminal.paint("yellow", result.id)}`,
    ...facts.flatMap(([label, value]) => (value ? `  ${`${label}:`.padEnd(13)}${inertLine(value)}` : [])),
    ...(held ? ["", "The stage did not change:", ...held.text] : []),
    "",
    inert(renderSummary(summary)),
  ];
  const hint = `if this is wrong, correct it with \`git checkpoint save --amend\`, or take it back with \`git checkpoint rollback ${before} --notes\``;
  return {
    json: { ...result, summary: asData(summary) },
    text,
    hint: held?.hint ?? hint,
    exitCode: held?.exitCode,
  };
}
