import { describe, expect, test } from "vitest";
import { Agent, byHand, numbered, withAgent } from "../support/agent.js";
import { CLI } from "../support/sandbox.js";
import { KINDS, threeHunks, turnOfKind, withHook, writes } from "./support.js";

const committed = (repo, path, revision = "HEAD") => repo.exec("git", ["show", `${revision}:${path}`]).stdout;
const state = (repo) => [repo.git("rev-parse", "HEAD"), repo.read(".git/index"), repo.files()];
const run = (repo, env, ...args) => repo.exec(process.execPath, [CLI, "commit", ...args], { env });

describe("what is committed", () => {
  test("is one agent's work out of a shared file, and all else stays staged or unstaged", async () => {
    const { repo, agent } = withAgent({ a: numbered(), b: "b\n" });
    byHand(repo, { a: numbered({ 6: "staged" }), b: "staged\n", new: "new\n" });
    repo.sh("git add a b; git add -N new");
    await agent.turn("One", { a: numbered({ 2: "claude", 6: "staged" }), x: "x\n" });
    await new Agent(repo, "B", "codex").turn(
      "Two",
      writes("a", numbered({ 2: "claude", 6: "staged", 12: "codex" })),
    );
    await agent.turn("Three", { a: numbered({ 2: "claude again", 6: "staged", 12: "codex" }) });
    byHand(repo, { a: numbered({ 2: "claude again", 6: "staged", 12: "codex", 18: "mine" }) });
    const before = [state(repo), repo.files("", true)];
    expect(repo.json("commit", "--agent", "claude", "--dry-run").commits).toMatchObject([{ commit: null }]);
    expect(state(repo)).toEqual(before[0]);
    const { commits, editedSince } = repo.json("commit", "--agent", "claude", "-m", "Claude's");
    expect([commits[0].commit, commits[0].turns.length, editedSince]).toEqual([
      repo.git("rev-parse", "HEAD"),
      2,
      [],
    ]);
    expect(committed(repo, "a")).toBe(numbered({ 2: "claude again" }));
    expect(committed(repo, "a", "")).toBe(numbered({ 2: "claude again", 6: "staged" }));
    expect(repo.git("status", "-s")).toBe("MM a\nM  b\n A new");
    expect(repo.files("", true)).toEqual(before[1]);
    expect(repo.failure("commit", "--agent", "claude", "-m", "Again").code).toBe("nothing-to-commit");
    repo.json("commit", "--conversation", "B", "-m", "Codex's");
    expect(committed(repo, "a")).toBe(numbered({ 2: "claude again", 12: "codex" }));
    repo.expectHealthy();
  });

  test("is by default the latest turn that changed something, less the hunks that were taken back", async () => {
    const { repo, agent, hunks } = await threeHunks();
    await agent.turn("A question");
    repo.json("undo", "--hunk", hunks[0].id);
    repo.json("commit", "--no-edit");
    expect([committed(repo, "a"), repo.git("status", "-s")]).toEqual([numbered({ 18: "second" }), ""]);
    expect(repo.git("log", "-1", "--format=%B")).toBe("Edit\n\nDone.");
  });

  test("leaves out a call that was reverted", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Write", { x: numbered() }, { x: numbered({ 5: "bad" }) });
    repo.json("revert", repo.json("show").calls[1].id);
    expect(repo.json("commit", "--no-edit").editedSince).toEqual([]);
    expect(committed(repo, "x")).toBe(numbered());
  });

  test("is what the turn wrote where the person has edited its lines, and not what they removed", async () => {
    const { repo } = await threeHunks();
    byHand(repo, { a: numbered({ 2: "mine", 18: "second" }), x: null });
    const { stdout } = repo.cli("commit", "-m", "m");
    expect(stdout).toMatch(/Left out: x .*\nEdited since: a/);
    expect([committed(repo, "a"), repo.git("status", "-s")]).toEqual([
      numbered({ 2: "first", 18: "second" }),
      " M a",
    ]);
  });

  test("is one commit for each turn with --each, also where a turn removes what another added", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Add", { x: numbered() });
    await agent.turn("Move", "mv x y; sed -i 5d y");
    await agent.turn("Trim", "sed -i 9d y");
    expect(repo.json("commit", "--agent", "claude", "--each", "--no-edit").commits).toHaveLength(3);
    expect([repo.git("log", "-3", "--format=%s"), repo.git("status", "-s")]).toEqual(["Trim\nMove\nAdd", ""]);
  });

  test("has nothing of earlier turns that were committed or thrown away", async () => {
    const { repo, agent } = withAgent({ a: numbered(), b: numbered() });
    byHand(repo, { a: numbered({ 20: "mine" }) });
    await agent.turn("Thrown away", { b: numbered({ 2: "old" }) });
    repo.git("checkout", "b");
    await agent.turn("A question");
    byHand(repo, { b: numbered({ 2: "mine" }) });
    for (const text of ["one", "two"]) {
      await agent.turn(text, { a: numbered({ 2: text, 20: "mine" }) });
      repo.json("commit", "--no-edit");
    }
    await agent.turn("New", { a: numbered({ 2: "two", 10: "new", 20: "mine" }) });
    expect(repo.json("commit", "--agent", "claude", "--no-edit").commits).toMatchObject([
      { message: "New\n\nDone." },
    ]);
    expect([committed(repo, "a"), committed(repo, "b")]).toEqual([
      numbered({ 2: "two", 10: "new" }),
      numbered(),
    ]);
  });

  test("has no uncertain change unless it is named, and no ignored file", async () => {
    const { repo, agent } = withAgent({ a: "1\n", ".gitignore": ".env\n" });
    await agent.turn("Test", { x: "x\n", ".env": "KEY=1\n" }, agent.slow("npm test", { a: "someone\n" }));
    expect(repo.json("commit", "-m", "m").skipped).toContainEqual({ path: "a", reason: "uncertain" });
    expect(repo.git("show", "--format=", "--name-only")).toBe("x");
    repo.json("commit", "-m", "m", "--", "a");
    expect(committed(repo, "a")).toBe("someone\n");
  });

  test("can be the first commit", async () => {
    const { repo, agent } = withAgent(null);
    await agent.turn("Begin", { x: "x\n" });
    repo.json("commit", "--no-edit");
    expect([committed(repo, "x"), repo.git("status", "-s")]).toEqual(["x\n", ""]);
  });

  test.each(Object.entries(KINDS))("is right for %s, in part and then whole", async (_, kind) => {
    const { repo, id, hunks } = await turnOfKind(kind);
    repo.json("undo", "--hunk", hunks[0].id);
    repo.json("commit", "-m", "Half");
    expect(repo.git("status", "-s")).toBe("");
    repo.json("pick", id);
    repo.json("commit", "-m", "The rest");
    expect(repo.git("status", "-s")).toBe("");
  });

  test("is merged as on disk where a filter makes the file binary", async () => {
    const { repo, agent } = await turnOfKind(KINDS["a clean filter"]);
    await agent.turn("More", { a: numbered({ 2: "first", 10: "third", 18: "second" }) });
    repo.json("commit", "-m", "m");
    expect(repo.sh("git show HEAD:a | gzip -d")).toBe(numbered({ 10: "third" }).trim());
  });
});

