import { CheckpointError } from "../../errors.js";
import { TOOL_IDENTITY } from "../../git/identity.js";
import { moveRefs } from "../../git/refs.js";
import { ObjectWriter } from "../../git/writer.js";
import { isFolder } from "../../sessions/catalog.js";
import { commitCopies, importRef, newCopies, type Copy } from "../../sessions/import-copies.js";
import { stateFolder } from "../../sessions/layout.js";
import { STATE_HOME } from "../../sessions/session.js";
import { action } from "../action.js";
import { DRY_RUN } from "../fields.js";

export interface ImportResult {
  ref: string;
  imported: Copy[];
}

/** Deletes nothing, and can be repeated. */
export const importCopies = action({ dryRun: DRY_RUN }, async (repo, input): Promise<ImportResult> => {
  const state = stateFolder(repo) ?? STATE_HOME;
  if (!isFolder(repo, `${state}/.snapshots`)) {
    throw new CheckpointError(
      "nothing-to-import",
      `there is no ${state}/.snapshots folder`,
      "run it in the project that holds the copies",
    );
  }
  const ref = importRef(state);
  const from = await repo.objects.idOf(ref);
  const imported = await newCopies(repo, state);
  if (imported.length > 0 && !input.dryRun) {
    const writer = new ObjectWriter(repo);
    await moveRefs(writer, [{ ref, from, to: await commitCopies(writer, imported, from, TOOL_IDENTITY) }]);
  }
  return { ref, imported };
});
