import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { composeEdits, withEdits } from "../../src/text/edits.js";
import { byHand, numbered, withAgent } from "../support/agent.js";
import { answering, hunkFlags, KINDS, threeHunks, turnOfKind } from "./support.js";

describe("a turn's hunks", () => {
  test("are listed by show, each as a patch that git applies", async () => {
    const { repo, hunks, id } = await threeHunks();
    expect(hunks.map(({ summary }) => summary)).toEqual(["a:2 +first", "a:18 +second", "x (added)"]);
    const { stdout } = repo.cli("show");
    expect(stdout).toContain(`${hunks[1].id}  a:18 +second`);
    expect(stdout).toContain(repo.json("show", id).commit);
    repo.json("undo");
    for (const { patch } of hunks.slice(1))
      expect(repo.exec("git", ["apply"], { input: patch }).stderr).toBe("");
    expect([repo.read("a"), repo.read("x")]).toEqual([numbered({ 18: "second" }), "x\n"]);
  });

  test("can be taken back one at a time, and undo then takes the rest", async () => {
    const { repo, hunks } = await threeHunks();
    expect(repo.json("undo", "--dry-run", "--hunk", hunks[0].id)).toMatchObject({
      restored: ["a"],
      safety: null,
    });
    repo.json("undo", "--hunk", hunks[0].id);
    expect([repo.read("a"), repo.has("x")]).toEqual([numbered({ 18: "second" }), true]);
    expect(repo.json("show", "--turn").hunks.map(({ id, takenBack }) => [id, takenBack])).toEqual(
      hunks.map(({ id }, at) => [id, at === 0]),
    );
    expect(repo.failure("undo", "--hunk", hunks[0].id).code).toBe("already-gone");
    // The turn's own text on that line would now be a conflict.
    byHand(repo, { a: numbered({ 2: "mine", 18: "second" }) });
    expect(repo.json("undo", "--turn")).toMatchObject({ restored: ["a"], removed: ["x"] });
    expect(repo.read("a")).toBe(numbered({ 2: "mine" }));
  });

  test("count as the whole turn once all are gone, so undo goes on to the turn before", async () => {
    const { repo, agent } = withAgent({ a: numbered() });
    await agent.turn("Earlier", { earlier: "1\n" });
    await agent.turn("Edit", { a: numbered({ 2: "first", 18: "second" }), x: "x\n" });
    const states = repo
      .json("show")
      .hunks.map(({ id }) => repo.json("undo", "--hunk", id) && repo.json("restore").turns[1].takenBack);
    expect(states).toEqual([false, false, true]);
    expect(repo.json("undo").removed).toEqual(["earlier"]);
  });

  test.each(["undo", "revert"])("are refused by %s once their file has changed", async (command) => {
    const { repo, hunks, id } = await threeHunks();
    const args = command === "undo" ? [command] : [command, id];
    byHand(repo, { a: `first\n${numbered({ 2: "first", 18: "second" })}` });
    const before = repo.files();
    expect(repo.failure(...args, "--hunk", hunks[0].id).code).toBe("hunk-changed");
    expect(repo.failure(...args, "--hunk", "0123456789ab").code).toBe("unknown-hunk");
    expect(repo.files()).toEqual(before);
    repo.json(...args, "--hunk", repo.json("show", id).hunks[0].id);
    expect(repo.read("a")).toBe(`first\n${numbered({ 18: "second" })}`);
  });

  test("that look alike are told apart", async () => {
    const text = (one, other) => numbered({ 2: one, 18: other });
    const { repo, agent } = withAgent({ a: text("same", "same") });
    await agent.turn("Edit", { a: text("new", "new") });
    const { id, hunks } = repo.json("show");
    repo.json("revert", id, "--hunk", hunks[1].id);
    expect(repo.read("a")).toBe(text("new", "same"));
    repo.json("revert", id, "--hunk", hunks[0].id);
    expect(repo.read("a")).toBe(text("same", "same"));
    repo.json("undo");
    expect(repo.read("a")).toBe(text("new", "same"));
  });

  test.each(Object.entries(KINDS))("are right for %s", async (_, kind) => {
    const { repo, id, hunks, before, after } = await turnOfKind(kind);
    expect(hunks).toHaveLength(kind.hunks);
    repo.json("undo", "--hunk", hunks[0].id);
    expect(repo.files()).toMatchObject(kind.half);
    repo.json("undo", "--hunk", hunks[1].id);
    expect(repo.files()).toEqual(before);
    repo.json("pick", id, "--hunk", hunks[1].id);
    expect(repo.files()).toMatchObject(kind.half);
    repo.json("pick", id);
    expect(repo.files()).toEqual(after);
  });

  test("are those of the patch where only git would write CRLF", async () => {
    const { repo, agent } = withAgent({ a: numbered() });
    repo.git("config", "core.autocrlf", "true");
    await agent.turn("Edit", { a: numbered({ 2: "first", 18: "second" }) });
    repo.json("undo", "--hunk", repo.json("show").hunks[0].id);
    expect(repo.read("a")).toBe(numbered({ 18: "second" }));
  });

  test("of an ignored file show none of its text", async () => {
    const { repo, agent } = withAgent({ ".gitignore": ".env\n" });
    await agent.turn("Edit", { ".env": "KEY=hidden\n" });
    expect(repo.cli("show", "--json").stdout).not.toContain("hidden");
  });

  test.each([
    ["undo", ({ hunks }) => ["undo", ...hunkFlags([hunks[0], hunks[2]])]],
    [
      "rollback",
      ({ repo }) => {
        const start = repo.json("log").snapshots.at(-1).id;
        const { hunks } = repo.json("diff", start);
        return ["rollback", start, ...hunkFlags([hunks[0], hunks[2]])];
      },
    ],
  ])("that %s dropped are named to the agent, in the briefing and in log", async (_, argsOf) => {
    const made = await threeHunks();
    const { repo, agent } = made;
    repo.json(...argsOf(made));
    const { text } = repo.json("restore");
    expect(text).toMatch(/Changed: a\nTaken back, so not done: x, a:2 \+first\n/);
    const rows = repo.cli("log").stdout.trim().split("\n");
    expect(rows).toHaveLength(2);
    expect(rows[0]).toMatch(
      /Took back 2 hunks in a, x of claude's turn "Edit"|Roll back to \w+, in some hunks/,
    );
    expect(rows[1]).toContain("[partly taken back] claude: Edit");
    await agent.prompt("Next");
    expect(agent.told.join()).toContain("- a:2 +first\n- x (added)");
    expect(agent.told.join()).not.toContain("second");
  });

  test("a file that was taken back is marked so in the briefing", async () => {
    const { repo } = await threeHunks();
    repo.json("undo", "--turn", "--", "x");
    expect(repo.json("restore").text).toMatch(/Changed: a\nTaken back, so not done: x\n/);
  });
});

