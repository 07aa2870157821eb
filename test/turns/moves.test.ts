// What a switch, a pull, a merge or a stash puts in the files was not written by whoever ran it.
import { describe, expect, test } from "vitest";
import { Agent, byHand, follow, numbered, withAgent } from "../support/agent.js";

const EDIT = { a: numbered({ 3: "agent" }) };
const SED = "sed -i.bak 's/^line 3$/agent/' a && rm a.bak";

/** A teammate has pushed line 15 of `a`, and the file `theirs`. */
function withTeammate(line = 15) {
  const { repo, agent } = withAgent({ a: numbered(), b: "b\n" });
  repo.sh("git branch -M main; git clone -q . ../team; git remote add origin ../team");
  repo
    .at("../team")
    .write({ a: numbered({ [line]: "teammate" }), theirs: "theirs\n" })
    .sh("git add .; git commit -qm Theirs --author 'Mate <m@example.com>'");
  repo.sh("git fetch -q; git branch -qu origin/main");
  return { repo, agent };
}

const authorOfLine = (repo, line) => repo.json("blame", "a", "-L", `${line},${line}`).lines[0];

test("a turn that made a branch, edited and committed: the edits go, and --head takes back the rest", async () => {
  const { repo, agent } = withTeammate();
  await agent.turn("Work", "git switch -qc feat", EDIT, "git commit -qam Work");
  const { stdout } = repo.cli("undo");
  expect(stdout).toMatch(/made branch feat.*stays/);
  expect([repo.read("a"), repo.git("log", "-1", "--format=%s%d")]).toEqual([
    numbered(),
    "Work (HEAD -> feat)",
  ]);
  follow(repo, stdout.match(/To put HEAD.*/)[0]);
  expect([repo.git("branch"), repo.git("status", "--short")]).toEqual(["* main", ""]);
  repo.json("redo");
  expect(repo.git("log", "-1", "--format=%s%d")).toBe("Work (HEAD -> feat)");
});

test.each([
  ["pulled, and then edited", ["git pull -q", SED]],
  ["pulled and edited in one call", [`git pull -q && ${SED}`]],
  [
    "edited, committed and pulled with a merge",
    [EDIT, "git commit -qam Work && git pull -q --no-rebase --no-edit"],
  ],
  [
    "edited, committed and rebased in one call",
    [`${SED} && git commit -qam Work && git rebase -q origin/main`],
  ],
  ["edited, and pulled with autostash", [EDIT, "git pull -q --rebase --autostash"]],
  ["switched, and then edited", ["git switch -qc other origin/main", SED]],
  ["cherry-picked, and then edited", ["git cherry-pick origin/main", SED]],
  [
    "cherry-picked in two steps, and then edited",
    ["git cherry-pick -n origin/main", "git commit -qm Picked", SED],
  ],
  [
    "squashed a branch in, and then edited",
    ["git merge -q --squash origin/main", "git commit -qm Squash", SED],
  ],
  ["stashed its edit around a pull", [EDIT, "git stash -q", "git pull -q", "git stash pop -q"]],
])("a turn that %s: only its edit goes", async (_, steps) => {
  const { repo, agent } = withTeammate();
  await agent.turn("Work", ...steps);
  expect(repo.read("a")).toBe(numbered({ 3: "agent", 15: "teammate" }));
  expect(repo.json("show").changes).toEqual([{ path: "a", status: "modified" }]);
  expect(authorOfLine(repo, 15)).toMatchObject({ author: "commit", commit: { name: "Mate" } });
  expect(repo.json("undo")).toMatchObject({ restored: ["a"], removed: [], skipped: [] });
  expect(repo.read("a")).toBe(numbered({ 15: "teammate" }));
});

test("--head takes back a pull with its files, also after a plain undo", async () => {
  const { repo, agent } = withTeammate();
  await agent.turn("Work", "git pull -q", SED);
  repo.json("undo");
  repo.json("undo", "--head", "--index");
  expect([repo.read("a"), repo.git("status", "--short")]).toEqual([numbered(), ""]);
});

test("a turn that only pulled is refused, with a hint that works, and log shows a pull", async () => {
  const { repo, agent } = withTeammate();
  await agent.turn("Update", "git pull -q");
  expect(repo.cli("log").stdout).toMatch(/0 files +claude: Update \(1 call, a pull\)/);
  const { code, hint } = repo.failure("undo");
  expect(code).toBe("would-cross");
  follow(repo, hint);
  expect([repo.has("theirs"), repo.git("status", "--short")]).toEqual([false, ""]);
});

test.each(["git cherry-pick -n origin/main", "git merge -q --squash origin/main"])(
  "a turn that only ran `%s` is refused, with a hint that works, and the turn before it stays",
  async (command) => {
    const { repo, agent } = withTeammate();
    await agent.turn("Good", { good: "good\n" });
    await agent.turn("Bring", command);
    const { code, hint } = repo.failure("undo");
    expect(code).toBe("would-cross");
    follow(repo, hint);
    expect([repo.read("a"), repo.git("status", "--short")]).toEqual([numbered(), "?? good"]);
  },
);

