import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { log, redo, rollback, save, undo } from "../../src/index.js";
import { makeRepo, manyFiles, sleep, until } from "../support/sandbox.js";

async function saved(committed, changes = {}) {
  const repo = makeRepo(committed).write(changes);
  return { repo, id: (await save(repo.options)).id, before: repo.files() };
}

test("files created since are removed, listed and recoverable", async () => {
  const { repo, id } = await saved({ a: "1" });
  repo.write({ "new/deep/file": "work" });
  expect((await rollback(id, repo.options)).removed).toEqual(["new/deep/file"]);
  expect(repo.has("new")).toBe(false);
  await undo(repo.options);
  expect(repo.read("new/deep/file")).toBe("work");
});

test("what is ignored now stays, is named as no longer ignored, and survives the undo", async () => {
  const { repo, id } = await saved({ a: "1" });
  const ignoring = repo.write({ ".gitignore": "data/", "data/set": "big" }).files();
  expect(await rollback(id, repo.options)).toMatchObject({
    removed: [".gitignore"],
    unignored: ["data/set"],
  });
  await undo(repo.options);
  expect(repo.files()).toEqual(ignoring);
});

test.each([".gitignore", "sub/.gitignore", ".git/info/exclude", "../home/.config/git/ignore"])(
  "what %s ignored then stays",
  async (rules) => {
    const { repo, id } = await saved(
      { a: "1" },
      { [rules]: "*.key\r\n!public.key\r\n", "sub/deep/secret.key": "s" },
    );
    repo.write({ [rules]: "", "sub/public.key": "new" });
    const { removed, skipped } = await rollback(id, repo.options);
    expect({ removed, skipped }).toEqual({
      removed: ["sub/public.key"],
      skipped: [{ path: "sub/deep/secret.key", reason: "ignored" }],
    });
  },
);

test("a file older than a snapshot that lacks it stays, unless its folder was renamed", async () => {
  const repo = makeRepo({ "old/file": "1" }).write({ "venv/.gitignore": "*", "venv/python": "p" });
  await sleep(1100);
  const { id } = await save(repo.options);
  repo.sh("rm venv/.gitignore; mv old moved");
  expect(await rollback(id, repo.options)).toMatchObject({
    removed: ["moved/file"],
    skipped: [{ path: "venv/python" }],
  });
});

test("a file that was ignored does not pass for a renamed one because of its content alone", async () => {
  const repo = makeRepo({ todo: "" }).write({ "venv/.gitignore": "*", "venv/__init__.py": "" });
  await sleep(1100);
  const { id } = await save(repo.options);
  repo.write({ "venv/.gitignore": null, todo: "more" });
  expect(await rollback(id, repo.options)).toMatchObject({ restored: ["todo"], removed: [] });
});

test("a file skipped for its size, then or now, stays and is named", async () => {
  const repo = makeRepo({ a: "1" }).write({ shrinks: "x".repeat(2000), grows: "small" });
  repo.git("config", "checkpoint.maxFileSize", "1k");
  const { id } = await save(repo.options);
  const now = repo.write({ shrinks: "small", grows: "y".repeat(2000) }).files();
  expect(repo.cli("rollback", id).stdout).toContain("Skipped: grows, shrinks (over the size limit");
  expect(repo.files()).toEqual(now);
});

test.each(["clean", "dirty"])("with the blob of a %s file missing, nothing changes", async (name) => {
  const { repo, id } = await saved({ a: "1", clean: "committed" }, { dirty: "untracked" });
  const oid = repo.git("rev-parse", `checkpoints:${name}`);
  const now = repo.write({ a: "2", clean: "2", dirty: "2" }).files();
  rmSync(repo.path(`.git/objects/${oid.slice(0, 2)}/${oid.slice(2)}`));
  expect(repo.failure("rollback", id)).toMatchObject({ status: 1, code: "missing-object" });
  expect(repo.files()).toEqual(now);
});

