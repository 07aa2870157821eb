import * as v from "valibot";
import { JSON_TEXT, sideFile } from "../git/side-file.js";
import { INSTALL_RECORD } from "../git/side-paths.js";
import { textList } from "../text/schemas.js";

export const INSTALL_FORMAT = 1;

/** Hooks act only where this file exists, or the user's state folder has one. docs/storage.md describes the format. */
export const installFile = sideFile({
  name: INSTALL_RECORD,
  home: "common",
  holds: "the record of what init changed",
  ifDamaged: { report: "`uninstall` cannot remove what was installed until now" },
  format: INSTALL_FORMAT,
  schema: () =>
    v.object({
      format: v.literal(INSTALL_FORMAT),
      agents: textList(),
      files: v.array(
        v.object({
          /** Relative to the common git folder, so that the repository can move. */
          path: v.string(),
          edit: v.picklist(["whole", "block", "json", "wrapper"]),
          /** The file without our part, in base64. Null if there was none. */
          before: v.nullable(v.string()),
          /** The SHA-256 of the file as we left it. */
          after: v.string(),
        }),
      ),
      folders: textList(),
      excluded: textList(),
      config: v.record(v.string(), v.string()),
      /** Where each linked worktree was, by its name in git, so that its files are found after a move. */
      worktrees: v.optional(v.record(v.string(), v.string())),
    }),
  encoding: { ...JSON_TEXT, encode: (record) => `${JSON.stringify(record, null, 2)}\n` },
  // Private, because it holds copies of settings files, and those may hold keys.
  writing: { mode: 0o600, durable: true },
});
