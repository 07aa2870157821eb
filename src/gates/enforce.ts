// What the pre-commit, pre-merge-commit and pre-push hooks enforce. They block only where a policy says so.
import { resolve } from "node:path";
import { CheckpointError } from "../errors.js";
import { userIdentity } from "../git/identity.js";
import type { Commit } from "../git/objects.js";
import { remotesOf } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import type { TreeChange } from "../git/trees.js";
import { pathsOf } from "../os/paths.js";
import { parseRawDiff } from "../snapshots/capture/user-index.js";
import { some } from "../text/words.js";
import { coverageOf, type Proposal } from "./content/coverage.js";
import { submitCommitted } from "./content/pinned-blobs.js";
import { DEFAULT_PLACE, placeOf, type PlaceOptions } from "./place.js";
import { announce, ensureGate, withGate } from "./request.js";
import { isRulesFile, pushedRulesFiles, readRules, rulesAt, rulesFilesAt } from "./rules/committed-rules.js";
import { policyMatcher } from "./rules/path-patterns.js";
import type { Policy, Rules } from "./rules/rules.js";
import { DEFAULT, exitOf, statusOf, type GateStatus, type Verdict } from "./status.js";
import { Exit, toName, type Gate } from "./storage/ledger.js";
import { allRuns, gatesOf, requireIntactRuns, type Found } from "./storage/runs.js";
import { withdrawRequest } from "./storage/store.js";

/**
 * The changes about to be committed. `git commit -a` stages them in an index of its own, which it names in the
 * environment.
 */
export async function stagedChanges(repo: Repo): Promise<TreeChange[]> {
  const index = repo.env.GIT_INDEX_FILE;
  const args = [
    "diff-index --cached --raw -z --no-renames --ita-invisible-in-index --ignore-submodules=none HEAD --",
  ];
  const { stdout } = await repo.git.run(args, { env: { GIT_INDEX_FILE: index && resolve(repo.cwd, index) } });
  return parseRawDiff(stdout).map(({ path, before, after }) => ({
    path,
    before: before.mode ? before : undefined,
    after: after.mode ? after : undefined,
  }));
}

/** The latest published commits that a new branch is built on: several, if it has merged any. */
async function startingPoints(repo: Repo, tip: string): Promise<(string | null)[]> {
  const outgoing = await repo.git.lines(["rev-list --boundary", tip, "--not", "--remotes", "--"]);
  const published = outgoing.filter((line) => line.startsWith("-")).map((line) => line.slice(1));
  if (published.length > 1) return repo.git.lines(["merge-base --independent", ...published]);
  return outgoing.length === 0 ? [] : [published[0] ?? null];
}

/** A ref that is being pushed: its value here and on the remote. */
export interface RefUpdate {
  local: string;
  remote: string;
}

export type PolicyCheck = [policies: Policy[], proposal: Proposal];

const policiesOn = (on: Policy["on"], { policy = [] }: Rules): Policy[] =>
  policy.filter((rule) => rule.on === on);

/** The files that a push changes, compared with what the remote already has of the branch. */
async function pushedChanges(repo: Repo, tip: Commit, remote: string): Promise<TreeChange[]> {
  const bases = (await repo.objects.commit(remote)) ? [remote] : await startingPoints(repo, tip.oid);
  const [changes = [], ...others] = await Promise.all(
    bases.map(async (base) => repo.objects.diff(await repo.objects.treeOf(base), tip.tree)),
  );
  const differing = others.map((other) => new Set(pathsOf(other)));
  return changes.filter(({ path }) => differing.every((paths) => paths.has(path)));
}

/**
 * Pairs each pushed ref's changes with the policies to apply: its own and those `here`, so that checking out
 * another branch does not switch them off.
 */
export async function checksForPush(
  repo: Repo,
  updates: readonly RefUpdate[],
  here: readonly Policy[],
): Promise<PolicyCheck[]> {
  const checks: PolicyCheck[] = [];
  for (const { local, remote } of updates) {
    const tip = await repo.objects.commit(`${local}^{commit}`);
    if (!tip) continue;
    // Invalid rules in the pushed commit are ignored: in an old tag they could never be fixed.
    const own = await readRules(repo, await pushedRulesFiles(repo, tip.oid)).catch((error: unknown) => {
      if (error instanceof CheckpointError && error.code === "bad-rules") return {};
      throw error;
    });
    const byText = new Map([...here, ...policiesOn("push", own)].map((rule) => [JSON.stringify(rule), rule]));
    const policies = [...byText.values()];
    if (policies.length > 0)
      checks.push([policies, { changes: await pushedChanges(repo, tip, remote), tree: tip.tree }]);
  }
  return checks;
}

