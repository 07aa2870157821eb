// How a run's ref is checked and merged. Of two concurrent decisions, the stricter one stands.
import { GATE_REFS, gateRef, NAME } from "../../gates/ledger.js";
import { MAX_ARTIFACT_BYTES } from "../../gates/pins.js";
import { runAt } from "../../gates/runs.js";
import { checkRun, mergeRuns } from "../../gates/store.js";
import { Mode } from "../../git/objects.js";
import { inspectTree, refusal, type TreeRules } from "../../sync/inspect.js";
import type { RefKind } from "./kind.js";

const RUN: TreeRules = {
  maxEntries: 200_000,
  files: {
    maxBytes: 2 ** 30,
    objection: (_, { mode }, size) =>
      mode !== Mode.file ? "is not a plain file" : size > MAX_ARTIFACT_BYTES ? "is too large" : undefined,
  },
};

export const GATE_KIND: RefKind = {
  namespace: GATE_REFS,
  async check(repo, { ref, theirs, ours }) {
    const [run, known] = await Promise.all([
      runAt(repo, theirs),
      ours === undefined ? undefined : runAt(repo, ours),
    ]);
    if (!run || !NAME.test(run.run) || gateRef(run.run) !== ref)
      throw refusal("not-a-run", "it does not hold the gates of that run");
    await inspectTree(repo, run.commit!.tree, known?.commit!.tree, RUN);
    await checkRun(repo, run, known);
  },
  async merge(writer, ours, theirs) {
    return mergeRuns(writer, (await runAt(writer.repo, ours))!, (await runAt(writer.repo, theirs))!);
  },
  conflicts: async () => [],
};
