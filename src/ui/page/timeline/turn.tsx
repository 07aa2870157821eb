// One turn of an agent: what it was asked, what it ran, what it said and what it changed.
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ShownCall } from "../../../actions/browse/turn.js";
import { count, firstLine, inert, inertLine, shorten } from "../../../text/words.js";
import type { Step } from "../../steps.js";
import { go, useAddress, WHOLE_DIFF } from "../address.js";
import { Files, useFileQuery, useTicks } from "./files.js";
import { useAnswer, useKeys } from "../hooks.js";
import { Markdown } from "../markdown.js";
import { Age, Notices } from "../parts.js";

const TITLE_LENGTH = 120;
const FIRST_CALLS = 12;

type OnStep = (step: Step) => void;

const showCall = (call: string | undefined): void => go({ ...WHOLE_DIFF, call }, "replace");

function Calls({ calls, onStep }: { calls: readonly ShownCall[]; onStep: OnStep }): VNode {
  const { call: selected } = useAddress();
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll
    ? calls.length
    : Math.max(FIRST_CALLS, calls.findIndex(({ id }) => id === selected) + 1);
  return (
    <ol class="card calls" aria-label="Calls">
      {calls.slice(0, shown).map(({ id, before, tool, command, failed, discarded }) => (
        <li aria-current={id === selected}>
          <span class="tool">{inertLine(tool)}</span>
          <code>{inert(command ?? "")}</code>
          {failed && <span class="tag deleted">failed</span>}
          {discarded && <span class="tag warning">threw away work</span>}
          {id && (
            <>
              <button
                class="small"
                aria-pressed={id === selected}
                onClick={() => showCall(id === selected ? undefined : id)}
              >
                Changes
              </button>
              <button class="small" onClick={() => onStep({ kind: "revert", point: id })}>
                Revert call
              </button>
            </>
          )}
          <button class="small" onClick={() => onStep({ kind: "rollback", point: before })}>
            Go back to before
          </button>
        </li>
      ))}
      {calls.length > shown && (
        <button class="more" onClick={() => setShowsAll(true)}>
          Show {count(calls.length - shown, "more call")}
        </button>
      )}
    </ol>
  );
}

export function Turn({ id, onStep }: { id: string; onStep: OnStep }): VNode {
  const { call: wanted } = useAddress();
  const ticks = useTicks();
  const answer = useAnswer("turn", { point: id, call: wanted, ...useFileQuery() });
  const turn = answer.result;
  const call = turn?.calls.find((each) => each.id === wanted);
  const revertOf = (paths: string[] | undefined): Step => ({
    kind: "revert",
    point: call?.id ?? turn!.to,
    turn: !call,
    paths,
  });
  const rollBack = (side: "from" | "to"): void => {
    const point = (side === "from" ? call?.before : call?.id) ?? turn?.[side];
    if (point) onStep({ kind: "rollback", point, paths: ticks.paths });
  };
  const stepCall = (by: number): void => {
    const ids = [undefined, ...(turn?.calls.flatMap((each) => each.id ?? []) ?? [])];
    showCall(ids.at((ids.indexOf(wanted) + by) % ids.length));
  };
  useEffect(ticks.clear, [wanted]);
  useKeys({
    v: () => turn && onStep(revertOf(ticks.paths)),
    r: () => rollBack("to"),
    b: () => rollBack("from"),
    "]": () => stepCall(1),
    "[": () => stepCall(-1),
  });
  if (!turn) return <Notices answer={answer} />;

  const prompt = turn.prompt?.trim() ?? "";
  const title = shorten(firstLine(prompt), TITLE_LENGTH);
  const what = ticks.label ? `Roll back ${ticks.label}` : "Roll back";
  return (
    <>
      <Notices answer={{ isStale: answer.isStale }} />
      <h1>{inertLine(title) || "A turn without a recorded prompt"}</h1>
      <p class="facts">
        {turn.agent && <span class="tag agent">{inertLine(turn.agent)}</span>}
        <code>{turn.to}</code>
        <Age time={turn.time} />
        {[turn.branch, turn.session, turn.summary].map((fact) => fact && <span>{inertLine(fact)}</span>)}
        <span>
          {count(turn.count, "file")} changed{call && " by the call"}
        </span>
      </p>
      {[...(prompt === title ? [] : [prompt]), ...turn.messages].map((text) => (
        <p class="message prompt">{inert(text)}</p>
      ))}
      {turn.calls.length > 0 && <Calls calls={turn.calls} onStep={onStep} />}
      {turn.reply && (
        <section class="reply" aria-label="Reply">
          <Markdown text={turn.reply} />
        </section>
      )}
      {turn.elsewhere.length > 0 && (
        <p class="quiet">It also changed {inertLine(turn.elsewhere.join(", "))}.</p>
      )}
      {turn.refs.length > 0 && <p class="quiet">It {inertLine(turn.refs.join(", and "))}.</p>}
      <Files diff={turn} ticks={ticks} revertOf={revertOf} onStep={onStep}>
        <button class="primary" onClick={() => onStep(revertOf(ticks.paths))}>
          Revert {ticks.label ?? (call ? "this call" : "this turn")}
        </button>
        <button onClick={() => rollBack("from")}>{what} to before it</button>
        <button onClick={() => rollBack("to")}>{what} to after it</button>
        <button onClick={() => onStep({ kind: "pick", points: [call?.id ?? turn.turn], paths: ticks.paths })}>
          Pick {ticks.label ?? "it"} here
        </button>
        {turn.folder && (
          <button
            onClick={() =>
              go({
                view: "Review",
                turns: turn.turn,
                in: turn.isHere ? undefined : turn.folder!,
                versus: undefined,
              })
            }
          >
            Review or commit it
          </button>
        )}
        {call && (
          <button class="plain" onClick={() => showCall(undefined)}>
            Show the whole turn
          </button>
        )}
      </Files>
    </>
  );
}
