// Works out, from the record, the changes that reverse `init`.
import { rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { namesIn, statIfPresent } from "../os/files.js";
import { renamePath } from "../os/held-files.js";
import { digest, LeftAlone, readText } from "./desired.js";
import { reversed } from "./edits/reverse.js";
import { movedHookPath, uploadsForLfs } from "./git/hook-text.js";
import { localSettings } from "./git/user-git.js";
import { hookWatchFile } from "./health/hook-watch.js";
import { installFile } from "./install-file.js";
import { isSiblingLink } from "./install.js";
import { isInside, recordedFile, shownPath } from "./paths.js";
import { applyPlan, unlessLeftAlone, writeText, type Plan } from "./plan.js";
import type { FileChange, InstallRecord } from "./record.js";
import type { Site } from "./site.js";

const textOfFile = (file: string): string | undefined =>
  statIfPresent(file)?.isFile() ? readText(file) : undefined;

/** pre-commit and lefthook rename a hook that they find in their place. */
function whereItIsNow(site: Site, file: string): string {
  const holdsOurs = (name: string): boolean => /^# (>>> )?git-checkpoint:/m.test(textOfFile(name) ?? "");
  return (isInside(site.commonDir, file) && [file, `${file}.legacy`, `${file}.old`].find(holdsOurs)) || file;
}

function removeIfEmpty(folder: string): void {
  if (statIfPresent(folder)?.isDirectory() && namesIn(folder).length === 0) rmdirSync(folder);
}

function planUnwrap(site: Site, plan: Plan, change: FileChange, file: string): void {
  const kept = movedHookPath(recordedFile(site, change.path));
  if (!statIfPresent(kept) || isSiblingLink(kept)) return planFile(site, plan, change, file);
  if (statIfPresent(file) && digest(textOfFile(file) ?? "") !== change.after)
    throw new LeftAlone(`it changed after init; the hook from before is ${shownPath(site, kept)}`);
  const run = (): void => {
    renamePath(kept, file);
    const rest = namesIn(dirname(kept)).map((name) => join(dirname(kept), name));
    if (rest.every(isSiblingLink)) rmSync(dirname(kept), { recursive: true });
  };
  plan.changes.push({ action: "restore", target: shownPath(site, file), purpose: "", run });
}

function planFile(site: Site, plan: Plan, change: FileChange, file: string): void {
  const current = textOfFile(file);
  const text = current === undefined ? undefined : reversed(change, current);
  if (text === current) return;
  const target = shownPath(site, file);
  if (uploadsForLfs(current!) && statIfPresent(join(site.commonDir, "lfs")))
    plan.todo.push({
      message: `${target} also uploaded for Git LFS. Before the next push, have LFS install its own hooks`,
      lines: ["git lfs update"],
    });
  if (text === undefined)
    plan.changes.push({ action: "remove", target, purpose: "", run: () => rmSync(file) });
  else {
    const purpose = digest(current!) === change.after ? "" : "later edits are kept";
    plan.changes.push({ action: "restore", target, purpose, run: () => writeText(file, text) });
  }
}

export async function planUninstall(site: Site, record: InstallRecord): Promise<Plan> {
  const plan: Plan = { changes: [], todo: [] };
  const seen = new Set<string>();
  for (const change of [...record.files].reverse()) {
    const file = whereItIsNow(site, recordedFile(site, change.path));
    if (seen.has(file)) continue;
    seen.add(file);
    unlessLeftAlone(site, plan, file, () =>
      (change.edit === "wrapper" ? planUnwrap : planFile)(site, plan, change, file),
    );
  }
  if (!site.git) return plan;
  const settings = await localSettings(site);
  for (const [key, value] of Object.entries(record.config)) {
    if (settings.get(key) !== value) continue;
    const run = (): Promise<unknown> =>
      site.git.run(["config --local --fixed-value --unset-all", key, value]);
    plan.changes.push({ action: "unset", target: key, purpose: "", run });
  }
  return plan;
}

/** The record goes last, so that a run that is cut short can be repeated. */
export async function removeInstallation(site: Site, record: InstallRecord, plan: Plan): Promise<void> {
  await applyPlan(plan);
  const deepestFirst = [...record.folders].sort((a, b) => b.length - a.length);
  for (const folder of deepestFirst) removeIfEmpty(recordedFile(site, folder));
  hookWatchFile.remove(site);
  installFile.remove(site);
}