test.each(["true", "false"])("when a filter fails (required: %s), nothing changes", async (required) => {
  const { repo, id } = await saved({ a: "1", "z.x": "1", ".gitattributes": "*.x filter=f" });
  const now = repo.write({ a: "2", "z.x": "2" }).files();
  repo.sh(
    `git config filter.f.clean cat; git config filter.f.smudge false; git config filter.f.required ${required}`,
  );
  expect(repo.failure("rollback", id)).toMatchObject({ status: 1, code: "filter-failed" });
  expect(repo.files()).toEqual(now);
});

test("a clean file is written under the attributes of the target", async () => {
  const { repo, id, before } = await saved({ a: "one\n" });
  repo.write({ ".gitattributes": "* text eol=crlf\n", a: "two\n" });
  await rollback(id, repo.options);
  expect(repo.files()).toEqual(before);
});

test("from a subdirectory the scope is the whole worktree, and paths are relative", async () => {
  const { repo, id } = await saved({ top: "1", "sub/a": "1", "sub/b": "1" });
  repo.write({ top: "2", "sub/a": "2", "sub/b": "2" });
  expect(repo.at("sub").json("rollback", id, "--", "a").restored).toEqual(["sub/a"]);
  expect(repo.at("sub").json("rollback", id).restored).toEqual(["sub/b", "top"]);
  expect(repo.failure("rollback", id, "--", "typo").code).toBe("unknown-path");
  expect(repo.failure("rollback", id, "--", "../outside").status).toBe(2);
});

test("each worktree has its own timeline, which outlives it and is reached only by id", async () => {
  const { repo } = await saved({ a: "1" });
  repo.git("worktree", "add", "-q", "--detach", "../side");
  const side = repo.at("../side");
  const { id } = await save({ ...side.write({ a: "side" }).options, name: "theirs" });
  repo.sh("git worktree remove --force ../side; git worktree add -q --detach ../side");
  expect((await log(side.options)).snapshots).toEqual([]);
  expect((await log({ ...repo.options, all: true })).snapshots).toHaveLength(2);
  for (const point of ["theirs", id.slice(0, 7)])
    expect(repo.failure("rollback", point).code).toBe("unknown-point");
  await rollback(id, repo.options);
  expect(repo.read("a")).toBe("side");
  expect(side.read("a")).toBe("1");
});

test("HEAD stays and the output says that it moved on; --head moves it, and undo moves it back", async () => {
  const { repo, id } = await saved({ a: "1" });
  const [first, second] = [repo.git("rev-parse", "HEAD"), repo.commit({ a: "2" })];
  await rollback(id, repo.options);
  expect(repo.git("rev-parse", "HEAD")).toEqual(second);
  expect(repo.read("a")).toBe("1");
  expect(repo.warnings[0]).toContain("HEAD has moved on");
  await undo(repo.options);
  await rollback(id, { ...repo.options, head: true, index: true });
  expect(repo.git("rev-parse", "main")).toEqual(first);
  expect(repo.git("status", "--short")).toBe("");
  await undo(repo.options);
  expect(repo.git("rev-parse", "main")).toEqual(second);
  expect(repo.git("status", "--short")).toBe("");
  repo.git("switch", "-qc", "other");
  expect(repo.failure("rollback", id, "--head").code).toBe("other-branch");
});

test("the index stays byte for byte, and --index can be undone", async () => {
  const { repo, id } = await saved({ a: "head" });
  repo.sh("echo staged > a; git add a; echo file > a");
  const index = repo.sh("cksum .git/index");
  await rollback(id, repo.options);
  expect(repo.sh("cksum .git/index")).toBe(index);
  await rollback(id, { ...repo.options, index: true });
  expect(repo.git("show", ":a")).toBe("head");
  repo.git("gc", "-q", "--prune=now");
  await undo(repo.options);
  expect(repo.git("show", ":a")).toBe("staged");
});

test.each(["merge", "rebase"])("during a %s it refuses without --force", async (operation) => {
  const { repo, id } = await saved({ a: "base\n" });
  repo.sh(
    `git switch -qc side; echo side > a; git commit -qam s; git switch -q main; echo main > a; git commit -qam m; ! git ${operation} side`,
  );
  for (const command of [["rollback", id], ["undo"]])
    expect(repo.failure(...command).code).toBe("operation-in-progress");
  expect(repo.json("rollback", id, "--force").restored).toEqual(["a"]);
});

