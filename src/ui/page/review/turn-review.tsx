// The review of one turn, or of several as one diff.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ReviewFile, TurnsUnderReview } from "../../../actions/review/unreviewed.js";
import { groupBy } from "../../../text/maps.js";
import { count, firstLine, inert, inertLine, shorten, some } from "../../../text/words.js";
import type { Step } from "../../steps.js";
import { go } from "../address.js";
import type { ResultOf } from "../api.js";
import { LayoutButton } from "../diff/rows.js";
import { useAnswer, useKeys } from "../hooks.js";
import { Markdown } from "../markdown.js";
import { Age, Details, Notices } from "../parts.js";
import type { Done } from "../toast.js";
import { CommitDialog } from "./commit-dialog.js";
import { ReviewedFile } from "./reviewed-file.js";
import { baseName, FileList, type Choice } from "./sidebar.js";
import { isOpen, type Unit } from "./units.js";
import { useDecisions } from "./use-decisions.js";

interface Props {
  choice: Choice;
  /** The worktree in which the page was started. */
  root: string;
  /** The turns of the other worktrees. */
  rivals: { id: string; label: string }[];
  sidebar: ComponentChildren;
  onStep: (step: Step) => void;
  onDone: (done: Done) => void;
  onFinished: () => void;
  /** Puts back the hunk that was last dropped. It outlasts this view, which ends when its last hunk is decided. */
  wayBack: { current: Step | undefined };
}

function Heading({ turns, folder }: { turns: TurnsUnderReview["turns"]; folder: string }): VNode {
  const { agent, prompt, reply, time, id } = turns.at(-1)!;
  if (turns.length > 1)
    return (
      <>
        <h1>
          {count(turns.length, "turn")} in {baseName(folder)}
        </h1>
        <ol class="prompt">
          {turns.map((turn) => (
            <li>
              <span class="quiet">{inertLine(turn.agent ?? "")}</span>{" "}
              {inertLine(shorten(firstLine(turn.prompt ?? ""), 200))}
            </li>
          ))}
        </ol>
      </>
    );
  const title = shorten(firstLine(prompt ?? ""), 120);
  return (
    <>
      <h1>{inertLine(title) || "A turn without a recorded prompt"}</h1>
      <p class="facts">
        <span class="tag agent">{inertLine(agent ?? "agent")}</span>
        <code>{id}</code>
        {turns[0]!.isRunning ? <span class="tag warning">still at work</span> : <Age time={time} />}
        <span>{baseName(folder)}</span>
      </p>
      {prompt && prompt.trim() !== title && <p class="message prompt">{inert(prompt)}</p>}
      {reply && (
        <section class="reply" aria-label="Reply">
          <Markdown text={reply} />
        </section>
      )}
    </>
  );
}

