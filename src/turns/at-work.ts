// Which agents have been at work in a worktree, from the small files that their hooks keep.
import { basename } from "node:path";
import type { Repo } from "../git/repo.js";
import type { SideFile } from "../git/side-file.js";
import { HOSTS, type HostName } from "../hosts/index.js";
import { statIfPresent } from "../os/files.js";
import { openCallsFile } from "../snapshots/open-calls.js";
import { conversationFile, conversationFiles, type ConversationKey } from "./conversation.js";

export interface AgentAtWork {
  agent: string;
  conversation: string | null;
  /** Its latest turn has not ended, as far as its hooks have said. */
  running: boolean;
  /** The first line of that turn's prompt. */
  prompt: string | null;
  turn: string;
  /** When that turn began, or ended. */
  time: string;
}

/** An agent that is killed or interrupted reports nothing, so this long a silence counts as an end. */
const SILENCE_MS = 3_600_000;
/** Of the conversations that have been silent for longer, only the latest is listed. */
const LISTED_MS = 86_400_000;

const writtenAt = (file: SideFile<unknown>, place: Repo): number =>
  statIfPresent(file.path(place))?.mtimeMs ?? 0;

/** Latest first. `worktree` has that worktree's state folder. */
export function agentsIn(worktree: Repo): AgentAtWork[] {
  const files = conversationFiles.files(worktree).map((file) => ({ file, time: writtenAt(file, worktree) }));
  const found: AgentAtWork[] = [];
  for (const { file, time } of files.sort((a, b) => b.time - a.time)) {
    if (found.length > 0 && Date.now() - time > LISTED_MS) break;
    const { turn, key, isOver, movedTo } = file.read(worktree) ?? {};
    if (!turn) continue;
    // A long turn writes only to the file of open calls.
    const heard = Math.max(time, found.length === 0 ? writtenAt(openCallsFile, worktree) : 0);
    found.push({
      agent: key?.agent ?? basename(file.path(worktree)).split("-")[0]!,
      conversation: key?.conversation ?? null,
      running: !turn.hasEnded && !isOver && movedTo === undefined && Date.now() - heard < SILENCE_MS,
      prompt: turn.subject ?? null,
      turn: turn.id,
      time: new Date(time).toISOString(),
    });
  }
  return found;
}

export function hasEnded(repo: Repo, key: ConversationKey): boolean {
  const file = conversationFile(key);
  const state = file.read(repo);
  if (!state || state.isOver) return true;
  const reportsEnd = Object.values(HOSTS[key.agent as HostName]?.events ?? {}).includes("end");
  return Date.now() - writtenAt(file, repo) > (reportsEnd ? LISTED_MS : SILENCE_MS);
}
