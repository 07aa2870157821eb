// Two attempts side by side, with what differs between their results.
import type { VNode } from "preact";
import { firstLine, inertLine, shorten } from "../../../text/words.js";
import type { Step } from "../../steps.js";
import { go } from "../address.js";
import { FileDiff } from "../diff/file.js";
import { LayoutButton } from "../diff/rows.js";
import { useAnswer, useKeys } from "../hooks.js";
import { Markdown } from "../markdown.js";
import { Age, Notices } from "../parts.js";
import { useFileQuery } from "../timeline/files.js";

export function AttemptsView({
  first,
  second,
  onStep,
}: {
  first: string;
  second: string;
  onStep: (step: Step) => void;
}): VNode {
  const answer = useAnswer("attempts", { first, second, ...useFileQuery() });
  const { attempts, files = [], page = 0, pages = 1 } = answer.result ?? {};
  const take = (at: number): void => {
    const [own, other] = [attempts?.[at], attempts?.[1 - at]];
    if (own && !own.isHere)
      onStep({ kind: "pick", points: [own.id!], insteadOf: other!.isHere ? other!.id! : undefined });
  };
  const back = (): void => go({ versus: undefined, page: undefined });
  useKeys({ A: () => take(0), B: () => take(1), Escape: back });
  if (!attempts) return <Notices answer={answer} />;
  return (
    <>
      <h1>Two attempts</h1>
      <div class="attempts">
        {attempts.map(({ agent, prompt, reply, time, isHere }, at) => (
          <section aria-label={`Attempt ${"AB"[at]}`}>
            <p class="facts">
              <span class={`tag ${at === 0 ? "deleted" : "added"}`}>{at === 0 ? "A −" : "B +"}</span>
              <span class="tag agent">{inertLine(agent ?? "agent")}</span>
              <Age time={time} />
            </p>
            <strong>{inertLine(shorten(firstLine(prompt ?? ""), 200))}</strong>
            {reply && (
              <div class="reply">
                <Markdown text={reply} />
              </div>
            )}
            {isHere ? (
              <p class="quiet">It was made in this worktree.</p>
            ) : (
              <button class="primary" onClick={() => take(at)}>
                Pick {"AB"[at]}
                {attempts[1 - at]!.isHere && ` in place of ${"BA"[at]}`}
              </button>
            )}
          </section>
        ))}
      </div>
      <div class="tools">
        <button onClick={back}>Back to the review</button>
        <LayoutButton />
        {pages > 1 && (
          <button onClick={() => go({ page: String((page + 1) % pages) }, "replace")}>
            Files {page + 1} of {pages} ›
          </button>
        )}
      </div>
      {files.map((file) => (
        <FileDiff key={file.path} file={file} />
      ))}
      {files.length === 0 && <p class="blank">The two left the same files.</p>}
    </>
  );
}
