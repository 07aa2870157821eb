import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { count, firstLine, inert, inertLine } from "../../text/words.js";
import type { Step } from "../calls.js";
import { FileDiff } from "./diff.js";
import { useAnswer, useKeys, useSettled } from "./hooks.js";
import { Markdown } from "./markdown.js";
import { Age, Card, Empty, Notices } from "./parts.js";

interface Props {
  point: string;
  /** An earlier snapshot, or `files`. */
  against: string | undefined;
  /** The one of the two that is highlighted in the list. */
  selected: string | undefined;
  onStep: (step: Step) => void;
}

export function Comparison({ point, against, selected, onStep }: Props): VNode {
  const [wantedPage, setPage] = useState(0);
  const [filter, setFilter] = useState("");
  const [ticked, setTicked] = useState<readonly string[]>([]);
  const answer = useAnswer("compare", { point, against, page: wantedPage, filter: useSettled(filter) });
  const { from, to, page = 0, pages = 1 } = answer.result ?? {};
  const rollBack = (target: string | null | undefined): void => {
    if (target)
      onStep({ kind: "rollback", point: target, paths: ticked.length > 0 ? [...ticked] : undefined });
  };
  const turn = (by: number): void => setPage(Math.max(0, Math.min(pages - 1, page + by)));
  useEffect(() => void document.querySelector("main")!.scrollTo(0, 0), [page]);
  useKeys({
    r: () => rollBack(selected),
    b: () => against === undefined && rollBack(from),
    n: () => turn(1),
    p: () => turn(-1),
  });
  if (!answer.result) return <Notices answer={answer} />;

  const { snapshot, summary, skipped, changed, files } = answer.result;
  const own = against === undefined ? snapshot : null;
  const body = own?.message.trim().slice(firstLine(own.message).length).trim();
  const what = ticked.length > 0 ? `Roll back ${count(ticked.length, "file")}` : "Roll back";
  const toggle = (path: string): void =>
    setTicked(ticked.includes(path) ? ticked.filter((other) => other !== path) : [...ticked, path]);
  return (
    <>
      <h1>
        {own
          ? inertLine(firstLine(own.message)) || `Snapshot ${own.id}`
          : `From ${from} to ${to ?? "the files now"}`}
      </h1>
      <p class="facts">
        {own && <code>{own.id}</code>}
        {own && <Age time={own.time} />}
        {[own?.branch, own?.session].map((fact) => fact && <span>{inertLine(fact)}</span>)}
        <span>{count(changed, "file")} changed</span>
      </p>
      {body && <p class="message">{inert(body)}</p>}
      <div class="tools">
        {to && (
          <button class="primary" onClick={() => rollBack(to)}>
            {what} to {own ? "this snapshot" : to}
          </button>
        )}
        {from && (
          <button class={to ? "" : "primary"} onClick={() => rollBack(from)}>
            {what} to {own ? "before it" : from}
          </button>
        )}
        {ticked.length > 0 && (
          <button class="plain" onClick={() => setTicked([])}>
            Untick all
          </button>
        )}
        <span class="spacer" />
        {changed > 5 && (
          <input
            type="search"
            aria-label="Filter files"
            placeholder="Filter files"
            value={filter}
            onInput={(event) => {
              setFilter(event.currentTarget.value);
              setPage(0);
            }}
          />
        )}
        {pages > 1 && (
          <>
            <button aria-label="Previous files" disabled={page === 0} onClick={() => turn(-1)}>
              ‹
            </button>
            <span class="quiet">
              {page + 1} of {pages}
            </span>
            <button aria-label="Next files" disabled={page === pages - 1} onClick={() => turn(1)}>
              ›
            </button>
          </>
        )}
      </div>
      <Notices answer={{ warnings: skipped.map((line) => `Not saved: ${line}`) }} />
      {own && summary && (
        <Card title="Summary of the conversation">
          <Markdown text={summary} />
        </Card>
      )}
      {files.map((file) => (
        <FileDiff
          key={file.path}
          file={file}
          tick={
            <input type="checkbox" checked={ticked.includes(file.path)} onChange={() => toggle(file.path)} />
          }
        />
      ))}
      {changed === 0 && (
        <Empty
          title="No file differs"
          hint={
            own
              ? "This snapshot marks a moment, such as the start of a turn. You can still roll back to it."
              : "Both sides hold the same files."
          }
        />
      )}
      {changed > 0 && files.length === 0 && (
        <Empty title="No file matches" hint="Try a shorter part of its path." />
      )}
    </>
  );
}
