// A plan is a list of changes. `--dry-run` prints it, and a real run carries out that same list.
import { statSync } from "node:fs";
import { replaceFile } from "../os/files.js";
import { bytesOf, LeftAlone, type Todo } from "./desired.js";
import { shownPath } from "./paths.js";
import type { Site } from "./site.js";

export interface Change {
  action: "create" | "edit" | "wrap" | "set" | "remove" | "restore" | "unset";
  /** A path, or a key of git's configuration. */
  target: string;
  purpose: string;
}

export interface PlannedChange extends Change {
  run(): unknown;
}

export interface Plan {
  changes: PlannedChange[];
  todo: Todo[];
}

export const changesOf = ({ changes }: Plan): Change[] =>
  changes.map(({ action, target, purpose }) => ({ action, target, purpose }));

export async function applyPlan({ changes }: Plan): Promise<void> {
  for (const change of changes) await change.run();
}

/** A file that exists keeps its permissions. */
export function writeText(file: string, text: string, modeIfNew?: number): void {
  const stats = statSync(file, { throwIfNoEntry: false });
  replaceFile(file, bytesOf(text), { mode: stats ? stats.mode & 0o7777 : modeIfNew, durable: true });
}

/** One file that cannot be handled is named, and does not stop the others. */
export function unlessLeftAlone(site: Site, plan: Plan, file: string, job: () => void): void {
  try {
    job();
  } catch (error) {
    if (!(error instanceof LeftAlone)) throw error;
    plan.todo.push({
      message: `${shownPath(site, file)} was left alone: ${error.message}`,
      lines: error.lines,
    });
  }
}
