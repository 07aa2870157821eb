import { expect, test } from "vitest";
import { makeRepo } from "../../support/sandbox.js";
import { entries, GOAL, projectFor, turn } from "./support.js";

const shell = "echo changed > work.txt";

test.each(["claude", "opencode", "pi", "qwen", "droid", "cline"] as const)(
  "after init --global, %s is covered in a subfolder",
  (agent) => {
    const repo = makeRepo({ "sub/work.txt": "committed\n" });
    repo.json("init", "--global", "--agent", agent);
    repo.json("save", "--goal", GOAL);
    const { requests } = turn(repo.at("sub"), agent, [
      { shell },
      { mcp: "save", input: { message: "by-mcp" } },
    ]);
    expect(requests[0]).toContain(GOAL);
    expect(entries(repo)).toContainEqual(expect.objectContaining({ agent, command: shell }));
    expect(entries(repo)).toContainEqual(expect.objectContaining({ agent, message: "by-mcp" }));
    repo.json("undo", "--turn");
    expect(repo.read("sub/work.txt")).toBe("committed\n");
  },
);

test("Claude Code with global and project hooks gets the notes once", () => {
  const repo = projectFor("claude");
  repo.json("init", "--global", "--agent", "claude");
  expect(turn(repo, "claude", [{ shell }]).requests[0].split("saved session notes, from")).toHaveLength(2);
});

test("Claude Code's hooks survive its git clean", () => {
  const repo = projectFor("claude");
  turn(repo, "claude", [{ shell: "git clean -fdx" }]);
  expect(repo.read(".claude/settings.local.json")).toContain("checkpoint hook claude");
});
