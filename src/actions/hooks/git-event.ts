import type { CheckpointError } from "../../errors.js";
import { RULES_FILE } from "../../gates/committed-rules.js";
import type { Repo } from "../../git/repo.js";
import { withRepo } from "../../git/repo.js";
import { withRecorder } from "../../snapshots/recorder.js";
import { conversationOf, coverNotes, sessionForLabel, type Options } from "../context.js";
import type { Verdict } from "../gates/check.js";
import type { RefUpdate } from "../gates/git-hooks.js";
import { guarded, HOOK_PATIENCE_MS, unknownEvent } from "./guard.js";

/** Each event, and what its snapshot says if it takes one. */
const EVENTS = new Map([
  ["pre-commit", "Before a commit"],
  ["post-merge", "After a merge"],
  ["pre-rebase", "Before a rebase"],
  ["pre-merge-commit", undefined],
  ["pre-push", undefined],
]);

/** A mechanical snapshot, unless no file has changed. Resolves to its id if it took one. */
export async function snapshotIfChanged(
  repo: Repo,
  options: Options,
  kind: string,
  message: string,
  patienceMs?: number,
): Promise<string | undefined> {
  const session = await sessionForLabel(repo, options);
  return withRecorder(
    repo,
    async (recorder) => {
      coverNotes(repo, session);
      const live = await recorder.capture();
      if (await recorder.unchangedSince(live, "files")) return undefined;
      return (
        await recorder.publish(live, {
          kind,
          message,
          session: session?.id,
          conversation: conversationOf(repo, options),
        })
      ).id;
    },
    patienceMs,
  );
}

const POLICIES = new Map([
  ["pre-commit", "commit"],
  ["pre-merge-commit", "commit"],
  ["pre-push", "push"],
] as const);

/** Reads what git gives a pre-push hook. A line begins with the source as it was typed, which may hold spaces. */
function parseUpdates(input: string): RefUpdate[] {
  return [...input.matchAll(/ (\w+) (\S+) (\w+)$/gm)]
    .filter(([, local, ref]) => !/^0+$/.test(local!) && !ref!.startsWith("refs/checkpoint"))
    .map(([, local, , remote]) => ({ local: local!, remote: remote! }));
}

/** `readInput` gives what git wrote to the hook. */
export async function onGitEvent(
  event: string,
  options: Options,
  readInput: () => Promise<string | undefined>,
): Promise<{ failure?: CheckpointError | undefined; verdict?: Verdict }> {
  const on = POLICIES.get(event as "pre-push");
  const updates = on === "push" ? parseUpdates((await readInput()) ?? "") : [];
  let ruled = false;
  const { failure } = await guarded(`git ${event}`, options, async (repo) => {
    if (!EVENTS.has(event)) throw unknownEvent("git", event);
    ruled = (await repo.objects.read(`HEAD:${RULES_FILE}`)) !== undefined;
    // A partial clone may lack the files of a commit that it only passes on.
    for (const { local } of updates)
      ruled ||= await repo.objects.read(`${local}:${RULES_FILE}`).then(Boolean, () => false);
    const message = EVENTS.get(event);
    return message && snapshotIfChanged(repo, options, event, message, HOOK_PATIENCE_MS);
  });
  if (!ruled || !on) return { failure };
  // Apart from the snapshot and its time limit: neither failing nor being slow may get a commit past a gate.
  const { enforcePolicies } = await import("../gates/git-hooks.js");
  return { failure, verdict: await withRepo(options, (repo) => enforcePolicies(repo, on, updates, options)) };
}