test("files, folders and links swap places, and nothing is written through a link", async () => {
  const { repo, id, before } = await saved({
    file: "f",
    "folder/x": "x",
    link: { link: "file" },
    "out/x": "x",
    plain: "p",
  });
  repo.write({ "../outside/x": "untouched" });
  repo.sh(
    "rm -r file folder link out plain; mkdir -p file/empty link; echo 1 > file/y; echo 1 > folder; ln -s ../outside out; ln -s ../outside/x plain",
  );
  const mangled = repo.write({ ".git/info/exclude": "out" }).files();
  await rollback(id, repo.options);
  expect(repo.files()).toEqual(before);
  await undo(repo.options);
  expect(repo.files()).toEqual(mangled);
  expect(repo.read("../outside/x")).toBe("untouched");
});

test("a folder with ignored files stays in the way, until --force saves them first", async () => {
  const { repo, id } = await saved({ ".gitignore": "*.o", thing: "file" });
  repo.write({ thing: null }).write({ "thing/a.o": "ignored" });
  expect((await rollback(id, repo.options)).skipped).toEqual([{ path: "thing", reason: "in-the-way" }]);
  await rollback(id, { ...repo.options, force: true });
  expect(repo.read("thing")).toBe("file");
  await undo(repo.options);
  expect(repo.read("thing/a.o")).toBe("ignored");
});

test("a commit whose tree reaches into .git or outside is not followed", async () => {
  const { repo } = await saved({ a: "1" });
  const commit = repo.sh(`inner=$(git rev-parse HEAD^{tree})
    git commit-tree -m bad $(printf '040000 tree %s\\t%s\\n' $inner .git $inner .. | git mktree)`);
  expect((await rollback(commit, repo.options)).skipped.map(({ path }) => path)).toEqual(["../a", ".git/a"]);
  expect(repo.has(".git/a")).toBe(false);
  expect(repo.has("../a")).toBe(false);
});

test.each([
  "git config core.autocrlf true",
  "git config core.autocrlf input",
  "echo '* text=auto' > .gitattributes",
])("line endings return byte for byte after %s", async (setUp) => {
  const repo = makeRepo({ edited: "1\n", staged: "1\n" });
  repo.sh(setUp);
  const files = { edited: "a\r\nb\n", staged: "s\r\nt\n", lf: "a\nb\n", crlf: "a\r\nb\r\n" };
  const before = repo.write(files).files();
  repo.git("add", "staged");
  const { id } = await save(repo.options);
  repo.write({ edited: "a\nb\n", staged: null, lf: "a\r\nb\r\n", crlf: "a\nb\n" });
  await rollback(id, repo.options);
  expect(repo.files()).toEqual(before);
});

test("permissions never widen", async () => {
  const { repo, id } = await saved({ a: "1" }, { key: { content: "k", mode: 0o600 } });
  repo.sh("echo 2 > a; chmod 600 a; chmod 644 key");
  await rollback(id, repo.options);
  expect(repo.mode("a")).toBe(0o600);
  expect(repo.mode("key")).toBe(0o600);
});

test("files that did not change are not rewritten", async () => {
  const { repo, id } = await saved(
    { "keep/clean": "1", a: "1" },
    { "keep/dirty": "1\r\n", ".gitattributes": "* text=auto" },
  );
  const times = repo.files("keep", true);
  expect((await rollback(id, repo.write({ a: "2" }).options)).restored).toEqual(["a"]);
  expect(repo.files("keep", true)).toEqual(times);
});

test.each([["undo"], ["rollback", "start"]])(
  "after an unwritable folder, the next command says so, and %s works",
  (...wayOut) => {
    const repo = makeRepo({ a: "1", "locked/b": "1" });
    const start = repo.files();
    repo.json("--name", "start");
    const edited = repo.write({ a: "2", "locked/b": "2" }).files();
    repo.dropPrivileges().sh("chmod 555 locked");
    expect(repo.failure("rollback", "start")).toMatchObject({
      status: 1,
      code: "unfinished",
      message: expect.stringContaining("locked/b"),
    });
    expect(repo.cli("log").stderr).toMatch(/rollback is unfinished.*finish it with.*git checkpoint undo/s);
    repo.sh("chmod 755 locked");
    repo.json(...wayOut);
    expect(repo.files()).toEqual(wayOut[0] === "undo" ? edited : start);
    expect(repo.cli("log").stderr).toBe("");
  },
);

