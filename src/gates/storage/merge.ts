// Merges two histories of a run. The result depends on the requests and decisions, not on the order of the pulls.
import type { Repo } from "../../git/repo.js";
import { formatMessage, parseMessage } from "../../git/trailers.js";
import type { ObjectWriter } from "../../git/writer.js";
import { GATE_FORMAT, winningVersion } from "./ledger.js";
import { gatesOf, runAt, type Found, type Run } from "./runs.js";
import { checkRun, ledgerWith, readCheckpoint, treeOf, type Change } from "./store.js";

/**
 * Finds the gates for which two clones opened the same round, each with its commits. The history is needed because
 * a tip holds only one of those requests.
 */
async function openedTwice(repo: Repo, runs: readonly Run[]): Promise<Map<string, string[]>> {
  const oids = await repo.git.lines(["rev-list --no-merges", ...runs.map(({ commit }) => commit!.oid), "--"]);
  const commits = new Map<string, string[]>();
  const [rounds, twice] = [new Set<string>(), new Set<string>()];
  for (const commit of await repo.objects.commits(oids)) {
    const { Gate: name, Kind: kind, Round: round } = parseMessage(commit!.message).trailers;
    if (name === undefined) continue;
    commits.set(name, [...(commits.get(name) ?? []), commit!.oid]);
    if (kind !== "request") continue;
    if (rounds.has(`${name} ${round}`)) twice.add(name);
    rounds.add(`${name} ${round}`);
  }
  return new Map([...commits].filter(([name]) => twice.has(name)));
}

/** The concurrent versions of a gate: one from each of these commits that is no ancestor of another. */
async function latestVersions(repo: Repo, name: string, commits: readonly string[]): Promise<Found[]> {
  const latest = await repo.git.lines(["merge-base --independent", ...commits]);
  const runs = await Promise.all(latest.map(async (oid) => (await runAt(repo, oid))!));
  const versions = gatesOf(runs).filter(({ gate }) => gate.name === name);
  // Only the tip of what was fetched has been checked so far.
  for (const { run, gate } of versions) await checkRun(repo, { ...run, gates: [gate] }, undefined);
  return versions;
}

/** The changes that turn `first` into the merge of both runs. */
async function changesTo(repo: Repo, first: Run, second: Run): Promise<Change[]> {
  const own = new Map(gatesOf([first]).map((found) => [found.gate.name, found]));
  const contested = await openedTwice(repo, [first, second]);
  const changeFor = async (theirs: Found): Promise<Change[]> => {
    const { name } = theirs.gate;
    const [ours, commits] = [own.get(name), contested.get(name)];
    const versions = commits ? await latestVersions(repo, name, commits) : ours ? [ours, theirs] : [theirs];
    const gate = winningVersion(versions.map((version) => version.gate));
    if (JSON.stringify(gate) === JSON.stringify(ours?.gate)) return [];
    return [
      {
        gate,
        object: await readCheckpoint(
          repo,
          versions.find((version) => version.gate === gate)!,
        ),
      },
    ];
  };
  const differing = gatesOf([second]).filter(
    ({ gate }) => JSON.stringify(own.get(gate.name)?.gate) !== JSON.stringify(gate),
  );
  return (await Promise.all(differing.map(changeFor))).flat();
}

/** Queues the merge commit. It is the same in whichever clone it is made. */
export async function mergeRuns(writer: ObjectWriter, ours: Run, theirs: Run): Promise<string> {
  const [first, second] = ours.commit!.oid < theirs.commit!.oid ? [ours, theirs] : [theirs, ours];
  const changes = await changesTo(writer.repo, first, second);
  const later = second.commit!.time > first.commit!.time ? second : first;
  const preflight =
    (second.preflight?.at ?? "") > (first.preflight?.at ?? "") ? second.preflight : first.preflight;
  const ledger = ledgerWith(first, changes, { stage: later.stage, follows: later.follows, preflight });
  return writer.addCommit({
    tree: await treeOf(writer, first, ledger, changes),
    parents: [first.commit!.oid, second.commit!.oid],
    time: later.commit!.time,
    message: formatMessage(`Merge the gates of ${first.run}`, {
      Format: String(GATE_FORMAT),
      Run: first.run,
      Kind: "merge",
    }),
  });
}
