// The background jobs: when the daily one last ran, whether they may run, and what they ask of git.
import { join } from "node:path";
import { packFolder } from "../backup/packs.js";
import type { Repo } from "../git/repo.js";
import type { ContentOf } from "../git/side-file.js";
import { isAtLeast } from "../git/version.js";
import { namesIn, statIfPresent } from "../os/files.js";
import { userGit } from "./git/user-git.js";
import { garbageFile, markPacked, upkeepFile } from "./upkeep-file.js";

export type UpkeepRecord = ContentOf<typeof upkeepFile>;

export const lastUpkeep = (repo: Repo): UpkeepRecord => upkeepFile.read(repo) ?? {};

/** Whoever has switched off git's own background work gets none from us either. */
export async function upkeepDisabledBy(repo: Repo): Promise<string | null> {
  const read = async (type: string, key: string): Promise<string | undefined> =>
    (await repo.git.lines(["config", `--type=${type}`, "--get", key], { accept: [1] }))[0];
  if (!repo.config.flag("checkpoint.enabled", true)) return "checkpoint.enabled";
  if (Number(await read("int", "gc.auto")) <= 0) return "gc.auto";
  // `git maintenance register` sets both, to move git's work to a schedule.
  const isScheduled = await repo.git.succeeds(["config --get maintenance.strategy"]);
  return !isScheduled && (await read("bool", "maintenance.auto")) === "false" ? "maintenance.auto" : null;
}

/** Git then packs its loose objects at about this many, and not at 6,700, unless the user has chosen a number. */
const LOOSE_OBJECTS = 1280;
/** A full gc comes one day later for each of these in the repository, up to a month. */
const BYTES_PER_DAY = 64 * 2 ** 20;
const DAY_MS = 86_400_000;
/** Git's default for `gc.pruneExpire`, and a day. */
const GRACE_MS = 15 * DAY_MS;

/** Without cruft packs, what waits out its grace period is loose, and too much of that stops `git gc --auto`. */
const gcSettings = ({ gitVersion }: Repo): string[] => [
  "gc.autoDetach=false",
  ...(isAtLeast(gitVersion, "2.37") ? ["gc.cruftPacks=true"] : []),
];

/** Runs git's own automatic gc, early. Packing alone would keep the count of loose objects from ever starting it. */
export async function maintain(repo: Repo, looseObjects: number = LOOSE_OBJECTS): Promise<void> {
  const isChosen = await repo.git.succeeds(["config --get gc.auto"]);
  const config = [...gcSettings(repo), ...(isChosen ? [] : [`gc.auto=${looseObjects}`])];
  await userGit(repo).run(["gc --auto --quiet"], { config });
  markPacked(repo);
}

/** Call when a prune has made objects unreachable. */
export const noteDropped = (repo: Repo): void =>
  garbageFile.write(repo, { ...garbageFile.read(repo), droppedAt: Date.now() });

/** Frees what a prune has dropped. Git's automatic gc counts objects and packs, and so misses a few large files for ever. */
export async function collectGarbage(repo: Repo): Promise<void> {
  const { droppedAt, collectedAt = -Infinity } = garbageFile.read(repo) ?? {};
  const folder = packFolder(repo.commonDir);
  const packs = namesIn(folder);
  const isWaiting =
    droppedAt !== undefined &&
    (collectedAt < droppedAt + GRACE_MS || packs.some((name) => name.endsWith(".mtimes")));
  const bytes = packs.reduce((sum, name) => sum + (statIfPresent(join(folder, name))?.size ?? 0), 0);
  const days = Math.min(30, Math.floor(bytes / BYTES_PER_DAY));
  if (!isWaiting || Math.abs(Date.now() - collectedAt) < days * DAY_MS) return;
  // It is a gc that nobody asked for, so the user's hook may put it off.
  const hook = ["hook run --ignore-missing pre-auto-gc"];
  if (isAtLeast(repo.gitVersion, "2.36") && !(await userGit(repo).succeeds(hook, { accept: "any" }))) return;
  const startedAt = Date.now();
  await userGit(repo).run(["gc --quiet"], { config: gcSettings(repo) });
  garbageFile.write(repo, { ...garbageFile.read(repo), collectedAt: startedAt });
  markPacked(repo);
}
