// What `save --from` takes. The JSON Schema in the package is made from this same definition.
import * as v from "valibot";

const text = (description: string): v.OptionalSchema<v.GenericSchema<string>, undefined> =>
  v.optional(v.pipe(v.string(), v.description(description)));

const list = (description: string): v.OptionalSchema<v.GenericSchema<string | string[]>, undefined> =>
  v.optional(
    v.pipe(
      v.union(
        [v.string(), v.array(v.string())],
        "should be text or a list of texts; in YAML, quote an item that has a colon",
      ),
      v.description(description),
    ),
  );

const lists = {
  decision: list("Decisions that were confirmed"),
  constraint: list("Constraints that apply"),
  risk: list("Known risks"),
  question: list("Open questions"),
  todo: list("Things still to do"),
  file: list("Files that the next conversation should look at"),
  next: list("One to three concrete next steps; they replace the earlier ones"),
};

export const POINTER_KINDS = ["design", "review", "cleanup", "requirement"] as const;

export const NotesSchema = v.strictObject({
  goal: text("What the session is for; with no current session, it starts one"),
  state: text("Where the work stands; replaces the earlier state"),
  stage: text("Such as plan, design, impl, review or ship"),
  routePath: text("Such as Hotfix, Bugfix, Quick, Feature, Refactor or System"),
  nextAction: text("The very next action, in a few words"),
  blocker: text('What stops the work; "none" clears it'),
  sprint: text("In the .ai_state layout: the sprint to save to, which becomes the current one"),
  pointer: v.optional(
    v.pipe(
      v.union(
        [v.string(), v.array(v.string()), v.record(v.string(), v.string())],
        "should be kind=file, or a map from kind to file",
      ),
      v.description(`The latest document of a kind (${POINTER_KINDS.join(", ")}), as kind=file or as a map`),
    ),
  ),
  did: list("What was done in this conversation, with the checks that were run"),
  ...lists,
  done: list("TODO items that are finished; they move to the history"),
  route: list("Routing decisions"),
  title: text("The title of the history entry"),
  finding: list("Important findings"),
  rejected: list("Approaches that were rejected, and why"),
  deferred: list("Approaches that were put off"),
  assumption: list("Assumptions; unverified unless one starts with [Verified]"),
  note: list("Anything else for the history"),
  replace: v.optional(
    v.pipe(v.strictObject(lists), v.description("Lists to replace as a whole; an empty list clears one")),
  ),
  remove: v.optional(
    v.pipe(
      v.strictObject(lists),
      v.description("Items to take out, each by its text or a part that only it has"),
    ),
  ),
});

/** The notes of one save. Every field is optional, and a list may be a single text. */
export type Notes = v.InferInput<typeof NotesSchema>;
export type ListField = keyof typeof lists;
