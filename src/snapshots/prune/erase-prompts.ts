// `prune --prompts`: takes what users and agents wrote out of a snapshot. Its id and its files stay.
import type { Repo } from "../../git/repo.js";
import { formatMessage, parseMessage } from "../../git/trailers.js";
import type { ObjectWriter } from "../../git/writer.js";
import { readDetails, writeDetails } from "../files/state.js";
import { TRAILERS, type Call } from "../format/activity.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import { OpenCalls } from "../open-calls.js";

const withoutCommand = (call: Call): Call => ({ ...call, command: undefined, output: undefined });

/** The message of an agent's snapshot quotes the prompt or the command after the agent's name. */
const QUOTING_KINDS = new Set(["prompt", "turn", "message", "call", "before-call"]);

export function messageWithoutPrompts(record: SnapshotRecord, message: string): string {
  const { text, trailers } = parseMessage(message);
  const { agent, call, earlierCalls } = record;
  const calls = {
    ...TRAILERS.call.write(call && withoutCommand(call)),
    ...TRAILERS.earlierCalls.write(earlierCalls?.map(withoutCommand)),
  };
  const plain =
    agent !== undefined && QUOTING_KINDS.has(record.kind) ? (call ? `${agent}: ${call.tool}` : agent) : text;
  if (plain === text && !call?.command && !earlierCalls?.some(({ command }) => command)) return message;
  return formatMessage(plain, {
    ...trailers,
    ...Object.fromEntries(Object.entries(calls).filter(([, value]) => value)),
  });
}

export async function detailsWithoutPrompts(
  repo: Repo,
  writer: ObjectWriter,
  oid: string | undefined,
): Promise<string | undefined> {
  const { prompt, reply, summary, ...rest } = await readDetails(repo, oid);
  return (prompt ?? reply ?? summary) === undefined ? oid : writeDetails(writer, rest);
}

/** For the calls that no snapshot has taken yet. Call with that worktree's lock held. */
export function eraseOpenCommands(owner: Repo): void {
  const calls = new OpenCalls(owner);
  calls.state.quiet = calls.state.quiet.map(withoutCommand);
  for (const open of calls.state.open) open.call = withoutCommand(open.call);
  calls.save();
}
