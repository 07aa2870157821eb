// The form with which a gate is decided.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Action } from "../../gates/storage/ledger.js";
import { ask, type Answer, type ResultOf } from "./api.js";

const VERBS: Record<Action, string> = {
  approve: "Approve",
  requestChanges: "Request changes",
  reject: "Reject",
};

/** A comment outlasts a look at another gate, and a reload. */
function useDraft(gate: string): [string, (text: string) => void] {
  const key = `draft ${gate}`;
  const [draft, setDraft] = useState(sessionStorage.getItem(key) ?? "");
  const write = (text: string): void => {
    sessionStorage.setItem(key, text);
    setDraft(text);
  };
  return [draft, write];
}

interface Props {
  id: string;
  gate: ResultOf<"gate">;
  onAnswer: (answer: Answer<unknown>) => void;
}

export function Decision({ id, gate, onAnswer }: Props): VNode {
  const [message, setMessage] = useDraft(id);
  const [sign, setSign] = useState(gate.approvers !== null);
  const [isBusy, setBusy] = useState(false);
  async function send(request: Promise<Answer<unknown>>): Promise<void> {
    setBusy(true);
    const answer = await request;
    if (!answer.error) setMessage("");
    setBusy(false);
    onAnswer(answer);
  }
  function decide(action: Action): void {
    if (action !== "reject" || confirm("A rejection is final. Reject this gate?"))
      void send(ask("decide", { gate: id, action, round: gate.round, message, sign }));
  }
  return (
    <>
      <textarea
        aria-label="Comment"
        placeholder="Say why (optional)"
        rows={2}
        value={message}
        onInput={(event) => setMessage(event.currentTarget.value)}
      />
      <div>
        {gate.actions.map((action) => (
          <button
            class={action === "approve" ? "primary" : ""}
            disabled={isBusy}
            onClick={() => decide(action)}
          >
            {VERBS[action]}
          </button>
        ))}
        <label class="quiet">
          <input type="checkbox" checked={sign} onChange={() => setSign(!sign)} /> Sign with my git key
          {gate.approvers !== null && ", as this project requires"}
        </label>
        <span class="spacer" />
        <button
          class="plain"
          disabled={isBusy}
          onClick={() => void send(ask("withdraw", { gate: id, message }))}
        >
          Withdraw my request
        </button>
      </div>
    </>
  );
}
