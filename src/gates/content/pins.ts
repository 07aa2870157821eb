// Pins the content that a gate is about, and tells later whether it is still the same.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { CheckpointError } from "../../errors.js";
import { blobId } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { requireWithin } from "../../limits.js";
import { osPath, quoteForGit } from "../../os/bytes.js";
import { filesBelow, statIfPresent } from "../../os/files.js";
import { readLink } from "../../os/links.js";
import { ancestorsOf, coveredBy, escapesWorktree, joinPath, nameOf } from "../../os/paths.js";
import { some } from "../../text/words.js";
import { toName, type Gate, type Pin } from "../storage/ledger.js";

export const MAX_ARTIFACT_BYTES = 50 * 2 ** 20;

/** Something to pin. Without `content`, it is a file that is absent; without `path`, text that is no project file. */
export interface Submission {
  label: string;
  path?: string | undefined;
  content: Buffer | undefined;
  stored?: string | undefined;
  /** As in a pin. Default: the file in HEAD. */
  replaces?: string | undefined;
  modes?: Pin["modes"];
  type?: string | undefined;
}

export const digestOf = (value: unknown): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 32);

export function pinsOf(repo: Repo, submissions: readonly Submission[]): Pin[] {
  const taken = new Set<string>();
  return submissions.map(({ label, path, content, stored, replaces, modes, type }) => {
    const name = taken.has(toName(label)) ? `${toName(label)}-${digestOf(label).slice(0, 6)}` : toName(label);
    taken.add(name);
    const blob = content && blobId(repo.hash, content);
    return {
      name,
      path,
      blob,
      stored: stored === blob ? undefined : stored,
      hash: content && `sha256:${createHash("sha256").update(content).digest("hex")}`,
      replaces,
      modes,
      type,
    };
  });
}

/** A file's bytes on disk, to compare with its pin. A link counts as the path that it holds, and is never followed. */
export function contentNow(repo: Repo, path: string): Buffer | "too-large" | undefined {
  const file = osPath(`${repo.root}/${path}`);
  const reachable =
    !escapesWorktree(path) &&
    ancestorsOf(path).every((folder) => statIfPresent(`${repo.root}/${folder}`)?.isDirectory());
  const stats = reachable ? statIfPresent(`${repo.root}/${path}`) : undefined;
  if (stats?.isSymbolicLink()) return readLink(`${repo.root}/${path}`);
  return !stats?.isFile() ? undefined : stats.size > MAX_ARTIFACT_BYTES ? "too-large" : readFileSync(file);
}

/** What `git add` would store for each of these that is a plain file. */
async function storedIds(repo: Repo, paths: readonly string[]): Promise<Map<string, string>> {
  const files = paths.filter((path) => statIfPresent(`${repo.root}/${path}`)?.isFile());
  const oids =
    files.length === 0
      ? []
      : await repo.git.lines(["hash-object --stdin-paths"], {
          input: files.map((path) => quoteForGit(path)),
        });
  return new Map(files.map((path, at) => [path, oids[at]!]));
}

export const isFolder = (repo: Repo, path: string): boolean =>
  (path === "" || !escapesWorktree(path)) && statIfPresent(`${repo.root}/${path}`)?.isDirectory() === true;

const allFilesIn = (repo: Repo, folder: string): string[] =>
  filesBelow(`${repo.root}/${folder}`, (inner) => nameOf(inner) !== ".git")
    .filter((file) => nameOf(file) !== ".git")
    .map((file) => joinPath(folder, file));

/**
 * The files to pin for a folder. Ignored ones are left out, because no other clone has them, unless the folder has
 * nothing else.
 */
async function filesIn(repo: Repo, folder: string): Promise<string[]> {
  const args = ["ls-files -z --cached --others --exclude-standard --", folder || "."];
  const listed = new Set((await repo.git.fields(args)).map((path) => path.replace(/\/$/, "")));
  return allFilesIn(repo, folder).filter(
    (path) => listed.size === 0 || coveredBy(path, listed) !== undefined,
  );
}

/** For each gate that has any, the files that have appeared in its folders since they were pinned. */
export async function addedFiles(repo: Repo, gates: readonly Gate[]): Promise<Map<Gate, string[]>> {
  const [present, relevant] = [new Map<string, string[]>(), new Map<string, string[]>()];
  const added = new Map<Gate, string[]>();
  for (const gate of gates) {
    for (const folder of gate.folders?.filter((path) => isFolder(repo, path)) ?? []) {
      const pinned = new Set(gate.pins.map(({ path }) => path));
      if (!present.has(folder)) present.set(folder, allFilesIn(repo, folder));
      if (present.get(folder)!.every((path) => pinned.has(path))) continue;
      if (!relevant.has(folder)) relevant.set(folder, await filesIn(repo, folder));
      const fresh = relevant.get(folder)!.filter((path) => !pinned.has(path));
      if (fresh.length > 0) added.set(gate, [...new Set([...(added.get(gate) ?? []), ...fresh])]);
    }
  }
  return added;
}

/** The files at these paths now. A folder stands for the files in it. */
export async function submitFiles(repo: Repo, paths: readonly string[]): Promise<Submission[]> {
  const files: string[][] = [];
  for (const path of paths) files.push(isFolder(repo, path) ? await filesIn(repo, path) : [path]);
  const all = [...new Set(files.flat())].sort();
  const subject = some(paths.map((path) => path || "."));
  requireWithin("gateFiles", all.length, subject);
  const sizes = all.map((path) => statIfPresent(`${repo.root}/${path}`)?.size ?? 0);
  requireWithin(
    "gateBytes",
    sizes.reduce((sum, size) => sum + (size > MAX_ARTIFACT_BYTES ? 0 : size), 0),
    subject,
  );
  const submissions = all.map((path) => {
    const content = contentNow(repo, path);
    if (content === "too-large")
      throw new CheckpointError(
        "too-large",
        `${path} is over 50 MiB, too large to pin`,
        "submit a summary or a checksum of it",
      );
    return { label: path, path, content };
  });
  const withContent = submissions.filter(({ content }) => content).map(({ path }) => path);
  const stored = await storedIds(repo, withContent);
  return submissions.map((submission) => ({ ...submission, stored: stored.get(submission.path) }));
}

export const pinHolds = (pin: Pin, oid: string | undefined): boolean =>
  oid === pin.blob || (oid !== undefined && oid === pin.stored);

/** Those of the pins whose file is no longer what was submitted. Other line endings alone are no change, if git evens them out. */
export async function changedPins(repo: Repo, pins: readonly Pin[]): Promise<Set<Pin>> {
  const now = new Map<string, string | undefined>();
  const differing = pins.filter((pin) => {
    if (pin.path === undefined) return false;
    const content = now.has(pin.path) ? undefined : contentNow(repo, pin.path);
    if (!now.has(pin.path))
      now.set(pin.path, typeof content === "object" ? blobId(repo.hash, content) : content);
    return !pinHolds(pin, now.get(pin.path));
  });
  const stored = await storedIds(
    repo,
    [...new Set(differing.map(({ path }) => path!))].filter(
      (path) => now.get(path) && now.get(path) !== "too-large",
    ),
  );
  return new Set(differing.filter((pin) => !stored.has(pin.path!) || !pinHolds(pin, stored.get(pin.path!))));
}
