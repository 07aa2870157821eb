import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { schemaFiles } from "../../scripts/schemas.js";
import { log, rollback, save, start, status, undo, use } from "../../src/index.js";
import { follow } from "../support/agent.js";
import { INDEX, sample } from "../support/samples.js";
import { makeRepo, PROJECT, sleep } from "../support/sandbox.js";

async function started(files = { a: "1" }) {
  const repo = makeRepo(files);
  const { session, folder } = await start("Rate Limiter", { ...repo.options, goal: "Limit requests" });
  const note = (notes, more) => save({ ...repo.options, notes, ...more });
  return {
    repo,
    session,
    folder,
    note,
    context: () => repo.read(`${folder}/CONTEXT.md`),
    history: () => repo.read(`${folder}/HISTORY.md`),
  };
}

const undated = (text) =>
  text.replace(/\d{4}-?\d\d-?\d\d( \d\d:\d\d)?/g, "DATE").replace(/\b[k-z]{8}\b(?<!snapshot)/g, "ID");

test("a save with notes, as the user sees it and as the files hold it", async () => {
  const { repo, context, history, session } = await started({
    a: "1",
    gone: "1",
    old: "a long enough line to be recognised\n",
  });
  repo.write({ a: "2", gone: null, fresh: "new" }).sh("mv old moved");
  const { stdout } = repo.cli(
    "save",
    "--did",
    "Wrote the bucket",
    "--decision",
    "Token bucket",
    "--todo",
    "Redis",
    "--next",
    "Load test",
    "--stage",
    "impl",
    "--state",
    "One process works",
  );
  expect(undated([stdout, context(), history()].join("=====\n"))).toMatchInlineSnapshot(`
    "Saved notes in snapshot ID at DATE
      Session:     DATE-rate-limiter
      Stage:       impl
      Before:      snapshot ID

    ## Current Goal
    Limit requests

    ## Current State
    One process works

    ## TODO
    - [ ] Redis

    ## Next Actions
    1. Load test
    =====
    ---
    stage: "impl"
    ---

    # CONTEXT.md

    ## Table of Contents

    - [Current Goal](#current-goal)
    - [Current State](#current-state)
    - [Confirmed Decisions](#confirmed-decisions)
    - [Active Constraints](#active-constraints)
    - [Known Risks](#known-risks)
    - [Open Questions](#open-questions)
    - [TODO](#todo)
    - [Next Actions](#next-actions)
    - [Relevant Files](#relevant-files)
    - [Work Artifacts](#work-artifacts)

    ## Current Goal

    Limit requests

    ## Current State

    One process works

    ## Confirmed Decisions

    - Token bucket

    ## Active Constraints

    ## Known Risks

    ## Open Questions

    ## TODO

    - [ ] Redis

    ## Next Actions

    1. Load test

    ## Relevant Files

    ## Work Artifacts

    - [Modified] \`a\`
    - [Created] \`fresh\`
    - [Deleted] \`gone\`
    - [Moved] \`moved\`
      - From \`old\`
    =====
    # HISTORY.md

    ## Table of Contents

    - [DATE - Wrote the bucket](#DATE---wrote-the-bucket)

    ## DATE - Wrote the bucket

    ### Summary

    Wrote the bucket

    ### Decisions

    - Token bucket
    "
  `);
  expect(repo.git("status", "--short")).not.toContain(".agent-sessions");
  expect(repo.git("log", "--format=%s", `refs/checkpoint/sessions/${session}`)).toBe(
    `Wrote the bucket\nStart ${session}`,
  );
  expect((await log({ ...repo.options, session })).snapshots.map(({ kind }) => kind)).toEqual([
    "notes",
    "safety",
    "start",
    "safety",
  ]);
  repo.expectHealthy();
});

test("it records only what is new, and what leaves CONTEXT.md goes to the history", async () => {
  const { note, context, history } = await started();
  const first = {
    did: "one",
    decision: "Use a bucket",
    todo: ["Write it", "Test it"],
    risk: ["skew", "memory"],
    state: "old state",
  };
  await note(first);
  expect((await note(first)).updated).toEqual([]);
  await note({
    decision: ["use a bucket.", "Use Redis"],
    done: "write",
    remove: { risk: "skew" },
    state: "new state",
    replace: { todo: ["Test it", "Ship"] },
  });
  expect(history().match(/a bucket/gi)).toHaveLength(1);
  expect(history()).toMatch(
    /Done: Write it.*Earlier Current State: old state.*Removed from Known Risks: skew/s,
  );
  expect(context()).toContain("## TODO\n\n- [ ] Test it\n- [ ] Ship\n");
  expect(context()).not.toMatch(/skew|old state/);
  await expect(note({ done: "i" })).rejects.toMatchObject({ code: "ambiguous-item" });
});

