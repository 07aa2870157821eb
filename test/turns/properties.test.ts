import fc from "fast-check";
import { expect, test } from "vitest";
import { redo, undo } from "../../src/index.js";
import { LONG } from "../faults/runs.js";
import { Agent, byHand, hookedRepo } from "../support/agent.js";

const FILES = ["f", "g"];
/** Each author writes only its own line of each file, far enough from the others' for a merge. */
const LINE = { A: 0, B: 4, person: 8 };
const ORIGINAL = Array.from({ length: 9 }, (_, at) => `line ${at}`);

const move = fc.record({
  who: fc.constantFrom("A", "A", "B", "B", "person"),
  what: fc.constantFrom("edit", "shell", "finish", "finish", "fail", "deny"),
  file: fc.constantFrom(...FILES),
});

/** A call is opened by one move, and writes and ends at a later one, so that calls overlap. */
async function play(repo, moves) {
  const agents = { A: new Agent(repo, "A"), B: new Agent(repo, "B") };
  let open = [];

  const withLine = (file, who, at) => ({
    [file]: repo.read(file).split("\n").with(LINE[who], `${who} ${at}`).join("\n"),
  });
  const finish = async (call, at, event) => {
    open = open.filter((other) => other !== call);
    // A shell that fails may have written already. An edit that fails has not.
    if (!event || call.isShell) byHand(repo, withLine(call.file, call.who, at));
    await call.close(event, 14_000);
  };
  for (const agent of Object.values(agents)) await agent.turn("Begin", "true");
  for (const agent of Object.values(agents)) await agent.prompt();
  for (const [at, { who, what, file }] of moves.entries()) {
    const own = open.find((call) => call.who === who);
    if (who === "person") {
      // A save to a file that a running edit names counts as that edit's, as docs/turns.md says.
      if (!open.some((call) => !call.isShell && call.file === file)) byHand(repo, withLine(file, who, at));
    } else if (what === "edit") open.push({ who, file, close: await agents[who].openEdit(file) });
    else if (what === "shell")
      open.push({ who, file, isShell: true, close: await agents[who].open("Bash", { command: "work" }) });
    else if (own && what === "deny") open = open.filter((call) => call !== own);
    else if (
      own &&
      !(own.isShell && open.some((call) => !call.isShell && call.who !== who && call.file === own.file))
    )
      await finish(own, at, what === "fail" ? "PostToolUseFailure" : undefined);
  }
  for (const agent of Object.values(agents)) await agent.stop();
}

test("taking back one of two agents leaves every other author's bytes, and names what it leaves of its own", async () => {
  const outcomes = new Set();
  const property = fc.asyncProperty(fc.array(move, { minLength: 8, maxLength: 20 }), async (moves) => {
    const repo = hookedRepo(Object.fromEntries(FILES.map((file) => [file, ORIGINAL.join("\n")])));
    await play(repo, moves);
    const contents = () => FILES.map((file) => repo.read(file));
    const before = contents();
    for (const who of ["A", "B"]) {
      const without = before.map((text) => text.split("\n").with(LINE[who], ORIGINAL[LINE[who]]).join("\n"));
      const { code = "done", skipped = [] } = await undo({ ...repo.options, ofConversation: who }).catch(
        (error) => error,
      );
      outcomes.add(code);
      expect(["done", "uncertain-author", "nothing-to-undo", "conflict"]).toContain(code);
      const othersLines = (text) => text.split("\n").toSpliced(LINE[who], 1);
      expect(contents().map(othersLines)).toEqual(before.map(othersLines));
      for (const [at, file] of FILES.entries())
        if (code === "uncertain-author" || code === "conflict") expect(repo.read(file)).toBe(before[at]);
        else if (!skipped.some(({ path }) => path === file)) expect(repo.read(file)).toBe(without[at]);
      if (code === "done") await redo(repo.options);
      expect(contents()).toEqual(before);
    }
  });
  await fc.assert(property, {
    seed: Number(process.env.TEST_SEED ?? 12),
    numRuns: Number(process.env.TEST_RUNS ?? (LONG ? 100 : 10)),
  });
  expect([...outcomes]).toEqual(expect.arrayContaining(["done", "uncertain-author"]));
});
