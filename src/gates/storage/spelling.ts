// On macOS and Windows, two names that differ only by case or Unicode form would share one ref or exported file.
import { CheckpointError } from "../../errors.js";
import { unescapeRefName } from "../../git/ref-names.js";
import { listRefs } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { otherSpelling } from "../../os/names.js";
import { GATE_REFS } from "./ledger.js";

export function refuseOtherSpelling(kind: "gate" | "run", name: string, names: readonly string[]): void {
  const other = names.includes(name) ? undefined : otherSpelling(name, names);
  if (other === undefined) return;
  throw new CheckpointError(
    `${kind}-exists`,
    `${name} differs from ${kind} ${other} only by case or Unicode form, so some systems cannot keep them apart`,
    `spell it ${other} if you mean that one; otherwise pick another name`,
  );
}

export async function runNames(repo: Repo): Promise<string[]> {
  return [...(await listRefs(repo, GATE_REFS)).keys()].map((ref) =>
    unescapeRefName(ref.slice(GATE_REFS.length)),
  );
}
