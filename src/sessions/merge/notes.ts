// Merges two versions of a note file by meaning. The result has no conflict markers, and is the same
// whichever side is ours.
import { isBlank, Lines } from "../../text/lines.js";
import { TITLES } from "../notes/context-file.js";
import { headingKey, isContents } from "../documents/contents.js";
import { saysNothing } from "../documents/escape.js";
import { Markdown } from "../documents/markdown.js";
import type { Range, Section } from "../documents/outline.js";
import { timeOfEntry } from "../notes/log-file.js";
import type { FileKind } from "../session.js";
import { align, each, mergeBlocks, mergeVersions, uncontested, type Merged, type Sides } from "./blocks.js";
import { mergeFindings } from "./findings.js";
import { mergeFrontMatter } from "./front-matter.js";

const SINGLE_VALUED = [TITLES.goal, TITLES.state, TITLES.next].map(headingKey);
const VERDICTS = ["Goal Completion", "Checkpoint Quality", "Summary"].map(headingKey);

const textOf = (document: Markdown, range: Range): string =>
  document.slice(document.trimmed(range)).join("\n");
const isItem = (block: string): boolean => /^\s*([-*+]|\d+[.)])\s/.test(block);

/** Splits a section's text into its list items and the prose between them. */
function blocksOf(text: string | undefined): string[] {
  const document = Markdown.fromText("a section", `\n${text ?? ""}`);
  const whole = { start: 0, end: document.lines.all.length };
  const edges = [0, ...document.items(whole).flatMap(({ start, end }) => [start, end]), whole.end];
  return edges
    .slice(1)
    .map((end, at) => textOf(document, { start: edges[at]!, end }))
    .filter(Boolean);
}

/** Merges a list item that both sides changed below its first line, as by finishing different nested items. */
function mergeItem(versions: Merged<string>): string[] {
  if (versions.base === undefined) return [versions.first!, versions.second!];
  const rests = each([versions.base, versions.first!, versions.second!], (item) => item.split("\n").slice(1));
  const indents = rests
    .flat()
    .filter((line) => !isBlank(line))
    .map((line) => line.search(/[^ ]/));
  const depth = Math.min(...indents);
  const [base, first, second] = each(rests, (lines) => lines.map((line) => line.slice(depth)).join("\n"));
  const merged = mergeBody("", { base, first, second });
  const rest = merged ? `${first.startsWith("\n") ? "\n" : ""}${merged}`.split("\n") : [];
  return [
    [versions.base.split("\n", 1)[0], ...rest.map((line) => line && " ".repeat(depth) + line)].join("\n"),
  ];
}

function mergeBody(key: string, bodies: Merged<string>): string {
  if (SINGLE_VALUED.includes(key)) return mergeVersions(bodies);
  const blocks = align(...each([bodies.base, bodies.first, bodies.second], blocksOf), (block) =>
    isItem(block) ? block.split("\n", 1)[0]! : block,
  ).flatMap((versions) => (uncontested(versions) ?? mergeItem(versions)).flatMap((block) => block ?? []));
  return blocks
    .map((block, at) => (at === 0 ? "" : isItem(block) && isItem(blocks[at - 1]!) ? "\n" : "\n\n") + block)
    .join("");
}

function mergeReviewBody(key: string, bodies: Merged<string>): string {
  if (key === headingKey("Findings")) return mergeFindings(bodies);
  const { first = "", second = "" } = bodies;
  if (saysNothing(first) || saysNothing(second)) return saysNothing(first) ? second : first;
  if (key === headingKey("Review Date")) return first > second ? first : second;
  return VERDICTS.includes(key) ? mergeVersions(bodies) : mergeBody(key, bodies);
}

interface Part {
  key: string;
  heading: string;
  body: string;
  /** Both, as written. */
  text: string;
}

