// The keys of `save --from` that are flags of `save` too.
import * as v from "valibot";
import { text, texts, type Field } from "../actions/fields.js";
import { NotesSchema, type Notes } from "../sessions/saving/input.js";

/** What the help calls each one's value. */
const VALUES = {
  goal: "text",
  state: "text",
  did: "text",
  decision: "text",
  next: "text",
  todo: "text",
  done: "text",
  risk: "text",
  question: "text",
  constraint: "text",
  file: "path",
  blocker: "text",
  stage: "stage",
  routePath: "path",
  nextAction: "text",
  route: "text",
  pointer: "kind=file",
  sprint: "slug",
} satisfies Partial<Record<keyof Notes, string>>;

function fieldOf(key: keyof typeof VALUES): Field<string | readonly string[]> {
  const { wrapped } = NotesSchema.entries[key];
  return (wrapped.type === "union" ? texts : text)(v.getDescription(wrapped)!, { value: VALUES[key] });
}

export const NOTE_FLAGS = Object.fromEntries(
  Object.keys(VALUES).map((key) => [key, fieldOf(key as keyof typeof VALUES)]),
) as Record<keyof typeof VALUES, Field<string | readonly string[]>>;
