// The preview that comes before every rollback, revert, undo and redo.
import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { count, inertLine } from "../../../text/words.js";
import type { Step } from "../../steps.js";
import { ask, type Answer, type ResultOf } from "../api.js";
import { Dialog, Notices } from "../parts.js";

const LISTED = 500;
export const STEP_VERBS = { rollback: "Roll back", revert: "Revert", undo: "Undo", redo: "Redo" };

interface Props {
  step: Step;
  onClose: () => void;
  onDone: (answer: Answer<ResultOf<"apply">>) => void;
}

/** Why a file is left alone unless the user asks for it. */
const ON_REQUEST = ["database", "ignored-conflict", "ignored-differs"];

export function StepDialog({ step: asked, onClose, onDone }: Props): VNode {
  const [ignored, setIgnored] = useState(false);
  const [uncertain, setUncertain] = useState(false);
  const step = useMemo(
    () => ({ ...asked, ...(ignored && { ignored }), ...(uncertain && { uncertain }) }),
    [asked, ignored, uncertain],
  );
  // Not kept live: what is confirmed has to be what was read.
  const [preview, setPreview] = useState<Answer<ResultOf<"preview">>>({});
  const [attempt, setAttempt] = useState<Answer<unknown>>({});
  const [isBusy, setBusy] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const plan = preview.result;
  useEffect(() => void ask("preview", { step }).then(setPreview), [step]);
  useEffect(() => button.current?.focus(), [plan]);

  async function confirm(digest: string): Promise<void> {
    setBusy(true);
    const answer = await ask("apply", { step, digest });
    if (answer.result) return onDone(answer);
    setPreview(await ask("preview", { step }));
    setAttempt(answer);
    setBusy(false);
  }

  const deeds = (["restored", "removed", "restaged"] as const).flatMap((deed) =>
    (plan?.[deed] ?? []).map((path) => ({ verb: deed.slice(0, -1), path })),
  );
  const hasWork = deeds.length > 0 || Boolean(plan?.head);
  return (
    <Dialog
      title={`${STEP_VERBS[step.kind]}${plan ? `${step.kind === "revert" ? "" : " to"} ${plan.target.slice(0, 8)}` : ""}`}
      onClose={onClose}
    >
      <Notices answer={attempt} />
      <Notices answer={preview} />
      {plan?.takesBack && <p>This takes back {inertLine(plan.takesBack)}.</p>}
      {!preview.error && (
        <p class="quiet">
          {!plan
            ? "Working out what would change…"
            : hasWork
              ? `This changes ${count(deeds.length, "file")}. Your files are saved first, so you can reverse it.`
              : plan.skipped.length > 0
                ? "This changes no file."
                : "No file has to change."}
        </p>
      )}
      {hasWork && (
        <ul class="plan">
          {plan?.head && (
            <li>
              <span class="tag">move</span>
              {inertLine(plan.head.branch ?? "HEAD")} to{" "}
              {plan.head.commit?.slice(0, 8) ?? "before the first commit"}
            </li>
          )}
          {deeds.slice(0, LISTED).map(({ verb, path }) => (
            <li>
              <span class={`tag ${verb}`}>{verb}</span>
              <span class="path">{inertLine(path)}</span>
            </li>
          ))}
          {deeds.length > LISTED && <li class="quiet">and {deeds.length - LISTED} more</li>}
        </ul>
      )}
      <Notices answer={{ warnings: plan?.leftAlone.map((line) => `Skipped: ${line}`) }} />
      {step.kind !== "redo" &&
        (ignored ||
          plan?.skipped.some(({ reason }) => ON_REQUEST.includes(reason)) ||
          preview.error?.code === "left-alone") && (
          <label>
            <input
              type="checkbox"
              checked={ignored}
              disabled={isBusy}
              onChange={() => setIgnored(!ignored)}
            />{" "}
            Also put back ignored files and databases
          </label>
        )}
      {(uncertain ||
        plan?.skipped.some(({ reason }) => reason === "uncertain") ||
        preview.error?.code === "uncertain-author") && (
        <label>
          <input
            type="checkbox"
            checked={uncertain}
            disabled={isBusy}
            onChange={() => setUncertain(!uncertain)}
          />{" "}
          Also take back the changes that may be someone else's
        </label>
      )}
      <Notices
        answer={{
          warnings: plan?.uncertain?.map((path) => `Someone else may have removed or reset ${path}.`),
        }}
      />
      <Notices answer={{ warnings: plan?.keptRefs.map((line) => `It also ${line}. That stays.`) }} />
      <footer>
        <button onClick={onClose} disabled={isBusy}>
          Cancel
        </button>
        {plan && (hasWork || step.kind === "undo" || step.kind === "redo") && (
          <button ref={button} class="primary" disabled={isBusy} onClick={() => void confirm(plan.digest)}>
            {STEP_VERBS[step.kind]}
          </button>
        )}
      </footer>
    </Dialog>
  );
}
