import { expect, test } from "vitest";
import { backupsOf, folderOfRepositories } from "../../places/support.js";
import { runAgent } from "../../support/real-agent/index.js";
import { makeRepo } from "../../support/sandbox.js";
import { projectFor, turn } from "./support.js";

test.each(["claude", "codex", "gemini", "copilot", "opencode"] as const)(
  "%s is covered in a folder of repositories",
  (agent) => {
    const { folder } = folderOfRepositories();
    folder.json("init", "--global", "--agent", agent);
    const before = folder.files();
    turn(folder, agent, [
      { create: "api/new", content: "new\n" },
      { shell: "git -C web clean -fd; rm todo.md" },
    ]);
    expect(folder.json("undo")).toMatchObject({ restored: ["todo.md", "web/draft"], removed: ["api/new"] });
    expect(folder.files()).toEqual(before);
  },
);

test("after EnterWorktree, Claude Code's MCP rollback leaves the main checkout alone", () => {
  const repo = projectFor("claude").write({ "work.txt": "work in main\n" });
  const { requests } = turn(repo, "claude", [
    { tool: "EnterWorktree", input: { name: "try" } },
    { shell: "echo attempt > work.txt" },
    { mcp: "rollback", input: { point: "HEAD", paths: ["work.txt"] } },
    { mcp: "log", input: {} },
  ]);
  const linked = repo.at(".claude/worktrees/try");
  expect([repo.read("work.txt"), linked.read("work.txt")]).toEqual(["work in main\n", "committed\n"]);
  const places = [...requests.at(-1)!.matchAll(/place\\":\\"(.*?)\\"/g)].map(([, place]) => place);
  expect(places).toEqual([linked.dir, linked.dir]);
});

test("Codex's MCP server finds the backup under XDG_STATE_HOME", () => {
  const base = makeRepo({ ".gitignore": ".env\n" }).write({ ".env": "KEY=1\n" });
  const repo = base.at(".", { XDG_STATE_HOME: base.path("../state") });
  repo.json("init", "--agent", "codex");
  turn(repo, "codex", [{ shell: "rm .env" }]);
  const args = ['--config=mcp_servers.checkpoint.tools.undo.approval_mode="approve"', "resume", "--last"];
  const { output } = runAgent(repo, "codex", {
    prompt: "Undo that",
    steps: [{ mcp: "undo", input: {} }],
    args,
  });
  expect(repo.has(".env"), output).toBe(true);
  expect([repo.read(".env"), backupsOf(repo).length]).toEqual(["KEY=1\n", 1]);
});
