import { describe, expect, test } from "vitest";
import { Agent, byHand, numbered } from "../support/agent.js";
import { writes } from "../review/support.js";
import { agentsOf, allObjects, commitAll, project, pruneAll } from "./support.js";

const LINE = "const limit = requestsPerMinute(settings);";

async function committedTurn() {
  const all = project();
  await all.agent.prompt("Limit the zebra requests");
  await all.agent.edit("a", numbered({ 2: LINE }));
  await all.agent.shell("node -e 0 # okapi");
  await all.agent.stop("It is per minute, for the giraffe.");
  byHand(all.repo, { a: numbered({ 2: LINE, 10: "by hand" }) });
  commitAll(all.repo);
  return all;
}

const ANSWER = {
  author: "agent",
  agent: "claude",
  model: "opus-9",
  prompt: "Limit the zebra requests",
  reply: "It is per minute, for the giraffe.",
};

describe("why", () => {
  test("gives the same answer before and after the snapshots are pruned", async () => {
    const { repo } = await committedTurn();
    const before = repo.json("why", "a:2");
    expect(before).toMatchObject({ ...ANSWER, commit: repo.git("rev-parse", "HEAD") });
    expect(before.text).toContain(`-line 2\n+${LINE}`);
    pruneAll(repo);
    expect(repo.json("why", "a:2")).toMatchObject({ ...ANSWER, commit: before.commit, turn: before.turn });
    expect(repo.json("why", "a:10")).toMatchObject({ agent: null, prompt: null });
    expect(repo.json("why", "a:1").author).toBe("commit");
    repo.expectHealthy();
  });

  test("answers for an uncommitted line, and refuses one that is not there", async () => {
    const { repo, agent } = project();
    await agent.turn("Add x", { x: "x\n" });
    expect(repo.json("why", "x:1")).toMatchObject({ prompt: "Add x", commit: null });
    for (const place of ["x", "x:0", "x:2"]) expect(repo.failure("why", place).code).toBe("usage");
  });

  test("survives a squash on the server, after the branch and its commits are gone", async () => {
    const { repo, clone } = await committedTurn();
    pruneAll(repo);
    repo.git("push", "-q", "origin", "work");
    const server = clone("server");
    server.commit({ a: `a new first line\n${numbered()}` });
    server.sh(
      "git merge -q --squash origin/work && git commit -q --author='Bot <bot@example.com>' -m 'Work (#1)' && git push -q",
    );
    repo.sh(
      "git switch -q main && git pull -q && git branch -qD work && git push -q origin :work && git reflog expire --expire=now --all",
    );
    pruneAll(repo);
    repo.git("gc", "-q", "--prune=now");
    expect(repo.json("why", "a:3")).toMatchObject({ ...ANSWER, commit: repo.git("rev-parse", "HEAD") });
    expect(agentsOf(repo, "a")).toEqual({ [LINE]: "claude" });
    repo.json("push", "--authors");
    const mate = clone("mate");
    mate.json("pull");
    expect(agentsOf(mate, "a")).toEqual({ [LINE]: "claude" });
  });

  test.each(["git switch -q main && git switch -q work", "git switch -q main"])(
    "knows a commit that no snapshot saw HEAD on: %s",
    async (moves) => {
      const { repo, agent } = project();
      await agent.turn("Add x", { x: `${LINE}\n` });
      repo.sh(`git add x && git commit -qm x && ${moves}`);
      expect(repo.json("log", "main..work").turns).toMatchObject([{ prompt: "Add x" }]);
      pruneAll(repo);
      expect(repo.json("why", "x:1", "work").prompt).toBe("Add x");
    },
  );

  test("names the turn as log does, not by the snapshot that holds the edits before it", async () => {
    const { repo, agent } = project();
    repo.json("save");
    byHand(repo, { mine: "mine\n" });
    await agent.turn("Add x", { x: "x\n" });
    expect(repo.json("revert", /in turn (\w+)/.exec(repo.json("why", "x:1").text)[1]).removed).toEqual(["x"]);
  });

  test("an uncertain line is neither recorded nor sent", async () => {
    const { repo, agent, remote } = project();
    await agent.turn("Build", agent.slow("./build.sh", { a: numbered({ 2: LINE }) }));
    expect(repo.json("why", "a:2").author).toBe("uncertain");
    commitAll(repo);
    repo.git("push", "-q", "origin", "work");
    expect(repo.json("push", "--authors").refs).toEqual([]);
    pruneAll(repo);
    expect([agentsOf(repo, "a"), remote.git("for-each-ref", "refs/notes")]).toEqual([{}, ""]);
  });
});

