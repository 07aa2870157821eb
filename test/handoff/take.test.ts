import { expect, test } from "vitest";
import { INDEX, LIMITER, sample, withSampleSession } from "../support/samples.js";
import { makeRepo } from "../support/sandbox.js";

function handedOff() {
  const repo = withSampleSession();
  repo
    .write({ ".git/info/exclude": ".agent-sessions\n" })
    .commit({ doomed: "1", other: "1", ".gitattributes": "*.txt text\n" });
  repo.sh(
    "git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main; git clone -q ../remote ../clone",
  );
  repo.write({ "src/limiter.ts": "edited\n", "new.txt": "new\r\n", doomed: null });
  return { repo, clone: repo.at("../clone"), ...repo.json("handoff", "rate-limiter", "redis") };
}

const WORK = " D doomed\n M src/limiter.ts\n?? new.txt";
const position = (repo) => [repo.git("branch", "--show-current"), repo.git("status", "--short")];

test("the whole story: push, take in another clone, work on, and pass it back", () => {
  const { repo, clone, target, folder } = handedOff();
  repo.json("push");
  expect(clone.json("take", "redis")).toMatchObject({
    session: target,
    text: expect.stringContaining("Limit each API key"),
  });
  expect(position(clone)).toEqual(["handoff/redis", WORK]);
  expect(clone.files(folder)).toEqual(repo.files(folder));
  expect(clone.json("restore").drift.changed).toEqual([]);
  expect(clone.json("status").changes).toEqual([]);

  clone.commit({}, "Their commit");
  clone.write({ "src/limiter.ts": "with redis\n" }).json("save", "--did", "Added Redis");
  expect(clone.json("handoff", "--update").work).toEqual(["src/limiter.ts"]);
  clone.json("push");
  repo.json("pull");
  expect(repo.failure("handoff", "--update").code).toBe("not-taken");
  repo.json("take", "redis");
  expect([...position(repo), repo.git("log", "-1", "--format=%s"), repo.read("src/limiter.ts")]).toEqual([
    "handoff/redis",
    " M src/limiter.ts",
    "Their commit",
    "with redis\n",
  ]);
  expect(repo.read(`${folder}/HISTORY.md`)).toContain("Added Redis");
  for (const each of [repo, clone]) each.expectHealthy();
});

test("undo reverses a take, with its branch switch and its notes, and redo repeats it", () => {
  const { repo, clone } = handedOff();
  repo.json("push");
  const before = clone.files();
  clone.json("take", "redis");
  clone.json("undo");
  expect(clone.files()).toEqual(before);
  expect(position(clone)).toEqual(["main", ""]);
  clone.json("redo");
  expect(position(clone)).toEqual(["handoff/redis", WORK]);
});

test.each([{}, { GIT_CHECKPOINT_CONVERSATION: "one" }])(
  "after undo the earlier session is selected, and --update cannot empty the handoff: %o",
  (env) => {
    const { repo, clone: plain, target } = handedOff();
    const clone = plain.at(".", env);
    repo.json("push");
    const { session } = clone.json("start", "own", "--goal", "Something else");
    const selected = () => [clone, plain].map((asker) => asker.json("status").session);
    clone.json("take", "redis");
    clone.json("undo");
    expect(selected()).toEqual([session, session]);
    expect(clone.failure("handoff", "--update", "--session", "redis").code).toBe("not-taken");
    clone.json("redo");
    expect(selected()).toEqual([target, target]);
    expect(clone.json("handoff", "--update").work).toHaveLength(3);
    const chosen = clone.json("start", "third").session;
    clone.json("undo");
    expect(selected()).toEqual([chosen, chosen]);
  },
);

test("in the same checkout it switches branch and rewrites no file", () => {
  const { repo } = handedOff();
  const before = repo.files("", true);
  repo.json("take", "redis");
  expect(repo.files("", true)).toEqual(before);
  expect(position(repo)).toEqual(["handoff/redis", WORK]);
});

test("other local changes need --force, which keeps those that the handoff does not touch", () => {
  const { repo } = handedOff();
  const before = repo.write({ other: "mine", "src/limiter.ts": "also mine" }).files();
  expect(repo.failure("take", "redis")).toMatchObject({
    code: "local-changes",
    message: expect.stringContaining("other, src/limiter.ts"),
  });
  repo.json("take", "redis", "--force");
  expect(repo.read("other")).toBe("mine");
  expect(repo.read("src/limiter.ts")).toBe("edited\n");
  repo.json("undo");
  expect(repo.files()).toEqual(before);
});

