import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { log, readFile, rollback, save, undo } from "../../src/index.js";
import { gitIsAtLeast, makeRepo, manyFiles, sleep, until } from "../support/sandbox.js";

async function expectRoundTrip(repo) {
  const before = repo.write({ a: "edited\n", "new/file": "new\n" }).files();
  const { id } = await save(repo.options);
  repo.write({ a: "wrecked\n", new: null, junk: "x" });
  await rollback(id, { ...repo.options, force: true });
  expect(repo.files()).toEqual(before);
}

test("a nested repository with no commit is skipped, and the rest is saved", async () => {
  const repo = makeRepo({ a: "1" });
  repo.sh("git init -q nested; echo x > nested/x; echo 2 > a");
  expect((await save(repo.options)).skipped).toEqual([{ path: "nested", reason: "nested-repository" }]);
  expect(repo.git("show", "checkpoints:a")).toBe("2");
});

test("submodules and nested clones are left out of the tree, and a plain rollback leaves them alone", async () => {
  const repo = makeRepo({ a: "1" });
  const { id: without } = await save(repo.options);
  repo.sh(
    "git clone -q . ../library; git submodule -q add ../library sub; git commit -qm sub; git clone -q . clone",
  );
  repo.write({ "sub/a": "dirty", "clone/a": "dirty" });
  expect((await save(repo.options)).skipped.map(({ reason }) => reason)).toEqual([
    "nested-repository",
    "submodule",
  ]);
  expect(repo.warnings).toEqual([]);
  expect((await rollback(without, repo.options)).removed).toEqual([".gitmodules"]);
  expect(repo.read("sub/a")).toBe("dirty");
  expect(repo.read("clone/a")).toBe("dirty");
});

test.each([
  "git update-index --assume-unchanged a",
  "git update-index --skip-worktree a",
  "git config core.ignoreStat true; git rm -q --cached a; git add a",
  "git config core.trustctime false; git config core.checkStat minimal",
])("a same-size edit with its old time is captured after %s", async (setUp) => {
  const repo = makeRepo();
  repo.sh(`echo 0 > a; touch -t 202001010000 a; git add a; git commit -qm a; ${setUp}`);
  for (const digit of ["0", "1", "2"]) {
    if (digit !== "0") repo.sh(`echo ${digit} > a; touch -t 202001010000 a`);
    await save(repo.options);
    expect(repo.git("show", "checkpoints:a")).toBe(digit);
  }
});

test("tracked files are captured whatever the ignore rules, and a newly ignored one is not", async () => {
  const repo = makeRepo({ "tracked.log": "1" }).write({ "loose.log": "1", "forced.log": "1" });
  await save(repo.options);
  repo.write({ ".gitignore": "*.log", "tracked.log": "2" }).git("add", "-f", "forced.log");
  await save(repo.options);
  expect(repo.tree()).toEqual([".gitignore", "forced.log", "tracked.log"]);
  expect(repo.git("show", "checkpoints:tracked.log")).toBe("2");
});

test("any name is saved and restored, and a path is never a pattern", async () => {
  const names = [
    "文件.txt",
    `q"uo'te`,
    "ta\tb",
    "new\nline",
    "-rf",
    "*.[ch]",
    ":(top)",
    "back\\slash",
    "bad\udcff/\udce9",
    " pad ",
  ];
  const repo = makeRepo({
    ".gitattributes": "* text=auto\n",
    ...manyFiles(
      names.length,
      (n) => `tracked/${names[n]}`,
      () => "clean\n",
    ),
  });
  const before = repo
    .write({
      ...manyFiles(
        names.length,
        (n) => names[n],
        () => "new\r\n",
      ),
      "x.c": "1",
    })
    .files();
  const { id } = await save(repo.options);
  repo.sh("git clean -qdf; rm -r tracked");
  expect((await rollback(id, { ...repo.options, paths: ["*.[ch]"] })).restored).toEqual(["*.[ch]"]);
  await rollback(id, repo.options);
  expect(repo.files()).toEqual(before);
  repo.expectHealthy();
});

