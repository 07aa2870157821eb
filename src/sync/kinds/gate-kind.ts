// How a run's ref is checked and merged. Of two concurrent decisions, the stricter one stands.
import { MAX_ARTIFACT_BYTES } from "../../gates/content/pins.js";
import { areConflictingRequests, GATE_REFS, gateRef, NAME } from "../../gates/storage/ledger.js";
import { mergeRuns } from "../../gates/storage/merge.js";
import { refuseOtherSpelling, runAt, runNames } from "../../gates/storage/runs.js";
import { checkRun } from "../../gates/storage/store.js";
import { Mode } from "../../git/objects.js";
import { inspectTree, refusal, type TreeRules } from "../inspect.js";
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
    if (!known) refuseOtherSpelling("run", run.run, await runNames(repo));
    await inspectTree(repo, run.commit!.tree, known?.commit!.tree, RUN);
    await checkRun(repo, run, known);
  },
  async merge(writer, ours, theirs) {
    return mergeRuns(writer, (await runAt(writer.repo, ours))!, (await runAt(writer.repo, theirs))!);
  },
  async settle({ repo }, { ref, ours, theirs }) {
    if (ours === undefined || ours === theirs) return;
    const [before, now] = await Promise.all([runAt(repo, ours), runAt(repo, ref)]);
    const earlier = new Map(before!.gates.map((gate) => [gate.name, gate]));
    for (const { name } of now!.gates.filter((gate) =>
      areConflictingRequests(gate, earlier.get(gate.name) ?? gate),
    ))
      repo.warn(
        `gate ${now!.run}/${name} is now another clone's, about other content; ask for yours under another name`,
      );
  },
  conflicts: async () => [],
};
