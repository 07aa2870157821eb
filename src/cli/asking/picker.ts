// `rollback` with no point, on a terminal.
import { isDeepStrictEqual } from "node:util";
import { autocomplete, cancel, confirm, intro, isCancel, log as say } from "@clack/prompts";
import { log, type LogEntry } from "../../actions/log.js";
import { rollback, type RollbackInput } from "../../actions/take-back/rollback.js";
import { explainSkipped } from "../../snapshots/files/skip-reasons.js";
import type { RollbackResult } from "../../snapshots/rollback/operation.js";
import { noSnapshots } from "../../snapshots/timeline/points.js";
import { count, inert, inertLine, shorten } from "../../text/words.js";
import { widest } from "../columns.js";
import { logRows } from "../reports/log-rows.js";

type RollbackOptions = Omit<RollbackInput, "point">;

const OFFERED = 200;
const PREVIEWED = 12;

function fitted(text: string, columns: number): string {
  let length = columns;
  while (widest([shorten(text, length)]) > columns) length--;
  return shorten(text, length);
}

const changedPaths = ({ changes = [], ignored = [] }: LogEntry): string[] =>
  [...changes, ...ignored].map(({ path }) => path);

async function choose({ cwd, env, paths }: RollbackOptions): Promise<string | undefined> {
  const { snapshots } = await log({ cwd, env, paths, count: OFFERED, withChanges: true, foldCalls: true });
  if (snapshots.length === 0) throw noSnapshots();
  const rows = logRows(snapshots, false, { paint: (_, text) => inertLine(text) });
  const choices = snapshots.map((entry, at) => ({
    id: entry.id as string,
    row: rows[at]!,
    more: [entry.message, ...changedPaths(entry)],
  }));
  // A turn's row stands for its end.
  const { kind, turn } = snapshots.at(-1)!;
  if (kind === "turn" && turn) choices.push({ id: turn, row: `${turn}  before that turn`, more: [] });
  // A search also finds what the row has no room for.
  const texts = new Map(choices.map(({ id, row, more }) => [id, [row, ...more].join("\n").toLowerCase()]));
  const width = Math.max(40, (process.stdout.columns || 80) - 8);
  intro("Roll back");
  const id = await autocomplete({
    message:
      snapshots.length < OFFERED
        ? "To just after which of these?"
        : `To just after which of the latest ${OFFERED}?`,
    maxItems: Math.max(5, Math.min(15, (process.stdout.rows || 24) - 9)),
    options: choices.map(({ id, row }) => ({ value: id, label: fitted(row, width) })),
    filter: (search, { value }) => texts.get(value)!.includes(search.toLowerCase()),
  });
  return isCancel(id) ? undefined : id;
}

function linesOf(plan: RollbackResult): string[] {
  const list = (verb: string, paths: readonly string[]): string[] => [
    ...paths.slice(0, PREVIEWED).map((path) => `${verb.padEnd(7)}  ${path}`),
    ...(paths.length > PREVIEWED ? [`... and ${paths.length - PREVIEWED} more to ${verb}`] : []),
  ];
  return [
    ...list("restore", plan.restored),
    ...list("remove", plan.removed),
    ...list("restage", plan.restaged),
    ...explainSkipped(plan.skipped).map((line) => `Skipped: ${line}`),
  ].map(inertLine);
}

/** All that the plan does, in a few words. Empty if it does nothing. */
function deedsOf({ restored, removed, restaged, head }: RollbackResult): string {
  const files = restored.length + removed.length;
  return [
    files > 0 && `change ${count(files, "file")}`,
    restaged.length > 0 && `restage ${count(restaged.length, "path")}`,
    head &&
      `move ${inertLine(head.branch ?? "HEAD")} to ${head.commit?.slice(0, 8) ?? "before the first commit"}`,
  ]
    .filter(Boolean)
    .join(", ")
    .replace(/^./, (first) => first.toUpperCase());
}

/** Asks again for as long as the plan changes while the question is on screen. */
async function agrees(id: string, options: RollbackOptions): Promise<boolean> {
  let agreed: RollbackResult | undefined;
  for (;;) {
    const warnings = new Set<string>();
    const onWarning = (warning: string): void => void warnings.add(warning);
    const plan = await rollback({ ...options, point: id, dryRun: true, onProgress: undefined, onWarning });
    const deeds = deedsOf(plan);
    if (!deeds || isDeepStrictEqual(plan, agreed)) return true;
    say.message(linesOf(plan));
    // These come last, where a long list cannot push them off the screen.
    for (const warning of warnings) say.warn(inert(warning));
    if (agreed) say.warn("The files changed while you were reading, so this is a new plan");
    const message = `${deeds}? The present state is saved first.`;
    if ((await confirm({ message, initialValue: false })) !== true) return false;
    agreed = plan;
  }
}

/** Resolves to the id that the user chose and confirmed, or to nothing. */
export async function pickSnapshot(options: RollbackOptions): Promise<string | undefined> {
  const id = await choose(options);
  if (id !== undefined && (options.dryRun || (await agrees(id, options)))) return id;
  return void cancel("Nothing was changed");
}
