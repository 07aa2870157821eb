// What blame and a filtered log cost on a long timeline of turns and calls.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { markdownTable } from "../scripts/reference.js";
import { TOOL_IDENTITY } from "../src/git/identity.js";
import { newId } from "../src/snapshots/format/ids.js";
import { snapshotMessage, type Label } from "../src/snapshots/format/snapshot.js";
import { medians, ms, ratio, trackedFiles } from "./measure.js";
import { freshRepository, sh, TOOL } from "./setup.js";

const CALLS_IN_A_TURN = 8;
const EDITED_FILES = 25;

/** Each call rewrites one line of one file. Returns a repository with that timeline, and one of the files. */
function withTurns(length: number): { cwd: string; file: string } {
  const cwd = freshRepository("small", `turns-${length}`);
  const head = sh(cwd, ["git", "rev-parse", "HEAD"]).trim();
  const files = trackedFiles(cwd)
    .filter((path) => path.endsWith(".c"))
    .slice(0, EDITED_FILES)
    .map((path) => ({ path, lines: readFileSync(join(cwd, path), "utf8").split("\n").slice(0, 300) }));
  let previous = (JSON.parse(sh(cwd, [...TOOL, "save", "--json"])) as { id: string }).id;
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const commits: string[] = [];
  const add = (label: Label & { message: string }, change = ""): string => {
    const common = { name: null, session: null, head, branch: "main", details: undefined, agent: "claude" };
    const id = newId();
    const message = snapshotMessage({ ...label, ...common, conversation: "bench", id, previous });
    const start = commits.length === 0 ? "from refs/checkpoints^0\n" : "";
    const committer = `${TOOL_IDENTITY} ${Math.floor(Date.now() / 1000)} +0000`;
    commits.push(`commit refs/checkpoints\ncommitter ${committer}\n${data(message)}${start}${change}`);
    return (previous = id);
  };
  for (let edits = 0; commits.length < length;) {
    const message = `claude: Step ${edits}`;
    const turn = add({ kind: "prompt", message, reportsCalls: true });
    for (let at = 0; at < CALLS_IN_A_TURN; at++, edits++) {
      const { path, lines } = files[edits % files.length]!;
      lines[(edits * 7919) % (lines.length - 1)] = `/* edit ${edits} */`;
      const call = { id: `${turn}/${at}`, tool: "Edit", command: path };
      const label = {
        message: `Edit ${path}`,
        turn,
        call,
        writers: new Map([[path, [call.id]]]),
        partial: [path],
      };
      add({ kind: "call", ...label }, `M 644 inline ${path}\n${data(lines.join("\n"))}`);
    }
    add({ kind: "turn", message, turn, reportsCalls: true });
  }
  sh(cwd, ["git", "fast-import", "--quiet"], commits.join(""));
  for (const { path, lines } of files) writeFileSync(join(cwd, path), lines.join("\n"));
  // A timeline that grew one snapshot at a time has its index.
  sh(cwd, [...TOOL, "save"]);
  return { cwd, file: files[0]!.path };
}

export async function asking(): Promise<string> {
  const [short, long] = [withTurns(1000), withTurns(10_000)];
  const { cwd, file } = long;
  const [ours, gits, startUp] = medians([
    { cwd, command: [...TOOL, "blame", file] },
    { cwd, command: ["git", "blame", "refs/checkpoints", "--", file] },
    { cwd, command: [...TOOL, "--version"] },
  ]) as [number, number, number];
  const filters = { "--agent": ["--agent", "claude"], "-S": ["-S", "/* edit"], "-- <path>": ["--", file] };
  const rows = Object.entries(filters).map(([name, flags]) => {
    const command = [...TOOL, "log", "-n", "20", ...flags];
    const [few, many] = medians([short, long].map(({ cwd }) => ({ cwd, command }))) as [number, number];
    return [`log -n 20 ${name}`, ms(few), ms(many), ratio(many, few)];
  });
  return [
    markdownTable(
      ["blame", "git blame", "Start-up", "Ratio, without start-up"],
      [[ms(ours), ms(gits), ms(startUp), ratio(ours - startUp, gits)]],
    ),
    markdownTable(["Snapshots in the timeline", "1,000", "10,000", "Ratio"], rows),
  ].join("\n\n");
}
