import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { GateStatus } from "../../gates/status.js";
import { inert, inertLine, some } from "../../text/words.js";
import { go, useAddress } from "./address.js";
import type { Answer, ResultOf } from "./api.js";
import { Decision } from "./decision.js";
import { Patch } from "./diff/file.js";
import { useAnswer, useListKeys } from "./hooks.js";
import { Markdown } from "./markdown.js";
import { Age, Card, Details, Empty, Notices } from "./parts.js";

type Shown = ResultOf<"gate">;

const LISTED = 50;
const PHASES: Record<string, string> = { Pending: "Waiting", ChangesRequested: "Changes requested" };
const EVENTS: Record<string, string> = {
  request: "Requested",
  approve: "Approved",
  requestChanges: "Changes requested",
  reject: "Rejected",
  withdraw: "Withdrawn",
  close: "Closed",
};
const STATES = {
  pinned: "pinned",
  changed: "pinned; the file here differs",
  absent: "the file does not exist",
  missing: "named, but not held here",
};

export const isWaiting = ({ phase }: GateStatus): boolean => phase === "Pending";

function Phase({ gate: { phase, stale } }: { gate: GateStatus }): VNode {
  return (
    <span class="tag" data-phase={stale ? "Stale" : phase}>
      {stale ? "Approved, but changed since" : (PHASES[phase] ?? inertLine(phase))}
    </span>
  );
}

function Artifact({
  artifact: { name, path, state, content },
}: {
  artifact: Shown["artifacts"][number];
}): VNode {
  // The source comes first, because formatting can hide text that is being approved.
  const [showsSource, setShowsSource] = useState(true);
  const text = content && "text" in content ? content.text : undefined;
  const isMarkdown = text !== undefined && /\.(md|markdown)$/i.test(path ?? name);
  return (
    <Card title={inertLine(path ?? name)} aside={STATES[state]}>
      {content && "omitted" in content && (
        <p class="blank">
          This file is {content.omitted}. Get it with <code>git checkpoint gate show</code>.
        </p>
      )}
      {text !== undefined &&
        (isMarkdown && !showsSource ? (
          <Markdown text={text} />
        ) : (
          <pre>{inert(text.replaceAll("\r\n", "\n"))}</pre>
        ))}
      {isMarkdown && (
        <button class="more" onClick={() => setShowsSource(!showsSource)}>
          {showsSource ? "Show it formatted" : "Show the source"}
        </button>
      )}
    </Card>
  );
}

function Signed({ gate, event }: { gate: Shown; event: Shown["history"][number] }): VNode | null {
  const signature = gate.signatures[event.commit];
  if (signature?.signer)
    return <span class="tag added">signed by {inertLine(signature.signer)}, verified</span>;
  if (signature)
    return (
      <span class="tag warning">
        signed, but {gate.approvers === null ? "not verified" : `by no key in ${inertLine(gate.approvers)}`}
      </span>
    );
  return gate.approvers !== null && event.kind === "approve" ? (
    <span class="tag warning">not signed</span>
  ) : null;
}

