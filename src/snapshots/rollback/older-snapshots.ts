// A snapshot without the trailer `Ignore-Rules` does not record a `.gitignore` that ignored itself. A file that such a
// rule hid looks new once the rule is gone, and only its age gives it away.
import { worktreeTime } from "../../git/file-clock.js";
import { spellingKey } from "../../os/names.js";
import { nameOf } from "../../os/paths.js";
import { remembered } from "../../text/maps.js";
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
  const find = async (): Promise<Set<string>> =>
    new Set(
      (await repo.objects.diff(now.state.tree, state.tree)).map(({ path: at, after }) =>
        keyOf(after?.oid, at),
      ),
    );
  return !(file.is === "saved" && (await remembered(movable, then, find)).has(keyOf(file.inTree, path)));
}