describe("-p", () => {
  test.each([
    [["y", "n", "n"], { 18: "second" }, true],
    [["n", "y"], { 2: "first" }, true],
    [["a", "y"], {}, false],
    [["d", "y"], { 2: "first", 18: "second" }, false],
    [["what", "j", "y\r", "q"], { 2: "first" }, true],
    [["/second", "y", "g 1", "n", "n"], { 2: "first" }, true],
    [[], { 2: "first", 18: "second" }, true],
  ])("reads the answers %j from a pipe", async (answers, lines, hasX) => {
    const { repo } = await threeHunks();
    const { status, stdout } = answering(repo, answers, "undo", "-p");
    expect([status, repo.read("a"), repo.has("x")]).toEqual([0, numbered(lines), hasX]);
    expect(stdout).toContain("+first\n line 3");
  });

  test.each(["undo", "revert", "rollback"])("of %s splits a hunk, and keeps JSON clean", async (command) => {
    const { repo, agent } = withAgent({ a: numbered() });
    await agent.turn("Edit", { a: numbered({ 2: "first", 4: "second" }) });
    const { snapshots } = repo.json("log");
    const point = { undo: [], revert: [snapshots[0].id], rollback: [snapshots.at(-1).id] }[command];
    const { stdout } = answering(repo, ["s", "n", "y"], command, ...point, "-p", "--json");
    expect([JSON.parse(stdout).restored, repo.read("a")]).toEqual([["a"], numbered({ 2: "first" })]);
  });

  test("refuses a file that changes while the question is open", async () => {
    const { repo } = await threeHunks();
    const running = repo.start("undo", "-p");
    await expect.poll(() => running.output.stdout, { timeout: 20_000 }).toContain("(1/3)");
    byHand(repo, { a: numbered({ 2: "first", 10: "mine", 18: "second" }) });
    running.child.stdin.end("y\nq\n");
    expect(await running.done).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("a has changed since"),
    });
    expect(repo.read("a")).toContain("first");
  });
});

