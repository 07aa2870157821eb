import { CheckpointError } from "../../errors.js";
import { isRepository } from "../../git/places.js";
import type { Repo } from "../../git/repo.js";
import { pathsOf } from "../../os/paths.js";
import { groupBy } from "../../text/maps.js";
import { firstLine, shorten, some } from "../../text/words.js";
import type { Details, Skipped } from "../format/details.js";
import { isPrecious } from "../ignored/names.js";
import { NO_LONGER_COPIED, type IgnoredSet } from "../ignored/store.js";
import { mainFileOf } from "./databases.js";
import type { State } from "./state.js";
import type { View } from "./view.js";

const EXPLANATIONS = new Map(
  Object.entries({
    "too-large":
      "over the size limit, checkpoint.maxFileSize, or among the largest of more than checkpoint.maxUntrackedSize",
    "too-many-files":
      "an untracked folder with more files than checkpoint.maxFolderFiles, or among the fullest of more than checkpoint.maxUntrackedFiles",
    unreadable: "unreadable",
    "special-file": "neither a file nor a link",
    "nested-repository": "a nested repository, whose files are not in this snapshot",
    submodule: "a submodule, whose files are not in this snapshot",
    "repository-gone":
      "a repository that is gone; if it was moved, move it back; else `git checkpoint recover` with its path brings it back, or for a submodule `git submodule update --init`",
    database:
      "a database or an ignored binary file, which may be in use; naming it, or --ignored, puts it back",
    "database-changing": "a database that kept changing, so that it was not copied then",
    "beyond-backup": "ignored, and beyond the backup's limits on size and number",
    built: "ignored dependencies or build products, which are not saved",
    [NO_LONGER_COPIED]: "ignored when that snapshot was taken",
    "ignored-remade": "ignored, and made anew since; naming it, or --ignored, puts back the earlier one",
    "ignored-new": "new, and ignored or outside a project; those are never removed",
    "ignored-differs": "an ignored file that differs; naming it, or --ignored, puts it back",
    "ignored-conflict":
      "ignored or outside a project, and changed again since; --ignored puts it back as it was",
    "not-in-backup": "an ignored file of which the backup has no copy",
    "ignored-kept": "an ignored file; those are never removed",
    conflict: "in conflict, and cannot hold conflict markers",
    "not-tracked": "ignored by git",
    "other-repository": "in a repository of its own; commit it there",
    gone: "some or all of that change is no longer in the file",
    "nested-move": "changed by a pull or a switch in its own repository; naming it, or --head, takes it back",
    "not-covered": "outside the project and never saved, so it cannot be brought back",
    "agents-own": "the agent's own plan, memory or settings; naming it takes it back",
    "copy-gone": "its copy has expired",
    "folder-gone":
      "a folder with snapshots of its own; `git checkpoint recover` with its path brings it back",
    "not-named": "in a folder where only the files that a call names are saved",
    excluded: "matched by checkpoint.exclude",
    pruned: "pruned from that snapshot",
    ignored: "ignored when that snapshot was taken",
    older: "older than that snapshot, which does not say whether it was ignored then",
    unscanned: "changed around then, and that snapshot looked only at the edited files",
    sparse: "outside the sparse checkout",
    "in-the-way": "something that is not being restored is in its way",
    "unsafe-path": "not a safe path to write, or a name that this system reserves",
    "same-name":
      "this volume takes it for another file, whose name differs only by letter case or Unicode form",
  }),
);

/** The reasons to leave a file that `--ignored` overrides. */
export const ON_REQUEST = ["database", "ignored-conflict", "ignored-differs", "ignored-remade"];

/** A folder of repositories is there for their files, so it does not call them skipped. */
export const skippedAt = (repo: Repo, { skipped, nested }: Details): Skipped[] =>
  isRepository(repo) ? skipped : skipped.filter(({ path }) => !pathsOf(nested).includes(path));

/** One line for each reason. */
export function explainSkipped(skipped: readonly Skipped[]): string[] {
  const explain = ({ reason, call, branch }: Skipped): string =>
    reason === "uncertain"
      ? `changed during ${call ? `the call \`${shorten(firstLine(call), 60)}\`` : "the turn"}, but it may be someone else's work`
      : reason === "other-branch"
        ? `changed on branch ${branch}, which is not checked out`
        : (EXPLANATIONS.get(reason) ?? reason);
  return [...groupBy(skipped, explain)].map(
    ([explanation, files]) => `${some(pathsOf(files))} (${explanation})`,
  );
}

/** The ignored files that are worth a warning when they are not saved: those that were, and likely secrets and databases. */
function unsavedIgnored(set: IgnoredSet | undefined, earlier: IgnoredSet | undefined): Skipped[] {
  return [...(set?.passedOver ?? [])]
    .filter(
      ([path, reason]) =>
        earlier?.passedOver?.get(path) !== reason && !["built", NO_LONGER_COPIED].includes(reason),
    )
    .filter(([path]) => path === mainFileOf(path) && (earlier?.files.has(path) || isPrecious(path)))
    .map(([path, reason]) => ({ path, reason }));
}

/** Warns of what the previous snapshot did not skip too, so that each path is mentioned once. */
export async function warnOfNewSkips(
  repo: Repo,
  { details, ignoredSet }: State,
  previous: View | undefined,
): Promise<void> {
  const known = new Set(pathsOf(details.nested));
  const fresh = [
    ...details.skipped.filter(
      ({ path, reason }) => !known.has(path) && previous?.skipped.get(path)?.reason !== reason,
    ),
    ...unsavedIgnored(ignoredSet, await previous?.ignoredSet()),
  ].filter(({ reason }) => reason !== "excluded" && reason !== "database-changing");
  for (const line of explainSkipped(fresh)) repo.warn(`not saved: ${line}`);
}

/** The error for a path at which a point has no saved file. `name` stands for the point. */
export async function noSuchFile(view: View, name: string, path: string): Promise<CheckpointError> {
  const file = await view.at(path);
  const isFolder = file.is === "saved" || (await view.repo.objects.entryAt(view.state.tree, path));
  const message =
    file.is === "unknown"
      ? `${name} skipped ${explainSkipped([file]).join()}`
      : isFolder
        ? `${path || "."} is a folder`
        : `${name} has no file ${path}`;
  return new CheckpointError(
    "unknown-path",
    message,
    "see which snapshots changed it with `git checkpoint log -- <path>`",
  );
}
