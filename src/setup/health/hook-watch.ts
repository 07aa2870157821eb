// Each hook checks whether the others are still in place. That costs a few stats, until one of the files changes.
import * as v from "valibot";
import { messageOf } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { sideFile, type ContentOf } from "../../git/side-file.js";
import { setupLock } from "../../git/side-paths.js";
import { isHeld } from "../../os/lock.js";
import { areUnchanged, asSources, sourcesSchema } from "../../os/stat-cache.js";
import { textList } from "../../text/schemas.js";
import { inertLine, some } from "../../text/words.js";
import { sitesOf, type Site } from "../site.js";

export const hookWatchFile = sideFile({
  name: "hook-watch.json",
  home: "worktree",
  holds: "how the files that lead to our hooks last looked",
  ifDamaged: "rebuild",
  schema: () =>
    v.object({
      signatures: sourcesSchema(),
      /** What could not be put back. Each new conversation is told. */
      faults: textList(),
      /** News that no hook has been able to pass on yet. */
      untold: textList(),
    }),
});

type Watch = ContentOf<typeof hookWatchFile>;

async function inspect(site: Site, last: Watch | undefined): Promise<Watch> {
  const { describeDisplaced, findDisplaced } = await import("./displaced.js");
  let displaced = await findDisplaced(site);
  const news: string[] = [];
  if (displaced.agents.length + displaced.routes.length > 0) {
    const { putBack } = await import("./put-back.js");
    await putBack(site, displaced).then(
      (files) =>
        files.length > 0 && news.push(`the hooks were missing from ${some(files)}, and are in place now`),
      (error: unknown) => news.push(`missing hooks could not be put back: ${messageOf(error)}`),
    );
    displaced = await findDisplaced(site);
  }
  const faults = describeDisplaced(site, displaced);
  const stillDue = last?.untold.filter((line) => faults.includes(line) || !last.faults.includes(line)) ?? [];
  return {
    signatures: asSources(displaced.basis),
    faults,
    untold: [...new Set([...stillDue, ...news, ...faults.filter((fault) => !last?.faults.includes(fault))])],
  };
}

/** What a hook can pass on: nothing, what is new, or also what was said before and is still so. */
export type Report = "nothing" | "news" | "all";

async function watch(site: Site, report: Report): Promise<string[]> {
  const last = hookWatchFile.read(site);
  const isCurrent = last && areUnchanged(last.signatures);
  if (!isCurrent && isHeld(setupLock(site))) return [];
  const now = last && isCurrent ? last : await inspect(site, last);
  const told = report === "nothing" ? [] : now.untold;
  if (!isCurrent || told.length > 0)
    hookWatchFile.write(site, told.length > 0 ? { ...now, untold: [] } : now);
  return report === "all" ? [...new Set([...told, ...now.faults])] : told;
}

/** Puts back displaced hooks, and resolves to what the user should be told. Never fails. */
export async function keepHooksAlive(repo: Repo, report: Report): Promise<string[]> {
  const lines: string[] = [];
  for (const site of sitesOf(repo)) lines.push(...(await watch(site, report).catch(() => [])));
  return lines.map((line) => `git checkpoint: ${inertLine(line)}`);
}