test("nextAction, next and replace.next in one save all land", async () => {
  const { note } = await started();
  const { summary } = await note({ nextAction: "a", replace: { next: "b" }, next: "c" });
  expect(summary.next).toBe("1. a\n2. b\n3. c");
});

test("--file takes a path from the current folder, or an absolute one", async () => {
  const { repo, context } = await started({ "src/a.ts": "1", "src/b.ts": "1", top: "1" });
  const files = ["a.ts", repo.path("src/b.ts"), "../top", "src/planned.ts"];
  repo.at("src").json("save", ...files.flatMap((file) => ["--file", file]));
  expect(context()).toContain("- `src/a.ts`\n- `src/b.ts`\n- `top`\n- `src/planned.ts`\n");
});

test("--amend corrects the latest entry, and what it added", async () => {
  const { note, context, history } = await started();
  await expect(note({ did: "x" }, { amend: true })).rejects.toMatchObject({ code: "nothing-to-amend" });
  await note({ did: "first", decision: "keep me" });
  await note({ did: "wrong", decision: "wrong decision", risk: "stays" });
  await note({ did: "still wrong" }, { amend: true });
  await note({ did: "right", decision: "right decision" }, { amend: true });
  expect(context() + history()).not.toContain("wrong");
  expect(
    history()
      .match(/^## \d.*/gm)
      .map(undated),
  ).toEqual(["## DATE - first", "## DATE - right"]);
  expect(context()).toMatch(/- keep me\n- right decision\n.*- stays/s);
});

test.each([
  ["a session folder", { a: "1" }, "HISTORY.md"],
  ["a sprint", { [INDEX]: "---\nstage: plan\n---\n" }, "session-log.md"],
])("--amend in %s loses nothing that an earlier save wrote", async (_, files, journal) => {
  const { repo, folder, note } = await started(files);
  await note({ did: "first", state: "true for weeks", todo: ["alpha", "beta", "gamma"] });
  await note({ did: "second", done: ["alpha", "gamma"], next: "a mistake" });
  const { summary } = await note({ state: "new", done: "beta", next: "the step" }, { amend: true });
  expect(summary.todo).toBe("- [ ] alpha\n- [ ] gamma");
  const written = repo.read(`${folder}/${journal}`);
  expect(written).toMatch(/Done: beta.*Earlier Current State: true for weeks/s);
  expect(written).not.toMatch(/alpha|gamma|a mistake|Notes:\n- /);
});

test("a sprint in English: the lists stay at ten, --amend adds no entry, and CONTEXT.md comes only when needed", async () => {
  const repo = makeRepo({
    [INDEX]: "---\nstage: plan # now\nroute_history:\n  - r0\n---\n\n## Current State\n",
  });
  const { folder, session } = await start("audit", repo.options);
  for (let n = 1; n <= 11; n++)
    await save({
      ...repo.options,
      notes: { did: `step ${n}`, route: `r${n}`, blocker: n === 10 ? "no key" : undefined },
    });
  await save({ ...repo.options, amend: true, notes: { did: "last step", stage: "impl" } });
  expect(repo.read(INDEX)).toMatch(
    new RegExp(
      `^---\nstage: impl # now\nroute_history:\n  - r2\n(  - r\\d+\n){9}current_sprint_slug: ${session}\n---`,
    ),
  );
  expect(
    repo
      .read(INDEX)
      .match(/^- .*/gm)
      .map((line) => line.replace(/.* - /, "")),
  ).toEqual(["last step", ...[10, 9, 8, 7, 6, 5, 4, 3, 2].map((n) => `step ${n}`)]);
  expect(repo.read(`${folder}/session-log.md`)).toMatch(
    /^# Session Log — .*\n\n## .*\n- Did: last step\n(- .*\n)+ {2}- route_history: r1\n {2}- .*step 1\n/,
  );
  expect((await status(repo.options)).risks).toBe("- Blocker: no key");
  expect(repo.sh(`ls -A .ai_state ${folder}`)).not.toMatch(/CONTEXT|snapshots/);
  await save({ ...repo.options, notes: { goal: "Audit" } });
  expect(await status(repo.options)).toMatchObject({
    goal: "Audit",
    stage: "impl",
    state: expect.stringContaining("last step"),
  });
});

test("edits by hand are kept, and another worktree's save is merged three ways", async () => {
  const { repo, note, folder, session, context, history } = await started();
  await note({ todo: ["shared", "finished there"], did: "base" });
  repo.git("worktree", "add", "-q", "../other");
  const other = repo.at("../other");
  expect((await status({ ...other.options, session })).todo).toContain("shared");
  await use(session, other.options);
  await save({
    ...other.options,
    notes: { did: "there", todo: "theirs", done: "finished there", state: "their state" },
  });
  repo.write({
    [`${folder}/CONTEXT.md`]: `${context().replace("shared\n", "shared\n- [ ] by hand\n")}\n## Mine\n\nA section of my own.\n`,
  });
  expect((await note({ did: "here" })).summary).toMatchObject({
    todo: "- [ ] shared\n- [ ] by hand\n- [ ] theirs",
    state: "their state",
    conflicts: [],
  });
  expect(context()).toContain("A section of my own.");
  expect(
    history()
      .match(/^## \d.*/gm)
      .map(undated),
  ).toEqual(["## DATE - base", "## DATE - there", "## DATE - here"]);
});

test("eight saves at once, from two worktrees, lose no entry", async () => {
  const { repo, session } = await started();
  repo.git("worktree", "add", "-q", "../other");
  const runs = Array.from(
    { length: 8 },
    (_, n) =>
      repo.at(n % 2 ? "../other" : ".").start("save", "--session", session, "--did", `entry ${n}`).done,
  );
  expect((await Promise.all(runs)).map(({ status }) => status)).toEqual(Array(8).fill(0));
  expect(
    repo.git("show", `refs/checkpoint/sessions/${session}:HISTORY.md`).match(/^entry \d$/gm),
  ).toHaveLength(8);
});

test("a save that is killed leaves the notes whole", async () => {
  const { repo, folder, note } = await started();
  for (let round = 0; round < 8; round++) {
    const running = repo.start("save", "--did", `killed ${round}`, "--state", `state ${round}`);
    await sleep(70 + round * 20);
    await running.kill();
    expect((await note({ did: `after ${round}` })).summary.goal).toBe("Limit requests");
  }
  expect(repo.sh(`ls -A ${folder}`)).toBe("CONTEXT.md\nHISTORY.md");
  repo.expectHealthy();
});

test("rollback covers the current session's notes, --code and --notes split it, and undo reverses each", async () => {
  const { repo, note, context } = await started();
  const good = context();
  const { before } = await note({ state: "bad" });
  repo.write({ a: "2", ".agent-sessions/20200101-other/CONTEXT.md": "not mine" });
  const outcome = async (only) => {
    await rollback(before, { ...repo.options, only });
    const seen = [repo.read("a"), context() === good, repo.has(".agent-sessions/20200101-other")];
    await undo(repo.options);
    expect(repo.read("a")).toBe("2");
    expect(context()).toContain("bad");
    return seen;
  };
  expect(await outcome("code")).toEqual(["1", false, true]);
  expect(await outcome("notes")).toEqual(["2", true, true]);
  expect(await outcome()).toEqual(["1", true, true]);
});

test("an ignored .ai_state in a subfolder is snapshotted from anywhere", async () => {
  const repo = makeRepo({ ".gitignore": ".ai_state" }).write({
    [`app/${INDEX}`]: sample("index-commented.md"),
  });
  await save(repo.at("app").options);
  await save(repo.write({ a: "1" }).options);
  expect(repo.tree()).toContain(`app/${INDEX}`);
});

test("--from takes YAML or JSON from a file or a pipe, with every value as typed", async () => {
  const { repo, history } = await started();
  repo.write({
    "../in.yaml":
      "\ufeffstage: 1.10\r\ndid: 007\r\nrisk:\r\nrejected: [Sliding log]\r\nassumption: One region\r\nfinding: Slow\r\n",
  });
  expect(repo.json("save", "--from", "../in.yaml", "--did", "more").summary.stage).toBe("1.10");
  expect(history()).toMatch(/- 007\n- more.*Slow.*\[Rejected\] Sliding log.*\[Unverified\] One region/s);
  expect(repo.sh(`echo '{"nextAction": "跑基准"}' | git checkpoint save --from -`)).toContain("1. 跑基准");
});

const BOMB = `a: &a [x,x,x,x,x,x,x,x,x]\n${[..."bcdefghi"].map((key, at) => `${key}: &${key} [${Array(9).fill(`*${"abcdefgh"[at]}`)}]`).join("\n")}\n`;

test.each([
  [
    "an unknown key",
    "did: x\ndecisions: y",
    /line 2: decisions is not a known key; the nearest is "decision"/,
  ],
  ["a wrong type", "did:\n  - a: b", /did.* should be text/],
  ["an unquoted #", "stage: impl # fine\ndid: Fixed issue #42 today", /line 2: .*"#42 today"/],
  ["an item that starts with #", "did:\n  - one\n  - #42 is fixed\n", /line 3: .*"#42 is fixed"/],
  ["an unquoted !", "risk: !important is overused", /line 1: .*"!important"/],
  ["nothing", "", /is empty/],
  ["broken YAML", 'did: "x', /not valid JSON or YAML/],
  ["an alias bomb", BOMB, /aliases/],
  ["GBK", Buffer.from("did: \xc4\xe3\xba\xc3", "latin1"), /not UTF-8 or UTF-16/],
  ["over 10 MB", "#".repeat(11_000_000), /over 10 MB/],
])("--from with %s is refused, and nothing changes", async (_, content, message) => {
  const { repo } = await started();
  const before = [repo.write({ "../in": content }).files(), repo.refs()];
  expect(repo.failure("save", "--from", "../in").message).toMatch(message);
  expect([repo.files(), repo.refs()]).toEqual(before);
});

test.each([
  ["an alias bomb", `---\n${BOMB}---\n`, "yaml-bomb"],
  ["JavaScript", '---js\n{ stage: require("fs").writeFileSync("ran", "") }\n---\n', "bad-front-matter"],
  ["no end", "---\nstage: plan\n\n## Current State\n", "bad-front-matter"],
  ["Latin-1", Buffer.from("---\nstage: caf\xe9\n---\n", "latin1"), "bad-encoding"],
])("an index with %s is refused and left as it is", async (_, content, code) => {
  const repo = makeRepo({ [INDEX]: content });
  const before = repo.files();
  await expect(save({ ...repo.options, notes: { sprint: "s", stage: "impl" } })).rejects.toMatchObject({
    code,
  });
  expect(repo.files()).toEqual(before);
  expect((await save(repo.options)).created).toBe(true);
});

test("notes are never written through a link", async () => {
  const { repo, note, folder } = await started();
  repo.write({ "../elsewhere": "theirs", [`${folder}/HISTORY.md`]: { link: `${repo.base}/elsewhere` } });
  await expect(note({ did: "x" })).rejects.toMatchObject({ code: "not-a-file" });
  expect(repo.read("../elsewhere")).toBe("theirs");
});

test("the shipped schemas are up to date", () => {
  for (const [path, content] of schemaFiles())
    expect(readFileSync(`${PROJECT}/${path}`, "utf8"), "run `npm run docs`").toBe(content);
});

test("a rollback to before a session keeps its notes, and --notes says how to get them back", () => {
  const repo = makeRepo({ a: "1" });
  const { id } = repo.json("save");
  const { folder } = repo.write({ a: "2" }).json("start", "late", "--goal", "Limit requests");
  const notes = repo.files(folder);
  const kept = repo.cli("rollback", id).stderr;
  expect([repo.read("a"), repo.files(folder)]).toEqual(["1", notes]);
  expect(kept).toContain(`rollback ${id} --notes`);
  const removed = repo.cli("rollback", id, "--notes").stderr;
  expect(repo.has(folder)).toBe(false);
  follow(repo, removed);
  expect(repo.files(folder)).toEqual(notes);
});

test("restore leaves out the sections that are empty, and names those that are missing", async () => {
  const { repo, folder } = await started();
  expect(repo.json("restore").text).not.toMatch(/\(empty\)|\(none\)|Known Risks|Next:/);
  repo.write({
    [`${folder}/CONTEXT.md`]: "## Current Goal\n\nGo\n\n## Known Risks\n\nNone.\n\n## TODO\n\n- Test\n",
  });
  const { text } = repo.json("restore");
  expect(text.match(/^## .*/gm)).toEqual([
    "## Source",
    "## Drift Since the Notes",
    "## Current Goal",
    "## TODO",
  ]);
  expect(text).toContain("missing these sections: Current State, Open Questions, Next Actions.");
});

test("a save says when it replaces next actions that another worktree has saved meanwhile", () => {
  const repo = makeRepo({ a: "1" });
  repo.json("start", "s", "--goal", "Goal");
  repo.git("worktree", "add", "-q", "../other");
  const other = repo.at("../other");
  other.json("use", "s");
  other.json("save", "--next", "From there");
  expect(repo.cli("save", "--next", "From here").stderr).toMatch(/replaced next actions.*From there/);
  expect(repo.cli("save", "--next", "Again").stderr).not.toContain("replaced");
});
