// What the session commands share.
import type { SessionOptions } from "../actions/notes/status.js";
import { usageError } from "../errors.js";
import type { Input } from "./command.js";

export function sessionOptions({ args: [named], options, value }: Input): SessionOptions {
  if (named !== undefined && value("session") !== undefined)
    throw usageError("the session is named twice", "leave out --session");
  return { ...options, session: named ?? value("session") };
}

/** On a terminal, headings are bold. */
export function withHeadings(text: string, { terminal }: Input): string[] {
  return [terminal.hasColor ? text.replace(/^#+ .*/gm, (heading) => terminal.paint("bold", heading)) : text];
}
