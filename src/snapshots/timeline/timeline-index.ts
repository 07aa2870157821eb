// Finds snapshots in the index of a timeline. It searches the text, and parses only the lines that a question needs.
import type { CommitId } from "../../git/objects.js";
import { remembered } from "../../text/maps.js";
import { promptIdOf, turnOfCall, type SnapshotId, type TurnId } from "../format/ids.js";
import { completeText, rowFrom, type Row } from "./index-file.js";
import type { Timeline } from "./timeline.js";
import { ownerOf } from "./worktrees.js";

/** Once searches have covered the text this many times over, parsing all of it is cheaper than going on. */
const MOST_PASSES = 100;

export class TimelineIndex {
  private readonly rows = new Map<number, Row>();
  private readonly byId = new Map<SnapshotId, Row>();
  /** Set once every line has been parsed. */
  private byTurn: Map<TurnId, Row[]> | undefined;
  /** Where the lines start, newest first, as far back as has been needed. */
  private readonly starts: number[] = [];
  private searched = 0;

  private constructor(private readonly text: string) {}

  static async read({ repo, ref, tip }: Omit<Timeline, "keep">): Promise<TimelineIndex> {
    return new TimelineIndex(tip ? (await completeText(repo, ownerOf(repo, ref), tip.commit)).text : "");
  }

  private startOf(position: number): number | undefined {
    const { starts, text } = this;
    for (let end; starts.length <= -position && (end = starts.at(-1) ?? text.length) > 0;)
      starts.push(text.lastIndexOf("\n", end - 2) + 1);
    return starts[0 - position];
  }

  /** The row whose line holds this place in the text. */
  private rowAt(offset: number): Row {
    const { starts } = this;
    while ((starts.at(-1) ?? Infinity) > offset) this.startOf(0 - starts.length);
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (starts[middle]! > offset) low = middle + 1;
      else high = middle;
    }
    return this.at(0 - low)!;
  }

  /** Where the lines up to a position end. */
  private endOf(position: number): number {
    return position >= 0 ? this.text.length : (this.startOf(position + 1) ?? 0);
  }

  at(position: number): Row | undefined {
    const start = this.startOf(position);
    if (start === undefined) return undefined;
    return remembered(this.rows, position, () => {
      const row = rowFrom(this.text.slice(start, this.endOf(position)).split("\t"), position);
      this.byId.set(row.id, row);
      return row;
    });
  }

  oldest(): Row | undefined {
    return this.text ? this.rowAt(0) : undefined;
  }

  /** Newest first, from `position` back. With `fields`, it stops once no older line has a field with one of those values. */
  *back(position = 0, ...fields: string[]): Generator<Row> {
    const found = fields.map((field) => this.text.indexOf(`\t${field}\t`)).filter((at) => at !== -1);
    const first = fields.length === 0 ? 0 : Math.min(...found);
    for (let at = position, row; this.endOf(at) > first && (row = this.at(at)); at--) yield row;
  }

  /** Newest first, from `position` back: only the rows that have a field with this value. */
  *having(field: string, position = 0): Generator<Row> {
    for (
      let end = this.endOf(position), found;
      end > 0 && (found = this.text.lastIndexOf(`\t${field}\t`, end - 1)) !== -1;
    ) {
      const row = this.rowAt(found);
      yield row;
      end = this.startOf(row.position)!;
    }
  }

  /** The results of operations, newest first. */
  *results(position = 0): Generator<Row> {
    for (const row of this.having("r", position)) if (row.isResult) yield row;
  }

  private noteSearch(length: number): void {
    if ((this.searched += length) <= MOST_PASSES * this.text.length) return;
    this.byTurn = new Map();
    for (const row of [...this.back()].reverse())
      for (const turn of turnsIn(row)) remembered(this.byTurn, turn, () => []).push(row);
  }

  find(id: SnapshotId | undefined): Row | undefined {
    if (id === undefined || this.byId.has(id) || this.byTurn) return this.byId.get(id ?? "");
    for (const row of this.having(id)) if (row.id === id) break;
    this.noteSearch(this.text.length - (this.startOf(this.byId.get(id)?.position ?? 1) ?? 0));
    return this.byId.get(id);
  }

  /** Every row that mentions a turn, oldest first. None comes before its prompt. */
  mentioning(turn: TurnId): Row[] {
    const start = this.startOf(this.find(promptIdOf(turn))?.position ?? 1) ?? 0;
    if (this.byTurn) return this.byTurn.get(turn) ?? [];
    const rows = new Set<Row>();
    for (let at = this.text.indexOf(turn, start); at !== -1; at = this.text.indexOf(turn, at + 1))
      rows.add(this.rowAt(at));
    this.noteSearch(this.text.length - start);
    return [...rows].filter((row) => turnsIn(row).has(turn));
  }

  /** The ends of the turns that show no sign of calls there, oldest first. */
  endsWithoutCalls(): Row[] {
    return [...this.text.matchAll(/\tturn\t\d+\t\w+\t\t/g)].map(({ index }) => this.rowAt(index));
  }

  /** The commits with this name, or with an id that starts so, newest first. */
  named(text: string): CommitId[] {
    const commits = new Set<CommitId>();
    for (let at = this.text.indexOf(`\t${text}`); at !== -1; at = this.text.indexOf(`\t${text}`, at + 1)) {
      const { commit, id, name } = this.rowAt(at);
      if (id.startsWith(text) || name === text) commits.add(commit);
    }
    return [...commits].reverse();
  }

  /** Oldest first. */
  *after({ position }: Row): Generator<Row> {
    for (let at = position + 1; at <= 0; at++) yield this.at(at)!;
  }
}

const turnsIn = ({ turn, writing, listing, unconfirmed }: Row): Set<TurnId> =>
  new Set([turn ?? [], writing, listing, unconfirmed.map(turnOfCall)].flat());
