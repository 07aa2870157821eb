// Decides which of a session's artifacts go with a handoff. Every choice has a reason.
import { isWithin } from "../os/paths.js";
import { TITLES } from "../sessions/notes/context-file.js";
import { headingKey, isContents } from "../sessions/documents/contents.js";
import type { Markdown } from "../sessions/documents/markdown.js";
import { MARK, ownMark } from "./marks.js";
import type { References } from "./references.js";

export interface Choice {
  copy: boolean;
  reason: string;
  /** Set if the user chose it, or if it is only a guess. */
  basis?: "request" | "guess";
}

export interface Artifacts {
  folder: string;
  /** By path from the top of the worktree. A file that is not text has none. */
  texts: ReadonlyMap<string, string | undefined>;
  references: References;
  leads: readonly Lead[];
}

/** A text outside CONTEXT.md that says what a sprint goes on with. */
export interface Lead {
  title: string;
  text: string;
  /** It only lists the file, so a file that is marked as rejected still stays behind. */
  isInventory: boolean;
}

const SUCCESSOR = /\b(?:by|in favou?r of|instead)\b/i;

/** The list items of a section, and the other lines one by one. */
function blocksOf(context: Markdown): { title: string; text: string }[] {
  return context
    .sections()
    .filter(({ title }) => !isContents(title))
    .flatMap((section) => {
      const items = context.items(section);
      const inItem = new Set(
        items.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, at) => start + at)),
      );
      const prose = context
        .slice(section)
        .filter((_, at) => !inItem.has(section.start + at))
        .slice(1);
      return [...items.map(({ text }) => text), ...prose].map((text) => ({ title: section.title, text }));
    });
}

export function chooseArtifacts(
  context: Markdown,
  { folder, texts, references, leads }: Artifacts,
  overrides: ReadonlyMap<string, Choice>,
): Map<string, Choice> {
  const filesOf = (path: string): string[] =>
    texts.has(path) ? [path] : [...texts.keys()].filter((file) => isWithin(file, path));
  const needed = new Map<string, string>();
  const listed = new Map<string, string>();
  const marked = new Map<string, string>();
  for (const { title, text } of blocksOf(context)) {
    const mark = MARK.exec(text) ?? MARK.exec(title);
    const successorAt = mark && text.slice(mark.index).search(SUCCESSOR);
    for (const { path, start } of references.find(text, { file: `${folder}/CONTEXT.md`, folder })) {
      const isSuccessor = mark && successorAt !== -1 && start > mark.index + successorAt!;
      const isStruckOut = text.slice(0, start).split("~~").length % 2 === 0;
      const isInventory = [TITLES.artifact, TITLES.file].some((own) => headingKey(own) === headingKey(title));
      const [into, reason] =
        mark && !isSuccessor
          ? [marked, `marked ${mark[1]!.toLowerCase()} in ${title}`]
          : [isInventory ? listed : needed, `referred to in ${title}`];
      for (const file of isStruckOut ? [] : filesOf(path)) if (!into.has(file)) into.set(file, reason);
    }
  }
  for (const { title, text, isInventory } of leads) {
    const into = isInventory ? listed : needed;
    for (const { path } of references.find(text, { file: `${folder}/CONTEXT.md`, folder }))
      for (const file of filesOf(path)) if (!into.has(file)) into.set(file, `referred to in ${title}`);
  }
  for (const [file, text] of texts) {
    const word = ownMark(text ?? "");
    if (word) marked.set(file, `marks itself as ${word.toLowerCase()}`);
  }

  // A file marked as rejected or obsolete stays behind even if it is listed, unless a section still relies on it.
  const choices = new Map(overrides);
  for (const [file, reason] of marked)
    if (!choices.has(file) && !needed.has(file)) choices.set(file, { copy: false, reason });
  for (const [file, reason] of [...needed, ...listed])
    if (!choices.has(file)) choices.set(file, { copy: true, reason });
  // A map's iterator also visits what is added on the way.
  for (const [file, { copy }] of choices) {
    const cited = copy
      ? references.find(texts.get(file) ?? "", { file, folder }).flatMap(({ path }) => filesOf(path))
      : [];
    for (const other of cited)
      if (!choices.has(other))
        choices.set(other, { copy: true, reason: `referred to by ${file.slice(folder.length + 1)}` });
  }
  return new Map(
    [...texts.keys()].map((file) => [
      file,
      choices.get(file) ?? { copy: false, reason: "the present notes do not refer to it", basis: "guess" },
    ]),
  );
}
