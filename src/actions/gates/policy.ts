// A policy asks for an approval of each changed file's exact content, in any run. Hooks and CI share this.
import { CheckpointError } from "../../errors.js";
import { RULES_FILE, rulesAt } from "../../gates/committed-rules.js";
import { Exit } from "../../gates/ledger.js";
import { pinHolds } from "../../gates/pins.js";
import { policyMatcher, tidyPath, type Policy } from "../../gates/rules.js";
import { allRuns, gatesOf, type Found } from "../../gates/runs.js";
import { hasSignedApproval } from "../../gates/signatures.js";
import { showsContent } from "../../gates/stand-ins.js";
import type { Repo } from "../../git/repo.js";
import { diffTrees, fileAt, type TreeChange } from "../../git/trees.js";
import { treeOfCommit } from "../../snapshots/state.js";
import { some } from "../../text/words.js";
import { inRepo, type Options } from "../context.js";
import { fetchGates, type Verdict } from "./check.js";
import { fetchIfPartial } from "./partial-clone.js";
import { exitOf, statusOf, type GateStatus } from "./view.js";

export interface Coverage {
  /** The gates that speak for the files, approving or not. */
  gates: GateStatus[];
  /** The files that no gate speaks for. */
  uncovered: TreeChange[];
}

/** Changes, and a tree that holds every file that they leave alone. */
export interface Proposal {
  changes: readonly TreeChange[];
  tree: string;
}

/** Whether an approval that pins a changed file is good for it. */
type Counts = (approval: Found, change: TreeChange) => Promise<boolean>;

export async function coverageOf(
  repo: Repo,
  policy: Policy,
  { changes, tree }: Proposal,
  all: readonly Found[],
  counts: Counts,
): Promise<Coverage> {
  const matches = policyMatcher(policy);
  const byPath = new Map<string | undefined, Found[]>();
  for (const found of all.filter(({ gate }) => gate.reason === policy.reason))
    for (const { path } of found.gate.pins) byPath.set(path, [...(byPath.get(path) ?? []), found]);
  const current = new Map(changes.map(({ path, after }) => [path, after?.oid]));
  const isWhole = async ({ gate }: Found): Promise<boolean> => {
    for (const pin of gate.pins) {
      if (pin.path === undefined) continue;
      if (!current.has(pin.path)) current.set(pin.path, (await fileAt(repo.objects, tree, pin.path))?.oid);
      if (!pinHolds(pin, current.get(pin.path))) return false;
    }
    return true;
  };
  const speaking = new Set<Found>();
  const uncovered: TreeChange[] = [];
  for (const change of changes.filter(({ path }) => matches(path))) {
    const same = (byPath.get(change.path) ?? []).filter(({ gate }) =>
      gate.pins.some((pin) => pin.path === change.path && pinHolds(pin, change.after?.oid)),
    );
    const approvals: Found[] = [];
    for (const found of same)
      if (found.gate.phase === "Approved" && (await counts(found, change))) approvals.push(found);
    // A verdict on several files says nothing against one of them once another has changed.
    const whole: Found[] = [];
    for (const found of same)
      if (found.gate.phase !== "Approved" && (await isWhole(found))) whole.push(found);
    const gate = whole.find((found) => found.gate.phase === "Rejected") ?? approvals[0] ?? whole[0];
    if (gate) speaking.add(gate);
    else uncovered.push(change);
  }
  return { gates: await Promise.all([...speaking].map((found) => statusOf(repo, found, false))), uncovered };
}

export interface BaseOptions extends Options {
  remote?: string | undefined;
  /** Accepts only decisions signed by the approvers listed at the base. */
  verify?: boolean | undefined;
}

async function signatureCheck(repo: Repo, base: string, file: string | undefined): Promise<Counts> {
  if (file !== undefined) await fetchIfPartial(repo, [base], tidyPath(file));
  const signers = file === undefined ? undefined : await repo.objects.read(`${base}:${tidyPath(file)}`);
  if (signers?.type !== "blob") {
    const message =
      file === undefined
        ? `${RULES_FILE} at the base names no trust.approvers`
        : `the base has no file ${file}`;
    throw new CheckpointError(
      "no-approvers",
      message,
      "commit an allowed_signers file to the base branch, and name it in trust.approvers",
    );
  }
  const checked = new Map<Found, Promise<boolean>>();
  return async (approval, { path, after }) => {
    if (!checked.has(approval)) checked.set(approval, hasSignedApproval(repo, approval, signers.content));
    if (!(await checked.get(approval))) return false;
    const pin = approval.gate.pins.find((own) => own.path === path)!;
    if (await showsContent(repo, pin, after?.oid)) return true;
    repo.warn(
      `gate ${approval.gate.name} showed ${path} before a filter changed it; ask again with the file as it was committed`,
    );
    return false;
  };
}

/** For CI: applies the rules as of `revision` to what HEAD adds to it. A gate that was never opened is pending. */
export function checkAgainstBase(revision: string, options: BaseOptions = {}): Promise<Verdict> {
  return inRepo(options, async (repo) => {
    const base = (await repo.objects.commit(`${revision}^{commit}`))?.oid;
    const [fork] = base ? await repo.git.lines(["merge-base", base, "HEAD"], { accept: [1] }) : [];
    if (!base || !fork)
      throw new CheckpointError(
        "unknown-base",
        `${revision} is not a commit that shares history with HEAD`,
        "fetch it, and in a shallow clone the history between them",
      );
    await fetchIfPartial(repo, [base, fork, "HEAD"], RULES_FILE);
    const rules = await rulesAt(repo, base);
    // Once merged, broken rules would fail every later check, that of their repair included.
    await rulesAt(repo);
    const problems: string[] = [];
    await fetchGates(repo, options).catch((error: unknown) => {
      if (!(error instanceof CheckpointError) || error.code !== "no-remote" || options.remote !== undefined)
        throw error;
    });
    const tree = await treeOfCommit(repo, "HEAD");
    const changes = await diffTrees(repo.objects, await treeOfCommit(repo, fork), tree);
    const counts =
      options.verify && rules.policy?.length
        ? await signatureCheck(repo, base, rules.trust?.approvers)
        : async (): Promise<boolean> => true;
    const all = gatesOf(await allRuns(repo));
    const gates: GateStatus[] = [];
    for (const policy of rules.policy ?? []) {
      const coverage = await coverageOf(repo, policy, { changes, tree }, all, counts);
      gates.push(...coverage.gates);
      const paths = coverage.uncovered.map(({ path }) => path);
      if (paths.length > 0)
        problems.push(
          `No ${options.verify ? "signed " : ""}approval for ${policy.reason} covers ${some(paths)}; ask with \`git checkpoint gate open <name> --reason ${policy.reason} --artifact <path>\``,
        );
    }
    return {
      exitCode: Math.max(problems.length > 0 ? Exit.pending : Exit.passed, ...gates.map(exitOf)),
      gates,
      problems,
    };
  });
}
