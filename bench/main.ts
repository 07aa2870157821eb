// npm run bench -- [suite...] [tree...]. docs/performance.md describes the method.
import { availableParallelism, cpus } from "node:os";
import { agent } from "./agent.js";
import { asking } from "./asking.js";
import { authors } from "./authors.js";
import { backup } from "./backup.js";
import { briefing } from "./briefing.js";
import { calls, pileUp } from "./calls.js";
import { changes } from "./changes.js";
import { gates } from "./gates.js";
import { growth } from "./growth.js";
import { handoff } from "./handoff.js";
import { hooks } from "./hooks.js";
import { ROUNDS } from "./measure.js";
import { notes } from "./notes.js";
import { page } from "./page.js";
import { peers } from "./peers.js";
import { places } from "./places.js";
import { rules } from "./rules.js";
import { scale } from "./scale.js";
import { secrets } from "./secrets.js";
import { prepareHome, sh, TREES, type TreeName } from "./setup.js";
import { startUp } from "./start-up.js";
import { warm, warmMemory } from "./warm.js";
import { watch } from "./watch.js";
import { year } from "./year.js";

import { review } from "./review.js";

const SUITES: Record<string, (trees: readonly TreeName[]) => Promise<string>> = {
  peers,
  "start-up": startUp,
  notes,
  hooks,
  briefing,
  calls,
  warm,
  "warm-memory": warmMemory,
  agent,
  "pile-up": pileUp,
  backup,
  handoff,
  gates,
  rules,
  scale,
  asking,
  authors,
  changes,
  growth,
  secrets,
  places,
  review,
  year,
  watch,
  page,
};

const words = process.argv.slice(2);
const unknown = words.find((word) => !(word in SUITES) && !(word in TREES));
if (unknown)
  throw new Error(`"${unknown}" is not one of: ${Object.keys({ ...SUITES, ...TREES }).join(", ")}`);

function chosen<Name extends string>(all: Record<Name, unknown>): Name[] {
  const names = Object.keys(all) as Name[];
  return names.some((name) => words.includes(name)) ? names.filter((name) => words.includes(name)) : names;
}

prepareHome();
console.log(
  `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}, ${sh(".", ["git", "--version"]).trim()}, medians of ${ROUNDS}\n`,
);
for (const suite of chosen(SUITES)) console.log(`${await SUITES[suite]!(chosen(TREES))}\n`);
