// Changes as commands list and show them.
import { Mode } from "../../git/objects.js";
import { savesOnlyNamed } from "../../git/places.js";
import type { Repo } from "../../git/repo.js";
import type { TreeChange } from "../../git/trees.js";
import { ObjectWriter } from "../../git/writer.js";
import { pathsOf } from "../../os/paths.js";
import type { Skipped } from "../format/details.js";
import { blobOf } from "./bytes.js";
import { databaseOf } from "./databases.js";
import type { Change } from "./diff.js";
import { findRenames, type ShownChange, type ShownEntry } from "./render.js";
import { wasThere, type FileState } from "./view.js";

export interface FileChange {
  path: string;
  status: "added" | "modified" | "deleted";
  /** On the two entries of a renamed file: the other path. */
  renamedFrom?: string;
  renamedTo?: string;
}

/** A change that cannot be shown in full, because one side of it was not saved. */
export interface UnsavedChange extends Skipped {
  /** `unknown`: the file was deleted or is no longer saved, and the snapshot does not say which. */
  status: FileChange["status"] | "unknown";
}

export interface ChangedFiles {
  changes: FileChange[];
  /** Changes to ignored files. They are in no patch. */
  ignored: FileChange[];
  unsaved: UnsavedChange[];
}

const statusOf = (was: unknown, is: unknown): FileChange["status"] =>
  !was ? "added" : is ? "modified" : "deleted";

export const describeChange = ({ path, before, after }: TreeChange): FileChange => ({
  path,
  status: statusOf(before, after),
});

export const isIgnoredChange = ({ before, after }: Change): boolean => before.isIgnored || after.isIgnored;

/** Whether it is known that the file changed, and not only that it came to be saved or ceased to be. */
export const isKnownChange = ({ before, after }: Change): boolean =>
  [before, after].every((side) => side.is !== "unknown" || wasThere(side));

/** Whether a list of changes names it. An ignored file whose copies have ended is named, since it may have been deleted. */
export const isListed = (change: Change): boolean =>
  isKnownChange(change) || (change.before.is === "saved" && change.before.isIgnored);

/** The changes that a patch can show: as git stores the files, or as they were on disk if only that differs. */
export function shownChanges(changes: readonly Change[]): ShownChange[] {
  return changes.flatMap((change): ShownChange | [] => {
    const { path, before, after } = change;
    if (before.is === "unknown" || after.is === "unknown" || isIgnoredChange(change)) return [];
    const isOnDiskOnly = before.is === "saved" && after.is === "saved" && before.inTree === after.inTree;
    const entryOf = (side: FileState): ShownEntry | undefined => {
      if (side.is !== "saved") return undefined;
      const oid = isOnDiskOnly ? side.oid : (side.inTree ?? side.oid);
      const bytes = oid === side.oid ? side.bytes : undefined;
      const isElsewhere = bytes ?? (side.owner.folder && side.mode !== Mode.submodule);
      return {
        mode: side.mode,
        oid,
        ...(isElsewhere && { read: () => blobOf(path, { ...side, oid, bytes }) }),
      };
    };
    return { path, before: entryOf(before), after: entryOf(after) };
  });
}

/** A renamed file is listed twice, as deleted and as added, and each entry names the other. */
export async function describeWithRenames(
  repo: Repo,
  changes: readonly ShownChange[],
): Promise<FileChange[]> {
  const newPaths = await findRenames(new ObjectWriter(repo), changes);
  const oldPaths = new Map([...newPaths].map(([from, to]) => [to, from]));
  return changes.map((change) => ({
    ...describeChange(change),
    ...(oldPaths.has(change.path) && { renamedFrom: oldPaths.get(change.path)! }),
    ...(newPaths.has(change.path) && { renamedTo: newPaths.get(change.path)! }),
  }));
}

/** The changes that no patch shows. A change to a database's log is listed as one to the database. */
export function unshownChanges(changes: readonly Change[]): Omit<ChangedFiles, "changes"> {
  const [ignored, unsaved] = [new Map<string, FileChange>(), new Map<string, UnsavedChange>()];
  const paths = new Set(pathsOf(changes));
  for (const change of changes) {
    const { before, after } = change;
    const path = databaseOf(change.path, (log) => paths.has(log)) ?? change.path;
    if (path !== change.path && paths.has(path)) continue;
    const status =
      path === change.path ? statusOf(before.is !== "absent", after.is !== "absent") : "modified";
    const unknown = [after, before].find((side) => side.is === "unknown");
    if (!unknown) {
      if (isIgnoredChange(change)) ignored.set(path, { path, status });
    } else if (isKnownChange(change)) {
      const named = unknown.path === change.path ? path : unknown.path;
      unsaved.set(named, { path: named, status, reason: unknown.reason });
    } else if (isListed(change)) unsaved.set(path, { path, status: "unknown", reason: unknown.reason });
  }
  return { ignored: [...ignored.values()], unsaved: [...unsaved.values()] };
}

export async function listChanges(repo: Repo, changes: readonly Change[]): Promise<ChangedFiles> {
  const { ignored, unsaved } = unshownChanges(changes);
  // Where only named files are saved, they are stored as ignored ones are.
  if (savesOnlyNamed(repo)) return { changes: ignored, ignored: [], unsaved };
  return { changes: await describeWithRenames(repo, shownChanges(changes)), ignored, unsaved };
}

/** One name for each file, such as `old → new` for a renamed one. */
export const namesOf = ({ changes = [], ignored = [], unsaved = [] }: Partial<ChangedFiles>): string[] => [
  ...changes.flatMap(({ path, renamedFrom, renamedTo }) =>
    renamedTo === undefined ? (renamedFrom === undefined ? path : `${renamedFrom} → ${path}`) : [],
  ),
  ...[...ignored, ...unsaved].map(({ path }) => path),
];

/** Such as `.env (deleted)`. */
export const withStatus = ({ path, status }: Pick<UnsavedChange, "path" | "status">): string =>
  `${path} (${status === "unknown" ? "deleted, or no longer saved" : status})`;

/** A label and a line for each change that no patch shows. */
export const unshownFacts = ({
  ignored,
  unsaved,
}: Omit<ChangedFiles, "changes">): (readonly [string, string])[] => [
  ...ignored.map((file) => ["Ignored", withStatus(file)] as const),
  ...unsaved.map((file) => ["Unsaved", withStatus(file)] as const),
];

/** Maps the old path of each file that moved to its new one. */
export const renamesAmong = (repo: Repo, changes: readonly Change[]): Promise<Map<string, string>> =>
  findRenames(new ObjectWriter(repo), shownChanges(changes));
