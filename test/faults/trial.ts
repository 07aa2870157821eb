// One scenario, put back to its start for each fault, and what has to hold after every one.
import { expect } from "vitest";
import { save } from "../../src/index.js";
import { filesBelow, namesIn } from "../support/internals.js";
import { chance, SEED } from "./runs.js";
import { SCENARIOS } from "./scenarios.js";
import { HOOK_SCENARIOS } from "./turn-scenarios.js";

export const ALL_SCENARIOS = { ...SCENARIOS, ...HOOK_SCENARIOS };

/** Maps each snapshot's id to its tree. */
export function snapshotsIn(repo, ref = "refs/checkpoints") {
  const format = "--format=%(trailers:key=Checkpoint-Id,valueonly,separator=) %T";
  const lines = repo.git("log", "--ignore-missing", format, ref, "--").split("\n").filter(Boolean);
  return Object.fromEntries(lines.map((line) => line.split(" ")));
}

/** Drafts and locks, ours or git's. Git's own `tmp_*` objects are left for `git gc`. */
export function leftovers(repo) {
  const isLeftover = (path) =>
    /\.(tmp|lock)$|checkpoint\/(work\/|(\w+-)?lock)|checkpoint-incoming/.test(path);
  return [...filesBelow(repo.dir).filter(isLeftover), ...namesIn(repo.env.TMPDIR)];
}

export async function makeTrial(name) {
  const { repo, args, input, recover, mayDrop = [] } = await ALL_SCENARIOS[name]();
  const outside = repo.at("..");
  const kept = Object.entries(snapshotsIn(repo)).filter(([id]) => !mayDrop.includes(id));
  outside.sh(`cp -a '${repo.dir}' start`);

  async function checkAfter({ status, stdout, stderr = "" }, fault) {
    const advice = /^warning: .*`(git [^`]+)` sets it$/m.exec(stderr)?.[1];
    if (advice) repo.sh(advice);
    const answer = status === 0 ? JSON.parse(stdout) : undefined;
    await recover(answer, chance(name, fault, "go back") < 0.5, fault);
    repo.warnings.length = 0;
    await save(repo.options);
    expect(repo.warnings).toEqual([]);
    const snapshots = snapshotsIn(repo);
    expect(snapshots).toMatchObject(Object.fromEntries(kept));
    for (const id of [answer?.id, answer?.safety].filter(Boolean)) expect(snapshots).toHaveProperty(id);
    expect(leftovers(repo)).toEqual([]);
    repo.sh("git commit -qa --allow-empty -m mine; git pack-refs --all");
    repo.expectHealthy();
  }

  return {
    repo,
    args: ["--json", ...args],
    input,
    reset: () => outside.sh(`rm -rf '${repo.dir}' tmp/*; cp -a start '${repo.dir}'`),
    /** A failure names its fault, and does not stop the faults that follow. */
    async check(outcome, fault) {
      const problem = await checkAfter(outcome, fault).catch((error) => error);
      const detail = problem?.actual === undefined ? "" : `\n${JSON.stringify(problem.actual)}`;
      const where = `${name}, ${fault}, seed ${SEED}\n${outcome.stdout}${outcome.stderr}`;
      expect.soft(problem && `${problem.stack}${detail}`, where).toBeUndefined();
    },
  };
}

/** A command that cannot write says why, and what to do. */
export function expectExplained({ status, stdout, stderr }, cause, fault) {
  if (status === 0) return;
  expect.soft(status, `${fault}\n${stderr}`).toBe(1);
  expect.soft(stdout + stderr, fault).toMatch(cause);
  expect.soft(stdout, fault).not.toContain('"unexpected"');
}
