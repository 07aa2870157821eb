// What one snapshot changed, or what differs between two states.
import type { VNode } from "preact";
import { count, firstLine, inert, inertLine } from "../../../text/words.js";
import type { Step } from "../../steps.js";
import { useAddress } from "../address.js";
import { Files, useFileQuery, useTicks } from "./files.js";
import { useAnswer, useKeys } from "../hooks.js";
import { Markdown } from "../markdown.js";
import { Age, Card, Notices } from "../parts.js";

export function Comparison({ point, onStep }: { point: string; onStep: (step: Step) => void }): VNode {
  const { against, outside } = useAddress();
  const ticks = useTicks();
  const query = { point, against, outsideOnly: Boolean(outside), ...useFileQuery() };
  const answer = useAnswer("compare", query, against === "files");
  const { from, to } = answer.result ?? {};
  const rollBack = (target: string | null | undefined): void => {
    if (target) onStep({ kind: "rollback", point: target, paths: ticks.paths });
  };
  // To `revert`, the id of a call or of a turn's end means the agent's work, and not the outside edits found with it.
  const isRevertible = !against && !["call", "turn"].includes(answer.result?.snapshot?.kind ?? "");
  const revertOf = isRevertible
    ? (paths: string[] | undefined): Step => ({ kind: "revert", point, paths })
    : undefined;
  const canRevert = revertOf && Boolean(answer.result?.count) && (!outside || ticks.paths);
  useKeys({
    r: () => rollBack(point),
    b: () => !against && rollBack(from),
    v: () => canRevert && onStep(revertOf(ticks.paths)),
  });
  if (!answer.result) return <Notices answer={answer} />;

  const { snapshot, summary } = answer.result;
  const own = against ? null : snapshot;
  const message = outside ? "Edits outside any turn" : (own?.message.trim() ?? "");
  const body = own && message.slice(firstLine(message).length).trim();
  const what = ticks.label ? `Roll back ${ticks.label}` : "Roll back";
  return (
    <>
      <Notices answer={{ isStale: answer.isStale }} />
      <h1>
        {own
          ? inertLine(firstLine(message)) || `Snapshot ${own.id}`
          : `From ${from} to ${to ?? "the files now"}`}
      </h1>
      <p class="facts">
        {own && <code>{own.id}</code>}
        {own && <Age time={own.time} />}
        {[own?.branch, own?.session].map((fact) => fact && <span>{inertLine(fact)}</span>)}
        <span>{count(answer.result.count, "file")} changed</span>
      </p>
      {body && <p class="message">{inert(body)}</p>}
      {own && summary && (
        <Card title="Summary of the conversation">
          <Markdown text={summary} />
        </Card>
      )}
      <Files diff={answer.result} ticks={ticks} revertOf={revertOf} onStep={onStep}>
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
        {canRevert && (
          <button onClick={() => onStep(revertOf(ticks.paths))}>Revert {ticks.label ?? "it"}</button>
        )}
      </Files>
    </>
  );
}
