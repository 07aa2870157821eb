// Rules hold where git's own hook will not apply them.
import { expect, test } from "vitest";
import { Agent } from "../support/agent.js";
import { gitIsAtLeast, makeRepo } from "../support/sandbox.js";
import { gateIn, RULES, run } from "./support.js";

/** Its first commit has no rules. */
function project(...initFlags) {
  const repo = makeRepo({ "db/a": "1\n" });
  repo.commit({ ".checkpoint.yaml": RULES });
  repo.json("init", "--agent", "claude", ...initFlags);
  return repo;
}

test("a commit that will run git's hooks is left to them", async () => {
  const repo = project().write({ "db/a": "2\n" });
  expect(
    await run(repo, "make && git checkout -b new && git commit -am 'Use -n, and husky'"),
  ).toBeUndefined();
});

test.each([
  ["husky has taken over", "mkdir -p .husky/_; git config core.hooksPath .husky/_"],
  ["the hook is overwritten", "echo '#!/bin/sh' > .git/hooks/pre-commit"],
  ["our script is gone", "rm .git/checkpoint/hooks/pre-commit"],
])("a plain commit is held until it is approved, where %s", async (_, script) => {
  const repo = project().write({ "db/a": "2\n" });
  repo.sh(`${script}; git config --remove-section hook.checkpoint-pre-commit || true; git add db`);
  repo.json("approve", gateIn(await run(repo, "git commit -m x")));
  expect(await run(repo, "git commit -m x")).toBeUndefined();
});

test.skipIf(gitIsAtLeast("2.54"))("a commit is held where `init --global` could give git no hook", () => {
  const repo = project("--global").write({ "db/a": "2\n" });
  const input = JSON.stringify({
    cwd: repo.dir,
    tool_name: "Bash",
    tool_input: { command: "git commit -am x" },
  });
  expect(
    repo.exec("git", ["checkpoint", "hook", "claude", "PreToolUse", "global"], { input }).stdout,
  ).toContain("(Data)");
});

test("a line that removes the hook is held", async () => {
  const repo = project().write({ "db/a": "2\n" });
  expect(await run(repo, "rm .git/hooks/pre-commit; git commit -am x")).toContain("a call of its own");
});

test("a merge without hooks is held for what it brings", async () => {
  const repo = project();
  repo.sh("git switch -qc side; echo 2 > db/a; git commit -qnam side; git switch -q main");
  expect(await run(repo, "git merge --no-verify --no-ff side")).toContain("(Data)");
});

test.each([
  ["git cherry-pick side", "git cherry-pick -n side", "git cherry-pick side~1"],
  ["git cherry-pick main..side", "git cherry-pick --no-commit main..side", "git cherry-pick main..side~1"],
  ["git revert --no-edit side", "git revert -n side", "git revert --no-edit side~1"],
  ["git am ../0002-db.patch", "git apply --index ../0002-db.patch", "git am ../0001-other.patch"],
  ["git am < ../0002-db.patch", "git am --abort", "git rebase side"],
])("`%s` is held, and `%s` and `%s` are not", async (held, ...others) => {
  const repo = project();
  repo.sh(`git switch -qc side; echo 1 > other; git add other; git commit -qm other
    echo 2 > db/a; git commit -qnam db; git switch -q main; git format-patch -q -o .. main..side`);
  expect(await run(repo, held)).toContain("commit in a call of its own");
  for (const command of others) expect(await run(repo, command)).toBeUndefined();
});

test("a revert after a switch on the same line is held, and one before the tests is not", async () => {
  const repo = project();
  repo.sh("git switch -qc side; echo 2 > db/a; git commit -qnam db; git switch -q main");
  expect(await run(repo, "git switch side && git revert --no-edit HEAD")).toContain("a call of its own");
  expect(await run(repo, "git status && git revert --no-edit HEAD && npm test")).toBeUndefined();
});

test("what resolves a conflict in a rebase is held until it is approved", async () => {
  const repo = project();
  repo.sh(`git switch -qc side; echo 2 > db/a; git commit -qnam side; git switch -q main
    echo 3 > db/a; git commit -qnam main; git rebase side >/dev/null 2>&1 || true; echo 4 > db/a; git add db`);
  repo.json("approve", gateIn(await run(repo, "git rebase --continue")));
  expect(await run(repo, "git rebase --continue")).toBeUndefined();
});

test("rules outlast a checkout from before them, until the conversation ends", async () => {
  const repo = project();
  const agent = new Agent(repo);
  await agent.turn("Look", "git checkout -q HEAD~1");
  expect(await run(repo, "npm publish")).toContain("(Publish)");
  expect(await run(repo.write({ "db/a": "2\n" }), "git commit -am x")).toContain("(Data)");
  repo.commit({ other: "1" });
  expect(await run(repo, "npm publish")).toContain("(Publish)");
  await agent.send("SessionEnd");
  expect(await run(repo, "npm publish")).toBeUndefined();
});

test("an older version of the rules does not replace them, and a new commit does", async () => {
  const repo = project();
  repo.commit({ ".checkpoint.yaml": `${RULES}  - { on: command, match: ["make*"], reason: Make }\n` });
  expect(await run(repo, "make")).toBeDefined();
  repo.git("checkout", "-q", "HEAD~1");
  expect(await run(repo, "make")).toBeDefined();
  repo.git("checkout", "-q", "main");
  repo.commit({ ".checkpoint.yaml": null });
  expect([await run(repo, "make"), await run(repo, "npm publish")]).toEqual([undefined, undefined]);
});

test("the first commit of a rules file is refused if they are invalid", () => {
  const repo = makeRepo({ a: "1" });
  repo.json("init", "--agent", "claude");
  repo.write({ ".checkpoint.yaml": "policy: 3\n" }).git("add", ".checkpoint.yaml");
  expect(repo.exec("git", ["commit", "-m", "Rules"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(".checkpoint.yaml"),
  });
  repo.commit({ ".checkpoint.yaml": RULES });
});
