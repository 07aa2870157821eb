import { parsePatch, structuredPatch, type StructuredPatchHunk as Hunk } from "diff";
import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { attempt } from "../../errors.js";
import type { FileVersions } from "../../snapshots/files/content.js";
import { count, inert, inertLine } from "../../text/words.js";
import { highlight } from "./highlight.js";

const FIRST_LINES = 200;
const MORE_LINES = 2000;
const PATIENCE_MS = 300;

function rowsOf(path: string, hunk: Hunk, limit: number): VNode[] {
  // A carriage return is spelled out only where some lines lack it.
  const isCrlf = hunk.lines.every((line) => line.endsWith("\r") || line[0] === "\\");
  const lines = hunk.lines.slice(0, limit).map((line) => inert(isCrlf ? line.replace(/\r$/, "") : line));
  const [before = [], after = []] = ["+", "-"].map((other) =>
    highlight(
      path,
      lines.filter(([sign]) => sign !== other && sign !== "\\").map((line) => line.slice(1)),
    ),
  );
  let [left, right] = [0, 0];
  return lines.map((line) => {
    const sign = line[0];
    if (sign === "\\")
      return (
        <tr class="gap">
          <td colSpan={4}>{line.slice(2)}</td>
        </tr>
      );
    const was = sign === "+" ? undefined : left++;
    const is = sign === "-" ? undefined : right++;
    return (
      <tr class={sign === "+" ? "added" : sign === "-" ? "removed" : ""}>
        <td class="number">{was !== undefined && hunk.oldStart + was}</td>
        <td class="number">{is !== undefined && hunk.newStart + is}</td>
        <td class="sign">{sign}</td>
        <td>
          {(is === undefined ? before[was!] : after[is])?.map(({ text, style }) => (
            <span class={style}>{text}</span>
          ))}
        </td>
      </tr>
    );
  });
}

function Hunks({ path, hunks }: { path: string; hunks: Hunk[] }): VNode {
  const [limit, setLimit] = useState(FIRST_LINES);
  const hidden = hunks.reduce((sum, { lines }) => sum + lines.length, 0) - limit;
  const bodies = useMemo(() => {
    let room = limit;
    return hunks.map((hunk) => {
      if (room <= 0) return null;
      const rows = rowsOf(path, hunk, room);
      room -= rows.length;
      return <tbody>{rows}</tbody>;
    });
  }, [path, hunks, limit]);
  return (
    <>
      <table class="code">{bodies}</table>
      {hidden > 0 && (
        <button class="more" onClick={() => setLimit(limit + MORE_LINES)}>
          Show more ({count(hidden, "line")} left)
        </button>
      )}
    </>
  );
}

/** The hunks, or why there are none. */
function hunksOf({ before, after, renamedFrom }: FileVersions): Hunk[] | string {
  if ("omitted" in after) return `This file is ${after.omitted}.`;
  if ("omitted" in before) return `The earlier version is ${before.omitted}.`;
  const patch = structuredPatch("", "", before.text, after.text, "", "", {
    context: 3,
    timeout: PATIENCE_MS,
  });
  if (!patch) return "Too much has changed to show here. Use git checkpoint diff.";
  if (patch.hunks.length > 0) return patch.hunks;
  return renamedFrom ? "Its content is unchanged." : "No lines to show.";
}

interface FileProps {
  file: FileVersions;
  tick?: ComponentChildren;
  /** Goes at the end of the header. */
  children?: ComponentChildren;
}

const nameOf = (path: string, oldPath: string | undefined): string =>
  inertLine(oldPath === undefined ? path : `${oldPath} → ${path}`);

function Status({ status }: { status: string }): VNode | null {
  return status === "modified" ? null : <span class={`tag ${status}`}>{status}</span>;
}

export function FileDiff({ file, tick, children }: FileProps): VNode {
  const hunks = useMemo(() => hunksOf(file), [file]);
  const signs = typeof hunks === "string" ? [] : hunks.flatMap(({ lines }) => lines.map(([sign]) => sign));
  const [added, removed] = ["+", "-"].map((wanted) => signs.filter((sign) => sign === wanted).length);
  return (
    <section class="card file">
      <header>
        <label>
          {tick}
          <span class="path">{nameOf(file.path, file.renamedFrom)}</span>
        </label>
        <Status status={file.renamedFrom === undefined ? file.status : "renamed"} />
        <span class="quiet">
          {file.modeChange} {added! > 0 && <span class="plus">+{added}</span>}{" "}
          {removed! > 0 && <span class="minus">−{removed}</span>}
        </span>
        {children}
      </header>
      {typeof hunks === "string" ? <p class="blank">{hunks}</p> : <Hunks path={file.path} hunks={hunks} />}
    </section>
  );
}

/** A patch as git writes it. */
export function Patch({ text }: { text: string }): VNode {
  const files = useMemo(() => attempt(() => parsePatch(text)), [text]);
  if (!files) return <pre class="card">{inert(text)}</pre>;
  return (
    <>
      {files.map(({ oldFileName = "", newFileName = "", isCreate, isDelete, isRename, isBinary, hunks }) => {
        const [before, after] = [oldFileName, newFileName].map((name) => name.replace(/^[ab]\//, ""));
        const path = isDelete ? before! : after!;
        return (
          <section key={path} class="card file">
            <header>
              <span class="path">{nameOf(path, isRename ? before : undefined)}</span>
              <Status
                status={isCreate ? "added" : isDelete ? "deleted" : isRename ? "renamed" : "modified"}
              />
            </header>
            {hunks.length > 0 ? (
              <Hunks path={path} hunks={hunks} />
            ) : (
              <p class="blank">{isBinary ? "This file is binary." : "No lines to show."}</p>
            )}
          </section>
        );
      })}
    </>
  );
}
