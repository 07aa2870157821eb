import { describe, expect, test } from "vitest";
import { parseDay } from "../../src/text/time.js";
import { byHand, withAgent } from "../support/agent.js";
import { secondWorktree, writes } from "./support.js";

test("status --all has each worktree with its agents and changes, and writes nothing", async () => {
  const { repo, agent } = withAgent();
  const { other, rival } = secondWorktree(repo);
  secondWorktree(repo, "gone");
  repo.write({ "../gone": null });
  await agent.turn("Finished", { a: "2\n" });
  await rival.prompt("Under way");
  await rival.shell(`${writes("x", "x")}; rm a`);
  const before = repo.files(".git", true);
  expect(repo.json("status", "--all").worktrees).toMatchObject([
    {
      folder: repo.dir,
      branch: "main",
      conversations: [{ agent: "claude", running: false, prompt: "Finished" }],
      changes: [{ path: "a", status: "modified" }],
    },
    {
      folder: other.dir,
      branch: "other",
      conversations: [{ agent: "codex", running: true, prompt: "Under way" }],
      changes: [
        { path: "a", status: "deleted" },
        { path: "x", status: "added" },
      ],
    },
  ]);
  expect(other.cli("status", "--all").stdout).toMatch(
    /\* \S+other {2}other\n {4}codex {2}at work {2}Under way\n {4}2 uncommitted: a, x/,
  );
  expect(repo.files(".git", true)).toEqual(before);
  await rival.send("SessionEnd");
  expect(repo.json("status", "--all").worktrees[1].conversations[0].running).toBe(false);
});

test("status speaks of sessions only where there are some", () => {
  const { repo } = withAgent();
  const said = () => Object.values(repo.cli("status")).join();
  expect(said()).not.toMatch(/session/i);
  repo.json("start", "login");
  expect(said()).toContain("Session: ");
});

test("worktree -b --copy starts a branch, with the dependencies and ignored settings", () => {
  const { repo } = withAgent({ ".gitignore": "node_modules\n.env\ndist\n", a: "1\n" });
  repo.write({
    a: "2\n",
    ".env": { content: "KEY=1\n", mode: 0o600 },
    "node_modules/m/dist/i.js": "1",
    "dist/old.js": "1",
  });
  expect(repo.cli("worktree", "../try", "-b", "try", "--copy").stderr).not.toContain("warning");
  const made = repo.at("../try");
  const { "dist/old.js": built, ...rest } = repo.files();
  expect([made.files(), built]).toEqual([rest, "644 1"]);
  expect(made.git("status", "-sb")).toBe("## try\n M a");
  expect(["try", "a b"].map((name) => repo.failure("worktree", "../more", "-b", name).code)).toEqual([
    "branch-exists",
    "usage",
  ]);
  expect(repo.has("../more")).toBe(false);
});

describe("log", () => {
  test("--grep finds words in any order, shows them, and lists nothing else", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Begin", { a: "2\n" });
    byHand(repo, { unrelated: "1\n" });
    await agent.turn("Tidy up\nand run prettier on the login form", { a: "3\n" });
    const { stdout, stderr } = repo.cli("log", "--grep", "LOGIN prettier");
    expect(stdout).toMatch(/^\w+ .*claude: Tidy up \(1 call\)\n {4}and run prettier on the login form\n$/);
    expect(stderr).toBe("");
    await secondWorktree(repo).rival.turn("Use biome");
    expect(repo.cli("log", "--grep", "biome").stderr).toContain("another worktree has a match");
  });

  test("has one row for a step, and none for a hook that found nothing", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Edit", { a: "2\n" });
    await agent.send("PreCompact", { trigger: "manual" });
    byHand(repo, { mine: "1\n" });
    repo.json("undo");
    repo.json("redo");
    const rows = repo.cli("log").stdout.trim().split("\n");
    expect(rows.map((row) => row.replace(/^\w+ +just now +(\w+) +1 file +/, "$1 "))).toEqual([
      `redo Brought back claude's turn "Edit"`,
      `undo Took back claude's turn "Edit"`,
      "outside mine",
      "turn claude: Edit (1 call)",
    ]);
    expect(repo.cli("log", "--calls").stdout).toMatch(/safety[^]*compact/);
    expect(repo.json("log", "--since", "today", "--until", "today").snapshots).not.toEqual([]);
  });

  test.each([
    ["today", [2026, 5, 24]],
    ["Monday", [2026, 5, 22]],
    ["wed", [2026, 5, 24]],
    ["last wednesday", [2026, 5, 17]],
    ["last week", [2026, 5, 17, 15]],
  ])("reads %s as a time", (text, date) => {
    expect(parseDay(text, new Date(2026, 5, 24, 15).getTime())).toBe(new Date(...date).getTime());
  });
});

test("-h lists the daily commands, and -h --all every one", () => {
  const { repo } = withAgent();
  const [short, whole] = [repo.cli("-h").stdout, repo.cli("-h", "--all").stdout];
  expect(short.split("\n").length).toBeLessThan(32);
  expect([
    short.includes("  commit "),
    short.includes("gate withdraw"),
    whole.includes("  gate withdraw "),
  ]).toEqual([true, false, true]);
});
