// The copies of ignored files. They are in the backup alone: each set is a commit there, under a ref that is named
// by a random id, and a snapshot records only that id.
import * as v from "valibot";
import { TOOL_IDENTITY } from "../../git/identity.js";
import { withBareRepo, type Repo } from "../../git/repo.js";
import { CHECKSUMMED, sideFile } from "../../git/side-file.js";
import { formatMessage, parseMessage } from "../../git/trailers.js";
import { editTree, listTree } from "../../git/trees.js";
import type { ObjectWriter } from "../../git/writer.js";
import { isText, longList } from "../../text/schemas.js";
import { isWatched } from "../capture/mirror.js";
import type { State } from "../files/state.js";
import type { PathEntry } from "../format/details.js";
import { backupFolderOf } from "./backup-folder.js";

export const ignoredCache = sideFile({
  name: "cache/ignored",
  home: "worktree",
  holds: "the ignored files that the backup covers",
  ifDamaged: "rebuild",
  schema: () =>
    v.object({
      backup: v.string(),
      id: v.optional(v.string()),
      listed: longList(isText),
      named: longList(isText),
      uncovered: longList(isText),
      files: longList(
        (item): item is PathEntry & { signature: string; permissions: number } =>
          isWatched(item) && "permissions" in item,
      ),
    }),
  encoding: CHECKSUMMED,
});

export const IGNORED_REFS = "refs/backup/ignored/";

export const IGNORED_FAILURE = "the ignored files could not be copied";

/** Only a later copy of the ignored files clears such a failure. The rest of the backup may succeed meanwhile. */
export const isIgnoredFailure = ({ message }: { message: string }): boolean =>
  message.startsWith(IGNORED_FAILURE);

export interface IgnoredFile extends PathEntry {
  permissions: number;
}

export type IgnoredFiles = ReadonlyMap<string, IgnoredFile>;

/** Queues the commit for a set of files whose blobs the backup has, or `writer` holds. */
export async function commitIgnored(
  writer: ObjectWriter,
  files: readonly IgnoredFile[],
  time = Math.floor(Date.now() / 1000),
): Promise<string> {
  const tree = await editTree(
    writer,
    undefined,
    new Map(files.map(({ path, mode, oid }) => [path, { mode, oid }])),
  );
  const Permissions = JSON.stringify(
    Object.fromEntries(files.map(({ path, permissions }) => [path, permissions.toString(8)])),
  );
  return writer.addCommit({
    tree,
    parents: [],
    author: TOOL_IDENTITY,
    time,
    message: formatMessage("Ignored files", { Permissions }),
  });
}

/** Nothing if the backup has no such set. */
export async function readIgnored(backup: Repo, id: string | undefined): Promise<IgnoredFiles | undefined> {
  const commit = id === undefined ? undefined : await backup.objects.commit(IGNORED_REFS + id);
  if (!commit) return undefined;
  const permissions = new Map(
    Object.entries(
      JSON.parse(parseMessage(commit.message).trailers.Permissions ?? "{}") as Record<string, string>,
    ),
  );
  const entries = [...(await listTree(backup.objects, commit.tree))];
  return new Map(
    entries.map(([path, entry]) => [
      path,
      { path, ...entry, permissions: parseInt(permissions.get(path) ?? "600", 8) },
    ]),
  );
}

export const ignoredIn = async (backup: Repo, state: State): Promise<IgnoredFiles | undefined> =>
  state.ignoredFiles ?? readIgnored(backup, state.details.ignored);

/** Resolves to nothing where there is no backup. */
export function withIgnoredStore<T>(repo: Repo, job: (backup: Repo) => Promise<T>): Promise<T | undefined> {
  const folder = backupFolderOf(repo);
  return folder === undefined ? Promise.resolve(undefined) : withBareRepo(repo, folder, job);
}

/** The bytes of an ignored file in a snapshot, if the backup has them. */
export function readIgnoredFile(repo: Repo, state: State, path: string): Promise<Buffer | undefined> {
  return withIgnoredStore(repo, async (backup) => {
    const file = (await ignoredIn(backup, state))?.get(path);
    return file && backup.objects.content(file.oid);
  });
}
