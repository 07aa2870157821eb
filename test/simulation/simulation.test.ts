// TEST_SEED is the first seed, and TEST_RUNS how many follow. A run of one seed also shrinks a failure.
import fc from "fast-check";
import { onTestFinished, test, vi } from "vitest";
import { LIMIT, LONG } from "../faults/runs.js";
import { MOVES, REVIEW } from "./moves.js";
import { LAYOUTS } from "./project.js";
import { Simulation } from "./simulation.js";

const RUNS = Number(process.env.TEST_RUNS ?? (LONG ? 2000 : 8));
const FIRST_SEED = Number(process.env.TEST_SEED ?? (LONG ? Date.now() % 1e9 : 1));

test.each(Array.from({ length: RUNS }, (_, at) => FIRST_SEED + at))("seed %i", LIMIT, async (seed) => {
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const property = fc.asyncProperty(MOVES, REVIEW, (moves, review) =>
    new Simulation(LAYOUTS[seed % LAYOUTS.length]).play(moves, review),
  );
  await fc.assert(property, {
    seed,
    numRuns: 1,
    unbiased: true,
    endOnFailure: RUNS > 1,
    includeErrorInReport: true,
  });
});
