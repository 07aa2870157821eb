// `status` and a save with notes, against a plain save.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { markdownTable } from "../scripts/reference.js";
import { editor, medians, ms, ratio } from "./measure.js";
import { freshRepository, sh, TOOL } from "./setup.js";

function rowFor(entries: number): string[] {
  const cwd = freshRepository("small", "checkpoint");
  const edit = editor(cwd);
  const { folder } = JSON.parse(sh(cwd, [...TOOL, "save", "--json", "--goal", "Measure the notes"])) as {
    folder: string;
  };
  for (let entry = 1; entry < entries; entry++) {
    appendFileSync(
      join(cwd, folder, "HISTORY.md"),
      `\n## 2026-01-01 - Step ${entry}\n\n### Summary\n\nDid step ${entry}.\n\n### Decisions\n\n- Decision ${entry}\n`,
    );
  }
  let saves = 0;
  const withNotes = [...TOOL, "save", "--next", "Carry on", "--did", ""];
  const [plain, notes, status] = medians([
    { cwd, command: [...TOOL, "save"], before: edit },
    {
      cwd,
      command: withNotes,
      before: () => (edit(), (withNotes[withNotes.length - 1] = `Save ${saves++}`)),
    },
    { cwd, command: [...TOOL, "status"], before: edit },
  ]) as [number, number, number];
  return [String(entries), ms(plain), ms(notes), ratio(notes, plain), ms(status), ratio(status, plain)];
}

export async function notes(): Promise<string> {
  return markdownTable(
    ["History entries", "Plain save", "Save with notes", "Ratio", "status", "Ratio"],
    [1, 1000].map(rowFor),
  );
}
