// What a call would do, read from its input. The agents spell the same few inputs in different ways.
import type { Payload } from "./host.js";
import { fieldsOf, textOf } from "./payload.js";

/** What a model words anew each time, without changing what the call does. */
const INCIDENTAL =
  /^(description|instruction|explanation|justification|summary|riskLevel\w*|timeout\w*|yield_time_ms|initial_wait)$/;

/** A call's input, in a form that is the same whenever the same call is made. */
export function inputOf(payload: Payload): Payload {
  const given = payload.tool_input ?? payload.toolArgs;
  const fields = Object.entries(fieldsOf(given));
  if (fields.length === 0 && typeof given === "string") return { input: given };
  return Object.fromEntries(
    fields.filter(([key]) => !INCIDENTAL.test(key)).sort(([a], [b]) => (a < b ? -1 : 1)),
  );
}

/** The folder that a shell call names for its command. */
export const folderOf = (input: Payload): string | undefined =>
  textOf(input.workdir ?? input.dir_path ?? input.directory ?? input.working_directory ?? input.cwd);

/** The patch of a tool that takes one. */
export const patchOf = (input: Payload): string | undefined =>
  [input.command, input.input, input.patch, input.patchText]
    .map(textOf)
    .find((text) => text?.includes("*** "));

function replaced(text: string | undefined, edit: Payload): string | undefined {
  const from = edit.old_string ?? edit.oldString ?? edit.old_str ?? edit.oldText ?? edit.old_text;
  const to = edit.new_string ?? edit.newString ?? edit.new_str ?? edit.newText ?? edit.new_text;
  if (typeof from !== "string" || typeof to !== "string" || text === undefined) return undefined;
  if (from === "") return text === "" ? to : undefined;
  const pieces = text.split(from);
  const isAll = edit.replace_all ?? edit.replaceAll ?? edit.allow_multiple ?? edit.change_all;
  return pieces.length === 2 || (isAll && pieces.length > 2) ? pieces.join(to) : undefined;
}

/** The file's text after the edit, if that follows from the input. */
export function editedText(input: Payload, before: string): string | undefined {
  const whole = input.content ?? input.contents ?? input.file_text;
  if (typeof whole === "string") return whole;
  const edits: unknown[] = Array.isArray(input.edits) ? input.edits : [input];
  return edits.map(fieldsOf).reduce(replaced, before);
}
