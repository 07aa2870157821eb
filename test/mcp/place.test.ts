import { expect, test } from "vitest";
import { rollback } from "../../src/index.js";
import { Agent, hookedRepo } from "../support/agent.js";
import { connect } from "../support/mcp.js";
import { makeRepo, until } from "../support/sandbox.js";

const TOOL = "mcp__checkpoint__rollback";

async function inNewWorktree() {
  const main = hookedRepo({ a: "committed" }).write({ a: "work in main" });
  const agent = new Agent(main);
  const linked = main.at("../linked");
  await agent.prompt();
  const close = await agent.open("EnterWorktree", {});
  main.git("worktree", "add", "-q", linked.dir);
  await close();
  agent.repo = linked;
  await agent.edit("a", "work in the worktree");
  return { main, linked, agent };
}

test("a tool acts in the worktree that the agent has entered, and names it", async () => {
  const { main, linked, agent } = await inNewWorktree();
  const { call } = await connect(main.at(".", { CLAUDE_CODE_SESSION_ID: "A" }));
  expect((await call("status")).place).toBe(linked.dir);
  await agent.open(TOOL, {});
  expect(await call("rollback", { point: "HEAD" })).toMatchObject({ place: linked.dir, restored: ["a"] });
  expect([main.read("a"), linked.read("a")]).toEqual(["work in main", "committed"]);

  agent.repo = main;
  await agent.shell("echo back > b");
  expect((await call("status")).place).toBe(main.dir);
});

test("with callers in two worktrees, the call's id decides, and without one it is refused", async () => {
  const { main, linked, agent } = await inNewWorktree();
  await agent.open(TOOL, {}, { tool_use_id: "mine" });
  await new Agent(main, "B").open(TOOL, {});
  const { call, client } = await connect(main);
  expect((await call("rollback", { point: "HEAD" })).error.hint).toContain("cwd");
  const _meta = { "claudecode/toolUseId": "mine" };
  const { structuredContent } = await client.callTool({
    name: "rollback",
    arguments: { point: "HEAD" },
    _meta,
  });
  expect([structuredContent.place, main.read("a")]).toEqual([linked.dir, "work in main"]);
});

test("a cancelled rollback stops before its first write", async () => {
  const repo = makeRepo({ a: "committed" }).write({ a: "work" });
  await expect(
    rollback("HEAD", { ...repo.options, cancellation: AbortSignal.abort() }),
  ).rejects.toMatchObject({
    code: "cancelled",
  });

  const server = repo.start("mcp");
  const send = (message) => server.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const clientInfo = { name: "test", version: "1" };
  send({
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo },
  });
  await until(() => server.output.stdout);
  send({ id: 2, method: "tools/call", params: { name: "rollback", arguments: { point: "HEAD" } } });
  send({ method: "notifications/cancelled", params: { requestId: 2 } });
  send({ id: 3, method: "tools/call", params: { name: "save", arguments: {} } });
  await until(() => server.output.stdout.includes('"id":3'));
  server.child.stdin.end();
  await server.done;
  expect(repo.read("a")).toBe("work");
});

test("one limit holds for a whole result", async () => {
  const repo = makeRepo({ a: `${"a line of some length ".repeat(5)}\n`.repeat(400) });
  const { content, structuredContent } = await (await connect(repo)).raw("blame", { path: "a" });
  expect(Buffer.byteLength(content.map(({ text }) => text).join(""))).toBeLessThanOrEqual(40_000);
  expect(structuredContent.lines.length).toBeGreaterThan(100);
  expect(structuredContent.warnings).toEqual([expect.stringContaining("lines was cut short")]);
});
