import { expect, test } from "vitest";
import { follow } from "../support/agent.js";
import { backupOf, outside, project, SECRET } from "./support.js";

async function withLinked() {
  const { repo, agent } = project();
  await agent.turn("Branch off", "git worktree add -q ../w", { "../w/n": "work" });
  const listed = () => outside(repo).json("recover", "--list").backups[0].worktrees;
  return { repo, linked: repo.at("../w"), listed };
}

test.each([
  "rm -rf ../w",
  "git worktree remove --force ../w",
  "git worktree remove --force ../w; git branch -D w; echo 2 > a; git checkpoint",
  'rm -rf ../w "$PWD"',
])("after `%s`, recover --list has a command that brings the work back", async (deletion) => {
  const { repo, linked, listed } = await withLinked();
  repo.sh(deletion);
  const [{ name, command }] = listed();
  expect(name).toBe("w");
  expect(outside(repo).cli("recover", "--list").stdout).toContain(command);
  outside(repo).sh(command.replace("<dir>", linked.dir));
  expect(linked.git("status", "--short")).toBe("?? n");
});

test("a worktree that is there, was moved or held no uncommitted work is not listed", async () => {
  const { repo, listed } = await withLinked();
  expect(listed()).toEqual([]);
  repo.git("worktree", "move", "../w", "../moved");
  expect(listed()).toEqual([]);
  repo.at("../moved").sh('git add n; git commit -qm n; git checkpoint -m done; rm -rf "$PWD"');
  expect(listed()).toEqual([]);
});

test.each([
  "rm -rf ../w",
  "git worktree remove --force ../w",
  "git worktree remove --force ../w; git branch -D w",
])(
  "after a turn of `%s`, undo leaves the turn before alone, and its hint brings the worktree back",
  async (command) => {
    const { repo, agent } = project();
    await agent.turn("Good", { a: "2\n" }, "git worktree add -q ../w", { "../w/n": "work" });
    await agent.turn("Tidy", command);
    expect(agent.told.join()).toContain("git checkpoint recover");
    follow(repo, repo.failure("undo").hint);
    expect([repo.read("a"), repo.at("../w").git("status", "--short")]).toEqual(["2\n", "?? n"]);
    expect(repo.at("../w").json("undo").removed).toEqual(["n"]);
  },
);

test("after a submodule is deleted, the hints of undo and recover bring it back", async () => {
  const { repo, agent } = project();
  repo.sh(
    "git init -q ../lib; (cd ../lib; echo 1 > f; git add f; git commit -qm lib); git submodule add -q ../lib lib; git commit -qm lib",
  );
  await agent.turn("Work", "echo work > lib/f");
  await agent.turn("Tidy", "rm -rf lib");
  expect(repo.cli("recover").stderr).toContain(`git checkpoint recover ${repo.path("lib")}`);
  follow(repo, repo.failure("undo").hint);
  expect(repo.read("lib/f")).toBe("work\n");
});

test.each([
  ["rm .env", "deleted"],
  ["echo KEY=2 > .env", "modified"],
])(
  "after a turn of only `%s`, log and show name the file, and rollback leads to it",
  async (command, status) => {
    const { repo, agent } = project();
    await agent.turn("Tidy", command);
    await agent.turn("Other", { a: "2\n" });
    const [line, ...others] = repo.cli("log", "--", ".env").stdout.trimEnd().split("\n");
    expect(line).toMatch(new RegExp(`turn +1 file .*Tidy.* ignored: \\.env \\(${status}\\)$`));
    expect(others).toEqual([]);
    expect(repo.cli("log").stdout.match(/ignored: .*/g)).toHaveLength(1);
    const id = line.slice(0, 8);
    expect(repo.cli("show", id).stdout).toContain(`Ignored: .env (${status})`);
    follow(repo, repo.cli("rollback", `${id}~1`, "--", ".env").stderr.trimEnd());
    expect(repo.read(".env")).toBe(SECRET);
  },
);

test("log and recover --list still work with a damaged backup", async () => {
  const { repo, agent } = project();
  await agent.turn("Tidy", "rm .env");
  repo.sh(`echo '[broken' > '${backupOf(repo)}/config'`);
  expect(repo.cli("log")).toMatchObject({ status: 0, stdout: expect.stringContaining("Tidy") });
  expect(repo.cli("recover", "--list")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("could not be read"),
  });
});
