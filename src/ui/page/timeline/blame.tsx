// Who wrote each line of a file.
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { BlameLine } from "../../../actions/blame.js";
import { runsOf } from "../../../text/runs.js";
import { count, firstLine, inert, inertLine } from "../../../text/words.js";
import { go, WHOLE_DIFF } from "../address.js";
import { highlight } from "../highlight.js";
import { useAnswer } from "../hooks.js";
import { Markdown } from "../markdown.js";
import { Age, Card, Dialog, Notices } from "../parts.js";

const LINES = 2000;

function describe({ author, model, prompt, commit }: BlameLine): string {
  if (author === "commit") return commit ? `${commit.name}: ${commit.subject}` : "An earlier commit";
  if (author === "outside") return "A person or another program";
  const words = firstLine(prompt ?? "") || model || "An agent's turn";
  return author === "uncertain" ? `Uncertain: ${words}` : words;
}

function Author({ line }: { line: BlameLine }): VNode {
  const { author, id, turn, agent, time, coarse } = line;
  const label = inertLine(describe(line));
  const open = (): void =>
    go({
      ...WHOLE_DIFF,
      against: undefined,
      at: id ?? turn!,
      turn: turn ?? undefined,
      outside: author === "outside" ? "1" : undefined,
    });
  return (
    <>
      {agent && <span class="tag agent">{inertLine(agent)}</span>}
      {(id ?? turn) ? (
        <button class="link" title={label} onClick={open}>
          {label}
        </button>
      ) : (
        <span>{label}</span>
      )}
      <span
        class="quiet"
        title={coarse ? "Snapshots around it were pruned, so the line may be from an earlier one" : undefined}
      >
        <Age time={time} />
        {coarse && " or earlier"}
      </span>
    </>
  );
}

function Why({
  place,
  point,
  onClose,
}: {
  place: string;
  point: string | undefined;
  onClose: () => void;
}): VNode {
  const answer = useAnswer("why", { place, point });
  const text = answer.result?.text;
  return (
    <Dialog title="Why this line is here" onClose={onClose}>
      <Notices answer={answer} />
      {text && <Markdown text={text} />}
      <footer>
        {text && <button onClick={() => void navigator.clipboard.writeText(text)}>Copy</button>}
        <button onClick={onClose}>Close</button>
      </footer>
    </Dialog>
  );
}

/** Without a point, it shows the file as it is now. */
export function Blame({ path, point }: { path: string; point: string | undefined }): VNode {
  const [limit, setLimit] = useState(LINES);
  const answer = useAnswer("blame", { path, point }, point === undefined);
  const [asked, setAsked] = useState<number>();
  const all = answer.result?.lines;
  const table = useMemo(() => {
    const lines = all?.slice(0, limit) ?? [];
    const tokens = highlight(
      path,
      lines.map(({ text }) => inert(text)),
    );
    return runsOf(lines, ({ author, turn, id }) => `${author} ${turn ?? id}`).map((run) => (
      <tbody data-author={run[0].author}>
        {run.map(({ line }, at) => (
          <tr>
            {at === 0 && (
              <th rowSpan={run.length}>
                <div>
                  <Author line={run[0]} />
                </div>
              </th>
            )}
            <td class="number">
              <button title="Why is this line here?" onClick={() => setAsked(line)}>
                {line}
              </button>
            </td>
            <td>
              {tokens[line - 1]?.map(({ text, style }) => (
                <span class={style}>{text}</span>
              ))}
            </td>
          </tr>
        ))}
      </tbody>
    ));
  }, [all, limit]);
  return (
    <>
      <h1>Who wrote {inertLine(path)}</h1>
      <div class="tools">
        <button onClick={() => go({ blame: undefined })}>Back to the diff</button>
        <span class="quiet">A line's number says why it is there.</span>
      </div>
      <Notices answer={answer} />
      {asked && <Why place={`${path}:${asked}`} point={point} onClose={() => setAsked(undefined)} />}
      {all && (
        <Card title={inertLine(path)} aside={point === undefined ? "as it is now" : `as at ${point}`}>
          <table class="code blame">{table}</table>
          {all.length > limit && (
            <button class="more" onClick={() => setLimit(limit + LINES)}>
              Show more ({count(all.length - limit, "line")} left)
            </button>
          )}
        </Card>
      )}
    </>
  );
}
