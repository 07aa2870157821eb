import { describe, expect, test } from "vitest";
import { handoff, status } from "../../src/index.js";
import { connect } from "../support/mcp.js";
import { FORMS, INDEX, LIMITER, sample, withSampleSession } from "../support/samples.js";
import { makeRepo } from "../support/sandbox.js";

test.each(Object.entries(FORMS).slice(0, 4))("the sample session, saved with %s", async (_, form) => {
  const repo = withSampleSession(form).write({ "src/limiter.ts": "edited\n", "src/new.ts": "new\n" });
  const before = repo.files();
  const result = await handoff("rate-limiter", "Redis backend", repo.options);
  expect(result).toMatchObject({
    branch: "handoff/redis-backend",
    copied: ["data/burst.csv", "design.md", "notes/load plan.md"],
    discarded: ["REVIEW.md", "notes/sliding-log.md", "scratch.txt"],
    work: ["src/limiter.ts", "src/new.ts"],
    reasons: {
      "data/burst.csv": "referred to by design.md",
      "notes/sliding-log.md": "marked rejected in Confirmed Decisions",
    },
  });
  expect(repo.files()).toMatchObject(before);

  const { folder, target } = result;
  const [context, history] = ["CONTEXT.md", "HISTORY.md"].map((name) => repo.read(`${folder}/${name}`));
  expect(Buffer.from(context)).toEqual(
    form(`${context.replace("\ufeff", "").replaceAll("\r", "").trimEnd()}\n`),
  );
  for (const kept of [
    "[the design](./design.md)",
    `\`${LIMITER}/notes/sliding-log.md\``,
    `${folder}/notes/load plan.md`,
    "## Team Notes",
    `Handed off from \`${LIMITER}\`.`,
  ])
    expect(context).toContain(kept);
  expect(context).not.toContain("Write the bucket");
  for (const kept of [
    `Wrote \`${folder}/design.md\``,
    `${LIMITER}/scratch.txt`,
    `${LIMITER}-old/design.md`,
    `Handoff from ${LIMITER}`,
    "[x] Write the bucket",
  ])
    expect(history).toContain(kept);
  expect(repo.read(`${folder}/notes/load plan.md`)).toContain(`${folder}/design.md`);

  expect(repo.git("rev-list", "--count", `refs/checkpoint/sessions/${target}`)).toBe("1");
  expect(repo.git("diff", "--name-only", "handoff/redis-backend", `refs/checkpoint/handoffs/${target}`)).toBe(
    "src/limiter.ts\nsrc/new.ts",
  );
  expect(repo.git("branch", "--show-current")).toBe("main");
  expect((await status(repo.options)).session).toEqual(target);
  expect(repo.cli("sessions").stdout).toContain("from 20261102-rate-limiter");
  repo.expectHealthy();
});

test("overrides, the review, a rebuilt context, no work and no selection", () => {
  const repo = withSampleSession().write({
    "src/new.ts": "new",
    "../context.yaml": "state: Fresh\ntodo: [Only this]\nfile: [scratch.txt]",
  });
  const flags = [
    "--keep-review",
    "--drop",
    `${LIMITER}/data`,
    "--keep",
    "notes/sliding-log.md",
    "--from",
    "../context.yaml",
    "--no-work",
    "--no-use",
    "--branch",
    "mine",
  ];
  const { folder, copied, work, summary } = repo.json("handoff", "rate-limiter", "next", ...flags);
  expect(copied).toEqual([
    "REVIEW.md",
    "design.md",
    "notes/load plan.md",
    "notes/sliding-log.md",
    "scratch.txt",
  ]);
  expect(work).toEqual([]);
  expect(summary.todo).toBe("- [ ] Only this");
  expect(repo.json("status").session).toBe(null);
  expect(repo.read(`${folder}/REVIEW.from-20261102-rate-limiter.md`)).toBe(
    sample("20261102-rate-limiter/REVIEW.md"),
  );
  expect(repo.read(`${folder}/design.md`)).toContain("(../20261102-rate-limiter/data/burst.csv)");
  expect(repo.git("rev-parse", "mine")).toBe(repo.git("rev-parse", "HEAD"));
});

