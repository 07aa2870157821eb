import { text } from "../../actions/fields.js";
import { save, type SaveOptions } from "../../actions/save.js";
import { scheduleUpkeep } from "../../hooks/upkeep-schedule.js";
import { command, type Output } from "../command.js";
import { NOTE_FLAGS } from "../note-flags.js";
import type { Terminal } from "../terminal.js";

async function saveFiles(input: SaveOptions, terminal: Terminal): Promise<Output> {
  const result = await save(input);
  const id = terminal.paint("yellow", result.id);
  const saved = `Saved snapshot ${id}${input.name === undefined ? "" : ` as ${terminal.paint("cyan", input.name)}`}`;
  return { json: result, text: [result.created ? saved : `Nothing has changed since snapshot ${id}`] };
}

export default command({
  summary: "Snapshot the working tree, and with note flags record where the work stands",
  description:
    "Needs no set-up, and is what a bare `git checkpoint` does. With no change and no message, name or notes, it creates nothing. With notes, it snapshots, writes them, snapshots again, and echoes the key fields.",
  examples: [
    '-m "before the refactor"',
    "--name working-login",
    '--did "Wrote the bucket; npm test passes" --next "Share the counters"',
  ],
  json: "id, commit, created, skipped[{path, reason}], session; with notes also before, updated[], folder, time, summary, held",
  fields: {
    ...save.fields,
    ...NOTE_FLAGS,
    from: text("Take the notes from JSON or YAML; `-` is the standard input", { value: "file" }),
  },
  async run(input, { terminal }) {
    const hasNotes = ["from", "amend", ...Object.keys(NOTE_FLAGS)].some((key) => key in input);
    const output = await (hasNotes ? (await import("../save-notes.js")).saveWithNotes : saveFiles)(
      input,
      terminal,
    );
    await scheduleUpkeep(input);
    return output;
  },
});
