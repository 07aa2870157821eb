// How long the page takes to show its first diff, with a long timeline and with a large change.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { chromium, type Browser } from "playwright-core";
import { markdownTable } from "../scripts/reference.js";
import { findProgram } from "../src/os/programs.js";
import { hookedRepository } from "./calls.js";
import { editor, median, ms, ratio, ROUNDS, trackedFiles } from "./measure.js";
import { playTurn } from "./review.js";
import { fill } from "./scale.js";
import { ENV, freshRepository, sh, TOOL } from "./setup.js";

/** Looks once a frame. Playwright's own waiting backs off to half a second. */
const FIRST_DIFF = `(async () => {
  while (!document.querySelector("tr.added")) await new Promise(requestAnimationFrame);
})()`;

async function timeToDiff(browser: Browser, snapshots: number, changed: number): Promise<number> {
  const cwd = freshRepository("middle", "checkpoint");
  fill(cwd, snapshots - 1);
  const sources = trackedFiles(cwd).filter((path) => /\.(rst|yaml|txt)$/.test(path));
  for (const path of sources.slice(0, changed)) appendFileSync(join(cwd, path), "One more line\n");
  sh(cwd, [...TOOL, "save"]);
  return (await timesToDiff(browser, cwd, [""]))[0]!;
}

/** The median for each address. They take turns. */
async function timesToDiff(browser: Browser, cwd: string, addresses: readonly string[]): Promise<number[]> {
  const server = spawn(TOOL[0]!, [...TOOL.slice(1), "ui", "--no-open"], { cwd, env: ENV });
  const closed = once(server, "close");
  const times = addresses.map((): number[] => []);
  try {
    const [origin, token] = String(await once(server.stdout, "data"))
      .trim()
      .split("#token=");
    for (let round = 0; round < ROUNDS; round++)
      for (const [at, address] of addresses.entries()) {
        const tab = await browser.newPage();
        await tab.addInitScript(`sessionStorage.setItem("token", "${token}")`);
        const start = performance.now();
        await tab.goto(origin + address);
        await tab.evaluate(FIRST_DIFF);
        times[at]!.push(performance.now() - start);
        await tab.close();
      }
  } finally {
    server.kill("SIGINT");
    await closed;
  }
  return times.map(median);
}

async function oldTurn(browser: Browser): Promise<string> {
  const cwd = await hookedRepository("middle", "checkpoint");
  const edit = editor(cwd);
  const turn = (): { id: string; turn: string } => {
    playTurn(cwd, edit);
    return (
      JSON.parse(sh(cwd, [...TOOL, "log", "-n", "1", "--json"])) as { snapshots: [ReturnType<typeof turn>] }
    ).snapshots[0];
  };
  const old = turn();
  fill(cwd, 10_000);
  const turns = [turn(), old];
  const views = {
    Timeline: turns.map((one) => `#Timeline?at=${one.id}&turn=${one.turn}`),
    Review: turns.map((one) => `#Review?turns=${one.turn}`),
  };
  const rows: string[][] = [];
  for (const [view, addresses] of Object.entries(views)) {
    const [latest, oldest] = (await timesToDiff(browser, cwd, addresses)) as [number, number];
    rows.push([view, ms(latest), ms(oldest), ratio(oldest, latest)]);
  }
  sh(cwd, [...TOOL, "uninstall"]);
  return markdownTable(["View", "The latest turn", "A turn 10,000 snapshots back", "Ratio"], rows);
}

export async function page(): Promise<string> {
  const executablePath = findProgram("chromium", process.env);
  if (!executablePath) return "The page was not measured: put chromium on PATH.";
  const browser = await chromium.launch({ executablePath });
  const rows: string[][] = [];
  try {
    let usual: number | undefined;
    for (const [snapshots, changed] of [
      [100, 25],
      [10_000, 25],
      [100, 5000],
    ] as const) {
      const time = await timeToDiff(browser, snapshots, changed);
      usual ??= time;
      rows.push([snapshots.toLocaleString("en"), changed.toLocaleString("en"), ms(time), ratio(time, usual)]);
    }
    const table = markdownTable(
      ["Snapshots", "Files in the diff", "From opening to the first diff", "Ratio"],
      rows,
    );
    return `${table}\n\n${await oldTurn(browser)}`;
  } finally {
    await browser.close();
  }
}
