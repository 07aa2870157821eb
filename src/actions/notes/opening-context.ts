// The text that a new or compacted conversation starts with: the saved notes and the briefing. It is worded as
// facts, never as orders.
import { isAbsolute } from "node:path";
import { readHead } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { fitted, RESUMED_VARIABLE } from "../../hosts/common.js";
import type { Host, Opening } from "../../hosts/host.js";
import { readIfPresent } from "../../os/files.js";
import { allSessions } from "../../sessions/catalog.js";
import { currentSession } from "../../sessions/current.js";
import type { Drift } from "../../sessions/reading/drift.js";
import { withPreview, type Recorder } from "../../snapshots/recorder.js";
import { count, inertLine, some } from "../../text/words.js";
import { describeTurns, nameLatestTurn } from "../../turns/briefing.js";
import type { ConversationKey } from "../../turns/conversation.js";
import { History } from "../../turns/history.js";
import { HOOK_DEPTH, NO_TURNS, recentTurns, wasCompacted } from "../../turns/recent.js";
import type { Additions } from "./restore.js";

const INTRODUCTION = "These are the project's saved session notes, from `git checkpoint restore`.\n\n";
const BACKGROUND =
  "Background from `git checkpoint`: the latest turns of agents in this worktree and branch, oldest first. The user may carry on with this work, or start something else. `git checkpoint restore` prints more.";
const OWN_TURNS =
  "## This Conversation's Turns\nOldest first, as `git checkpoint` recorded them before the compaction.";
/** The most characters of turns for a conversation that may be about something else. */
const SHORT = 4000;
const MANY_CHANGES = 10;
const RECENT_MS = 30 * 60_000;

function suggestion({ changed }: Drift, savedAt: string | undefined): string[] {
  const isRecent = savedAt !== undefined && Date.now() - Date.parse(savedAt) < RECENT_MS;
  if (changed.length < MANY_CHANGES || isRecent) return [];
  return [
    `${count(changed.length, "file")} changed since these notes. The user may want to save new ones with \`git checkpoint save\`.`,
  ];
}

/** Which turns a conversation is told of, and how. */
async function turnsFor(
  preview: Recorder,
  reader: ConversationKey,
  opening: Opening | undefined,
): Promise<Additions> {
  const { repo } = preview;

  // A fork has its own history, and `resume` has passed on the turns that it means.
  const knowsThem =
    opening === "fork" || (repo.env[RESUMED_VARIABLE] && !["clear", "compact"].includes(opening ?? ""));
  const history = await History.read(await preview.timeline());
  const isCompacted = opening === undefined ? wasCompacted(history, reader) : opening === "compact";
  if (knowsThem && !isCompacted) return { turns: () => Promise.resolve(NO_TURNS), text: () => "" };
  if (isCompacted) {
    const options = { lead: OWN_TURNS, reader: reader.conversation, hasSummary: true };
    const pointer = "`git checkpoint show <turn>` prints one in full.";
    return {
      turns: () => recentTurns(history, { only: reader }, HOOK_DEPTH),
      text: (turns, budget) => describeTurns(turns, { ...options, budget, pointer }),
    };
  }
  return {
    turns: (selection) =>
      recentTurns(history, { ...selection, newTo: opening === "clear" ? undefined : reader }, HOOK_DEPTH),
    text: (turns, budget, lead) =>
      opening === "clear"
        ? nameLatestTurn(turns)
        : describeTurns(turns, { lead, budget: Math.min(budget, SHORT) }),
  };
}

async function unselectedNotes(repo: Repo): Promise<string> {
  const ids = (await allSessions(repo)).map(({ id }) => id).reverse();
  return ids.length === 0
    ? ""
    : `This project has saved session notes, but none is selected: ${inertLine(some(ids))}. \`git checkpoint use <session>\` selects one.`;
}

/** The briefing that `resume` has left for the agent that it started. */
function resumedBriefing({ env }: Repo, host: Host): string {
  const file = env[RESUMED_VARIABLE] ?? "";
  const text = (isAbsolute(file) && readIfPresent(file)?.toString()) || "";
  return host.fits(text) ? text : "";
}

export function contextFor(
  repo: Repo,
  host: Host,
  conversation: string | undefined,
  opening: Opening | undefined,
): Promise<string> {
  return withPreview(repo, async (preview) => {
    const resumed = opening === "clear" || opening === "compact" ? "" : resumedBriefing(repo, host);
    // A briefing from `resume` was sized to leave room for the notes.
    const beside = (textWithin: (budget: number) => string): string =>
      fitted(host, (budget) =>
        [budget > resumed.length + INTRODUCTION.length ? textWithin(budget - resumed.length) : "", resumed]
          .filter(Boolean)
          .join("\n\n"),
      );
    const hasNotes = (await currentSession(repo, { conversation })) !== undefined;
    const [additions] = await Promise.all([
      turnsFor(preview, { agent: host.name, conversation }, opening),
      hasNotes && preview.filesNow(),
    ]);
    if (hasNotes) {
      const { readSession } = await import("./restore.js");
      const { textWithin } = await readSession(preview, { conversation }, await preview.filesNow(), {
        ...additions,
        alerts: suggestion,
        isTerse: true,
      });
      return beside((budget) => INTRODUCTION + textWithin(budget - INTRODUCTION.length));
    }
    const [{ branch }, notes] = await Promise.all([readHead(repo), unselectedNotes(repo)]);
    const recent = await additions.turns({ branch });
    return beside((budget) =>
      [additions.text(recent, budget - notes.length - 2, BACKGROUND), notes].filter(Boolean).join("\n\n"),
    );
  });
}
