import { mkdtempSync, rmSync, statSync, utimesSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { Agent } from "../support/agent.js";
import { makeRepo, until } from "../support/sandbox.js";
import { allObjects, backupOf, destroy, outside, position, project, SECRET } from "./support.js";

const WORK = `
  git remote add origin ../nowhere; git tag v1
  git checkout -qb side; echo side > s; git add s; git commit -qm unpushed; git checkout -q -
  echo stashed > a; git stash -q
  git checkpoint start work --goal 'The goal' 2>&1
  echo staged > a; git add a; echo working > a; echo new > new; chmod 755 new`;

const WHOLE = 'rm -rf "$PWD"';

const wanted = (repo) =>
  Object.fromEntries(Object.entries(repo.files()).filter(([path]) => !/^node_modules|\.log$/.test(path)));

async function loseAndRecover({ repo, agent }, command) {
  const [files, refs] = [wanted(repo), position(repo)];
  await destroy(agent, command);
  const result = outside(repo).json("recover", repo.dir);
  expect(wanted(repo)).toEqual(files);
  expect(position(repo)).toBe(refs);
  expect(repo.exec("git", ["fsck", "--no-dangling"])).toMatchObject({ status: 0, stdout: "" });
  return result;
}

function busy(...initFlags) {
  const made = project(...initFlags);
  made.repo.sh(WORK);
  return made;
}

describe.each([WHOLE, "rm -rf .git", "rm -rf .git/objects"])("after `%s`", (command) => {
  test("recover brings back files, branches, the stash, the staging area and the notes", async () => {
    const made = busy();
    expect(await loseAndRecover(made, command)).toMatchObject({ folder: made.repo.dir, rebuilt: true });
    expect(made.repo.json("status").goal).toBe("The goal");
    expect(allObjects(made.repo)).not.toContain("heron");
  });

  test("the agent and the user are told to run it", async () => {
    const { agent } = project();
    await destroy(agent, command);
    expect(agent.told).toEqual([expect.stringContaining("git checkpoint recover")]);
    expect(agent.shown).toEqual(agent.told);
  });
});

test("the timeline, the hooks and the backup go on after a recovery", async () => {
  const made = project();
  await made.agent.turn("First", { x: "x" });
  await loseAndRecover(made, WHOLE);
  await made.agent.turn("Second", { y: "y" });
  expect(made.repo.json("undo").removed).toEqual(["y"]);
  expect(made.repo.json("undo").removed).toEqual(["x"]);
  expect(made.repo.json("recover", "--list").backups).toMatchObject([{ gone: false }]);
});

test("no file that exists is overwritten, and a dry run writes none", async () => {
  const { repo, agent } = project();
  await destroy(agent, "rm -rf .git .env; echo later > a");
  expect(repo.json("recover", "--dry-run").restored).toEqual([".env"]);
  expect(repo.has(".git")).toBe(false);
  repo.json("recover");
  expect([repo.read("a"), repo.read(".env")]).toEqual(["later\n", SECRET]);
});

test("a command that finds no repository mentions the backup", async () => {
  const { repo, agent } = project();
  await destroy(agent, "rm -rf .git");
  expect(repo.failure("undo").hint).toContain("git checkpoint recover");
});

describe("the whole project comes back", () => {
  test("with SHA-256", () => loseAndRecover(busy("--object-format=sha256"), WHOLE));

  test("after git gc, when the backup has dropped the replaced objects", async () => {
    const made = busy();
    for (const content of ["1", "2", "3"]) {
      await made.agent.turn("Work", { x: content }, "git gc -q --prune=now");
      made.repo.json("prune");
    }
    expect(made.repo.sh(`ls ${backupOf(made.repo)}/objects/pack/*.pack | wc -l`)).toBe("2");
    await loseAndRecover(made, WHOLE);
  });

  test.each([["--depth=1"], ["--filter=blob:none"], ["--shared"]])(
    "in a clone made with %s",
    async (flag) => {
      const { repo: origin } = project();
      origin.commit({ a: "2\n" });
      origin.git("config", "uploadpack.allowFilter", "true");
      origin.sh(
        `git clone -q ${flag} ${flag === "--shared" ? "." : 'file://"$PWD"'} ../clone; cp -r .git/checkpoint ../clone/.git`,
      );
      const repo = origin.at("../clone");
      repo.commit({ mine: "unpushed" });
      await loseAndRecover(
        { repo: repo.write({ ".env": SECRET }), agent: new Agent(repo) },
        `${WHOLE} ../repo`,
      );
    },
  );

  test("across file systems, where the first copy is made in the background", async ({ skip }) => {
    const made = busy();
    const state = mkdtempSync("/var/tmp/checkpoint-state-");
    onTestFinished(() => rmSync(state, { recursive: true, force: true }));
    skip(statSync(state).dev === statSync(made.repo.dir).dev, "there is only one file system");
    made.repo.env.XDG_STATE_HOME = state;
    made.repo.sh("head -c 34000000 /dev/urandom | git -c core.compression=0 hash-object -w --stdin");
    await made.agent.turn("Work", { x: "x" });
    await until(() => made.repo.json("status").backup.whole);
    await loseAndRecover(made, WHOLE);
  });

  test("with the work in a submodule", async () => {
    const made = project();
    made.repo.sh(`
      git init -q ../lib; (cd ../lib; echo 1 > f; git add f; git commit -qm lib)
      git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm lib
      git clone -q ../lib clean; rm -rf ../lib; echo work > lib/f`);
    await destroy(made.agent, WHOLE);
    outside(made.repo).json("recover", made.repo.dir);
    expect([made.repo.read("lib/f"), made.repo.read("clean/f")]).toEqual(["work\n", "1\n"]);
    expect(made.repo.at("lib").git("status", "--short")).toBe(" M f");
  });

  test("and a linked worktree that outlived it works again", async () => {
    const made = project();
    await made.agent.turn("Branch off", "git worktree add -q ../w", { "../w/n": "work" });
    await loseAndRecover(made, WHOLE);
    const linked = made.repo.at("../w");
    expect(linked.git("status", "-sb")).toBe("## w\n?? n");
    expect(linked.json("undo").removed).toEqual(["n"]);
  });
});

test("a deleted linked worktree comes back", async () => {
  const { repo, agent } = project();
  await agent.turn("Branch off", "git worktree add -q ../w", { "../w/n": "work" }, "rm -rf ../w");
  repo.json("recover", "../w");
  expect(repo.at("../w").git("status", "-sb")).toBe("## w\n?? n");
});

test("a new repository in the same place gets the earlier branches and timeline under other names", async () => {
  const { repo, agent } = busy();
  await agent.turn("Before", { x: "x" });
  await destroy(agent, "rm -rf .git x; git init -q");
  repo.json("init");
  expect(
    repo
      .json("recover", "--list")
      .backups.map(({ gone }) => gone)
      .sort(),
  ).toEqual([false, true]);
  expect(repo.json("recover")).toMatchObject({ rebuilt: false, restored: ["x"] });
  expect(repo.git("log", "-1", "--format=%s", "recovered/side")).toBe("unpushed");
  expect(repo.cli("log", "--all").stdout).toContain("Before");
  expect(repo.json("recover").refs).toEqual([]);
  repo.expectHealthy();
});

test("the old tip of a branch that was rewritten outlives git gc", async () => {
  const { repo, agent } = busy();
  const tip = repo.git("rev-parse", "side");
  await agent.turn(
    "Rewrite",
    "git branch -f side HEAD; git reflog expire --expire=now --all; git gc -q --prune=now",
  );
  repo.json("prune");
  repo.json("recover");
  expect(repo.git("rev-parse", "recovered/side")).toBe(tip);
});

describe("whose backup it is", () => {
  const folders = (repo) =>
    repo
      .json("recover", "--list")
      .backups.map(({ folder, gone }) => `${folder.split("/").pop()} ${gone}`)
      .sort();

  test.each([
    ["mv", ["other false"]],
    ["cp -a", ["other false", "repo false"]],
  ])("after %s", async (command, expected) => {
    const { repo, agent } = project();
    await agent.turn("Work", { x: "x" });
    outside(repo).sh(`${command} repo other`);
    await new Agent(repo.at("../other")).turn("More", { y: "y" });
    expect(folders(outside(repo))).toEqual(expected);
  });

  test("only its owner can read it", async () => {
    const { repo, agent } = project();
    await agent.turn("Work");
    expect(statSync(backupOf(repo)).mode & 0o777).toBe(0o700);
  });

  test("uninstall --purge deletes it", async () => {
    const { repo, agent } = project();
    await agent.turn("Work", { x: "x" });
    repo.json("uninstall", "--purge", "--yes");
    expect(folders(repo)).toEqual([]);
  });

  test("that of a project which has been gone for the retention period is deleted, on the date that was shown", async () => {
    const { repo, agent } = project();
    await destroy(agent, WHOLE);
    const other = outside(repo);
    other.sh("git init -q other");
    const [{ path, expires }] = other.json("recover", "--list").backups;
    expect(Math.round((Date.parse(expires) - Date.now()) / 86_400_000)).toBe(30);
    other.at("other").json("prune");
    expect(folders(other)).toEqual(["repo true"]);
    const longAgo = Date.now() / 1000 - 31 * 86_400;
    for (const file of [`${path}/checkpoint/copied.json`, other.dir]) utimesSync(file, longAgo, longAgo);
    other.at("other").json("prune");
    expect(folders(other)).toEqual([]);
  });
});

test("doctor checks that the backup is whole, and --fix mends it", async () => {
  const { repo, agent } = busy();
  await agent.turn("Work", { x: "x" });
  const findingOf = (...flags) =>
    JSON.parse(repo.cli("doctor", "--json", ...flags).stdout).checks.find(({ name }) => name === "backup")
      .findings[0];
  expect(findingOf().message).toMatch(/^whole, [\d.]+ KiB/);
  const tip = repo.git("rev-parse", "side");
  rmSync(`${backupOf(repo)}/objects/${tip.slice(0, 2)}/${tip.slice(2)}`);
  expect(findingOf().status).toBe("problem");
  expect(findingOf("--fix").status).toBe("ok");
});

test("a lost project is found by its name from any folder", async () => {
  const { repo, agent } = project();
  await agent.turn("Work", { x: "uncommitted" });
  repo.sh('rm -rf "$PWD"');
  repo.at("../home").json("recover", repo.dir.split("/").at(-1));
  expect(repo.read("x")).toBe("uncommitted");
});

test("a stash entry and an annotated tag that come back are named", async () => {
  const { repo, agent } = project();
  repo.sh("echo work > s; git stash -qu; git tag -a v1 -m Notes");
  await agent.turn("Work", { x: "1" });
  repo.sh("git stash drop -q; git tag -d v1");
  expect(repo.cli("recover", "--dry-run").stdout).toMatch(/recovered\/v1.*stash entry/s);
  expect(repo.json("recover").refs.map(({ ref }) => ref)).toEqual(["refs/tags/recovered/v1", "refs/stash"]);
});

test("prune --path names a rewritten branch that the backup keeps, and its advice clears that", async () => {
  const { repo, agent } = project();
  repo.commit({ "keys.json": "hunter2" });
  const blob = repo.git("rev-parse", "HEAD:keys.json");
  await agent.turn("Work", { x: "1" });
  repo.sh("git reset -q --hard HEAD~");
  repo.sh(/`(git -C .*?)`/.exec(repo.cli("prune", "--path", "keys.json").stdout)[1]);
  repo.sh("git reflog expire --expire-unreachable=now --all; git gc -q --prune=now");
  expect(repo.json("prune", "--path", "keys.json").holders).toEqual([]);
  expect(repo.exec("git", ["-C", backupOf(repo), "cat-file", "-e", blob]).status).toBe(1);
});

test("our own skills count neither as ignored files nor as lost work", async () => {
  const { repo, agent } = project();
  repo.json("init", "--agent", "claude");
  await agent.prompt();
  const { ignored } = repo.json("status").backup;
  const own = repo.sh("git ls-files -oi --exclude-standard | grep -c SKILL.md");
  expect([Number(own) > 4, ignored < Number(own)]).toEqual([true, true]);
  expect(JSON.stringify(await agent.shell("git clean -fdxq"))).toMatch(
    /^(?!.*threw away[^"]*SKILL).*threw away.*\.env/,
  );
});

test("the backup has a nested repository's safety snapshot, though the undo left it clean", async () => {
  const { repo, agent } = project();
  repo.sh("git init -q lib; cd lib; echo 1 > x; git add x; git commit -qm x");
  await agent.turn("Look");
  const { id } = repo.json("save", "-m", "Clean");
  const { safety } = repo.write({ "lib/x": "only here" }).json("rollback", id, "--recurse-submodules");
  repo.sh('rm -rf "$PWD"');
  outside(repo).json("recover", repo.dir);
  expect(repo.cli("show", safety, "lib/x").stdout).toBe("only here");
});

test.each([
  "git commit -qam Mine",
  "git checkout -q a; git checkpoint run -- sh -c 'echo 2 > a' 2>&1; git checkpoint commit -m Turn 2>&1",
  "git commit -qam Mine; git commit -q --amend -m Reworded",
  "git commit -qam Mine; echo b > b; git add b; git commit -qm Two; git revert --no-edit HEAD HEAD~1",
  "git commit -qam Mine; git switch -qc side HEAD~1; echo 2 > a; git commit -qam Side; git rebase main || { echo both > a; git add a; GIT_EDITOR=true git rebase --continue; }",
])("a commit by hand is in the backup at once: %s", async (script) => {
  const repo = makeRepo({ a: "1" });
  repo.json("init", "--agent", "claude");
  repo.write({ a: "by hand" }).sh(script);
  const head = repo.git("rev-parse", "HEAD");
  rmSync(repo.dir, { recursive: true });
  outside(repo).json("recover", repo.dir);
  expect([repo.git("rev-parse", "HEAD"), repo.git("status", "--short")]).toEqual([head, ""]);
});
