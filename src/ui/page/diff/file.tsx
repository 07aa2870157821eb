// One file's change, from its two versions or from a patch.
import { diffArrays, parsePatch } from "diff";
import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { attempt } from "../../../errors.js";
import type { Content, FileVersions } from "../../../snapshots/files/content.js";
import { nearbyEdits, splitLines, type Edit } from "../../../text/edits.js";
import { inert, inertLine } from "../../../text/words.js";
import { Sections, useContextLines } from "./hunks.js";
import { linesOfHunk } from "./lines.js";

const PATIENCE_MS = 300;

/** Nothing if that takes too long. */
function editsBetween(before: string, after: string): Edit[] | undefined {
  const parts = diffArrays(splitLines(before), splitLines(after), { timeout: PATIENCE_MS });
  const edits: Edit[] = [];
  let [old, now] = [0, 0];
  for (const { added, removed, value } of parts ?? []) {
    if ((added || removed) && edits.at(-1)?.oldEnd !== old)
      edits.push({ oldStart: old, oldEnd: old, newStart: now, newEnd: now });
    [old, now] = [old + (added ? 0 : value.length), now + (removed ? 0 : value.length)];
    if (added || removed) Object.assign(edits.at(-1)!, { oldEnd: old, newEnd: now });
  }
  return parts && edits;
}

export const textOf = (content: Content): string => ("text" in content ? content.text : "");

export function whyNoLines({ before, after, renamedFrom }: FileVersions): string {
  if ("omitted" in after) return `This file is ${after.omitted}.`;
  if ("omitted" in before) return `The earlier version is ${before.omitted}.`;
  return renamedFrom ? "Its content is unchanged." : "No lines to show.";
}

export const hasTexts = ({ before, after }: FileVersions): boolean => "text" in before && "text" in after;

interface CardProps {
  file: Pick<FileVersions, "path" | "status" | "renamedFrom" | "modeChange">;
  edits?: readonly Edit[] | undefined;
  tick?: ComponentChildren;
  /** Goes at the end of the header. */
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function FileCard({
  file: { path, status, renamedFrom, modeChange },
  edits = [],
  tick,
  tools,
  children,
}: CardProps): VNode {
  const added = edits.reduce((sum, { newStart, newEnd }) => sum + newEnd - newStart, 0);
  const removed = edits.reduce((sum, { oldStart, oldEnd }) => sum + oldEnd - oldStart, 0);
  const label = renamedFrom === undefined ? status : "renamed";
  return (
    <section class="card file">
      <header>
        <label>
          {tick}
          <span class="path">{inertLine(renamedFrom === undefined ? path : `${renamedFrom} → ${path}`)}</span>
        </label>
        {label !== "modified" && <span class={`tag ${label}`}>{label}</span>}
        <span class="quiet">
          {modeChange}
          {added > 0 && <span class="plus"> +{added}</span>}
          {removed > 0 && <span class="minus"> −{removed}</span>}
        </span>
        {tools}
      </header>
      {children}
    </section>
  );
}

export function FileDiff({
  file,
  tick,
  children,
}: {
  file: FileVersions;
  tick?: ComponentChildren;
  children?: ComponentChildren;
}): VNode {
  const [before, after] = hasTexts(file) ? [textOf(file.before), textOf(file.after)] : ["", ""];
  const edits = useMemo(() => editsBetween(before, after), [before, after]);
  const { sections } = useContextLines(before, after, nearbyEdits(edits ?? []));
  return (
    <FileCard file={file} edits={edits} tick={tick} tools={children}>
      {sections.length > 0 ? (
        <Sections path={file.path} sections={sections} />
      ) : (
        <p class="blank">
          {edits ? whyNoLines(file) : "Too much has changed to show here. Use git checkpoint diff."}
        </p>
      )}
    </FileCard>
  );
}

/** A patch as git writes it. */
export function Patch({ text }: { text: string }): VNode {
  const files = useMemo(() => attempt(() => parsePatch(text)), [text]);
  if (!files) return <pre class="card">{inert(text)}</pre>;
  return (
    <>
      {files.map(
        ({
          oldFileName = "",
          newFileName = "",
          oldMode,
          newMode,
          isCreate,
          isDelete,
          isRename,
          isBinary,
          hunks,
        }) => {
          const [before, after] = [oldFileName, newFileName].map((name) => name.replace(/^[ab]\//, ""));
          const path = isDelete ? before! : after!;
          const modes = [oldMode, newMode].filter(Boolean);
          const modeChange =
            modes.length > 1
              ? modes.join(" → ")
              : { "120000": "a link", "100755": "executable" }[modes.join()];
          const status = isCreate ? "added" : isDelete ? "deleted" : "modified";
          return (
            <FileCard
              file={{
                path,
                status,
                ...(isRename && { renamedFrom: before }),
                modeChange: modeChange ?? null,
              }}
            >
              {hunks.length > 0 ? (
                <Sections path={path} sections={hunks.map((hunk) => ({ lines: linesOfHunk(hunk) }))} />
              ) : (
                <p class="blank">{isBinary ? "This file is binary." : "No lines to show."}</p>
              )}
            </FileCard>
          );
        },
      )}
    </>
  );
}
