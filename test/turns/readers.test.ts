// Every reader of turns gets its answer from one history, however long the turn and whatever the cache holds.
import { expect, test } from "vitest";
import { passDays } from "../files/support.js";
import { Agent, byHand, withAgent } from "../support/agent.js";
import { prune } from "../support/internals.js";

test("after a turn of 66 edits, neither the briefing nor show credits the agent with an edit by hand", async () => {
  const { repo, agent } = withAgent();
  const edits = (from) => Array.from({ length: 33 }, (_, at) => ({ f: `${from + at}` }));
  await agent.turn("Edit often", ...edits(0), () => byHand(repo, { mine: "mine" }), "ls", ...edits(33));
  const newcomer = new Agent(repo, "B");
  await newcomer.send("SessionStart", { source: "startup" });
  expect(newcomer.told[0]).toMatch(/^Changed: f \(added\)$/m);
  expect(repo.json("show", "--turn").changes).toEqual([{ path: "f", status: "added" }]);
});

test("a turn whose calls were thinned says so", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Add two", { x: "x", y: "y" });
  passDays(4);
  await prune(repo.options);
  expect(repo.cli("log").stdout).toContain("2 files  claude: Add two (calls pruned)");
  const call = repo.json("log").snapshots.find(({ kind }) => kind === "call");
  expect(repo.cli("show", call.id).stdout).toContain("earlier ones were pruned");
  expect(repo.json("show")).toMatchObject({ callsPruned: true, changes: [{ path: "x" }, { path: "y" }] });
});

test("the edits before a prompt are still a step once its turn has been undone", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("First", { x: "x" });
  byHand(repo, { a: "mine" });
  await agent.turn("Second", { y: "y" });
  expect([0, 1, 2].map(() => repo.json("undo").step.prompt)).toEqual(["Second", "First", null]);
});

test.each([
  ["missing", () => null],
  ["cut off", (text) => text.slice(0, -30)],
  ["behind", (text) => text.replace(/[^\n]*\n$/, "")],
  ["wrong in its middle", (text) => text.replace("\tcall\t", "\tturn\t")],
])("an index that is %s changes no answer, and reading does not write it", async (_, damage) => {
  const FILE = ".git/checkpoint/cache/timeline";
  const { repo, agent } = withAgent();
  await agent.turn("Add two", { x: "x" }, () => byHand(repo, { a: "mine" }), "echo y > y");
  const answers = () => [repo.cli("log").stdout, repo.json("show"), repo.json("undo", "--dry-run").removed];
  const [before, damaged] = [answers(), damage(repo.read(FILE))];
  repo.write({ [FILE]: damaged });
  expect(answers()).toEqual(before);
  expect(repo.has(FILE) ? repo.read(FILE) : null).toBe(damaged);
});

test("while a call is open, every reader lists what has changed since the last snapshot, as undo does", async () => {
  const { repo, agent } = withAgent({ a: "1\n" });
  await agent.prompt("Work");
  await agent.open("Bash", { command: "./work" });
  repo.write({ a: "2\n" });

  const changes = [{ path: "a", status: "modified" }];
  const { id } = repo.json("log").snapshots.find(({ kind }) => kind === "prompt");
  expect(repo.json("show", id, "--turn").changes).toEqual(changes);
  expect(repo.cli("log").stdout).toMatch(/turn +1 file +claude: Work/);
  expect(repo.json("restore").turns[0].changes).toEqual(changes);
  expect(repo.failure("undo").message).toMatch(/uncertain .* 1 file: a$/);
});

test("edits of one file in quick succession are thinned like any others", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Edit often", { x: "1" }, { x: "2" }, { x: "3" });
  passDays(4);
  await prune(repo.options);
  expect(repo.json("log").snapshots.filter(({ kind }) => kind === "call")).toHaveLength(1);
});

test("a recent call can be reverted although the call before it is old enough to be thinned", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Slowly", { x: "first" }, () => passDays(4), { x: "second" });
  await prune(repo.options);
  repo.json("revert", repo.json("log").snapshots.find(({ kind }) => kind === "call").id);
  expect(repo.read("x")).toBe("first");
});
