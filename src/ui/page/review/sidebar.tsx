// Every worktree with its agents, and the turns that wait for review.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { ReviewFile, UnreviewedWork } from "../../../actions/review/unreviewed.js";
import type { WorktreeAtWork } from "../../../actions/review/worktrees.js";
import { groupBy } from "../../../text/maps.js";
import { count, inertLine } from "../../../text/words.js";
import { Age } from "../parts.js";
import { isOpen } from "./units.js";
import type { Decisions } from "./use-decisions.js";

export interface Choice {
  folder: string;
  /** Oldest first. */
  turns: string[];
}

export const keyOfChoice = ({ folder, turns }: Choice): string => `${folder} ${turns.join()}`;
export const baseName = (folder: string): string => inertLine(folder.split(/[/\\]/).at(-1)!);

export function Progress({ done, total }: { done: number; total: number }): VNode {
  return (
    <span class="size" role="img" aria-label={`${done} of ${total} reviewed`}>
      {done === total ? <span class="plus">✓</span> : `${done}/${total}`}
      <svg width="36" height="5" aria-hidden="true">
        <rect class="plus" width={(36 * done) / total} height="5" />
      </svg>
    </span>
  );
}

interface Props {
  worktrees: readonly WorktreeAtWork[];
  work: readonly UnreviewedWork[];
  selected: Choice | undefined;
  onChoose: (choice: Choice) => void;
  onCommit: (choice: Choice) => void;
}

export function Worktrees({ worktrees, work, selected, onChoose, onCommit }: Props): VNode {
  const section = ({ folder, branch, conversations }: WorktreeAtWork): VNode => {
    const { turns = [], hasMore = false, kept = [] } = work.find((other) => other.folder === folder) ?? {};
    const row = (ids: string[], title: string, facts: ComponentChildren): VNode => {
      const isSelected =
        selected?.folder === folder &&
        (ids.length > 1 ? selected.turns.length > 1 : selected.turns.join() === ids[0]);
      return (
        <button
          key={ids.length > 1 ? "all" : ids[0]}
          class="row"
          aria-current={isSelected}
          onClick={() => onChoose({ folder, turns: ids })}
        >
          <span class="title">{title}</span>
          <span class="facts">{facts}</span>
        </button>
      );
    };
    const open = turns
      .filter((turn) => turn.open > 0)
      .map(({ id }) => id)
      .reverse();
    const together =
      selected?.folder === folder && selected.turns.length > 1 && open.length < 2 ? selected.turns : open;
    return (
      <section key={folder} aria-label={baseName(folder)}>
        <h2 class="heading" title={folder}>
          {baseName(folder)} <span class="path">{inertLine(branch ?? "")}</span>
        </h2>
        {conversations
          .filter(({ running }) => running)
          .map(({ agent, prompt }) => (
            <p class="working" role="status">
              <strong>{inertLine(agent)}</strong> is at work: {inertLine(prompt ?? "")}
            </p>
          ))}
        {together.length > 1 &&
          row(together, "All as one diff", <span>{count(together.length, "turn")}</span>)}
        {turns.map(({ id, prompt, agent, time, hunks, open: left }) =>
          row(
            [id],
            inertLine(prompt ?? "A turn without a recorded prompt"),
            <>
              <span class="tag agent">{inertLine(agent ?? "agent")}</span>
              <Age time={time} />
              <Progress done={hunks - left} total={hunks} />
            </>,
          ),
        )}
        {kept.length > 0 && (
          <button class="more" onClick={() => onCommit({ folder, turns: kept })}>
            Commit {count(kept.length, "kept turn")}…
          </button>
        )}
        {(hasMore || turns.length + kept.length === 0) && (
          <p class="blank">{hasMore ? "Older turns follow once these are done." : "Nothing new."}</p>
        )}
      </section>
    );
  };
  return <div class="list">{worktrees.map(section)}</div>;
}

export function FileList({
  files,
  decisions,
}: {
  files: readonly ReviewFile[];
  decisions: Decisions;
}): VNode {
  const byFile = groupBy(decisions.units, ({ file }) => file);
  const current = decisions.current?.file;
  const element = useRef<HTMLElement>(null);
  useEffect(
    () => element.current!.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" }),
    [current],
  );
  return (
    <nav class="list file-list" aria-label="Files" ref={element}>
      <h2 class="heading">{count(byFile.size, "file")}</h2>
      {[...byFile].map(([at, units]) => (
        <button
          aria-current={at === current}
          tabIndex={-1}
          onClick={() => decisions.focus(units.find(isOpen) ?? units[0])}
        >
          <span class="path">
            <bdi>{inertLine(files[at]!.path)}</bdi>
          </span>
          <Progress done={units.filter((unit) => !isOpen(unit)).length} total={units.length} />
        </button>
      ))}
    </nav>
  );
}
