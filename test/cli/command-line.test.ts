import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { commandReference } from "../../scripts/reference.js";
import { makeFolder, makeRepo, PROJECT } from "../support/sandbox.js";

const anonymous = (text) => text.replace(/\b[k-z]{8}\b/g, "<id>");

test("a save, a mistake and an undo, as the user sees them", () => {
  const repo = makeRepo({ a: "1\n", b: "1\n" });
  const transcript =
    repo.sh(`git checkpoint -m "before the agent"; git checkpoint; echo 2 > a; rm b; echo 1 > c
    git checkpoint diff --stat; git checkpoint undo --dry-run; git checkpoint undo; git checkpoint log | tail -n 1`);
  expect(anonymous(transcript)).toMatchInlineSnapshot(`
    "Saved snapshot <id>
    Nothing has changed since snapshot <id>
     a      | 2 +-
     b => c | 0
     2 files changed, 1 insertion(+), 1 deletion(-)
    Would take back edits outside any recorded turn (just now)
      restore   a
      restore   b
      remove    c
    Would restore 2 files, remove 1 file
    Took back edits outside any recorded turn (just now)
      restored  a
      restored  b
      removed   c
    Restored 2 files, removed 1 file
    Your previous state is snapshot <id>
    To reverse this: git checkpoint redo
    <id>  just now  manual   0 files  before the agent"
  `);
});

test.each(["007", "1.10", "true", "- a list item", "--json", "@0@", "a=b"])(
  "the value %j arrives as typed",
  (message) => {
    const repo = makeRepo({ a: "1" });
    expect(repo.cli("-m", message).stdout).toMatch(/^Saved snapshot/);
    repo.json("save", `--message=${message}`);
    expect(repo.json("log").snapshots.map((snapshot) => snapshot.message)).toEqual([message, message]);
  },
);

test("-C names the repository, and --quiet silences a save", () => {
  expect(makeRepo({ a: "1" }).at("..").cli("-C", "repo", "--quiet", "save", "--name", "1.10")).toMatchObject({
    status: 0,
    stdout: "",
    stderr: "",
  });
});

test("a flag without a value does not swallow the next word", () => {
  const repo = makeRepo({ a: "1" });
  repo.json("save", "--name", "1.10");
  expect(repo.write({ a: "2" }).json("rollback", "--dry-run", "1.10").restored).toEqual(["a"]);
});

test("--quiet still prints an answer", () => {
  const repo = makeRepo({ a: "1" });
  repo.json("save", "--name", "1.10");
  expect(repo.write({ a: "2" }).cli("show", "-q", "1.10", "a").stdout).toBe("1");
});

test.each([
  ["rolback"],
  ["--mesage", "x"],
  ["-m"],
  ["log", "-n", "ten"],
  ["undo", "extra"],
  ["save", "--", "a"],
  ["--name", "a~1"],
  ["undo", "--force=1"],
])("usage error: %s %s", (...args) => {
  const repo = makeRepo({ a: "1" });
  expect(repo.cli(...args)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringMatching(/^error: .+\nhint: .+\n$/),
  });
  expect(repo.refs()).not.toContain("checkpoint");
});

test("outside a repository, the hint is to make one", () => {
  expect(makeFolder().failure("save")).toMatchObject({
    status: 1,
    code: "not-a-repository",
    hint: expect.stringContaining("git init"),
  });
});

test("a bare repository is refused", () => {
  expect(makeRepo(undefined, "--bare").failure("save").code).toBe("bare-repository");
});

test("-C with a missing folder is refused", () => {
  expect(makeFolder().failure("-C", "missing").code).toBe("no-such-folder");
});

test("a missing git is reported", () => {
  expect(makeRepo().at(".", { PATH: "/nowhere" }).failure("save").code).toBe("git-missing");
});

test("an old git is reported, with the version that is needed", () => {
  const repo = makeRepo();
  const realGit = repo.sh("command -v git");
  repo.write({
    "../bin/git": {
      content: `#!/bin/sh\n[ "$1" = --version ] && echo git version 2.20.1 || exec ${realGit} "$@"`,
      mode: 0o755,
    },
  });
  expect(repo.failure("save")).toMatchObject({ code: "git-too-old", hint: expect.stringContaining("2.34") });
});

test("an unreadable file or folder is skipped, named, and left alone by a rollback", () => {
  const repo = makeRepo({ a: "1", "closed/x": "1" }).write({ secret: "s" }).dropPrivileges();
  repo.sh("chmod 000 secret closed");
  const { id, skipped } = repo.json("save");
  expect(skipped).toEqual([
    { path: "closed", reason: "unreadable" },
    { path: "secret", reason: "unreadable" },
  ]);
  repo.sh("chmod 700 secret closed");
  expect(repo.json("rollback", id).removed).toEqual([]);
});

test("with a read-only .git, reading works and saving says why not", () => {
  const repo = makeRepo({ a: "1\n" });
  const { id } = repo.json("save");
  repo.write({ a: "2\n" }).dropPrivileges().sh("chmod -R a-w .git");
  expect(repo.cli("diff").stdout).toContain("-1\n+2");
  for (const command of [["save"], ["rollback", id]])
    expect(repo.failure(...command)).toMatchObject({ status: 1, code: "read-only" });
  expect(repo.read("a")).toBe("2\n");
});

test("a closed pipe is not an error", () => {
  const repo = makeRepo({ big: "line\n".repeat(200_000) });
  repo.json("save");
  expect(
    repo.exec("bash", ["-o", "pipefail", "-c", "git checkpoint show checkpoints big | head -n 1"]),
  ).toMatchObject({ status: 0, stdout: "line\n", stderr: "" });
});

test("messages and file names cannot steer the terminal", () => {
  const repo = makeRepo({ a: "1" });
  const { id } = repo.json("-m", "\x1b[2Jhello\x9b");
  const output = repo
    .write({ "\x1b]0;title\x07": "1" })
    .sh(`git checkpoint log; git checkpoint show ${id}; git checkpoint undo; git checkpoint log --json`);
  expect(output).toContain("\\x1b[2Jhello");
  expect(output).not.toMatch(/[\x1b\x07\x9b]/);
});

test("--version prints the package's version", () => {
  expect(makeFolder().cli("--version").stdout).toBe(`git-checkpoint ${manifest.version}\n`);
});

test("-h lists a command's flags", () => {
  expect(makeFolder().cli("rollback", "-h").stdout).toContain("--dry-run");
});

test("the command reference is up to date", () => {
  expect(readFileSync(`${PROJECT}/docs/commands.md`, "utf8"), "run `npm run docs`").toBe(commandReference());
});

test.each([[[]], [[""]]])("a rollback with the paths %j after -- is refused, not widened", (paths) => {
  const repo = makeRepo({ a: "saved" });
  const { id } = repo.json("save");
  repo.write({ a: "now" });
  const { status, stderr } = repo.cli("rollback", id, "--", ...paths);
  expect(status).toBe(2);
  expect(stderr).toContain("is empty");
  expect(repo.read("a")).toBe("now");
});
