import { expect, test } from "vitest";
import { compareAttempts } from "../../src/actions/review/attempts.js";
import { byHand, numbered, withAgent } from "../support/agent.js";
import { CLI } from "../support/sandbox.js";
import { secondWorktree, threeHunks, withHook, writes } from "./support.js";

test("a hook that stages the whole file does not get the user's edit into the agent's commit", async () => {
  const { repo } = await threeHunks();
  byHand(repo, { a: numbered({ 2: "first", 10: "mine", 18: "second" }) });
  withHook(repo, "pre-commit", "git add a");
  const before = [repo.git("rev-parse", "HEAD"), repo.git("status", "-s")];
  expect(repo.failure("commit", "--no-edit").code).toBe("hook-added-work");
  expect([repo.git("rev-parse", "HEAD"), repo.git("status", "-s")]).toEqual(before);
});

test("a hook that formats only what is staged is welcome beside the user's edit", async () => {
  const { repo } = await threeHunks();
  byHand(repo, { a: numbered({ 2: "first", 10: "mine", 18: "second" }) });
  withHook(
    repo,
    "pre-commit",
    "git update-index --cacheinfo 100644,$(git show :a | sed s/first/FIRST/ | git hash-object -w --stdin),a",
  );
  repo.json("commit", "--no-edit");
  expect(`${repo.git("show", "HEAD:a")}\n`).toBe(numbered({ 2: "FIRST", 18: "second" }));
});

test("a staged rename stays a pure rename", async () => {
  const { repo } = await threeHunks();
  repo.git("mv", "a", "b");
  repo.json("commit", "--no-edit");
  expect(repo.git("diff", "--cached", "--name-status", "-M")).toBe("R100\ta\tb");
  expect(repo.git("diff")).toBe("");
});

test("a prompt that begins with # stays the subject, also through the editor", async () => {
  const { repo, agent } = withAgent({ a: "a\n" });
  await agent.turn("#12 add a helper", { x: "x\n" });
  repo.exec(process.execPath, [CLI, "commit"], { env: { GIT_EDITOR: "true" } });
  expect(repo.git("log", "-1", "--format=%B")).toBe("#12 add a helper\n\nDone.");
});

test("dropping a hunk that the agent has staged says so", async () => {
  const { repo, agent } = withAgent({ a: numbered() });
  await agent.turn("Edit", `${writes("a", numbered({ 2: "first", 18: "second" }))} && git add a`);
  const { stderr } = repo.cli("undo", "--hunk", repo.json("show").hunks[0].id);
  expect(stderr).toMatch(/staging area stays as it is, with its own version of a; `git add`/);
});

async function rivals() {
  const { repo, agent } = withAgent({ a: numbered() });
  const { other, rival } = secondWorktree(repo);
  await agent.turn("Unrelated", { a: numbered({ 2: "unrelated" }) });
  await agent.turn("Try", { a: numbered({ 2: "unrelated", 10: "A" }) });
  await rival.turn("Try", writes("a", numbered({ 10: "B" })));
  return { repo, first: repo.json("show").id, second: other.json("show").id };
}

test("a forced pick names the file that it replaces as a whole", async () => {
  const { repo, second } = await rivals();
  expect(repo.cli("pick", second, "--force", "--dry-run").stderr).toMatch(
    /replaced as a whole, along with any other edits: a/,
  );
});

test("a pick that left conflict markers is not committed", async () => {
  const { repo, second } = await rivals();
  repo.cli("pick", second, "--merge");
  expect(repo.failure("commit", "--no-edit").code).toBe("conflict");
});

test("two attempts differ only in what they did themselves", async () => {
  const { repo, first, second } = await rivals();
  const { files } = await compareAttempts({ cwd: repo.path(""), env: repo.env, first, second });
  expect([files[0].before.text, files[0].after.text]).toEqual(
    ["A", "B"].map((line) => numbered({ 2: "unrelated", 10: line })),
  );
});

test("lines that are copied to a new worktree keep their authors", async () => {
  const { repo } = await threeHunks();
  byHand(repo, { a: numbered({ 2: "first", 10: "mine", 18: "second" }) });
  repo.json("worktree", "../try", "-b", "try");
  const { lines } = repo.at("../try").json("blame", "a");
  expect([0, 1, 9].map((at) => lines[at].author)).toEqual(["commit", "agent", "outside"]);
});
