// Merges two versions of a note's front matter, key by key.
import { conflictKey } from "../notes/context-file.js";
import { frontMatterExtent } from "../documents/front-matter.js";
import type { Markdown } from "../documents/markdown.js";
import { align, each, mergeBlocks, uncontested, type Sides } from "./blocks.js";

/** A key with its value as written, or a line that belongs to no key. */
interface Written {
  key: string;
  text: string;
}

function writtenIn(document: Markdown): Written[] {
  const { start = 0, end = 0 } = frontMatterExtent(document.lines) ?? {};
  const blocks = new Map(document.front.blocks().map((block) => [block.start, block]));
  const written: Written[] = [];
  for (let at = start; at < end; at = blocks.get(at)?.end ?? at + 1) {
    const text = document.slice(blocks.get(at) ?? { start: at, end: at + 1 }).join("\n");
    written.push({ key: blocks.get(at)?.key.toLowerCase() ?? text, text });
  }
  return written;
}

/** What only one side changed is taken as it was written, so that lists and comments stay. */
function takeUncontested(documents: Sides<Markdown>, { lines }: Markdown): void {
  if (documents.some((document) => frontMatterExtent(document.lines)?.isYaml === false)) return;
  const merged = align(...each(documents, writtenIn), ({ key }) => key).flatMap(({ base, first, second }) => {
    const texts = { base: base?.text, first: first?.text, second: second?.text };
    return (uncontested(texts) ?? [texts.first])[0]?.split("\n") ?? [];
  });
  const extent = frontMatterExtent(lines);
  if (extent) lines.replace(extent.start, extent.end, merged);
  else if (merged.length > 0) lines.insert(0, ["---", ...merged, "---", ""]);
}

/** Edits the front matter of `into`, which starts as the first side's. */
export function mergeFrontMatter(documents: Sides<Markdown>, into: Markdown): void {
  takeUncontested(documents, into);
  const keys = new Set(documents.flatMap(({ front }) => front.blocks().map(({ key }) => key.toLowerCase())));
  for (const key of [...keys].filter((own) => !own.endsWith(conflictKey("")))) {
    const versions = ({ front }: Markdown): string[] =>
      [front.get(key) ?? [], front.get(conflictKey(key))?.split(" | ") ?? []].flat();
    const [value, ...otherValues] = mergeBlocks(...each(documents, versions));
    if ([value, ...otherValues].join("\n") === versions(into).join("\n")) continue;
    if (value === undefined) into.front.remove(key);
    else into.front.set(key, value);
    if (otherValues.length === 0) into.front.remove(conflictKey(key));
    else into.front.set(conflictKey(key), otherValues.join(" | "));
  }
}
