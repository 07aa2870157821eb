// A policy asks for an approval of each changed file's exact content, in any run. This finds which
// changed files have one. Git hooks and CI share it.
import type { Repo } from "../../git/repo.js";
import type { TreeChange } from "../../git/trees.js";
import { remembered } from "../../text/maps.js";
import { policyMatcher } from "../rules/path-patterns.js";
import type { Policy } from "../rules/rules.js";
import { statusOf, type GateStatus } from "../status.js";
import type { Pin } from "../storage/ledger.js";
import type { Found } from "../storage/runs.js";
import { pinHolds } from "./pins.js";

export interface Coverage {
  /** The gates that apply to the changed files, approved or not. */
  gates: GateStatus[];
  /** The changed files that the policy matches and no gate applies to. */
  uncovered: TreeChange[];
}

/** What is about to be committed, pushed or merged: its changes, and a tree in which to look up unchanged files. */
export interface Proposal {
  changes: readonly TreeChange[];
  tree: string;
}

/** The caller's own test of an approval for one changed file, such as that it is signed. */
export type ApprovalTest = (approval: Found, change: TreeChange, pin: Pin) => Promise<boolean>;

export async function coverageOf(
  repo: Repo,
  policy: Policy,
  { changes, tree }: Proposal,
  all: readonly Found[],
  counts: ApprovalTest,
): Promise<Coverage> {
  const matches = policyMatcher(policy);
  const byPath = new Map<string | undefined, { found: Found; pin: Pin }[]>();
  const asked = all.filter(({ gate }) => gate.reason === policy.reason && gate.phase !== "Withdrawn");
  for (const found of asked) {
    for (const pin of found.gate.pins) {
      remembered(byPath, pin.path, () => []).push({ found, pin });
    }
  }
  const current = new Map(changes.map(({ path, after }) => [path, after?.oid]));
  const isWhole = async ({ gate }: Found): Promise<boolean> => {
    for (const pin of gate.pins) {
      if (pin.path === undefined) continue;
      if (!current.has(pin.path)) current.set(pin.path, (await repo.objects.fileAt(tree, pin.path))?.oid);
      if (!pinHolds(pin, current.get(pin.path))) return false;
    }
    return true;
  };
  const wholeness = new Map<Found, boolean>();
  const applicable = new Set<Found>();
  const uncovered: TreeChange[] = [];
  for (const change of changes.filter(({ path }) => matches(path))) {
    const same = (byPath.get(change.path) ?? []).filter(({ pin }) => pinHolds(pin, change.after?.oid));
    const approvals: Found[] = [];
    for (const { found, pin } of same)
      if (found.gate.phase === "Approved" && (await counts(found, change, pin))) approvals.push(found);
    // A gate that is not approved applies only while all of its files are as it pinned them.
    const whole: Found[] = [];
    for (const { found } of same.filter(({ found }) => found.gate.phase !== "Approved")) {
      if (!wholeness.has(found)) wholeness.set(found, await isWhole(found));
      if (wholeness.get(found)) whole.push(found);
    }
    const gate = whole.find((found) => found.gate.phase === "Rejected") ?? approvals[0] ?? whole[0];
    if (gate) applicable.add(gate);
    else uncovered.push(change);
  }
  return {
    gates: await Promise.all([...applicable].map((found) => statusOf(repo, found, false))),
    uncovered,
  };
}
