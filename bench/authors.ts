// What the lasting record costs: in room, in a commit, and in `blame` of a long history.

import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { markdownTable } from "../scripts/reference.js";
import { RECORD_REF } from "../src/turns/authorship/record.js";
import { medians, ms, ratio, trackedFiles } from "./measure.js";
import { linkTool, playTurn, withTool } from "./review.js";
import { freshRepository, sh, TOOL } from "./setup.js";

const TURNS = 30;
const COMMITS = 10_000;
const FILES = 25;

function sizeOfRecord(cwd: string): number {
  const sizes = sh(cwd, ["git", "ls-tree", "-r", "--format=%(objectsize)", RECORD_REF]);
  return sizes
    .trim()
    .split("\n")
    .reduce((sum, size) => sum + Number(size), 0);
}

/** Each rewrites one line of one of the files. */
function addCommits(cwd: string, paths: readonly string[]): void {
  const files = paths.map((path) => ({
    path,
    lines: readFileSync(join(cwd, path), "utf8").split("\n").slice(0, 300),
  }));
  const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const start = Math.floor(Date.now() / 1000) - 400 * 86_400;
  const commits = Array.from({ length: COMMITS }, (_, at) => {
    const { path, lines } = files[at % files.length]!;
    lines[(at * 7919) % (lines.length - 1)] = `/* edit ${at} */`;
    return `commit refs/heads/main\ncommitter A <a@example.com> ${start + at * 3000} +0000\n${data(`Edit ${at}`)}${at === 0 ? "from refs/heads/main^0\n" : ""}M 644 inline ${path}\n${data(lines.join("\n"))}`;
  });
  sh(cwd, ["git", "fast-import", "--quiet"], commits.join(""));
  sh(cwd, ["git", "reset", "-q", "--hard"]);
}

export async function authors(): Promise<string> {
  linkTool();
  const [cwd, plain] = [freshRepository("small", "authors"), freshRepository("small", "no-record")];
  const paths = trackedFiles(cwd)
    .filter((path) => path.endsWith(".c"))
    .slice(0, FILES);
  let edits = 0;
  const edit = (folder: string): void => {
    for (const path of [0, 1, 2].map((at) => paths[(edits + at) % paths.length]!))
      appendFileSync(
        join(folder, path),
        Array.from({ length: 10 }, (_, at) => `int value_${edits}_${at};\n`).join(""),
      );
    edits++;
  };
  const commit = withTool("git", "commit", "-qam", "Work");
  for (const folder of [cwd, plain]) {
    addCommits(folder, paths);
    sh(folder, withTool(...TOOL, "init", "--agent", "claude"));
    for (let turn = 0; turn < TURNS; turn++) {
      playTurn(folder, () => edit(folder));
      sh(folder, commit);
    }
  }
  const blameRow = async (state: string): Promise<string[]> => {
    await sleep(2000);
    const [ours, gits, startUp] = medians(
      [
        ["checkpoint", "blame", paths[0]!],
        ["blame", paths[0]!],
        ["checkpoint", "--version"],
      ].map((words) => ({
        cwd,
        command: withTool("git", ...words),
      })),
    ) as [number, number, number];
    return [
      `\`blame\` with ${COMMITS} commits, ${state}, without ${ms(startUp)} of start-up, and \`git blame\``,
      ms(ours - startUp),
      ms(gits),
      ratio(ours - startUp, gits),
    ];
  };
  const blames = [await blameRow(`the last ${TURNS} in snapshots`)];
  sh(cwd, [...TOOL, "prune", "--keep", "1", "--prompts"]);
  blames.push(await blameRow("the snapshots pruned"));
  const perTurn = sizeOfRecord(cwd) / TURNS;
  const [recorded, unrecorded] = medians(
    [cwd, plain].map((folder) => ({ cwd: folder, before: () => edit(folder), command: commit })),
  ) as [number, number];
  return markdownTable(
    ["Case", "Ours", "Against", "Ratio"],
    [
      [
        "The record of a turn that adds 30 lines to 3 files, without its text",
        `${Math.round(perTurn)} bytes`,
        "",
        "",
      ],
      ["`git commit`, with a record and without", ms(recorded), ms(unrecorded), ratio(recorded, unrecorded)],
      ...blames,
    ],
  );
}
