// What has happened to the project since notes were written.
import type { Repo } from "../../git/repo.js";
import { statIfPresent } from "../../os/files.js";
import { escapesWorktree, isWithin } from "../../os/paths.js";
import { findRenames } from "../../snapshots/files/render.js";
import type { State } from "../../snapshots/files/state.js";
import { describeChange, type FileChange } from "../../snapshots/files/summary.js";
import { describeBranch } from "../../snapshots/git-moves.js";
import type { Recorder } from "../../snapshots/recorder.js";
import { count, some } from "../../text/words.js";
import { parseArtifact } from "../notes/artifacts.js";
import { citedPaths } from "../notes/citations.js";
import { itemsOf, TITLES } from "../notes/context-file.js";
import type { Notebook } from "../notes/notebook.js";
import type { Finding } from "../notes/review-file.js";
import { projectChanges } from "./project-changes.js";

export interface Drift {
  /** How many commits HEAD has gained. Null if that is not known. */
  commits: number | null;
  /** Set if another branch is checked out. */
  branch: { from: string | null; to: string | null } | null;
  changed: FileChange[];
  /** Files that the notes refer to, and that are gone. */
  missing: string[];
}

export interface VerifiedFinding extends Finding {
  verification: "Still Applies" | "No Longer Applies" | "Needs Review";
  why: string;
}

const exists = (repo: Repo, path: string): boolean => statIfPresent(`${repo.root}/${path}`) !== undefined;

async function missingFiles(
  repo: Repo,
  book: Notebook,
  then: State | undefined,
  folderIsHere: boolean,
): Promise<string[]> {
  const context = book.open("context");
  const { folder } = book.session;
  const listed = [
    ...itemsOf(context, TITLES.file),
    ...itemsOf(context, TITLES.artifact).filter(({ text }) => parseArtifact(text)?.tag !== "Deleted"),
  ];
  const named = new Set(listed.flatMap(({ text }) => citedPaths(text.split("\n")[0]!)[0] ?? []));
  const missing: string[] = [];
  for (const path of new Set([...named, ...citedPaths(context?.lines.all.join("\n") ?? "")])) {
    if (escapesWorktree(path) || path.length > 250 || exists(repo, path) || exists(repo, `${folder}/${path}`))
      continue;
    if (
      !folderIsHere &&
      (isWithin(path, folder) || (await repo.objects.entryAt(then?.tree, `${folder}/${path}`)))
    )
      continue;
    // Anything can stand in backticks, so outside the two lists only what was a file counts.
    if ((named.has(path) && !path.includes(" ")) || (await repo.objects.entryAt(then?.tree, path)))
      missing.push(path);
  }
  return missing;
}

export async function driftSince(
  repo: Repo,
  book: Notebook,
  then: State | undefined,
  working: State,
  folderIsHere: boolean,
): Promise<Drift> {
  const range =
    then && working.head && then.head !== working.head
      ? [working.head, ...(then.head ? [`^${then.head}`] : [])]
      : undefined;
  const [commits] = range
    ? await repo.git.lines(["rev-list --count", ...range, "--"], { accept: [128] })
    : [then && "0"];
  return {
    commits: commits === undefined ? null : Number(commits),
    branch: then && then.branch !== working.branch ? { from: then.branch, to: working.branch } : null,
    changed: then ? (await projectChanges(repo, then, working, book.session)).map(describeChange) : [],
    missing: await missingFiles(repo, book, then, folderIsHere),
  };
}

/** `commit` is set if the project could only be compared with that. */
export function describeDrift(
  { commits, branch, changed, missing }: Drift,
  commit?: string | null,
): string[] {
  const lines = [
    commits === null && "It is not known what the project looked like then.",
    commits && `${count(commits, "new commit")}.`,
    branch && `The branch was ${describeBranch(branch.from)}, and is ${describeBranch(branch.to)}.`,
    missing.length > 0 && `Referred to, but gone: ${some(missing, 15)}.`,
    changed.length > 0 &&
      `${count(changed.length, "changed file")}: ${some(
        changed.map(({ path, status }) => `${path} (${status})`),
        15,
      )}.`,
  ].filter((line) => typeof line === "string");
  if (commit)
    lines.push(
      `${lines.length > 0 ? "That is measured" : "No file differs"} from commit ${commit.slice(0, 12)}. What was uncommitted at the time of the notes is not known here.`,
    );
  return lines.length > 0 ? lines : ["Nothing has changed."];
}

/** Judges each finding by what became of the files that it cites, since `reviewed`. */
export async function verifyFindings(
  { repo, writer }: Recorder,
  findings: readonly Finding[],
  reviewed: State | undefined,
  working: State,
): Promise<VerifiedFinding[]> {
  const changes = reviewed && findings.length > 0 ? await projectChanges(repo, reviewed, working) : [];
  const renames = await findRenames(writer, changes);
  const verify = async (finding: Finding): Promise<[VerifiedFinding["verification"], string]> => {
    const files: string[] = [];
    for (const path of citedPaths(
      [finding.evidence, finding.title, finding.impact, finding.recommendedFix].join("\n"),
    )) {
      if (await repo.objects.entryAt(reviewed?.tree, path)) files.push(path);
    }
    if (files.length === 0)
      return [
        "Needs Review",
        reviewed
          ? "It cites no file that was there at the review."
          : "The files at the review are not known.",
      ];
    const moved = files.filter((file) => [...renames.keys()].some((from) => isWithin(from, file)));
    const changed = files.filter((file) => changes.some(({ path }) => isWithin(path, file)));
    if (changed.length === 0) return ["Still Applies", `Unchanged since the review: ${some(files)}.`];
    if (moved.length > 0) return ["Needs Review", `Moved since the review: ${some(moved)}.`];
    return files.some((file) => exists(repo, file))
      ? ["Needs Review", `Changed since the review: ${some(changed)}.`]
      : ["No Longer Applies", `Deleted since the review: ${some(files)}.`];
  };
  return Promise.all(
    findings.map(async (finding) =>
      verify(finding).then(([verification, why]) => ({ ...finding, verification, why })),
    ),
  );
}
