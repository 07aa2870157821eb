// `gate show` and `gate export`.
import { resolve } from "node:path";
import { CheckpointError } from "../../errors.js";
import { isUnreadableCall } from "../../gates/calls/held-calls.js";
import { heldDiff } from "../../gates/content/held-diff.js";
import { addedFiles, changedPins } from "../../gates/content/pins.js";
import {
  currentObject,
  exportedObject,
  patchBetween,
  shownCall,
  type GateDetails,
  type ShownArtifact,
} from "../../gates/details.js";
import { statusesOf } from "../../gates/status.js";
import { phaseAt, type Pin } from "../../gates/storage/ledger.js";
import { contentPath, toYaml } from "../../gates/storage/objects.js";
import {
  artifactObject,
  artifactPath,
  hasArtifactObject,
  runObject,
} from "../../gates/storage/run-objects.js";
import { allRuns, eventsOf, resolveGate, runAt } from "../../gates/storage/runs.js";
import { screened } from "../../gates/trust/comments.js";
import { readIfPresent, replaceFile } from "../../os/files.js";
import { compareText, escapesWorktree } from "../../os/paths.js";
import { action } from "../action.js";
import { argument, GATE, internal, required } from "../fields.js";

export const showGate = action(
  {
    gate: GATE,
    reader: internal<"agent" | "person">("Default: an agent, if the call comes from a conversation"),
  },
  async (repo, input): Promise<GateDetails> => {
    const found = await resolveGate(repo, input.gate);
    const { gate } = found;
    const forAgent = input.reader ? input.reader === "agent" : input.conversation !== undefined;
    // The sender can push an approval of their own, so not even that opens it. `restore` knows whose counts.
    const withheld = forAgent && gate.trigger === "trust";
    if (withheld)
      repo.warn("this gate holds a stranger's notes; a person has to read them, in a terminal of their own");
    const [changed, events] = await Promise.all([changedPins(repo, gate.pins), eventsOf(repo, found)]);
    const added = (await addedFiles(repo, [gate])).get(gate) ?? [];
    const lastRound = events.find(({ round }) => round === gate.round - 1);
    const earlier =
      lastRound && (await runAt(repo, lastRound.commit.oid))?.gates.find((own) => own.name === gate.name);
    const held = withheld ? undefined : await heldDiff(repo, gate);
    const describe = async (pin: Pin): Promise<ShownArtifact> => ({
      name: pin.name,
      path: pin.path ?? null,
      state: !pin.blob
        ? pin.path === undefined
          ? "missing"
          : "absent"
        : changed.has(pin)
          ? "changed"
          : "pinned",
      content: pin.blob && !withheld ? await repo.objects.content(pin.blob) : null,
      isInDiff: held?.covers.has(pin.name) ?? false,
    });
    const artifacts = await Promise.all(gate.pins.map(describe));
    const call = await shownCall(repo, gate, forAgent);
    const { name = "", decision } =
      found.run.gates
        .filter(
          ({ phase, subject, openedAt }) =>
            phase === "Rejected" && subject && subject === gate.subject && openedAt < gate.openedAt,
        )
        .sort((a, b) => compareText(a.openedAt, b.openedAt))
        .at(-1) ?? {};
    return {
      status: (await statusesOf(repo, [found]))[0]!,
      object: await currentObject(repo, found),
      round: gate.round,
      artifacts: call?.artifacts ?? artifacts,
      added,
      isUnreadable: isUnreadableCall(repo, gate),
      rejectedBefore: decision
        ? { name, by: decision.by, comment: forAgent ? await screened(repo, decision) : decision.comment }
        : null,
      diff: call?.diff ?? (held?.patch || null),
      sinceLastRound:
        earlier && !withheld ? (await patchBetween(repo, earlier.pins, gate.pins)).toString() : null,
      history: await Promise.all(
        events.map(async ({ kind, round, comment, commit }) => ({
          kind,
          round,
          by: commit.author,
          ...(kind === "request" &&
            round === gate.round &&
            gate.asked?.byAgent && { byAgent: true as const }),
          time: new Date(commit.time * 1000).toISOString(),
          comment: forAgent ? await screened(repo, { by: commit.author, comment }) : comment,
          commit: commit.oid,
        })),
      ),
    };
  },
);

/** Writes every run's objects and pinned content below a folder. It overwrites nothing that differs. */
export const exportGates = action(
  { folder: required(argument("dir", "Where to write")) },
  async (repo, input): Promise<{ folder: string; files: string[] }> => {
    const target = resolve(repo.cwd, input.folder);
    const files = new Map<string, Buffer>();
    for (const run of await allRuns(repo)) {
      const put = (path: string, object: object): unknown =>
        files.set(`${run.run}/${path}`, Buffer.from(toYaml(object)));
      // The objects are built anew, because the stored ones know nothing of expiry, and may have an earlier layout.
      const gates = run.gates.map((gate) => ({ ...gate, phase: phaseAt(gate, Date.now()) }));
      put("run.yaml", runObject({ ...run, gates }));
      for (const gate of run.gates)
        put(`checkpoints/${gate.name}.yaml`, await exportedObject(repo, { run, gate }));
      for (const gate of gates) {
        for (const pin of gate.pins.filter(hasArtifactObject)) {
          put(artifactPath(gate, pin), artifactObject(run.run, gate, pin));
          if (pin.blob)
            files.set(`${run.run}/${contentPath(gate, pin)}`, await repo.objects.content(pin.blob));
        }
      }
    }
    const clash = [...files].find(
      ([path, bytes]) => escapesWorktree(path) || readIfPresent(`${target}/${path}`)?.equals(bytes) === false,
    );
    if (clash)
      throw new CheckpointError(
        "file-exists",
        `${target}/${clash[0]} is there already, with other content`,
        "export to an empty folder",
      );
    for (const [path, bytes] of files) replaceFile(`${target}/${path}`, bytes);
    return { folder: target, files: [...files.keys()].sort() };
  },
);
