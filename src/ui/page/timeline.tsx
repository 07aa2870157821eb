import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { inertLine } from "../../text/words.js";
import type { Step } from "../calls.js";
import { Comparison } from "./comparison.js";
import { useAnswer, useKeys, useListKeys, useSettled } from "./hooks.js";
import { Empty, Notices } from "./parts.js";
import { SnapshotList, worktreeName } from "./snapshot-list.js";
import { useTimeline } from "./use-timeline.js";

type Filters = Partial<Record<"text" | "path" | "session" | "worktree", string>>;

export function Timeline({ others, onStep }: { others: string[]; onStep: (step: Step) => void }): VNode {
  const [filters, setFilters] = useState<Filters>({});
  const query = useSettled(filters);
  const timeline = useTimeline(query);
  const sessions = useAnswer("sessions", {}).result ?? [];
  const { entries = [], next } = timeline.result ?? {};
  const ids = entries.map(({ id }) => id);
  const [picked, setPicked] = useState<string>();
  /** Another snapshot, or `files`. */
  const [base, setBase] = useState<string>();
  const selected = picked !== undefined && ids.includes(picked) ? picked : ids[0];
  const search = useRef<HTMLInputElement>(null);
  const end = useRef<HTMLButtonElement>(null);
  const toggleBase = (id: string | undefined): void => setBase(base === id ? undefined : id);

  // A new snapshot must not take the place of the one that is being read.
  useEffect(() => setPicked((id) => (id !== undefined && ids.includes(id) ? id : ids[0])), [timeline.result]);
  useListKeys(ids, selected, setPicked);
  useKeys({
    "/": () => search.current?.focus(),
    c: () => toggleBase(selected),
    f: () => toggleBase("files"),
    Escape: () => setBase(undefined),
  });
  useEffect(() => {
    const observer = new IntersectionObserver(([seen]) => seen?.isIntersecting && void timeline.loadMore());
    if (end.current) observer.observe(end.current);
    return () => observer.disconnect();
  }, [next]);

  const field = (name: keyof Filters, label: string): object => ({
    "aria-label": label,
    value: filters[name] ?? "",
    onInput: (event: Event) =>
      setFilters({ ...filters, [name]: (event.currentTarget as HTMLInputElement).value || undefined }),
  });
  const other = base === selected ? undefined : base;
  const isBaseNewer = other !== undefined && ids.slice(0, ids.indexOf(selected!)).includes(other);
  const [point, against] = isBaseNewer ? [other, selected] : [selected, other];
  const hasMark = base !== undefined && base !== "files";
  return (
    <>
      <aside>
        <div class="filters" role="search">
          <input
            ref={search}
            type="search"
            placeholder="Search messages"
            {...field("text", "Search messages")}
          />
          <input type="search" placeholder="File or folder" {...field("path", "File or folder")} />
          {sessions.length > 0 && (
            <select {...field("session", "Session")}>
              <option value="">Any session</option>
              {sessions.map(({ id }) => (
                <option value={id}>{inertLine(id)}</option>
              ))}
            </select>
          )}
          {others.length > 0 && (
            <select {...field("worktree", "Worktree")}>
              <option value="">This worktree</option>
              <option value="all">All worktrees</option>
              {others.map((ref) => (
                <option value={ref}>{worktreeName(ref)}</option>
              ))}
            </select>
          )}
        </div>
        <div class="list">
          <SnapshotList
            entries={entries}
            selected={selected}
            base={base}
            showsWorktree={query.worktree === "all"}
            onPick={(id, asBase) => (asBase ? toggleBase : setPicked)(id)}
          />
          {next && (
            <button ref={end} class="more" onClick={() => void timeline.loadMore()}>
              Older snapshots
            </button>
          )}
        </div>
      </aside>
      <main>
        <Notices answer={timeline} />
        {point !== undefined && (
          <>
            <div class="tabs">
              <button aria-pressed={base === undefined} onClick={() => setBase(undefined)}>
                What it changed
              </button>
              <button aria-pressed={base === "files"} onClick={() => setBase("files")}>
                Against the files now
              </button>
              <button aria-pressed={hasMark} onClick={() => setBase(selected)}>
                Against another snapshot
              </button>
            </div>
            {base === selected ? (
              <Empty title="Pick another snapshot" hint={`It will be compared with \`${base}\`.`} />
            ) : (
              <Comparison
                key={`${point} ${against}`}
                point={point}
                against={against}
                selected={selected}
                onStep={onStep}
              />
            )}
          </>
        )}
        {timeline.result?.entries.length === 0 &&
          (Object.values(query).some(Boolean) ? (
            <Empty
              title="No snapshot matches"
              hint="Loosen a filter. A path starts at the top of the worktree."
            />
          ) : (
            <Empty
              title="No snapshots yet"
              hint="Take one with `git checkpoint`, or run `git checkpoint init` to get one around every agent turn."
            />
          ))}
      </main>
    </>
  );
}