test("a new worktree gets the work, the notes and the agent's hooks, and this one stays as it is", () => {
  const { repo, target } = handedOff();
  repo.json("init", "--agent", "claude");
  const before = [repo.files(), position(repo)];
  repo.json("take", "redis", "--worktree", "../second");
  const second = repo.at("../second");
  expect(position(second)[0]).toBe("handoff/redis");
  expect(second.read("src/limiter.ts")).toBe("edited\n");
  expect(second.json("status").session).toEqual(target);
  expect(second.read(".claude/settings.local.json")).toContain("hook claude");
  expect([repo.files(), position(repo)]).toEqual(before);
  expect(repo.failure("take", "redis").code).toBe("branch-in-use");
});

test("a branch that has diverged is never moved", () => {
  const { repo, clone } = handedOff();
  repo.json("push");
  clone.sh("git switch -qc handoff/redis main~; git commit -q --allow-empty -m mine; git switch -q main");
  expect(clone.failure("take", "redis").code).toBe("branch-diverged");
});

test("--update takes a secret out of work that was never pushed, and otherwise descends from the last version", () => {
  const { repo, target } = handedOff();
  const versions = () => repo.git("rev-list", "--count", `main..refs/checkpoint/handoffs/${target}`);
  repo.json("push");
  repo.write({ ".env": "TOKEN=1\n" }).json("handoff", "--update");
  expect(versions()).toBe("2");
  expect(repo.failure("push").message).toContain(".env");
  repo.write({ ".env": null, other: "2" }).json("handoff", "--update");
  expect(versions()).toBe("2");
  expect(repo.json("push").refs.length > 0).toBe(true);
});

test.each(["blob:none", "tree:0"])("a clone made with --filter=%s takes it, and passes it back", (filter) => {
  const repo = withSampleSession();
  repo
    .write({ ".git/info/exclude": ".agent-sessions\n" })
    .commit({ "old/reverted": "old\n", twin: repo.read(`${LIMITER}/data/burst.csv`) });
  repo.commit({ "old/reverted": "new\n", twin: null });
  repo.sh(`git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main
    git -C ../remote config uploadpack.allowFilter true; git switch -qc feature`);
  repo.commit({ "deep/committed": "1\n", "deep/renamed": "2\n" });
  repo.sh("git checkout -q main~ -- old; git mv deep/renamed moved; echo work > new.txt");
  repo.json("handoff", "rate-limiter", "redis");
  repo.json("push");
  repo.git("-C", "../remote", "repack", "-qadb");
  repo.git("clone", "-q", `--filter=${filter}`, `file://${repo.base}/remote`, "../partial");
  const clone = repo.at("../partial");
  const settings = clone.read(".git/config");
  clone.json("take", "redis");
  expect(clone.read(".git/config").split(`[branch "handoff/redis"]`)[0]).toBe(settings);
  expect(["old/reverted", "deep/committed", "moved"].map((path) => clone.read(path))).toEqual([
    "old\n",
    "1\n",
    "2\n",
  ]);
  clone.write({ "new.txt": "more\n" }).json("handoff", "--update");
  clone.json("push");
  repo.json("take", "redis");
  expect(repo.read("new.txt")).toBe("more\n");
  clone.expectHealthy();
});

test("an ignored file is replaced only with --force, and travels back", () => {
  const { repo, clone } = handedOff();
  repo.json("push");
  clone.write({ ".git/info/exclude": "new.txt\n", "new.txt": "private\n" });
  expect(clone.failure("take", "redis")).toMatchObject({
    code: "local-changes",
    message: expect.stringContaining("new.txt (ignored here)"),
  });
  clone.json("take", "redis", "--force");
  expect(clone.json("handoff", "--update", "--dry-run").work).toContain("new.txt");
  clone.json("undo");
  expect(clone.read("new.txt")).toBe("private\n");
  expect(position(clone)).toEqual(["main", ""]);
});

test("taken again with --force, it keeps later edits of the files that nobody else has changed", () => {
  const { repo, clone } = handedOff();
  repo.json("push");
  clone.json("take", "redis");
  clone.write({ "src/limiter.ts": "hours of work\n", "new.txt": "mine\n" });
  repo.write({ "new.txt": "theirs\n" }).json("handoff", "--update");
  repo.json("push");
  expect(clone.cli("take", "redis", "--force").stderr).toContain("replaces your version of new.txt;");
  expect(clone.read("src/limiter.ts")).toBe("hours of work\n");
  expect(clone.read("new.txt")).toBe("theirs\n");
});

test("a session given by its path is fetched, and a new submodule of its branch does not count as deleted", () => {
  const { repo, clone } = handedOff();
  repo.sh("git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib");
  repo.sh(`git submodule -q add ${repo.base}/lib vendor/lib; git commit -qm lib`);
  const { folder } = repo.json("handoff", "redis", "later");
  repo.json("push");
  clone.json("take", folder);
  expect(position(clone)).toEqual(["handoff/later", WORK]);
});

