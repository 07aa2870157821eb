// Reads runs and finds gates. It loads no YAML.
import { CheckpointError } from "../../errors.js";
import type { Commit } from "../../git/objects.js";
import { unescapeRefName } from "../../git/ref-names.js";
import { listRefs } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { hasKnownFormat, parseMessage } from "../../git/trailers.js";
import { otherSpelling } from "../../os/names.js";
import { some } from "../../text/words.js";
import {
  GATE_FORMAT,
  GATE_REFS,
  gateRef,
  LEDGER_FILE,
  parseLedger,
  type Gate,
  type Ledger,
} from "./ledger.js";

export interface Run extends Ledger {
  /** Missing for a run that has no commit yet. */
  commit: Commit | undefined;
}

export interface Found {
  run: Run;
  gate: Gate;
}

export async function runAt(repo: Repo, name: string): Promise<Run | undefined> {
  const commit = await repo.objects.commit(name);
  if (!commit) return undefined;
  hasKnownFormat(parseMessage(commit.message).trailers, GATE_FORMAT, name);
  const file = await repo.objects.read(`${commit.tree}:${LEDGER_FILE}`);
  return { ...parseLedger(file?.content.toString() ?? "", name), commit };
}

export async function readRun(repo: Repo, run: string): Promise<Run> {
  return (await runAt(repo, gateRef(run))) ?? { run, stage: "", gates: [], commit: undefined };
}

export async function allRuns(repo: Repo): Promise<Run[]> {
  const refs = [...(await listRefs(repo, GATE_REFS)).keys()];
  return Promise.all(refs.map((ref) => readRun(repo, unescapeRefName(ref.slice(GATE_REFS.length)))));
}

/**
 * Throws if a run's ref or its latest commit is damaged. Such a run reads as one without gates, which a check would
 * let pass.
 */
export async function requireIntactRuns(repo: Repo): Promise<void> {
  const args = ["for-each-ref", "--format=%(objecttype) %(refname)", GATE_REFS];
  const { stdout, stderr, status } = await repo.git.run(args, { accept: [128] });
  const other = /^(?!commit )\w+ (.*)/m.exec(stdout.toString())?.[1];
  const damaged = other ?? new RegExp(`${GATE_REFS}\\S+`).exec(stderr.toString())?.[0];
  if (damaged === undefined && status === 0) return;
  throw new CheckpointError(
    "not-a-run",
    `${damaged ?? GATE_REFS} is damaged, so its gates cannot be read`,
    "see `git checkpoint doctor`; gates that were pushed come back with `git checkpoint pull`",
  );
}

export const gatesOf = (runs: readonly Run[]): Found[] =>
  runs.flatMap((run) => run.gates.map((gate) => ({ run, gate })));

/** Takes `<run>/<name>`, or a name that only one run has. */
export async function findGate(repo: Repo, text: string): Promise<Found | undefined> {
  const slash = text.lastIndexOf("/");
  const name = text.slice(slash + 1);
  const refs =
    slash === -1
      ? [...(await listRefs(repo, GATE_REFS))]
      : [[gateRef(text.slice(0, slash)), gateRef(text.slice(0, slash))]];
  const present = await Promise.all(
    refs.map(([, tip]) => repo.objects.stream(`${tip}:checkpoints/${name}.yaml`, () => {})),
  );
  const runs = await Promise.all(refs.filter((_, at) => present[at]).map(([ref]) => runAt(repo, ref!)));
  const found = gatesOf(runs.filter((run) => run !== undefined)).filter(({ gate }) => gate.name === name);
  if (found.length < 2) return found[0];
  throw new CheckpointError(
    "ambiguous-gate",
    `several runs have a gate "${name}": ${some(found.map(({ run }) => `${run.run}/${name}`))}`,
    "give it as <run>/<name>",
  );
}

export async function resolveGate(repo: Repo, text: string): Promise<Found> {
  const found = await findGate(repo, text);
  if (found) return found;
  throw new CheckpointError(
    "unknown-gate",
    `no gate matches "${text}"`,
    "see `git checkpoint gate list`; another clone's gates come with `git checkpoint pull`",
  );
}

export interface GateEvent {
  commit: Commit;
  /** `request`, or one of the three actions. */
  kind: string;
  round: number;
  comment: string;
}

/** Every request and decision of one gate, newest first, those that lost a race included. */
export async function eventsOf(repo: Repo, { run, gate }: Found): Promise<GateEvent[]> {
  const oids = await repo.git.lines([
    "rev-list --topo-order --fixed-strings",
    `--grep=Checkpoint-Gate: ${gate.name}`,
    run.commit!.oid,
    "--",
  ]);
  return (await repo.objects.commits(oids)).flatMap((commit) => {
    const { text, trailers } = parseMessage(commit!.message);
    const comment = text.split("\n\n").slice(1).join("\n\n");
    return trailers.Gate === gate.name
      ? { commit: commit!, kind: trailers.Kind ?? "", round: Number(trailers.Round), comment }
      : [];
  });
}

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
