// While an operation changes files, one small file says so. If it is still there afterwards, the operation was cut short.
import * as v from "valibot";
import type { Repo } from "../../git/repo.js";
import { describeDamage, sideFile, type ContentOf } from "../../git/side-file.js";
import { timelineLock } from "../../git/side-paths.js";
import { isHeld } from "../../os/lock.js";
import { someText } from "../../text/schemas.js";
import { snapshotIdSchema } from "../format/ids.js";

export const unfinishedFile = sideFile({
  name: "unfinished.json",
  home: "worktree",
  holds: "the record of an operation that was cut short",
  ifDamaged: {
    report:
      "files may be half changed; `git checkpoint log` shows the safety snapshot from before the operation",
  },
  schema: () =>
    v.object({
      kind: someText(),
      safety: snapshotIdSchema(),
      scope: v.string(),
      /** The arguments of a command that completes the operation. */
      finish: someText(),
    }),
  writing: { durable: true },
});

export type Unfinished = ContentOf<typeof unfinishedFile>;

/** Nothing if the record is damaged, so that no command acts on it. `describeUnfinished` reports that. */
export function unfinishedOperation(repo: Repo): Unfinished | undefined {
  const record = unfinishedFile.load(repo);
  return record.state === "valid" ? record.value : undefined;
}

/** Also true if the record is damaged: the operation's safety snapshot is needed all the same. */
export const hasUnfinishedOperation = (repo: Repo): boolean => unfinishedFile.load(repo).state !== "absent";

export function waysOut(operation: Unfinished): string {
  return `finish it with \`git checkpoint ${operation.finish}\`, reverse it with \`git checkpoint undo\`, or accept the files as they are with \`git checkpoint save -m <text>\``;
}

/** Says nothing while the operation's own process is still at work. */
export function describeUnfinished(repo: Repo): [problem: string, hint: string] | undefined {
  if (!hasUnfinishedOperation(repo) || isHeld(timelineLock(repo))) return undefined;
  const record = unfinishedFile.load(repo);
  if (record.state === "absent") return undefined;
  if (record.state !== "valid")
    return [
      `${describeDamage(unfinishedFile, repo)}, and files may be half changed`,
      `find the safety snapshot with \`git checkpoint log\` and roll back to it, or accept the files as they are with \`git checkpoint save -m <text>\``,
    ];
  const operation = record.value;
  return [
    `an earlier ${operation.kind} is unfinished; the files from before it are in snapshot ${operation.safety}`,
    waysOut(operation),
  ];
}
