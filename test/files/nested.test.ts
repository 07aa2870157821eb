import { describe, expect, test } from "vitest";
import { allObjects, backupOf } from "../backup/support.js";
import { follow } from "../support/agent.js";
import { prune } from "../support/internals.js";
import { afterGoodTurn, FRONT_ENDS, passDays } from "./support.js";

async function withSubmodule(files) {
  const { repo, agent } = await afterGoodTurn();
  repo.sh(`git init -q ../lib; (cd ../lib; echo .env > .gitignore; echo 1 > f; git add .; git commit -qm lib)
    git submodule add -q ../lib lib; git commit -qm lib`);
  return { repo: repo.write(files), agent };
}

const inSubmodule = (repo) => allObjects(repo, ".git/modules/lib");

describe.each(FRONT_ENDS)("through %s", (_, undo) => {
  test("a submodule's ignored file that a call removed comes back", async () => {
    const { repo, agent } = await withSubmodule({ "lib/.env": "KEY=heron\n" });
    await agent.turn("Tidy", "rm lib/.env");
    expect(await undo(repo)).toMatchObject({ restored: ["lib/.env"], removed: [] });
    expect(repo.read("lib/.env")).toBe("KEY=heron\n");
  });
});

test("one that an edit overwrote comes back, and is in neither repository", async () => {
  const { repo, agent } = await withSubmodule({ "lib/.env": "KEY=heron\n" });
  await agent.turn("Edit", { "lib/.env": "KEY=\n", "lib/f": "2\n" });
  expect(repo.json("undo").restored).toEqual(["lib/.env", "lib/f"]);
  expect(repo.read("lib/.env")).toBe("KEY=heron\n");
  expect(allObjects(repo) + inSubmodule(repo)).not.toContain("heron");
});

test("recover brings it back with the submodule", async () => {
  const { repo, agent } = await withSubmodule({ "lib/.env": "KEY=heron\n", "lib/f": "work" });
  await agent.turn("Look", "ls");
  repo.at("..").write({ repo: null }).json("recover", "repo");
  expect([repo.read("lib/.env"), repo.read("lib/f")]).toEqual(["KEY=heron\n", "work"]);
});

test("show has the diff of a file in a submodule, and the file itself", async () => {
  const { repo, agent } = await withSubmodule({});
  await agent.turn("Edit", { "lib/f": "2\n" });
  expect(repo.json("show")).toMatchObject({
    changes: [{ path: "lib/f", status: "modified" }],
    patch: expect.stringContaining("-1\n+2\n"),
  });
  expect(repo.cli("show", "checkpoints", "lib/f").stdout).toBe("2\n");
});

test.each(["lib/keys.json", "lib"])(
  "prune --path %s reaches the submodule's timeline and its backup",
  async (path) => {
    const { repo, agent } = await withSubmodule({ "lib/keys.json": "heron" });
    await agent.turn("Remove the keys", "rm lib/keys.json; echo 2 > lib/f");
    expect(repo.json("prune", "--path", path).stripped).toBeGreaterThan(0);
    repo.sh("git -C lib gc -q --prune=now; git gc -q --prune=now");
    repo.json("prune");
    const backups = repo.sh(`ls -d '${backupOf(repo)}'/../*.git`).split("\n");
    expect(backups).toHaveLength(2);
    expect([inSubmodule(repo), ...backups.map((folder) => allObjects(repo, folder))].join()).not.toContain(
      "heron",
    );
  },
);

test("a submodule's timeline is thinned with the outer one, and what stays can be undone", async () => {
  const { repo, agent } = await withSubmodule({});
  for (const content of ["2", "3", "4"]) await agent.turn("Edit", { "lib/f": content });
  const count = () => Number(repo.git("-C", "lib", "rev-list", "--count", "refs/checkpoints"));
  expect(count()).toBe(3);
  passDays(90);
  await prune(repo.options);
  expect(count()).toBe(2);
  repo.json("undo");
  expect(repo.read("lib/f")).toBe("3");
});

describe("after a call has removed a submodule", () => {
  async function deinitialized() {
    const { repo, agent } = await withSubmodule({ "lib/.env": "KEY=heron\n", "lib/f": "mine", a: "mine" });
    await agent.turn("Tidy", "git submodule deinit -q -f lib; echo x > x");
    return { repo, agent, files: () => ["lib/.env", "lib/f", "a"].map((path) => repo.read(path)) };
  }

  test("the command that the agent is given brings its files back", async () => {
    const { repo, agent, files } = await deinitialized();
    follow(repo, agent.told.at(-1));
    expect(files()).toEqual(["KEY=heron\n", "mine", "mine"]);
  });

  test("recover brings back what undo had to leave, and undo then goes past that turn", async () => {
    const { repo, files } = await deinitialized();
    expect(repo.json("undo").skipped).toContainEqual({ path: "lib", reason: "repository-gone" });
    repo.json("recover", "lib");
    expect(files()).toEqual(["KEY=heron\n", "mine", "mine"]);
    expect(repo.json("undo", "--turn").step.prompt).toBe("Good work");
  });
});

test("log -S finds text in a submodule, and blame there names each line's turn", async () => {
  const { repo, agent } = await withSubmodule({});
  await agent.turn("Add", "echo heron >> lib/f");
  await agent.turn("Other", "echo egret >> lib/f");
  expect(repo.json("log", "-S", "heron").snapshots).toMatchObject([
    { message: expect.stringContaining("echo heron") },
  ]);
  expect(
    repo
      .at("lib")
      .json("blame", "f")
      .lines.map(({ author, prompt }) => prompt ?? author),
  ).toEqual(["commit", "Add", "Other"]);
});
