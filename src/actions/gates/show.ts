// `gate show` and `gate export`.
import { resolve } from "node:path";
import { CheckpointError } from "../../errors.js";
import { phaseAt, type Pin } from "../../gates/ledger.js";
import { toYaml, withPhase, type Checkpoint } from "../../gates/objects.js";
import { addedFiles, changedPins } from "../../gates/pins.js";
import { allRuns, eventsOf, resolveGate, runAt, type Found } from "../../gates/runs.js";
import { readCheckpoint } from "../../gates/store.js";
import { readIfPresent, replaceFile } from "../../git/files.js";
import { Mode, type Entry } from "../../git/objects.js";
import { escapesWorktree } from "../../git/paths.js";
import type { Repo } from "../../git/repo.js";
import { listTree } from "../../git/trees.js";
import { renderPatch } from "../../snapshots/patch.js";
import { conversationOf, inRepo, type Options } from "../context.js";
import { screened } from "./comments.js";
import { statusOf, type GateStatus } from "./view.js";

export interface ShownArtifact {
  name: string;
  path: string | null;
  /** `missing`: named, but not held. `absent`: the file did not exist. `changed`: the file here differs from the pinned one. */
  state: "pinned" | "changed" | "absent" | "missing";
  content: Buffer | null;
}

export interface GateDetails {
  status: GateStatus;
  object: Checkpoint;
  round: number;
  artifacts: ShownArtifact[];
  /** Files that have appeared in a pinned folder. The gate does not cover them. */
  added: string[];
  /** What changed in the artifacts since the round before. */
  sinceLastRound: string | null;
  history: { kind: string; round: number; by: string; time: string; comment: string; commit: string }[];
}

async function currentObject(repo: Repo, found: Found): Promise<Checkpoint> {
  return withPhase(await readCheckpoint(repo, found), phaseAt(found.gate, Date.now()));
}

/** A Checkpoint that came as Approved leaves as it came, until it is decided or reopened here. */
async function exportedObject(repo: Repo, found: Found): Promise<object> {
  const { phase, importedStatus } = found.gate;
  const object = await currentObject(repo, found);
  return phase === "Pending" && importedStatus ? { ...object, status: importedStatus } : object;
}

function patchBetween(repo: Repo, earlier: readonly Pin[], later: readonly Pin[]): Promise<Buffer> {
  const entries = (pins: readonly Pin[]): Map<string, Entry> =>
    new Map(
      pins.flatMap(({ name, path, blob }) =>
        blob
          ? [
              [
                path === undefined || escapesWorktree(path) ? name : path,
                { mode: Mode.file, oid: blob },
              ] as const,
            ]
          : [],
      ),
    );
  const [before, after] = [entries(earlier), entries(later)];
  return renderPatch(
    repo,
    [...new Set([...before.keys(), ...after.keys()])].map((path) => ({
      path,
      before: before.get(path),
      after: after.get(path),
    })),
  );
}

export interface ShowOptions extends Options {
  /** Default: an agent if the environment names a conversation. */
  reader?: "agent" | "person" | undefined;
}

export function showGate(name: string, options: ShowOptions = {}): Promise<GateDetails> {
  return inRepo(options, async (repo) => {
    const found = await resolveGate(repo, name);
    const { gate } = found;
    const forAgent = options.reader
      ? options.reader === "agent"
      : conversationOf(repo, options) !== undefined;
    // The sender can push an approval of their own, so not even that opens it. `restore` knows whose counts.
    const withheld = forAgent && gate.trigger === "trust";
    if (withheld)
      repo.warn("this gate holds a stranger's notes; a person has to read them, in a terminal of their own");
    const [changed, events] = await Promise.all([changedPins(repo, gate.pins), eventsOf(repo, found)]);
    const added = (await addedFiles(repo, [gate])).get(gate) ?? [];
    const lastRound = events.find(({ round }) => round === gate.round - 1);
    const earlier =
      lastRound && (await runAt(repo, lastRound.commit.oid))?.gates.find((own) => own.name === gate.name);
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
    });
    return {
      status: await statusOf(repo, found, changed.size > 0 || added.length > 0),
      object: await currentObject(repo, found),
      round: gate.round,
      artifacts: await Promise.all(gate.pins.map(describe)),
      added,
      sinceLastRound:
        earlier && !withheld ? (await patchBetween(repo, earlier.pins, gate.pins)).toString() : null,
      history: await Promise.all(
        events.map(async ({ kind, round, comment, commit }) => ({
          kind,
          round,
          by: commit.author,
          time: new Date(commit.time * 1000).toISOString(),
          comment: forAgent ? await screened(repo, { by: commit.author, comment }) : comment,
          commit: commit.oid,
        })),
      ),
    };
  });
}

/** Writes every run's objects and pinned content below a folder. It overwrites nothing that differs. */
export function exportGates(
  folder: string,
  options: Options = {},
): Promise<{ folder: string; files: string[] }> {
  return inRepo(options, async (repo) => {
    const target = resolve(repo.cwd, folder);
    const files = new Map<string, Buffer>();
    for (const run of await allRuns(repo)) {
      for (const [path, { oid }] of await listTree(repo.objects, run.commit!.tree)) {
        if (/^(run\.yaml$|artifacts\/|content\/)/.test(path))
          files.set(`${run.run}/${path}`, await repo.objects.content(oid));
      }
      for (const gate of run.gates)
        files.set(
          `${run.run}/checkpoints/${gate.name}.yaml`,
          Buffer.from(toYaml(await exportedObject(repo, { run, gate }))),
        );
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
  });
}
