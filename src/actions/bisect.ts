import { CheckpointError, usageError } from "../errors.js";
import { worktreePath, type Repo } from "../git/repo.js";
import { pathsOf } from "../os/paths.js";
import { Bisection, type Trial } from "../snapshots/bisect/bisection.js";
import { candidatesBetween } from "../snapshots/bisect/candidates.js";
import { LocalFiles } from "../snapshots/bisect/local-files.js";
import { withScratchWorktree } from "../snapshots/bisect/scratch-worktree.js";
import { Disk } from "../snapshots/capture/disk.js";
import { changesOf } from "../snapshots/files/diff.js";
import { renderPatch } from "../snapshots/files/render.js";
import { describeWithRenames, shownChanges, type FileChange } from "../snapshots/files/summary.js";
import { resolvePoint } from "../snapshots/timeline/points.js";
import { findTimeline } from "../snapshots/timeline/timeline.js";
import { authorOfChange, type ChangeAuthor } from "../turns/culprit.js";
import { repositoryAction } from "./action.js";
import { internal, PATCH_STYLE, text, texts } from "./fields.js";
import { pointOrPresent } from "./present.js";

const FIELDS = {
  good: text("A point at which the command passes. Default: a recent one, searched for from now back", {
    value: "point",
  }),
  bad: text("A point at which it fails. Default: the files now", { value: "point" }),
  copy: texts("Also copy this ignored file or folder, such as a build product", { value: "path" }),
  ...PATCH_STYLE,
  words: texts("The command to run", { value: "command", place: "rest" }),
  onTrial: internal<(trial: Trial) => void>("Told the result of each run"),
};

export interface BisectResult extends ChangeAuthor {
  /** The first snapshot at which the command fails. */
  id: string;
  time: string;
  message: string;
  changes: FileChange[];
  patch: Buffer;
  /** The end of what the command printed there. */
  output: string;
  /** How many points the command was run at. */
  tried: number;
  /** The range that was searched: from a point at which the command passes, to the bad end. */
  searched: { from: string; to: string };
}

function pathToCopy(repo: Repo, typed: string): string {
  const path = worktreePath(repo, typed);
  if (path !== "" && new Disk(repo.root).peek(path)) return path;
  throw usageError(
    `--copy cannot take ${typed}`,
    "name an ignored file or folder that exists in the project",
  );
}

/** Finds the first snapshot at which a command fails. It runs in a temporary worktree. */
export const bisect = repositoryAction(FIELDS, async (repo, input): Promise<BisectResult> => {
  const { words = [] } = input;
  if (!words[0])
    throw usageError("bisect needs a command after --", "for example: git checkpoint bisect -- npm test");
  const named = (input.copy ?? []).map((typed) => pathToCopy(repo, typed));
  const good =
    input.good === undefined ? undefined : await resolvePoint(await findTimeline(repo), input.good);
  const bad = await pointOrPresent(repo, input.bad, "Before bisect", input);
  const candidates = await candidatesBetween(repo, good, bad);
  if (candidates.length < 2)
    throw new CheckpointError(
      "nothing-to-bisect",
      `no snapshot ${good ? `between ${good.id} and` : "up to"} ${bad.id} changed a file`,
      "name an earlier point with --good; to search commits, use `git bisect`",
    );

  const local = await LocalFiles.list(repo, bad, named);
  const { snapshot, output, tried, searched, ...found } = await withScratchWorktree(
    repo,
    bad,
    local,
    async (scratch) => {
      const bisection = new Bisection(repo, scratch, candidates, words, input.onTrial);
      return { ...(await bisection.find(good !== undefined)), tried: bisection.trials.size };
    },
  );
  const changes = shownChanges(await changesOf(repo, snapshot));
  const paths = pathsOf(changes);
  const { id, time, message } = snapshot;
  return {
    id,
    time,
    message,
    ...(await authorOfChange(await findTimeline(repo), snapshot, paths, found.good)),
    changes: await describeWithRenames(repo, changes),
    patch: await renderPatch(repo, changes, input),
    output,
    tried,
    searched,
  };
});
