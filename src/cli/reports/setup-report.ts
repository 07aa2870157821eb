// What `init` and `uninstall` print.
import type { Todo } from "../../setup/desired.js";
import type { Change } from "../../setup/plan.js";
import { count, inertLine } from "../../text/words.js";
import type { Terminal } from "../terminal.js";

export const CHANGES_JSON = "changes[] (action, target, purpose), todo[] (message, lines[])";

const PAST: Record<Change["action"], string> = {
  create: "created",
  edit: "edited",
  wrap: "wrapped",
  set: "set",
  remove: "removed",
  restore: "restored",
  unset: "unset",
};

/** The folders of skills and of hook scripts, whose many files share a line. */
const BULK = /^(.*\bskills\/)checkpoint-[^/]+\/|^(.*\bcheckpoint\/hooks\/)/;

function folded(changes: readonly Change[]): Change[] {
  const groups = new Map<string, { folder: string; members: Change[] }>();
  for (const change of changes) {
    const [, skills, scripts] = BULK.exec(change.target) ?? [];
    const folder = skills ?? scripts ?? change.target;
    const key = `${change.action} ${folder}`;
    groups.set(key, { folder, members: [...(groups.get(key)?.members ?? []), change] });
  }
  return [...groups.values()].map(({ folder, members }) => {
    const first = members[0]!;
    if (members.length === 1) return first;
    const noun = first.purpose === "skill" ? "skill file" : first.purpose || "file";
    return { ...first, target: folder, purpose: count(members.length, noun) };
  });
}

export function describeChanges(all: readonly Change[], dryRun: boolean, terminal: Terminal): string[] {
  const changes = folded(all);
  const width = Math.min(46, Math.max(0, ...changes.map(({ target }) => target.length)));
  return changes.map(({ action, target, purpose }) => {
    const verb = terminal.paint("green", (dryRun ? action : PAST[action]).padEnd(8));
    return `  ${verb}  ${inertLine(target.padEnd(width))}  ${purpose && terminal.paint("dim", purpose)}`.trimEnd();
  });
}

/** Lines to copy are not indented, because a here-document has to end in the first column. */
export function describeTodo(todo: readonly Todo[], terminal: Terminal): string[] {
  return todo.flatMap(({ message, lines }) => [
    "",
    terminal.paint("yellow", `To do: ${message}${lines.length > 0 ? ":" : ""}`),
    ...lines,
  ]);
}
