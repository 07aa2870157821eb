// Finds secrets, by secretlint's rules and by a file's name. A finding never holds the secret.
import { createHash } from "node:crypto";
import { nameOf } from "../git/paths.js";
import type { Repo } from "../git/repo.js";
import { lfsContent, lfsStore } from "./lfs.js";
import { listNew, newFiles } from "./new-files.js";

export interface SecretFinding {
  /** For `--allow`. One secret keeps its id through later versions of its file. */
  id: string;
  path: string;
  /** Null when it is about the whole file. */
  line: number | null;
  rule: string;
  blob: string;
}

export interface MessageFinding {
  id: string;
  commit: string;
  line: number | null;
  rule: string;
}

interface Source {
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
/** Secretlint has rules that apply only to files of these names. */
const HAS_OWN_RULES = /^(\.npmrc|package(-lock)?\.json)$/;
const MAX_SCANNED_BYTES = 64 * 2 ** 20;
const BATCH_CHARACTERS = 2 ** 18;
const BATCH_MESSAGES = 500;

function finding(
  path: string,
  blob: string,
  rule: string,
  line: number | null,
  evidence: string,
): SecretFinding {
  const id = createHash("sha256").update([path, rule, evidence].join("\0")).digest("hex").slice(0, 8);
  return { id, path, line, rule, blob };
}

function byName(path: string, blob: string): SecretFinding[] {
  const rules = SECRET_NAMES.filter(([, name]) => name.test(nameOf(path)));
  return rules.map(([rule]) => finding(path, blob, rule, null, blob));
}

/** Without its zero bytes, UTF-16 reads like any other text, and so do the strings in a binary file. */
const textOf = (content: Buffer): string => content.toString("latin1").replaceAll("\0", "");

async function byContent({ path, blob, text }: Source): Promise<SecretFinding[]> {
  const [{ lintSource }, preset] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
  ]);
  // A comment in the file must not switch the scan off: only `--allow` does.
  const rules = preset.rules
    .filter(({ meta }) => !meta.id.endsWith("filter-comments"))
    .map((rule) => ({ id: rule.meta.id, rule }));
  const { messages } = await lintSource({
    source: { content: text, filePath: path, contentType: "text" },
    options: { config: { rules }, noPhysicFilePath: true },
  });
  return messages.map(({ ruleId, loc, range }) => {
    const lineEnd = text.indexOf("\n", range[1]);
    const evidence = text.slice(range[0], lineEnd === -1 ? undefined : lineEnd);
    return finding(path, blob, ruleId.replace(/^.*secretlint-rule-/, ""), loc.start.line, evidence);
  });
}

/** Each call of secretlint is slower than the one before, so files are first cleared many at a time. */
async function inBatch(sources: readonly Source[]): Promise<SecretFinding[]> {
  if (sources.length <= 1) return sources[0] ? byContent(sources[0]) : [];
  const text = sources.map((source) => source.text).join("\n\n");
  if ((await byContent({ path: "batch", blob: "", text })).length === 0) return [];
  const half = sources.length >> 1;
  return [...(await inBatch(sources.slice(0, half))), ...(await inBatch(sources.slice(half)))];
}

export async function secretsIn(path: string, content: Buffer, blob: string): Promise<SecretFinding[]> {
  const inside =
    content.length > MAX_SCANNED_BYTES
      ? [finding(path, blob, "too-large-to-scan", null, blob)]
      : await byContent({ path, blob, text: textOf(content) });
  return [...byName(path, blob), ...inside];
}

/** Scans every blob that is reachable from `tips` and not from `known`. The newest versions come first. */
export async function findSecrets(repo: Repo, tips: string[], known: string[]): Promise<SecretFinding[]> {
  const [files, store] = await Promise.all([newFiles(repo, tips, known), lfsStore(repo)]);
  const findings: SecretFinding[] = [];
  const batch: Source[] = [];
  let characters = 0;
  for (const [at, { path, blob, size }] of files.entries()) {
    repo.progress(`Scanning for secrets: ${at + 1} of ${files.length} files`);
    findings.push(...byName(path, blob));
    if (size > MAX_SCANNED_BYTES) {
      findings.push(finding(path, blob, "too-large-to-scan", null, blob));
      continue;
    }
    const content = await repo.objects.content(blob);
    const source = { path, blob, text: textOf(lfsContent(store, content, MAX_SCANNED_BYTES) ?? content) };
    if (HAS_OWN_RULES.test(nameOf(path))) findings.push(...(await byContent(source)));
    else batch.push(source);
    characters += source.text.length;
    if (characters < BATCH_CHARACTERS) continue;
    findings.push(...(await inBatch(batch.splice(0))));
    characters = 0;
  }
  return [...findings, ...(await inBatch(batch))];
}

/** Scans the message of every commit that is reachable from `tips` and not from `known`. */
export async function findSecretsInMessages(
  repo: Repo,
  tips: string[],
  known: string[],
): Promise<MessageFinding[]> {
  const commits = await listNew(repo, "commits", tips, known);
  const findings: SecretFinding[] = [];
  for (let at = 0; at < commits.length; at += BATCH_MESSAGES) {
    const sources = commits.slice(at, at + BATCH_MESSAGES).map(async (oid) => ({
      path: "commit message",
      blob: oid,
      text: (await repo.objects.commit(oid))!.message,
    }));
    findings.push(...(await inBatch(await Promise.all(sources))));
  }
  return findings.map(({ id, blob, line, rule }) => ({ id, commit: blob, line, rule }));
}
