import { CheckpointError, usageError } from "../errors.js";
import { blobId, Mode } from "../git/objects.js";
import { readHead } from "../git/refs.js";
import { worktreePath, type Repo } from "../git/repo.js";
import { ancestorsOf } from "../os/paths.js";
import { Disk } from "../snapshots/capture/disk.js";
import { IN_MEMORY_LIMIT } from "../snapshots/capture/hashing.js";
import { isBinary } from "../snapshots/files/bytes.js";
import { noSuchFile } from "../snapshots/files/skip-reasons.js";
import type { State } from "../snapshots/files/state.js";
import { View } from "../snapshots/files/view.js";
import { newId } from "../snapshots/format/ids.js";
import { snapshotMessage } from "../snapshots/format/snapshot.js";
import { movesBetween } from "../snapshots/git-moves.js";
import { isNestedRepository, openNested } from "../snapshots/nested.js";
import { withPreview } from "../snapshots/recorder.js";
import { blameEarly, LineOrigins } from "../snapshots/timeline/line-origins.js";
import { pointOf, resolvePoint } from "../snapshots/timeline/points.js";
import { allTimelines, findTimeline, type Timeline } from "../snapshots/timeline/timeline.js";
import { once } from "../text/schemas.js";
import { count } from "../text/words.js";
import type { BlamedFile, BlamedLine } from "../turns/authorship/blame-commits.js";
import type { LineAuthor } from "../turns/blame.js";
import { action, type Input } from "./action.js";
import { A_POINT, argument, flag, required, text } from "./fields.js";

const FIELDS = {
  path: required(argument("path", "The file")),
  point: argument("point", `${A_POINT}. Default: the file now`),
  lines: text("Only these lines, such as 10,20 or 10,+5", { short: "L", value: "from,to" }),
  ignoreWhitespace: flag("Pass over changes to white space and line endings", { short: "w" }),
};

type BlameInput = Input<typeof FIELDS>;

export interface BlameLine extends LineAuthor {
  line: number;
  text: string;
}

export interface BlameResult {
  /** From the top of the worktree. */
  path: string;
  lines: BlameLine[];
}

/** The line numbers that `-L` names. As in git, a missing end is the file's. */
function numbersIn(range: string | undefined, path: string, length: number): number[] {
  const [whole, start, plus, end] = /^(\d*)(?:,(\+?)(\d*))?$/.exec(range?.replaceAll(" ", "") ?? ",") ?? [];
  const from = Number(start || 1);
  const to = end ? Number(end) + (plus ? from - 1 : 0) : Infinity;
  if (!whole || from < 1 || to < from || (plus && !end))
    throw usageError(`"${range}" is not a range of lines`, "write the first and the last, such as -L 10,20");
  if (start && from > length)
    throw usageError(`${path} has only ${count(length, "line")}`, "name a line within it");
  return Array.from({ length: Math.min(to, length) - from + 1 }, (_, at) => from + at);
}

/** `name` stands for the state in an error. */
async function textLinesOf(repo: Repo, state: State, name: string, path: string): Promise<string[]> {
  const view = new View(repo, state);
  const file = await view.at(path);
  if (file.isIgnored || (file.is === "saved" && (file.inTree === undefined || file.owner !== view))) {
    const hint =
      "blame covers the files that snapshots hold; for an earlier version in a submodule, run it from inside";
    throw new CheckpointError("unknown-path", `${path} is ignored, or left out of snapshots`, hint);
  }
  if (file.is !== "saved" || file.mode === Mode.submodule) throw await noSuchFile(view, name, path);
  const bytes = await repo.objects.content(file.inTree!);
  if (isBinary(bytes))
    throw new CheckpointError(
      "binary-file",
      `${path} is not a text file`,
      "see which snapshots changed it with `git checkpoint log -- <path>`",
    );
  const lines = bytes.toString().split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines.map((line, at) => (at === 0 ? line.replace(/^\ufeff/, "") : line));
}

