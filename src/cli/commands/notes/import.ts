import { importCopies } from "../../../actions/notes/import.js";
import { count, inertLine } from "../../../text/words.js";
import { command } from "../../command.js";

export default command({
  summary: "Turn .ai_state/.snapshots copies into commits",
  description: "They go on a ref of their own, with their dates. Nothing is deleted.",
  json: "ref, imported[{path, time}]",
  fields: importCopies.fields,
  async run(input) {
    const result = await importCopies(input);
    const { ref, imported } = result;
    const outcome = `${input.dryRun ? "Would import" : "Imported"} ${count(imported.length, "file")} to ${ref}`;
    const text = [
      ...imported.map(({ path, time }) => `  ${time.slice(0, 19)}Z  ${inertLine(path)}`),
      imported.length > 0 ? outcome : `Nothing new to import to ${ref}`,
    ];
    return {
      json: result,
      text,
      hint: input.dryRun
        ? undefined
        : "read one with `git checkpoint restore --at <file name or time>`, and bring it back with `git checkpoint rollback <file name or time> --notes`; the copies themselves are still there",
    };
  },
});
