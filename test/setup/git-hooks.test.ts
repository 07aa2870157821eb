import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { CLI, gitIsAtLeast, PROJECT } from "../support/sandbox.js";
import { commitIsSaved, everything, packageBin, problems, project, script } from "./support.js";

const inConfig = gitIsAtLeast("2.54");
const replaceTool = (repo, body) =>
  repo
    .write({ "../bin/git-checkpoint": null })
    .write({ "../bin/git-checkpoint": script(`#!/bin/sh\n${body}\n`) });

test("a commit, a merge and a rebase each reach the tool", () => {
  const repo = project();
  repo.json("init");
  expect(commitIsSaved(repo)).toBe(true);
  expect(problems(repo)).toBe("");
  repo.sh("git checkout -qb side HEAD~ && echo b > b && git add b && git commit -qm b");
  const probed = repo.at(".", { GIT_CHECKPOINT_PROBE: `${repo.base}/probe` });
  probed.sh("git rebase -q main && git checkout -q main && git merge -q --no-ff -m merge side");
  expect(repo.read("../probe")).toMatch(/git pre-rebase\n[^]*git pre-merge-commit\ngit post-merge\n/);
});

test("only a gate's exit codes stop a commit", () => {
  const repo = project();
  repo.json("init");
  const commits = () => repo.exec("git", ["commit", "--allow-empty", "-m", "x"]).status === 0;
  const passed = [1, 2, 3, 7, 8, 127].filter((code) => replaceTool(repo, `exit ${code}`) && commits());
  expect(passed).toEqual([1, 2, 8, 127]);
  repo.write({ "../bin/git-checkpoint": null });
  expect(commits()).toBe(true);
  repo.write({ ".git/checkpoint": null });
  expect(commits()).toBe(true);
});

test("a damaged copy of our scripts stops neither a commit nor a push", () => {
  const repo = project();
  repo.json("init");
  repo.write({ ".git/checkpoint/hooks/pre-commit": "torn (", ".git/checkpoint/hooks/pre-push": "torn (" });
  repo.commit({ "a.txt": "two\n" });
  repo.sh("git init -q --bare ../remote; git push -q ../remote main");
  expect(problems(repo)).toContain("git pre-commit");
});

describe.each([
  [
    "a shell script",
    { ".git/hooks/pre-push": script('#!/bin/sh -eu\nexec "$(dirname "$0")/helper" "${0##*/}" "$1"') },
  ],
  [
    "a program in another language",
    {
      ".git/hooks/pre-push": script(
        `#!/usr/bin/env node\nconst { basename, dirname } = require("path"), [, self, remote] = process.argv;
process.exit(require("child_process").spawnSync(dirname(self) + "/helper", [basename(self), remote], { stdio: "inherit" }).status);`,
      ),
    },
  ],
  [
    "a relative link",
    {
      "tools/hook": script('#!/bin/sh\nexec "$(dirname "$0")/helper" "${0##*/}" "$1"\n'),
      ".git/hooks/pre-push": { link: "../../tools/hook" },
    },
  ],
])("an existing hook that is %s", (_, files) => {
  test("keeps its name, neighbours, arguments, input and exit status, and comes back as it was", () => {
    const repo = project();
    repo.write({
      ...files,
      ".git/hooks/helper": script('#!/bin/sh\n{ echo "$@"; cat; } > ../theirs; exit 9\n'),
    });
    repo.sh("git init -q --bare ../remote && git remote add origin ../remote");
    const before = everything(repo);
    repo.json("init");
    expect(repo.json("init").changes).toEqual([]);
    expect(problems(repo)).toBe("");
    expect(repo.has("../theirs")).toBe(false);
    replaceTool(repo, '{ echo "$@"; cat; } > ../ours');
    expect(repo.exec("git", ["push", "origin", "main"]).status).not.toBe(0);
    const line = `refs/heads/main ${repo.git("rev-parse", "HEAD")} refs/heads/main ${"0".repeat(40)}\n`;
    expect(repo.read("../theirs")).toBe(`pre-push origin\n${line}`);
    expect(repo.read("../ours")).toBe(`hook git pre-push origin ../remote\n${line}`);
    repo.json("uninstall");
    expect(everything(repo)).toEqual(before);
  });
});

