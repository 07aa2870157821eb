// What `rollback`, `undo`, `redo` and `revert` print.
import type { StepOptions, StepResult } from "../../actions/take-back/step.js";
import { spellingKey } from "../../os/names.js";
import { explainSkipped } from "../../snapshots/files/skip-reasons.js";
import { count, inertLine, some } from "../../text/words.js";
import { describeStepInfo } from "../../turns/describe.js";
import { describeRefChange } from "../../turns/refs.js";
import type { Output } from "../command.js";
import type { Terminal } from "../terminal.js";

export const STEP_JSON =
  "target, safety, restored[], removed[], skipped[{path, reason}], restaged[], head, unignored[]";

/** A real run lists this many paths of each kind. A dry run and `--json` list them all. */
const LISTED = 50;
/** For more uncertain files than this, one command is offered for all. */
const OFFERED = 3;

const FORCEABLE = new Set(["too-large", "sparse", "beyond-backup", "in-the-way", "unscanned"]);

export const TAKE_BACK_JSON =
  "step{kind, id, agent, prompt, time}, refs[{ref, from, to, restored, folder}], canRestoreRefs, otherHeads[{folder, commit, branch}], staged[], uncertain[], conflicts[]; a skipped file with the reason uncertain also has call and command";

/** What was taken back, and what that step did besides changing files. `again` is the command that repeats it. */
export function aboutStep(
  {
    step,
    safety,
    restored,
    removed,
    restaged,
    passedOver = 0,
    refs = [],
    canRestoreRefs,
    staged = [],
    uncertain = [],
    skipped,
  }: StepResult,
  again: string,
  hunks?: readonly string[],
): { before: string[]; after: string[] } {
  const passed = passedOver > 0 ? `, passing over ${count(passedOver, "turn")} without changes` : "";
  const isDry = safety === null;
  const after = refs.map(
    (change) =>
      `${change.folder ? `In ${change.folder}, it` : "It"} had ${describeRefChange(change)}; that ${change.restored ? (isDry ? "would be undone" : "is undone") : "stays"}`,
  );
  if (canRestoreRefs)
    after.push(`To put HEAD, branches and the stash back too: git checkpoint ${again} --head --index`);
  if (uncertain.length > 0)
    after.push(`Uncertain: someone else may have removed or reset ${some(uncertain)}`);
  const commands = skipped.flatMap(({ command }) => command ?? []);
  const offers = commands.length > OFFERED ? [`git checkpoint ${again} --force`] : commands;
  after.unshift(...offers.map((command) => `To take that back too: ${command}`));
  if (staged.length > 0)
    after.push(
      `It had changed ${some(staged)} in the staging area; to put that back: git checkpoint ${again} --index`,
    );
  return {
    before:
      step &&
      (restored.length + removed.length + restaged.length > 0 || refs.some((change) => change.restored))
        ? [
            inertLine(
              `${isDry ? "Would take" : "Took"} back ${hunks ? `${count(hunks.length, "hunk")} of ` : ""}${describeStepInfo(step)}${passed}`,
            ),
          ]
        : [],
    after: after.map(inertLine),
  };
}

/** Marks each removed path that is back under another letter case or Unicode form, and so can look still present. */
function removedLines({ removed, restored }: StepResult): string[] {
  const back = new Map(restored.map((path) => [spellingKey(path), path]));
  return removed.map((path) => {
    const other = back.get(spellingKey(path));
    return other === undefined || other === path ? path : `${path} (another spelling of ${other})`;
  });
}

const describeHead = ({ branch, commit }: NonNullable<StepResult["head"]>): string =>
  `${branch === null ? "" : `on ${inertLine(branch)} `}at ${commit?.slice(0, 8) ?? "its start, before any commit"}`;

/** What happens to a file that is not removed, as a plan and as a deed. */
const RESTORED = ["restore", "restored"] as const;
export const WRITTEN = ["write", "wrote"] as const;

export function describeStep(
  result: StepResult,
  { force }: StepOptions,
  terminal: Terminal,
  reverseWith: string,
  purpose = "to match",
  about: ReturnType<typeof aboutStep> = { before: [], after: [] },
  verbs: readonly [string, string] = RESTORED,
): Output {
  const dry = result.safety === null;
  const { conflicts = [] } = result;
  const write = verbs[dry ? 0 : 1];
  const list = (verb: string, style: "green" | "red", paths: string[]): string[] => {
    const shown = dry ? paths : paths.slice(0, LISTED);
    const more = paths.length > shown.length ? [`  ... and ${paths.length - shown.length} more ${verb}`] : [];
    return [
      ...shown.map((path) => `  ${terminal.paint(style, verb.padEnd(8))}  ${inertLine(path)}`),
      ...more,
    ];
  };
  const deeds = [
    result.restored.length > 0 && `${write} ${count(result.restored.length, "file")}`,
    result.removed.length > 0 && `${dry ? "remove" : "removed"} ${count(result.removed.length, "file")}`,
    result.restaged.length > 0 && `${dry ? "restage" : "restaged"} ${count(result.restaged.length, "path")}`,
    !result.head && result.refs?.some(({ restored }) => restored) && "put refs back",
    result.head && `put HEAD ${describeHead(result.head)}`,
    ...(result.otherHeads ?? []).map((head) => `put HEAD of ${inertLine(head.folder)} ${describeHead(head)}`),
  ]
    .filter(Boolean)
    .join(", ");
  const goal = purpose && ` ${purpose} ${terminal.paint("yellow", result.target.slice(0, 12))}`;
  const text = [
    ...about.before,
    ...list(write, "green", result.restored),
    ...list(dry ? "remove" : "removed", "red", removedLines(result)),
    ...explainSkipped(result.skipped).map((line) => `Skipped: ${inertLine(line)}`),
    ...(result.unignored.length > 0 ? [`No longer ignored: ${inertLine(some(result.unignored))}`] : []),
    ...about.after,
    ...(conflicts.length > 0
      ? [`${terminal.paint("red", "Conflicts to resolve:")} ${inertLine(some(conflicts, LISTED))}`]
      : []),
  ];
  if (!deeds) text.push(`No file had to change${goal}`);
  else if (dry) text.push(`Would ${deeds}${goal}`);
  else {
    text.push(`${deeds[0]!.toUpperCase()}${deeds.slice(1)}${goal}`);
    text.push(
      `Your previous state is snapshot ${terminal.paint("yellow", result.safety!)}`,
      `To reverse this: git checkpoint ${reverseWith}`,
    );
  }
  const forceable = !force && result.skipped.some(({ reason }) => FORCEABLE.has(reason));
  const hint = `if ${result.target} holds a file that was skipped, \`git checkpoint rollback ${result.target} --force\` saves what is there and replaces it`;
  return {
    json: result,
    text,
    hint: forceable ? hint : undefined,
    exitCode: conflicts.length > 0 ? 1 : undefined,
  };
}
