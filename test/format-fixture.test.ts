// Each fixture was written by a release. Every later one has to read all of it, as it is.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { rollback } from "../src/index.js";
import { makeFolder, PROJECT } from "./support/sandbox.js";

function unpacked() {
  const repo = makeFolder();
  const fixture = `${PROJECT}/fixtures/format-1`;
  repo.sh(`tar xzpf '${fixture}/files.tar.gz' --no-same-owner; mkdir .git/objects .git/refs
    git bundle unbundle '${fixture}/refs.bundle' | awk '$2 != "HEAD" { print "create", $2, $1 }' | env -u GIT_DEFAULT_REF_FORMAT git update-ref --stdin`);
  return repo;
}

test("snapshots, with their details and their place in undo", () => {
  const repo = unpacked();
  const { snapshots } = repo.json("log");
  expect([...new Set(snapshots.map(({ kind }) => kind))].sort()).toEqual([
    "compact",
    "handoff",
    "manual",
    "notes",
    "prompt",
    "review",
    "rollback",
    "safety",
    "start",
    "turn",
  ]);
  expect(repo.json("show", snapshots.find(({ kind }) => kind === "compact").id).summary).toBe("A summary");
  const states = ["undo", "undo"].map((step) => repo.json(step) && repo.read("a.txt"));
  expect(states).toEqual(["by the agent\n", "raw\r\n"]);
  repo.sh("rm a.txt key link; git reset -q; git checkpoint rollback details --code --index");
  expect(repo.files()).toMatchObject({ "a.txt": "644 raw\r\n", key: "600 key\n", link: "link a.txt" });
  expect(repo.git("show", ":a.txt")).toBe("staged");
  repo.expectHealthy();
});

test("sessions and the handoff, from the folders and from the refs alone", () => {
  const repo = unpacked();
  expect(repo.json("status")).toMatchObject({
    session: "20260101-target",
    goal: "The goal",
    next: "1. The step",
    stage: "plan",
  });
  repo.sh("rm -r .agent-sessions key link; git reset -q --hard");
  expect(repo.json("restore", "source", "--peek").findings).toMatchObject([
    { id: "F-001", title: "A finding" },
  ]);
  expect(repo.json("sessions").sessions.map(({ source }) => source)).toEqual([null, "20260101-source"]);
  expect(repo.json("take", "target").branch).toBe("handoff/target");
  expect(repo.read("a.txt")).toBe("by the agent\n");
  expect(repo.read(".agent-sessions/20260101-target/design.md")).toBe("design\n");
});

test("gates, with their pinned content", () => {
  const repo = unpacked().write({ "a.txt": "by the agent\n" });
  expect(
    ["approved", "pending", "changed", "rejected"].map((name) => repo.cli("gate", "check", name).status),
  ).toEqual([0, 3, 4, 5]);
  expect(repo.cli("gate", "show", "changed").stdout).toMatch(/A comment.*by the agent/s);
  expect(repo.json("approve", "pending").phase).toBe("Approved");
});

test("the installed hooks still run, and can be uninstalled", () => {
  const repo = unpacked();
  repo.commit({ fresh: "1" });
  const [{ hooks }] = JSON.parse(repo.read(".claude/settings.local.json")).hooks.UserPromptSubmit;
  repo.sh(`echo '{"prompt":"Again"}' | { ${hooks[0].command}; }`);
  expect(repo.json("log", "-n", "2").snapshots.map(({ kind }) => kind)).toEqual(["prompt", "pre-commit"]);
  repo.json("uninstall");
  expect(repo.has(".claude")).toBe(false);
  expect(repo.has(".git/hooks/pre-commit")).toBe(false);
});

