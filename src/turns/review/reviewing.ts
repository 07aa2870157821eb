// Which hunks the user has still to look at in one worktree.
import * as v from "valibot";
import { readHead, type Head } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { sideFile, type ContentOf } from "../../git/side-file.js";
import { pathsOf } from "../../os/paths.js";
import { stateOfCommit } from "../../snapshots/files/state.js";
import { View } from "../../snapshots/files/view.js";
import type { TurnId } from "../../snapshots/format/ids.js";
import { groupsOf } from "../../snapshots/patch/hunk-text.js";
import type { Hunk, SplitChange } from "../../snapshots/patch/hunks.js";
import { laterIn, presenceIn, type Presence } from "../../snapshots/patch/presence.js";
import { findTimeline } from "../../snapshots/timeline/timeline.js";
import { once, textList } from "../../text/schemas.js";
import { turnsSinceClean, type LocalTurn } from "../commit/candidates.js";
import { overtakenHunks } from "../commit/overtaken.js";
import { callsThatMayRunUs } from "../conversation.js";
import { History, type Turn } from "../history.js";
import { Standing } from "../standing.js";

export const reviewedFile = sideFile({
  name: "reviewed.json",
  home: "worktree",
  holds: "the hunks that you have kept",
  ifDamaged: { report: "they come up for review again" },
  schema: () =>
    v.record(
      v.string(),
      v.object({
        /** The keys of a turn's hunks. */
        kept: textList(),
        /** Set if those are all of them: the turn's latest snapshot then. */
        through: v.optional(v.string()),
      }),
    ),
});

/** `gone` was taken out by an edit, and `dropped` by a command. */
export type HunkState = "open" | "kept" | "dropped" | "gone" | "committed";

export interface TurnUnderReview {
  turn: Turn;
  files: SplitChange[];
  states: Map<Hunk, HunkState>;
  /** The hunks whose lines have been edited since. */
  changed: Set<Hunk>;
}

export class Reviewing {
  private readonly standing: Standing;
  private readonly marks: ContentOf<typeof reviewedFile>;

  private constructor(
    readonly history: History,
    private readonly head: Head,
  ) {
    this.standing = new Standing(history);
    this.marks = reviewedFile.read(history.repo) ?? {};
  }

  /** It goes by the snapshots alone, and does not look at the files. */
  static async open(repo: Repo): Promise<Reviewing> {
    return new Reviewing(await History.read(await findTimeline(repo)), await readHead(repo));
  }

  /**
   * The turns since the user last moved HEAD, newest first, and the position of that move. Whoever commits has seen what
   * they commit. An agent's commit says nothing of that.
   */
  private readonly sinceOwnCommit = once(async (): Promise<{ turns: TurnId[]; position: number }> => {
    const { history } = this;
    const turns: TurnId[] = [];
    let [head, mayBeAgent] = [this.head.commit, callsThatMayRunUs(history.repo).length > 0];
    for (const row of history.index.back(0, "prompt")) {
      if (row.kind === "prompt" || row.kind === "turn" || row.position === 0) {
        const record = await history.snapshot(row);
        if (record.head !== head && !mayBeAgent) return { turns, position: row.position };
        [head, mayBeAgent] = [record.head, row.kind === "turn" && !row.hasCalls];
      }
      mayBeAgent ||= row.writing.length > 0;
      if (row.kind === "prompt") turns.push(row.turn!);
    }
    return { turns, position: -Infinity };
  });

  /** The turns of which something may be uncommitted, also those picked from other worktrees. */
  private readonly sinceClean = once(async (): Promise<LocalTurn[]> => {
    const { repo, timeline } = this.history;
    const differing = timeline.tip ? await repo.objects.diff(this.head.tree, timeline.tip.tree) : [];
    return turnsSinceClean(this.history, pathsOf(differing));
  });

  /** This worktree's own among them, if the user has moved HEAD since any. */
  private async uncommitted(): Promise<LocalTurn[]> {
    if ((await this.sinceOwnCommit()).position === -Infinity) return [];
    return (await this.sinceClean()).filter(({ history }) => history === this.history);
  }

