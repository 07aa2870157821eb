// `recover` brings back all that is sound, and names the rest.
import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { Agent, follow } from "../support/agent.js";
import { gitIsAtLeast, until } from "../support/sandbox.js";
import { backupOf, destroy, outside, project, SECRET } from "./support.js";

const WHOLE = 'rm -rf "$PWD"';
/** Without replacing any file, so that every hard link to one is damaged too. */
const OVERWRITE = `chmod -R u+w .; find . -type f -exec sh -c 'for file; do echo junk > "$file"; done' sh {} +`;
const runCommand = (repo, text) => repo.sh(/git checkpoint -C .*/.exec(text)[0]);

test.each(["true", "git gc -q"])(
  "after `%s`, every file is overwritten in place, and the work comes back",
  async (packing) => {
    const { repo, agent } = project();
    const tip = repo.commit({ mine: "unpushed" });
    await agent.turn("Work", { x: "uncommitted" }, packing);
    repo.sh(OVERWRITE);
    const { stdout, stderr } = repo.cli("recover");
    expect(stdout).toMatch(/Not restored: .*\.env.*mine, x \(there already/);
    expect(repo.git("rev-parse", "HEAD")).toBe(tip);
    runCommand(repo, stderr);
    expect(["mine", "x", ".env"].map((path) => repo.read(path))).toEqual(["unpushed", "uncommitted", SECRET]);
    repo.expectHealthy();
  },
);

test.skipIf(!gitIsAtLeast("2.36"))(
  "a large pack is a hard link, but the unpushed work in it is copied",
  async () => {
    const { repo, agent } = project();
    repo.sh(`git config core.compression 0; head -c 17000000 /dev/urandom > large; git add large; git commit -qm large
    git clone -q --bare --no-local . ../remote; git remote add origin "$PWD/../remote"; git fetch -q`);
    const tip = repo.commit({ mine: "unpushed" });
    repo.git("gc", "-q");
    await agent.turn("Work", { x: "uncommitted" });
    const backup = backupOf(repo);
    await until(() => repo.sh(`ls ${backup}/objects/pack/*.pack | wc -l`) === "2");
    repo.json("prune");
    expect(repo.sh(`find ${backup} -type f -links +1 -size +1M | wc -l`)).toBe("1");
    repo.sh(`${OVERWRITE}; ${WHOLE}`);
    const { status, stdout, stderr } = outside(repo).cli("recover", repo.dir);
    expect([status, repo.read("mine"), repo.read("x")]).toEqual([1, "unpushed", "uncommitted"]);
    expect(stdout).toMatch(/Not restored: .*large \(damaged in the backup\)\nNot whole.*refs\/heads\/main/);
    repo.sh(/`(git fetch.*?)`/.exec(stderr)[1]);
    follow(repo, stderr);
    expect([repo.git("rev-parse", "HEAD"), repo.git("status", "--short")]).toEqual([tip, "?? x"]);
    repo.expectHealthy();
  },
);

test("in a fresh clone, an edit that was left out is named with a command that brings it back", async () => {
  const { repo, agent } = project();
  repo.sh("git clone -q --bare . ../remote");
  await agent.turn("Work", { a: "edited\n", x: "new" });
  outside(repo).sh("rm -rf repo; git clone -q remote repo; echo KEY= > repo/.env");
  const { restored, left, commands } = repo.json("recover");
  expect(restored).toContain("x");
  expect(left).toEqual([".env", "a"].map((path) => ({ path, reason: "differs" })));
  outside(repo).sh(commands[0]);
  expect([repo.read("a"), repo.read(".env")]).toEqual(["edited\n", SECRET]);
});

describe.each([
  ["deleted", "rm -rf .git/objects/??"],
  ["emptied", "chmod -R u+w .git/objects; find .git/objects/?? -type f -exec truncate -s 0 {} +"],
])("where the loose objects are %s", (_, script) => {
  async function damaged() {
    const { repo, agent } = project();
    await agent.turn("Work", { x: "x" });
    repo.sh(script);
    return repo;
  }

  test("recover says so, and brings them back", async () => {
    const repo = await damaged();
    expect(repo.cli("recover", "--dry-run").stdout).toMatch(
      /Would recover (\d+ lost objects|the repository)/,
    );
    repo.json("recover");
    repo.expectHealthy();
    expect(repo.json("undo").removed).toEqual(["x"]);
  });

  test("doctor --fix takes them from the backup, and calls nothing gone", async () => {
    const repo = await damaged();
    const { stdout, stderr } = repo.cli("doctor", "--fix");
    expect(stdout + stderr + repo.cli("status").stderr).not.toContain("is gone");
    repo.expectHealthy();
    expect(repo.json("undo").removed).toEqual(["x"]);
  });
});

test("after history is rewritten without a file, the warning names recover, and then an id has that file", async () => {
  const { repo, agent } = project();
  await agent.turn("Work", { x: "uncommitted" }, { y: "stays" });
  const { id } = repo.json("log").snapshots[0];
  await agent.turn(
    "Rewrite",
    `
    git fast-export --all | sed '/^M .* \\(x\\|details.json\\)$/d' > ../stream
    git fast-import --quiet --force < ../stream; git reflog expire --expire=now --all; git gc -q --prune=now`,
  );
  expect(repo.cli("undo", "--turn", "--dry-run").stdout).not.toMatch(/remove +x/);
  follow(repo, repo.write({ x: null }).cli("log").stderr);
  repo.json("rollback", id, "--", "x");
  expect(repo.read("x")).toBe("uncommitted");
});

test.skipIf(!gitIsAtLeast("2.45"))(
  "with reftable, a linked worktree's files come back in their own place",
  async () => {
    const { repo, agent } = project("--ref-format=reftable");
    await agent.turn("Branch off", "git worktree add -q .trees/w", { ".trees/w/n": "work" });
    await destroy(agent, WHOLE);
    outside(repo).json("recover", repo.dir);
    expect([repo.at(".trees/w").git("status", "-sb"), repo.has("n")]).toEqual(["## w\n?? n", false]);
  },
);

describe.skipIf(spawnSync("git", ["lfs", "version"]).status !== 0)("with lfs.storage", () => {
  async function lost(storage) {
    const { repo } = project();
    repo.sh(`git config lfs.storage ${storage}; git lfs install --local --skip-repo; git lfs track '*.bin'`);
    repo.commit({ "one.bin": "\0one", "two.bin": "\0two" });
    const agent = new Agent(repo);
    await agent.turn("Work", { x: "x" });
    const backup = backupOf(repo);
    await destroy(agent, WHOLE);
    return { repo, backup };
  }

  test.each(["other", '"$PWD/.git/elsewhere"'])("its content comes back: %s", async (storage) => {
    const { repo } = await lost(storage);
    outside(repo).json("recover", repo.dir);
    expect([repo.read("one.bin"), repo.git("status", "--short")]).toEqual(["\0one", "?? x"]);
  });

  test("a file whose content is missing is named, and the rest come back", async () => {
    const { repo, backup } = await lost("other");
    outside(repo).sh(`rm $(grep -rl two ${backup}/lfs)`);
    const { status, stdout } = outside(repo).cli("recover", repo.dir, "--json");
    expect([status, JSON.parse(stdout).left]).toEqual([1, [{ path: "two.bin", reason: "filter-failed" }]]);
    expect([repo.read("one.bin"), repo.read("x")]).toEqual(["\0one", "x"]);
  });
});

describe("with a submodule and a linked worktree", () => {
  async function both() {
    const { repo, agent } = project();
    repo.sh(`git init -q ../lib; (cd ../lib; echo .env > .gitignore; git add .; git commit -qm lib)
      git submodule add -q ../lib lib; git commit -qm lib; echo KEY=lib > lib/.env
      git worktree add -q ../unseen; git worktree add -q ../seen; echo work > ../unseen/n`);
    await agent.turn("Work", "echo x > x");
    repo.at("../seen").write({ w: "work" }).json("save");
    return repo;
  }

  test("all work again after .git is recovered", async () => {
    const repo = await both();
    repo.sh("rm -rf .git");
    repo.json("recover");
    expect(
      [".", "../unseen", "../seen", "lib"].map((folder) => repo.at(folder).git("status", "--short")),
    ).toEqual(["?? x", "?? n", "?? w", ""]);
  });

  test("the submodule alone comes back with its ignored files", async () => {
    const repo = await both();
    repo.sh("rm -rf lib .git/modules; git checkpoint");
    expect(repo.json("recover", "lib").restored).toContain(".env");
    expect(repo.read("lib/.env")).toBe("KEY=lib\n");
    repo.sh("rm -rf .git");
    repo.json("recover");
    expect(repo.git("status", "--short")).toBe("?? x");
  });
});

test
  .skipIf(process.env.TEST_REF_FORMAT === "reftable")
  .each([": > .git/refs/heads/main", "echo junk > .git/HEAD"])("recover mends `%s`", async (script) => {
  const { repo, agent } = project();
  await agent.turn("Work", { x: "x" });
  repo.sh(script);
  repo.json("recover");
  expect(repo.git("status", "-sb")).toBe("## main\n?? x");
});

test("in a fresh clone, a file that was committed on another branch stays on that branch", async () => {
  const { repo, agent } = project();
  repo.sh("git clone -q --bare . ../remote; git switch -qc feat");
  repo.commit({ f: "on feat" });
  await agent.turn("Work", { x: "x" });
  outside(repo).sh("rm -rf repo; git clone -q remote repo");
  repo.json("recover");
  expect([repo.git("status", "--short"), repo.git("show", "recovered/feat:f")]).toEqual(["?? x", "on feat"]);
});
