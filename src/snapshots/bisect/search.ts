// Which states to try, in order to find the first at which a command fails. States go by position, oldest first.

export type Verdict = "good" | "bad" | "skip";

export type Judge = (at: number) => Promise<Verdict>;

export interface Range {
  good: number;
  bad: number;
}

/** The open position nearest to the middle of the open ones; those at rest go first. */
function next(
  atRest: readonly boolean[],
  { good, bad }: Range,
  skipped: ReadonlySet<number>,
): number | undefined {
  const between = Array.from({ length: bad - good - 1 }, (_, at) => good + 1 + at);
  const open = between.filter((at) => !skipped.has(at));
  const choices = open.some((at) => atRest[at]) ? open.filter((at) => atRest[at]) : open;
  // Skipped states tend to be neighbours, so the middle of the longest run without one tells the most.
  const runs: number[][] = [[]];
  const chosen = new Set(choices);
  for (const at of between) {
    if (skipped.has(at)) runs.push([]);
    else if (chosen.has(at)) runs.at(-1)!.push(at);
  }
  const longest = runs.reduce((best, run) => (run.length > best.length ? run : best));
  return longest[longest.length >> 1];
}

/**
 * Narrows the range until only skipped states lie inside it. In the middle of a turn the code is often broken for a
 * call or two, which would lead a plain bisection to a turn that ended well. So the states that are `atRest` find
 * the turn, and only then are its calls tried.
 */
export async function narrow(atRest: readonly boolean[], start: Range, judge: Judge): Promise<Range> {
  const range = { ...start };
  const skipped = new Set<number>();
  for (let at; (at = next(atRest, range, skipped)) !== undefined;) {
    const verdict = await judge(at);
    if (verdict === "skip") skipped.add(at);
    else range[verdict] = at;
  }
  return range;
}

/** Goes back from the newest state in growing steps, to a recent one that passes. An older failure may have been mended since. */
export async function findGood(atRest: readonly boolean[], judge: Judge): Promise<Range | undefined> {
  let bad = atRest.length - 1;
  const earlier = [...atRest.keys()].filter((at) => atRest[at] && at > 0 && at < bad).reverse();
  for (let back = 0; back < earlier.length; back = back * 2 + 1) {
    const at = earlier[back]!;
    const verdict = await judge(at);
    if (verdict === "good") return { good: at, bad };
    if (verdict === "bad") bad = at;
  }
  return (await judge(0)) === "good" ? { good: 0, bad } : undefined;
}
