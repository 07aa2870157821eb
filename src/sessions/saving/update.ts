// The notes of one save, in the form in which both layouts take them.
import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { usageError } from "../../errors.js";
import { worktreePath, type Repo } from "../../git/repo.js";
import { requireWithin } from "../../limits.js";
import { isBelow } from "../../os/platform.js";
import { firstLine, shorten } from "../../text/words.js";
import { comparisonKey, tidy } from "../documents/escape.js";
import { POINTER_KINDS, type ListField, type Notes } from "./input.js";

const TEXTS = ["goal", "state", "stage", "routePath", "nextAction", "blocker", "title"] as const;
const LISTS = [
  "did",
  "decision",
  "constraint",
  "risk",
  "question",
  "todo",
  "file",
  "next",
  "done",
  "route",
  "finding",
  "rejected",
  "deferred",
  "assumption",
  "note",
] as const;

export interface Update
  extends Record<(typeof TEXTS)[number], string | undefined>, Record<(typeof LISTS)[number], string[]> {
  pointer: [kind: string, file: string][];
  replace: Partial<Record<ListField, string[]>>;
  remove: Partial<Record<ListField, string[]>>;
}

function distinct(field: string, given: string | string[] | undefined): string[] {
  const values = [given ?? []].flat();
  requireWithin("noteItems", values.length, `"${field}"`);
  const seen = new Set<string>();
  return values.map(tidy).filter((value) => value && seen.size < seen.add(comparisonKey(value)).size);
}

function pointersOf(given: Notes["pointer"]): Update["pointer"] {
  const pairs =
    typeof given === "object" && !Array.isArray(given)
      ? Object.entries(given).map((pair) => pair.join("="))
      : distinct("pointer", given);
  return pairs.map((pair) => {
    const [, kind = "", file = ""] = /^(?:latest_)?(\w+)=(.*)$/is.exec(pair) ?? [];
    if (POINTER_KINDS.some((known) => known === kind.toLowerCase())) return [kind.toLowerCase(), file.trim()];
    throw usageError(
      `"${pair}" is not a pointer`,
      `write <kind>=<file>, where the kind is one of: ${POINTER_KINDS.join(", ")}`,
    );
  });
}

export function toUpdate(notes: Notes): Update {
  const group = (lists: Notes["replace"] = {}): Update["replace"] =>
    Object.fromEntries(
      Object.entries(lists).flatMap(([field, values]) =>
        values === undefined ? [] : [[field, distinct(field, values)]],
      ),
    );
  const replace = group(notes.replace);
  if (replace.next) replace.next = distinct("next", [replace.next, notes.next ?? []].flat());
  return {
    ...Object.fromEntries(
      TEXTS.map((field) => [field, notes[field] === undefined ? undefined : tidy(notes[field])]),
    ),
    ...Object.fromEntries(LISTS.map((field) => [field, distinct(field, notes[field])])),
    pointer: pointersOf(notes.pointer),
    replace,
    remove: group(notes.remove),
  } as Update;
}

/** Whether it tells of the work, beyond its goal and its stage. */
export const summarises = (update: Update): boolean =>
  LISTS.some((field) => update[field].length > 0) ||
  Object.keys(update.replace).length > 0 ||
  Boolean(update.state ?? update.nextAction ?? update.blocker);

export function headline(
  update: Update,
  options: { message?: string | undefined; amend?: boolean | undefined },
): string {
  const text = options.message?.trim()
    ? options.message
    : shorten(firstLine(update.title ?? update.did[0] ?? update.state ?? update.goal ?? ""), 100);
  return text || (options.amend ? "Correct the notes" : "Save notes");
}

/** Notes name files from the top of the worktree. Text that names no file from the current folder stays as typed. */
export function fromTheTop(repo: Repo, update: Update): Update {
  const place = (typed: string): string => {
    const file = resolve(repo.cwd, typed);
    const isPlain = repo.cwd === repo.root && !isAbsolute(typed);
    return typed && !isPlain && isBelow(repo.root, file) && existsSync(file)
      ? worktreePath(repo, typed)
      : typed;
  };
  const { file, pointer, replace } = update;
  return {
    ...update,
    file: file.map(place),
    pointer: pointer.map(([kind, typed]) => [kind, place(typed)]),
    replace: replace.file ? { ...replace, file: replace.file.map(place) } : replace,
  };
}
