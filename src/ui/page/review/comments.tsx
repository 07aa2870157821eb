// Comments on lines, which go to the agent with its next prompt.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { inert, inertLine, shorten } from "../../../text/words.js";
import type { Comment } from "../../../turns/review/comments.js";
import { ask, type Answer, type InputOf } from "../api.js";
import type { Line } from "../diff/lines.js";
import { Age, Notices } from "../parts.js";

export function SavedComment({ comment, folder }: { comment: Comment; folder: string | undefined }): VNode {
  const { id, agent, line, isOnRemoved, text, sentAt, sentTo = agent } = comment;
  return (
    <div class="comment">
      <p class="facts">
        <span>{isOnRemoved ? `Removed before line ${line}` : `Line ${line}`}</span>
        <span class={`tag ${sentAt ? "added" : "warning"}`}>
          {sentAt ? (
            <>
              sent to {inertLine(sentTo)} <Age time={sentAt} />
            </>
          ) : (
            "waiting for the next prompt"
          )}
        </span>
        {!sentAt && (
          <button class="small" onClick={() => void ask("deleteComment", { folder, id })}>
            Delete
          </button>
        )}
      </p>
      <p class="message">{inert(text)}</p>
    </div>
  );
}

interface FormProps {
  /** Those of the hunk, and the one that is meant at first. */
  lines: readonly Line[];
  first: Line;
  /** The line in the new file before which a hunk without new lines lies. */
  place: number;
  subject: Pick<InputOf<"comment">, "folder" | "turn" | "path">;
  onClose: () => void;
}

export function CommentForm({ lines: all, first, place, subject, onClose }: FormProps): VNode {
  const lines = all.filter(({ sign }) => sign !== "\\");
  const [at, setAt] = useState(
    Math.max(
      0,
      lines.findIndex(({ old, now }) => old === first.old && now === first.now),
    ),
  );
  const [answer, setAnswer] = useState<Answer<unknown>>({});
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => box.current!.focus(), []);
  async function send(): Promise<void> {
    const { now, text: quote = "" } = lines[at] ?? {};
    const line = lines.slice(at).find((later) => later.now)?.now ?? place;
    const sent = await ask("comment", {
      ...subject,
      line,
      quote,
      isOnRemoved: lines.length > 0 && !now,
      text: box.current!.value,
    });
    if (sent.error) setAnswer(sent);
    else onClose();
  }
  const onKey = (event: KeyboardEvent): void => {
    if (event.key === "Escape") onClose();
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.target !== box.current) return;
    event.preventDefault();
    void send();
  };
  return (
    <div class="comment" onKeyDown={onKey}>
      {lines.length > 0 && (
        <select aria-label="Line" value={at} onInput={(event) => setAt(Number(event.currentTarget.value))}>
          {lines.slice(0, Math.max(500, at + 1)).map(({ sign, old, now, text }, index) => (
            <option value={index}>{inertLine(shorten(`${now ?? old} ${sign} ${text.trim()}`, 80))}</option>
          ))}
        </select>
      )}
      <textarea
        ref={box}
        aria-label="Comment"
        rows={2}
        placeholder="For the agent's next prompt. Enter saves it, and Shift+Enter starts a line."
      />
      <Notices answer={answer} />
      <button class="primary" onClick={() => void send()}>
        Save comment
      </button>{" "}
      <button class="plain" onClick={onClose}>
        Cancel
      </button>
    </div>
  );
}