test("a rollback killed halfway can be reversed", async () => {
  const { repo, id } = await saved(manyFiles(600, (n) => `f${n}`, String));
  const edited = repo
    .write(
      manyFiles(
        600,
        (n) => `f${n}`,
        (n) => `edit ${n}`,
      ),
    )
    .files();
  const running = repo.start("rollback", id);
  await until(() => repo.read("f0") === "0");
  await running.kill();
  await undo(repo.options);
  expect(repo.files()).toEqual(edited);
  repo.expectHealthy();
});

test("it warns when another conversation saved in between", async () => {
  const repo = makeRepo({ a: "1" });
  const { id } = await save({ ...repo.options, conversation: "mine" });
  await save({ ...repo.write({ b: "1" }).options, conversation: "theirs" });
  await rollback(id, { ...repo.options, conversation: "mine" });
  expect(repo.warnings[0]).toMatch(/another conversation.*-- <path>/s);
});

test.each(["Restoring files", "Checking the result"])(
  "a write by someone else at '%s' is kept, and is no success",
  async (phase) => {
    const { repo, id } = await saved({ a: "1" });
    const onProgress = (activity) => activity.startsWith(phase) && repo.write({ a: "raced" });
    await expect(rollback(id, { ...repo.write({ a: "2" }).options, onProgress })).rejects.toMatchObject({
      code: "unfinished",
    });
    expect(repo.read("a")).toBe("raced");
  },
);

test("undo twice, then redo twice", async () => {
  const { repo } = await saved({ a: "1" });
  await save(repo.write({ a: "2" }).options);
  repo.write({ a: "3" });
  const seen = [];
  for (const step of [undo, undo, redo, undo, redo, redo])
    seen.push((await step(repo.options)) && repo.read("a"));
  expect(seen.join("")).toBe("212123");
  await expect(redo(repo.options)).rejects.toMatchObject({ code: "nothing-to-redo" });
});

test("a dry run gives the plan that the real run carries out", async () => {
  const { repo, id } = await saved({ a: "1", b: "1" });
  repo.write({ a: "2", b: null, c: "1" });
  const plan = await rollback(id, { ...repo.options, dryRun: true });
  expect(await rollback(id, repo.options)).toEqual({ ...plan, safety: expect.stringMatching(/^[k-z]{8}$/) });
});

test.each(["warm", "cold"])(
  "an untracked file returns to a deleted folder that is partly sparse, %s",
  async (cache) => {
    const repo = makeRepo({ "a/in/file": "1", "a/out/file": "2" });
    repo.sh("git sparse-checkout init --cone; git sparse-checkout set a/in");
    const before = repo.write({ "a/in/new": "work" }).files();
    await save(repo.options);
    repo.write({ a: null, ...(cache === "cold" && { ".git/checkpoint/cache": null }) });
    await undo(repo.options);
    expect(repo.files()).toEqual(before);
  },
);

test.runIf(existsSync("/dev/shm"))(
  "names that are not UTF-8 return to a worktree on another file system",
  async () => {
    const folder = mkdtempSync("/dev/shm/checkpoint-test-");
    onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
    const main = makeRepo({ "caf\udce9": "clean" });
    main.git("worktree", "add", "-q", folder);
    const repo = main
      .at(folder)
      .write({ "d\udce9/new": { content: "x", mode: 0o600 }, "d\udce9/link": { link: "new" } });
    const before = repo.files();
    await save(repo.options);
    repo.sh("rm -r caf* d*");
    await undo(repo.options);
    expect(repo.files()).toEqual(before);
  },
);