describe("with calls, a nested repository, ignored files, a backup and a global install", () => {
  /** The backup names the project's folder, which is another one here. */
  function moved() {
    const repo = makeFolder();
    repo.sh(`tar xzpf '${PROJECT}/fixtures/format-1-calls/files.tar.gz' --no-same-owner -C ..`);
    for (const file of repo
      .sh("ls ../home/.local/state/git-checkpoint/backups/*/checkpoint/project.json")
      .split("\n"))
      repo.write({ [file]: repo.read(file).replaceAll("/tmp/checkpoint-fixture", repo.base) });
    return repo;
  }

  const turn = (repo, prompt) => repo.json("log", "--grep", prompt).snapshots[0].id;

  test("each turn has its calls, its files and its author", () => {
    const repo = moved();
    expect(repo.cli("log").stdout.replace(/^[k-z]{8} {2}.*? {2}|\b[k-z]{8}$/gm, "")).toMatchInlineSnapshot(`
      "turn     0 files  claude: Still at work (not ended)
      undo     3 files  Took back claude's turn "A mistake" ignored: build/named.js (modified)
      turn     3 files  [taken back] claude: A mistake (1 call) ignored: build/named.js (modified)
      turn     2 files  claude: Tidy up (1 call, threw away uncommitted work) not saved: .env (deleted, or no longer saved), app.db (deleted, or no longer saved)
      turn     1 file   claude: Work in the library (1 call)
      turn     3 files  claude: Edit two files (4 calls) ignored: build/named.js (modified)
      outside  1 file   mine.txt
      "
    `);
    expect(repo.json("show", turn(repo, "Edit two files"))).toMatchObject({
      calls: [{ command: "a.txt" }, { command: "build/named.js" }, { command: "ls" }, { tool: "Bash" }],
      changes: [{ path: "a.txt" }, { path: "new.txt" }],
      ignored: [{ path: "build/named.js", status: "modified" }],
    });
    expect(repo.json("blame", "a.txt", "-L2,2").lines).toMatchObject([{ prompt: "Edit two files" }]);
    expect(repo.json("blame", "mine.txt").lines).toMatchObject([{ author: "outside" }]);
  });

  test("undo carries on behind the stored one, through ignored and nested files", () => {
    const repo = moved();
    expect([0, 1, 2].map(() => repo.json("undo").restored)).toEqual([
      [".env", "app.db", "app.db-wal"],
      ["lib/f"],
      ["a.txt", "build/named.js"],
    ]);
    expect(repo.files()).toMatchObject({
      ".env": "600 KEY=first\n",
      "app.db-wal": "644 log\n",
      "lib/f": "644 committed\n",
      "build/named.js": "644 built\n",
      "mine.txt": "644 by hand\n",
    });
    repo.expectHealthy();
  });

  test("redo reverses the stored undo", () => {
    const repo = moved();
    expect(repo.json("redo").restored).toEqual(["build/named.js", "lib/f", "new.txt"]);
    expect(["build/named.js", "lib/f", "new.txt"].map((path) => repo.read(path))).toEqual(
      Array(3).fill("wrong\n"),
    );
  });

  test("a file that is older than a snapshot stays, since that does not record every ignore rule", () => {
    const repo = moved().write({ old: "old" });
    const { id, commit } = repo.json("log").snapshots[0];
    // A file's age cannot be set, so the snapshot is dated after it instead.
    const date = `GIT_COMMITTER_DATE='${Math.ceil(Date.now() / 1000) + 1} +0000'`;
    repo.sh(
      `git update-ref refs/checkpoints $(git log -1 --format=%B ${commit} | ${date} git commit-tree -p ${commit}^ ${commit}^{tree})`,
    );
    vi.setSystemTime(Date.now() + 60_000);
    onTestFinished(() => void vi.useRealTimers());
    return expect(rollback(id, repo.options)).resolves.toMatchObject({
      removed: [],
      skipped: expect.arrayContaining([{ path: "old", reason: "older" }]),
    });
  });

  test("the installed hooks end the call that was open, and a named file stays covered", () => {
    const repo = moved();
    const { hooks } = JSON.parse(repo.read("../home/.claude/settings.json"));
    const send = (event, fields) =>
      repo.exec("sh", ["-c", hooks[event][0].hooks[0].command], {
        input: JSON.stringify({ session_id: "c", cwd: repo.dir, prompt_id: "p5", ...fields }),
      });
    repo.write({ made: "by make", build: null });
    send("PostToolUse", {
      tool_name: "Bash",
      tool_input: { command: "make" },
      tool_use_id: "open",
      duration_ms: 5,
    });
    send("Stop");
    expect(repo.json("undo")).toMatchObject({
      step: { prompt: "Still at work" },
      restored: ["build/named.js"],
      removed: ["made"],
    });
    repo.json("uninstall", "--global");
    expect(repo.has("../home/.claude/settings.json")).toBe(false);
  });

  test("the backup brings back the deleted project", () => {
    const repo = moved();
    const files = repo.files();
    repo.at("..").write({ repo: null }).json("recover", "repo");
    expect(repo.files()).toEqual(files);
  });
});

describe("with held calls whose text is in their gates", () => {
  function held() {
    const repo = makeFolder();
    repo.sh(`tar xzpf '${PROJECT}/fixtures/format-1-held-calls/files.tar.gz' --no-same-owner -C ..`);
    const isDenied = (command) => {
      const input = JSON.stringify({ cwd: repo.dir, tool_name: "Bash", tool_input: { command } });
      return repo
        .exec("git", ["checkpoint", "hook", "claude", "PreToolUse", "global"], { input })
        .stdout.includes("deny");
    };
    return { repo, isDenied };
  }

  test("an approval still counts, unless a part of the call was hidden from the approver", () => {
    const { repo, isDenied } = held();
    const { name } = repo.json("gate", "list").gates.find(({ reason }) => reason === "Keys");
    expect(repo.cli("gate", "show", name).stdout).toContain("+++ b/keys/deploy");
    expect([isDenied("npm publish"), isDenied("npm publish")]).toEqual([false, true]);
    expect(isDenied('TOKEN="$(cat t; ./other)" npm publish')).toBe(true);
  });

  test("a key in a held edit stops a push", () => {
    const { repo } = held();
    repo.sh("git init -q --bare ../remote; git remote add origin ../remote");
    expect(repo.failure("push", "--gates").message).toMatch(/edit:\d+ \(private/);
    expect(repo.git("ls-remote", "origin")).toBe("");
  });
});