test("works beside husky, also after husky is installed again", () => {
  const repo = project({ ".husky/pre-commit": "echo ran >> ../theirs\n" });
  repo.sh(packageBin("husky"));
  const before = everything(repo);
  repo.json("init");
  repo.sh(packageBin("husky"));
  expect(problems(repo)).toBe("");
  expect(commitIsSaved(repo)).toBe(true);
  expect(repo.read("../theirs")).toBe("ran\n");
  expect(repo.read(".husky/pre-commit")).not.toContain(repo.base);
  repo.write({ "a.txt": "one\n" }).json("uninstall");
  expect(everything(repo)).toEqual(before);
});

test("works beside a lefthook that is installed only after init", () => {
  const repo = project({
    "lefthook.yml": "pre-commit:\n  commands:\n    lint:\n      run: echo ran >> ../theirs\n",
  });
  repo.json("init");
  repo.sh(`${packageBin("lefthook")} install`);
  expect([commitIsSaved(repo), repo.read("../theirs"), problems(repo)]).toEqual([true, "ran\n", ""]);
});

test("works beside lefthook, also after lefthook is installed again", () => {
  const repo = project({
    "lefthook.yml":
      "pre-commit:\n  setup:\n    - run: touch ../prepared\n  commands:\n    lint:\n      run: echo ran >> ../theirs\n",
  });
  repo.sh(`${packageBin("lefthook")} install`);
  repo.json("init");
  expect(commitIsSaved(repo)).toBe(true);
  repo.sh(`${packageBin("lefthook")} install`);
  expect(commitIsSaved(repo)).toBe(true);
  expect(problems(repo)).toBe("");
  expect(repo.read("../theirs")).toBe("ran\nran\n");
  repo.write({ "a.txt": "staged\n" }).git("add", "a.txt");
  repo.write({ "a.txt": "staged\nunstaged\n" }).git("commit", "-qm", "part");
  expect(repo.git("show", "refs/checkpoints:a.txt")).toBe("staged\nunstaged");
  expect(repo.has("../prepared")).toBe(true);
  replaceTool(repo, "exit 3");
  expect(repo.exec("git", ["commit", "-am", "gated"]).status).not.toBe(0);
  repo.write({ "../bin/git-checkpoint": null }).write({ "../bin/git-checkpoint": { link: CLI } });
  repo.json("uninstall");
  expect(repo.has("lefthook-local.yml")).toBe(false);
  expect(commitIsSaved(repo)).toBe(false);
});

test("prints lines for simple-git-hooks that outlast its next run", () => {
  const configure = (hooks) => JSON.stringify({ "simple-git-hooks": hooks });
  const repo = project({ "package.json": configure({ "pre-commit": "echo ran >> ../theirs" }) });
  const reinstall = () => repo.sh(`node ${PROJECT}/node_modules/simple-git-hooks/cli.js`);
  reinstall();
  const { todo } = repo.json("init");
  expect(commitIsSaved(repo)).toBe(true);
  expect(repo.read("../theirs")).toBe("ran\n");
  reinstall();
  if (!inConfig) {
    expect(problems(repo)).toContain("git pre-commit");
    repo.write({ "package.json": configure(JSON.parse(`{${todo[0].lines.join("").slice(0, -1)}}`)) });
    reinstall();
  }
  expect(problems(repo)).toBe("");
  expect(commitIsSaved(repo)).toBe(true);
});

test.skipIf(inConfig)(
  "the pre-push line for simple-git-hooks leaves the refs to the command after it",
  () => {
    const repo = project({ "package.json": '{"simple-git-hooks": {}}' });
    const ours = JSON.parse(`{${repo.json("init").todo[0].lines.join("").slice(0, -1)}}`)["pre-push"];
    repo.write({ ".git/hooks/pre-push": script(`#!/bin/sh\n${ours}; cat > ../refs\n`) });
    repo.sh("git init -q --bare ../remote; git push -q ../remote main");
    expect(repo.read("../refs")).toMatch(/^refs\/heads\/main /);
  },
);