export async function blameFile(
  file: BlamedFile,
  input: Pick<BlameInput, "lines" | "ignoreWhitespace">,
): Promise<BlamedLine[]> {
  const { timeline, point, path } = file;
  const { repo } = timeline;
  const texts = await textLinesOf(repo, point, point.id ?? "the working tree", path);
  const numbers = numbersIn(input.lines, path, texts.length);
  repo.progress("Following the lines back");
  const timelines = once(() => allTimelines(repo));
  const origins = new LineOrigins(timeline, input.ignoreWhitespace, timelines, file.early);
  const [written, withAuthors] = await Promise.all([
    origins.find({ commit: point.commit, path }, numbers),
    // It is loaded while git works.
    new Promise(setImmediate).then(async () =>
      (await import("../turns/authorship/blame-commits.js")).openAuthors(file, timelines),
    ),
  ]);
  return withAuthors(numbers.map((line, at) => ({ line, text: texts[line - 1]!, written: written[at]! })));
}

async function isAsSaved(repo: Repo, tree: string, path: string): Promise<boolean> {
  const disk = new Disk(repo.root);
  const stats = disk.peek(path);
  if (typeof stats !== "object" || !stats.isFile() || stats.size > IN_MEMORY_LIMIT) return false;
  return blobId(repo.hash, disk.read(path, stats)) === (await repo.objects.fileAt(tree, path))?.oid;
}

/** Runs `job` on a file at a point, or as it is now. One in a nested repository is followed in there. */
export async function withBlamedFile<T>(
  real: Repo,
  input: Pick<BlameInput, "path" | "point" | "lines" | "ignoreWhitespace">,
  job: (file: BlamedFile, shownPath: string) => Promise<T>,
): Promise<T> {
  const shownPath = worktreePath(real, input.path);
  const folder = ancestorsOf(shownPath).findLast((above) => isNestedRepository(real, above));
  const inner = folder && input.point === undefined ? await openNested(real, folder) : undefined;
  const path = inner ? shownPath.slice(folder!.length + 1) : shownPath;
  const timeline = await findTimeline(inner ?? real);
  const early =
    input.lines === undefined ? await blameEarly(timeline, path, input.ignoreWhitespace) : undefined;
  return withVersion(timeline, path, input, (file) => job({ ...file, early }, shownPath)).finally(
    () => early?.origins,
  );
}

async function withVersion<T>(
  timeline: Timeline,
  path: string,
  input: Pick<BlameInput, "point">,
  job: (file: BlamedFile) => Promise<T>,
): Promise<T> {
  const { repo: real, tip } = timeline;
  if (input.point !== undefined) {
    const point = await resolvePoint(
      timeline,
      input.point,
      "one path comes first: `git checkpoint blame <path> [<point>]`",
    );
    return job({ timeline, point, path });
  }
  if (tip && (await isAsSaved(real, tip.tree, path)))
    return job({
      timeline,
      point: { ...(await pointOf(real, tip)), head: (await readHead(real)).commit },
      path,
    });
  // Git blames commits, so the files become a snapshot that exists only in a temporary folder.
  return withPreview(real, async (preview) => {
    const { repo, writer } = preview;
    const working = await preview.capture();
    const { tree, head, branch } = working;
    const label = {
      id: newId(),
      kind: "manual",
      message: "",
      name: null,
      session: null,
      head,
      branch,
    } as const;
    const previous = await preview.previous();
    const moves = previous && (await movesBetween(repo, previous.state, working, preview.calls.state.open));
    const commit = writer.addCommit({
      tree,
      parents: tip ? [tip.commit] : [],
      message: snapshotMessage({ ...label, hasEvidence: true, moves, previous: tip?.id, details: undefined }),
    });
    await writer.flush();
    return job({ timeline: { ...timeline, repo }, point: { ...working, commit }, path });
  });
}

/** Who last changed each line of a file, through renames, commits and undos. */
export const blame = action(FIELDS, (repo, input): Promise<BlameResult> =>
  withBlamedFile(repo, input, async (file, path) => ({
    path,
    lines: (await blameFile(file, input)).map(({ line, text, author }) => ({ line, text, ...author })),
  })),
);
