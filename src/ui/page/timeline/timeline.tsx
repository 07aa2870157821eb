import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { TimelineEntry } from "../../../snapshots/timeline/pages.js";
import { inertLine } from "../../../text/words.js";
import type { Step } from "../../steps.js";
import { go, useAddress, WHOLE_DIFF } from "../address.js";
import { useAnswer, useKeys, useListKeys, useSettled } from "../hooks.js";
import { Details, Empty, Notices, SearchBox } from "../parts.js";
import { Blame } from "./blame.js";
import { Comparison } from "./comparison.js";
import { SnapshotList, worktreeName } from "./snapshot-list.js";
import { Turn } from "./turn.js";
import { keyOf, placeOf, useTimeline } from "./use-timeline.js";

function Filters({ others, onEnter }: { others: string[]; onEnter: () => void }): VNode {
  const address = useAddress();
  const sessions = useAnswer("sessions", {}).result ?? [];
  const choice = (name: "session" | "worktree"): object => ({
    value: address[name] ?? "",
    onInput: (event: Event) => go({ [name]: (event.currentTarget as HTMLSelectElement).value }),
  });
  return (
    <div
      class="filters"
      role="search"
      onKeyDown={(event) => event.key === "Enter" && event.target instanceof HTMLInputElement && onEnter()}
    >
      <SearchBox label="Search" value={address.text} onChange={(text) => go({ text }, "replace")} />
      <SearchBox label="Part of a path" value={address.path} onChange={(path) => go({ path }, "replace")} />
      {sessions.length > 0 && (
        <select aria-label="Session" {...choice("session")}>
          <option value="">Any session</option>
          {sessions.map(({ id }) => (
            <option value={id}>{inertLine(id)}</option>
          ))}
        </select>
      )}
      {others.length > 0 && (
        <select aria-label="Worktree" {...choice("worktree")}>
          <option value="">This worktree</option>
          <option value="all">All worktrees</option>
          {others.map((ref) => (
            <option value={ref}>{worktreeName(ref)}</option>
          ))}
        </select>
      )}
    </div>
  );
}

/** Compares the selection with another snapshot or with the files, or stops if it does so already. */
const toggleAgainst = (wanted: string | undefined, present: string | undefined): void =>
  go({ ...WHOLE_DIFF, against: wanted === present ? undefined : wanted });

function Selection({ at, onStep }: { at: string; onStep: (step: Step) => void }): VNode {
  const { turn, outside, against, blame, blameAt } = useAddress();
  const tab = (label: string, isOpen: boolean, other: string | undefined): VNode => (
    <button aria-pressed={isOpen} onClick={() => go({ ...WHOLE_DIFF, against: other })}>
      {label}
    </button>
  );
  return (
    <>
      <div class="tabs">
        {tab("What it changed", !against, undefined)}
        {tab("Against the files now", against === "files", "files")}
        {tab("Against another snapshot", Boolean(against) && against !== "files", at)}
      </div>
      {blame ? (
        <Blame key={`${blame} ${blameAt}`} path={blame} point={blameAt} />
      ) : against === at ? (
        <Empty title="Pick another snapshot" hint={`It will be compared with \`${at}\`.`} />
      ) : turn && !against ? (
        <Turn key={turn} id={turn} onStep={onStep} />
      ) : (
        <Comparison key={`${at} ${against} ${outside}`} point={at} onStep={onStep} />
      )}
    </>
  );
}

export function Timeline({ others, onStep }: { others: string[]; onStep: (step: Step) => void }): VNode {
  const address = useAddress();
  const { text, path, session, worktree, at, against, blame } = address;
  const query = useSettled(
    useMemo(() => ({ text, path, session, worktree }), [text, path, session, worktree]),
  );
  // A selection that lies beyond the first page has the list start near it.
  const [start, setStart] = useState<{ query: object; around: string }>();
  const around = start?.query === query ? start.around : undefined;
  const timeline = useTimeline({ ...query, around });
  const [wantsFirst, setWantsFirst] = useState(false);
  const { entries = [], next } = timeline.result ?? {};
  const keys = useMemo(() => entries.map((entry) => keyOf(placeOf(entry))), [timeline.result]);
  const selected = keyOf(address);
  const end = useRef<HTMLButtonElement>(null);
  const pick = (entry: TimelineEntry, how?: "replace"): void => go({ ...WHOLE_DIFF, ...placeOf(entry) }, how);

  // The selection moves only when a narrower filter leaves it out. A new snapshot must not displace what is being read.
  const shownFor = useRef(query);
  const isSettled = timeline.result?.key === JSON.stringify({ text, path, session, worktree, around });
  useEffect(() => {
    if (!isSettled) return;
    const isNarrower = Object.entries(query).some(
      ([name, value]) => value && value !== shownFor.current[name as "text"],
    );
    shownFor.current = query;
    setWantsFirst(false);
    if (entries.length === 0) return;
    const entry = entries[keys.indexOf(selected)];
    if (!at || wantsFirst || (isNarrower && !entry)) pick(entries[0]!, "replace");
    // A turn that is under way gets new snapshots.
    else if (entry && entry.id !== at) go({ at: entry.id }, "replace");
    else if (!entry && next && around !== at) setStart({ query, around: at });
    if (wantsFirst) document.querySelector<HTMLElement>(".row")?.focus();
  }, [timeline.result, at, wantsFirst, isSettled]);
  useListKeys(keys, selected, (key) => pick(entries[keys.indexOf(key)]!, "replace"));
  useKeys({
    "/": () => document.querySelector<HTMLElement>(".filters input")?.focus(),
    c: () => toggleAgainst(at, against),
    f: () => toggleAgainst("files", against),
    Escape: () => go(blame ? { blame: undefined } : { against: undefined, call: undefined }),
  });
  useEffect(() => {
    const observer = new IntersectionObserver(([seen]) => seen?.isIntersecting && void timeline.loadMore());
    if (end.current) observer.observe(end.current);
    return () => observer.disconnect();
  }, [next]);

  const isEmpty = timeline.result?.entries.length === 0;
  return (
    <>
      <aside>
        <Filters others={others} onEnter={() => (setStart(undefined), setWantsFirst(true))} />
        <div class="list">
          {around && (
            <button class="more" onClick={() => (setStart(undefined), setWantsFirst(true))}>
              Back to the latest
            </button>
          )}
          <SnapshotList
            entries={entries}
            selected={keys.includes(selected) ? selected : undefined}
            base={against}
            showsWorktree={query.worktree === "all"}
            onPick={(entry, asBase) => (asBase ? toggleAgainst(entry.id, against) : pick(entry))}
          />
          {next && (
            <button ref={end} class="more" tabIndex={-1} onClick={() => void timeline.loadMore()}>
              Older snapshots
            </button>
          )}
        </div>
      </aside>
      <Details of={`${selected} ${blame}`}>
        <Notices answer={timeline} />
        {at && !isEmpty && <Selection at={at} onStep={onStep} />}
        {isEmpty &&
          (Object.values(query).some(Boolean) ? (
            <Empty title="No snapshot matches" hint="Loosen a filter, or clear it with Esc." />
          ) : (
            <Empty
              title="No snapshots yet"
              hint="Take one with `git checkpoint`, or run `git checkpoint init` to get one around every agent turn."
            />
          ))}
      </Details>
    </>
  );
}
