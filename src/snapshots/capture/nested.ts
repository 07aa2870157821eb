// A submodule or nested repository that has changes gets a snapshot on a timeline of its own, and the outer snapshot
// records its id. A clean one is only read, unless it has a timeline and its HEAD has moved.
import { join } from "node:path";
import { messageOf } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { Git } from "../../git/run.js";
import { statIfPresent } from "../../os/files.js";
import { byPath } from "../../os/paths.js";
import { availableParallelism } from "../../os/processes.js";
import type { State } from "../files/state.js";
import type { Nested, Skipped } from "../format/details.js";
import type { SnapshotId } from "../format/ids.js";
import { isNestedRepository, nestedEnvironment, openNested } from "../nested.js";
import { findTimeline } from "../timeline/timeline.js";

/** Each costs a `git status` in every whole scan. Those beyond this many are named as not saved. */
export const MOST_NESTED = 100;

/** Captures a nested repository, and gives the snapshot on its own timeline that holds those files. */
export type SaveNested = (
  inner: Repo,
  request: {
    isKeptOut: (path: string) => Promise<boolean>;
    only?: { paths: string[]; since: SnapshotId } | undefined;
  },
) => Promise<{
  id: SnapshotId;
  working: State & { keptOut: string[]; ignoredInNested?: string[] | undefined };
}>;

/** Paths start at the top of the outer repository. */
export interface NestedFiles {
  entries: Nested[];
  states: Map<string, State>;
  /** Their ignored files, and their ignored folders with a `/` at the end. */
  ignored: string[];
  keptOut: string[];
}

async function statusOf(repo: Repo, path: string, hasThreads: boolean): Promise<string[]> {
  const env = { ...repo.git.env, ...nestedEnvironment(repo, path) };
  const git = new Git(repo.git.binary, join(repo.root, path), env, repo.git.config);
  const flags = [
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--untracked-files=normal",
    "--ignore-submodules=all",
  ];
  // Several at once keep the processors busy without git's threads.
  const config = [`core.preloadIndex=${hasThreads}`];
  return await git.fields(["status --porcelain=v2 -z", ...flags, "--ignored=matching"], { config });
}

export async function captureNested(
  repo: Repo,
  skipped: readonly Skipped[],
  isKeptOut: (path: string) => Promise<boolean>,
  save: SaveNested,
  earlier: ReadonlyMap<string, Nested> | undefined,
): Promise<NestedFiles> {
  const found: NestedFiles = { entries: [], states: new Map(), ignored: [], keptOut: [] };
  const saveWhole = (inner: Repo, path: string): ReturnType<SaveNested> =>
    save(inner, { isKeptOut: (file) => isKeptOut(`${path}/${file}`) });
  /** Without a snapshot now, what has just been committed there would count as made before its next one. */
  const noteNewHead = async (path: string): Promise<void> => {
    const inner = repo.scratch ? undefined : await openNested(repo, path);
    if (inner && (await findTimeline(inner)).tip) await saveWhole(inner, path);
  };
  const lookInto = async (path: string): Promise<void> => {
    if (!isNestedRepository(repo, path)) return;
    const rows = await statusOf(repo, path, paths.length < availableParallelism());
    const head = /^# branch\.oid (\w+)$/.exec(rows[0] ?? "")?.[1] ?? null;
    const branch = /^# branch\.head (?!\(detached\)$)(.+)$/.exec(rows[1] ?? "")?.[1] ?? null;
    const mayHaveChanges =
      rows.some((row) => !/^[#!] /.test(row)) || statIfPresent(join(repo.root, path, ".gitmodules"));
    const inner = mayHaveChanges ? await openNested(repo, path) : undefined;
    const saved = inner && (await saveWhole(inner, path));
    if (!inner && earlier?.has(path) && earlier.get(path)!.head !== head)
      await noteNewHead(path).catch((error: unknown) =>
        repo.warn(
          `in ${path}, the new commit was not recorded, so its lines may have no known turn: ${messageOf(error)}`,
        ),
      );
    found.entries.push({ path, head, branch, id: saved?.id });
    if (saved) found.states.set(path, saved.working);
    const ignored = rows.flatMap((row) => (row.startsWith("! ") ? row.slice(2) : []));
    for (const file of [...ignored, ...(saved?.working.ignoredInNested ?? [])])
      found.ignored.push(`${path}/${file}`);
    for (const file of saved?.working.keptOut ?? []) found.keptOut.push(`${path}/${file}`);
  };
  const paths = skipped
    .filter(({ reason }) => reason === "submodule" || reason === "nested-repository")
    .slice(0, MOST_NESTED);
  // One that fails has no entry, so it is named as not saved, and the rest is saved all the same.
  await Promise.all(paths.map(({ path }) => lookInto(path).catch(() => {})));
  found.entries.sort(byPath);
  return found;
}

/** Looks at `paths` alone in a nested repository that has a snapshot, and at that one repository in any other. */
export async function recaptureNested(
  repo: Repo,
  earlier: Nested,
  paths: readonly string[],
  isKeptOut: (path: string) => Promise<boolean>,
  save: SaveNested,
): Promise<NestedFiles> {
  const { path, id } = earlier;
  const inner = id === undefined ? undefined : await openNested(repo, path);
  if (!inner)
    return captureNested(
      repo,
      [{ path, reason: "nested-repository" }],
      isKeptOut,
      save,
      new Map([[path, earlier]]),
    );
  const only = { paths: paths.map((file) => file.slice(path.length + 1)), since: id! };
  const saved = await save(inner, { isKeptOut: (file) => isKeptOut(`${path}/${file}`), only });
  return {
    entries: [{ path, head: saved.working.head, branch: saved.working.branch, id: saved.id }],
    states: new Map([[path, saved.working]]),
    ignored: [],
    keptOut: saved.working.keptOut.map((file) => `${path}/${file}`),
  };
}