describe("--merge", () => {
  test.each(["undo", "revert"])("has %s leave conflict markers, and exit with 1", async (command) => {
    const { repo, id } = await threeHunks();
    byHand(repo, { a: numbered({ 2: "mine", 18: "second" }), x: "mine\n" });
    const before = repo.files();
    const args = command === "undo" ? ["undo", "--turn"] : ["revert", id];
    expect(repo.failure(...args).code).toBe("conflict");
    const { status, stdout } = repo.cli(...args, "--merge", "--json");
    expect([status, JSON.parse(stdout)]).toMatchObject([
      1,
      { conflicts: ["a", "x"], skipped: [{ path: "x", reason: "conflict" }] },
    ]);
    expect(repo.read("a")).toBe(
      numbered({ 2: "<<<<<<< current\nmine\n=======\nline 2\n>>>>>>> taken back" }),
    );
    repo.json(command === "undo" ? "redo" : "undo");
    expect(repo.files()).toEqual(before);
  });
});

test("the edits of two changes, composed, lead from the first text to the last", () => {
  const steps = fc.array(fc.tuple(fc.nat(3), fc.nat(2), fc.nat(2)), { maxLength: 5 });
  const edited = (lines, plan, name) => {
    const [result, edits] = [[], []];
    let at = 0;
    for (const [gap, removed, added] of plan) {
      if (at + gap + removed > lines.length || removed + added === 0) continue;
      result.push(...lines.slice(at, (at += gap)));
      const newStart = result.length;
      result.push(...Array.from({ length: added }, (_, line) => `${name}${newStart + line}\n`));
      edits.push({ oldStart: at, oldEnd: (at += removed), newStart, newEnd: result.length, sources: [name] });
    }
    return [[...result, ...lines.slice(at)], edits];
  };
  fc.assert(
    fc.property(steps, steps, (one, other) => {
      const first = numbered().split(/(?<=\n)/);
      const [second, early] = edited(first, one, "a");
      const [third, late] = edited(second, other, "b");
      const composed = composeEdits(early, late);
      expect(withEdits(first, third, composed)).toBe(third.join(""));
      expect(composed.flatMap(({ sources }) => sources)).toHaveLength(early.length + late.length);
    }),
    { seed: 26, numRuns: 2000 },
  );
});

test("after a hunk is dropped, a bare show still lists the turn's hunks", async () => {
  const { repo, hunks } = await threeHunks();
  repo.json("undo", "--hunk", hunks[0].id);
  expect(repo.json("show").hunks.map(({ takenBack }) => takenBack)).toEqual([true, false, false]);
});

test("a turn's removal of a file is taken back, though its earlier copy of it was rolled back", async () => {
  const { repo, agent } = withAgent({ a: numbered(), b: "1\n", c: "1\n" });
  await agent.prompt("Move");
  const { id } = repo.json("save", "-m", "Before the copy");
  await agent.shell("cp a copy");
  repo.json("rollback", id);
  await agent.shell("rm a; echo 2 > b; echo 2 > c");
  await agent.stop();
  const turn = repo.json("show");
  repo.json("revert", turn.id, "--hunk", turn.hunks.find(({ path }) => path === "b").id);
  repo.json("revert", turn.id);
  expect(["a", "b", "c"].map((path) => repo.read(path))).toEqual([numbered(), "1\n", "1\n"]);
});

test("a new file goes with the rest of its turn, although a dropped hunk has brought back a rule that ignores it", async () => {
  const { repo, agent } = withAgent({ ".gitignore": "*.out\n" });
  await agent.turn("Work", "rm .gitignore", { "new.out": "new\n" });
  const { id } = repo.json("show").hunks.find(({ path }) => path === ".gitignore");
  repo.json("undo", "--hunk", id);
  expect(repo.json("undo").removed).toEqual(["new.out"]);
  repo.json("redo");
  expect(repo.read("new.out")).toBe("new\n");
});

test("after a hunk is dropped, show still has the turn, although the person has edited since", async () => {
  const { repo, hunks } = await threeHunks();
  byHand(repo, { mine: "mine\n" });
  repo.json("undo", "--hunk", hunks[0].id);
  expect(repo.json("show").hunks.map(({ takenBack }) => takenBack)).toEqual([true, false, false]);
});