function Gate({ id, onDecided }: { id: string; onDecided: () => void }): VNode {
  const answer = useAnswer("gate", { gate: id }, true);
  const gate = answer.result;
  // The page updates by itself, so a new round has to be acknowledged before it can be decided.
  const [readRound, setReadRound] = useState<number>();
  const [outcome, setOutcome] = useState<Answer<unknown>>({});
  if (!gate) return <Notices answer={answer} />;
  if (readRound === undefined) setReadRound(gate.round);
  const { status, added, sinceLastRound, nextStep } = gate;
  const edited = gate.artifacts.flatMap(({ state, path }) => (state === "changed" ? (path ?? []) : []));
  const whole = gate.artifacts.filter(({ isInDiff }) => !isInDiff);
  const lookAgain = (): void => {
    setReadRound(gate.round);
    setOutcome({});
    document.querySelector("main")!.scrollTo(0, 0);
  };
  const onAnswer = (next: Answer<unknown>): void => {
    setOutcome(next);
    onDecided();
  };
  return (
    <>
      <h1>{inertLine(status.name)}</h1>
      <p class="facts">
        <Phase gate={status} />
        {[status.reason, `run ${status.run}`, `stage ${status.stage}`, `round ${gate.round}`].map((fact) => (
          <span>{inertLine(fact)}</span>
        ))}
        {gate.expiresAt && <span>expires {new Date(gate.expiresAt).toLocaleString()}</span>}
      </p>
      <Notices answer={answer} />
      {gate.rejectedBefore && (
        <p class="notice">
          {inertLine(gate.rejectedBefore.by)} rejected the same before, as{" "}
          {inertLine(gate.rejectedBefore.name)}
          {gate.rejectedBefore.comment && `: ${inert(gate.rejectedBefore.comment)}`}
        </p>
      )}
      {edited.length > 0 && (
        <p class="notice">Changed here since it was pinned: {inertLine(some(edited, LISTED))}</p>
      )}
      {(!isWaiting(status) ||
        gate.isUnreadable ||
        gate.artifacts.some(({ path, state }) => path === null && state === "changed")) &&
        nextStep && <Notices answer={{ warnings: [nextStep] }} />}
      {added.length > 0 && (
        <p class="notice">New in a pinned folder, and not covered: {inertLine(some(added, LISTED))}</p>
      )}
      {sinceLastRound !== null && <h2>Changed since the last round</h2>}
      {sinceLastRound === "" && <p class="quiet">Nothing.</p>}
      {sinceLastRound && <Patch text={sinceLastRound} />}
      {gate.diff && <h2>What it would change</h2>}
      {gate.diff && <Patch text={gate.diff} />}
      {(whole.length > 0 || !gate.diff) && <h2>Pinned artifacts</h2>}
      {whole.map((artifact) => (
        <Artifact key={artifact.name} artifact={artifact} />
      ))}
      {gate.artifacts.length === 0 && <p class="quiet">This gate pins no file.</p>}
      <h2>History</h2>
      {gate.history.map((event) => (
        <div class="event">
          {EVENTS[event.kind] ?? inertLine(event.kind)}{" "}
          <span class="quiet">
            round {event.round}, {event.byAgent && "an agent, for "}
            {inertLine(event.by)}, <Age time={event.time} />
          </span>{" "}
          <Signed gate={gate} event={event} />
          {event.comment && <p class="message">{inert(event.comment)}</p>}
        </div>
      ))}
      <div class="decision">
        <Notices answer={outcome} />
        {isWaiting(status) &&
          ((readRound ?? gate.round) === gate.round ? (
            <Decision id={id} gate={gate} onAnswer={onAnswer} />
          ) : (
            <p class="notice offer">
              <span>This gate was reopened while you were reading.</span>
              <button onClick={lookAgain}>Read round {gate.round}</button>
            </p>
          ))}
      </div>
    </>
  );
}

export function Gates({
  answer,
  onDecided,
}: {
  answer: Answer<ResultOf<"gates">>;
  onDecided: () => void;
}): VNode {
  const all = answer.result ?? [];
  const groups = { Waiting: all.filter(isWaiting), Closed: all.filter((gate) => !isWaiting(gate)) };
  const ids = Object.values(groups)
    .flat()
    .map(({ id }) => id);
  const { gate: selected } = useAddress();
  useEffect(() => void (!selected && ids[0] && go({ gate: ids[0] }, "replace")), [selected, ids[0]]);
  useListKeys(ids, selected, (gate) => go({ gate }, "replace"));
  return (
    <>
      <aside>
        <div class="list">
          {Object.entries(groups).map(
            ([title, gates]) =>
              gates.length > 0 && (
                <section key={title}>
                  <h2 class="heading">{title}</h2>
                  {gates.map((gate) => (
                    <button
                      key={gate.id}
                      class="row"
                      aria-current={gate.id === selected}
                      tabIndex={gate.id === selected ? 0 : -1}
                      onClick={() => go({ gate: gate.id })}
                    >
                      <span class="title">{inertLine(gate.name)}</span>
                      <span class="facts">
                        <Phase gate={gate} />
                        <span>{inertLine(gate.run)}</span>
                        {gate.held && <span>{inertLine(gate.held)}</span>}
                      </span>
                    </button>
                  ))}
                </section>
              ),
          )}
        </div>
      </aside>
      <Details of={selected}>
        <Notices answer={answer} />
        {selected && <Gate key={selected} id={selected} onDecided={onDecided} />}
        {answer.result?.length === 0 && (
          <Empty
            title="Nothing waits for a decision"
            hint="A gate asks a person to approve exact content. Open one with `git checkpoint gate open`."
          />
        )}
      </Details>
    </>
  );
}
