// Lines of a diff as the rows of a table with four columns, unified or side by side.
import type { ComponentChildren, VNode } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { toggleSideBySide, useSideBySide } from "./layout.js";
import { piecesOf, sideBySide, type Line } from "./lines.js";

const CLASSES = { "+": "added", "-": "removed", " ": "", "\\": "gap" };

interface Props {
  path: string;
  lines: readonly Line[];
  /** Makes the lines' numbers buttons. */
  onLine?: ((line: Line) => void) | undefined;
}

export function Rows({ path, lines, onLine }: Props): VNode {
  const isSideBySide = useSideBySide();
  const handler = useRef(onLine);
  handler.current = onLine;
  return useMemo(() => {
    const pieces = piecesOf(path, lines);
    const code = (line: Line | undefined): ComponentChildren =>
      line?.sign === "\\"
        ? line.text
        : line &&
          pieces
            .get(line)
            ?.map(({ text, style, isChanged }) =>
              isChanged ? <mark class={style}>{text}</mark> : <span class={style}>{text}</span>,
            );
    const number = (line: Line | undefined, side: "old" | "now", style = ""): VNode => (
      <td class={`number ${style}`}>
        {onLine && line?.[side] ? (
          <button tabIndex={-1} title="Comment on this line" onClick={() => handler.current?.(line)}>
            {line[side]}
          </button>
        ) : (
          line?.[side]
        )}
      </td>
    );
    const half = (line: Line | undefined, side: "old" | "now"): VNode => {
      const style = line ? CLASSES[line.sign] : "none";
      return (
        <>
          {number(line, side, style)}
          <td class={style}>{code(line)}</td>
        </>
      );
    };
    return (
      <>
        {isSideBySide
          ? sideBySide(lines).map(([left, right]) => (
              <tr>
                {half(left, "old")}
                {half(right, "now")}
              </tr>
            ))
          : lines.map((line) => (
              <tr class={CLASSES[line.sign]}>
                {number(line, "old")}
                {number(line, "now")}
                <td class="sign">{line.sign === "\\" ? "" : line.sign}</td>
                <td>{code(line)}</td>
              </tr>
            ))}
      </>
    );
  }, [path, JSON.stringify(lines), isSideBySide]);
}

export function CodeTable({ children }: { children: ComponentChildren }): VNode {
  const isSideBySide = useSideBySide();
  return (
    <table class={`code diff ${isSideBySide ? "sides" : ""}`}>
      <colgroup>
        {(isSideBySide ? ["number", "", "number", ""] : ["number", "number", "sign", ""]).map((name) => (
          <col class={name} />
        ))}
      </colgroup>
      {children}
    </table>
  );
}

export function LayoutButton(): VNode {
  return (
    <button class="plain wide" aria-pressed={useSideBySide()} onClick={toggleSideBySide}>
      Side by side
    </button>
  );
}