export function TurnReview({
  choice: { folder, turns },
  root,
  rivals,
  sidebar,
  onStep,
  onDone,
  onFinished,
  wayBack,
}: Props): VNode {
  const [page, setPage] = useState(0);
  const [commits, setCommits] = useState(false);
  const answer = useAnswer("review", { folder, turns, page }, true);
  const { files = [], filesPerPage = 1, comments = [], unshown = [] } = answer.result ?? {};
  const pickOf = ({ sources }: Unit): Step => ({
    kind: "pick",
    folder,
    points: [...new Set(sources.map(({ turn }) => turn))],
    hunks: sources.map(({ id }) => id),
  });
  const onDropped = (result: ResultOf<"drop">, unit: Unit): void => {
    wayBack.current = pickOf(unit);
    onDone({
      ...result,
      kind: "revert",
      folder,
      text: `Dropped a hunk of ${inertLine(some([...result.restored, ...result.removed]))}.`,
    });
  };
  const decisions = useDecisions({ files, turns, folder, onDropped, onFinished });
  const { units, current } = decisions;
  const open = units.filter(isOpen).length;

  const onCurrent = (act: (unit: Unit, all: Unit[]) => void) => (): void =>
    void (decisions.current && act(decisions.current, decisions.units));
  const move = (by: number): (() => void) =>
    onCurrent(({ key }, all) => decisions.focus(all[all.findIndex((unit) => unit.key === key) + by]));
  const moveFile = (by: number): (() => void) =>
    onCurrent(({ file }, all) => {
      const next = by > 0 ? all.find((unit) => unit.file > file) : all.findLast((unit) => unit.file < file);
      decisions.focus(all.find((unit) => unit.file === next?.file));
    });
  const putBack = (unit: Unit): void => onStep(pickOf(unit));
  const pickHere = (): void => void (folder !== root && onStep({ kind: "pick", points: turns }));
  const keepRest = (): void => decisions.keep(decisions.units.filter(isOpen));
  useKeys({
    j: move(1),
    k: move(-1),
    J: moveFile(1),
    K: moveFile(-1),
    y: onCurrent((unit) => decisions.keep([unit])),
    Y: keepRest,
    x: onCurrent(decisions.drop),
    s: onCurrent(decisions.split),
    z: onCurrent((here) => {
      const unit = isOpen(here) ? (decisions.latest ?? here) : here;
      if (unit.state === "dropped") putBack(unit);
      else if (isOpen(unit) && !decisions.latest && wayBack.current) onStep(wayBack.current);
      else decisions.reopen(unit);
    }),
    C: () => setCommits(true),
    P: pickHere,
  });
  useEffect(() => void (current && setPage(Math.floor(current.file / filesPerPage))), [current?.file]);
  useEffect(() => {
    const hunk = document.querySelector("main .hunk[aria-current=true]");
    const isTall = (hunk?.clientHeight ?? 0) > innerHeight / 2;
    if (current !== units[0] || document.querySelector("main")!.scrollTop > 0)
      hunk?.scrollIntoView({ block: isTall ? "start" : "nearest" });
  }, [current?.key, answer.isStale]);

  const byFile = groupBy(units, ({ file }) => file);
  const card = (file: ReviewFile, at: number): ComponentChildren => {
    const { path, versions, hunks } = file;
    const own = turns.filter((turn) =>
      hunks.some(({ sources }) => sources.some((source) => source.turn === turn)),
    );
    return (
      versions &&
      byFile.has(at) && (
        <ReviewedFile
          key={`${path} ${own[0]} ${files[at - 1]?.path === path}`}
          file={{ ...file, versions }}
          units={byFile.get(at)!}
          current={current?.file === at ? current.key : undefined}
          decisions={decisions}
          comments={comments.filter((comment) => comment.path === path && own.includes(comment.turn))}
          folder={folder}
          turn={own.at(-1)!}
          onPutBack={putBack}
        />
      )
    );
  };
  const later = units.find(({ file }) => file >= (page + 1) * filesPerPage);
  return (
    <>
      <aside>
        {sidebar}
        <FileList files={files} decisions={decisions} />
      </aside>
      <Details of={turns.join()}>
        <Notices answer={answer} />
        {answer.result && (
          <>
            <Heading turns={answer.result.turns} folder={folder} />
            <div class="tools">
              <strong role="status">
                {open > 0 ? `${open} of ${count(units.length, "hunk")} to review` : "All reviewed"}
              </strong>
              <span class="spacer" />
              <LayoutButton />
              {rivals.length > 0 && turns.length === 1 && (
                <select
                  aria-label="Compare with"
                  value=""
                  onInput={(event) => go({ versus: event.currentTarget.value })}
                >
                  <option value="">Compare with…</option>
                  {rivals.map(({ id, label }) => (
                    <option value={id}>{label}</option>
                  ))}
                </select>
              )}
              {open > 0 && <button onClick={keepRest}>Keep the rest</button>}
              {folder !== root && <button onClick={pickHere}>Pick into {baseName(root)}</button>}
              <button class={open > 0 ? "" : "primary"} onClick={() => setCommits(true)}>
                Commit…
              </button>
              <Notices answer={decisions.problem} />
            </div>
            <Notices answer={{ warnings: unshown.map((line) => `It also changed ${line}.`) }} />
            {files.map(card)}
            {later && (
              <button class="more" onClick={() => decisions.focus(later)}>
                Next files
              </button>
            )}
          </>
        )}
      </Details>
      {commits && <CommitDialog folder={folder} points={turns} onClose={() => setCommits(false)} />}
    </>
  );
}
