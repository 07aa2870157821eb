// Edits CONTEXT.md, the note that holds only what is still true. What leaves it is recorded in the history.
import { firstLine } from "../../text/words.js";
import { CONTENTS } from "../documents/contents.js";
import {
  codeSpan,
  comparisonKey,
  escapeLines,
  itemLines,
  saysNothing,
  unescapeText,
} from "../documents/escape.js";
import type { Item, Markdown } from "../documents/markdown.js";
import type { Depth } from "../documents/outline.js";
import type { ListField } from "../saving/input.js";
import { takeItems } from "./take-items.js";
import type { Update } from "../saving/update.js";

export const TITLES = {
  goal: "Current Goal",
  state: "Current State",
  decision: "Confirmed Decisions",
  constraint: "Active Constraints",
  risk: "Known Risks",
  question: "Open Questions",
  todo: "TODO",
  next: "Next Actions",
  file: "Relevant Files",
  artifact: "Work Artifacts",
};
/** The section in which `handoff --turns` puts the briefing. */
export const TURNS_TITLE = "Turns Before the Handoff";
export const SECTION_ORDER = Object.values(TITLES);
export const ADDITIVE: readonly ListField[] = ["decision", "constraint", "risk", "question", "todo", "file"];

/** The front matter key that holds the other version of a value that two people set at once. */
export const conflictKey = (key: string): string => `${key}_conflict`;

const BLOCKER = "Blocker: ";

export function contextTemplate(): string[] {
  return ["# CONTEXT.md", ...[CONTENTS, ...SECTION_ORDER].flatMap((title) => ["", `## ${title}`])];
}

export function itemsOf(context: Markdown | undefined, title: string, depth?: Depth): Item[] {
  return context?.named(title).flatMap((section) => context.items(section, depth)) ?? [];
}

/** Applies an update, and keeps track of what has to go in the history. */
export class ContextEditor {
  /** One line for each thing that was taken out. */
  readonly removed: string[] = [];
  readonly finished: string[] = [];
  /** The decisions that were not there yet. */
  readonly decisions: string[] = [];
  /** For `--amend`: the sections and keys that the save being corrected set. A mistake is not worth a line in the history. */
  private readonly mistaken = new Set<string>();

  constructor(
    private readonly context: Markdown,
    private readonly warn: (warning: string) => void,
  ) {}

  apply(update: Update): void {
    this.finish(update.done);
    for (const field of ["goal", "state"] as const)
      if (update[field] !== undefined)
        this.setSection(TITLES[field], update[field] ? escapeLines(update[field]) : []);
    for (const field of [...ADDITIVE, "next"] as const) {
      const title = TITLES[field];
      const replacement = update.replace[field];
      if (replacement && field !== "next") this.keepOnly(title, replacement);
      this.noteRemoval(title, takeItems(this.context, title, update.remove[field] ?? [], this.warn).flat());
      if (field !== "next") this.add(field, [...(replacement ?? []), ...update[field]]);
    }
    const next = update.replace.next ?? (update.next.length > 0 ? update.next : undefined);
    if (next)
      this.setSection(
        TITLES.next,
        next.flatMap((step, at) => itemLines(`${at + 1}.`, step)),
      );
    if (next && next.length > 3)
      this.warn(`${TITLES.next} works best with one to three steps; --todo keeps the rest`);
    if (update.blocker !== undefined) this.setBlocker(update.blocker);
  }

  setKey(key: string, value: string | undefined): void {
    const { front } = this.context;
    if (value === undefined) return;
    const earlier = [front.get(key), front.get(conflictKey(key))].filter((old) => old && old !== value);
    if (earlier.length > 0 && !this.mistaken.has(key))
      this.removed.push(`Earlier ${key}: ${earlier.join(", ")}`);
    front.remove(conflictKey(key));
    front.set(key, value);
  }

