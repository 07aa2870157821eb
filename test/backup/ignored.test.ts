import { describe, expect, test } from "vitest";
import { byHand, follow } from "../support/agent.js";
import { connect } from "../support/mcp.js";
import { makeRepo } from "../support/sandbox.js";
import { allObjects, backupOf, project, SECRET } from "./support.js";

describe("an overwritten .env", () => {
  async function overwritten() {
    const { repo, agent } = project();
    await agent.turn("Good work", { good: "good" });
    await agent.turn("Reset the keys", "echo KEY= > .env; chmod 644 .env");
    return { repo, agent };
  }

  test("comes back with undo, still private, and the good turn stays", async () => {
    const { repo } = await overwritten();
    expect(repo.json("undo").restored).toEqual([".env"]);
    expect([repo.read(".env"), repo.mode(".env"), repo.has("good")]).toEqual([SECRET, 0o600, true]);
  });

  test("is overwritten again by redo", async () => {
    const { repo } = await overwritten();
    repo.json("undo");
    repo.json("redo");
    expect(repo.read(".env")).toBe("KEY=\n");
  });

  test("is reported at once, with a command that works", async () => {
    const { repo, agent } = await overwritten();
    follow(repo, agent.told[0]);
    expect(repo.read(".env")).toBe(SECRET);
  });

  test("never enters the repository's objects, whatever is undone", async () => {
    const { repo } = await overwritten();
    for (const move of ["undo", "redo", "undo"]) repo.json(move);
    expect(allObjects(repo)).not.toContain("heron");
    expect(allObjects(repo, backupOf(repo))).toContain("heron");
  });

  test("is in an MCP result only when asked for by name", async () => {
    const { repo } = await overwritten();
    const { call } = await connect(repo);
    const point = repo.json("log").snapshots.at(-1).id;
    const unasked = [
      await call("status"),
      await call("log"),
      await call("show", { point: "checkpoints" }),
      await call("diff", { from: point }),
    ];
    expect(JSON.stringify(unasked)).not.toContain("heron");
    expect((await call("show", { point, path: ".env" })).content).toBe(SECRET);
  });

  test("is touched by rollback only when named, or with --ignored", async () => {
    const { repo } = await overwritten();
    const { id } = repo.json("log").snapshots.at(-1);
    expect(repo.json("rollback", id, "--dry-run", "--", ".").restored).toEqual([]);
    expect(repo.json("rollback", id, "--dry-run", "--", ".env").restored).toEqual([".env"]);
    expect(repo.json("rollback", id, "--ignored").restored).toEqual([".env"]);
    repo.json("undo");
    expect(repo.read(".env")).toBe("KEY=\n");
  });
});

test("git clean -fdx is undone, but for dependencies and logs", async () => {
  const { repo, agent } = project();
  await agent.turn("Clean", "git clean -fdx");
  expect(repo.json("undo").restored.sort()).toEqual([".env", "data/app.db"]);
  expect(repo.read("data/app.db")).toBe("SQLite format 3\0one");
});

test("a secret that a person deleted comes back with undo", async () => {
  const { repo, agent } = project();
  await agent.turn("Good work", { good: "good" });
  repo.write({ ".env": null });
  expect(repo.json("undo")).toMatchObject({ restored: [".env"], removed: [] });
});

test("a database that merely changed is named, and comes back with --ignored, without a later log", async () => {
  const { repo, agent } = project();
  await agent.turn("Migrate", "printf two >> data/app.db; echo log > data/app.db-wal");
  expect(repo.failure("undo").message).toMatch(/data\/app.db .*--ignored/);
  repo.json("undo", "--ignored");
  expect([repo.read("data/app.db"), repo.has("data/app.db-wal")]).toEqual(["SQLite format 3\0one", false]);
});

test("an ignored file that the turn made is never deleted", async () => {
  const { repo, agent } = project();
  await agent.turn("Add", { "data/new.txt": "new", x: "x" });
  expect(repo.json("undo").removed).toEqual(["x"]);
});

test("a conflict in an ignored file does not hold up the rest", async () => {
  const { repo, agent } = project();
  await agent.turn("Edit", { ".env": "KEY=agent\n", x: "x" });
  byHand(repo, { ".env": "KEY=mine\n" });
  expect(repo.json("undo")).toMatchObject({
    removed: ["x"],
    skipped: [{ path: ".env", reason: "ignored-conflict" }],
  });
  expect(repo.read(".env")).toBe("KEY=mine\n");
});

test("a file that an edit names is covered, even among dependencies", async () => {
  const { repo, agent } = project();
  await agent.turn("Patch", { "node_modules/x/index.js": "patched" });
  repo.json("undo");
  expect(repo.read("node_modules/x/index.js")).toBe("x");
});

test("of a large ignored folder, the secrets are covered, and status names the rest", async () => {
  const { repo, agent } = project();
  repo.sh("mkdir data/many; cd data/many; for n in $(seq 300); do echo $n > $n.csv; done");
  await agent.turn("Look", "ls");
  expect(repo.cli("status").stdout).toMatch(
    /Backup: .* 2 ignored files, just now; not covered: data\/, node_modules\//,
  );
  await agent.turn("Clean", "rm -r data");
  expect(repo.json("undo", "--dry-run")).toMatchObject({
    restored: ["data/app.db"],
    skipped: [{ path: "data", reason: "beyond-backup" }],
  });
});

test("checkpoint.exclude keeps a file out, and prune --path takes it out", async () => {
  const { repo, agent } = project();
  await agent.turn("Look", "ls");
  repo.git("config", "checkpoint.exclude", ".env");
  repo.json("prune", "--path", ".env");
  await agent.turn("Look again", "ls");
  expect(allObjects(repo, backupOf(repo))).not.toContain("heron");
  expect(allObjects(repo, backupOf(repo))).toContain("SQLite");
});

test("without init, a save writes nothing outside the repository", () => {
  const repo = makeRepo({ a: "1", ".gitignore": ".env" }).write({ ".env": SECRET });
  repo.json("save");
  expect(repo.json("recover", "--list").backups).toEqual([]);
});

test("checkpoint.backup=false makes none", async () => {
  const { repo, agent } = project();
  repo.git("config", "checkpoint.backup", "false");
  await agent.turn("Work", { x: "x" });
  expect(repo.json("recover", "--list").backups).toEqual([]);
});

test("a backup that cannot be written stops no snapshot, and shows in status and doctor", async () => {
  const { repo, agent } = project();
  repo.write({ "../state": "a file" }).env.XDG_STATE_HOME = repo.path("../state");
  await agent.turn("Work", { x: "x" });
  expect(repo.json("status")).toMatchObject({ hookFailure: null, backup: { failure: expect.any(String) } });
  expect(repo.cli("doctor").stdout).toMatch(/problem +backup/);
  expect(repo.json("undo").removed).toEqual(["x"]);
});

describe("a repository in the home folder", () => {
  function strayHome() {
    const repo = makeRepo({ ".ssh/key": "private" }).write({ "project/x": "x" });
    return repo.at("project", { HOME: repo.dir });
  }

  test.each(["save", "init"])("is refused by %s in a project below it", (command) => {
    expect(strayHome().failure(command).code).toBe("home-repository");
  });

  test("is saved once it has been set up on purpose", () => {
    const below = strayHome();
    below.at("..").json("init");
    expect(below.json("save").id).toMatch(/^[k-z]{8}$/);
  });
});
