import { flag } from "../../../actions/fields.js";
import { uninstall } from "../../../actions/setup/uninstall.js";
import { usageError } from "../../../errors.js";
import { count, inertLine, some } from "../../../text/words.js";
import { command } from "../../command.js";
import { confirmDeletion } from "../../asking/confirm.js";
import { CHANGES_JSON, describeChanges, describeTodo } from "../../reports/setup-report.js";

export default command({
  summary: "Reverse init, and keep all snapshots and notes",
  description: "A file gets its earlier bytes back. If you have edited it since, only our part is taken out.",
  examples: ["--dry-run", "--global"],
  json: `dryRun, installed, ${CHANGES_JSON}, purged[] (ref, commit), forgotten[], backup`,
  fields: { ...uninstall.fields, yes: flag("Confirm --purge without being asked") },
  async run(input, { terminal }) {
    const { purge, yes } = input;
    if (yes && !purge) throw usageError("--yes only confirms --purge", "leave it out, or add --purge");
    const what = input.global
      ? "the backups of all projects, with their ignored files and the only copies of any that are gone"
      : "every snapshot and the history of all notes";
    const confirm = (names: string[]): boolean | Promise<boolean> =>
      yes === true || confirmDeletion(`This deletes ${what} (${some(names)}).`);
    const result = await uninstall({ ...input, confirm });
    const { backup, forgotten, changes, dryRun, installed, purged, todo } = result;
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
      ...forgotten.map((folder) =>
        inertLine(`${dryRun ? "Would delete" : "Deleted"} the backup of ${folder}`),
      ),
      purge && input.global
        ? "Snapshots and notes in each project's .git are kept"
        : purge
          ? `${dryRun ? "Would delete" : "Deleted"} ${count(purged.length, "ref")}; note folders stay`
          : "All snapshots and notes are kept",
      ...(backup ? [inertLine(`So are the copies of history and ignored files in ${backup}`)] : []),
      ...describeTodo(todo, terminal),
    ];
    const hint = backup
      ? `to delete those too, run \`git checkpoint uninstall${input.global ? " --global" : ""} --purge\``
      : undefined;
    return { json: result, text, hint };
  },
});