test.each([[[]], [["--turn"]]])(
  "the agent commits, and the person pulls with a rebase: undo %j takes the edit",
  async (flags) => {
    const { repo, agent } = withTeammate();
    await agent.turn("Work", EDIT, "git commit -qam Work");
    repo.sh("git pull -q --rebase");
    expect(authorOfLine(repo, 15).author).toBe("commit");
    expect(repo.json("undo", ...flags).canRestoreRefs).toBe(false);
    expect([repo.read("a"), repo.has("theirs")]).toEqual([numbered({ 15: "teammate" }), true]);
    expect(repo.cli("log").stdout).toContain("a pull");
  },
);

test("a turn that only pulled is still refused after the person's commit", async () => {
  const { repo, agent } = withTeammate();
  await agent.turn("Update", "git pull -q");
  repo.commit();
  expect(repo.failure("undo", "--turn").code).toBe("would-cross");
});

test("the resolution of a conflict stays with the merge", async () => {
  const { repo, agent } = withTeammate(3);
  repo.commit({ a: numbered({ 3: "ours" }) });
  await agent.turn(
    "Merge",
    "git pull -q --no-rebase",
    { a: numbered({ 3: "both" }) },
    "git commit -qam Merge",
    { x: "x" },
  );
  expect(repo.json("undo")).toMatchObject({ restored: [], removed: ["x"] });
});

test("a merge that the turn gave up leaves nothing to take back", async () => {
  const { repo, agent } = withTeammate(3);
  repo.commit({ a: numbered({ 3: "ours" }) });
  await agent.turn("Merge", "git pull -q --no-rebase", "git merge --abort", { x: "x" });
  expect(repo.json("undo")).toMatchObject({ restored: [], removed: ["x"] });
});

describe("a turn that only pulled, and stopped at a conflict", () => {
  async function inConflict() {
    const { repo, agent } = withTeammate(3);
    repo.commit({ a: numbered({ 3: "ours" }) });
    await agent.turn("Good work", { good: "good" });
    await agent.turn("Merge", "git pull -q --no-rebase");
    return repo;
  }

  test.each([[[]], [["--head", "--index"]]])(
    "is refused even with --force %j, since the merge would stay open",
    async (flags) => {
      const repo = await inConflict();
      expect(repo.failure("undo", "--force", ...flags).code).toBe("operation-in-progress");
    },
  );

  test("is no step once the person has aborted the merge, and nor is the abort", async () => {
    const repo = await inConflict();
    repo.git("merge", "--abort");
    expect(repo.json("undo")).toMatchObject({ restored: [], removed: ["good"] });
  });
});

test("the person commits the turn's edit and pulls: a bare undo takes the edit", async () => {
  const { repo, agent } = withTeammate();
  await agent.turn("Work", EDIT);
  repo.sh("git commit -qam Work; git pull -q --rebase");
  repo.json("undo");
  expect(repo.read("a")).toBe(numbered({ 15: "teammate" }));
});

test("stash entries come back in their order", async () => {
  const { repo, agent } = withTeammate();
  repo.sh(`echo 1 > b; GIT_COMMITTER_DATE=2020-01-01T00:00 git stash -qm one; echo 2 > b; git stash -qm two`);
  const before = repo.git("stash", "list");
  await agent.turn("Tidy", "git stash drop -q", "git stash clear");
  repo.json("undo", "--head");
  expect(repo.git("stash", "list")).toBe(before);
});

describe("the person's work, which the turn stashes", () => {
  async function stashing(...steps) {
    const { repo, agent } = withTeammate();
    await agent.turn("Earlier", { x: "x" });
    byHand(repo, { a: numbered({ 20: "mine" }), draft: "mine" });
    await agent.turn("Stash", ...steps.map((step) => (step.slow ? agent.slow(step.slow) : step)));
    return { repo, agent };
  }

  test.each([
    [["git stash -qu", "./test", "git stash pop -q"]],
    [[{ slow: "git stash -qu && true" }, { slow: "true; git stash apply -q" }]],
  ])("and puts back, is no change and no loss: %j", async (steps) => {
    const { repo, agent } = await stashing(...steps);
    expect([agent.shown, repo.json("show", "--turn").changes]).toEqual([[], []]);
    expect(authorOfLine(repo, 20).author).toBe("outside");
    expect(repo.json("undo")).toMatchObject({ restored: [], removed: ["x"], step: { prompt: "Earlier" } });
  });

  test("and pops with a conflict, stays as the turn resolved it", async () => {
    const { repo, agent } = withTeammate(20);
    byHand(repo, { a: numbered({ 20: "mine" }) });
    const resolved = { a: numbered({ 20: "both" }) };
    await agent.turn("Update", "git stash -q", "git pull -q", "git stash pop -q", resolved, "git reset -q", {
      y: "y",
    });
    expect(repo.json("undo")).toMatchObject({ restored: [], removed: ["y"] });
  });

  test("and leaves there, comes back", async () => {
    const { repo } = await stashing("git stash -qu");
    expect(repo.json("undo").restored).toEqual(["a", "draft", "x"]);
    expect(repo.json("undo", "--head", "--index")).toMatchObject({ removed: [], canRestoreRefs: false });
    expect(repo.git("stash", "list")).toBe("");
  });

  test("before a switch, is named", async () => {
    const { repo } = await stashing("git stash -qm away", "git switch -qc other origin/main", { y: "y" });
    expect(repo.cli("undo").stdout).toMatch(/stash entry ".*away"/);
    expect([repo.read("a"), repo.has("y")]).toEqual([numbered({ 15: "teammate" }), false]);
  });

  test("is not removed by undoing the later turn that pops it", async () => {
    const { repo, agent } = await stashing("git stash -qu");
    await agent.turn("Pop", "git stash pop -q", { y: "y" });
    expect(repo.json("undo")).toMatchObject({ restored: [], removed: ["y"] });
  });
});

