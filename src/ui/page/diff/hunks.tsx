// The hunks of one file, with the unchanged lines between them folded away.
import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { CONTEXT, splitLines, type Edit } from "../../../text/edits.js";
import { count } from "../../../text/words.js";
import { linesOf, type Line } from "./lines.js";
import { CodeTable, Rows } from "./rows.js";

const FIRST_LINES = 200;
const MORE_LINES = 2000;
const MORE_CONTEXT = 20;

/** The lines that a hunk shows, and what stands around them. */
export interface Section {
  lines: Line[];
  isCurrent?: boolean | undefined;
  style?: string;
  head?: ComponentChildren;
  foot?: ComponentChildren;
  /** Rows of their own. */
  above?: ComponentChildren;
  below?: ComponentChildren;
  onLine?: (line: Line) => void;
}

export function WideRow({ style, children }: { style: string; children: ComponentChildren }): VNode {
  return (
    <tr class={style}>
      <td colSpan={4}>{children}</td>
    </tr>
  );
}

/** A long file is shown in part, but always as far as the current hunk. */
export function Sections({ path, sections }: { path: string; sections: readonly Section[] }): VNode {
  const [asked, setAsked] = useState(FIRST_LINES);
  const lengthOf = (some: readonly Section[]): number =>
    some.reduce((sum, { lines }) => sum + lines.length, 0);
  const current = sections.findIndex(({ isCurrent }) => isCurrent);
  const limit = Math.max(asked, current === -1 ? 0 : lengthOf(sections.slice(0, current)) + FIRST_LINES);
  const hidden = lengthOf(sections) - limit;
  let room = limit;
  const bodies = sections.map(({ lines, isCurrent, style, head, foot, above, below, onLine }) => {
    if (room <= 0) return null;
    const shown = lines.slice(0, room);
    room -= shown.length;
    return (
      <>
        {above && <tbody>{above}</tbody>}
        <tbody class={`hunk ${style ?? ""}`} aria-current={isCurrent}>
          {head && <WideRow style="head">{head}</WideRow>}
          <Rows path={path} lines={shown} onLine={onLine} />
          {foot && <WideRow style="foot">{foot}</WideRow>}
        </tbody>
        {below && room >= 0 && <tbody>{below}</tbody>}
      </>
    );
  });
  return (
    <>
      <CodeTable>{bodies}</CodeTable>
      {hidden > 0 && (
        <button class="more" onClick={() => setAsked(limit + MORE_LINES)}>
          Show more ({count(hidden, "line")} left)
        </button>
      )}
    </>
  );
}

export interface Context {
  sections: Section[];
  /** Shows more lines on both sides of a group. */
  widen: (group: number) => void;
}

/** A section for each group of edits, with as many unchanged lines as have been asked for. */
export function useContextLines(
  before: string,
  after: string,
  groups: readonly (readonly Edit[])[],
): Context {
  const texts = useMemo(
    () => [splitLines(before), splitLines(after)] as [string[], string[]],
    [before, after],
  );
  const [extra, setExtra] = useState(new Map<number, number>());
  const gaps = [...groups, undefined].map((group, at) => {
    const start = groups[at - 1]?.at(-1)!.oldEnd ?? 0;
    const length = (group?.[0]!.oldStart ?? texts[0].length) - start;
    const wanted = CONTEXT + (extra.get(start) ?? 0);
    const top = at === 0 ? 0 : Math.min(wanted, Math.ceil(length / (group ? 2 : 1)));
    const bottom = group ? Math.min(wanted, length - top) : 0;
    return { start, top, bottom, hidden: length - top - bottom };
  });
  const expand = (...some: number[]): void =>
    setExtra(
      new Map([
        ...extra,
        ...some.map((at) => [gaps[at]!.start, (extra.get(gaps[at]!.start) ?? 0) + MORE_CONTEXT] as const),
      ]),
    );
  const fold = (at: number): ComponentChildren =>
    gaps[at]!.hidden > 0 && (
      <WideRow style="fold">
        <button tabIndex={-1} onClick={() => expand(at)}>
          ↕ {count(gaps[at]!.hidden, "unchanged line")}
        </button>
      </WideRow>
    );
  const sections = groups.map((group, at) => ({
    lines: linesOf(texts, group, gaps[at]!.bottom, gaps[at + 1]!.top),
    above: fold(at),
    below: at === groups.length - 1 && fold(at + 1),
  }));
  return { sections, widen: (group) => expand(group, group + 1) };
}
