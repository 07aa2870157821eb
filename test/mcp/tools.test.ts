import { expect, test } from "vitest";
import { threeHunks } from "../review/support.js";
import { connect } from "../support/mcp.js";
import { makeRepo } from "../support/sandbox.js";

test("the tools have schemas and honest annotations", async () => {
  const { tools } = await (await connect(makeRepo())).client.listTools();
  const names = (hint) => tools.filter(({ annotations }) => annotations[hint]).map(({ name }) => name);
  expect(names("readOnlyHint")).toEqual([
    "status",
    "restore",
    "log",
    "show",
    "diff",
    "blame",
    "why",
    "gate_list",
    "gate_show",
  ]);
  expect(names("destructiveHint")).toEqual(["rollback", "undo", "redo", "revert", "pick"]);
  expect(names("openWorldHint")).toEqual([]);
  expect(tools.find(({ name }) => name === "save").inputSchema.properties.did.description).toContain(
    "What was done",
  );
});

test("an agent saves, reads, reviews and rolls back", async () => {
  const repo = makeRepo({ a: "1\n" });
  const { call } = await connect(repo);
  const { id, session } = await call("save", { goal: "The goal", next: ["The step"] });
  repo.write({ a: "2\n" });
  expect(await call("status")).toMatchObject({ session, goal: "The goal", changes: [{ path: "a" }] });
  expect((await call("restore")).text).toBe(repo.json("restore").text);
  expect((await call("log", { count: 1 })).snapshots).toMatchObject([{ id }]);
  expect((await call("diff")).patch).toContain("-1\n+2");
  expect((await call("show", { point: id, path: "a" })).content).toBe("1\n");
  expect((await call("review")).artifacts).toHaveLength(1);
  expect((await call("review", { result: { goalCompletion: "Unclear" } })).updated[0]).toMatch(/REVIEW.md$/);
  expect((await call("rollback", { point: id, only: "code" })).restored).toEqual(["a"]);
  expect(repo.read("a")).toBe("1\n");
});

test("a failure or a wrong argument is an error result, and the server goes on", async () => {
  const { raw, call } = await connect(makeRepo({ a: "1" }));
  expect(await raw("show", { point: "nonsense" })).toMatchObject({
    isError: true,
    structuredContent: { error: { code: "unknown-point" } },
  });
  expect((await raw("save", { decisions: "typo" })).isError).toBe(true);
  expect((await call("save")).created).toBe(true);
});

test("a long text is cut by its bytes, between characters", async () => {
  const { call } = await connect(makeRepo({ long: "状".repeat(20_000) }));
  expect(await call("show", { point: "HEAD", path: "long" })).toMatchObject({
    content: expect.stringMatching(/^状{12000,13333}$/),
    warnings: [expect.stringContaining("content was cut short")],
  });
});

test.each([["log"], ["status"], ["show", { point: "missing" }]])(
  "the JSON of %s also comes as text",
  async (name, input = {}) => {
    const { content, structuredContent } = await (await connect(makeRepo({ a: "1" }))).raw(name, input);
    expect(JSON.parse(content.at(-1).text)).toEqual(structuredContent);
  },
);

test("a rollback with an empty list of paths is refused, not widened", async () => {
  const repo = makeRepo({ a: "saved" });
  const { id } = repo.json("save");
  repo.write({ a: "now" });
  const result = await (await connect(repo)).call("rollback", { point: id, paths: [] });
  expect(result.error.code).toBe("usage");
  expect(repo.read("a")).toBe("now");
});

test("an agent asks who wrote a line, and which snapshot added a text", async () => {
  const repo = makeRepo({ a: "1\n" });
  const { id } = repo.write({ a: "1\nneedle\n" }).json("save");
  repo.write({ b: "1\n" }).json("save");
  const { call } = await connect(repo);
  expect((await call("blame", { path: "a", lines: "2,2" })).lines).toMatchObject([{ id, text: "needle" }]);
  expect((await call("log", { pickaxe: "needle", since: "1 hour ago" })).snapshots).toMatchObject([{ id }]);
});

test("an agent drops a hunk, picks it again, and asks why a line is there", async () => {
  const { repo, id, hunks } = await threeHunks();
  const { call, raw } = await connect(repo);
  expect((await call("undo", { hunks: [hunks[0].id] })).restored).toEqual(["a"]);
  expect(repo.read("a")).not.toContain("first");
  expect((await call("pick", { points: [id] })).restored).toEqual(["a"]);
  expect(await call("why", { place: "a:2" })).toMatchObject({ agent: "claude", prompt: "Edit" });
  // Only the user sends prompts anywhere.
  expect(
    (await raw("handoff", { source: "s", target: "t", turns: true })).structuredContent.error.message,
  ).toContain("turns");
});