  private lastSnapshotOf(turn: TurnId): string | undefined {
    return this.history.rowsOf(turn).at(-1)?.id;
  }

  async read(turn: Turn): Promise<TurnUnderReview> {
    const { history, head } = this;
    const { repo, timeline } = history;
    const { files: all, isLeft } = await this.standing.hunksOf(turn);
    const files = all.filter((file) => groupsOf(file).length > 0);
    const presence = async (view: View): Promise<Map<Hunk, Presence>> =>
      new Map(
        (await presenceIn(repo, await Promise.all(files.map((file) => laterIn(file, view))))).flatMap(
          (found) => [...found],
        ),
      );
    const isEarlier = history.positionOf(turn.first.id)! <= (await this.sinceOwnCommit()).position;
    const uncommitted = isEarlier
      ? (await this.uncommitted()).find((other) => other.turn.id === turn.id)?.paths
      : undefined;
    const [committed, latest] = [
      new View(repo, await stateOfCommit(repo, head.commit)),
      await history.viewAt(timeline.tip!),
    ];
    const inHead = uncommitted && (await presence(committed));
    const overtaken = uncommitted && (await overtakenHunks(history, files, committed, latest));
    const inFiles = turn.last.branch === timeline.tip!.branch ? await presence(latest) : undefined;
    const kept = new Set(this.marks[turn.id]?.kept);
    const stateOf = (hunk: Hunk, file: SplitChange): HunkState => {
      if (!isLeft(hunk, file)) return "dropped";
      if (inFiles?.get(hunk) === "absent") return "gone";
      const isCommitted =
        isEarlier &&
        (!uncommitted?.has(file.path) || inHead!.get(hunk) === "present" || overtaken!.has(hunk));
      return isCommitted && !file.after.isIgnored
        ? "committed"
        : kept.has(hunk.key) || isCommitted
          ? "kept"
          : "open";
    };
    const states = new Map(files.flatMap((file) => file.hunks.map((hunk) => [hunk, stateOf(hunk, file)])));
    return {
      turn,
      files,
      states,
      changed: new Set([...states.keys()].filter((hunk) => inFiles?.get(hunk) === "changed")),
    };
  }

  /** The turns with a hunk that is still open, newest first. */
  async *unreviewed(): AsyncGenerator<TurnUnderReview> {
    const { turns } = await this.sinceOwnCommit();
    const earlier = async (): Promise<TurnId[]> =>
      (await this.uncommitted())
        .map(({ turn }) => turn.id)
        .filter((id) => !turns.includes(id))
        .reverse();
    for (const list of [() => Promise.resolve(turns), earlier])
      for (const id of await list()) {
        const turn =
          this.marks[id]?.through === this.lastSnapshotOf(id) ? undefined : await this.history.turn(id);
        const found = turn?.intervals.length ? await this.read(turn) : undefined;
        if (found && [...found.states.values()].includes("open")) yield found;
      }
  }

  /** The turns of which the user has kept or picked something that is still uncommitted, oldest first. */
  async keptTurns(): Promise<TurnId[]> {
    return (await this.sinceClean()).flatMap(({ turn, history }) =>
      history !== this.history || this.marks[turn.id]?.kept.length ? turn.id : [],
    );
  }

  /** Keeps hunks of a turn, or opens them again. Without `keys`, all that are open. */
  mark({ turn, states }: TurnUnderReview, keys: readonly string[] | undefined, isKept: boolean): void {
    const kept = new Set(this.marks[turn.id]?.kept);
    for (const [{ key }, state] of states)
      if (keys?.includes(key) ?? state === "open") kept[isKept ? "add" : "delete"](key);
    const isAll = [...states.keys()].every(({ key }) => kept.has(key));
    this.marks[turn.id] = { kept: [...kept], through: isAll ? this.lastSnapshotOf(turn.id) : undefined };
    const marks = Object.entries(this.marks).filter(([id]) => this.history.index.find(id));
    reviewedFile.write(this.history.repo, Object.fromEntries(marks));
  }
}