async function openFor(
  repo: Repo,
  policy: Policy,
  changes: readonly TreeChange[],
  options: PlaceOptions,
): Promise<GateStatus> {
  const { run, stage = DEFAULT } = await placeOf(repo, options).catch(() => DEFAULT_PLACE);
  const submissions = await submitCommitted(repo, changes);
  const { reason } = policy;
  const found = await ensureGate(repo, {
    run,
    stage,
    reason,
    name: toName(reason),
    trigger: `policy ${reason}`,
    submissions,
    keepsApprovals: true,
    conversation: options.conversation,
  });
  if (policy.on === "commit") await withdrawSuperseded(repo, found);
  return statusOf(repo, found, false);
}

/** Withdraws the same user's requests for earlier content of these files on this branch, which nobody will commit now. */
async function withdrawSuperseded(repo: Repo, { run, gate: latest }: Found): Promise<void> {
  const paths = new Set(latest.pins.map(({ path }) => path));
  const isSuperseded = ({ name, phase, trigger, asked, pins }: Gate): boolean =>
    name !== latest.name &&
    phase === "Pending" &&
    trigger === latest.trigger &&
    asked?.by === latest.asked?.by &&
    asked?.branch === latest.asked?.branch &&
    pins.every(({ path }) => paths.has(path));
  for (const gate of run.gates.filter(isSuperseded)) {
    const withdrawn = await withGate(repo, { run, gate }, async (now) =>
      isSuperseded(now.gate)
        ? withdrawRequest(repo, now, userIdentity(repo), `Superseded by ${latest.name}`)
        : undefined,
    );
    if (withdrawn) await announce(repo, "resolved", withdrawn);
  }
}

/** The rules for a commit. Throws if they are invalid once it is made, so only a commit that mends invalid rules passes. */
async function rulesForCommit(repo: Repo, changes: readonly TreeChange[]): Promise<Rules> {
  const edits = changes.filter(({ path }) => isRulesFile(path));
  if (edits.length === 0) return rulesAt(repo);
  const kept = (await rulesFilesAt(repo)).filter(({ name }) => !edits.some(({ path }) => path === name));
  const staged = edits.flatMap(({ path, after }) => (after ? { name: path, oid: after.oid } : []));
  const next = await readRules(repo, [...kept, ...staged]);
  return rulesAt(repo).catch(() => next);
}

async function checksForCommit(repo: Repo): Promise<PolicyCheck[]> {
  const changes = await stagedChanges(repo);
  const policies = policiesOn("commit", await rulesForCommit(repo, changes));
  return policies.length === 0 ? [] : [[policies, { changes, tree: await repo.objects.treeOf("HEAD") }]];
}

/** Opens a gate for what no approval covers. */
export async function applyPolicies(
  repo: Repo,
  checks: readonly PolicyCheck[],
  options: PlaceOptions,
): Promise<Verdict> {
  const gates = new Map<string, GateStatus>();
  const problems = new Set<string>();
  for (const [policies, proposal] of checks) {
    for (const policy of policies) {
      const matches = policyMatcher(policy);
      if (!proposal.changes.some(({ path }) => matches(path))) continue;
      await requireIntactRuns(repo);
      const all = gatesOf(await allRuns(repo));
      const { gates: speaking, uncovered } = await coverageOf(repo, policy, proposal, all, async () => true);
      if (uncovered.length > 0) {
        speaking.push(await openFor(repo, policy, uncovered, options));
        const pull =
          (await remotesOf(repo)).length > 0
            ? "; `git checkpoint pull` fetches approvals from other clones"
            : "";
        problems.add(`No approval for ${policy.reason} covers ${some(pathsOf(uncovered))}${pull}`);
      }
      for (const gate of speaking.filter((own) => exitOf(own) !== Exit.passed))
        gates.set(`${gate.run}/${gate.name}`, gate);
    }
  }
  return {
    exitCode: Math.max(problems.size > 0 ? Exit.pending : Exit.passed, ...[...gates.values()].map(exitOf)),
    gates: [...gates.values()],
    problems: [...problems],
  };
}

/** Throws if the policies cannot be applied, so call it within `holdIfUnchecked`. */
export async function enforcePolicies(
  repo: Repo,
  on: Policy["on"],
  updates: readonly RefUpdate[],
  options: PlaceOptions,
): Promise<Verdict> {
  const checks =
    on === "commit"
      ? checksForCommit(repo)
      : checksForPush(repo, updates, policiesOn(on, await rulesAt(repo)));
  return applyPolicies(repo, await checks, options);
}
