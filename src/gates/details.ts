// All that is known about one gate, for a person or an agent to read.
import { Mode, type Entry } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import { escapesWorktree } from "../os/paths.js";
import { mask } from "../secrets/mask.js";
import { renderPatch } from "../snapshots/files/render.js";
import { heldCallOf, IF_ERASED, isOutdatedCall, JUDGED_WHERE_MADE } from "./calls/held-calls.js";
import { AFTER_CALL_APPROVAL, exitOf, nextStep, type GateStatus } from "./status.js";
import { phaseAt, type Action, type Gate, type Pin } from "./storage/ledger.js";
import { termsOf, withPhase, type Checkpoint } from "./storage/objects.js";
import type { Found } from "./storage/runs.js";
import { readCheckpoint } from "./storage/store.js";

const DECISION_COMMANDS: Record<Action, string> = {
  approve: "approve",
  requestChanges: "request-changes",
  reject: "reject",
};

export interface ShownArtifact {
  name: string;
  path: string | null;
  /** `missing`: named, but not held. `absent`: the file did not exist. `changed`: the file here differs from the pinned one. */
  state: "pinned" | "changed" | "absent" | "missing";
  content: Buffer | null;
  /** The gate's `diff` shows it. */
  isInDiff: boolean;
}

export interface GateDetails {
  status: GateStatus;
  object: Checkpoint;
  round: number;
  artifacts: ShownArtifact[];
  /** Files that have appeared in a pinned folder. The gate does not cover them. */
  added: string[];
  /** It holds a call whose text is not in this clone, so it cannot be approved here. */
  isUnreadable: boolean;
  /** The latest gate in which a person rejected the same call or content. */
  rejectedBefore: { name: string; by: string; comment: string } | null;
  /** A patch from what the artifacts replace to what is pinned, if any of them replaces something. */
  diff: string | null;
  /** What changed in the artifacts since the round before. */
  sinceLastRound: string | null;
  /** `byAgent`: an agent asked for the present round, in the name of `by`. */
  history: {
    kind: string;
    round: number;
    by: string;
    byAgent?: true;
    time: string;
    comment: string;
    commit: string;
  }[];
}

/** The next step for someone who has these details before them, if there is one. */
export function stepAfterReading({
  status,
  object,
  history,
  isUnreadable,
  artifacts,
}: GateDetails): string | undefined {
  if (exitOf(status) === 0)
    return status.openedBy === "call" && !history.some(({ kind }) => kind === "close")
      ? AFTER_CALL_APPROVAL
      : undefined;
  if (status.otherContent)
    return "the approval stands for the pinned content, and passes where that is checked out";
  if (status.phase !== "Pending") return nextStep(status);
  if (isUnreadable) return `${JUDGED_WHERE_MADE}; ${IF_ERASED}`;
  if (status.openedBy === "call" && artifacts[0]?.state === "changed")
    return `the file has changed since, so an approval would be stale; ${nextStep({ ...status, stale: true })}`;
  const commands = termsOf(object).actions.map(
    (action) => `\`git checkpoint ${DECISION_COMMANDS[action]} ${status.run}/${status.name}\``,
  );
  return `a person decides with ${commands.join("\nor ")}`;
}

export async function currentObject(repo: Repo, found: Found): Promise<Checkpoint> {
  return withPhase(await readCheckpoint(repo, found), phaseAt(found.gate, Date.now()));
}

/**
 * The object that `gate export` writes. One that was imported as Approved keeps that status until it is decided or
 * reopened here.
 */
export async function exportedObject(repo: Repo, found: Found): Promise<object> {
  const { phase, importedStatus } = found.gate;
  const object = await currentObject(repo, found);
  return phase === "Pending" && importedStatus ? { ...object, status: importedStatus } : object;
}

export function patchBetween(repo: Repo, earlier: readonly Pin[], later: readonly Pin[]): Promise<Buffer> {
  const entries = (pins: readonly Pin[]): Map<string, Entry> =>
    new Map(
      pins.flatMap(({ name, path, blob }) =>
        blob
          ? [
              [
                path === undefined || escapesWorktree(path) ? name : path,
                { mode: Mode.file, oid: blob },
              ] as const,
            ]
          : [],
      ),
    );
  const [before, after] = [entries(earlier), entries(later)];
  return renderPatch(
    repo,
    [...new Set([...before.keys(), ...after.keys()])].map((path) => ({
      path,
      before: before.get(path),
      after: after.get(path),
    })),
  );
}

/**
 * A held call as it would run, if this clone has its text. An agent gets it masked, and without the diff, whose other
 * lines it may not be allowed to read.
 */
export async function shownCall(
  repo: Repo,
  gate: Gate,
  forAgent: boolean,
): Promise<Pick<GateDetails, "artifacts" | "diff"> | undefined> {
  const call = heldCallOf(repo, gate);
  if (!call) return undefined;
  const diff = forAgent ? undefined : call.diff;
  const artifact: ShownArtifact = {
    name: gate.pins[0]!.name,
    path: null,
    state: isOutdatedCall(repo, gate) ? "changed" : "pinned",
    content: Buffer.from(forAgent ? await mask(call.text) : (diff ?? call.text)),
    isInDiff: diff !== undefined,
  };
  return { artifacts: [artifact], diff: diff ?? null };
}
