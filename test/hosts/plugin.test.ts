import { expect, test } from "vitest";
import { HOSTS } from "../support/internals.js";
import { makeRepo } from "../support/sandbox.js";

test("OpenCode's plugin throws nothing, with bad input or without git", () => {
  const repo = makeRepo({ a: "1" });
  repo.json("init", "--agent", "opencode");
  repo.write({
    "plugin.mjs": repo.read(HOSTS.opencode.hooks.file),
    "host.mjs": `import { GitCheckpoint } from "./plugin.mjs";
      for (const callback of Object.values(await GitCheckpoint({ directory: "." }))) {
        await callback();
        await callback({ sessionID: "s", tool: "bash" }, { parts: [], system: [] });
      }`,
  });
  expect(repo.exec(process.execPath, ["host.mjs"], { env: { PATH: "" } })).toMatchObject({
    status: 0,
    stderr: "",
  });
});

test("VS Code's payload gives the conversation and the edited file", () => {
  const payload = { sessionId: "s", tool_name: "create_file", tool_input: { filePath: "/p/a" } };
  for (const host of [HOSTS.claude, HOSTS.copilot])
    expect(host.read(payload, "PreToolUse")).toMatchObject({
      conversation: "s",
      call: { effect: "edit", paths: ["/p/a"] },
    });
});

test("Cline makes no call before its files are saved, and the next try goes through", () => {
  const repo = makeRepo({ a: "1\n" });
  repo.json("init", "--agent", "cline");
  const script = "../home/.local/state/git-checkpoint/hook";
  repo.write({
    [script]: `[ "$3" != beforeCall ] || until [ -e ../go ]; do sleep 0.1; done\n${repo.read(script)}`,
    "../plugin.mjs": repo.read(HOSTS.cline.hooks.file),
    "../cline.mjs": `import { rmSync, writeFileSync } from "node:fs";
      import plugin from "./plugin.mjs";
      const content = [{ type: "text", text: '<user_input mode="act">Tidy up</user_input>' }];
      const snapshot = { messages: [{ role: "user", content }] };
      const call = (toolCallId) => ({ snapshot, toolCall: { toolName: "run_commands", toolCallId }, input: { commands: ["cd /", "rm draft"] } });
      plugin.setup({}, { session: { sessionId: "s" }, cwd: process.cwd() });
      await plugin.hooks.beforeRun({ snapshot });
      const first = await plugin.hooks.beforeTool(call(0));
      writeFileSync("draft", "mine");
      writeFileSync("../go", "");
      let id = 1;
      while (await plugin.hooks.beforeTool(call(id))) id++;
      rmSync("draft");
      await plugin.hooks.afterTool({ ...call(id), result: { output: [{ success: true }] } });
      await plugin.hooks.afterRun({ snapshot, result: { status: "completed", outputText: "Done." } });
      console.log(JSON.stringify(first));`,
  });
  expect(JSON.parse(repo.exec(process.execPath, ["../cline.mjs"]).stdout)).toMatchObject({ skip: true });
  expect(repo.json("show")).toMatchObject({ prompt: "Tidy up", calls: [{ tool: "run_commands" }] });
  repo.json("undo");
  expect(repo.read("draft")).toBe("mine");
});

test("Qwen Code's prompt event after a call begins no turn", () => {
  const read = (fields) => HOSTS.qwen.read({ session_id: "s", ...fields }, "UserPromptSubmit");
  expect(read({ prompt: "" }).isIdle).toBe(true);
  expect(read({ prompt: "From the history" })).toMatchObject({ isIdle: false, prompt: "From the history" });
  expect(read({ prompt: "With @a expanded", submitted_prompt: "With @a" }).prompt).toBe("With @a");
});

test("uninstall removes the settings that it made for Qwen Code, although Qwen has added its version", () => {
  const repo = makeRepo({ a: "1\n" });
  repo.json("init", "--agent", "qwen");
  const { file } = HOSTS.qwen.hooks;
  repo
    .write({ [file]: JSON.stringify({ ...JSON.parse(repo.read(file)), $version: 4 }, null, 2) })
    .json("uninstall");
  expect(repo.git("status", "-s")).toBe("");
});
