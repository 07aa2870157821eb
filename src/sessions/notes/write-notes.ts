// Applies one save to a notebook, in either layout. It only edits text in memory.
import { parentOf } from "../../os/paths.js";
import { localDay, localMinute } from "../../text/time.js";
import { syncArtifacts, type Artifact } from "./artifacts.js";
import { ContextEditor, contextTemplate, itemsOf, TITLES } from "./context-file.js";
import { comparisonKey, oneLine, saysNothing } from "../documents/escape.js";
import type { Markdown } from "../documents/markdown.js";
import type { Section } from "../documents/outline.js";
import {
  amendEntry,
  appendEntry,
  approachesOf,
  assumptionsOf,
  entriesOf,
  historyTemplate,
  nothingToAmend,
  onlyNew,
  partsOf,
} from "./history-file.js";
import { endsWithRoutes, indexTemplate, languageOfIndex, pushRoutes, pushState } from "./index-file.js";
import {
  addEntry,
  amendLogEntry,
  datedEntries,
  entryLines,
  entryTitle,
  languageOfLog,
  noneIn,
  readEntry,
  removeEmptyNotes,
  timeOfEntry,
  type LogEntry,
} from "./log-file.js";
import type { Notebook } from "./notebook.js";
import { journalOf } from "../session.js";
import { positionInLog } from "../reading/summary.js";
import type { Update } from "../saving/update.js";

export interface SaveContext {
  now: number;
  /** The snapshot's message, which serves as a title. */
  message: string | undefined;
  artifacts: readonly Artifact[];
  /** Set for `--amend`: CONTEXT.md as it was before the save that is being corrected. */
  amend: { earlierContext: Markdown | undefined } | undefined;
  /** Whether the index's stage, path and next action are this sprint's. */
  ownsIndex: boolean;
  exists(path: string): boolean;
  warn(warning: string): void;
}

/** Takes the TODO items that the latest entry reports as done out of it, and returns them. */
function takeBackDone(book: Notebook, earlierContext: Markdown | undefined): string[] {
  const journal = book.open(journalOf(book.session))!;
  const latest = (): Section =>
    book.session.index === undefined ? entriesOf(journal).at(-1)! : datedEntries(journal)[0]!;
  const todos = new Set(itemsOf(earlierContext, TITLES.todo, "all").map(({ text }) => comparisonKey(text)));
  const reports = journal.items(latest(), "all").flatMap((item) => {
    const [, todo] = /^(?:\S+: )?Done: (.*)/s.exec(item.text) ?? [];
    return todo !== undefined && todos.has(comparisonKey(todo)) ? { ...item, todo } : [];
  });
  journal.removeRanges(reports);
  if (book.session.index !== undefined) removeEmptyNotes(journal, latest());
  return reports.map(({ todo }) => todo);
}

function editContext(
  book: Notebook,
  update: Update,
  saveContext: SaveContext,
  more?: (editor: ContextEditor) => void,
): ContextEditor {
  const context = book.ensure("context", contextTemplate);
  const editor = new ContextEditor(context, saveContext.warn);
  if (saveContext.amend) {
    const { earlierContext } = saveContext.amend;
    editor.retract(update, earlierContext);
    if (update.done.length > 0) editor.add("todo", takeBackDone(book, earlierContext));
  }
  editor.apply(update);
  more?.(editor);
  syncArtifacts(context, saveContext.artifacts);
  context.syncContents();
  return editor;
}

function automaticNotes(editor: ContextEditor | undefined, update: Update): string[] {
  return [...(editor?.finished ?? update.done).map((text) => `Done: ${text}`), ...(editor?.removed ?? [])];
}

function writeSessionFolder(book: Notebook, given: Update, saveContext: SaveContext): void {
  const steps = given.replace.next ?? given.next;
  const lead =
    given.nextAction && !steps.some((step) => comparisonKey(step) === comparisonKey(given.nextAction!))
      ? [given.nextAction]
      : [];
  const next = [...lead, ...steps];
  const update = next.length > 0 ? { ...given, replace: { ...given.replace, next } } : given;
  if (saveContext.amend && entriesOf(book.open("history")).length === 0) throw nothingToAmend();
  const editor = editContext(book, update, saveContext, (context) => {
    context.setKey("stage", update.stage);
    context.setKey("path", update.routePath);
    context.add("file", update.pointer.map(([, file]) => file).filter(Boolean));
  });
  const parts = partsOf(update, editor.decisions, [
    ...automaticNotes(editor, update),
    ...update.route.map((route) => `Route: ${route}`),
  ]);
  if (saveContext.amend) return amendEntry(book.open("history")!, update.title, parts);

  const fresh = onlyNew(book.open("history"), parts);
  if (fresh.every(([, items]) => items.length === 0) && book.changes().size === 0) return;
  const fallback = saveContext.message ?? update.state ?? "Updated the notes.";
  if (fresh[0]![1].length === 0) fresh[0]![1] = [fallback || "Updated the notes."];
  appendEntry(
    book.ensure("history", historyTemplate),
    localDay(saveContext.now),
    update.title ?? saveContext.message ?? fresh[0]![1][0]!,
    fresh,
  );
}

function needsContext(update: Update): boolean {
  const lists = [
    update.todo,
    update.risk,
    update.question,
    update.constraint,
    update.file,
    ...Object.values(update.replace),
  ];
  return Boolean(update.goal || update.state) || lists.some((list) => list.length > 0);
}