test.skipIf(inConfig)("follows a hook that pre-commit has renamed", () => {
  const repo = project();
  repo.json("init");
  repo.sh("mv .git/hooks/pre-commit .git/hooks/pre-commit.legacy");
  repo.write({
    ".git/hooks/pre-commit": script('#!/bin/sh\n# File generated by pre-commit\nexec "$0.legacy"\n'),
  });
  expect(repo.json("init").changes).toEqual([]);
  expect(commitIsSaved(repo)).toBe(true);
  repo.json("uninstall");
  expect(repo.has(".git/hooks/pre-commit")).toBe(true);
  expect(repo.has(".git/hooks/pre-commit.legacy")).toBe(false);
});

test("leaves a global hooks folder alone", () => {
  const repo = project();
  repo.sh("mkdir ~/hooks && git config --global core.hooksPath ~/hooks");
  const { todo } = repo.json("init");
  expect(repo.files("../home/hooks")).toEqual({});
  if (!inConfig)
    repo.write({ "../home/hooks/pre-commit": script(["#!/bin/sh", ...todo[0].lines].join("\n")) });
  expect(commitIsSaved(repo)).toBe(true);
});

test("off PATH, an alias keeps relative paths right, in a linked worktree too", () => {
  const repo = project({ "sub/b.txt": "b\n" });
  repo.write({ "../bin/git-checkpoint": null, "../node_modules/.bin/git-checkpoint": { link: CLI } });
  repo.git("config", "alias.checkpoint", "commit -am wip");
  expect(repo.failure("init").code).toBe("alias-taken");
  repo.git("config", "--unset", "alias.checkpoint");
  repo.at(".", { PATH: `${repo.base}/node_modules/.bin:${repo.env.PATH}` }).json("init");
  expect(commitIsSaved(repo)).toBe(true);
  repo.git("worktree", "add", "-q", "../linked");
  for (const top of [repo, repo.at("../linked")]) {
    top
      .write({ "sub/b.txt": "changed\n", "a.txt": "changed\n" })
      .at("sub")
      .git("checkpoint", "rollback", "HEAD", "--", "b.txt");
    expect(top.read("sub/b.txt")).toBe("b\n");
    expect(top.read("a.txt")).toBe("changed\n");
  }
  repo.git("checkpoint", "uninstall");
  expect(repo.read(".git/config")).not.toContain("checkpoint");
});

test("the alias does not tie -C, or a command that run starts, to a linked worktree", () => {
  const repo = project({ "sub/b.txt": "b\n" }).write({ "../bin/git-checkpoint": null });
  repo.json("init");
  repo.sh("git worktree add -q ../linked && git init -q ../other && mkdir ../detached");
  const [linked, other] = [repo.at("../linked/sub"), repo.at("../other")];
  expect(linked.sh(`git checkpoint run -- git -C ${other.dir} rev-parse --show-toplevel`)).toBe(other.dir);
  linked.git("checkpoint", "-C", other.dir, "save", "-m", "there");
  expect(other.refs()).toContain("refs/checkpoints");
  const detached = repo.at("../detached").write({ "only-here": "1" });
  detached.git(`--git-dir=${repo.dir}/.git`, "--work-tree=.", "checkpoint", "save");
  expect(repo.tree()).toEqual(["only-here"]);
});

test.skipIf(spawnSync("git", ["lfs", "version"]).status !== 0)(
  "a repository that takes up Git LFS after init still pushes the content",
  () => {
    const repo = project();
    repo.json("init");
    repo.sh("git lfs install --skip-repo && git lfs track '*.bin' && git init -q --bare ../remote");
    repo.commit({ "large.bin": "content" });
    expect(repo.json("init").changes).toEqual([]);
    repo.git("push", "-q", `file://${repo.base}/remote`, "main");
    expect(Object.values(repo.files("../remote/lfs/objects")).join()).toContain("content");
    expect(repo.json("uninstall").todo.flatMap(({ lines }) => lines)).toEqual(
      inConfig ? [] : ["git lfs update"],
    );
  },
);

test.skipIf(gitIsAtLeast("2.54"))("init says what husky needs before and after it is installed", () => {
  const repo = project({ ".husky/pre-commit": "true\n" });
  expect(repo.json("init").todo).toMatchObject([{ lines: ["git checkpoint init"] }]);
  repo.sh(packageBin("husky"));
  const [{ lines }] = repo.json("init").todo;
  repo.sh(lines[0]);
  expect([repo.git("status", "--short"), repo.json("init").todo]).toEqual(["", []]);
});