test.each(["merge side", "rebase side", "cherry-pick side"])(
  "saving during a conflicted %s disturbs nothing",
  async (operation) => {
    const repo = makeRepo({ a: "base\n" });
    repo.sh(
      `git switch -qc side; echo side > a; git commit -qam s; git switch -q main; echo main > a; git commit -qam m; ! git ${operation}`,
    );
    repo.sh("echo planned > n; git add -N n; touch .git/index.lock");
    const state = () => [repo.git("status"), repo.git("ls-files", "--stage"), repo.has(".git/index.lock")];
    const before = state();
    const { id } = await save(repo.options);
    expect(state()).toEqual(before);
    expect(repo.git("show", "checkpoints:a")).toContain("<<<<<<<");
    expect(repo.git("show", "checkpoints:n")).toBe("planned");
    repo.sh("rm .git/index.lock; echo resolved > a; git add -A");
    await rollback(id, { ...repo.options, index: true, force: true });
    expect(state().slice(0, 2)).toEqual(before.slice(0, 2));
  },
);

describe("every form of repository", () => {
  test("no commit yet", () => expectRoundTrip(makeRepo()));
  test("SHA-256", () => expectRoundTrip(makeRepo({ a: "1" }, "--object-format=sha256")));
  test.runIf(gitIsAtLeast("2.45"))("reftable", () =>
    expectRoundTrip(makeRepo({ a: "1" }, "--ref-format=reftable")),
  );
  test(".git as a file", () => expectRoundTrip(makeRepo({ a: "1" }, "--separate-git-dir=../store")));
  test.each(["checkout -q --detach", "update-index --index-version 4", "update-index --split-index"])(
    "after git %s",
    async (command) => {
      const repo = makeRepo({ a: "1", "deep/folder/one": "1", "deep/folder/two": "2" });
      repo.sh(`git ${command}`);
      await expectRoundTrip(repo);
    },
  );

  test("shallow", async () => {
    const origin = makeRepo({ a: "1" });
    origin.commit({ a: "2" });
    origin.git("clone", "-q", "--depth=1", `file://${origin.dir}`, "../clone");
    await expectRoundTrip(origin.at("../clone"));
    origin.at("../clone").expectHealthy();
  });

  test.each(["--sparse-index", "--no-sparse-index"])(
    "partial and sparse, %s, with the remote gone",
    async (flag) => {
      const origin = makeRepo({ a: "1", "in/x": "1", "out/y": "absent" });
      origin.sh(
        `git config uploadpack.allowFilter true; git clone -q --filter=blob:none --no-checkout "file://$PWD" ../clone`,
      );
      const repo = origin.at("../clone");
      repo.sh(
        `git sparse-checkout init --cone ${flag}; git sparse-checkout set in; git checkout -q main; mv ../repo ../gone`,
      );
      await expectRoundTrip(repo);
      expect(repo.tree()).toContain("out/y");
      expect(repo.has("out")).toBe(false);
      await save(repo.write({ "out/y": "present after all" }).options);
      expect(repo.git("show", "checkpoints:out/y")).toBe("present after all");
    },
  );
});

test("identity, signing, hooks, language and display settings have no effect", async () => {
  const repo = makeRepo({ a: "1" }).at(".", {
    LANGUAGE: "de",
    LC_ALL: "de_DE.UTF-8",
    GIT_EXTERNAL_DIFF: "false",
  });
  const tattle = `echo ran >> ${repo.base}/ran; exit 1`;
  for (const hook of ["reference-transaction", "post-index-change", "post-checkout"]) {
    repo.write({ [`.git/hooks/${hook}`]: { content: `#!/bin/sh\n${tattle}`, mode: 0o755 } });
  }
  repo.write({
    "../home/.gitconfig": `[user]\nuseConfigOnly = true\n[commit]\ngpgsign = true\n[gpg]\nprogram = false
      [status]\nshowUntrackedFiles = no\nbranch = true\nshowStash = true\n[diff]\nnoprefix = true\nrenames = copies\nexternal = false
      [color]\nui = always\n[log]\nshowSignature = true\n[i18n]\nlogOutputEncoding = UTF-16\n[core]\nfsmonitor = "${tattle}"
      [hook "mine"]\nevent = reference-transaction\ncommand = "${tattle}"`,
  });
  await expectRoundTrip(repo);
  expect(repo.cli("diff", "checkpoints~1").stdout).toContain(
    "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-wrecked\n+edited",
  );
  expect(repo.has("../ran")).toBe(false);
});

