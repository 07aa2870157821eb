// Finds secrets in a blob, by its content and by the file's name. A finding never holds the secret.
import { createHash } from "node:crypto";
import { nameOf } from "../os/paths.js";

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

const SECRET_NAMES: [rule: string, name: RegExp][] = [
  ["env-file", /^\.env(?!.*\.(example|sample|template|dist|defaults)$)(\..+)?$/i],
  ["env-file", /^(?!\.env|(.*[._-])?(example|sample|template|dist|defaults)\.env$).+\.env$/i],
  ["private-key-file", /^id_(rsa|dsa|ecdsa|ed25519)(_sk)?$|\.(key|p12|pfx|ppk|jks|keystore)$/i],
  ["credentials-file", /^([._]netrc|\.pgpass|\.git-credentials|\.htpasswd)$/i],
];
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
  const rules = SECRET_NAMES.filter(([, name]) => name.test(nameOf(path)));
  return rules.map(([rule]) => finding(path, blob, rule, null, blob));
}

/** The text to scan. Dropping zero bytes makes UTF-16 readable, and so the strings in a binary file. */
export const textOf = (content: Buffer): string => content.toString("latin1").replaceAll("\0", "");

/** A text that cannot be scanned is a finding, so it is never taken for clean. */
export async function byContent({ path, blob, text }: Source): Promise<SecretFinding[]> {
  const { matchesIn } = await import("./rules.js");
  const matches = await matchesIn(path, text).catch(() => undefined);
  if (!matches) return [finding(path, blob, "could-not-scan", null, blob)];
  let [line, lineEnd] = [1, text.indexOf("\n")];
  return matches.map(({ rule, start, end }) => {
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