  add(field: ListField, values: readonly string[]): void {
    const present = new Set(
      itemsOf(this.context, TITLES[field]).map(({ text }) =>
        comparisonKey(field === "file" ? (/`[^`]+`/.exec(text)?.[0] ?? text) : text),
      ),
    );
    const fresh = values.filter(
      (value) => !present.has(comparisonKey(value)) && present.add(comparisonKey(value)),
    );
    if (fresh.length === 0) return;
    const written =
      field === "file" ? fresh.map((path) => (/[`\n]|\]\(/.test(path) ? path : codeSpan(path))) : fresh;
    const todos = (): string[] => written.map((text) => text.replace(/^\[ \] /, ""));
    this.context.addItems(
      this.context.ensureSection(TITLES[field], SECTION_ORDER),
      field === "todo" ? todos() : written,
      field === "todo" ? "[ ] " : "",
    );
    if (field === "decision") this.decisions.push(...fresh);
  }

  private setSection(title: string, lines: readonly string[]): void {
    const old = this.context.text(title);
    if (old === lines.join("\n")) return;
    if (old && !saysNothing(old) && !this.mistaken.has(title))
      this.removed.push(
        `Earlier ${title}:${/^\w.*$/.test(old) && !/^\d/.test(old) ? " " : "\n"}${unescapeText(old)}`,
      );
    for (const repeated of this.context.named(title).slice(1).reverse()) this.context.setBody(repeated, []);
    this.context.setBody(this.context.ensureSection(title, SECTION_ORDER), lines);
  }

  private noteRemoval(title: string, items: readonly Item[]): void {
    for (const { text } of items) if (!saysNothing(text)) this.removed.push(`Removed from ${title}: ${text}`);
  }

  private take(title: string, items: readonly Item[]): void {
    this.noteRemoval(title, items);
    this.context.removeRanges(items);
  }

  private keepOnly(title: string, values: readonly string[]): void {
    const items = itemsOf(this.context, title);
    const kept = new Set(values.map(comparisonKey));
    if (items.length === 0 && this.context.text(title)) this.setSection(title, []);
    else
      this.take(
        title,
        items.filter(({ text }) => !kept.has(comparisonKey(text))),
      );
  }

  private finish(texts: readonly string[]): void {
    if (texts.length === 0) return;
    const keys = new Set<string>();
    for (const [at, items] of takeItems(this.context, TITLES.todo, texts, this.warn).entries()) {
      const done = items.length > 0 ? items.map(({ text }) => text.replace(/^\[[ xX]\] /, "")) : [texts[at]!];
      this.finished.push(...done);
      keys.add(comparisonKey(done[0]!));
    }
    this.context.removeRanges(
      itemsOf(this.context, TITLES.next).filter(({ text }) => keys.has(comparisonKey(text))),
    );
  }

  private setBlocker(blocker: string): void {
    const old = itemsOf(this.context, TITLES.risk).filter(
      ({ text }) => text.startsWith(BLOCKER) && text !== BLOCKER + blocker,
    );
    this.take(TITLES.risk, old);
    if (!saysNothing(blocker)) this.add("risk", [BLOCKER + blocker]);
  }

  /** For `--amend`: takes out what the save being corrected added to a list that is now given again. */
  retract(update: Update, beforeThatSave: Markdown | undefined): void {
    // `--done` takes a step or a nested item out. What remains is older than that save, although it differs.
    for (const title of [TITLES.goal, TITLES.state, TITLES.next]) {
      const older = new Set(beforeThatSave?.text(title)?.split("\n"));
      const lines = this.context.text(title)?.split("\n") ?? [];
      if (!lines.every((line) => older.has(line))) this.mistaken.add(title);
    }
    for (const key of ["stage", "path"])
      if (this.context.front.get(key) !== beforeThatSave?.front.get(key)) this.mistaken.add(key);
    for (const field of ADDITIVE.filter((given) => update[given].length > 0)) {
      const older = new Set(
        itemsOf(beforeThatSave, TITLES[field]).map(({ text }) => comparisonKey(firstLine(text))),
      );
      this.context.removeRanges(
        itemsOf(this.context, TITLES[field]).filter(
          ({ text }) => !older.has(comparisonKey(firstLine(text))) && !text.startsWith(BLOCKER),
        ),
      );
    }
  }
}
