import { CheckpointError } from "../../errors.js";
import { coverageOf } from "../../gates/content/coverage.js";
import { rulesAt, rulesFilesAt } from "../../gates/rules/committed-rules.js";
import { exitOf, type GateStatus, type Verdict } from "../../gates/status.js";
import { Exit } from "../../gates/storage/ledger.js";
import { allRuns, gatesOf, requireIntactRuns } from "../../gates/storage/runs.js";
import { pathsOf } from "../../os/paths.js";
import { signatureCheck } from "../../sync/approvers.js";
import { fetchGates } from "../../sync/fetch-gates.js";
import { fetchIfPartial } from "../../sync/partial.js";
import { some } from "../../text/words.js";
import { repositoryAction } from "../action.js";
import { flag, GATES_REMOTE, required, text } from "../fields.js";

/** For CI: applies the rules as of `revision` to what HEAD adds to it. A gate that was never opened is pending. */
export const checkAgainstBase = repositoryAction(
  {
    base: required(
      text("For CI: fetch the gates, and apply the rules as of this revision to what HEAD adds", {
        value: "revision",
      }),
    ),
    verify: flag("With --base: accept only decisions signed by the approvers listed there"),
    remote: GATES_REMOTE,
  },
  async (repo, input): Promise<Verdict> => {
    const revision = input.base;
    const base = await repo.objects.idOf(`${revision}^{commit}`);
    const [fork] = base ? await repo.git.lines(["merge-base", base, "HEAD"], { accept: [1] }) : [];
    if (!base || !fork)
      throw new CheckpointError(
        "unknown-base",
        `${revision} is not a commit that shares history with HEAD`,
        "fetch it, and in a shallow clone the history between them",
      );
    await fetchIfPartial(repo, [base, fork, "HEAD"], async (commit) =>
      (await rulesFilesAt(repo, commit)).map(({ name }) => name),
    );
    const rules = await rulesAt(repo, base);
    // Once merged, broken rules would fail every later check, that of their repair included.
    await rulesAt(repo);
    const problems: string[] = [];
    await fetchGates(repo, input).catch((error: unknown) => {
      if (!(error instanceof CheckpointError) || error.code !== "no-remote" || input.remote !== undefined)
        throw error;
    });
    const tree = await repo.objects.treeOf("HEAD");
    const changes = await repo.objects.diff(await repo.objects.treeOf(fork), tree);
    const counts =
      input.verify && rules.policy?.length
        ? await signatureCheck(repo, base, rules.trust?.approvers)
        : async (): Promise<boolean> => true;
    await requireIntactRuns(repo);
    const all = gatesOf(await allRuns(repo));
    const gates: GateStatus[] = [];
    for (const policy of rules.policy ?? []) {
      const coverage = await coverageOf(repo, policy, { changes, tree }, all, counts);
      gates.push(...coverage.gates);
      const paths = pathsOf(coverage.uncovered);
      if (paths.length > 0)
        problems.push(
          `No ${input.verify ? "signed " : ""}approval for ${policy.reason} covers ${some(paths)}; ask with \`git checkpoint gate open <name> --reason ${policy.reason} --artifact <path>\`${input.verify ? ", or sign an approval that is there with `git checkpoint approve <name> --sign`" : ""}`,
        );
    }
    return {
      exitCode: Math.max(problems.length > 0 ? Exit.pending : Exit.passed, ...gates.map(exitOf)),
      gates,
      problems,
    };
  },
);
