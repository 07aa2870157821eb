// An agent's own to-do list, from the recorded calls of its to-do tool.
import { findHost } from "../hosts/index.js";
import type { Call } from "../snapshots/format/activity.js";

const ITEM = /^\[[ x]\] /;
const BY_NUMBER = /^(\[[ x]\] )#(\d+)$/;

/**
 * The list as `[ ] item` and `[x] item` lines. Some tools give one item at a time and refer to it by number,
 * which can only be followed if `calls` are all that the conversation made.
 */
export function todoListOf(agent: string, calls: readonly Call[], isWhole: boolean): string[] {
  const itemTools = findHost(agent)?.todoItemTools ?? [];
  let items: string[] = [];
  for (const { tool, command = "" } of calls) {
    if (!ITEM.test(command)) continue;
    const [, box = "", number] = BY_NUMBER.exec(command) ?? [];
    if (!itemTools.includes(tool)) items = command.split("\n");
    else if (!isWhole) items = [];
    else if (number)
      items = items.map((item, at) => (at + 1 === Number(number) ? item.replace(ITEM, box) : item));
    else {
      const known = items.findIndex((item) => item.replace(ITEM, "") === command.replace(ITEM, ""));
      items[known === -1 ? items.length : known] = command;
    }
  }
  return items;
}
