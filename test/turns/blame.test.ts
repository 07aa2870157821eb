import { expect, test } from "vitest";
import { Agent, byHand, numbered, withAgent } from "../support/agent.js";
import { makeRepo } from "../support/sandbox.js";

/** The lines that are not from a commit, each with its prompt or else its kind of author. */
const authors = (repo, ...args) =>
  Object.fromEntries(
    repo
      .json("blame", ...args)
      .lines.filter(({ author }) => author !== "commit")
      .map(({ line, author, prompt }) => [line, author === "agent" ? prompt : author]),
  );

test("each line has its prompt and agent, a person, or its commit", async () => {
  const { repo, agent } = withAgent({ a: numbered() });
  await agent.turn("First", { a: numbered({ 2: "x" }) });
  byHand(repo, { a: numbered({ 2: "x", 5: "mine" }) });
  await new Agent(repo, "B", "codex").turn("Second", "sed -i 's/line 9/y/' a");
  byHand(repo, { a: numbered({ 2: "x", 5: "mine", 9: "y", 12: "unsaved" }) });
  expect(authors(repo, "a")).toEqual({ 2: "First", 5: "outside", 9: "Second", 12: "outside" });
  const { lines } = repo.json("blame", "a");
  expect(lines[0]).toMatchObject({ author: "commit", id: repo.git("rev-parse", "HEAD"), text: "line 1" });
  expect([lines[1].agent, lines[8].agent, lines[11].id]).toEqual(["claude", "codex", null]);
  expect(repo.json("show", lines[1].id).patch).toContain("+x");
  expect(repo.cli("blame", "-L", "2,2", "--", "a").stdout).toBe(
    `${lines[1].id}  just now  claude: First  2) x\n`,
  );
});

test("lines keep their authors through a commit, and a rename with an edit", async () => {
  const { repo, agent } = withAgent({ 'a"\tb': numbered() });
  await agent.turn("Write", { 'a"\tb': numbered({ 2: "x" }) }, "git commit -qam work");
  await agent.turn("Move", "git mv a* b && sed -i 's/line 9/y/' b && git commit -qam move");
  repo.git("mv", "b", "c");
  expect(authors(repo, "c")).toEqual({ 2: "Write", 9: "Move" });
});

test.each([["undo"], ["revert", "checkpoints"], ["rollback", "kept"]])(
  "%s gives lines back to their earlier authors",
  async (...step) => {
    const { repo, agent } = withAgent({ a: numbered() });
    await agent.turn("Good", { a: numbered({ 2: "x" }) });
    byHand(repo, { a: numbered({ 2: "x", 5: "mine" }) });
    repo.json("save", "--name", "kept");
    await agent.turn("Bad", "rm a", { a: "ruined\n" });
    repo.json(...step);
    expect(authors(repo, "a")).toEqual({ 2: "Good", 5: "outside" });
  },
);

test("redo gives lines back to the turn that was undone", async () => {
  const { repo, agent } = withAgent({ a: numbered() });
  await agent.turn("Write", { a: numbered({ 2: "x" }) });
  repo.json("undo");
  repo.json("redo");
  expect(authors(repo, "a")).toEqual({ 2: "Write" });
});

test("a merge brings a branch's lines with their prompts, and old commits are not the merging agent's", async () => {
  const { repo, agent } = withAgent({ a: numbered() });
  repo.git("checkout", "-qb", "theirs");
  repo.at(".", { GIT_COMMITTER_DATE: "2020-01-01T00:00Z" }).commit({ a: numbered({ 18: "theirs" }) });
  repo.git("checkout", "-qb", "work", "main");
  await agent.turn("Write", { a: numbered({ 2: "x" }) });
  repo.sh("git commit -qam work; git checkout -q main");
  await agent.turn("Merge", "git merge -q work", "git merge -q --no-edit theirs");
  expect(repo.read("a")).toBe(numbered({ 2: "x", 18: "theirs" }));
  expect(authors(repo, "a")).toEqual({ 2: "Write" });
});

test("a line from overlapping shell calls is uncertain, and one from `run` is that command's", async () => {
  const { repo, agent } = withAgent({ a: numbered() });
  repo.cli("run", "--", "sed", "-i", "s/line 3/z/", "a");
  const other = new Agent(repo, "B");
  await agent.prompt();
  await other.prompt();
  const close = await other.open("Bash", { command: "make" });
  await agent.slow("./work", "sed -i 's/line 9/y/' a")();
  await close();
  expect(authors(repo, "a")).toEqual({ 3: expect.stringContaining("sed"), 9: "uncertain" });
});

test("it says where pruning has made the answer coarse", async () => {
  const { repo, agent } = withAgent({ a: numbered() });
  await agent.turn("Write", { a: numbered({ 2: "x" }) });
  repo.json("save", "-m", "later");
  repo.json("prune", "--keep", "1");
  expect(repo.json("blame", "a", "-L", "2,+1").lines).toMatchObject([{ author: "uncertain", coarse: true }]);
  expect(repo.cli("blame", "a").stdout).toContain("1 line may be from snapshots that have been pruned");
});

test("it blames a file as it was at a point, also one that is gone", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Write", { b: "x\n" });
  const { id } = repo.json("show");
  await agent.turn("Remove", "rm b");
  expect(authors(repo, "b", id)).toEqual({ 1: "Write" });
});

test("it works without snapshots, writes nothing, and leaves CRLF and a BOM out of the text", () => {
  const repo = makeRepo({ a: "\ufeffone\r\n" }).write({ a: "\ufeffone\r\ntwo" });
  repo.git("config", "blame.ignoreRevsFile", "missing");
  const before = repo.files(".git", true);
  expect(repo.json("blame", "a").lines).toMatchObject([
    { text: "one", author: "commit" },
    { text: "two", author: "outside" },
  ]);
  expect(repo.files(".git", true)).toEqual(before);
});

test.each([
  [["nope"], "unknown-path"],
  [["dir"], "unknown-path"],
  [[".env"], "unknown-path"],
  [["dir/binary"], "binary-file"],
  [["a", "-L", "3,4"], "usage"],
  [["a", "-L", "2,1"], "usage"],
  [["a", "-L", "x"], "usage"],
  [[], "usage"],
])("blame %j is refused", (args, code) => {
  const repo = makeRepo({ a: "1\n2\n", "dir/binary": "\0", ".gitignore": ".env", ".env": "A=1\n" });
  expect(repo.failure("blame", ...args).code).toBe(code);
});

test("a line that a command brings back from HEAD keeps its author", async () => {
  const { repo, agent } = withAgent({ a: "first\n" });
  await agent.turn("Remove it", { a: "other\n" });
  await agent.turn("Go back", "git checkout -- a");
  expect(repo.json("blame", "a").lines).toMatchObject([{ text: "first", author: "commit" }]);
});