test("a sprint's stage, path and next action arrive with it, and come back", () => {
  const repo = makeRepo({ a: "1", [INDEX]: sample("index-commented.md") });
  repo.sh("git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main");
  repo.git("clone", "-q", "../remote", "../clone");
  const clone = repo.at("../clone");
  const position = ["--stage", "impl", "--route-path", "Refactor", "--next-action", "Split it"];
  const { session } = repo.json("save", "--goal", "Export", ...position);
  repo.json("handoff", session, "next");
  repo.json("push");
  expect(clone.json("take", "next").text).toMatch(/## Latest Entry\n### [\d-]{10} - Handoff from/);
  expect(clone.json("status")).toMatchObject({ stage: "impl", path: "Refactor", nextAction: "Split it" });
  clone.write({ a: "2" }).json("save", "--stage", "review");
  clone.json("handoff", "--update");
  clone.json("push");
  repo.json("take", "next");
  expect(repo.json("status").stage).toBe("review");

  // Also when only the notes have changed, and a pull has brought them already.
  clone.json("save", "--stage", "ship");
  clone.json("push");
  expect(repo.cli("pull").stderr).toContain('still has stage "review" (its log says "ship")');
  repo.json("take", "next");
  expect(repo.json("status").stage).toBe("ship");
  expect(repo.cli("start", "fresh").stderr).toContain('still has stage "ship" and next_action "Split it"');
});

test("push warns of work that was not recorded, and --update of work that it leaves out", () => {
  const { repo } = handedOff();
  repo.json("take", "redis");
  expect(repo.cli("push").stderr).toBe("");
  expect(repo.write({ "new.txt": null, other: "2" }).cli("push").stderr).toContain("handoff --update");
  expect(repo.cli("handoff", "--update").stderr).toContain("no longer has the changes to new.txt;");
  expect(repo.cli("push").stderr).toBe("");
});

test("work outside a sparse checkout is never left out silently", () => {
  const { repo, clone } = handedOff();
  repo.write({ "src/more.ts": "more\n" }).json("handoff", "--update");
  repo.json("push");
  clone.sh("git sparse-checkout init --cone; git sparse-checkout set docs");
  expect(clone.failure("take", "redis").code).toBe("outside-sparse-checkout");
  clone.json("take", "redis", "--force");
  expect(clone.read("src/limiter.ts")).toBe("edited\n");
  expect(clone.read("src/more.ts")).toBe("more\n");
  expect(clone.json("handoff", "--update").work).toHaveLength(4);
});

test("take --force merges what both changed in one file since the last take, unless it is the same lines", () => {
  const { repo, clone } = handedOff();
  const lines = (top, bottom) => `${top}\n2\n3\n4\n${bottom}\n`;
  const pass = (files) => {
    repo.write(files).json("handoff", "--update");
    repo.json("push");
  };
  pass({ apart: lines(1, 5), same: lines(1, 5) });
  clone.json("take", "redis");
  clone.write({ apart: lines(1, "mine"), same: lines("mine", 5) });
  pass({ apart: lines("theirs", 5), same: lines("theirs", 5) });
  expect(clone.cli("take", "redis", "--force").stderr).toContain("replaces your version of same;");
  expect(clone.read("apart")).toEqual(lines("theirs", "mine"));
  expect(clone.read("same")).toEqual(lines("theirs", 5));
  clone.json("undo");
  expect(clone.read("apart")).toBe(lines(1, "mine"));
  clone.expectHealthy();
});

test("take prints no empty parts, and only a branch other than the handoff's is drift", () => {
  const { repo, clone } = handedOff();
  repo.json("push");
  const { text } = clone.json("take", "redis");
  expect(text).toContain("#### Source");
  expect(text).not.toMatch(/None\.|User Overrides|The branch was/);
  clone.git("switch", "-qc", "elsewhere");
  expect(clone.json("restore").drift.branch.to).toBe("elsewhere");
});

test("a first take --force merges a file that both have changed", () => {
  const repo = makeRepo({ both: "1\n2\n3\n4\n5\n" });
  repo.json("start", "work", "--goal", "Limit the requests");
  repo.write({ both: "theirs\n2\n3\n4\n5\n" }).json("handoff", "redis");
  repo.write({ both: "1\n2\n3\n4\nmine\n" });
  expect(repo.cli("take", "redis", "--force").stderr).not.toContain("replaces");
  expect(repo.read("both")).toBe("theirs\n2\n3\n4\nmine\n");
});