test("marks, successors, folders, encoded links and Chinese prose", () => {
  const names = [
    "old.md",
    "new.md",
    "why.md",
    "struck.md",
    "a b.md",
    "设计.md",
    "data/1.bin",
    "words/x",
    "self.md",
  ];
  const context =
    "## Relevant Files\n\n- `old.md` is superseded by `new.md`\n- why.md explains why we rejected it\n- ~~struck.md~~ [a](a%20b.md)\n- 见设计.md和 data/ 的 words\n- self.md\n";
  const repo = makeRepo({ a: "1" }).write(
    Object.fromEntries(
      names.map((name) => [`.agent-sessions/s/${name}`, name === "self.md" ? "> **Obsolete**" : "\0"]),
    ),
  );
  repo.write({ ".agent-sessions/s/CONTEXT.md": context });
  expect(repo.json("handoff", "s", "t", "--dry-run").discarded).toEqual([
    "old.md",
    "self.md",
    "struck.md",
    "words/x",
  ]);
});

describe("a refusal leaves files and refs untouched", () => {
  test.each([
    ["unknown-session", "", ["limiter", "next"]],
    ["no-context", "mkdir .agent-sessions/bare; touch .agent-sessions/bare/HISTORY.md", ["bare", "next"]],
    ["same-session", "", ["rate-limiter", "rate-limiter"]],
    ["same-session", "", ["rate-limiter", `${LIMITER}/inner`]],
    [
      "target-has-notes",
      "mkdir .agent-sessions/next; touch .agent-sessions/next/CONTEXT.md",
      ["rate-limiter", "next"],
    ],
    [
      "target-has-notes",
      "mkdir .agent-sessions/next; touch .agent-sessions/next/HISTORY.md",
      ["rate-limiter", "next"],
    ],
    [
      "target-has-file",
      "mkdir .agent-sessions/next; echo mine > .agent-sessions/next/design.md",
      ["rate-limiter", "next"],
    ],
    ["not-an-artifact", "", ["rate-limiter", "next", "--keep", "src/limiter.ts"]],
    ["not-an-artifact", "", ["rate-limiter", "next", "--keep", "../../src/limiter.ts"]],
    [
      "not-an-artifact",
      `ln -s ../../src ${LIMITER}/link`,
      ["rate-limiter", "next", "--keep", "link/limiter.ts"],
    ],
    ["branch-exists", "git branch handoff/next; git commit -q --allow-empty -m on", ["rate-limiter", "next"]],
    ["branch-exists", "git branch handoff", ["rate-limiter", "next"]],
    ["usage", "", ["rate-limiter", "src/"]],
  ])("%s: %s %j", (code, script, args) => {
    const repo = withSampleSession();
    repo.json("save");
    const state = () => [repo.files(), repo.refs()];
    const before = (repo.sh(script), state());
    expect(repo.failure("handoff", ...args).code).toBe(code);
    expect(state()).toEqual(before);
  });
});

test("if the folder cannot be written, no ref stays", () => {
  const repo = withSampleSession().dropPrivileges();
  repo.sh("chmod 555 .agent-sessions");
  expect(repo.failure("handoff", "rate-limiter", "next").code).toBe("read-only");
  expect(repo.refs()).not.toMatch(/handoff|sessions/);
});

test("a started session receives it, a dry run writes nothing, and the MCP tool does the same", async () => {
  const repo = withSampleSession();
  const { session } = repo.json("start", "next");
  const before = [repo.files(), repo.files(".git", true)];
  const plan = repo.json("handoff", "rate-limiter", "next", "--dry-run");
  expect([repo.files(), repo.files(".git", true)]).toEqual(before);
  expect(await (await connect(repo)).call("handoff", { source: "rate-limiter", target: "next" })).toEqual({
    ...plan,
    place: repo.dir,
    target: session,
  });
});

