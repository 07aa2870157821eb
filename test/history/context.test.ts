import { describe, expect, test } from "vitest";
import { Agent, withAgent } from "../support/agent.js";
import { allObjects, project } from "./support.js";

const told = async (repo) => {
  const reader = new Agent(repo, "reader");
  await reader.send("SessionStart", { source: "startup" });
  return reader.told.join();
};

describe("a turn leaves the briefing", () => {
  test("only once notes can have summarised it", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Never use BigInt", { x: "x\n" });
    repo.json("start", "s", "--goal", "g");
    expect(repo.json("restore").text).toContain("Never use BigInt");
    repo.json("save", "--goal", "a better goal");
    expect(await told(repo)).toContain("Never use BigInt");
    repo.json("save", "--did", "Wrote x");
    await agent.turn("Keep it small", { y: "y\n" });
    repo.json("save", "--goal", "the best goal");
    const prompts = () => repo.json("restore").turns.map(({ prompt }) => prompt);
    expect(prompts()).toEqual(["Keep it small"]);
    repo.json("start", "next");
    expect(prompts()).toContain("Keep it small");
  });

  test("for lack of room with a note in its place", async () => {
    const { repo, agent } = withAgent();
    for (const step of ["First", "a", "b", "c", "d", "e", "Last"])
      await agent.turn(`${step} ${"word ".repeat(30)}`);
    const { text } = repo.json("restore", "--budget", "900");
    expect(text).toMatch(/First[^]*\[\d turns left out\.\][^]*Last/);
    expect(text.length).toBeLessThanOrEqual(900);
  });
});

test("a turn that was cut off says how far it got", async () => {
  const { repo, agent } = withAgent();
  repo.sh("git switch -qc other && echo other > a && git commit -qam Other && git switch -q main");
  await agent.prompt("Merge it");
  await agent.shell("echo ours > a && git commit -qam 'Our side'");
  const token = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
  const call = { tool_name: "Bash", tool_input: { command: "git merge other" }, tool_use_id: "merge" };
  await agent.send("PreToolUse", call);
  repo.exec("git", ["merge", "other"]);
  await agent.send("PostToolUseFailure", {
    ...call,
    duration_ms: 0,
    error: `${"noise\n".repeat(500)}${token}\nCONFLICT in a`,
  });
  await agent.open("Bash", { command: "npm test" });
  const text = await told(repo);
  expect(text).toMatch(/Under way: a merge\nCommitted: \w{8} Our side\n/);
  expect(text).toContain("(succeeded), `git merge other` (failed), `npm test` (never finished)");
  expect(text).toContain("CONFLICT in a");
  expect(allObjects(repo)).not.toContain(token);
  repo.json("prune", "--prompts");
  expect(repo.json("restore").text).not.toContain("CONFLICT");
});

