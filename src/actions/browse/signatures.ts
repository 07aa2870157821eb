import { posix } from "node:path";
import { rulesAt } from "../../gates/rules/committed-rules.js";
import { signatureOf, type Signature } from "../../gates/trust/signatures.js";
import { action } from "../action.js";
import { required, texts } from "../fields.js";

export interface GateSignatures {
  /** The file of allowed signers, if the project's rules ask for signed approvals. */
  approvers: string | null;
  /** By commit. */
  signatures: Record<string, Signature | null>;
}

/** Verifies a gate's events against the approvers that HEAD's rules name. */
export const gateSignatures = action(
  { commits: required(texts("Those of its events")) },
  async (repo, input): Promise<GateSignatures> => {
    const rules = await rulesAt(repo).catch((error: Error) => void repo.warn(error.message));
    const approvers = rules?.trust?.approvers ?? null;
    const file =
      approvers === null ? undefined : await repo.objects.read(`HEAD:${posix.normalize(approvers)}`);
    const signers = approvers === null ? undefined : file?.type === "blob" ? file.content : Buffer.alloc(0);
    const signatures: GateSignatures["signatures"] = {};
    for (const commit of input.commits) signatures[commit] = await signatureOf(repo, commit, signers);
    return { approvers, signatures };
  },
);