test.each(["-a", "-- a"])("called from a hook, it leaves `git commit %s` the same", (how) => {
  const commitWith = (hook) => {
    const date = "2020-01-01T00:00:00Z";
    const main = makeRepo().at(".", { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date });
    main.commit({ a: "1", b: "1" });
    main
      .write({ ".git/hooks/pre-commit": { content: `#!/bin/sh\n${hook}`, mode: 0o755 } })
      .git("worktree", "add", "-q", "../linked");
    const repo = main.at("../linked").write({ a: "2", b: "2", untracked: "u" });
    repo.sh(`git commit -qm second ${how}`);
    return { repo, result: [repo.git("rev-parse", "HEAD"), repo.git("status", "--short")] };
  };
  const hooked = commitWith("git checkpoint");
  expect(hooked.result).toEqual(commitWith("true").result);
  const [snapshot] = hooked.repo.json("log").snapshots;
  expect(hooked.repo.tree(snapshot.commit)).toEqual(["a", "b", "untracked"]);
  expect(snapshot.time).not.toMatch(/^2020/);
});

test("a huge file and a crowded folder are skipped unread, with one warning that names the setting", async () => {
  const repo = makeRepo({ a: "1" }).write({
    ...manyFiles(30, (n) => `app/deps/p${n % 5}/${n}`, String),
    "app/main": "kept",
  });
  repo.sh("git config checkpoint.maxFolderFiles 20; truncate -s 51M huge");
  expect((await save(repo.options)).skipped).toEqual([
    { path: "app/deps", reason: "too-many-files" },
    { path: "huge", reason: "too-large" },
  ]);
  await save(repo.write({ a: "2" }).options);
  expect(repo.warnings).toEqual([
    expect.stringContaining("checkpoint.maxFolderFiles"),
    expect.stringContaining("checkpoint.maxFileSize"),
  ]);
  expect(repo.tree()).toEqual(["a", "app/main"]);
  expect(Number(repo.git("count-objects").split(" ")[0])).toBeLessThan(20);
});

test("a tracked file over the limit stays in the snapshot until it changes", async () => {
  const repo = makeRepo({ big: "x".repeat(2000) });
  repo.sh("git config checkpoint.maxFileSize 1k; touch -t 202001010000 big");
  expect((await save(repo.options)).skipped).toEqual([]);
  expect((await save(repo.write({ big: "y".repeat(2000) }).options)).skipped).toHaveLength(1);
});