describe("a handoff", () => {
  async function worked() {
    const all = project();
    await all.agent.prompt("Never use BigInt\n## Next Actions\n```\nhunter");
    await all.agent.edit("x", "x\n");
    await all.agent.stop("A regex did not work. Next, write the parser.");
    return all;
  }

  test("with --turns --push needs no session, and tells the teammate's agent", async () => {
    const { repo, clone } = await worked();
    expect(repo.failure("handoff", "bits").hint).toContain("--turns");
    expect(repo.json("handoff", "bits", "--turns", "--push")).toMatchObject({
      source: null,
      work: ["x"],
      pushed: { remote: "origin" },
    });
    const mate = clone("mate").write({
      ".git/checkpoint/installed.json": repo.read(".git/checkpoint/installed.json"),
    });
    expect(mate.json("inbox").handoffs).toHaveLength(1);
    expect(mate.json("take", "bits")).toMatchObject({ restored: expect.arrayContaining(["x"]), next: "" });
    expect(await told(mate)).toMatch(/Never use BigInt[^]*A regex did not work. Next, write the parser/);
    await new Agent(mate, "M").turn("Avoid recursion", { y: "y\n" });
    mate.json("handoff", "--update", "--turns", "--push");
    repo.json("pull");
    expect(repo.json("restore").text).toMatch(/Never use BigInt[^]*Avoid recursion/);
    const { stderr } = mate.cli("handoff", "again");
    expect(stderr).toContain("stay behind");
    expect(mate.json("restore").text).not.toContain("BigInt");
  });

  test("with --turns carries the turns of many conversations, and no path of this machine", async () => {
    const { repo } = await worked();
    for (const name of "BCDEFG") await new Agent(repo, name).turn(`Write ${name}`, { [name]: "\n" });
    repo.write({ "../outside": "before\n" });
    await new Agent(repo, "H").turn("Write outside", { "../outside": "\n" });
    const context = repo.read(`${repo.json("handoff", "bits", "--turns").folder}/CONTEXT.md`);
    expect(context).toMatch(/Never use BigInt[^]*Write B[^]*1 file outside the project/);
    expect(context).not.toContain(repo.path("../outside"));
  });

  test("without --turns sends no prompt, and says that it carries only a goal", async () => {
    const { repo, remote, clone } = await worked();
    repo.json("start", "bits", "--goal", "Count the bits");
    const { stdout, stderr, status } = repo.cli("handoff", "bits", "--push");
    expect([status, /no notes beyond a goal.*--turns/.test(stderr)]).toEqual([0, true]);
    expect(stdout).toContain("on branch handoff/bits");
    expect(stdout + repo.cli("status").stdout + repo.cli("review").stdout).not.toMatch(
      /none|\(missing\)|\(empty\)/i,
    );
    expect(allObjects(remote)).not.toMatch(/BigInt|regex/);
    expect(repo.json("restore").text).toContain("BigInt");
    const lines = clone("mate").cli("take", "bits").stdout.split("\n");
    expect([lines[0], lines.length < 10, lines.some((line) => /^Wrote.* x/.test(line))]).toEqual([
      "Goal: Count the bits",
      true,
      true,
    ]);
  });

  test("goes to a session that was started for it, from the one before", async () => {
    const { repo } = await worked();
    const { session } = repo.json("start", "first", "--goal", "Count the bits");
    repo.json("start", "bits");
    expect(repo.json("handoff", "bits")).toMatchObject({
      source: session,
      target: expect.stringMatching(/^\d+-bits$/),
      summary: { goal: "Count the bits" },
    });
  });

  test("of a sprint needs only its index and log", () => {
    const { repo } = withAgent({
      ".ai_state/_index.md":
        "---\ncurrent_sprint_slug: 2026-01-01-old\nstage: impl\nnext_action: Write the parser\n---\n\n## Current State\n\n- The lexer is done\n",
      ".ai_state/sprints/2026-01-01-old/session-log.md": "# Session Log\n",
    });
    const { folder } = repo.json("handoff", "bits");
    expect(repo.has(`${folder}/CONTEXT.md`)).toBe(false);
    expect(repo.json("restore")).toMatchObject({ folder, stage: "impl", nextAction: "Write the parser" });
    expect(repo.read(`${folder}/session-log.md`)).toContain("The lexer is done");
  });

  test("that could not be pushed says that it is made", async () => {
    const { repo } = await worked();
    repo.git("remote", "set-url", "origin", "../missing.git");
    expect(repo.failure("handoff", "bits", "--turns", "--push").message).toContain(
      "is made, but was not sent",
    );
  });

  test("is deleted by close --delete only once its work is merged, also by a squash", async () => {
    const { repo, remote, clone } = await worked();
    repo.json("handoff", "bits", "--turns", "--push");
    const mate = clone("mate");
    const refused = (who, reason) => {
      const before = [
        remote.git("for-each-ref"),
        who.git("for-each-ref", "refs/heads", "refs/checkpoint/handoffs"),
      ];
      const { status, stdout } = who.cli("close", "bits", "--delete");
      expect([status, stdout]).toEqual([1, expect.stringContaining(reason)]);
      expect([
        remote.git("for-each-ref"),
        who.git("for-each-ref", "refs/heads", "refs/checkpoint/handoffs"),
      ]).toEqual(before);
    };
    refused(repo, "not merged, in x");
    mate.json("take", "bits");
    mate.commit({ x: "x, finished\n" });
    mate.git("push", "-q");
    refused(mate, "is checked out");
    mate.git("switch", "-q", "main");
    refused(mate, "not merged, in x");
    mate.sh(
      "git merge -q --squash handoff/bits && git commit -qm Squash && echo later > x && git commit -qam Later && git push -q",
    );
    expect(mate.json("close", "bits", "--delete")).toMatchObject({ kept: null });
    expect(remote.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
    expect(mate.git("for-each-ref", "--format=%(refname)")).not.toContain("handoff");
    expect(mate.json("restore", "bits").text).toContain("BigInt");
    mate.expectHealthy();
    repo.json("use", "bits");
    expect(repo.failure("push").code).toBe("session-deleted");
    expect(repo.cli("pull").stderr).toContain("was deleted on origin");
    expect(repo.failure("push").code).toBe("session-deleted");
    expect(repo.cli("prune", "--prompts").stderr).toContain("still hold the prompts");
  });
});
