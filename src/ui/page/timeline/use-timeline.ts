import { useEffect, useState } from "preact/hooks";
import type { TimelineQuery } from "../../../actions/browse/timeline.js";
import type { TimelineEntry, TimelinePage } from "../../../snapshots/timeline/pages.js";
import type { Address } from "../address.js";
import { ask, type Answer } from "../api.js";
import { useAnswer } from "../hooks.js";

/** `key` is the query that the pages answer. */
type Loaded = TimelinePage & { key: string };

type Place = Pick<Address, "at" | "turn" | "outside">;

export const placeOf = ({ id, turn, folded }: TimelineEntry): Place => ({
  at: id,
  turn: folded === "turn" ? turn! : undefined,
  outside: folded === "outside" ? "1" : undefined,
});

/** A turn keeps its key while it grows. */
export const keyOf = ({ at = "", turn }: Place): string => (turn ? `turn ${turn}` : at);

/** A turn may be on two pages. */
function concat(newer: readonly TimelineEntry[], older: readonly TimelineEntry[]): TimelineEntry[] {
  const listed = new Set(newer.map((entry) => keyOf(placeOf(entry))));
  return [...newer, ...older.filter((entry) => !listed.has(keyOf(placeOf(entry))))];
}

/** Keeps the older pages below a fresh first one, if they join. Pruning changes commits, so then they do not. */
function joined(fresh: Loaded, known: Loaded | undefined): Loaded {
  if (!fresh.next || known?.key !== fresh.key) return fresh;
  const seam = known.entries.findIndex(({ commit }) => commit === fresh.entries.at(-1)?.commit);
  return seam === -1 ? fresh : { ...known, entries: concat(fresh.entries, known.entries.slice(seam + 1)) };
}

/** The pages of a timeline that have been loaded so far. */
export function useTimeline(query: TimelineQuery): Answer<Loaded> & { loadMore: () => Promise<void> } {
  const first = useAnswer("timeline", query);
  const [loaded, setLoaded] = useState<Loaded>();
  const [older, setOlder] = useState<Answer<TimelinePage>>({});
  useEffect(() => {
    if (!first.isStale)
      setLoaded((known) => first.result && joined({ ...first.result, key: JSON.stringify(query) }, known));
  }, [first.result, first.isStale]);

  async function loadMore(): Promise<void> {
    const cursor = loaded?.next;
    if (!cursor || first.isStale) return;
    setOlder({ isStale: true });
    const answer = await ask("timeline", { ...query, cursor });
    const page = answer.result;
    setOlder(answer);
    setLoaded((known) =>
      page && known?.next === cursor
        ? { ...known, entries: concat(known.entries, page.entries), next: page.next }
        : known,
    );
  }
  return {
    result: loaded,
    error: first.error ?? older.error,
    isStale: first.isStale || older.isStale,
    loadMore,
  };
}
