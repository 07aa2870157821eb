// A snapshot without the trailer `Ignore-Rules` does not record a `.gitignore` that ignored itself. A file that such a
// rule hid looks new once the rule is gone, and only its age gives it away.
import { worktreeTime } from "../../git/file-clock.js";
import { spellingKey } from "../../os/names.js";
import { nameOf } from "../../os/paths.js";
import { Disk } from "../capture/disk.js";
import type { FileState, View } from "../files/view.js";

/** The content and name of each file that one state has and the other lacks. */
const movable = new WeakMap<View, Promise<Set<string>>>();

export async function mayHaveBeenHidden(
  path: string,
  file: FileState,
  then: View,
  now: View,
): Promise<boolean> {
  const { repo, state } = then;
  const { unsureBeforeMs } = state;
  // A snapshot from the future shows that the clock has been set back, so its time says nothing about any file.
  if (unsureBeforeMs === undefined || unsureBeforeMs > Math.max(Date.now(), worktreeTime(repo))) return false;
  const stats = new Disk(repo.root).peek(path);
  if (typeof stats !== "object" || stats.ctimeMs >= unsureBeforeMs) return false;
  // A file in a renamed folder is old too.
  const keyOf = (oid: string | undefined, at: string): string => `${oid} ${spellingKey(nameOf(at))}`;
  if (!movable.has(then))
    movable.set(
      then,
      repo.objects
        .diff(now.state.tree, state.tree)
        .then((changes) => new Set(changes.map((change) => keyOf(change.after?.oid, change.path)))),
    );
  return !(file.is === "saved" && (await movable.get(then)!).has(keyOf(file.inTree, path)));
}
