// Checks a call against the team's rules in each worktree that it concerns. Nothing else makes a hook deny a call.
import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { attempt } from "../errors.js";
import type { ProposedCall } from "../gates/calls/hold-call.js";
import { callRulesOf } from "../gates/rules/cached-rules.js";
import { rulesThatMayMatch, type CallRule } from "../gates/rules/call-rules.js";
import { rulesForConversation } from "../gates/rules/met-rules.js";
import { enclosingRoots, isRepository } from "../git/places.js";
import { withRepo, type Repo } from "../git/repo.js";
import type { HookEvent, Host, Payload } from "../hosts/host.js";
import { realPath } from "../os/files.js";
import { isBelow, relativePath } from "../os/platform.js";
import { hooksAreOn } from "../setup/health/hook-state.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";
import { groupBy } from "../text/maps.js";
import type { Effects } from "../turns/commands/effects.js";
import { byPlace, editedFiles } from "./worktrees.js";

export interface CallToCheck {
  host: Host;
  facts: HookEvent;
  payload: Payload;
  cwd: string;
  /** Set for a call that can write anywhere. */
  effects: Effects | undefined;
  /** Told the denial that stands if the check does not end within the hook's time. */
  onMatch(denial: string): void;
}

const UNFINISHED =
  "git checkpoint: this call was not made, because the team's rules could not be checked in time. Try again.";
const UNREADABLE =
  "git checkpoint: this call was not made, because it could not be read to check it against the team's rules.";

async function checkIn(
  repo: Repo,
  proposed: ProposedCall,
  { onMatch }: CallToCheck,
): Promise<string | undefined> {
  try {
    const key = { agent: proposed.host.name, conversation: proposed.conversation };
    const rules = rulesThatMayMatch(await rulesForConversation(repo, key), proposed.call, proposed.paths);
    if (rules.length === 0) return undefined;
    onMatch(UNFINISHED);
    return await (await import("../gates/calls/hold-call.js")).denialOf(repo, rules, proposed);
  } catch (error) {
    return (await import("../gates/calls/hold-call.js")).denialIfUnchecked(error, proposed);
  }
}

function byRepository(files: readonly string[]): Map<string, string[]> {
  const groups = groupBy(files, (file) => enclosingRoots(dirname(file))[0] ?? "");
  return new Map(
    [...groups].map(([root, group]) => [root, root ? group.map((file) => relativePath(root, file)) : group]),
  );
}

/** Resolves to the reason for which the call is denied, if it is. */
export async function checkCall(home: Repo, event: CallToCheck): Promise<string | undefined> {
  const { host, payload, cwd } = event;
  const { call, conversation } = event.facts;
  if (!call) {
    const isForCalls = ({ on }: CallRule): boolean => on !== "commit" && on !== "push";
    return (await callRulesOf(home).then(
      (rules) => rules.some(isForCalls),
      () => true,
    ))
      ? UNREADABLE
      : undefined;
  }
  if (call.effect !== "edit" && call.effect !== "shell") return undefined;
  // A folder without a repository has no rules, but each repository in it has.
  const files = editedFiles(call.paths, cwd);
  const edits = isRepository(home) ? await byPlace(home, files) : byRepository(files);
  const folders =
    call.effect === "shell" ? [resolve(cwd, call.folder ?? "."), ...(event.effects?.places ?? [])] : [];
  const entered = folders
    .flatMap((folder) =>
      attempt(() => statSync(folder).isDirectory()) ? (enclosingRoots(realPath(folder))[0] ?? []) : [],
    )
    .filter(
      (root) =>
        !isRepository(home) ||
        !(isBelow(home.root, root) || allWorktrees(home).some((own) => own.root === root)),
    );
  const proposedIn = (root: string): ProposedCall => ({
    host,
    conversation,
    call,
    payload,
    cwd,
    paths: edits.get(root) ?? [],
    isContained: edits.size === 1 && edits.has(root),
    isHookLive: async (repo, on) =>
      (await import("../setup/health/hook-checks.js")).callsOurHook(repo, `pre-${on}`),
  });
  const others = [...new Set([...edits.keys(), ...entered])].filter(
    (root) => root !== "" && root !== home.root,
  );
  let isGoverned = false;
  for (const root of others) {
    const denial = await withRepo({ cwd: root, env: home.env }, async (repo) => {
      if (!hooksAreOn(repo)) return undefined;
      isGoverned = edits.size === 1;
      return checkIn(repo, proposedIn(root), event);
    }).catch(() => undefined);
    if (denial) return denial;
  }
  return isGoverned ? undefined : checkIn(home, proposedIn(home.root), event);
}
