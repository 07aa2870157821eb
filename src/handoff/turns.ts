// The briefing as a section of a handoff's CONTEXT.md.
import { mask } from "../secrets/mask.js";
import type { Checkout } from "../sessions/checkout.js";
import { escapeLines } from "../sessions/documents/escape.js";
import type { Markdown } from "../sessions/documents/markdown.js";
import { TURNS_TITLE } from "../sessions/notes/context-file.js";
import { summarisedBy, summarisedIn } from "../sessions/summarised.js";
import type { State } from "../snapshots/files/state.js";
import type { Recorder } from "../snapshots/recorder.js";
import { count } from "../text/words.js";
import { describeTurns } from "../turns/briefing.js";
import { History } from "../turns/history.js";
import { HANDOFF_DEPTH, recentTurns } from "../turns/recent.js";

/** It has to leave room for the notes in what a hook can tell an agent. */
const MOST_CHARACTERS = 6000;

/** The turns that the source's notes have not summarised, as lines of Markdown. */
export async function turnsToCarry(
  recorder: Recorder,
  working: State,
  source: Checkout | undefined,
): Promise<string[]> {
  const facts = source?.record?.facts;
  const notes = source && {
    session: source.session.id,
    saved: { snapshot: facts?.saved, time: facts?.savedAt },
    summarised: summarisedBy(facts),
    summarisedIn: (other: string) => summarisedIn(recorder.repo, other),
  };
  const history = await History.read(await recorder.timeline(), { calls: recorder.calls, working });
  const recent = await recentTurns(history, { branch: working.branch, notes }, HANDOFF_DEPTH);
  const staying = <File extends { path: string }>(files: File[]): File[] =>
    files.map((file) => ({ ...file, path: `${file.path} [not handed off]` }));
  const turns = recent.turns.map((turn) => ({
    ...turn,
    ignored: staying(turn.ignored),
    unsaved: staying(turn.unsaved),
    // Their paths are this machine's.
    elsewhere:
      turn.elsewhere.length > 0
        ? [`${count(turn.elsewhere.length, "file")} outside the project [not handed off]`]
        : [],
  }));
  const text = describeTurns(
    { ...recent, turns },
    {
      lead: "Oldest first, as `git checkpoint` recorded them. What the user asked for and ruled out there still holds.",
      budget: MOST_CHARACTERS,
      describeTime: (time) => `${time.slice(0, 16).replace("T", " ")} UTC`,
    },
  );
  // Only the briefing's own headings start a line with #, since it indents all other text.
  const lines = text ? (await mask(text)).split("\n") : [];
  return lines.map((line) =>
    line.startsWith("### ") ? line : /^ */.exec(line)![0] + escapeLines(line).join(),
  );
}

/** Prompts travel only when that is asked for, so without `lines` those of an earlier handoff stay behind too. */
export function carryTurns(
  context: Markdown,
  lines: readonly string[] | undefined,
  warn: (warning: string) => void,
): void {
  const [earlier] = context.named(TURNS_TITLE);
  if (!earlier) {
    if (lines?.length) context.appendSection(TURNS_TITLE, lines);
  } else if (!lines) {
    context.removeRanges([earlier]);
    warn("the turns that came with an earlier handoff stay behind; --turns carries them on");
  } else if (lines.length > 0) context.insertBlock(context.bodyOf(earlier).end, lines.slice(2));
}
