import { createInterface } from "node:readline/promises";
import { flag } from "../../actions/fields.js";
import { uninstall } from "../../actions/setup/uninstall.js";
import { usageError } from "../../errors.js";
import { count, inertLine, some } from "../../text/words.js";
import { command } from "../command.js";
import { CHANGES_JSON, describeChanges, describeTodo } from "../reports/setup-report.js";
import { isTerminal } from "../terminal.js";

async function ask(refs: string[]): Promise<boolean> {
  if (!isTerminal(0) || !isTerminal(2)) return false;
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const question = `This deletes every snapshot and the history of all notes (${inertLine(some(refs))}).\nDelete them? [y/N] `;
  try {
    return /^y(es)?$/i.test((await prompt.question(question)).trim());
  } catch {
    // Ctrl-C and Ctrl-D leave the cursor on the question's line.
    process.stderr.write("\n");
    return false;
  } finally {
    prompt.close();
  }
}

export default command({
  summary: "Reverse init, and keep all snapshots and notes",
  description: "A file gets its earlier bytes back. If you have edited it since, only our part is taken out.",
  examples: ["--dry-run", "--global"],
  json: `dryRun, installed, ${CHANGES_JSON}, purged[] (ref, commit), backup`,
  fields: { ...uninstall.fields, yes: flag("Confirm --purge without being asked") },
  async run(input, { terminal }) {
    const { purge, yes } = input;
    if (yes && !purge) throw usageError("--yes only confirms --purge", "leave it out, or add --purge");
    const confirm = yes ? (): boolean => true : ask;
    const result = await uninstall({ ...input, confirm });
    const { backup, changes, dryRun, installed, purged, todo } = result;
    const deleted = purged.map(({ ref, commit }) => ({
      action: "remove" as const,
      target: ref,
      purpose: `was ${commit}`,
    }));
    const text = [
      ...describeChanges([...changes, ...deleted], dryRun, terminal),
      installed
        ? `${dryRun ? "Would remove" : "Removed"} what init installed`
        : `No hooks are installed ${input.global ? "globally" : "here"}`,
      purge
        ? `${dryRun ? "Would delete" : "Deleted"} ${count(purged.length, "ref")}; note folders stay`
        : "All snapshots and notes are kept",
      ...(backup ? [inertLine(`So are the copies of history and ignored files in ${backup}`)] : []),
      ...describeTodo(todo, terminal),
    ];
    return { json: result, text };
  },
});
