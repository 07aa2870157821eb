// A save of thousands of changed files, against jj.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { markdownTable } from "../scripts/reference.js";
import { median, ms, ratio, timeAndMemory, timeOnce, trackedFiles } from "./measure.js";
import { findJj, freshRepository, sh, TOOL } from "./setup.js";

const RUNS = 3;

/** Spread evenly, so that sets of any size have files of the same sizes. */
function change(cwd: string, amount: number): void {
  const sources = trackedFiles(cwd).filter((path) => path.endsWith(".c"));
  for (let at = 0; at < amount; at++)
    appendFileSync(
      join(cwd, sources[Math.floor((at * sources.length) / amount)]!),
      `/* ${Math.random()} */\n`,
    );
  // Otherwise the first tool to flush a file would wait for these writes too.
  sh(cwd, ["sync"]);
}

export async function changes(): Promise<string> {
  const jj = findJj();
  const [ours, theirs] = [freshRepository("kernel", "checkpoint"), freshRepository("kernel", "jj")];
  sh(ours, [...TOOL, "save"]);
  sh(theirs, [jj, "git", "init", "--git-repo", "."]);
  sh(theirs, [jj, "util", "snapshot"]);
  const rows = [1000, 10_000].map((amount) => {
    const runs = Array.from({ length: RUNS }, () => {
      const [time, memory] = timeAndMemory({
        cwd: ours,
        command: [...TOOL, "save"],
        before: () => change(ours, amount),
      });
      const peer = timeOnce({
        cwd: theirs,
        command: [jj, "util", "snapshot"],
        before: () => change(theirs, amount),
      });
      return { time, peer, memory: parseInt(memory) };
    });
    const [time, peer] = [median(runs.map((run) => run.time)), median(runs.map((run) => run.peer))];
    const memory = Math.max(...runs.map((run) => run.memory));
    return [`${amount}`, ms(time), ms(peer), ratio(time, peer), `${memory} MB`];
  });
  return markdownTable(
    ["Changed files in the kernel", "Ours", "jj util snapshot", "Ratio", "Our memory"],
    rows,
  );
}