describe("a refusal changes nothing", () => {
  test("and names the uncommitted change that the turn builds on", async () => {
    const { repo, agent } = withAgent({ a: numbered() });
    await agent.turn("Base", { a: numbered({ 2: "base" }) });
    await agent.turn("On top", { a: numbered({ 2: "top" }) });
    const before = state(repo);
    const { code, message, hint } = repo.failure("commit", "-m", "m");
    expect([code, state(repo)]).toEqual(["builds-on-uncommitted", before]);
    expect(message).toContain(`in a, which claude's turn "Base"`);
    repo.sh(`${/`(.*?)`/.exec(hint)[1]} -m m`);
    expect(committed(repo, "a")).toBe(numbered({ 2: "top" }));
  });

  test("where the turn edits a file that the person has not committed", async () => {
    const { repo, agent } = withAgent();
    byHand(repo, { mine: numbered() });
    await agent.turn("Edit", { mine: numbered({ 2: "agent" }) });
    expect(repo.failure("commit", "-m", "m").message).toContain("in mine that no other turn made");
  });

  test("where a hook fails, even for the second of two commits", async () => {
    const { repo, agent } = await threeHunks();
    await agent.turn("Bad", { bad: "1\n" });
    withHook(repo, "pre-commit", "! git diff --cached --name-only | grep bad");
    const before = state(repo);
    expect(repo.failure("commit", "--agent", "claude", "--each", "--no-edit").code).toBe("commit-failed");
    expect(state(repo)).toEqual(before);
    expect(repo.cli("status").stderr).toBe("");
  });

  test("where an agent would use the draft unseen, or get past the team's rules", async () => {
    const { repo, agent } = withAgent({
      ".checkpoint.yaml": "policy:\n  - on: commit\n    paths: [x]\n    reason: careful\n",
    });
    await agent.turn("Edit", { x: "x\n" });
    const env = { CLAUDE_CODE_SESSION_ID: "A", GIT_EDITOR: "true" };
    const before = state(repo);
    expect([run(repo, env).status, run(repo, env, "-m", "m").status, state(repo)]).toEqual([2, 3, before]);
  });
});