test("uncommitted work that a forced switch threw away comes back", async () => {
  const { repo, agent } = withTeammate();
  repo.write({ b: "mine\n" });
  await agent.turn("Switch", "git checkout -qf -b other origin/main");
  expect(repo.json("undo")).toMatchObject({ restored: ["b"], removed: [] });
});

describe("edits on another branch", () => {
  test("stay, and undo names the branch, where it then works", async () => {
    const { repo, agent } = withTeammate();
    await agent.turn("Work", "git switch -qc feat", EDIT, { x: "x" }, "git add . && git commit -qm Work");
    repo.sh("git switch -q main");
    const { code, message, hint } = repo.failure("undo");
    expect([code, message]).toEqual(["other-branch", expect.stringContaining("branch feat")]);
    repo.sh(/`(git switch .*?)`/.exec(hint)[1]);
    expect(repo.json("undo")).toMatchObject({ restored: ["a"], removed: ["x"] });
  });

  test.each([
    ["came along uncommitted", [], "git switch -qc mine"],
    ["were merged", ["git commit -qam Work"], "git switch -q main; git merge -q feat"],
    ["were squashed in", ["git commit -qam Work"], "git switch -q main; git merge -q --squash feat"],
  ])("go if they %s", async (_, steps, afterwards) => {
    const { repo, agent } = withTeammate();
    await agent.turn("Work", "git switch -qc feat", EDIT, ...steps);
    repo.sh(afterwards);
    repo.json("undo", "--turn");
    expect(repo.read("a")).toBe(numbered());
  });
});

test.each([[[EDIT, "git commit -qam Work"]], [[`${SED} && git commit -qam Work`]]])(
  "a line that is merged from an agent's worktree has its prompt: %#",
  async (steps) => {
    const { repo } = withTeammate();
    repo.json("save");
    repo.sh("git worktree add -q -b feat ../feat");
    await new Agent(repo.at("../feat")).turn("In the worktree", ...steps);
    repo.sh("git merge -q --no-ff --no-edit feat");
    expect(authorOfLine(repo, 3)).toMatchObject({ author: "agent", prompt: "In the worktree" });
  },
);

test("a command under `run` that commits is taken back as any turn is", () => {
  const { repo } = withAgent();
  const head = repo.git("rev-parse", "HEAD");
  repo.cli("run", "--", "sh", "-c", "echo 2 > a; git commit -qam x");
  const { stdout } = repo.cli("undo");
  expect(repo.read("a")).toBe("1\n");
  follow(repo, stdout.match(/To put HEAD.*/)[0]);
  expect([repo.git("rev-parse", "HEAD"), repo.git("status", "--short")]).toEqual([head, ""]);
});

test.each([[{ a: "resolved\n" }], ["echo resolved > a"]])(
  "a conflict that the turn resolves with %j is its own",
  async (step) => {
    const { repo, agent } = withAgent({ a: "1\n" });
    repo.sh("git branch b; echo m > a; git commit -qam m; git switch -q b; echo b > a; git commit -qam b");
    const head = repo.git("rev-parse", "HEAD");
    await agent.turn("Rebase", "git rebase main", step, "git add a && GIT_EDITOR=true git rebase --continue");
    expect(repo.json("blame", "a").lines).toMatchObject([{ author: "agent", prompt: "Rebase" }]);
    expect(repo.cli("log").stdout).not.toMatch(/move +a rebase/);
    repo.json("undo", "--head", "--index");
    expect([repo.git("rev-parse", "HEAD"), repo.read("a"), repo.git("status", "--short")]).toEqual([
      head,
      "b\n",
      "",
    ]);
  },
);

test("--head needs --force where a person may have committed during the turn's slow command", async () => {
  const { repo, agent } = withAgent();
  const first = repo.git("rev-parse", "HEAD");
  const commit = "git add h && git commit -qm h";
  await agent.turn(
    "Work",
    { h: "h\n" },
    agent.slow(`make && ${commit}`, "echo m > m; git add m; git commit -qm Mine", commit),
  );
  repo.json("undo");
  expect(repo.failure("undo", "--head", "--index").message).toContain("uncertain who changed m");
  expect(repo.git("log", "--format=%s")).toContain("Mine");
  repo.json("undo", "--head", "--index", "--force");
  expect(repo.git("rev-parse", "HEAD")).toBe(first);
});
