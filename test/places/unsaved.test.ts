import { expect, test } from "vitest";
import { Agent } from "../support/agent.js";
import { makeRepo, until } from "../support/sandbox.js";
import { backupsOf } from "./support.js";

const about = (texts, pattern) => texts.filter((text) => pattern.test(text ?? ""));

function hooked() {
  const repo = makeRepo({ a: "1", ".gitignore": ".env\n" }).write({ ".env": "KEY=1" });
  repo.json("init", "--agent", "claude");
  return repo;
}

test("a suspended command that holds the lock costs one wait and one message", async () => {
  const repo = hooked();
  repo.write({
    b: "1",
    "../bin/git": {
      content: `#!/bin/sh\n[ -d .git/checkpoint/lock ] && [ -n "$STOP" ] && { : > ../stopped; sleep 60; }\nexec '${repo.sh("command -v git")}' "$@"\n`,
      mode: 0o755,
    },
  });
  const holder = repo.at(".", { STOP: "1" }).start("save");
  await until(() => repo.has("../stopped"));
  const send = (event, id, where = repo) => {
    const payload = {
      session_id: "s",
      cwd: repo.dir,
      tool_name: "Bash",
      tool_input: { command: "./work" },
      tool_use_id: id,
    };
    return where.exec(process.execPath, [repo.binary, "hook", "claude", event], {
      input: JSON.stringify(payload),
    }).stdout;
  };
  const first = JSON.parse(send("PreToolUse", "1", repo.withFastClock()));
  expect([first.systemMessage, first.hookSpecificOutput.additionalContext]).toEqual(
    Array(2).fill(expect.stringContaining("without a snapshot")),
  );
  // A hook that waited would take the lock once its owner is gone. These have answered before that.
  repo.write({
    "../no-wait.cjs":
      "const wait = setTimeout; globalThis.setTimeout = (job, ms, ...rest) => (ms < 1000 && ++globalThis.waits > 3 && process.exit(3), wait(job, ms, ...rest)); globalThis.waits = 0;",
  });
  const impatient = repo.at(".", { NODE_OPTIONS: `--require "${repo.path("../no-wait.cjs")}"` });
  expect(
    [send("PostToolUse", "1", impatient), send("PreToolUse", "2", impatient)].map((text) => text.trim()),
  ).toEqual(["{}", "{}"]);
  await holder.kill();
  repo.write({ a: "2" });
  send("PreToolUse", "3");
  expect(repo.git("show", "refs/checkpoints:a")).toBe("2");
});

test("a backup that cannot be written is told to both, once", async () => {
  const repo = hooked();
  const [{ path }] = backupsOf(repo);
  repo.sh(`rm -r '${path}/objects'; : > '${path}/objects'`);
  const agent = new Agent(repo);
  await agent.turn("Work", "echo 2 > a", "echo 3 > .env", "echo 4 > a");
  for (const texts of [agent.told, agent.shown]) expect(about(texts, /backup/)).toHaveLength(1);
  expect(repo.git("show", "refs/checkpoints:a")).toBe("4");
});
