// git-ai's notes of who wrote which lines of a commit, as pure functions. docs/storage.md links to the standard.
// Anybody may have written a note, so only names are taken from it, and never its messages.
import { attempt } from "../../errors.js";
import { newHash } from "../../git/objects.js";
import { byPath } from "../../os/paths.js";
import { groupBy, remembered } from "../../text/maps.js";
import { formatRanges, parseRanges, type LineRange } from "../../text/ranges.js";
import { isObject } from "../../text/schemas.js";

export const NOTES_REF = "refs/notes/ai";
export const MAX_NOTE_BYTES = 4 * 2 ** 20;

export interface NotedAgent {
  /** Null if the note uses a key that it does not explain. */
  agent: string | null;
  conversation: string | null;
  model: string | null;
}

export interface NoteEntry extends NotedAgent {
  key: string;
  ranges: LineRange[];
}

/** The agents' entries by path, or what is wrong with the note. */
export type ParsedNote = { files: Map<string, NoteEntry[]> } | { damage: string };

const THEIR_NAMES = new Map([["copilot", "github-copilot-cli"]]);
const OUR_NAMES = new Map([...THEIR_NAMES].map(([ours, theirs]) => [theirs, ours]));

const own = (value: unknown, key: string): unknown =>
  isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;

/** It may be shown to an agent, so it must not be able to hold a sentence. */
const nameIn = (value: unknown): string | null =>
  typeof value === "string" &&
  value.length <= 100 &&
  value !== "unknown" &&
  /^[\w.:/@+[\]()-]+(?: [\w.()-]+){0,3}$/.test(value)
    ? value
    : null;

function agentOf(metadata: unknown, key: string): NotedAgent {
  const record = key.startsWith("s_")
    ? own(own(metadata, "sessions"), key.split("::")[0]!)
    : own(own(metadata, "prompts"), key);
  const [tool, conversation, model] = ["tool", "id", "model"].map((field) =>
    nameIn(own(own(record, "agent_id"), field)),
  );
  return { agent: OUR_NAMES.get(tool ?? "") ?? tool!, conversation: conversation!, model: model! };
}

export function parseNote(text: string): ParsedNote {
  if (text.length > MAX_NOTE_BYTES) return { damage: "it is too large" };
  const divider = /^---\r?$/m.exec(text.replace(/^\ufeff/, "\n"));
  if (!divider) return { damage: "it has no divider" };
  const metadata = attempt((): unknown => JSON.parse(text.slice(divider.index + 3)));
  if (!isObject(metadata)) return { damage: "its JSON cannot be read" };
  const files = new Map<string, NoteEntry[]>();
  let entries: NoteEntry[] | undefined;
  for (const line of text
    .slice(0, divider.index)
    .replace(/^\ufeff/, "")
    .split(/\r?\n/)) {
    if (line.trim() === "") continue;
    if (!line.startsWith(" ")) {
      entries = remembered(files, /^"(.*)"$/.exec(line)?.[1] ?? line, () => []);
      continue;
    }
    const [, key = "", lines = ""] = /^ {2}(\S{1,200})(?: (\S*))?$/.exec(line.trimEnd()) ?? [];
    const ranges = lines ? parseRanges(lines) : [];
    if (!entries || !key || !ranges) return { damage: "an entry is not a key with ranges of lines" };
    if (!key.startsWith("h_")) entries.push({ key, ranges, ...agentOf(metadata, key) });
  }
  return { files };
}

/** Lines that one turn wrote in one file. */
export interface NotedLines extends NotedAgent {
  agent: string;
  turn: string;
  path: string;
  lines: readonly number[];
}

const digest = (text: string): string => newHash("sha256").update(text).digest("hex").slice(0, 14);

/** The same lines always give the same bytes. Nothing if the format can name none of the files. */
export function formatNote(commit: string, written: readonly NotedLines[]): string | undefined {
  const sessions = new Map<string, object>();
  const rows: string[] = [];
  const nameable = written.filter(({ path }) => path !== "---" && !/["\r\n\p{Cs}]/u.test(path));
  for (const [path, entries] of groupBy(nameable.toSorted(byPath), (entry) => entry.path)) {
    rows.push(/\s/.test(path) ? `"${path}"` : path);
    for (const { agent, conversation, model, turn, lines } of entries.sort(
      (a, b) => a.lines[0]! - b.lines[0]!,
    )) {
      const [tool, id] = [THEIR_NAMES.get(agent) ?? agent, conversation ?? turn];
      const session = `s_${digest(`${tool}:${id}`)}`;
      // A session has one model, so none is named if the conversation changed it.
      const models = new Set(
        nameable
          .filter((other) => other.agent === agent && (other.conversation ?? other.turn) === id)
          .map((other) => other.model),
      );
      sessions.set(session, { agent_id: { tool, id, model: (models.size === 1 && model) || "unknown" } });
      rows.push(`  ${session}::t_${digest(turn)} ${formatRanges(lines)}`);
    }
  }
  const metadata = {
    schema_version: "authorship/3.0.0",
    base_commit_sha: commit,
    prompts: {},
    sessions: Object.fromEntries(sessions),
  };
  return rows.length > 0 ? `${rows.join("\n")}\n---\n${JSON.stringify(metadata, null, 2)}\n` : undefined;
}
