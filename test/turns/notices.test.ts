import { expect, test } from "vitest";
import { follow, numbered, withAgent } from "../support/agent.js";

const WORK = numbered({ 2: "mine" });

test.each(["git checkout -- .", "git reset --hard", "rm a", ": > a", "echo other > a"])(
  "after `%s`, the agent and the user are told the way back",
  async (command) => {
    const { repo, agent } = withAgent({ a: numbered() });
    repo.write({ a: WORK });
    await agent.turn("Tidy", command);
    expect(agent.told).toEqual([expect.stringMatching(/1 file\. .* -- a$/)]);
    expect(agent.shown).toEqual(agent.told);
    follow(repo, agent.told[0]);
    expect(repo.read("a")).toBe(WORK);
  },
);

test.each([
  "git stash",
  "git commit -am work",
  "echo more >> a && git commit -am work",
  "mv a b",
  "sed -i s/mine/ours/ a",
  "git rm -q clean",
  "git checkout -qb other && git commit -qam work && git checkout -q -",
])("`%s` loses nothing, and nobody is told", async (command) => {
  const { repo, agent } = withAgent({ a: numbered(), clean: "clean" });
  repo.write({ a: WORK });
  await agent.turn("Tidy", command);
  expect([...agent.told, ...agent.shown]).toEqual([]);
});

test.each([
  ["rm scratch.txt", 0],
  ["rm -f *.txt", 0],
  ["git clean -fd", 1],
])("`%s` of the agent's own new file gives %i notices", async (command, notices) => {
  const { agent } = withAgent();
  await agent.turn("Try", { "scratch.txt": "1" }, command);
  expect(agent.told).toHaveLength(notices);
});

test("removing a person's untracked file by name is a loss", async () => {
  const { repo, agent } = withAgent();
  repo.write({ "notes.txt": "mine" });
  await agent.turn("Tidy", "rm notes.txt");
  expect(agent.told).toHaveLength(1);
});

test("the next prompt after an undo names the files that went back, once", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Parse", { "parser.ts": "1" });
  repo.json("undo");
  await agent.turn("Next");
  await agent.turn("And next");
  expect(agent.told).toEqual([expect.stringContaining("parser.ts")]);
});

test("an undo that was redone is not mentioned", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Parse", { "parser.ts": "1" });
  repo.json("undo");
  repo.json("redo");
  repo.write({ "parser.ts": "by hand" });
  await agent.turn("Next");
  expect(agent.told).toEqual([]);
});

test("a file too large to save is shown to the user, once", async () => {
  const { repo, agent } = withAgent();
  repo.git("config", "checkpoint.maxFileSize", "1k");
  await agent.turn("Build", "head -c 2000 /dev/zero > big", "ls");
  expect(agent.shown).toEqual([expect.stringContaining("not saved: big")]);
});

function withUnsavedFile() {
  const { repo, agent } = withAgent({ tracked: "small" });
  repo.git("config", "checkpoint.maxFileSize", "100");
  return { repo: repo.write({ big: "x".repeat(200) }), agent };
}

const GONE = /too large for any snapshot, and cannot be brought back: (.*)\.$/m;

test("the notice names what no snapshot could hold, beside the way back for the rest", async () => {
  const { repo, agent } = withUnsavedFile();
  repo.write({ small: "mine", tracked: "y".repeat(200) });
  await agent.turn("Tidy", "git reset --hard && git clean -fd");
  expect(GONE.exec(agent.told[0])[1]).toBe("big, tracked");
  follow(repo, agent.told[0]);
  expect(repo.read("small")).toBe("mine");
});

test.each([
  ["git clean -fd", "big"],
  ["rm big", undefined],
  ["mv b* moved", undefined],
  ["git stash -u", undefined],
  ["git add -A && git commit -m all", undefined],
  ["echo 'b*' >.gitignore", undefined],
])("after `%s`, the file too large to save that is said to be gone is %s", async (command, named) => {
  const { agent } = withUnsavedFile();
  await agent.turn("Tidy", command);
  expect(GONE.exec(agent.told.join("\n"))?.[1]).toBe(named);
});

test("resolving a conflict throws nothing away", async () => {
  const { repo, agent } = withAgent({ a: "1\n" });
  repo.sh(`git switch -qc side; echo side > a; git commit -qam Side; git switch -q main
    echo main > a; git commit -qam Main; git merge side >/dev/null || true`);
  await agent.turn("Resolve", "echo both > a");
  expect(agent.told).toEqual([]);
});
