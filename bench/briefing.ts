// The start hook, which builds the briefing, against a plain save, on a short and a long timeline.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { markdownTable } from "../scripts/reference.js";
import { onAgentEvent } from "../src/actions/hook.js";
import { editor, medians, ms, ratio, trackedFiles, type Contender } from "./measure.js";
import { fill } from "./scale.js";
import { ENV, freshRepository, sh, TOOL } from "./setup.js";

const [TURNS, EDITS] = [15, 4];
const WORDS = "Keep the interface as it is, and add no dependency. ".repeat(10);

/** One conversation, longer than the part of the timeline that a hook reads snapshot by snapshot. */
async function converse(cwd: string): Promise<void> {
  const files = trackedFiles(cwd).filter((path) => path.endsWith(".c"));
  for (let turn = 0; turn < TURNS; turn++) {
    const send = (event: string, fields: object): Promise<object> => {
      const payload = { session_id: "earlier", prompt_id: `${turn}`, cwd, ...fields };
      return onAgentEvent("claude", event, JSON.stringify(payload), { cwd, env: ENV });
    };
    await send("UserPromptSubmit", { prompt: `Step ${turn}. ${WORDS}` });
    for (const path of files.slice(turn * EDITS, (turn + 1) * EDITS)) {
      const call = { tool_name: "Edit", tool_input: { file_path: join(cwd, path) } };
      await send("PreToolUse", call);
      appendFileSync(join(cwd, path), "/* edited */\n");
      await send("PostToolUse", call);
    }
    await send("Stop", { last_assistant_message: WORDS });
  }
}

async function rowsFor(length: number): Promise<string[][]> {
  const cwd = freshRepository("small", `briefed-${length}`);
  // Saves would push the turns out of the timeline's end, so they are timed in a repository of their own.
  const other = freshRepository("small", "saved");
  fill(cwd, length - TURNS * (EDITS + 2));
  for (const folder of [cwd, other]) sh(folder, [...TOOL, "init", "--agent", "claude"]);
  sh(cwd, [...TOOL, "save"]);
  await converse(cwd);
  const start = (source: string, conversation: string): Contender => ({
    cwd,
    command: [...TOOL, "hook", "claude", "SessionStart"],
    input: JSON.stringify({ session_id: conversation, cwd, source }),
  });
  const hooks = [start("startup", "new"), start("compact", "earlier")];
  const row = (notes: string): string[] => {
    if (!sh(cwd, hooks[1]!.command, hooks[1]!.input).includes("Step 0."))
      throw new Error("the briefing lacks the first prompt");
    const [plain, ...times] = medians([
      { cwd: other, before: editor(other), command: [...TOOL, "save"] },
      ...hooks,
    ]);
    return [length.toLocaleString("en"), notes, ms(plain!), ...times.map((time) => ratio(time, plain!))];
  };
  const without = row("no");
  sh(cwd, [...TOOL, "save", "--goal", "The goal", "--next", "The step"]);
  const rows = [without, row("yes")];
  for (const folder of [cwd, other]) sh(folder, [...TOOL, "uninstall"]);
  return rows;
}

export async function briefing(): Promise<string> {
  const rows = [...(await rowsFor(100)), ...(await rowsFor(100_000))];
  return markdownTable(["Snapshots", "Notes", "Plain save", "New conversation", "After a compaction"], rows);
}
