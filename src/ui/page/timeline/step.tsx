// The preview that comes before every rollback, revert, pick, undo and redo.
import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { count, inertLine } from "../../../text/words.js";
import type { Step } from "../../steps.js";
import { ask, type Answer, type ResultOf } from "../api.js";
import { Dialog, Notices } from "../parts.js";

const LISTED = 500;
export const STEP_VERBS = {
  rollback: "Roll back",
  revert: "Revert",
  pick: "Pick",
  undo: "Undo",
  redo: "Redo",
};

interface Props {
  step: Step;
  onClose: () => void;
  onDone: (answer: Answer<ResultOf<"apply">>) => void;
}

/** Why a file is left alone unless the user asks for it. */
const ON_REQUEST = ["database", "ignored-conflict", "ignored-differs", "ignored-remade"];

const CHOICES = {
  ignored: "Also put back ignored files and databases",
  uncertain: "Also take back the changes that may be someone else's",
  merge: "Go ahead, and leave conflict markers",
  outside: "Take back the later edits instead, and keep the turn",
};
type Choice = keyof typeof CHOICES;

export function StepDialog({ step: asked, onClose, onDone }: Props): VNode {
  const [choices, setChoices] = useState<Partial<Record<Choice, boolean>>>({});
  const step = useMemo(() => ({ ...asked, ...choices }), [asked, choices]);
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
    (plan?.[deed] ?? []).map((path) => ({
      deed: step.kind === "pick" && deed === "restored" ? "write" : deed.slice(0, -1),
      path,
    })),
  );
  const skips = (reasons: string[]): boolean =>
    plan?.skipped.some(({ reason }) => reasons.includes(reason)) ?? false;
  const choice = (name: Choice, isOffered: boolean): VNode | false =>
    (isOffered || name in choices) && (
      <label>
        <input
          type="checkbox"
          checked={choices[name] ?? false}
          disabled={isBusy}
          onChange={() => setChoices({ ...choices, [name]: !choices[name] })}
        />{" "}
        {step.kind === "pick" ? CHOICES[name].replace(/(take|put) back/, "apply") : CHOICES[name]}
      </label>
    );
  const isHunk = step.kind === "pick" && step.hunks !== undefined;
  const verb = isHunk ? "Put back" : STEP_VERBS[step.kind];
  const hasWork = deeds.length > 0 || Boolean(plan?.head);
  return (
    <Dialog
      title={`${verb}${plan && !isHunk ? `${["revert", "pick"].includes(step.kind) ? "" : " to"} ${plan.target.slice(0, 8)}` : ""}`}
      onClose={onClose}
    >
      <Notices answer={attempt} />
      <Notices answer={preview} />
      {plan?.takesBack && (
        <p>
          This {step.kind === "pick" ? "applies" : "takes back"}{" "}
          {"hunks" in step && step.hunks && `${count(step.hunks.length, "hunk")} of `}
          {inertLine(plan.takesBack)}
          {plan.replaces && `, and takes back ${inertLine(plan.replaces)}`}.
        </p>
      )}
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
          {deeds.slice(0, LISTED).map(({ deed, path }) => (
            <li>
              <span class={`tag ${deed}`}>{deed}</span>
              <span class="path">{inertLine(path)}</span>
            </li>
          ))}
          {deeds.length > LISTED && <li class="quiet">and {deeds.length - LISTED} more</li>}
        </ul>
      )}
      <Notices answer={{ warnings: plan?.leftAlone.map((line) => `Skipped: ${line}`) }} />
      {step.kind !== "redo" && choice("ignored", skips(ON_REQUEST) || preview.error?.code === "left-alone")}
      {choice("uncertain", skips(["uncertain"]) || preview.error?.code === "uncertain-author")}
      {["revert", "pick"].includes(step.kind) && choice("merge", preview.error?.code === "conflict")}
      {step.kind === "undo" &&
        choice("outside", Boolean(plan?.laterEdits) || preview.error?.code === "conflict")}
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
            {verb}
          </button>
        )}
      </footer>
    </Dialog>
  );
}
