// Finds secrets in a blob, by its content and by the file's name. A finding never holds the secret.
import { createHash } from "node:crypto";
import { nameOf } from "../os/paths.js";
import { secretsInText } from "./find.js";
import { ruleOfName } from "./names.js";
import { isThrowaway } from "./values.js";

export interface SecretFinding {
  /** For `--allow`. One secret keeps its id through later versions of its file. */
  id: string;
  path: string;
  /** Null when it is about the whole file. */
  line: number | null;
  rule: string;
  blob: string;
}

export interface Source {
  path: string;
  blob: string;
  text: string;
}

export const MAX_SCANNED_BYTES = 64 * 2 ** 20;
/** How much of the rest of its line goes into a finding's id. */
const MAX_EVIDENCE = 2000;

export function finding(
  path: string,
  blob: string,
  rule: string,
  line: number | null,
  evidence: string,
): SecretFinding {
  const id = createHash("sha256").update([path, rule, evidence].join("\0")).digest("hex").slice(0, 8);
  return { id, path, line, rule, blob };
}

export function byName(path: string, blob: string): SecretFinding[] {
  const rule = ruleOfName(path);
  return rule ? [finding(path, blob, rule, null, blob)] : [];
}

/** The text to scan. Dropping zero bytes makes UTF-16 readable, and so the strings in a binary file. */
export const textOf = (content: Buffer): string => content.toString("latin1").replaceAll("\0", "");

/** A text that cannot be scanned is a finding, so it is never taken for clean. */
export async function byContent({ path, blob, text }: Source): Promise<SecretFinding[]> {
  const matches = await secretsInText(text, nameOf(path)).catch(() => undefined);
  if (!matches) return [finding(path, blob, "could-not-scan", null, blob)];
  let [line, lineEnd] = [1, text.indexOf("\n")];
  return matches
    .filter(({ start, end }) => !isThrowaway(text.slice(start, end)))
    .map(({ rule, start, end }) => {
      for (; lineEnd !== -1 && lineEnd < start; line++) lineEnd = text.indexOf("\n", lineEnd + 1);
      const evidence = text.slice(start, end) + /^[^\n]*/.exec(text.slice(end, end + MAX_EVIDENCE))![0];
      return finding(path, blob, rule, line, evidence);
    });
}

export async function secretsIn(path: string, content: Buffer, blob: string): Promise<SecretFinding[]> {
  const inside =
    content.length > MAX_SCANNED_BYTES
      ? [finding(path, blob, "too-large-to-scan", null, blob)]
      : await byContent({ path, blob, text: textOf(content) });
  return [...byName(path, blob), ...inside];
}
