import type { Repo } from "../git/repo.js";
import type { TreeChange } from "../git/trees.js";
import { pathsOf } from "../os/paths.js";
import { notebookOf, type Checkout } from "../sessions/checkout.js";
import { asData, renderSummary, summarize, type Summary } from "../sessions/reading/summary.js";
import { editsBetween } from "../sessions/saving/write-files.js";
import type { WorkingTree } from "../snapshots/capture/capture.js";
import { explainSkipped } from "../snapshots/files/skip-reasons.js";
import { inert, inertLine, some } from "../text/words.js";
import type { FolderPlan } from "./plan.js";
import type { Rewrite } from "./relocate.js";

export interface HandoffReport {
  source: string | null;
  target: string;
  folder: string;
  branch: string;
  updated: string[];
  /** Paths within the source folder. `reasons` has one for each. */
  copied: string[];
  discarded: string[];
  reasons: Record<string, string>;
  rewrites: Rewrite[];
  /** The project files with uncommitted changes that go along. */
  work: string[];
  summary: Summary;
  /** All of it, as the command prints it. */
  text: string;
}

/** Warns of work that stays behind, and of work that goes along although `git status` does not show it. */
export async function warnAboutWork(
  repo: Repo,
  { details, keptOut }: WorkingTree,
  work: readonly TreeChange[],
): Promise<void> {
  const left = [...details.skipped, ...details.aside.map(({ path }) => ({ path, reason: "unsafe-path" }))];
  for (const line of explainSkipped(left)) repo.warn(`not handed off: ${line}`);
  if (keptOut.length > 0)
    repo.warn(`not handed off: ${some(keptOut)} (ignored until lately; \`git add\` includes such a file)`);
  if (work.length === 0) return;
  const listed = new Set(await repo.git.fields(["ls-files -t -z"]));
  const hidden = pathsOf(work).filter((path) => listed.has(`S ${path}`));
  if (hidden.length > 0)
    repo.warn(`the work includes edits that skip-worktree hides from git status: ${some(hidden)}`);
}

export async function describeHandoff(
  source: string | null,
  target: Checkout,
  plan: FolderPlan,
  branch: string,
  changes: readonly TreeChange[],
): Promise<HandoffReport> {
  const { id, folder } = target.session;
  const reasons = Object.fromEntries([...plan.choices].map(([name, { reason }]) => [name, reason]));
  const [copied, discarded] = [true, false].map((copy) =>
    [...plan.choices.keys()].filter((name) => plan.choices.get(name)!.copy === copy).sort(),
  ) as [string[], string[]];
  const updated = editsBetween(folder, target.onDisk, plan.folder)
    .map(({ path }) => path)
    .sort();
  const work = pathsOf(changes);
  const summary = summarize(await notebookOf({ ...target, merged: plan.folder }));
  const list = (title: string, items: readonly string[]): string[] =>
    items.length === 0 ? [] : [`${title}:`, ...items.map((item) => `  ${item}`)];
  const explained = (name: string): string => `${name} (${reasons[name]})`;
  const lines = [
    ...(source === null ? [] : [`Source: ${source}`]),
    `Target: ${id} (${folder}), on branch ${branch}`,
    ...list(
      "Updated",
      updated.map((path) => path.slice(folder.length + 1)).filter((name) => !plan.choices.get(name)?.copy),
    ),
    ...list("Copied", copied.map(explained)),
    ...list("Discarded", discarded.map(explained)),
    ...list(
      "Rewrites",
      plan.rewrites.map(({ file, from, to }) => `${file}: ${from} -> ${to}`),
    ),
    ...list("Uncommitted work", work),
  ];
  const text = `${lines.map(inertLine).join("\n")}\n\n${inert(renderSummary(summary))}`.trimEnd();
  return {
    source,
    target: id,
    folder,
    branch,
    updated,
    copied,
    discarded,
    reasons,
    rewrites: plan.rewrites,
    work,
    summary: asData(summary),
    text,
  };
}
