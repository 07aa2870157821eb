// How time and memory grow with the length of the timeline.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { markdownTable } from "../scripts/reference.js";
import { TOOL_IDENTITY } from "../src/git/identity.js";
import { newId } from "../src/snapshots/format/ids.js";
import { snapshotMessage } from "../src/snapshots/format/snapshot.js";
import { editor, medians, ms, ratio, timeAndMemory, type Contender } from "./measure.js";
import { freshRepository, sh, TOOL } from "./setup.js";

/** Makes a timeline with `git fast-import`, one changed file to a snapshot. Returns the oldest id. */
export function fill(cwd: string, length: number): string {
  const head = sh(cwd, ["git", "rev-parse", "HEAD"]).trim();
  const oldest = (JSON.parse(sh(cwd, [...TOOL, "save", "--json"])) as { id: string }).id;
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  let previous = oldest;
  const commits = Array.from({ length: length - 1 }, (_, at) => {
    const id = newId();
    const message = snapshotMessage({
      id,
      previous,
      kind: "manual",
      message: `Step ${at}`,
      name: null,
      session: null,
      head,
      branch: "main",
      details: undefined,
    });
    previous = id;
    const start = at === 0 ? "from refs/checkpoints^0\n" : "";
    return `commit refs/checkpoints\ncommitter ${TOOL_IDENTITY} ${Math.floor(Date.now() / 1000)} +0000\n${data(message)}${start}M 644 inline step.txt\n${data(`${at}`)}`;
  });
  sh(cwd, ["git", "fast-import", "--quiet"], commits.join(""));
  return oldest;
}

function byLength(): string {
  const lengths = [100, 10_000, 100_000];
  const repositories = lengths.map((length) => {
    const cwd = freshRepository("small", `timeline-${length}`);
    return { cwd, oldest: fill(cwd, length), before: editor(cwd) };
  });
  const cases: Record<string, (oldest: string) => string[]> = {
    save: () => ["save"],
    status: () => ["status"],
    "log -n 20": () => ["log", "-n", "20"],
    "Lookup of the oldest id": (oldest) => ["show", oldest],
    "Lookup of a prefix": (oldest) => ["show", oldest.slice(0, 7)],
  };
  const rows = Object.entries(cases).map(([name, args]) => {
    const contenders = repositories.map(({ cwd, oldest, before }): Contender => ({
      cwd,
      before,
      command: [...TOOL, ...args(oldest)],
    }));
    const times = medians(contenders, name.startsWith("Lookup") ? 3 : undefined);
    return [name, ...times.map(ms), ratio(times[2]!, times[0]!), timeAndMemory(contenders[2]!)[1]];
  });
  return markdownTable(
    ["Snapshots in the timeline", "100", "10,000", "100,000", "Ratio", "Memory at 100,000"],
    rows,
  );
}

function storage(): string {
  const cwd = freshRepository("small", "checkpoint");
  const packed = (): number => {
    sh(cwd, ["sh", "-c", "git reflog expire --expire=now --all && git gc -q --prune=now"]);
    const folder = join(cwd, ".git/objects/pack");
    return readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
  };
  const [snapshots, edit, before] = [100, editor(cwd), packed()];
  for (let at = 0; at < snapshots; at++) {
    edit();
    sh(cwd, [...TOOL, "save"]);
  }
  return markdownTable(
    ["Stored per snapshot, after git gc"],
    [[`${Math.round((packed() - before) / snapshots)} bytes`]],
  );
}

export async function scale(): Promise<string> {
  return [byLength(), storage()].join("\n\n");
}
