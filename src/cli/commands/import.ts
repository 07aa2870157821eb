import { importCopies } from "../../actions/notes/import.js";
import { count, inertLine } from "../../text/words.js";
import type { Input, Output } from "../command.js";

export async function run({ options, has }: Input): Promise<Output> {
  const result = await importCopies({ ...options, dryRun: has("dry-run") });
  const { ref, imported } = result;
  const outcome = `${has("dry-run") ? "Would import" : "Imported"} ${count(imported.length, "file")} to ${ref}`;
  const text = [
    ...imported.map(({ path, time }) => `  ${time.slice(0, 19)}Z  ${inertLine(path)}`),
    imported.length > 0 ? outcome : `Nothing new to import to ${ref}`,
  ];
  return {
    json: result,
    text,
    hint: has("dry-run")
      ? undefined
      : `read them with \`git log -p ${ref}\`; the copies themselves are still there`,
  };
}
