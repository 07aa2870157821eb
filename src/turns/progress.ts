// How far a turn got before it was cut off.
import { gitOperationInProgress, movesHead } from "../snapshots/git-moves.js";
import { firstLine, shorten } from "../text/words.js";
import { commandsOf, type CommandRun } from "./commands/ran.js";
import type { History, Turn } from "./history.js";

const LAST_COMMANDS = 5;
const LAST_COMMITS = 5;

export interface Progress {
  /** Its last ones, oldest first. */
  commands: CommandRun[];
  /** The end of what its latest failed command printed, unless that has succeeded since. */
  failure: CommandRun | null;
  /** The hash and subject of the last ones that it made. */
  commits: string[];
  /** The git operation that is under way now, such as `rebase`. */
  underWay: string | null;
}

async function commitsIn({ repo }: History, { intervals }: Turn): Promise<string[]> {
  const lines: string[] = [];
  for (const { before, after, moves } of intervals) {
    if (!after.head || before.head === after.head || moves.some(movesHead)) continue;
    const range = [after.head, ...(before.head ? [`^${before.head}`] : [])];
    const oids = await repo.git.lines(["rev-list --reverse", `-n${LAST_COMMITS}`, ...range, "--"], {
      accept: [128],
    });
    for (const { oid, message } of await repo.objects.commits(oids))
      lines.push(`${oid.slice(0, 8)} ${shorten(firstLine(message), 72)}`);
  }
  return lines.slice(-LAST_COMMITS);
}

/** Only of the latest turn can it be said that an operation which is under way is where it stopped. */
export async function progressOf(history: History, turn: Turn, isLatest: boolean): Promise<Progress> {
  const runs = commandsOf(history, turn);
  const failure = runs.findLast(
    ({ command, ending }, at) =>
      ending === "failed" &&
      !runs.slice(at).some((later) => later.command === command && later.ending === "succeeded"),
  );
  const operation = isLatest ? await gitOperationInProgress(history.repo) : undefined;
  return {
    commands: runs.slice(-LAST_COMMANDS),
    failure: failure?.output ? failure : null,
    commits: await commitsIn(history, turn),
    underWay: operation?.kind ?? null,
  };
}
