// What the page's review reads and writes.
import { CheckpointError, usageError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { asContent, type FileVersions } from "../../snapshots/files/content.js";
import { readDetails } from "../../snapshots/files/state.js";
import { unshownChanges, withStatus } from "../../snapshots/files/summary.js";
import { filesElsewhere } from "../../snapshots/format/activity.js";
import { newId } from "../../snapshots/format/ids.js";
import { HunkIds } from "../../snapshots/patch/hunk-ids.js";
import { groupsOf } from "../../snapshots/patch/hunk-text.js";
import { netChanges } from "../../snapshots/patch/patch.js";
import { withRecorder } from "../../snapshots/recorder.js";
import { openWorktrees } from "../../snapshots/timeline/worktrees.js";
import { withLinked } from "../../snapshots/worktree-at.js";
import { firstLine, shorten } from "../../text/words.js";
import { agentsIn } from "../../turns/at-work.js";
import { elsewhereOf, turnInfo, type StepInfo } from "../../turns/describe.js";
import { commentsFile, LONGEST_COMMENT, readComments, type Comment } from "../../turns/review/comments.js";
import { asOneDiff, type JoinedChange } from "../../turns/review/one-diff.js";
import { Reviewing, type TurnUnderReview } from "../../turns/review/reviewing.js";
import { action } from "../action.js";
import { amount, flag, required, text, texts } from "../fields.js";

export interface UnreviewedTurn {
  /** That of its prompt. */
  id: string;
  agent: string | null;
  prompt: string | null;
  time: string;
  hunks: number;
  open: number;
}

export interface UnreviewedWork {
  folder: string;
  /** Newest first. */
  turns: UnreviewedTurn[];
  /** There are older ones. */
  hasMore: boolean;
  /** The turns that have been reviewed or picked, and not committed. Oldest first. */
  kept: string[];
}

const LISTED_TURNS = 20;
/** The texts of this many files are sent at once. */
const FILES_AT_ONCE = 25;

async function unreviewedIn(repo: Repo): Promise<UnreviewedWork> {
  const turns: UnreviewedTurn[] = [];
  const reviewing = await Reviewing.open(repo);
  for await (const { turn, files, states } of reviewing.unreviewed()) {
    if (turns.length === LISTED_TURNS) return { folder: repo.root, turns, hasMore: true, kept: [] };
    const { agent, prompt, time } = await turnInfo(repo, turn);
    const groups = files.flatMap(groupsOf);
    const open = groups.filter((hunks) => hunks.some((hunk) => states.get(hunk) === "open")).length;
    turns.push({
      id: turn.id,
      agent,
      prompt: prompt && shorten(firstLine(prompt), 200),
      time,
      hunks: groups.length,
      open,
    });
  }
  const kept = (await reviewing.keptTurns()).filter((id) => !turns.some((turn) => turn.id === id));
  return { folder: repo.root, turns, hasMore: false, kept };
}

/** For each worktree, the turns with hunks that have been neither kept nor dropped. */
export const unreviewed = action({}, async (repo): Promise<UnreviewedWork[]> => {
  const all: UnreviewedWork[] = [];
  for (const { root } of openWorktrees(repo))
    all.push(await (root === repo.root ? unreviewedIn(repo) : withLinked(repo, root, unreviewedIn)));
  return all;
});

const TURNS = required(texts("Oldest first, by the ids of their prompts"));

async function readTurns(reviewing: Reviewing, ids: readonly string[]): Promise<TurnUnderReview[]> {
  const turns: TurnUnderReview[] = [];
  for (const id of ids) {
    const turn = await reviewing.history.turn(id);
    if (!turn)
      throw new CheckpointError("no-turn", `this worktree has no turn ${id}`, "pick one from the list");
    turns.push(await reviewing.read(turn));
  }
  return turns;
}

export interface ReviewFile extends Pick<JoinedChange, "path" | "hunks" | "reversed" | "isUncertain"> {
  /** Missing for a file that is not on this page. */
  versions: FileVersions | undefined;
}

export interface TurnsUnderReview {
  turns: (StepInfo & { turn: string; reply: string | null; isRunning: boolean })[];
  files: ReviewFile[];
  filesPerPage: number;
  comments: Comment[];
  /** The changes that have no hunks, in words. */
  unshown: string[];
}

function shownVersions({ path, oldPath, before, after, texts }: JoinedChange): FileVersions {
  const [was, is] = [before, after].map((file) => (file.is === "saved" ? file.mode.toString(8) : undefined));
  const omitted = before.isIgnored || after.isIgnored ? "ignored" : "binary";
  const [old, now] = texts?.map(asContent) ?? [];
  return {
    path,
    status: !was ? "added" : is ? "modified" : "deleted",
    ...(oldPath !== path && { renamedFrom: oldPath }),
    before: old ?? { omitted },
    after: now ?? { omitted },
    modeChange: was && is && was !== is ? `${was} → ${is}` : null,
  };
}

/** Some turns of this worktree as one diff, with the state of each hunk. */
export const review = action(
  { turns: TURNS, page: amount("Counted from 0") },
  async (repo, input): Promise<TurnsUnderReview> => {
    const reviewing = await Reviewing.open(repo);
    const { history } = reviewing;
    const turns = await readTurns(reviewing, input.turns);
    const changes = await asOneDiff(new HunkIds(history.timeline), turns);
    const running = new Set(agentsIn(repo).flatMap(({ running, turn }) => (running ? turn : [])));
    const patches = await Promise.all(turns.map(({ turn }) => history.changesOf(turn)));
    return {
      turns: await Promise.all(
        turns.map(async ({ turn }) => ({
          ...(await turnInfo(repo, turn)),
          turn: turn.id,
          reply: (await readDetails(repo, turn.end?.details)).reply ?? null,
          isRunning: running.has(turn.id),
        })),
      ),
      files: changes.map((change, at) => {
        const { path, hunks, reversed, isUncertain } = change;
        const isOnPage = Math.floor(at / FILES_AT_ONCE) === (input.page ?? 0);
        return { path, hunks, reversed, isUncertain, versions: isOnPage ? shownVersions(change) : undefined };
      }),
      filesPerPage: FILES_AT_ONCE,
      comments: readComments(repo).filter(({ turn }) => input.turns.includes(turn)),
      unshown: [
        ...unshownChanges(netChanges(patches.flat())).unsaved.map(
          (file) => `${withStatus(file)}, which no snapshot holds`,
        ),
        ...turns
          .flatMap(({ turn }) => filesElsewhere(elsewhereOf(turn)))
          .map((file) => `${file}, outside this worktree`),
      ],
    };
  },
);

export const keepHunks = action(
  { turns: TURNS, keys: texts("Default: all that are open"), reopen: flag("Puts them up for review again") },
  async (repo, input): Promise<void> => {
    const reviewing = await Reviewing.open(repo);
    for (const turn of await readTurns(reviewing, input.turns))
      reviewing.mark(turn, input.keys, !input.reopen);
  },
);

export const addComment = action(
  {
    turn: required(text("The latest turn that is shown with the file")),
    path: required(text("From the top of the worktree")),
    line: required(amount("In the file as that turn left it", {}, 1)),
    quote: required(text("The line as it is shown")),
    isOnRemoved: flag("The line was removed, just before `line`"),
    text: required(text("For the agent")),
  },
  (repo, { turn: id, path, line, quote, isOnRemoved, text: typed }): Promise<void> =>
    withRecorder(repo, async () => {
      if (!typed.trim() || typed.length > LONGEST_COMMENT)
        throw usageError(
          `a comment has 1 to ${LONGEST_COMMENT} characters`,
          "write a longer text in the prompt itself",
        );
      const { turn, files } = (await readTurns(await Reviewing.open(repo), [id]))[0]!;
      const { agent = "", conversation } = turn.first;
      const after = files.findLast((file) => file.path === path)?.after;
      const blob = after?.is === "saved" && !after.isIgnored ? after.oid : undefined;
      const place = { path, line, blob, quote: shorten(quote, 200), isOnRemoved };
      const comment = {
        id: newId(),
        turn: turn.id,
        agent,
        conversation,
        ...place,
        text: typed.trim(),
        time: new Date().toISOString(),
      };
      commentsFile.write(repo, [...readComments(repo), comment]);
    }),
);

export const deleteComment = action({ id: required(text("A comment's")) }, (repo, input): Promise<void> =>
  withRecorder(repo, () =>
    Promise.resolve(
      commentsFile.write(
        repo,
        readComments(repo).filter(({ id }) => id !== input.id),
      ),
    ),
  ),
);
