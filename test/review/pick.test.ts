import { expect, test } from "vitest";
import { byHand, numbered, withAgent } from "../support/agent.js";
import { answering, KINDS, secondWorktree, threeHunks, turnOfKind, writes } from "./support.js";

async function twoWorktrees() {
  const { repo, agent } = withAgent({ a: numbered() });
  const { other, rival } = secondWorktree(repo);
  await rival.turn("Try it", writes("a", numbered({ 2: "first", 18: "second" })), writes("x", "x\n"));
  return { repo, agent, other, rival, ...other.json("show") };
}

test("a turn of another worktree is merged in, keeps its author, and undo reverses it", async () => {
  const { repo, other, id } = await twoWorktrees();
  byHand(repo, { a: numbered({ 10: "mine" }) });
  const [before, there] = [repo.files(), other.files()];
  expect(repo.json("pick", id, "--dry-run")).toMatchObject({ restored: ["a", "x"], safety: null });
  expect(repo.files()).toEqual(before);
  expect(repo.cli("pick", id).stdout).toContain(`Picked codex's turn "Try it"`);
  expect(repo.read("a")).toBe(numbered({ 2: "first", 10: "mine", 18: "second" }));
  const { lines } = repo.json("blame", "a");
  expect([lines[1], lines[9]]).toMatchObject([
    { author: "agent", agent: "codex", prompt: "Try it" },
    { author: "outside" },
  ]);
  expect(repo.cli("log").stdout).toMatch(/pick .*Picked codex's turn "Try it"/);
  expect(repo.failure("pick", id).code).toBe("nothing-to-pick");
  repo.json("undo");
  expect([repo.files(), other.files()]).toEqual([before, there]);
});

test("a picked turn is the one that commit takes, without the hunks that were not picked", async () => {
  const { repo, id } = await twoWorktrees();
  expect(repo.failure("commit", id, "-m", "m").code).toBe("other-worktree");
  answering(repo, ["n", "y", "n"], "pick", id, "-p");
  repo.json("commit", "--agent", "codex", "--no-edit");
  expect([repo.git("show", "HEAD:a"), repo.git("status", "-s")]).toEqual([
    numbered({ 18: "second" }).trim(),
    "",
  ]);
});

test("what was dropped in the other worktree stays out, and ids from there work here", async () => {
  const { repo, other, id, hunks } = await twoWorktrees();
  other.json("undo", "--hunk", hunks[0].id);
  expect(repo.cli("pick", id).stderr).toContain("a:2 +first");
  expect(repo.read("a")).toBe(numbered({ 18: "second" }));
  repo.json("pick", id, "--hunk", hunks[0].id);
  expect(repo.read("a")).toBe(numbered({ 2: "first", 18: "second" }));
});

test("a conflict changes nothing, unless --merge asks for markers", async () => {
  const { repo, id } = await twoWorktrees();
  byHand(repo, { a: numbered({ 2: "mine" }), x: "mine\n" });
  const before = repo.files();
  expect(repo.failure("pick", id).code).toBe("conflict");
  expect(repo.files()).toEqual(before);
  expect(repo.cli("pick", id, "--merge").status).toBe(1);
  expect(repo.read("x")).toBe("<<<<<<< current\nmine\n=======\nx\n>>>>>>> picked\n");
  expect(repo.read("a")).toContain("second");
  repo.json("undo");
  expect(repo.files()).toEqual(before);
});

test("several turns are applied oldest first, and a call or a path by itself", async () => {
  const { repo, other, rival, id, calls } = await twoWorktrees();
  await rival.turn("More", writes("x", "y\n"));
  const later = other.json("show").id;
  expect(repo.failure("pick", later).code).toBe("conflict");
  expect(repo.json("pick", calls[1].id).restored).toEqual(["x"]);
  repo.json("undo");
  expect(repo.json("pick", id, "--", "a").restored).toEqual(["a"]);
  repo.json("pick", later, id);
  expect(repo.files()).toEqual(other.files());
});

test("a turn that is picked after its undo counts as standing again", async () => {
  const { repo, agent, id } = await threeHunks();
  repo.json("undo");
  await agent.turn("Something else", { y: "y\n" });
  expect(repo.cli("log").stdout).toContain("[taken back] claude: Edit");
  repo.json("pick", id);
  expect(repo.cli("log").stdout).not.toContain("taken back]");
  expect(repo.json("restore").turns.map(({ takenBack }) => takenBack)).toEqual([false, false]);
  expect(repo.json("blame", "x").lines[0].prompt).toBe("Edit");
});

test("an uncertain change is left out and named, until it is asked for", async () => {
  const { repo } = withAgent({ a: "1\n" });
  const { other, rival } = secondWorktree(repo);
  rival.host = "claude";
  await rival.turn("Test", writes("x", "x\n"), rival.slow("npm test", { a: "someone\n" }));
  const { restored, skipped } = repo.json("pick", other.json("show").id);
  expect([restored, skipped]).toMatchObject([["x"], [{ path: "a", reason: "uncertain" }]]);
  repo.sh(skipped[0].command);
  expect(repo.read("a")).toBe("someone\n");
});

test.each(Object.entries(KINDS))("%s arrives whole in another worktree", async (_, kind) => {
  const { repo, id, after } = await turnOfKind(kind);
  const { other } = secondWorktree(repo);
  other.json("pick", id);
  expect(other.files()).toEqual(after);
});

test("a picked turn can be committed where no turn has been made", async () => {
  const { repo, id } = await twoWorktrees();
  repo.json("pick", id);
  expect(repo.json("commit", id, "--dry-run").commits).toHaveLength(1);
  repo.json("commit", "--no-edit");
  expect([repo.git("log", "-1", "--format=%s"), repo.git("status", "-s")]).toEqual(["Try it", ""]);
});