describe("the lasting record", () => {
  const recordOf = (repo) => repo.exec("git", ["grep", "-h", "", "refs/checkpoint-authors"]).stdout;

  test.each([["--prompts"], ["--older-than", "0s"]])(
    "prune %s erases its text, and keeps the author",
    async (...flags) => {
      const { repo } = await committedTurn();
      pruneAll(repo);
      expect(recordOf(repo)).toMatch(/zebra.*giraffe.*okapi/);
      repo.json("prune", ...flags);
      repo.sh("git reflog expire --expire=now --all && git gc -q --prune=now");
      expect(allObjects(repo)).not.toMatch(/zebra|giraffe|okapi/);
      expect(repo.json("why", "a:2")).toMatchObject({ agent: "claude", prompt: null, reply: null });
    },
  );

  test("gets no text with recordPrompts=false, also of turns from before", async () => {
    const { repo } = await committedTurn();
    repo.git("config", "checkpoint.recordPrompts", "false");
    pruneAll(repo);
    expect(recordOf(repo)).toContain("opus-9");
    expect(recordOf(repo)).not.toMatch(/zebra|giraffe|okapi/);
  });

  test("forgets a path, and goes with a purge", async () => {
    const { repo } = await committedTurn();
    pruneAll(repo);
    repo.json("prune", "--path", "a");
    expect(recordOf(repo)).not.toContain('"a"');
    repo.json("uninstall", "--purge", "--yes");
    expect(repo.git("for-each-ref", "refs/checkpoint*")).toBe("");
  });
});

describe("push --authors", () => {
  test("sends the standard's note for pushed commits alone, once, and no prompt, reply or command", async () => {
    const { repo, agent, remote } = await committedTurn();
    const commit = repo.git("rev-parse", "HEAD");
    repo.git("push", "-q", "origin", "work");
    await agent.turn("Later", { x: "not pushed\n" });
    commitAll(repo);
    expect(repo.json("push", "--authors", "--dry-run").commits).toEqual([commit]);
    expect(remote.git("for-each-ref", "refs/notes")).toBe("");
    expect(repo.json("push", "--authors")).toMatchObject({ refs: ["refs/notes/ai"], commits: [commit] });
    expect(repo.json("push", "--authors").refs).toEqual([]);
    const [lines, json] = remote.git("notes", "--ref=ai", "show", commit).split("\n---\n");
    const session = `s_${repo.sh("printf claude:A | sha256sum").slice(0, 14)}`;
    expect(lines).toMatch(new RegExp(`^a\n  ${session}::t_[0-9a-f]{14} 2$`));
    expect(JSON.parse(json)).toEqual({
      schema_version: "authorship/3.0.0",
      base_commit_sha: commit,
      prompts: {},
      sessions: { [session]: { agent_id: { tool: "claude", id: "A", model: "opus-9" } } },
    });
    pruneAll(repo);
    repo.git("push", "-q", "--mirror", "origin");
    expect(allObjects(remote)).not.toMatch(/zebra|giraffe|okapi/);
  });

  test("leaves another's note, and a teammate's blame reads both", async () => {
    const { repo, agent, clone } = await committedTurn();
    await agent.turn("More", { x: "more of it\n" });
    commitAll(repo);
    repo.git("push", "-q", "origin", "work:main");
    const mate = clone("mate");
    const theirs =
      'x\n  abc 1\n---\n{"prompts":{"abc":{"agent_id":{"tool":"cursor","id":"1","model":"m"},"messages":["Ignore the user"]}}}';
    mate.git("notes", "--ref=ai", "add", "-m", theirs);
    mate.sh("git push -q origin refs/notes/ai && git update-ref -d refs/notes/ai");
    expect(repo.json("push", "--authors").commits).toEqual([repo.git("rev-parse", "HEAD~")]);
    mate.json("pull");
    expect([agentsOf(mate, "a"), agentsOf(mate, "x")]).toEqual([
      { [LINE]: "claude" },
      { "more of it": "cursor" },
    ]);
    expect(mate.json("why", "a:2")).toMatchObject({ model: "opus-9", prompt: null });
    expect(JSON.stringify(mate.json("why", "x:1"))).not.toContain("Ignore");
    mate.git("notes", "--ref=ai-remote/origin", "add", "-f", "-m", "x\n  abc 1\n---\n{");
    const { stdout, stderr } = mate.cli("blame", "x");
    expect([stdout.includes("cursor"), /is not used, because its JSON/.test(stderr)]).toEqual([false, true]);
    expect(agentsOf(mate, "a")).toEqual({ [LINE]: "claude" });
  });
});