test("a sprint is handed to another sprint, with its CONTEXT.md", () => {
  const repo = makeRepo({ a: "1" }).write({ [INDEX]: sample("index-commented.md") });
  const { session, folder } = repo.json("save", "--did", "first", "--blocker", "no key");
  expect(repo.json("handoff", session, "next", "--dry-run").summary.risks).toContain("no key");
  repo
    .write({ [`${folder}/design.md`]: "d" })
    .json("save", "--goal", "Export", "--file", `sprints/${session}/design.md`);
  const result = repo.json("handoff", session, "next");
  expect(result).toMatchObject({
    copied: ["design.md"],
    rewrites: ["CONTEXT.md", "session-log.md"].map((file) => ({
      file,
      to: `sprints/${result.target}/design.md`,
    })),
  });
  expect(repo.read(`${result.folder}/session-log.md`)).toMatch(
    new RegExp(`^# Session Log — ${result.target}\n\n## .* - Handoff from .*做了: first`, "s"),
  );
  expect(repo.json("status")).toMatchObject({
    session: result.target,
    goal: "Export",
    risks: "- Blocker: no key",
  });
});

test("--update corrects what was copied", () => {
  const repo = withSampleSession();
  const { folder } = repo.json("handoff", "rate-limiter", "next");
  expect(
    repo.json("handoff", "--update", "--keep", "scratch.txt", "--drop", "notes/load plan.md"),
  ).toMatchObject({ copied: ["scratch.txt"], discarded: ["notes/load plan.md"] });
  expect(repo.has(`${folder}/scratch.txt`)).toBe(true);
  expect(repo.has(`${folder}/notes/load plan.md`)).toBe(false);
  expect(repo.json("status").next).toContain(`${LIMITER}/notes/load plan.md`);
  expect(repo.read(`${folder}/HISTORY.md`)).toContain(`tried \`${folder}/scratch.txt\``);
});

test("finished items move to the history also from below an open one", () => {
  const todo = "- [ ] Redis\n  - [x] Client\n    - [x] Pool\n  - [ ] Retry\n  - ~~Cluster~~\n";
  const repo = makeRepo({ a: "1" }).write({
    ".agent-sessions/20260101-old/CONTEXT.md": `## TODO\n\n${todo}`,
  });
  const { summary, folder } = repo.json("handoff", "old", "new");
  expect(summary.todo).toBe("- [ ] Redis\n  - [ ] Retry");
  expect(repo.read(`${folder}/HISTORY.md`)).toContain(
    "- Moved from TODO: [x] Client\n  - [x] Pool\n- Moved from TODO: ~~Cluster~~\n",
  );
});

test("an edit that skip-worktree hides is named in a warning", () => {
  const repo = makeRepo({ "settings.json": "{}", "src/a": "1" });
  repo.git("update-index", "--skip-worktree", "settings.json");
  repo.write({ "settings.json": "local", "src/a": "2" }).json("start", "old", "--goal", "G");
  expect(repo.at("src").cli("handoff", "old", "new").stderr).toContain(
    "hides from git status: settings.json\n",
  );
});

test("--update --drop says where a copy that was edited since can be found", () => {
  const repo = withSampleSession();
  const { folder } = repo.json("handoff", "rate-limiter", "redis");
  expect(repo.cli("handoff", "--update", "--drop", "data").stderr).not.toContain("warning");
  const { stderr } = repo
    .write({ [`${folder}/design.md`]: "Mine" })
    .cli("handoff", "--update", "--drop", "design.md");
  const [, id] = /no exact copy of design.md; .* snapshot (\w+)/.exec(stderr);
  expect(repo.cli("show", id, `${folder}/design.md`).stdout).toBe("Mine");
});
