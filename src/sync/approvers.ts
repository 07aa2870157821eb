// Makes the test that accepts only approvals signed by someone in the base branch's `trust.approvers`.
import { CheckpointError } from "../errors.js";
import { RULES_FILE } from "../gates/rules/committed-rules.js";
import type { ApprovalTest } from "../gates/content/coverage.js";
import { matchesReviewedContent } from "../gates/content/pinned-blobs.js";
import { tidyPath } from "../gates/rules/rules.js";
import type { Found } from "../gates/storage/runs.js";
import { hasSignedApproval } from "../gates/trust/signatures.js";
import type { Repo } from "../git/repo.js";
import { fetchIfPartial } from "./partial.js";

export async function signatureCheck(
  repo: Repo,
  base: string,
  file: string | undefined,
): Promise<ApprovalTest> {
  if (file !== undefined) await fetchIfPartial(repo, [base], () => [tidyPath(file)]);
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
  return async (approval, { path, after }, pin) => {
    if (!checked.has(approval)) checked.set(approval, hasSignedApproval(repo, approval, signers.content));
    if (!(await checked.get(approval))) return false;
    if (await matchesReviewedContent(repo, pin, after?.oid)) return true;
    repo.warn(
      `gate ${approval.gate.name} showed ${path} before a filter changed it; ask again with the file as it was committed`,
    );
    return false;
  };
}
