// The disk through a simulated year of daily use. It needs no download.
import { randomBytes } from "node:crypto";
import { mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { markdownTable } from "../scripts/reference.js";
import { onAgentEvent } from "../src/actions/hook.js";
import { upkeep } from "../src/actions/upkeep.js";
import { filesBelow } from "../src/os/files.js";
import { ENV, HOME, sh, TOOL } from "./setup.js";

const DAY_MS = 86_400_000;
const DAYS = Number(process.env.BENCH_DAYS ?? 365);
const REPORTED = [30, 60, 120, 240, DAYS];
const TURNS_A_DAY = 6;
/** Of a file that does not compress, and that every turn writes anew. */
const CHANGING_BYTES = 16 * 1024;

const bytesIn = (folder: string): number =>
  filesBelow(folder).reduce((sum, file) => sum + statSync(join(folder, file)).size, 0);
const mib = (bytes: number): string => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

export async function year(): Promise<string> {
  const base = join(HOME, "year");
  const cwd = join(base, "repo");
  const [objects, backups] = [join(cwd, ".git", "objects"), join(base, "state")];
  rmSync(base, { recursive: true, force: true });
  mkdirSync(cwd, { recursive: true });
  sh(cwd, ["git", "init", "-q", "-b", "main"]);
  sh(cwd, ["git", "commit", "-q", "--allow-empty", "-m", "First"]);
  // What a prune writes is packed within the same upkeep, and has to have the simulated date by then.
  writeFileSync(
    join(cwd, ".git", "hooks", "pre-auto-gc"),
    "#!/bin/sh\nnow=@$GIT_TEST_DATE_NOW\nfind .git/objects -type f -newermt $now -exec touch -d $now {} +\n",
    { mode: 0o755 },
  );
  sh(cwd, ["git", "config", "checkpoint.backup", "false"]);
  sh(cwd, [...TOOL, "init"]);
  sh(cwd, ["git", "config", "--unset", "checkpoint.backup"]);
  const realNow = Date.now;
  const rows: string[][] = [];
  for (let day = 1; day <= DAYS; day++) {
    const shift = (DAYS + 1 - day) * DAY_MS;
    Date.now = (): number => realNow() - shift;
    const seconds = Math.floor(Date.now() / 1000);
    // Git has its default settings, and takes the simulated day for the present.
    const env = { ...ENV, HOME: base, XDG_STATE_HOME: backups, GIT_TEST_DATE_NOW: String(seconds) };
    const send = (event: string, fields: object = {}): Promise<object> =>
      onAgentEvent("claude", event, JSON.stringify({ session_id: `day-${day}`, cwd, ...fields }), {
        cwd,
        env,
      });
    const backdate = (): void => {
      for (const file of filesBelow(objects).map((name) => join(objects, name)))
        if (statSync(file).mtimeMs > Date.now()) utimesSync(file, seconds, seconds);
    };
    for (let at = 0; at < TURNS_A_DAY; at++) {
      await send("UserPromptSubmit", { prompt: `Step ${at}` });
      const call = { tool_name: "Bash", tool_input: { command: "./build" }, tool_use_id: `${day}-${at}` };
      await send("PreToolUse", call);
      writeFileSync(join(cwd, "output.bin"), randomBytes(CHANGING_BYTES));
      await send("PostToolUse", call);
      await send("Stop");
    }
    backdate();
    await upkeep({ cwd, env });
    backdate();
    if (!REPORTED.includes(day)) continue;
    const kept = Number(sh(cwd, ["git", "rev-list", "--all", "--objects", "--disk-usage"]));
    rows.push([
      String(day),
      ...[day * TURNS_A_DAY * CHANGING_BYTES, kept, bytesIn(objects), bytesIn(backups)].map(mib),
    ]);
  }
  Date.now = realNow;
  return markdownTable(["Day", "Written", "Kept by retention", "`.git/objects`", "The backup"], rows);
}
