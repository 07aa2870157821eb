// A person and git at work beside a real agent.
import { describe, expect, test } from "vitest";
import { runAgent } from "../../support/real-agent/index.js";
import { projectFor, turn } from "./support.js";

const EDIT = { create: "new.txt", content: "new\n" };

/** A program outside the agent that writes `notes.md` once `condition` holds. */
function writeNotesWhen(repo, condition) {
  repo.sh(
    `(for i in $(seq 600); do ${condition} && break; sleep 0.1; done; echo mine > notes.md) >/dev/null 2>&1 &`,
  );
}

describe.each(["claude", "codex"] as const)("%s", (agent) => {
  test("a file that a person writes during a slow command stays", () => {
    const repo = projectFor(agent);
    writeNotesWhen(repo, "grep -qs slow.sh .git/checkpoint/calls.json");
    repo.write({ "slow.sh": "sleep 3\n" });
    turn(repo, agent, [EDIT, { shell: "sh slow.sh" }]);
    expect(repo.json("undo")).toMatchObject({
      removed: ["new.txt"],
      skipped: [{ path: "notes.md", reason: "uncertain" }],
    });
  });

  test("a file that a person writes after a denied call stays", () => {
    const repo = projectFor(agent);
    const file = agent === "claude" ? ".claude/settings.local.json" : ".codex/hooks.json";
    const settings = JSON.parse(repo.read(file));
    const deny = "grep -q 'rm work' || exit 0; sleep 1; echo mine > notes.md; echo Not that >&2; exit 2";
    settings.hooks.PreToolUse.push({ matcher: "Bash", hooks: [{ type: "command", command: deny }] });
    repo.write({ [file]: JSON.stringify(settings) });
    expect(runAgent(repo, agent, { prompt: "Tidy up", steps: [EDIT, { shell: "rm work.txt" }] }).status).toBe(
      0,
    );
    expect(repo.has("work.txt")).toBe(true);
    expect(repo.json("undo")).toMatchObject({
      removed: ["new.txt"],
      skipped: [{ path: "notes.md", call: "rm work.txt" }],
    });
  });

  test("a turn that branches and commits loses its edits, and with --head its branch", () => {
    const repo = projectFor(agent);
    const commit = "git add new.txt && git -c user.name=A -c user.email=a@example.com commit -m Work";
    turn(repo, agent, [{ shell: "git switch -c feat" }, EDIT, { shell: commit }]);
    expect(repo.json("undo").removed).toEqual(["new.txt"]);
    expect(repo.git("log", "-1", "--format=%s")).toBe("Work");
    repo.json("undo", "--head", "--index");
    expect([repo.git("branch"), repo.git("status", "--short", "--", "*.txt")]).toEqual(["* main", ""]);
  });
});
