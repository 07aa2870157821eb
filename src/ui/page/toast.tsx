// Says what a step did, and offers to reverse it for as long as it is the latest.
import type { VNode } from "preact";
import { count, inertLine, some } from "../../text/words.js";
import type { Step } from "../steps.js";
import type { ResultOf } from "./api.js";
import { useAnswer } from "./hooks.js";
import { STEP_VERBS } from "./timeline/step.js";

export type Done = ResultOf<"apply"> & {
  kind: Step["kind"];
  folder: string | undefined;
  /** In place of the count of files. */
  text?: string;
};

interface Props {
  done: Done;
  onStep: (step: Step) => void;
  onClose: () => void;
}

export function Toast({ done, onStep, onClose }: Props): VNode {
  const reverse: Step = {
    kind: done.kind === "undo" ? "redo" : "undo",
    to: done.safety ?? undefined,
    folder: done.folder,
  };
  const isPossible = useAnswer("isPossible", { step: reverse }, true).result;
  return (
    <div class="toast" role="status">
      <span>
        {done.text ?? (
          <>
            Changed {count(done.restored.length + done.removed.length, "file")}. Your previous state is{" "}
            <code>{done.safety}</code>.
          </>
        )}
        {Boolean(done.conflicts?.length) && ` Conflicts to resolve: ${inertLine(some(done.conflicts!))}.`}
        {done.unignored.length > 0 && ` No longer ignored: ${inertLine(some(done.unignored))}.`}
      </span>
      {isPossible && <button onClick={() => onStep(reverse)}>{STEP_VERBS[reverse.kind]}</button>}
      <button class="plain" onClick={onClose}>
        Dismiss
      </button>
    </div>
  );
}