test("a tracked file stays if its folder could not be read then", () => {
  const repo = makeRepo({ a: "1", "locked/b": "committed" }).write({ "locked/b": "edited" }).dropPrivileges();
  repo.sh("chmod 000 locked");
  const { id } = repo.json("save");
  repo.sh("chmod 755 locked; echo 2 > a");
  expect(repo.json("rollback", id)).toMatchObject({
    restored: ["a"],
    skipped: [{ path: "locked", reason: "unreadable" }],
  });
  expect(repo.read("locked/b")).toBe("edited");
});

test("--index keeps the marks that hide local edits from git", async () => {
  const { repo, id } = await saved({ assumed: "1", skipped: "1" });
  repo.commit({ assumed: "2", skipped: "2" });
  repo.sh("git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped");
  repo.write({ assumed: "password", skipped: "password" });
  await rollback(id, { ...repo.options, index: true });
  await undo(repo.options);
  expect(repo.git("ls-files", "-v")).toBe("h assumed\nS skipped");
  expect(repo.read("skipped")).toBe("password");
});

test("--index does not add a folder that stands where a file was marked with add -N", async () => {
  const repo = makeRepo({ ".gitignore": "*.key\n" });
  repo.sh("echo 1 > thing; git add -N thing; rm thing; mkdir thing; echo secret > thing/a.key");
  const { id } = await save(repo.options);
  repo.git("reset", "-q");
  await rollback(id, { ...repo.options, index: true });
  expect(repo.git("ls-files")).toBe(".gitignore");
});

test("undo brings back a staged file that --index replaced with a folder", async () => {
  const { repo, id } = await saved({ "thing/a": "1" });
  repo.sh("rm -r thing; echo staged > thing; git add -A; echo later > thing");
  const staged = repo.git("ls-files", "--stage");
  await rollback(id, { ...repo.options, index: true, paths: ["thing/a"] });
  await undo(repo.options);
  expect(repo.git("ls-files", "--stage")).toBe(staged);
});

function cloneOfTwoCommits(flag) {
  const origin = makeRepo({ a: "old", b: "1" });
  origin.commit({ a: "2" });
  origin.git("config", "uploadpack.allowFilter", "true");
  origin.git("clone", "-q", flag, `file://${origin.dir}`, "../clone");
  return origin.at("../clone");
}

test("reverting the oldest commit of a shallow clone does not remove every file", () => {
  const repo = cloneOfTwoCommits("--depth=1");
  expect(repo.failure("revert", "HEAD")).toMatchObject({ code: "predecessor-gone" });
  expect(repo.read("b")).toBe("1");
});

test("a partial clone says how to get the files that it lacks", () => {
  const repo = cloneOfTwoCommits("--filter=blob:none");
  expect(repo.failure("rollback", "HEAD~1")).toMatchObject({ code: "missing-object" });
  repo.git("diff", "--stat", "HEAD~1");
  expect(repo.json("rollback", "HEAD~1").restored).toEqual(["a"]);
});

test("without core.fileMode, a clean script stays executable", async () => {
  const repo = makeRepo();
  repo.git("config", "core.fileMode", "false");
  repo.commit({ script: { content: "1", mode: 0o755 } });
  await rollback("HEAD", repo.write({ script: "2" }).options);
  expect(repo.files()).toEqual({ script: "755 1" });
});

test("a submodule is not reported as no longer ignored", async () => {
  const { repo, id } = await saved({ "lib/a": "1" });
  repo.sh(
    "git rm -qr lib; git init -q lib; cd lib; echo 2 > a; git add a; git commit -qm a; cd ..; git add lib",
  );
  expect((await rollback(id, { ...repo.options, index: true })).unignored).toEqual([]);
  expect((await undo(repo.options)).unignored).toEqual([]);
});

test("--head without --index says that the later changes are still staged", async () => {
  const { repo, id } = await saved({ a: "1" });
  repo.commit({ a: "2" });
  expect(repo.cli("rollback", id, "--head").stderr).toContain(`rollback ${id} --head --index`);
  expect(repo.cli("rollback", id, "--head", "--index").stderr).toBe("");
  expect(repo.git("status", "--short")).toBe("");
});
