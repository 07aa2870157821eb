// The text of a held call stays in this clone, in a file that only the user can read. Its gate, which may be
// pushed, has a salted hash of it.
import { createHash, createHmac, randomBytes } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import * as v from "valibot";
import { attempt } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { forgetOlder, sideFile, sideFolder, type ContentOf } from "../../git/side-file.js";
import { textList } from "../../text/schemas.js";
import { openerOf, type Gate } from "../storage/ledger.js";

const PRIVATE = { mode: 0o600, durable: true };

export const heldCallFiles = sideFolder({
  name: "held-calls",
  home: "common",
  holds: "the text of a held call",
  ifDamaged: { report: "its gate cannot be approved until the agent makes the call again" },
  schema: () =>
    v.object({
      /** Equal for the same call by the same user in the same worktree, whatever its files hold. */
      key: v.string(),
      /** The command, or else the tool's input. */
      text: v.string(),
      /** For an edit whose result can be worked out. */
      diff: v.optional(v.string()),
      /** The absolute paths that an edit writes, and a hash of what each held. */
      files: textList(),
      hashes: textList(),
    }),
  writing: PRIVATE,
});

export const saltFile = sideFile({
  name: "call-salt.json",
  home: "common",
  holds: "the salt for the hashes of held calls",
  ifDamaged: { report: "each waiting call has to be made and approved again" },
  schema: () => v.string(),
  writing: PRIVATE,
});

export type HeldCall = ContentOf<ReturnType<typeof heldCallFiles.file>>;

/** Without the salt, a short password could be guessed from the hash. */
const saltedHash = (salt: string, { key, text, diff, files, hashes }: HeldCall): string =>
  createHmac("sha256", salt)
    .update(JSON.stringify([key, text, diff, files, hashes]))
    .digest("hex");

/** Stores a call, and returns the hash that stands for it in a gate. Call with the gates lock held. */
export function keepHeldCall(repo: Repo, call: HeldCall): string {
  const known = saltFile.read(repo);
  const salt = known ?? randomBytes(32).toString("hex");
  if (!known) saltFile.write(repo, salt);
  const hash = saltedHash(salt, call);
  heldCallFiles.file(hash).write(repo, call);
  return hash;
}

/** The call that a gate holds, if it was made in this clone and its text is still as it was. */
export function heldCallOf(repo: Repo, gate: Gate): HeldCall | undefined {
  const { subject = "" } = gate;
  const call = openerOf(gate) === "call" && /^\w+$/.test(subject) && heldCallFiles.file(subject).read(repo);
  return call && saltedHash(saltFile.read(repo) ?? "", call) === subject ? call : undefined;
}

/** Whether a gate holds a call of which this clone has only a hash. */
export const isUnreadableCall = (repo: Repo, gate: Gate): boolean =>
  openerOf(gate) === "call" && gate.pins[0]?.type === "hash" && !heldCallOf(repo, gate);

export const JUDGED_WHERE_MADE =
  "this call can be judged only in the clone where it was made, which keeps its text";

export const IF_ERASED = "if that is here, its text has been erased, so have the agent make the call again";

export const hashOfFile = (file: string): string =>
  attempt(() =>
    statSync(file).isFile() ? createHash("sha256").update(readFileSync(file)).digest("hex") : "",
  ) ?? "";

/** Whether a file that a waiting or approved edit would write is no longer as it was. */
export function isOutdatedCall(repo: Repo, gate: Gate): boolean {
  const call = gate.closedAt || gate.phase === "Rejected" ? undefined : heldCallOf(repo, gate);
  return call?.files.some((file, at) => hashOfFile(file) !== call.hashes[at]) ?? false;
}

export const forgetHeldCalls = (repo: Repo): void => forgetOlder(repo, heldCallFiles, -Infinity);
