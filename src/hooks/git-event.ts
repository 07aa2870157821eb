import { backUp, prepareBackup } from "../backup/sync.js";
import { CheckpointError } from "../errors.js";
import type { RefUpdate } from "../gates/enforce.js";
import { isRulesFile, pushedRulesFiles, rulesFilesAt } from "../gates/rules/committed-rules.js";
import type { Verdict } from "../gates/status.js";
import { holdIfUnchecked } from "../gates/unchecked.js";
import { isRepository } from "../git/places.js";
import { withRepo, type Repo } from "../git/repo.js";
import { namesIn } from "../os/files.js";
import { callerOf } from "../sessions/current.js";
import { hooksAreOn } from "../setup/health/hook-state.js";
import { keepHooksAlive } from "../setup/health/hook-watch.js";
import { isSetUp } from "../setup/site.js";
import { inheritSession } from "../setup/worktree-notes.js";
import type { Label } from "../snapshots/format/snapshot.js";
import { OpenCalls } from "../snapshots/open-calls.js";
import { withRecorder } from "../snapshots/recorder.js";
import { takeSnapshot } from "../snapshots/take-snapshot.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";
import { JUST_SAVED } from "../turns/commit/journal.js";
import { conversationFiles, conversationOf, type Options } from "../turns/conversation.js";
import { guarded, HOOK_PATIENCE_MS, unknownEvent } from "./guard.js";

/** Each event, and what its snapshot says if it takes one. */
const EVENTS = new Map<string, Label | undefined>([
  ["pre-commit", { kind: "pre-commit", message: "Before a commit" }],
  ["post-merge", { kind: "post-merge", message: "After a merge" }],
  ["pre-rebase", { kind: "pre-rebase", message: "Before a rebase" }],
  ["post-commit", { kind: "post-commit", message: "After a commit" }],
  ["post-rewrite", { kind: "post-commit", message: "After a rebase" }],
  ["pre-merge-commit", undefined],
  ["pre-push", undefined],
  ["post-checkout", undefined],
]);

const POLICIES = new Map([
  ["pre-commit", "commit"],
  ["pre-merge-commit", "commit"],
  ["pre-push", "push"],
] as const);

/** Reads what git gives a pre-push hook. A line begins with the source as it was typed, which may hold spaces. */
function parseUpdates(input: string): RefUpdate[] {
  return [...input.matchAll(/ (\w+) (\S+) (\w+)$/gm)]
    .filter(
      ([, local, ref]) =>
        !/^0+$/.test(local!) && !ref!.startsWith("refs/checkpoint") && ref !== "refs/notes/ai",
    )
    .map(([, local, , remote]) => ({ local: local!, remote: remote! }));
}

/** Only a definite no skips the policies. If the question fails, so will the check, which then says why. */
async function mayHaveRules(repo: Repo, updates: readonly RefUpdate[]): Promise<boolean> {
  // The first commit of a rules file has to leave valid rules too.
  if (namesIn(repo.root).some(isRulesFile) && (await repo.objects.idOf("HEAD").catch(() => true)))
    return true;
  const lists = [rulesFilesAt(repo), ...updates.map(({ local }) => pushedRulesFiles(repo, local))];
  return Promise.all(lists).then(
    (files) => files.flat().length > 0,
    () => true,
  );
}

/**
 * Handles one git hook: takes its snapshot, then checks the gate policies. `readInput` gives what git
 * wrote to the hook.
 */
export async function onGitEvent(
  event: string,
  options: Options,
  readInput: () => Promise<string | undefined>,
): Promise<{ failure?: CheckpointError | undefined; verdict?: Verdict | undefined }> {
  const on = POLICIES.get(event as "pre-push");
  const input = on === "push" ? await readInput() : "";
  const updates = parseUpdates(input ?? "");
  let needsCheck: boolean | undefined;
  const { failure } = await guarded(`git ${event}`, options, async (repo) => {
    if (!isRepository(repo)) return;
    if (!EVENTS.has(event)) throw unknownEvent("git", event);
    needsCheck = on && (await mayHaveRules(repo, updates));
    // `init --global` leaves a repository alone until an agent works there, unless it has rules.
    const isUnused =
      !isSetUp(repo) && !allWorktrees(repo).some(({ state }) => conversationFiles.files(state).length > 0);
    if (isUnused && !(needsCheck ?? (await mayHaveRules(repo, [])))) return;
    // `git checkpoint commit` has just taken a snapshot, and after an agent's command its hook takes one.
    const isSaved = (): boolean =>
      Boolean(repo.env[JUST_SAVED]) ||
      new OpenCalls(repo).state.open.some(({ paths, lingers }) => !paths && !lingers);
    if (EVENTS.get(event)?.kind === "post-commit" && isSaved()) return backUp(repo);
    const isNewWorktree = event === "post-checkout";
    if (isNewWorktree) await inheritSession(repo);
    for (const line of await keepHooksAlive(repo, "news")) if (!isNewWorktree) repo.warn(line);
    const label = EVENTS.get(event);
    if (!label || repo.env[JUST_SAVED]) return;
    const caller = await callerOf(repo, { conversation: conversationOf(repo, options) });
    await prepareBackup(repo);
    await withRecorder(
      repo,
      (recorder) => takeSnapshot(recorder, { caller, label, unlessSame: "files" }),
      HOOK_PATIENCE_MS,
    );
    await backUp(repo);
  });
  if (!on || needsCheck === false) return { failure };
  // Policies are checked outside `guarded`, so that a snapshot that fails or times out cannot get a commit past a gate.
  const verdict = await withRepo(options, async (repo) => {
    if (!(needsCheck ?? (await mayHaveRules(repo, updates)))) return undefined;
    return holdIfUnchecked(async () => {
      if (!hooksAreOn(repo)) return undefined;
      if (input === undefined)
        throw new CheckpointError("too-large", "the list of refs is too long to read", "push fewer at once");
      const { enforcePolicies } = await import("../gates/enforce.js");
      return enforcePolicies(repo, on, updates, { conversation: conversationOf(repo, options) });
    });
  }).catch((error: CheckpointError) => {
    // Without a worktree there is no policy to apply. After any other failure, the hook's script decides.
    if (error.code === "not-a-repository" || error.code === "bare-repository") return undefined;
    throw error;
  });
  return { failure, verdict };
}
