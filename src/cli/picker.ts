// `rollback` with no point, on a terminal.
import { autocomplete, cancel, confirm, intro, isCancel, log as say } from "@clack/prompts";
import { log } from "../actions/log.js";
import { rollback, type RollbackOptions } from "../actions/rollback.js";
import { noSnapshots } from "../snapshots/points.js";
import { describeAge } from "../text/time.js";
import { count, firstLine, inertLine, shorten, some } from "../text/words.js";
import { padded } from "./columns.js";

const OFFERED = 200;
const PREVIEWED = 12;

/** Resolves to the id that the user chose and confirmed, or to nothing. */
export async function pickSnapshot(options: RollbackOptions): Promise<string | undefined> {
  const quiet = { ...options, onProgress: undefined, onWarning: undefined };
  const { snapshots } = await log({
    cwd: options.cwd,
    env: options.env,
    paths: options.paths,
    count: OFFERED,
    withChanges: true,
  });
  if (snapshots.length === 0) throw noSnapshots();
  const width = Math.max(40, (process.stdout.columns || 80) - 8);
  intro("Roll back");
  const id = await autocomplete({
    message: "To which snapshot?",
    maxItems: Math.max(5, Math.min(15, (process.stdout.rows || 24) - 9)),
    options: snapshots.map(({ id: value, time, kind, name, message, changes = [] }) => {
      const files =
        changes.length === 0
          ? "no change"
          : some(
              changes.map(({ path }) => path),
              3,
            );
      const title = shorten([name && `[${name}]`, firstLine(message)].filter(Boolean).join(" ") || kind, 30);
      return {
        value,
        label: shorten(
          inertLine(`${value}  ${describeAge(time).padEnd(14)}  ${padded(title, 30)}  ${files}`),
          width,
        ),
      };
    }),
  });
  if (isCancel(id) || id === undefined) return void cancel("Nothing was changed");

  const { restored, removed } = await rollback(id, { ...quiet, dryRun: true });
  const lines = [
    ...restored.map((path) => `restore  ${inertLine(path)}`),
    ...removed.map((path) => `remove   ${inertLine(path)}`),
  ];
  const more = lines.length > PREVIEWED ? [`... and ${lines.length - PREVIEWED} more`] : [];
  say.message(
    lines.length === 0 ? "The files match it already" : [...lines.slice(0, PREVIEWED), ...more].join("\n"),
  );
  if (options.dryRun) return id;
  const agreed = await confirm({
    message: `Change ${count(lines.length, "file")}? They are saved first.`,
    initialValue: false,
  });
  return agreed === true ? id : void cancel("Nothing was changed");
}