/** Splits a note into its sections. What stands before the first is a part without a heading. */
function partsOf(document: Markdown): Part[] {
  const sections = document.sections();
  const endBefore = (section: Section | undefined): number => section?.start ?? document.lines.all.length;
  const preamble = textOf(document, { start: document.front.bodyStart, end: endBefore(sections[0]) });
  return [
    { key: "", heading: "", body: preamble, text: preamble },
    ...sections.map((section, at) => ({
      key: headingKey(section.title),
      heading: textOf(document, { start: section.start, end: section.body }),
      body: textOf(document, { start: section.body, end: endBefore(sections[at + 1]) }),
      text: textOf(document, { start: section.start, end: endBefore(sections[at + 1]) }),
    })),
  ];
}

function mergeSections(documents: Sides<Markdown>, mergeContested: typeof mergeBody): string[] {
  return align(...each(documents, partsOf), ({ key }) => key).flatMap(({ base, first, second }) => {
    const { key, heading } = (first ?? second)!;
    const bodies = { base: base?.body, first: first?.body, second: second?.body };
    const [body] = uncontested(bodies) ?? [mergeContested(key, bodies)];
    return body === undefined ? [] : [heading, body].filter(Boolean).join("\n\n");
  });
}

/** A time without a zone is taken as UTC, so that the order does not depend on where the merge is made. */
function timeEverywhere(title: string): number | undefined {
  const time = timeOfEntry(title);
  if (time === undefined || /[:：]\d\d ?(Z|UTC|[+-]\d\d:?\d\d)/i.test(title)) return time;
  return time - new Date(time).getTimezoneOffset() * 60_000;
}

/** Merges a history or log entry by entry. The new entries of both sides are put in order of time. */
function mergeJournal(documents: Sides<Markdown>, newestFirst: boolean): string[] {
  // The table of contents may hold text of the user's own. It is merged first, and then is one entry on all sides.
  const parts = each(documents, partsOf);
  const tables = each(parts, (own) => own.find(({ key }) => isContents(key)));
  const [base, first, second] = each(tables, (table) => table?.body);
  const [contents] = uncontested({ base, first, second }) ?? [mergeBody("", { base, first, second })];
  const sides = each(parts, (own) =>
    own
      .slice(1)
      .map((part) => (tables.includes(part) ? `${part.heading}\n\n${contents ?? ""}`.trimEnd() : part.text)),
  );
  const old = new Set(sides[0]);
  const merged = mergeBlocks(...sides);
  const timeOf = (entry: string): number | undefined =>
    old.has(entry) ? undefined : timeEverywhere(entry.split("\n", 1)[0]!);
  const fresh = merged
    .filter((entry) => timeOf(entry) !== undefined)
    .sort((a, b) => (timeOf(a)! - timeOf(b)!) * (newestFirst ? -1 : 1));
  const preamble = mergeBlocks(...each(parts, (own) => own[0]!.body.split("\n\n")));
  return [...preamble, ...merged.map((entry) => (timeOf(entry) === undefined ? entry : fresh.shift()!))];
}

export function mergeNoteFile(
  kind: FileKind,
  name: string,
  base: Buffer | undefined,
  ours: Buffer,
  theirs: Buffer,
): Buffer {
  const [first, second] = [ours, theirs].sort(Buffer.compare) as [Buffer, Buffer];
  const documents = each([base ?? Buffer.alloc(0), first, second], (bytes) =>
    Markdown.fromBytes(name, bytes),
  );
  const parts =
    kind === "context" || kind === "review"
      ? mergeSections(documents, kind === "review" ? mergeReviewBody : mergeBody)
      : mergeJournal(documents, kind === "log");
  const body = parts.filter(Boolean).join("\n\n").split("\n");
  const result = new Markdown(Lines.fromBytes(name, first));
  const { bodyStart } = result.front;
  result.lines.replace(bodyStart, result.lines.all.length, bodyStart > 0 ? ["", ...body] : body);
  mergeFrontMatter(documents, result);
  result.syncContents();
  return result.lines.toBytes();
}
