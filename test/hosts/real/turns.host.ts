import { describe, expect, test } from "vitest";
import { runAgent } from "../../support/real-agent/index.js";
import { AGENT_NAMES, entries, GOAL, projectFor, turn } from "./support.js";

const EDIT_AND_SHELL = [{ create: "new.txt", content: "new\n" }, { shell: "echo changed > work.txt" }];

describe.each(AGENT_NAMES)("%s", (agent) => {
  test("gets the notes, and undo takes back its edit and its command", () => {
    const repo = projectFor(agent);
    expect(turn(repo, agent, EDIT_AND_SHELL).requests[0]).toContain(GOAL);
    expect(entries(repo)).toContainEqual(
      expect.objectContaining({ agent, command: "echo changed > work.txt" }),
    );
    expect(entries(repo)).toContainEqual(
      expect.objectContaining({ kind: "turn", message: expect.stringContaining("Tidy up") }),
    );
    expect(repo.json("show").reply?.trim() ?? null).toBe(agent === "copilot" ? null : "Done.");
    expect(repo.git("log", "--format=%B", "refs/checkpoints")).not.toContain("hook_context");
    repo.json("undo");
    expect([repo.read("work.txt"), repo.has("new.txt")]).toEqual(["committed\n", false]);
  });

  test("is told of work that it wiped, and undo names the snapshot that holds it", () => {
    const repo = projectFor(agent);
    const { requests } = turn(repo, agent, [
      ...EDIT_AND_SHELL,
      { shell: "git reset --hard && git clean -fd" },
    ]);
    const notice = /.{0,400}git checkpoint rollback.{0,400}/g;
    const [before, after] = requests.slice(-2).map((request): string[] => request.match(notice) ?? []);
    expect(after.filter((text) => !before.includes(text)).join()).toMatch(
      /new\.txt.*work\.txt|work\.txt.*new\.txt/,
    );

    const { status, stdout, stderr } = repo.cli("undo");
    expect(status).toBe(1);
    expect(repo.git("status", "--porcelain", "--", "*.txt")).toBe("");
    const named = entries(repo).filter(({ id }) => (stdout + stderr).includes(String(id)));
    const contents = named.map(
      ({ commit }) => repo.exec("git", ["show", `${commit}:new.txt`, `${commit}:work.txt`]).stdout,
    );
    expect(contents).toContain("new\nchanged\n");
  });

  test("has what a failed command wrote saved and undone", () => {
    const repo = projectFor(agent);
    const shell = "echo half > work.txt; exit 3";
    turn(repo, agent, [{ shell }]);
    const { id } = entries(repo).find(({ kind }) => kind === "turn")!;
    const [call] = repo.json("show", id).calls;
    expect(call.command).toBe(shell);
    // Codex does not tell hooks the exit code.
    expect(Boolean(call.failed)).toBe(agent !== "codex");
    repo.json("undo");
    expect(repo.read("work.txt")).toBe("committed\n");
  });

  test("is credited with a save in its shell and with one through MCP", () => {
    const repo = projectFor(agent);
    // Cline has no MCP servers for one project.
    if (agent === "cline") repo.json("init", "--global", "--agent", agent);
    turn(repo, agent, [
      ...EDIT_AND_SHELL,
      { shell: "echo more > work.txt && git checkpoint save -m in-shell" },
      { mcp: "save", input: { message: "through-mcp" } },
    ]);
    const log = entries(repo);
    const { conversation, turn: id } = log.find(({ command }) => command === "echo changed > work.txt")!;
    expect([conversation, id]).toEqual([expect.any(String), expect.any(String)]);
    const saves = log.filter(({ message }) => message === "in-shell" || message === "through-mcp");
    expect(saves).toMatchObject([
      { agent, conversation },
      { agent, conversation },
    ]);
    expect(saves.map((save) => save.turn)).toEqual([id, id]);
  });

  test("has a turn that a model's error ended undone without a person's later work", () => {
    const repo = projectFor(agent);
    runAgent(repo, agent, { prompt: "Tidy up", steps: [EDIT_AND_SHELL[0], { error: 400 }] });
    repo.write({ "work.txt": "by hand\n" }).json("undo", "--turn");
    expect([repo.read("work.txt"), repo.has("new.txt")]).toEqual(["by hand\n", false]);
  });
});

test("Copilot CLI in a project that is set up for Claude Code is known for what it is", () => {
  const repo = projectFor("claude");
  expect(turn(repo, "copilot", EDIT_AND_SHELL).requests[0]).toContain(GOAL);
  expect(new Set(entries(repo).flatMap(({ agent }) => agent ?? []))).toEqual(new Set(["copilot"]));
  repo.json("undo");
  expect([repo.read("work.txt"), repo.has("new.txt")]).toEqual(["committed\n", false]);
});
