// Reads as much of a timeline's end as a question about its turns needs, and works out who changed what in it.
import { isAncestor } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";
import { OpenCalls } from "../snapshots/open-calls.js";
import { ownerOf } from "../snapshots/timeline/worktrees.js";
import type { Share } from "../snapshots/rollback/take-out.js";
import { skimBack } from "../snapshots/timeline/skim.js";
import { stateOf, type State } from "../snapshots/files/state.js";
import { allTimelines, parentOf, walkBack, type Timeline } from "../snapshots/timeline/timeline.js";
import {
  authorOf,
  authorship,
  soleAuthor,
  turnsNamedBy,
  type Author,
  type Authorship,
  type Span,
  type Turn,
} from "./authors.js";

const FIRST_READ = 16;
const LONG_READ = 200;
/** A turn that never ended cannot reach across a pause of this length. */
const PAUSE_MS = 60 * 60_000;

/** The id of the entry that stands for the present, after the latest snapshot. */
export const NOW = "now";

export interface Present {
  /** Missing for a worktree that has been removed. */
  calls: OpenCalls | undefined;
  /** The files now. Without them, the stretch ends with the latest snapshot's. */
  working?: State | undefined;
  /** The conversation that is asking. Its open call is known to be running, since it is this one. */
  conversation?: string | undefined;
}

/** What a snapshot would record now. */
export function presentRecord(
  tip: SnapshotRecord,
  { calls, working, conversation }: Present,
): SnapshotRecord {
  const activity = calls?.activity(tip.id) ?? {};
  const unseen = (calls?.state.open ?? []).filter(
    (open) => conversation === undefined || open.conversation !== conversation,
  );
  const unconfirmed = [...(activity.unconfirmed ?? []), ...unseen.map(({ call }) => call.id)];
  const { tree, head, branch } = working ?? tip;
  const label = {
    id: NOW,
    kind: "manual",
    commit: "",
    message: "",
    name: null,
    session: null,
    time: new Date().toISOString(),
  };
  return {
    ...activity,
    ...label,
    unconfirmed,
    tree,
    head,
    branch,
    details: working ? NOW : tip.details,
    parent: tip.commit,
    previous: tip.id,
  };
}

export class Stretch implements Authorship {
  /** Oldest first. */
  records: SnapshotRecord[];
  spans: Authorship["spans"] = [];
  turns: Authorship["turns"] = new Map();
  private positions = new Map<string, number>();
  private readonly states = new Map<string, Promise<State>>();

  private constructor(
    readonly repo: Repo,
    records: SnapshotRecord[],
  ) {
    this.records = records;
  }

  /** The latest snapshots, followed by an entry for the present. */
  static async read(repo: Repo, tip: SnapshotRecord, present: Present): Promise<Stretch> {
    const stretch = new Stretch(repo, [presentRecord(tip, present)]);
    if (present.working) stretch.states.set(NOW, Promise.resolve(present.working));
    await stretch.extend();
    return stretch;
  }

  /** Snapshots that have been read already. */
  static of(repo: Repo, records: readonly SnapshotRecord[], present?: Present): Stretch {
    const stretch = new Stretch(repo, present ? [presentRecord(records.at(-1)!, present)] : []);
    if (present?.working) stretch.states.set(NOW, Promise.resolve(present.working));
    return stretch.prepend([...records]);
  }

  private prepend(older: SnapshotRecord[]): this {
    this.records = [...older, ...this.records];
    this.positions = new Map(this.records.map(({ id }, at) => [id, at]));
    return Object.assign(this, authorship(this.records));
  }

  /** Reads further back, never stopping in the middle of a turn. Resolves to false if there is no more. */
  async extend(): Promise<boolean> {
    const { records } = this;
    const wanted = Math.max(FIRST_READ, records.length * 2);
    const older: SnapshotRecord[] = [];
    const unstarted = new Set(records.length === 1 ? turnsNamedBy(records[0]!) : []);
    const walk = wanted < LONG_READ ? walkBack : skimBack;
    for await (const record of walk(this.repo, await parentOf(this.repo, records[0]!))) {
      older.push(record);
      for (const id of turnsNamedBy(record)) unstarted.add(id);
      unstarted.delete(record.id);
      if (older.length < wanted || unstarted.size > 0) continue;
      const isAfterPause = Date.parse(older[wanted - 1]!.time) - Date.parse(record.time) > PAUSE_MS;
      if (record.kind === "prompt" || record.safety !== undefined || isAfterPause) break;
    }
    this.prepend(older.reverse());
    return older.length > 0;
  }

  positionOf(id: string | undefined): number | undefined {
    return this.positions.get(id ?? "");
  }

  /** Extends the stretch until it holds this snapshot and its changes. Resolves to false if the timeline lacks it. */
  async reach(id: string): Promise<boolean> {
    while (!this.positionOf(id) && (await this.extend()));
    return this.positions.has(id);
  }

  stateAt(record: SnapshotRecord): Promise<State> {
    if (!this.states.has(record.id)) this.states.set(record.id, stateOf(this.repo, record));
    return this.states.get(record.id)!;
  }

  /**
   * The parts of `spans` that `covers` picks. Neighbours with one author are joined, so that a turn of many
   * calls costs no more to compare than a turn of one.
   */
  async sharesOf(
    spans: readonly Span[],
    covers: (author: Author, path: string, span: Span) => boolean | "uncertain",
  ): Promise<Share[]> {
    const runs: { first: Span; last: Span; author: Author | undefined }[] = [];
    for (const span of spans) {
      const [run, author] = [runs.at(-1), soleAuthor(span)];
      const continues =
        run?.last.at === span.at - 1 &&
        author?.type === "turn" &&
        run.author?.type === "turn" &&
        author.turns[0] === run.author.turns[0];
      if (continues) run.last = span;
      else runs.push({ first: span, last: span, author });
    }
    return Promise.all(
      runs.map(async ({ first, last, author }) => ({
        before: await this.stateAt(first.before),
        after: await this.stateAt(last.after),
        beganAtMs: first.beganAtMs,
        covers: (path: string) => covers(author ?? authorOf(first, path), path, first),
      })),
    );
  }
}

/** Picks the changes that are, or may be, this turn's. */
export const madeBy =
  (turn: Turn) =>
  ({ type, turns }: Author): boolean | "uncertain" =>
    (turns as string[]).includes(turn.id) && (type === "turn" || "uncertain");

/** The stretch of whichever worktree's timeline has this snapshot, reaching back to it. */
export async function stretchWith(
  repo: Repo,
  own: Timeline,
  present: Present,
  record: SnapshotRecord,
): Promise<Stretch | undefined> {
  const holds = async ({ tip }: Timeline): Promise<boolean> =>
    tip !== undefined && isAncestor(repo, record.commit, tip.commit);
  let stretch = (await holds(own)) ? await Stretch.read(repo, own.tip!, present) : undefined;
  for (const other of stretch ? [] : await allTimelines(repo))
    if (!stretch && (await holds(other))) stretch = await stretchOf(repo, other);
  await stretch?.reach(record.id);
  return stretch;
}

/** For reading any worktree's timeline, which must have a snapshot. */
export function stretchOf(repo: Repo, { ref, tip }: Timeline): Promise<Stretch> {
  const owner = ownerOf(repo, ref);
  return Stretch.read(repo, tip!, { calls: owner && new OpenCalls(owner) });
}
