// Marks a command as a turn, so that `undo` and `revert` treat all that it changed as one step.
import { backUp } from "../backup/sync.js";
import { messageOf } from "../errors.js";
import { withRepo, type Repo } from "../git/repo.js";
import { maskAndCut } from "../secrets/mask.js";
import { callerOf } from "../sessions/current.js";
import { turnBegunAt, type SnapshotId } from "../snapshots/format/ids.js";
import type { Label } from "../snapshots/format/snapshot.js";
import { withRecorder } from "../snapshots/recorder.js";
import { takeSnapshot } from "../snapshots/take-snapshot.js";
import { firstLine, shellWord, shorten } from "../text/words.js";
import { conversationOf, type Options } from "../turns/conversation.js";
import { inWholePlace } from "./context.js";

const AGENT = "run";

async function mark(repo: Repo, options: Options, label: Label, prompt?: string): Promise<SnapshotId> {
  const caller = await callerOf(repo, { conversation: conversationOf(repo, options) });
  const request = { caller, label: { ...label, agent: AGENT }, details: { prompt } };
  const { snapshot } = await withRecorder(repo, (recorder) => takeSnapshot(recorder, request));
  await backUp(repo);
  return snapshot.id;
}

/** Runs `job` between two snapshots. If the first fails it never starts; if the second does, that is a warning. */
export async function asTurn<T>(
  command: readonly string[],
  options: Options,
  job: () => Promise<T>,
): Promise<T> {
  const { root, message, turn } = await inWholePlace(options, async (repo) => {
    const prompt = repo.config.flag("checkpoint.recordPrompts", true)
      ? await maskAndCut(command.map(shellWord).join(" "), 2048)
      : undefined;
    const message = prompt ? `${AGENT}: ${shorten(firstLine(prompt), 120)}` : AGENT;
    return {
      root: repo.root,
      message,
      turn: turnBegunAt(await mark(repo, options, { kind: "prompt", message }, prompt)),
    };
  });
  try {
    return await job();
  } finally {
    await withRepo({ ...options, cwd: root }, (repo) =>
      mark(repo, options, { kind: "turn", message, turn }),
    ).catch((error: unknown) =>
      options.onWarning?.(
        `no snapshot was taken after the command: ${messageOf(error)}\nthe files from before it are in snapshot ${turn}`,
      ),
    );
  }
}
