// Steps that go into submodules and nested repositories. Each is a step of its own there, with a safety snapshot.
import type { Repo } from "../../git/repo.js";
import type { WorkingTree } from "../capture/capture.js";
import type { Nested } from "../format/details.js";
import { changedNested, isThere, nestedState, NOT_SAVED, withNested } from "../nested.js";
import { withPreview, withRecorder, type Recorder } from "../recorder.js";
import type { State } from "../files/state.js";
import { planFiles, type FilePlan } from "./file-plan.js";
import { isEmpty, runStep, type NestedStep, type StepPlan } from "./step.js";
import { planTakeOut, type Change, type Share, type TakeOut } from "./take-out.js";
import { filesToMatch, type MatchOptions } from "./target-files.js";

/** A plan that may be used only if it has no conflict and nothing uncertain. Paths start at the outer top. */
export interface CheckedPlan extends StepPlan, Omit<TakeOut, "files"> {}

type Planner = (recorder: Recorder, working: WorkingTree) => Promise<CheckedPlan | undefined>;

/** Plans now, without a write, and again under that repository's lock when the step is applied. */
async function planInside(
  repo: Repo,
  path: string,
  planner: Planner,
): Promise<(NestedStep & { plan: CheckedPlan }) | undefined> {
  if (!isThere(repo, path)) return undefined;
  const plan = await withNested(repo, path, (inner) =>
    withPreview(inner, async (preview) => planner(preview, await preview.captureReadable())),
  );
  const apply = (message: string): Promise<void> =>
    withNested(repo, path, (inner) =>
      withRecorder(inner, async (recorder) => {
        const working = await recorder.captureReadable();
        const fresh = await planner(recorder, working);
        if (!fresh || fresh.conflicts.length + fresh.uncertain.length > 0)
          throw new Error(`${path} changed meanwhile`);
        if (!isEmpty(fresh))
          await runStep(recorder, working, fresh, {
            kind: "revert",
            message,
            target: "",
            scope: ["code", "nested"],
            finish: "undo",
          });
      }),
    );
  return plan && { path, plan, apply };
}

async function including(
  repo: Repo,
  plan: CheckedPlan,
  planners: ReadonlyMap<string, Planner>,
): Promise<CheckedPlan> {
  const nested: NestedStep[] = [];
  for (const [path, planner] of planners) {
    const step = await planInside(repo, path, planner);
    plan.files.skipped = plan.files.skipped.filter((entry) => entry.path !== path);
    if (!step) plan.files.skipped.push({ path, reason: "repository-gone" });
    else {
      nested.push(step);
      plan.changed += step.plan.changed;
      for (const list of ["conflicts", "uncertain"] as const)
        plan[list].push(...step.plan[list].map((file) => `${path}/${file}`));
    }
  }
  return { ...plan, nested };
}

/** Like `planTakeOut`, and also takes out what the shares changed in nested repositories. */
export async function planTakeOutAll(
  { repo, writer }: Recorder,
  working: WorkingTree,
  shares: readonly Share[],
  forceTo?: Change,
): Promise<CheckedPlan> {
  const paths = new Set(
    shares.flatMap(({ before, after, covers }) =>
      changedNested(before, after)
        .map(([{ path }]) => path)
        .filter((path) => isThere(repo, path) || covers(path)),
    ),
  );
  const plannerFor =
    (path: string): Planner =>
    async (inner, files) => {
      const inside: Share[] = [];
      for (const share of shares) {
        const sides = changedNested(share.before, share.after).find(([entry]) => entry.path === path);
        if (!sides) continue;
        const [before, after] = await Promise.all(
          sides.map((side) =>
            side.id === NOT_SAVED ? Promise.resolve(files) : nestedState(inner.repo, side),
          ),
        );
        if (!before || !after) return undefined;
        inside.push({
          before,
          after,
          beganAtMs: share.beganAtMs,
          covers: (file) => share.covers(`${path}/${file}`),
        });
      }
      return planTakeOutAll(inner, files, inside, forceTo && inside[0]);
    };
  const plan = await planTakeOut(writer, working, shares, forceTo);
  return including(repo, plan, new Map([...paths].map((path) => [path, plannerFor(path)])));
}

/** Adds to `files` the steps that make nested repositories match `target`. */
export function planNestedMatch(
  repo: Repo,
  working: State,
  target: State,
  files: FilePlan,
  options: Pick<MatchOptions, "covers" | "force">,
): Promise<CheckedPlan> {
  const plannerFor =
    (entry: Nested): Planner =>
    async (inner, innerWorking) => {
      const state = await nestedState(inner.repo, entry);
      if (!state) return undefined;
      const innerOptions = {
        force: options.force,
        covers: (file: string): boolean => options.covers(`${entry.path}/${file}`),
      };
      const wanted = await filesToMatch(inner.repo, innerWorking, state, {
        ...innerOptions,
        holdsNotes: entry.id !== undefined,
        takenAtMs: undefined,
      });
      return planNestedMatch(
        inner.repo,
        innerWorking,
        state,
        await planFiles(inner.repo, innerWorking, wanted, options.force),
        innerOptions,
      );
    };
  const followed = new Set(working.details.nested.map(({ path }) => path));
  const isCovered = (path: string): boolean =>
    followed.has(path) && target.details.nested.some((entry) => entry.path === path);
  const plan = {
    files: { ...files, skipped: files.skipped.filter(({ path }) => !isCovered(path)) },
    conflicts: [],
    uncertain: [],
    changed: 0,
  };
  return including(
    repo,
    plan,
    new Map(changedNested(target, working).map(([entry]) => [entry.path, plannerFor(entry)])),
  );
}
