import { describe, expect, test } from "vitest";
import { byHand, follow, withAgent } from "../support/agent.js";

const MAKE =
  "git init -q ../lib && cd ../lib && echo 1 > f && echo 1 > g && git add . && git commit -qm lib && cd - >/dev/null";

describe.each([
  [
    "a submodule",
    `${MAKE}; git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm lib`,
  ],
  ["a nested repository", `${MAKE}; git clone -q ../lib lib`],
])("%s", (_, script) => {
  function withLib() {
    const made = withAgent();
    made.repo.sh(script);
    return made;
  }

  test("work that a turn wiped there comes back, and redo wipes it again", async () => {
    const { repo, agent } = withLib();
    repo.write({ "lib/f": "work" });
    await agent.turn("Tidy", "git -C lib checkout -- .");
    expect(repo.json("undo").restored).toEqual(["lib/f"]);
    expect(repo.read("lib/f")).toBe("work");
    repo.json("redo");
    expect(repo.read("lib/f")).toBe("1\n");
  });

  test("the notice of that loss has a command that works", async () => {
    const { repo, agent } = withLib();
    repo.write({ "lib/f": "work" });
    await agent.turn("Tidy", "git -C lib checkout -- .");
    follow(repo, agent.told[0]);
    expect(repo.read("lib/f")).toBe("work");
  });

  test("undo of an edit there keeps a person's", async () => {
    const { repo, agent } = withLib();
    await agent.turn("Edit", { "lib/f": "agent" }, () => byHand(repo, { "lib/g": "mine" }));
    repo.json("undo");
    expect([repo.read("lib/f"), repo.read("lib/g")]).toEqual(["1\n", "mine"]);
  });

  test("rollback goes into it only with --recurse-submodules", () => {
    const { repo } = withLib();
    const { id } = repo.json("save");
    repo.write({ "lib/f": "later" });
    expect(repo.cli("rollback", id).stderr).toContain("--recurse-submodules");
    expect(repo.read("lib/f")).toBe("later");
    repo.json("rollback", id, "--recurse-submodules");
    expect(repo.read("lib/f")).toBe("1\n");
    repo.json("undo");
    expect(repo.read("lib/f")).toBe("later");
  });

  test("status names the file that has changed", () => {
    const { repo } = withLib();
    repo.json("save");
    expect(repo.write({ "lib/f": "work" }).json("status").changes).toEqual([
      { path: "lib/f", status: "modified" },
    ]);
  });

  test("its index, HEAD and branches stay as they are", async () => {
    const { repo, agent } = withLib();
    const state = () =>
      repo.sh(
        'cd lib; cksum "$(git rev-parse --git-path index)"; git for-each-ref refs/heads; git rev-parse HEAD',
      );
    const before = state();
    await agent.turn("Edit", { "lib/f": "agent" });
    repo.json("undo");
    expect(state()).toBe(before);
  });
});

test("a nested repository's own filter is never run", () => {
  const { repo } = withAgent();
  repo.sh(
    `${MAKE}; git clone -q ../lib lib; cd lib; echo '* filter=x' > .gitattributes; echo 2 > f; git config filter.x.clean 'touch ../ran; cat'`,
  );
  expect(repo.cli("save").stderr).toContain("not saved: lib");
  expect(repo.has("ran")).toBe(false);
});

test("work in a submodule that a turn removed comes back once the submodule is checked out again", async () => {
  const { repo, agent } = withAgent();
  repo.sh(`${MAKE}; git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm lib`);
  await agent.turn("Good work", { good: "good" });
  repo.write({ "lib/f": "work" });
  await agent.turn("Remove", "git submodule deinit -f lib");
  expect(agent.told).toEqual([expect.stringContaining("lib")]);
  expect(repo.failure("undo").message).toContain("git submodule update --init");
  repo.git("submodule", "update", "-q", "--init");
  expect(repo.json("undo").restored).toEqual(["lib/f"]);
  expect([repo.read("lib/f"), repo.has("good")]).toEqual(["work", true]);
});
