import type { VNode } from "preact";
import type { TimelineEntry } from "../../../snapshots/timeline/pages.js";
import { runsOf } from "../../../text/runs.js";
import { localDay } from "../../../text/time.js";
import { count, firstLine, inertLine } from "../../../text/words.js";
import { keyOf, placeOf } from "./use-timeline.js";

interface Props {
  entries: readonly TimelineEntry[];
  selected: string | undefined;
  base: string | undefined;
  showsWorktree: boolean;
  onPick: (entry: TimelineEntry, asBase: boolean) => void;
}

const BAR_WIDTH = 44;
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

export const worktreeName = (ref: string): string =>
  /^refs\/checkpoints-wt-(.*)-[k-z]+$/.exec(ref)?.[1] ?? "main worktree";

function dayName(time: string): string {
  if (localDay(Date.parse(time)) === localDay(Date.now())) return "Today";
  return new Date(time).toLocaleDateString(undefined, { dateStyle: "full" });
}

/** The bar's length is logarithmic, and full at a thousand lines. */
function Size({ entry: { files, added, removed } }: { entry: TimelineEntry }): VNode | null {
  if (files === 0) return null;
  const lines = added + removed;
  const width = Math.min(1, Math.log10(1 + (lines || files)) / 3) * BAR_WIDTH;
  return (
    <span class="size" title={lines > 0 ? `${count(added, "line")} added, ${removed} removed` : undefined}>
      {count(files, "file")}
      <svg width={BAR_WIDTH} height="5" aria-hidden="true">
        <rect class={lines > 0 ? "minus" : ""} width={width} height="5" />
        {lines > 0 && <rect class="plus" width={(width * added) / lines} height="5" />}
      </svg>
    </span>
  );
}

function titleOf({ folded, message, agent }: TimelineEntry): string {
  const title = firstLine(message);
  if (folded === "move") return `After ${title}`;
  if (folded === "outside") return `Edited ${title}`;
  return folded === "turn" ? title.replace(`${agent}: `, "") : title || "Snapshot";
}

export function SnapshotList({ entries, selected, base, showsWorktree, onPick }: Props): VNode {
  const row = (entry: TimelineEntry): VNode => {
    const key = keyOf(placeOf(entry));
    // Tab stops at one row, so that it reaches the details.
    const isStop = selected === undefined ? entry === entries[0] : key === selected;
    return (
      <button
        key={key}
        class={`row ${entry.folded ?? ""}`}
        aria-current={key === selected}
        tabIndex={isStop ? 0 : -1}
        onClick={(event) => onPick(entry, event.shiftKey)}
      >
        <span class="title">{inertLine(titleOf(entry))}</span>
        <span class="facts">
          <time>{CLOCK.format(Date.parse(entry.time))}</time>
          <code>{entry.id}</code>
          {entry.id === base && <span class="tag accent">compared</span>}
          {entry.name && <span class="tag accent name">{inertLine(entry.name)}</span>}
          {entry.folded === "turn" ? (
            <span class="tag agent">{inertLine(entry.agent ?? "agent")}</span>
          ) : (
            entry.kind !== "manual" && <span>{inertLine(entry.folded ?? entry.kind)}</span>
          )}
          {entry.takenBack && (
            <span class="tag deleted">{entry.takenBack === "part" && "partly "}taken back</span>
          )}
          {showsWorktree && <span>{worktreeName(entry.ref)}</span>}
          <Size entry={entry} />
        </span>
      </button>
    );
  };
  return (
    <>
      {runsOf(entries, ({ time }) => localDay(Date.parse(time))).map((day) => (
        <section key={localDay(Date.parse(day[0].time))}>
          <h2 class="heading">{dayName(day[0].time)}</h2>
          {day.map(row)}
        </section>
      ))}
    </>
  );
}
