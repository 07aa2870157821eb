// Commit messages: free text, then one paragraph of `Checkpoint-<Key>: <value>` trailers.
import { attempt, newerFormatError } from "../errors.js";

export type Trailers = Record<string, string | null | undefined>;

const NO_TEXT = "(no message)";

// A line that could pass for a trailer, or make git stop reading (`---`, scissors), is indented by one
// space. So is a line that is indented already, which makes the change reversible.
const NEEDS_INDENT = /^(?=[ \t#]|---|checkpoint-|\(no message\)$)/gim;

export function trailerLine(key: string, value: string): string {
  const plain = /^[^\s"](.*\S)?$/.test(value) && !/\p{Cc}/u.test(value);
  return `Checkpoint-${key}: ${plain ? value : JSON.stringify(value).replace(/[\u2028\u2029]/g, " ")}`;
}

export function formatMessage(text: string, trailers: Trailers): string {
  const body = text.replaceAll("\0", "").replaceAll("\r\n", "\n").trim().replace(NEEDS_INDENT, " ");
  const lines = Object.entries(trailers).flatMap(([key, value]) => (value ? [trailerLine(key, value)] : []));
  return `${body || NO_TEXT}\n\n${lines.join("\n")}\n`;
}

const unquote = (value: string): string =>
  (value.startsWith('"') ? attempt(() => String(JSON.parse(value))) : undefined) ?? value;

export function parseMessage(message: string): {
  text: string;
  trailers: Record<string, string | undefined>;
} {
  const split = message.trimEnd().lastIndexOf("\n\n");
  const found = split === -1 ? [] : [...message.slice(split).matchAll(/^Checkpoint-([\w-]+): (.*)$/gm)];
  if (found.length === 0) return { text: message.trim(), trailers: {} };
  const body = message.slice(0, split);
  return {
    text: body === NO_TEXT ? "" : body.replace(/^ /gm, ""),
    trailers: Object.fromEntries(found.map((match) => [match[1]!, unquote(match[2]!)])),
  };
}

/** Whether a commit is one of ours. Throws if it is, but of a later format than `known`. */
export function hasKnownFormat(trailers: Trailers, known: number, what: string): boolean {
  const version = trailers.Format;
  if (!version) return false;
  if (!/^[1-9]\d*$/.test(version) || Number(version) > known) throw newerFormatError(what, version);
  return true;
}
