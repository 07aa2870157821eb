import fc from "fast-check";

/** A function that gives whole numbers below its argument, the same ones for the same seed. */
export function seeded(seed, draws = 1000) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: draws });
  return (below) => numbers.pop() % below;
}
