// Gives an author to the lines that the snapshots leave to a commit, or no longer know.
import { blameLines, type FileVersion, type Origin } from "../../git/blame.js";
import type { CommitId } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import type { State } from "../../snapshots/files/state.js";
import type { EarlyBlame, Written } from "../../snapshots/timeline/line-origins.js";
import type { Timeline } from "../../snapshots/timeline/timeline.js";
import { groupBy, remembered } from "../../text/maps.js";
import { authorsOfLines, commitAuthor, type LineAuthor } from "../blame.js";
import { History } from "../history.js";
import { Authorship, type KnownTurn } from "./authorship.js";
import { cameWithCommit } from "./from-snapshots.js";
import { OUTSIDE } from "./record.js";

export interface BlamedFile {
  timeline: Timeline;
  /** Without an id, it is the files now. */
  point: State & { id?: string; commit: CommitId };
  path: string;
  early?: EarlyBlame | undefined;
}

export interface BlamedLine {
  /** In the version that is being blamed. */
  line: number;
  text: string;
  written: Written;
  author: LineAuthor;
}

/** For each line, the ordinary commit that added it, if one has. `head` is what `version` lies on. */
export async function committedOrigins(
  repo: Repo,
  version: FileVersion,
  head: CommitId | null,
  lines: readonly number[],
): Promise<(Origin | undefined)[]> {
  if (head === null || !(await repo.objects.commit(head))) return lines.map(() => undefined);
  const origins = await blameLines(repo, version, lines, {
    parents: version.commit === head ? undefined : [head],
  });
  return origins.map((origin) =>
    origin.commit === version.commit && version.commit !== head ? undefined : origin,
  );
}

async function withCommitAuthors(
  authorship: Authorship,
  version: FileVersion,
  head: CommitId | null,
  lines: readonly BlamedLine[],
): Promise<LineAuthor[]> {
  const { repo } = authorship;
  const hasMovedHead = new Map<string, Promise<boolean>>();
  const isDoubtful = async ({ written, author }: BlamedLine): Promise<boolean> =>
    written.snapshot !== undefined &&
    ((author.coarse && author.author !== "agent") ||
      remembered(hasMovedHead, written.commit.oid, () => cameWithCommit(repo, written)));
  const doubts = await Promise.all(lines.map(isDoubtful));
  const doubtful = lines.filter((_, at) => doubts[at]);
  const found = await committedOrigins(
    repo,
    version,
    head,
    doubtful.map(({ line }) => line),
  );
  const origins = new Map<BlamedLine, Origin | undefined>([
    ...lines
      .filter(({ written }) => !written.snapshot)
      .map((blamed) => [blamed, { ...blamed.written, commit: blamed.written.commit.oid }] as const),
    ...doubtful.map((blamed, at) => [blamed, found[at]] as const),
  ]);
  const committed = lines.filter((blamed) => origins.get(blamed));
  if (committed.length === 0) return lines.map(({ author }) => author);

  const turns = new Map<string, Promise<KnownTurn | undefined>>();
  const authors = new Map<BlamedLine, LineAuthor>();
  const describe = async (own: BlamedLine[]): Promise<void> => {
    const { commit: oid, path } = origins.get(own[0]!)!;
    const commit = own[0]!.written.snapshot ? (await repo.objects.commit(oid))! : own[0]!.written.commit;
    const known = await authorship.ofLines(
      commit,
      path,
      own.map((blamed) => ({ line: origins.get(blamed)!.line, text: blamed.text })),
    );
    for (const blamed of own) {
      const author = known.get(origins.get(blamed)!.line);
      const turn =
        author === undefined || author === OUTSIDE
          ? undefined
          : await remembered(turns, author, () => authorship.turnOf(author));
      if (turn && (turn.id === null || turn.id !== blamed.author.turn || blamed.author.author !== "agent")) {
        const { agent, model, prompt = null, id, time } = turn;
        authors.set(blamed, {
          author: "agent",
          id: oid,
          agent,
          model,
          prompt,
          turn: id,
          time,
          coarse: false,
        });
      } else if (author === OUTSIDE && blamed.author.author !== "outside")
        authors.set(blamed, commitAuthor(commit));
    }
  };
  await Promise.all(
    [
      ...groupBy(
        committed,
        (blamed) => `${origins.get(blamed)!.commit} ${origins.get(blamed)!.path}`,
      ).values(),
    ].map(describe),
  );
  return lines.map((blamed) => authors.get(blamed) ?? blamed.author);
}

type Traced = Omit<BlamedLine, "author">;

/** Resolves to a function that gives each line of the file its author. */
export async function openAuthors(
  { timeline, point, path }: BlamedFile,
  timelines: () => Promise<Timeline[]>,
): Promise<(traced: Traced[]) => Promise<BlamedLine[]>> {
  const [history, authorship] = await Promise.all([
    History.read(timeline, { working: point.id ? undefined : point }),
    Authorship.open(timeline.repo, timelines).then(async (opened) => (await opened.prepare(path), opened)),
  ]);
  return async (traced) => {
    const written = traced.map((line) => line.written);
    const saved = await authorsOfLines(history, timeline, written, point.id ? undefined : point.commit);
    const lines = traced.map((line, at) => ({ ...line, author: saved[at]! }));
    const authors = await withCommitAuthors(authorship, { commit: point.commit, path }, point.head, lines);
    return lines.map((line, at) => ({ ...line, author: authors[at]! }));
  };
}
