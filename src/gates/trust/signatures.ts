// Checks approvals against the team's allowed signers.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "../../git/repo.js";
import { devNull } from "../../os/null-device.js";
import { withTemporaryFolder } from "../../os/temporary.js";
import type { Gate } from "../storage/ledger.js";
import { eventsOf, runAt, type Found } from "../storage/runs.js";

/**
 * Whether two versions of a gate ask the same. Pins are compared whole, because a policy accepts either of a pin's
 * two ids.
 */
const isSameRequest = (a: Gate, b: Gate): boolean =>
  JSON.stringify([a.reason, a.round, a.pins]) === JSON.stringify([b.reason, b.round, b.pins]);

/** Gives `job` the settings under which git accepts the signatures of `signers`, and no others. */
function withSigners<T>(signers: Buffer, job: (config: string[]) => Promise<T>): Promise<T> {
  return withTemporaryFolder(async (folder) => {
    const file = join(folder, "allowed_signers");
    const list = signers
      .toString()
      .replace(/^\ufeff/, "")
      .replaceAll("\r\n", "\n");
    writeFileSync(file, list);
    const config = [
      `gpg.ssh.allowedSignersFile=${file}`,
      "gpg.minTrustLevel=fully",
      `gpg.openpgp.program=${devNull}`,
      `gpg.x509.program=${devNull}`,
    ];
    return job(config);
  });
}

/**
 * Whether one of `signers` approved this round of the gate. What was approved is read from the signed commit's
 * own tree, because anyone can write the commits that follow it.
 */
export function hasSignedApproval(repo: Repo, found: Found, signers: Buffer): Promise<boolean> {
  return withSigners(signers, async (config) => {
    for (const { commit } of (await eventsOf(repo, found)).filter(({ kind }) => kind === "approve")) {
      const signed = (await runAt(repo, commit.oid))?.gates.find(({ name }) => name === found.gate.name);
      // A merge keeps only one of two concurrent approvals, but a signature on either will do.
      if (signed?.phase !== "Approved" || !isSameRequest(signed, found.gate)) continue;
      if (await repo.git.succeeds(["verify-commit", commit.oid], { config, accept: [1, 128] })) return true;
    }
    return false;
  });
}

export interface Signature {
  /** Whom git verified it to be by. Null if it could not. */
  signer: string | null;
}

/** Null for a commit that is not signed. Without `signers`, the user's own settings say whose keys are known. */
export async function signatureOf(
  repo: Repo,
  commit: string,
  signers: Buffer | undefined,
): Promise<Signature | null> {
  const [headers] = (await repo.objects.content(commit)).toString().split("\n\n");
  if (!/^gpgsig(-sha256)? /m.test(headers!)) return null;
  const verify = async (config: string[]): Promise<Signature> => {
    const args = ["log -n1 --no-show-signature --format=%G?%GS", commit, "--"];
    const [line = ""] = await repo.git.lines(args, { config, accept: [128] });
    return { signer: line.startsWith("G") ? line.slice(1) : null };
  };
  return signers ? withSigners(signers, verify) : verify([]);
}
