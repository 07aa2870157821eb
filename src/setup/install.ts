// Plans the changes that bring files and settings to their desired state, and records how to reverse each.
import { readlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { makeFolder, realPath, statIfPresent } from "../os/files.js";
import { renamePath } from "../os/held-files.js";
import { bytesOf, digest, LeftAlone, readText, type DesiredFile, type DesiredSetup } from "./desired.js";
import { withBlock } from "./edits/block.js";
import { reversed } from "./edits/reverse.js";
import { movedHookPath } from "./git/hook-text.js";
import { localSettings } from "./git/user-git.js";
import { inWorktree, isInside, recordedPath, shownPath } from "./paths.js";
import { applyPlan, unlessLeftAlone, writeText, type Plan } from "./plan.js";
import { writeRecord, type FileChange, type InstallRecord } from "./record.js";
import type { Site } from "./site.js";

export interface Installation extends Plan {
  /** As it will be afterwards. */
  record: InstallRecord;
}

/**
 * Whether this is one of the links through which a hook that we moved still finds the files that were
 * beside it.
 */
export function isSiblingLink(file: string): boolean {
  const target = `../${basename(dirname(file)).replace(/\.before-checkpoint$/, "")}/${basename(file)}`;
  return statIfPresent(file)?.isSymbolicLink() === true && readlinkSync(file) === target;
}

function remember(record: InstallRecord, change: FileChange): void {
  record.files = [...record.files.filter(({ path }) => path !== change.path), change];
}

function planWrapper(site: Site, plan: Installation, desired: DesiredFile): void {
  const { file, purpose } = desired;
  const kept = movedHookPath(file);
  if (statIfPresent(kept) && !isSiblingLink(kept))
    throw new LeftAlone(`an earlier hook is still in ${shownPath(site, kept)}; remove one of the two`);
  const text = desired.write(undefined);
  const path = `${recordedPath(site, dirname(file))}/${basename(file)}`;
  remember(plan.record, { path, edit: "wrapper", before: null, after: digest(text) });
  const run = (): void => {
    makeFolder(dirname(kept));
    renamePath(file, kept);
    writeText(file, text, desired.mode);
  };
  plan.changes.push({ action: "wrap", target: shownPath(site, file), purpose, run });
}

function noteNewFile(site: Site, record: InstallRecord, file: string): void {
  const add = (list: string[], item: string): unknown => list.includes(item) || list.push(item);
  for (let folder = dirname(file); !statIfPresent(folder); folder = dirname(folder))
    add(record.folders, recordedPath(site, folder));
  if (inWorktree(site, file)) add(record.excluded, shownPath(site, file));
}

function planFile(site: Site, plan: Installation, desired: DesiredFile): void {
  const { record } = plan;
  const { edit, purpose } = desired;
  const file = realPath(desired.file);
  // The user's own settings are often links into a folder of dotfiles.
  if (site.git && !isInside(site.root, file) && !isInside(site.commonDir, file))
    throw new LeftAlone("a link leads out of this repository");
  if (statIfPresent(file)?.isFile() === false) throw new LeftAlone("it is not a regular file");
  for (let folder = dirname(file); !statIfPresent(folder)?.isDirectory(); folder = dirname(folder))
    if (statIfPresent(folder)) throw new LeftAlone(`${shownPath(site, folder)} is not a folder`);
  const path = recordedPath(site, file);
  const known = record.files.find((change) => change.path === path);
  const current = readText(file);
  const text = desired.write(current);
  if (text === current) return;
  // A skill that the user has edited is theirs now. Our own hook scripts are always renewed.
  const isOurs = isInside(site.commonDir, file) || current === undefined || digest(current) === known?.after;
  if (edit === "whole" && !isOurs) return;
  const earlier =
    current !== undefined && known?.edit === edit && edit !== "whole" ? reversed(known, current) : current;
  const before = earlier === undefined || edit === "whole" ? null : bytesOf(earlier).toString("base64");
  remember(record, { path, edit, before, after: digest(text) });
  if (current === undefined) noteNewFile(site, record, file);
  const run = (): void => writeText(file, text, desired.mode);
  plan.changes.push({
    action: current === undefined ? "create" : "edit",
    target: shownPath(site, file),
    purpose,
    run,
  });
}

/** Files that we create are personal, until somebody adds them with `git add -f`. */
function excludeFile(site: Site, record: InstallRecord): DesiredFile {
  const pattern = (path: string): string =>
    `/${Buffer.from(path)
      .toString("latin1")
      .replace(/[\\*?[]/g, "\\$&")}`;
  return {
    file: join(site.commonDir, "info", "exclude"),
    purpose: "keeps the new files out of git status",
    edit: "block",
    write: (current = "") => withBlock(current, record.excluded.map(pattern), "end"),
  };
}

export async function planInstall(
  site: Site,
  earlier: InstallRecord,
  setup: DesiredSetup,
): Promise<Installation> {
  const plan: Installation = { changes: [], todo: [...setup.todo], record: structuredClone(earlier) };
  const add = (desired: DesiredFile): void =>
    unlessLeftAlone(site, plan, desired.file, () =>
      (desired.edit === "wrapper" ? planWrapper : planFile)(site, plan, desired),
    );
  setup.files.forEach(add);
  if (plan.record.excluded.length > 0) add(excludeFile(site, plan.record));
  if (!site.git || setup.settings.length === 0) return plan;
  const settings = await localSettings(site);
  for (const { key, value, purpose } of setup.settings) {
    if (settings.get(key) === value) continue;
    plan.record.config[key] = value;
    const run = (): Promise<unknown> => site.git.run(["config --local --replace-all", key, value]);
    plan.changes.push({ action: "set", target: key, purpose, run });
  }
  return plan;
}

/** The record goes first, so that whatever a crash leaves behind can be reversed. */
export async function install(site: Site, plan: Installation): Promise<void> {
  writeRecord(site, plan.record);
  await applyPlan(plan);
}
