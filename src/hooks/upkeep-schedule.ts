// Starts upkeep about once a day, and packing whenever loose objects have piled up. Saves and hooks call this, so
// it is small and usually costs one stat and one short listing.
import { join } from "node:path";
import { startInBackground } from "../git/background.js";
import { withRepo, type Repo, type Surroundings } from "../git/repo.js";
import { placeAt, type Place } from "../git/side-file.js";
import { readIfPresent, replaceFile, statIfPresent } from "../os/files.js";
import { mayBeCheckedOut } from "../setup/health/hook-state.js";
import { looseSample, packingMark, upkeepFile } from "../setup/upkeep-file.js";
import { isNowhere } from "./scope.js";

const INTERVAL_MS = 86_400_000;
/** How long to wait after packing that has not finished, has failed, or is switched off. */
const PACKING_RETRY_MS = 10 * 60_000;
/** With this many in the sample, there are more than the `LOOSE_OBJECTS` of setup/upkeep.ts. */
const LOOSE_SAMPLE = 6;

function isNewerThan(ageMs: number, file: string): boolean {
  const stats = statIfPresent(file);
  return stats !== undefined && Math.abs(Date.now() - stats.mtimeMs) < ageMs;
}

const isUpkeepDue = (place: Place): boolean => !isNewerThan(INTERVAL_MS, upkeepFile.path(place));

const isPackingDue = (place: Place): boolean =>
  looseSample(place) >= LOOSE_SAMPLE + (Number(readIfPresent(packingMark(place))) || 0) &&
  !isNewerThan(PACKING_RETRY_MS, packingMark(place));

async function startIfDue(repo: Repo): Promise<void> {
  const hasClock = statIfPresent(upkeepFile.path(repo)) !== undefined;
  if (!hasClock && !statIfPresent(repo.stateDir)) return;
  if (!repo.config.flag("checkpoint.enabled", true) || mayBeCheckedOut(repo)) return;
  if (isUpkeepDue(repo)) {
    upkeepFile.write(repo, {});
    // A new repository only starts the clock.
    if (hasClock) startInBackground(repo, ["prune", "--auto"]);
  } else if (isPackingDue(repo)) {
    replaceFile(packingMark(repo), "");
    const { upkeepDisabledBy } = await import("../setup/upkeep.js");
    if (!(await upkeepDisabledBy(repo))) startInBackground(repo, ["hook", "upkeep", "pack"]);
  }
}

/** Never fails. */
export async function scheduleUpkeep({ cwd, env }: Surroundings): Promise<void> {
  try {
    const usual = placeAt(join(cwd ?? ".", ".git"));
    if ((isUpkeepDue(usual) || isPackingDue(usual)) && !isNowhere({ cwd, env }))
      await withRepo({ cwd, env }, (repo) => startIfDue(repo));
  } catch {
    // Outside a repository, or in one that cannot be written, there is nothing to keep up.
  }
}
