// Keeps the Work Artifacts section of CONTEXT.md in step with the changed files. Entries and notes that are already
// there stay.
import { count } from "../../text/words.js";
import { itemsOf, SECTION_ORDER, TITLES } from "./context-file.js";
import { codeSpan } from "../documents/escape.js";
import type { Markdown } from "../documents/markdown.js";

export interface Artifact {
  tag: "Created" | "Modified" | "Deleted" | "Moved";
  path: string;
  from?: string | undefined;
}

/** A pull can change thousands of files, and a list of those would bury the notes. */
const MAX_LISTED = 200;
const OVERFLOW = /^\d+ more changed files? \(/;

export function parseArtifact(text: string): { tag: string; spans: string[] } | undefined {
  const match = /^\[(\w+)\]\s+(.*)/.exec(text);
  return match
    ? { tag: match[1]!, spans: match[2]!.match(/``.+?``|`[^`]+`/g) ?? [codeSpan(match[2]!.trim())] }
    : undefined;
}

export function listedAsCreated(context: Markdown | undefined): string[] {
  return itemsOf(context, TITLES.artifact).flatMap(({ text }) => {
    const { tag, spans = [] } = parseArtifact(text) ?? {};
    return tag === "Created" && spans.length === 1 ? spans[0]!.slice(1, -1) : [];
  });
}

export function syncArtifacts(context: Markdown, artifacts: readonly Artifact[]): void {
  const unlisted = new Map(artifacts.map((artifact) => [codeSpan(artifact.path), artifact]));
  const items = itemsOf(context, TITLES.artifact);
  for (const item of items) {
    const { tag = "", spans = [] } = parseArtifact(item.text) ?? {};
    const span = spans[0] ?? "";
    const wanted = unlisted.get(span)?.tag ?? tag;
    const isOutdated = (wanted === "Deleted") !== (tag.toLowerCase() === "deleted");
    if (isOutdated && spans.length === 1)
      context.lines.replace(item.start, item.start + 1, [
        context.lines.all[item.start]!.replace(`[${tag}]`, `[${wanted}]`),
      ]);
    for (const listed of spans) unlisted.delete(listed);
  }
  const overflow = items.filter(({ text }) => OVERFLOW.test(text));
  context.removeRanges(overflow);
  const fresh = [...unlisted.values()].slice(0, Math.max(0, MAX_LISTED - items.length + overflow.length));
  const entries = fresh.map(
    ({ tag, path, from }) =>
      `[${tag}] ${codeSpan(path)}${from === undefined ? "" : `\n- From ${codeSpan(from)}`}`,
  );
  if (unlisted.size > fresh.length)
    entries.push(
      `${count(unlisted.size - fresh.length, "more changed file")} (\`git checkpoint review\` lists them)`,
    );
  if (entries.length > 0) context.addItems(context.ensureSection(TITLES.artifact, SECTION_ORDER), entries);
}
