// The shell commands of a turn, and how each ended as far as its agent said.
import type { Host } from "../../hosts/host.js";
import { HOSTS, type HostName } from "../../hosts/index.js";
import { differingKeys } from "../../snapshots/files/diff.js";
import { allWriters, type Call } from "../../snapshots/format/activity.js";
import type { Interval } from "../authors.js";
import type { History, Turn } from "../history.js";
import { effectsOf } from "./effects.js";
import type { Ending } from "./endings.js";

export interface CommandRun {
  command: string;
  ending: Ending;
  /** The end of what a failed one printed. */
  output?: string | undefined;
}

export const describeEnding = ({ ending }: Pick<CommandRun, "ending">): string =>
  ({
    succeeded: "succeeded",
    failed: "failed",
    unknown: "its result was not reported",
    unfinished: "never finished",
  })[ending];

export function commandsOf(history: History, turn: Turn, calls: readonly Call[] = turn.calls): CommandRun[] {
  const host = HOSTS[turn.first.agent as HostName] as Host | undefined;
  const endingOf = ({ id, failed }: Call): CommandRun["ending"] => {
    if (failed) return "failed";
    if (history.unconfirmed.has(id)) return "unfinished";
    const wasLeftRunning =
      history.unconfirmed.has(`${id}&`) ||
      turn.snapshots.some((record) => allWriters(record).includes(`${id}&`));
    return host?.hidesExitCodes || wasLeftRunning ? "unknown" : "succeeded";
  };
  return [...calls, ...history.openCallsOf(turn.id)].flatMap((call) =>
    call.command && host?.shellTools.includes(call.tool)
      ? { command: call.command, ending: endingOf(call), output: call.output }
      : [],
  );
}

/** The turn's last call that changed a saved file, here or in a nested repository. */
async function lastEdit(history: History, turn: Turn): Promise<Interval | undefined> {
  for (const interval of turn.intervals.filter(({ after }) => after.kind === "call").reverse()) {
    const { before, after } = interval;
    if (before.tree !== after.tree) return interval;
    if (before.details === after.details) continue;
    const [from, to] = [await history.viewAt(before), await history.viewAt(after)];
    if (differingKeys(from.nested, to.nested).length > 0) return interval;
  }
  return undefined;
}

/** The latest run of each command that came after the turn's last change to a saved file, apart from git's and those that only read. */
export async function checksOf(history: History, turn: Turn): Promise<CommandRun[]> {
  const editing = await lastEdit(history, turn);
  const last = turn.calls.findIndex(({ id }) => id === editing?.after.call?.id);
  const runs = commandsOf(history, turn, turn.calls.slice(last + 1)).filter(
    ({ command }) => !/^git\b/.test(command) && effectsOf(command, history.repo.root, undefined).canWrite,
  );
  return [...new Map(runs.map((run) => [run.command, run])).values()];
}
