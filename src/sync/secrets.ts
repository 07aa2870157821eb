// Scans the files and commit messages that a push would send for secrets.
import type { Repo } from "../git/repo.js";
import {
  byContent,
  byName,
  finding,
  MAX_SCANNED_BYTES,
  secretsIn,
  type SecretFinding,
} from "../secrets/scan.js";
import { requireWithin } from "../limits.js";
import { lfsContent, lfsStore } from "../git/storage/lfs.js";
import { listNew, newFiles } from "./new-files.js";

/** Format 1 has gates that pin a held edit, as a diff or as the tool's input in JSON. */
const HELD_EDIT = /^content\/[^/]+\/edit$/;
/** A sign at the start of each line, or an escaped line break, would hide a private key from the rules. */
const writtenText = (edit: Buffer): Buffer =>
  Buffer.from(
    edit
      .toString()
      .replace(/^[-+ ]/gm, "")
      .replace(/\\[rn]/g, "\n")
      .replaceAll('\\"', '"'),
  );

export interface MessageFinding {
  id: string;
  commit: string;
  line: number | null;
  rule: string;
}

/** Scans every blob that is reachable from `tips` and not from `known`. The newest versions come first. */
export async function findSecrets(repo: Repo, tips: string[], known: string[]): Promise<SecretFinding[]> {
  const [files, store] = await Promise.all([newFiles(repo, tips, known), lfsStore(repo)]);
  requireWithin("pushFiles", files.length, "this one");
  const findings: SecretFinding[][] = [];
  for (const [at, { path, blob, size }] of files.entries()) {
    repo.progress(`Scanning for secrets: ${at + 1} of ${files.length} files`);
    if (size > MAX_SCANNED_BYTES) {
      findings.push(byName(path, blob), [finding(path, blob, "too-large-to-scan", null, blob)]);
      continue;
    }
    const content = await repo.objects.content(blob);
    const bytes = HELD_EDIT.test(path)
      ? writtenText(content)
      : (lfsContent(store, content, MAX_SCANNED_BYTES) ?? content);
    findings.push(await secretsIn(path, bytes, blob));
  }
  return findings.flat();
}

/** Scans the message of every commit that is reachable from `tips` and not from `known`. */
export async function findSecretsInMessages(
  repo: Repo,
  tips: string[],
  known: string[],
): Promise<MessageFinding[]> {
  const commits = await listNew(repo, "commits", tips, known);
  const findings: SecretFinding[][] = [];
  for (const oid of commits) {
    const { message } = (await repo.objects.commit(oid))!;
    findings.push(await byContent({ path: "commit message", blob: oid, text: message }));
  }
  return findings.flat().map(({ id, blob, line, rule }) => ({ id, commit: blob, line, rule }));
}