test("an LFS file over the limit stays in the snapshot until it changes, although its pointer has another size", async () => {
  const content = "x".repeat(2000);
  const digest = createHash("sha256").update(content).digest("hex");
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${digest}\nsize 2000\n`;
  const repo = makeRepo({ ".gitattributes": "big filter=lfs", big: pointer });
  repo.write({ big: content, "../object": content });
  repo.git("config", "filter.lfs.smudge", `cat >/dev/null; cat '${repo.path("../object")}'`);
  repo.git("config", "checkpoint.maxFileSize", "1k");
  expect((await save(repo.options)).skipped).toEqual([]);
  await undo(repo.write({ big: null }).options);
  expect(repo.read("big")).toBe(content);
  expect((await save(repo.write({ big: "y".repeat(2000) }).options)).skipped).toHaveLength(1);
});

test("checkpoint.exclude and checkpoint.include take ignore patterns", async () => {
  const repo = makeRepo({ ".gitignore": "*.env", "data/tracked": "1" }).write({
    "data/loose": "1",
    "app/local.env": "1",
    "other.env": "1",
  });
  repo.sh("git config checkpoint.exclude data/; git config checkpoint.include local.env");
  expect((await save(repo.options)).skipped).toEqual([{ path: "data", reason: "excluded" }]);
  expect(repo.tree()).toEqual([".gitignore", "app/local.env"]);
});

test("many saves at once all succeed", async () => {
  const repo = makeRepo({ a: "1" });
  const results = await Promise.all(Array.from({ length: 12 }, (_, n) => repo.start("-m", `save ${n}`).done));
  expect(results.map(({ status }) => status)).toEqual(Array(12).fill(0));
  expect(new Set((await log(repo.options)).snapshots.map(({ message }) => message)).size).toBe(12);
});

test("a killed save's locks are taken over, and the user's are left", async () => {
  const repo = makeRepo({ ".gitattributes": "slow filter=slow" }).write({ slow: "1" });
  repo.git("config", "filter.slow.clean", "touch ../started; sleep 60");
  const running = repo.start("save");
  await until(() => repo.has("../started"));
  await running.kill();
  repo.sh(
    "git config --unset filter.slow.clean; touch -t 202001010000 .git/index.lock .git/HEAD.lock .git/refs/checkpoints.lock",
  );
  expect((await save(repo.options)).created).toBe(true);
  expect(repo.has(".git/index.lock")).toBe(true);
  expect(repo.has(".git/HEAD.lock")).toBe(true);
});

test("a snapshot with its HEAD, staged work and raw bytes survives gc from another worktree", async () => {
  const main = makeRepo({ ".gitattributes": "* text=auto\n", a: "1\n" });
  main.git("worktree", "add", "-q", "../linked");
  const repo = main.at("../linked");
  const head = repo.commit({ b: "doomed commit\n" });
  repo.sh("echo staged > a; git add a; printf 'raw\\r\\n' > a");
  const { id } = await save(repo.options);
  repo.git("reset", "-q", "--hard", "main");
  await save(repo.options);
  main.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
  await rollback(id, { ...repo.options, index: true, head: true });
  expect(repo.git("rev-parse", "HEAD")).toEqual(head);
  expect(repo.git("show", ":a")).toBe("staged");
  expect(repo.read("a")).toBe("raw\r\n");
  repo.expectHealthy();
});

test("the user's split index and its shared files are left alone", async () => {
  const repo = makeRepo({ a: "1", b: "1" });
  repo.sh(
    "git config core.splitIndex true; git config splitIndex.sharedIndexExpire now; git update-index --split-index; touch b",
  );
  const indexes = () => repo.sh("cksum .git/index .git/sharedindex.*");
  const before = indexes();
  await expectRoundTrip(repo);
  expect(indexes()).toBe(before);
  expect(repo.git("status", "--short")).toBe(" M a\n?? new/");
});

test("what a filter drops is kept, also when only that part changes", async () => {
  const repo = makeRepo();
  repo.git("config", "filter.strip.clean", "grep -v output");
  repo.commit({ ".gitattributes": "*.nb filter=strip", "old.nb": "code\noutput 1\n" });
  await sleep(20);
  const before = repo.write({ "old.nb": "code\noutput 2\n", "new.nb": "more\noutput\n" }).files();
  await save(repo.options);
  expect(repo.git("show", "checkpoints:new.nb")).toBe("more");
  repo.write({ "old.nb": "code\noutput 3\n" });
  await undo(repo.options);
  expect(repo.files()).toEqual(before);
});

test("a required filter that fails does not stop a save", async () => {
  const repo = makeRepo({ ".gitattributes": "*.x filter=broken" }).write({ "a.x": "bytes", b: "1" });
  repo.sh("git config filter.broken.clean false; git config filter.broken.required true");
  const { id } = await save(repo.options);
  expect(String(await readFile(id, "a.x", repo.options))).toBe("bytes");
  expect(repo.warnings[0]).toContain("a filter failed on a.x");
});

test("a filter that failed is tried again by the next save", async () => {
  const repo = makeRepo({ ".gitattributes": "*.x filter=upper" }).write({ "a.x": "bytes" });
  repo.sh("git config filter.upper.clean 'sh .git/upper'; git config filter.upper.required true");
  await sleep(100);
  await save(repo.options);
  await save(repo.write({ ".git/upper": "tr a-z A-Z" }).options);
  expect(repo.git("show", "checkpoints:a.x")).toBe("BYTES");
});

test("files that git fsck would reject are kept outside the tree, and come back", async () => {
  const repo = makeRepo({ a: "1" });
  const before = repo
    .write({
      ".gitmodules": '[submodule "x"]\nurl = -evil\n',
      "d/.gitmodules": { link: "a" },
      ".GIT/x": "1",
      "git~1": "1",
      "ok/.gitmodules": "",
    })
    .files();
  const { id } = await save(repo.options);
  expect(repo.tree()).toEqual(["a", "ok/.gitmodules"]);
  repo.expectHealthy();
  repo.sh("rm -r .gitmodules d .GIT git~1");
  await rollback(id, repo.options);
  expect(repo.files()).toEqual(before);
});

test.each(["mirror", "hashes", "ids", "tracked.index", "untracked.index"])(
  "a damaged cache file, %s, is rebuilt",
  async (name) => {
    const repo = makeRepo({ a: "1" }).write({ b: "1" });
    await save(repo.options);
    repo.sh(`printf 'junk' | dd of=.git/checkpoint/cache/${name} bs=1 seek=60 conv=notrunc 2>/dev/null`);
    await save(repo.write({ a: "2", c: "1" }).options);
    expect(repo.tree()).toEqual(["a", "b", "c"]);
    expect(repo.git("show", "checkpoints:a")).toBe("2");
  },
);

test("a setting that changes between saves takes effect, and no credential is copied into the cache", async () => {
  const repo = makeRepo({ a: "1" }).write({ big: "x".repeat(2000) });
  repo.git("config", "--global", "http.extraHeader", "Authorization: hunter2");
  await sleep(80);
  expect((await save(repo.options)).skipped).toEqual([]);
  expect(repo.read(".git/checkpoint/cache/repository.json")).not.toContain("hunter2");
  repo.git("config", "--global", "checkpoint.maxFileSize", "1k");
  expect((await save(repo.options)).skipped).toHaveLength(1);
});

test("an edit is seen after many touched files were recorded as unchanged", async () => {
  const repo = makeRepo(
    manyFiles(
      250,
      (n) => `f${n}`,
      () => "same",
    ),
  );
  repo.sh("touch f*");
  await sleep(1200);
  await save(repo.options);
  expect(repo.sh("GIT_INDEX_FILE=.git/checkpoint/cache/tracked.index git diff-files --name-only")).toBe("");
  await save(repo.write({ f7: "diff" }).options);
  expect(repo.git("diff", "--name-only", "HEAD", "checkpoints")).toBe("f7");
});

test("a folder or .gitignore that was unreadable is looked at again by the next snapshot", async () => {
  const locked = makeRepo({ a: "1" }).write({ "locked/work": "only copy" }).dropPrivileges();
  const rules = makeRepo({ ".gitignore": "*.key\n" }).write({ "secret.key": "x" }).dropPrivileges();
  locked.sh("chmod 000 locked");
  rules.sh("chmod 000 .gitignore");
  await sleep(2200); // Git trusts a cached folder only if it is older than the cache, in whole seconds.

  for (let run = 0; run < 2; run++)
    expect(locked.json("save").skipped).toEqual([{ path: "locked", reason: "unreadable" }]);
  locked.sh("chmod 755 locked");
  locked.json("save");
  expect(locked.tree()).toEqual(["a", "locked/work"]);

  rules.json("save");
  rules.sh("chmod 644 .gitignore");
  rules.json("save");
  expect(rules.tree()).toEqual([".gitignore"]);
});

test("a file that core.ignoreCase hid is saved once that setting is off", async ({ skip }) => {
  const repo = makeRepo({ name: "1" });
  if (repo.has("NAME")) skip();
  repo.write({ NAME: "2" }).git("config", "core.ignoreCase", "true");
  await sleep(2200);
  await save(repo.options);
  repo.git("config", "core.ignoreCase", "false");
  await save(repo.options);
  expect(repo.tree()).toEqual(["NAME", "name"]);
});