describe("it is a real git commit", () => {
  test("whose draft goes through the editor and the hooks, and gets no trailer", async () => {
    const { repo } = await threeHunks();
    withHook(repo, "commit-msg", 'echo Hooked >> "$1"');
    expect(run(repo, { GIT_EDITOR: "false" }).status).toBe(1);
    expect(run(repo, { GIT_EDITOR: "sed -i 1s/Edit/Edited/" }).status).toBe(0);
    expect(repo.git("log", "-1", "--format=%an %B")).toBe("Test Edited\n\nDone.\n\nHooked");
  });

  test("that is signed", async () => {
    const { repo } = await threeHunks();
    repo.sh(
      "ssh-keygen -q -t ed25519 -N '' -f ../key; git config gpg.format ssh; git config user.signingKey $PWD/../key; git config commit.gpgSign true",
    );
    repo.json("commit", "-m", "m");
    expect(repo.git("cat-file", "commit", "HEAD")).toContain("BEGIN SSH SIGNATURE");
  });

  test("that the next one finishes, if it is killed once git has committed", async () => {
    const { repo } = await threeHunks();
    withHook(repo, "post-commit", "kill -9 $(ps -o ppid= -p $PPID)");
    await repo.start("commit", "-m", "m").done;
    expect(repo.cli("log").stderr).toContain("finish it with `git checkpoint commit`");
    repo.json("commit");
    expect([repo.git("status", "-s"), repo.git("log", "-1", "--format=%s"), repo.cli("log").stderr]).toEqual([
      "",
      "m",
      "",
    ]);
  });
});

test.each([1, 2, 3])("reverting call %i of a turn leaves the other calls to be committed", async (at) => {
  const { repo, agent } = withAgent();
  const names = ["n0", "n1", "n2", "n3", "n4"];
  await agent.turn("Write", ...names.map((name) => `echo ${name} > ${name}`));
  repo.json("revert", repo.json("show").calls[at].id);
  const { commits, skipped } = repo.json("commit", "--no-edit");
  expect([commits[0].changes.map(({ path }) => path), skipped]).toEqual([names.toSpliced(at, 1), []]);
});

test("after a rollback of one file to the middle of a turn, its earlier change is still the turn's", async () => {
  const { repo, agent } = withAgent();
  await agent.turn("Write", { first: "1\n" }, { x: "early\n" }, { y: "1\n" }, { x: "late\n" }, { z: "1\n" });
  repo.json("rollback", repo.json("show").calls[2].id, "--", "x");
  repo.json("commit", "--no-edit");
  expect([committed(repo, "x"), repo.git("status", "-s")]).toEqual(["early\n", ""]);
});