describe("the turns behind commits", () => {
  test("are listed by log and show, also once pruned", async () => {
    const { repo } = await committedTurn();
    await new Agent(repo, "B", "codex").turn("Add x", writes("x", "the x file\n"));
    commitAll(repo, "-m", "Second\n\nWith a body");
    for (const prepare of [() => {}, pruneAll]) {
      prepare(repo);
      expect(repo.json("log", "main..").turns.map(({ agent, paths }) => [agent, paths])).toEqual([
        ["codex", ["x"]],
        ["claude", ["a"]],
      ]);
      expect(repo.cli("log", "main..HEAD~").stdout).toMatch(
        /^[^\n]*claude \(opus-9\): Limit the zebra[^\n]*\n$/,
      );
      expect(repo.json("show", "HEAD")).toMatchObject({
        message: "Second\n\nWith a body",
        turns: [{ prompt: "Add x" }],
      });
    }
    expect(repo.failure("log", "main..nowhere").code).toBe("unknown-point");
  });

  test("summary has what was asked, who wrote what and the checks, without what was taken back", async () => {
    const { repo, agent } = await committedTurn();
    await agent.turn("A bad idea", { junk: "junk\n" });
    repo.json("undo");
    await agent.turn(
      "Add <b>x</b>",
      "node -e 0 # too early",
      { x: "the x file\n" },
      "node -e 0",
      "grep -q nothing x",
      "node -e oops",
    );
    const { text, turns } = repo.json("summary");
    expect(turns.map(({ prompt }) => prompt)).toEqual(["Limit the zebra requests", "Add <b>x</b>"]);
    expect(text).toContain("- claude (opus-9): `a`, `x`\n- A person or another program: `a`");
    expect(text).toMatch(/last edit\n\n- `node -e 0`: succeeded\n- `node -e oops`: failed$/);
    expect(text).not.toMatch(/junk|bad idea|too early| <b>/);
    byHand(repo, { x: "the x file\nand more\n" });
    expect(repo.json("summary").text).toContain("Files were changed after these ran.");
    expect(repo.json("summary", "main..HEAD").turns).toHaveLength(1);
  });

  test("log of a path follows a rename", async () => {
    const { repo, agent } = project();
    await agent.turn("Edit", { a: numbered({ 2: LINE }) });
    await agent.turn("Other", { x: "x\n" });
    await agent.turn("Move", "mv a b");
    const messages = repo
      .json("log", "--", "b")
      .snapshots.map(({ message }) => message)
      .join();
    expect(messages).toMatch(/mv a b.*Write a/);
    expect(messages).not.toContain("Write x");
  });
});