function editIndexKeys(index: Markdown, home: string, update: Update, saveContext: SaveContext): void {
  const keys = { stage: update.stage, path: update.routePath, next_action: update.nextAction };
  for (const [key, value] of Object.entries(saveContext.ownsIndex ? keys : {}))
    if (value !== undefined) index.front.set(key, value);
  for (const [kind, typed] of update.pointer) {
    const file = typed.replace(/^(\.\/)?(.*\/)?\.ai_state\//, "");
    if (file && !saveContext.exists(`${home}/${file}`))
      saveContext.warn(`the ${kind} pointer names ${home}/${file}, which is missing`);
    index.front.setChild("pointers", `latest_${kind}`, file);
  }
}

function writeSprint(book: Notebook, update: Update, saveContext: SaveContext): void {
  const index = book.ensure("index", indexTemplate);
  const entries = datedEntries(book.open("log"));
  const [latest] = entries;
  if (saveContext.amend && !latest) throw nothingToAmend();
  const earlier = readEntry(book.open("log"), latest);
  const language = languageOfLog(book.open("log"), latest) ?? languageOfIndex(index);
  const editor =
    book.has("context") || needsContext(update) ? editContext(book, update, saveContext) : undefined;
  editIndexKeys(index, parentOf(book.pathOf("index")), update, saveContext);
  const addRoutes = (): string[] => pushRoutes(index, update.route).map((route) => `route_history: ${route}`);
  const hasNewRoutes = !endsWithRoutes(index, update.route);

  const known = saveContext.ownsIndex
    ? { stage: index.front.get("stage"), path: undefined, nextAction: index.front.get("next_action") }
    : positionInLog(earlier.state);
  const [stage, nextAction] = [update.stage ?? known.stage, update.nextAction ?? known.nextAction];
  const position = Object.entries({
    stage,
    path: saveContext.ownsIndex ? undefined : (update.routePath ?? known.path),
    next_action: nextAction,
  });
  const given: LogEntry = {
    did: update.did,
    state: [position.flatMap(([key, value]) => (value ? `${key}=${oneLine(value)}` : [])).join(", ")].filter(
      Boolean,
    ),
    decisions: editor?.decisions ?? update.decision,
    next: update.replace.next ?? update.next,
    blocker:
      update.blocker === undefined ? [] : [saysNothing(update.blocker) ? noneIn(language) : update.blocker],
    findings: update.finding,
    approaches: approachesOf(update),
    assumptions: assumptionsOf(update),
    notes: [...update.note, ...automaticNotes(editor, update)],
  };
  const headline = (did: string | undefined): string =>
    [saveContext.ownsIndex ? "" : `[${book.session.id}]`, stage && `${stage}${did ? " -" : ""}`, did]
      .filter(Boolean)
      .join(" ") || "checkpoint";

  if (saveContext.amend) {
    const time = localMinute(timeOfEntry(latest!.title) ?? saveContext.now);
    const dropped = pushState(index, time, headline(update.did.join("; ") || earlier.did), language, time);
    const droppedRoutes = hasNewRoutes ? addRoutes() : [];
    const moved = (update.stage ?? update.routePath ?? update.nextAction) !== undefined;
    const corrected = {
      ...given,
      state: moved ? given.state! : [],
      archived: [...droppedRoutes, ...dropped],
    };
    return amendLogEntry(book.open("log")!, corrected, language);
  }
  const isNew = Object.entries(given).some(
    ([field, values]) =>
      values.length > 0 &&
      comparisonKey(values.join("; ")) !== comparisonKey(earlier[field as keyof LogEntry] ?? ""),
  );
  if (!isNew && !hasNewRoutes && book.changes().size === 0) return;
  const did =
    update.did.length > 0 ? update.did : [update.title ?? saveContext.message ?? ""].filter(Boolean);
  const time = localMinute(saveContext.now);
  const archived = [...addRoutes(), ...pushState(index, time, headline(did.join("; ")), language)];
  // The latest entry is where the next conversation looks, so what was not given again is carried over.
  const carriedOver = (field: "next" | "blocker", fallback?: string): readonly string[] =>
    given[field]!.length > 0 ? given[field]! : [fallback || earlier[field] || ""];
  const core = {
    did,
    state: given.state!,
    decisions: given.decisions!,
    next: carriedOver("next", update.nextAction),
    blocker: carriedOver("blocker"),
  };
  const filled = Object.entries(core).map(([field, values]) => [
    field,
    values.join("") ? values : [noneIn(language)],
  ]);
  const lines = entryLines({ ...given, ...(Object.fromEntries(filled) as LogEntry), archived }, language);
  addEntry(
    book.ensure("log", () => [`# Session Log — ${book.session.id}`]),
    entryTitle(time, entries),
    lines,
  );
}

export function writeNotes(book: Notebook, update: Update, saveContext: SaveContext): void {
  (book.session.index === undefined ? writeSessionFolder : writeSprint)(book, update, saveContext);
}

/** The first CONTEXT.md of a session. */
export function writeGoal(book: Notebook, update: Update): void {
  const context = book.ensure("context", contextTemplate);
  new ContextEditor(context, () => {}).apply(update);
  context.syncContents();
}
