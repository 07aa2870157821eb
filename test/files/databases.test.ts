import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { backupOf } from "../backup/support.js";
import { follow, withAgent } from "../support/agent.js";
import { until } from "../support/sandbox.js";
import { addRows, hasSqlite, rowsIn } from "../support/sqlite.js";
import { afterGoodTurn, bytesIn, FRONT_ENDS } from "./support.js";

const MB = 2 ** 20;

function rows(repo, path = "app.db") {
  const read = (file) => (repo.has(file) ? readFileSync(repo.path(file)) : undefined);
  return rowsIn(repo, read(path), read(`${path}-wal`));
}

/** A program that keeps the database open, and commits a row when it is asked to. */
function startServer(repo, path) {
  const child = spawn("sqlite3", [path], { cwd: repo.dir, env: repo.env });
  onTestFinished(() => void child.kill());
  let output = "";
  child.stdout.on("data", (chunk) => (output += chunk));
  child.stdin.write("pragma journal_mode=wal; create table rows(name);\n");
  return (name) => {
    child.stdin.write(`insert into rows values('${name}'); select 'done ${name}';\n`);
    return until(() => output.includes(`done ${name}`));
  };
}

describe.skipIf(!hasSqlite)("a real SQLite database", () => {
  test("that a turn changed and then deleted comes back with the row that someone else added in between", async () => {
    const { repo, agent } = await afterGoodTurn();
    addRows(repo, "app.db", "first");

    await agent.turn(
      "Migrate",
      async () => {
        const end = await agent.open("Bash", { command: "./migrate app.db" });
        addRows(repo, "app.db", "agent");
        await end();
        addRows(repo, "app.db", "person");
      },
      "rm app.db*",
    );
    expect(repo.json("undo").skipped).toEqual([{ path: "app.db", reason: "database" }]);
    expect(rows(repo)).toBe("first,agent,person");
  });

  test("with a log of 19 MB comes back with every row", async () => {
    const { repo, agent } = await afterGoodTurn();
    addRows(repo, "app.db", "first");
    addRows(repo, "app.db", "large", 19 * MB);
    await agent.turn("Tidy", "rm app.db*");
    expect(repo.json("undo")).toMatchObject({
      restored: ["app.db", "app.db-shm", "app.db-wal"],
      skipped: [],
    });
    expect(rows(repo)).toBe("first,large");
  });

  test("that a turn made and threw away comes back, and is named as new", async () => {
    const { repo, agent } = await afterGoodTurn();
    await agent.turn(
      "Try",
      "sqlite3 app.db 'create table rows(name); insert into rows values(1)'",
      "echo x > x",
      "git clean -fXq",
    );
    expect(repo.cli("undo", "--dry-run").stderr).not.toContain("not brought back");
    expect(repo.json("undo").skipped).toEqual([{ path: "app.db", reason: "ignored-new" }]);
    expect(rows(repo)).toBe("1");
  });

  test.each([[["--ignored"]], [["--turn", "--ignored"]], [["--", "app.db"]]])(
    "that undo has left goes back with undo %s, and earlier edits stay",
    async (flags) => {
      const { repo, agent } = await afterGoodTurn();
      addRows(repo, "app.db", "first");
      repo.write({ a: "mine" });
      await agent.turn("Migrate", "sqlite3 app.db 'delete from rows'; echo x > x");
      expect(repo.json("undo").skipped).toEqual([{ path: "app.db", reason: "database" }]);
      expect(repo.json("restore").turns.at(-1).takenBack).toBe(false);
      expect(repo.json("undo", "--dry-run").step.prompt).toBe("Good work");
      expect(repo.json("undo", ...flags).step.prompt).toBe("Migrate");
      expect([rows(repo), repo.read("a")]).toEqual(["first", "mine"]);
      expect(repo.json("restore").turns.at(-1).takenBack).toBe(true);
    },
  );

  test("whose log grew past 10 MiB gets its earlier rows back with --ignored", async () => {
    const { repo, agent } = await afterGoodTurn();
    addRows(repo, "app.db", "first");
    await agent.turn("Import", async () => {
      const close = await agent.open("Bash", { command: "./import" });
      addRows(repo, "app.db", "large", 11 * MB);
      await close();
    });
    repo.json("undo", "--ignored");
    expect(rows(repo)).toBe("first");
    repo.json("redo");
    expect(rows(repo)).toBe("first,large");
  });

  describe.each(FRONT_ENDS)("through %s", (_, undo) => {
    test("one that a server has open is left alone and named, although it is not ignored", async () => {
      const { repo, agent } = await afterGoodTurn({}, "");
      const insert = startServer(repo, "live.db");
      await insert("before");
      await agent.turn("Try it", { x: "x" }, async () => {
        const close = await agent.open("Bash", { command: "curl localhost" });
        await insert("during");
        await close();
      });
      await insert("after");
      expect(await undo(repo)).toMatchObject({
        restored: [],
        removed: ["x"],
        skipped: [{ path: "live.db", reason: "database" }],
      });
      await insert("later");
      expect(rows(repo, "live.db")).toBe("before,during,after,later");
    });

    test("one that grew past the limit is said to be unsaved, and its last copy is offered", async () => {
      const { repo, agent } = await afterGoodTurn();
      repo.git("config", "checkpoint.maxFileSize", "100k");
      addRows(repo, "app.db", "small");
      await agent.turn("Import", "sqlite3 app.db \"insert into rows values('large', zeroblob(200000))\"");
      expect(agent.shown).toEqual([expect.stringMatching(/not saved: app\.db \(over the size limit/)]);
      expect(repo.cli("log", "-n1").stdout).toContain("not saved: app.db (modified)");
      await agent.turn("Clean", "git clean -fdx -e good");
      expect(agent.shown.at(-1)).toMatch(/cannot be brought back: app\.db\. An earlier version/);
      const { code, hint } = await undo(repo);
      expect(code).toBe("left-alone");
      follow(repo, hint);
      expect([rows(repo), repo.has("good")]).toEqual(["small", true]);
    });
  });

  test("that is tracked, with an ignored log, goes back as a whole when it is named", async () => {
    const { repo, agent } = await afterGoodTurn({}, "*-wal\n*-shm\n");
    addRows(repo, "app.db", "first");
    repo.commit();
    await agent.turn("Migrate", "sqlite3 app.db \"insert into rows values('second', '')\"");
    addRows(repo, "app.db", "third");
    const { id } = repo.json("log").snapshots.find(({ kind }) => kind === "prompt");
    repo.json("rollback", id, "--", "app.db");
    expect(rows(repo)).toBe("first");
  });
});

test("a tracked database without a log is an ordinary file", async () => {
  const { repo, agent } = await afterGoodTurn({ "fixture.db": "one\0" }, "");
  repo.commit();
  await agent.turn("Regenerate", "printf two > fixture.db");
  expect(repo.json("undo").restored).toEqual(["fixture.db"]);
});

test("a rollback names an untracked database, and replaces it only with --ignored", async () => {
  const { repo } = await afterGoodTurn({ "app.db": "one\0" }, "");
  const { id } = repo.json("save");
  repo.write({ "app.db": "two\0", "app.db-journal": "hot" });
  expect(repo.json("rollback", id)).toMatchObject({
    restored: [],
    removed: [],
    skipped: [{ path: "app.db", reason: "database" }],
  });
  expect(repo.json("rollback", id, "--ignored")).toMatchObject({
    restored: ["app.db"],
    removed: ["app.db-journal"],
  });
});

test("a copy during which the database changed does not count", async () => {
  const { repo } = await afterGoodTurn({ "app.db": "one", "app.db-wal": "log" }, "");
  // The filter stands for a server that writes whenever the files are being read.
  repo.write({ ".gitattributes": "app.db filter=busy\n", "app.db": "two" });
  repo.git("config", "filter.busy.clean", "echo more >> app.db-wal; touch app.db; cat");
  expect(repo.json("save").skipped).toEqual(
    ["app.db", "app.db-wal"].map((path) => ({ path, reason: "database-changing" })),
  );
});

describe("large databases that change at every call", () => {
  const NAMES = ["a.db", "b.db"];

  async function growing() {
    const { repo, agent } = await afterGoodTurn(
      Object.fromEntries(NAMES.map((name) => [name, randomBytes(1.1 * MB)])),
    );
    await agent.prompt("Add rows");
    for (let call = 0; call < 5; call++)
      await agent.shell("for name in a b; do echo row >> $name.d$(echo b); done");
    return { repo, agent };
  }

  test("are stored once a turn", async () => {
    const { repo, agent } = await growing();
    await agent.stop();
    expect(bytesIn(backupOf(repo))).toBeLessThan(2.2 * NAMES.length * 1.1 * MB);
    expect(repo.json("show").unsaved).toMatchObject(NAMES.map((path) => ({ path, status: "modified" })));
  });

  test("are stored before an unknown program whose arguments suggest deleting", async () => {
    const { repo, agent } = await growing();
    const before = repo.files()["a.db"];
    await agent.shell('awk \'BEGIN { printf "" > ("a.d" "b") }\' reset');
    const { id } = repo.json("log").snapshots.find(({ kind }) => kind === "before-call");
    repo.json("rollback", id, "--", "a.db");
    expect(repo.files()["a.db"] === before).toBe(true);
  });

  test("are stored before a call that names one", async () => {
    const { repo, agent } = await growing();
    const before = repo.files()["a.db"];
    await agent.shell(": > a.db");
    const { id } = repo.json("log").snapshots.find(({ kind }) => kind === "before-call");
    repo.json("rollback", id, "--", "a.db");
    expect(repo.files()["a.db"] === before).toBe(true);
  });
});

test.skipIf(!hasSqlite)(
  "a database that a person made between two removals is the one that comes back",
  async () => {
    const { repo, agent } = withAgent({ ".gitignore": "app.db*\n" });
    addRows(repo, "app.db", "old");
    await agent.turn("Clean", "rm app.db*", () => addRows(repo, "app.db", "mine"), "rm app.db*");
    expect(repo.json("undo").skipped).toEqual([{ path: "app.db", reason: "database" }]);
    expect(rows(repo)).toBe("mine");
  },
);
