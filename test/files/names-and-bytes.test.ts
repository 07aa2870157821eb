import { describe, expect, test } from "vitest";
import { withAgent } from "../support/agent.js";
import { startUi } from "../ui/support.js";

test.each(["constructor", "__proto__"])(
  "the call that wrote a file named %s can be reverted",
  async (name) => {
    const { repo, agent } = withAgent();
    await agent.turn("Add", `echo 1 > ${name}`, () => agent.edit(name, "2\n"));
    const [edit, shell] = repo.json("log", "--", name).snapshots;
    expect(repo.json("revert", edit.id).restored).toEqual([name]);
    expect(repo.json("revert", shell.id).removed).toEqual([name]);
  },
);

describe.each([
  ["true", "one\r\ntwo\r\n", "one\ntwo\n"],
  ["true", "one\ntwo\n", "one\r\ntwo\r\n"],
  ["input", "one\ntwo\n", "one\r\ntwo\r\n"],
])("with core.autocrlf=%s, a change from %j to %j", (setting, before, after) => {
  test.each(["an edit", "a shell command"])("by %s is shown, and reverted", async (tool) => {
    const { repo, agent } = withAgent();
    repo.git("config", "core.autocrlf", setting);
    // A file that is older than the index is one that no scan reads.
    repo.write({ text: before, "../converted": after }).sh("touch -d 2020-01-01 text");
    repo.commit();
    await agent.turn("Convert", tool === "an edit" ? { text: after } : "cp ../converted text");
    const { id, changes, patch } = repo.json("show");
    expect(changes).toEqual([{ path: "text", status: "modified" }]);
    expect(patch).toContain(`+${after.split("\n")[0]}\n`);
    expect(repo.cli("log").stdout).not.toContain("outside");
    repo.json("revert", id);
    expect(repo.read("text")).toBe(before);
  });
});

test("the page shows both versions of a change to line endings", async () => {
  const { repo, agent } = withAgent();
  repo.git("config", "core.autocrlf", "true");
  repo.commit({ text: "one\r\n" });
  await agent.turn("Convert", { text: "one\n" });
  const { result } = await (await startUi(repo)).call("turn", { point: "checkpoints" });
  expect(result.files).toMatchObject([
    { path: "text", before: { text: "one\r\n" }, after: { text: "one\n" } },
  ]);
});

test("undo names an oversized file that the turn changed", async () => {
  const { repo, agent } = withAgent();
  repo.git("config", "checkpoint.maxFileSize", "1k");
  repo.write({ big: "x".repeat(2000) });
  await agent.turn("Work", "echo more >> big; echo 2 > a");
  expect(repo.json("undo")).toMatchObject({
    restored: ["a"],
    skipped: [{ path: "big", reason: "too-large" }],
  });
});
