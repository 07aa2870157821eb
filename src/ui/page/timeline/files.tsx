// The files of a diff, a page at a time, with what can be done to them.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { FilePage, ShownFile } from "../../../actions/browse/files.js";
import { count, inertLine } from "../../../text/words.js";
import type { Step } from "../../steps.js";
import { go, useAddress } from "../address.js";
import { FileDiff } from "../diff/file.js";
import { LayoutButton } from "../diff/rows.js";
import { useKeys, useSettled } from "../hooks.js";
import { Empty, Notices, SearchBox } from "../parts.js";

const FILTERED_FROM = 6;
const HAPPENED = {
  added: "was made",
  modified: "was changed",
  deleted: "was deleted",
  unknown: "was deleted, or is no longer saved",
};

/** The part of a diff that the address asks for. */
export function useFileQuery(): { filter: string | undefined; page: number } {
  const { filter, page } = useAddress();
  return { filter: useSettled(filter), page: Math.max(0, parseInt(page ?? "") || 0) };
}

/** A renamed file is taken back under both of its names. */
const pathsOf = ({ path, renamedFrom }: ShownFile): string[] => [path, renamedFrom ?? []].flat();

export interface Ticks {
  /** Missing while nothing is ticked, which means every file. */
  paths: string[] | undefined;
  /** Such as `2 files`. */
  label: string | undefined;
  has: (file: ShownFile) => boolean;
  toggle: (file: ShownFile) => void;
  clear: () => void;
}

export function useTicks(): Ticks {
  const [files, setFiles] = useState<readonly ShownFile[]>([]);
  const has = (file: ShownFile): boolean => files.some(({ path }) => path === file.path);
  return {
    paths: files.length > 0 ? files.flatMap(pathsOf) : undefined,
    label: files.length > 0 ? count(files.length, "file") : undefined,
    has,
    toggle: (file) => setFiles(has(file) ? files.filter(({ path }) => path !== file.path) : [...files, file]),
    clear: () => setFiles([]),
  };
}

function focusFile(by: number): void {
  const boxes = [...document.querySelectorAll<HTMLElement>("main .file > header input")];
  const at = boxes.findIndex((box) => box.closest(".file")!.contains(document.activeElement));
  const box = boxes[at + by];
  box?.focus({ preventScroll: true });
  box?.closest(".file")!.scrollIntoView();
}

interface Props {
  diff: FilePage & { to: string | null; skipped: string[]; uncertain?: string[] };
  ticks: Ticks;
  /** The step that takes out the changes to some paths, where there is one. */
  revertOf?: ((paths: string[]) => Step) | undefined;
  onStep: (step: Step) => void;
  /** The buttons above the files. */
  children: ComponentChildren;
}

export function Files({ diff, ticks, revertOf, onStep, children }: Props): VNode {
  const { files, page, pages, skipped, lost, ignored, unsaved, uncertain = [] } = diff;
  const { filter = "", call } = useAddress();

  const turnPage = (by: number): void => {
    if (page + by < 0 || page + by >= pages) return;
    go({ page: String(page + by) }, "replace");
    document.querySelector("main .files")?.scrollIntoView();
  };
  useKeys({ n: () => turnPage(1), p: () => turnPage(-1), J: () => focusFile(1), K: () => focusFile(-1) });
  const card = (file: ShownFile): VNode => (
    <FileDiff
      file={file}
      tick={<input type="checkbox" checked={ticks.has(file)} onChange={() => ticks.toggle(file)} />}
    >
      {file.by === null && uncertain.includes(file.path) && (
        <span class="tag warning">may be someone else's</span>
      )}
      {file.status !== "deleted" && "text" in file.after && (
        <button class="small" onClick={() => go({ blame: file.path, blameAt: call ?? diff.to ?? undefined })}>
          Who wrote it
        </button>
      )}
      {revertOf && file.by === null && (
        <button class="small" onClick={() => onStep(revertOf(pathsOf(file)))}>
          Revert file
        </button>
      )}
    </FileDiff>
  );
  return (
    <div class="files">
      <div class="tools">
        {children}
        {ticks.paths && (
          <button class="plain" onClick={ticks.clear}>
            Untick all
          </button>
        )}
        <span class="spacer" />
        <LayoutButton />
        {(diff.count >= FILTERED_FROM || pages > 1 || filter) && (
          <SearchBox
            label="Filter files"
            value={filter}
            onChange={(text) => go({ filter: text, page: undefined }, "replace")}
          />
        )}
        {pages > 1 && (
          <>
            <button aria-label="Previous files" disabled={page === 0} onClick={() => turnPage(-1)}>
              ‹
            </button>
            <span class="quiet">
              {page + 1} of {pages}
            </span>
            <button aria-label="Next files" disabled={page === pages - 1} onClick={() => turnPage(1)}>
              ›
            </button>
          </>
        )}
      </div>
      <Notices answer={{ warnings: skipped.map((line) => `Not saved: ${line}`) }} />
      {[...ignored, ...unsaved].map((file) => {
        const { path, status } = file;
        const point = lost.find((copy) => copy.path === path)?.point;
        return (
          <p class="notice offer" key={path}>
            <span>
              The {"reason" in file ? "file" : "ignored file"} <code>{inertLine(path)}</code>{" "}
              {HAPPENED[status]}.{" "}
              {point ? "The backup has it." : "reason" in file && "No snapshot has that change."}
            </span>
            {point && (
              <button onClick={() => onStep({ kind: "rollback", point, paths: [path] })}>
                Bring it back
              </button>
            )}
          </p>
        );
      })}
      {diff.count === 0 && <p class="blank">No file differs.</p>}
      {files.map((file, at) => (
        <div key={`${at} ${file.path}`} class={file.by === null ? "" : "others"}>
          {file.by !== null && file.by !== files[at - 1]?.by && (
            <h2>Changed meanwhile by {inertLine(file.by)}</h2>
          )}
          {card(file)}
        </div>
      ))}
      {diff.count > 0 && files.length + ignored.length + unsaved.length === 0 && (
        <Empty title="No file matches" hint="Try a shorter part of its path." />
      )}
    </div>
  );
}
