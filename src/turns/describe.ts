// How a turn, or another step, is named in results and messages.
import type { Repo } from "../git/repo.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";
import { readDetails } from "../snapshots/files/state.js";
import { describeAge } from "../text/time.js";
import { firstLine, shorten } from "../text/words.js";
import { endOf, type Turn } from "./authors.js";
import { NOW } from "./stretch.js";

export interface StepInfo {
  /** `turn`, `call`, `outside` for edits outside any recorded turn, or the kind of a snapshot such as `rollback`. */
  kind: string;
  /** The last snapshot of it. Null for edits that no snapshot holds yet. */
  id: string | null;
  agent: string | null;
  prompt: string | null;
  time: string;
}

/** What the user wrote at the start of a turn, as far as it is recorded. */
export async function promptOf(repo: Repo, { snapshots: [first] }: Turn): Promise<string | null> {
  if (first?.kind !== "prompt") return null;
  return (await readDetails(repo, first.details)).prompt ?? /^[^:]+: (.+)/.exec(first.message)?.[1] ?? null;
}

export const lastSnapshotOf = (turn: Turn): SnapshotRecord => turn.snapshots.at(-1)!;

export async function turnInfo(repo: Repo, turn: Turn): Promise<StepInfo> {
  const { id, time, agent = null } = endOf(turn) ?? lastSnapshotOf(turn);
  return { kind: "turn", id, agent, prompt: await promptOf(repo, turn), time };
}

export function snapshotInfo({ id, time }: SnapshotRecord, kind: string): StepInfo {
  return { kind, id: id === NOW ? null : id, agent: null, prompt: null, time };
}

/** Such as `claude's turn "Add a login form" (5 minutes ago)`. */
export function describeStepInfo({ kind, agent, prompt, time }: StepInfo): string {
  const age = `(${describeAge(time)})`;
  if (kind === "outside") return `edits outside any recorded turn ${age}`;
  if (kind !== "turn" && kind !== "call") return `the ${kind} ${age}`;
  const quoted = prompt ? ` "${shorten(firstLine(prompt), 60)}"` : "";
  return `${kind === "call" ? "one call of " : ""}${agent === "run" ? "the command" : `${agent ?? "an agent"}'s turn`}${quoted} ${age}`;
}
