// One file under review: each hunk with its state, its buttons and its comments.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ReviewFile } from "../../../actions/review/unreviewed.js";
import type { FileVersions } from "../../../snapshots/files/content.js";
import type { Comment } from "../../../turns/review/comments.js";
import { FileCard, hasTexts, textOf, whyNoLines } from "../diff/file.js";
import { Sections, useContextLines, type Section } from "../diff/hunks.js";
import type { Line } from "../diff/lines.js";
import { useKeys } from "../hooks.js";
import { CommentForm, SavedComment } from "./comments.js";
import type { Unit } from "./units.js";
import type { Decisions } from "./use-decisions.js";

const STATE_TAGS = {
  kept: <span class="tag added">kept</span>,
  committed: <span class="tag added">committed</span>,
  dropped: <span class="tag deleted">dropped</span>,
  gone: <span class="tag">no longer in the file</span>,
};

interface Props {
  file: ReviewFile & { versions: FileVersions };
  units: readonly Unit[];
  /** The current hunk's key, if it is in this file. */
  current: string | undefined;
  decisions: Decisions;
  comments: readonly Comment[];
  folder: string | undefined;
  /** The turn that wrote the file as it is shown. */
  turn: string;
  onPutBack: (unit: Unit) => void;
}

function titleOf({ hunks }: Unit, versions: FileVersions): string {
  const [{ kind, newStart }, { newEnd }] = [hunks[0]!, hunks.at(-1)!];
  if (kind === "lines")
    return newEnd - newStart > 1 ? `Lines ${newStart + 1}–${newEnd}` : `Line ${newStart + 1}`;
  if (kind !== "whole") return kind === "mode" ? `Mode ${versions.modeChange ?? ""}` : "The rename";
  return hasTexts(versions) ? "The whole file" : whyNoLines(versions);
}

export function ReviewedFile({
  file,
  units,
  current,
  decisions,
  comments,
  folder,
  turn,
  onPutBack,
}: Props): VNode {
  const { path, versions } = file;
  const [draft, setDraft] = useState<{ key: string; line: Line }>();
  const withLines = hasTexts(versions)
    ? units.filter(({ hunks: [first] }) => first!.kind === "lines" || first!.kind === "whole")
    : [];
  const [before, after] = withLines.length > 0 ? [textOf(versions.before), textOf(versions.after)] : ["", ""];
  const context = useContextLines(
    before,
    after,
    withLines.map(({ hunks }) => hunks),
  );
  const sectionOf = (unit: Unit): Section => context.sections[withLines.indexOf(unit)] ?? { lines: [] };
  const comment = (unit: Unit, given?: Line): void => {
    const { lines } = sectionOf(unit);
    const line = given ?? lines.find(({ sign }) => sign === "+") ?? lines.find(({ sign }) => sign === "-");
    decisions.focus(unit);
    setDraft({ key: unit.key, line: line ?? { sign: " ", text: "" } });
  };
  const ifCurrent = (act: (unit: Unit) => void) => (): void => {
    const unit = units.find(({ key }) => key === decisions.current?.key);
    if (unit) act(unit);
  };
  useKeys({
    c: ifCurrent(comment),
    e: ifCurrent((unit) => withLines.includes(unit) && context.widen(withLines.indexOf(unit))),
  });
  const ownerOf = ({ line }: Comment): Unit | undefined =>
    withLines.findLast((unit) => (sectionOf(unit).lines.find(({ now }) => now)?.now ?? 0) <= line) ??
    units[0];

  const sections = units.map((unit): Section => {
    const { key, state, hunks, sources } = unit;
    const section = sectionOf(unit);
    const isCurrent = key === current;
    const button = (label: string, shortcut: string, act: () => void): VNode => (
      <button class="small" aria-label={label} tabIndex={isCurrent ? 0 : -1} onClick={act}>
        {label} {isCurrent && <kbd>{shortcut}</kbd>}
      </button>
    );
    const own = comments.filter((one) => ownerOf(one) === unit);
    const head = (
      <div>
        <span class="quiet">{titleOf(unit, versions)}</span>
        {state !== "open" && STATE_TAGS[state]}
        {state !== "dropped" && sources.at(-1)!.isChanged && <span class="tag warning">edited since</span>}
        <span class="spacer" />
        {hunks.length > 1 && button("Split", "s", () => decisions.split(unit))}
        {button("Comment", "c", () => comment(unit))}
        {state === "kept" && button("Reopen", "z", () => decisions.reopen(unit))}
        {state === "dropped" && button("Put back", "z", () => onPutBack(unit))}
        {state !== "dropped" && state !== "gone" && button("Drop", "x", () => decisions.drop(unit))}
        {state === "open" && button("Keep", "y", () => decisions.keep([unit]))}
      </div>
    );
    const foot = (own.length > 0 || draft?.key === key) && (
      <>
        {own.map((one) => (
          <SavedComment key={one.id} comment={one} folder={folder} />
        ))}
        {draft?.key === key && (
          <CommentForm
            key={JSON.stringify(draft.line)}
            lines={section.lines}
            first={draft.line}
            place={hunks.at(-1)!.newEnd + 1}
            subject={{ folder, turn, path }}
            onClose={() => setDraft(undefined)}
          />
        )}
      </>
    );
    return { ...section, isCurrent, style: state, head, foot, onLine: (line) => comment(unit, line) };
  });
  return (
    <FileCard
      file={versions}
      edits={withLines.flatMap(({ hunks }) => hunks)}
      tools={file.isUncertain && <span class="tag warning">may be someone else's</span>}
    >
      <Sections path={path} sections={sections} />
    </FileCard>
  );
}
