// Notes in forms that people and agents write by hand, which a save has to leave whole.
import { expect, test } from "vitest";
import { save, status } from "../../src/index.js";
import { makeRepo } from "../support/sandbox.js";

const FOLDER = ".agent-sessions/20260101-work";

function handWritten(files) {
  const repo = makeRepo({ a: "1" });
  for (const [name, text] of Object.entries(files)) repo.write({ [`${FOLDER}/${name}`]: text });
  const options = { ...repo.options, session: FOLDER };
  return {
    repo,
    options,
    note: (notes) => save({ ...options, notes }),
    read: (name) => repo.read(`${FOLDER}/${name}`),
  };
}

test("the table of contents is kept in step without touching the text around it", async () => {
  const own = "- [Wiki](https://example.com)\n\nRead first:\n\n- never touch production\n";
  const entry = "### First\n\n- found one\n- found two\n";
  const { note, read } = handWritten({
    "CONTEXT.md": `## Table of Contents\n\n- [Gone](#gone)\n${own}\n## Current Goal\n\nG\n`,
    "HISTORY.md": `## Table of Contents\n\n${entry}`,
  });
  await note({ did: "one" });
  await note({ did: "two" });
  expect(read("CONTEXT.md")).toBe(
    `## Table of Contents\n\n- [Current Goal](#current-goal)\n${own}\n## Current Goal\n\nG\n`,
  );
  expect(read("HISTORY.md")).toMatch(new RegExp(`Contents\n\n- .*one.*\n- .*two.*\n\n${entry}\n## `));
});

test("comments and rules around a section's text stay when it is replaced or added to", async () => {
  const context = (goal, state, risks) =>
    `## Current Goal\n\n<!-- one\nsentence -->\n${goal}\n\n---\n\n## Current State\n\n<!-- short -->\n${state}\n## Known Risks\n\n${risks}\n\n---\n`;
  const { note, read, options } = handWritten({ "CONTEXT.md": context("Old", "", "None.") });
  await note({ goal: "New", state: "Fine", risk: "Skew" });
  expect(read("CONTEXT.md")).toBe(context("New", "\nFine\n", "- Skew"));
  expect(await status(options)).toMatchObject({ goal: "New", state: "Fine", risks: "- Skew" });
});

test("finishing a nested TODO item leaves its parent and its siblings", async () => {
  const { note, read } = handWritten({
    "CONTEXT.md":
      "## TODO\n\n- [ ] Redis\n  - [ ] Client\n  - [ ] Retry logic\n  - [ ] Tests\n- [ ] Docs\n  - [ ] Tests\n",
  });
  await expect(note({ done: "Tests" })).rejects.toMatchObject({ code: "ambiguous-item" });
  await note({ done: ["Client", "retry"] });
  expect(read("CONTEXT.md")).toBe("## TODO\n\n- [ ] Redis\n  - [ ] Tests\n- [ ] Docs\n  - [ ] Tests\n");
  expect(read("HISTORY.md")).toContain("- Done: Client\n- Done: Retry logic\n");
});

test("--amend keeps what is left of an item or of the steps after --done", async () => {
  const { note, read, options } = handWritten({
    "CONTEXT.md":
      "## TODO\n\n- [ ] Redis\n  - [ ] Client\n  - [ ] Retry\n\n## Next Actions\n\n1. Client\n2. Deploy\n",
  });
  await note({ done: "Client", todo: "Wrong" });
  await save({ ...options, amend: true, notes: { todo: "Right", next: "Test" } });
  expect((await status(options)).todo).toBe("- [ ] Redis\n  - [ ] Retry\n- [ ] Right");
  expect(read("HISTORY.md")).toContain("2. Deploy");
});

const SPRINT = ".ai_state/sprints/2026-01-01-work";
const withLog = (log) =>
  makeRepo({
    ".ai_state/_index.md": "---\nstage: impl\ncurrent_sprint_slug: 2026-01-01-work\n---\n",
    [`${SPRINT}/session-log.md`]: log,
  });

test("--amend leaves the lines of a log entry that it was not given", async () => {
  const log = (did) => `## 2026-01-01 (checkpoint)\n- Did: ${did}\n- State: works, but slowly\n`;
  const repo = withLog(log("wrong"));
  await save({ ...repo.options, amend: true, notes: { did: "right" } });
  expect(repo.read(`${SPRINT}/session-log.md`)).toBe(log("right"));
});

test("a save is the latest entry although the one before was made in a time zone further east", () => {
  const repo = withLog("# Session Log\n");
  repo.at(".", { TZ: "Asia/Shanghai" }).json("save", "--did", "east", "--next", "stale");
  repo.json("save", "--did", "west", "--next", "fresh");
  repo.json("save", "--did", "wrong");
  expect(repo.json("save", "--amend", "--did", "right").summary.next).toBe("- fresh");
  expect(repo.read(`${SPRINT}/session-log.md`).match(/(?<=Did: ).*/g)).toEqual(["right", "west", "east"]);
});

test("a sprint's blocker is still shown once CONTEXT.md lists other risks", async () => {
  const repo = withLog("## 2026-01-01 (checkpoint)\n- Blocker: no key\n");
  const risks = async (notes) => (await save({ ...repo.options, notes })).summary.risks;
  expect(await risks({ risk: "Skew" })).toBe("- Skew\n- Blocker: no key");
  expect(await risks({ blocker: "no host" })).toBe("- Skew\n- Blocker: no host");
  expect(await risks({ blocker: "none" })).toBe("- Skew");
});

test("a save with a route adds nothing when it is repeated", async () => {
  const repo = withLog("");
  const note = (did) => save({ ...repo.options, notes: { did, route: "Quick" } });
  await note("one");
  expect((await note("one")).updated).toEqual([]);
  await note("two");
  expect(repo.read(".ai_state/_index.md")).toContain("route_history: [Quick, Quick]");
});

test("an artifact becomes Deleted only if it was a file of this worktree", async () => {
  const listed = "## Work Artifacts\n\n- [Created] `design.md`\n- [Created] `~/.config/tool.toml`\n";
  const { repo, note, read } = handWritten({ "CONTEXT.md": listed, "design.md": "The design" });
  repo.write({ scratch: "1" });
  await note({ did: "one" });
  repo.write({ scratch: null });
  await note({ did: "two" });
  expect(read("CONTEXT.md")).toBe(`${listed}- [Deleted] \`scratch\`\n`);
});
