// Shows what a commit of some turns would hold, and its message for editing.
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { count, firstLine, inertLine, some } from "../../../text/words.js";
import { ask, type Answer, type ResultOf } from "../api.js";
import { Dialog, Notices } from "../parts.js";

interface Props {
  folder: string | undefined;
  points: string[];
  onClose: () => void;
}

const LISTED = 500;

export function CommitDialog({ folder, points, onClose }: Props): VNode {
  const [preview, setPreview] = useState<Answer<ResultOf<"previewCommit">>>({ isStale: true });
  const [outcome, setOutcome] = useState<Answer<ResultOf<"commit">>>({});
  const box = useRef<HTMLTextAreaElement>(null);
  const load = (): Promise<void> => ask("previewCommit", { folder, points }).then(setPreview);
  useEffect(() => void load(), []);
  const plan = preview.result;
  useEffect(() => box.current?.focus(), [Boolean(plan)]);
  async function confirm(): Promise<void> {
    if (!plan || outcome.isStale) return;
    setOutcome({ isStale: true });
    const answer = await ask("commit", {
      folder,
      points: plan.points,
      message: box.current!.value,
      digest: plan.digest,
    });
    if (answer.error?.code === "plan-changed") await load();
    setOutcome(answer);
  }
  const made = outcome.result?.commits[0];
  const changes = plan?.commits[0]!.changes.filter(({ renamedTo }) => renamedTo === undefined) ?? [];
  const place = plan ? ` on ${inertLine(plan.branch ?? "a detached HEAD")}` : "";
  const remarks = [
    ...(plan?.builtOn.map((turn) => `It builds on ${turn}, which is committed with it.`) ?? []),
    ...(plan?.leftOut.map((line) => `Left out: ${line}`) ?? []),
    ...(plan?.editedSince.length
      ? [
          `Edited since: ${some(plan.editedSince)}. The commit has what the turn wrote, and the later edits stay uncommitted.`,
        ]
      : []),
  ];
  return (
    <Dialog
      title={
        made
          ? "Committed"
          : `Commit ${count(plan?.commits[0]!.turns.length ?? points.length, "turn")}${place}`
      }
      onClose={onClose}
    >
      <Notices answer={outcome} />
      {made ? (
        <p>
          <code>{made.commit!.slice(0, 8)}</code> {inertLine(firstLine(made.message))}
        </p>
      ) : (
        <Notices answer={preview} />
      )}
      {plan && !made && (
        <>
          <ul class="plan">
            {changes.slice(0, LISTED).map(({ path, status, renamedFrom }) => (
              <li>
                <span class={`tag ${renamedFrom ? "renamed" : status}`}>
                  {renamedFrom ? "renamed" : status}
                </span>
                <span class="path">{inertLine(renamedFrom ? `${renamedFrom} → ${path}` : path)}</span>
              </li>
            ))}
            {changes.length > LISTED && <li class="quiet">and {changes.length - LISTED} more</li>}
          </ul>
          <Notices answer={{ warnings: remarks }} />
          <textarea
            ref={box}
            aria-label="Commit message"
            rows={7}
            defaultValue={plan.commits[0]!.message}
            onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && void confirm()}
          />
          <p class="quiet">Other changes stay uncommitted. Ctrl+Enter commits.</p>
        </>
      )}
      <footer>
        <button
          key={String(Boolean(made))}
          ref={(button) => void (made && button?.focus())}
          onClick={onClose}
          disabled={outcome.isStale}
        >
          {made ? "Close" : "Cancel"}
        </button>
        {plan && !made && (
          <button class="primary" disabled={outcome.isStale} onClick={() => void confirm()}>
            Commit
          </button>
        )}
      </footer>
    </Dialog>
  );
}
