import { expect, test } from "vitest";
import { redo, rollback, save, undo } from "../../src/index.js";
import { withRecorder, withRepo } from "../support/internals.js";
import { makeRepo } from "../support/sandbox.js";

const snapshot = (repo, label) =>
  withRepo(repo.options, (opened) =>
    withRecorder(opened, async (recorder) => recorder.publish(await recorder.capture(), label)),
  );

async function turn(repo, conversation, ...edits) {
  const { id } = await snapshot(repo, { kind: "prompt", conversation });
  for (const edit of edits) await save(repo.write(edit).options);
  await snapshot(repo, { kind: "turn", conversation, turn: id });
}

async function valuesAfter(repo, ...steps) {
  const values = [];
  for (const step of steps) values.push((await step(repo.options)) && repo.read("a"));
  return values;
}

test("with no snapshot, or no different one, there is nothing to undo", async () => {
  const repo = makeRepo({ a: "1" });
  await expect(undo(repo.options)).rejects.toMatchObject({ code: "nothing-to-undo" });
  await save(repo.options);
  await expect(undo(repo.options)).rejects.toMatchObject({ code: "nothing-to-undo" });
});

test("a whole turn is one step, and so is an edit between turns; empty turns are passed over", async () => {
  const repo = makeRepo({ a: "start" });
  await turn(repo, "c", { a: "mid" }, { a: "one" });
  await save(repo.write({ a: "by hand" }).options);
  await turn(repo, "c", { a: "mid" }, { a: "two" });
  await turn(repo, "c");
  await turn(repo, "c", { a: "tried" }, { a: "two" });
  expect(await valuesAfter(repo, undo, undo, undo, redo, redo, redo)).toEqual([
    "by hand",
    "one",
    "start",
    "one",
    "by hand",
    "two",
  ]);
});

test("an interrupted turn is undone from its prompt", async () => {
  const repo = makeRepo({ a: "start" });
  await snapshot(repo, { kind: "prompt", conversation: "c" });
  await save(repo.write({ a: "mid" }).options);
  await snapshot(repo.write({ a: "cut off" }), { kind: "prompt", conversation: "c" });
  expect(await valuesAfter(repo, undo)).toEqual(["start"]);
});

test("identical and notes-only snapshots change neither undo nor redo, and notes stay", async () => {
  const repo = makeRepo({ a: "1" });
  await save(repo.options);
  await save(repo.write({ a: "2" }).options);
  const noise = async (options) =>
    save({ ...options, ...repo.write({ ".ai_state/n": `${Math.random()}` }).options, message: "noise" });
  repo.write({ a: "3" });
  expect(await valuesAfter(repo, noise, undo, noise, undo, noise, redo, noise, redo)).toEqual([
    "3",
    "2",
    "2",
    "1",
    "1",
    "2",
    "2",
    "3",
  ]);
  const notes = repo.read(".ai_state/n");
  await undo(repo.options);
  expect(repo.read(".ai_state/n")).toBe(notes);
});

test("a new change clears redo, and is itself undone first", async () => {
  const repo = makeRepo({ a: "1" });
  await save(repo.options);
  await save(repo.write({ a: "2" }).options);
  await undo(repo.write({ a: "3" }).options);
  await expect(redo(repo.write({ a: "4" }).options)).rejects.toMatchObject({ code: "nothing-to-redo" });
  expect(await valuesAfter(repo, undo, undo)).toEqual(["2", "1"]);
});

test("a rollback is one step", async () => {
  const repo = makeRepo({ a: "1" });
  const { id } = await save(repo.options);
  await save(repo.write({ a: "2" }).options);
  await rollback(id, repo.write({ a: "3" }).options);
  expect(await valuesAfter(repo, undo, undo, redo, redo)).toEqual(["3", "2", "3", "1"]);
});

test("a commit is no step and no obstacle", async () => {
  const repo = makeRepo({ a: "1" });
  await save(repo.options);
  repo.commit({ a: "2" });
  await save(repo.options);
  expect(await valuesAfter(repo, undo)).toEqual(["1"]);
});

test.each([
  ["a branch switch", "git switch -qc other; echo 2 > a; git commit -qam other"],
  ["a pull", "git clone -q . ../up; (cd ../up; echo 2 > a; git commit -qam up); git pull -q ../up main"],
])("it crosses %s only with --force", async (what, script) => {
  const repo = makeRepo({ a: "1" });
  await save(repo.options);
  repo.sh(script);
  await expect(undo(repo.options)).rejects.toMatchObject({
    code: "would-cross",
    message: expect.stringContaining(what),
  });
  await undo({ ...repo.options, force: true });
  expect(repo.read("a")).toBe("1");
});

test("it crosses another conversation's turn only with --force", async () => {
  const repo = makeRepo({ a: "start" });
  await turn(repo, "theirs", { b: "their work" });
  await expect(undo({ ...repo.options, conversation: "mine" })).rejects.toMatchObject({
    code: "would-cross",
  });
  const { id } = await snapshot(repo, { kind: "prompt", conversation: "mine" });
  await turn(repo, "theirs", { b: "more of it" });
  await snapshot(repo.write({ a: "mine" }), { kind: "turn", conversation: "mine", turn: id });
  expect((await undo(repo.options)).skipped).toMatchObject([{ path: "b", reason: "uncertain" }]);
  expect([repo.read("a"), repo.read("b")]).toEqual(["start", "more of it"]);
  await undo({ ...repo.options, force: true });
  expect(repo.read("b")).toBe("their work");
});

test("an undo that can change nothing does not use up its step", async () => {
  const repo = makeRepo({ a: "small" });
  repo.git("config", "checkpoint.maxFileSize", "1k");
  await save(repo.options);
  await expect(undo(repo.write({ a: "x".repeat(2000) }).options)).rejects.toMatchObject({
    code: "left-alone",
  });
  await undo({ ...repo.options, force: true });
  expect(repo.read("a")).toBe("small");
});

/** Undo refuses and names the path, --force changes no file, and only the next undo takes back the step before. */
async function expectUndoToStopAt(repo, named) {
  const before = repo.files();
  await expect(undo(repo.options)).rejects.toMatchObject({
    code: "left-alone",
    message: expect.stringMatching(named),
  });
  await undo({ ...repo.options, force: true });
  expect(repo.files()).toEqual(before);
  expect(await valuesAfter(repo, undo)).toEqual(["first"]);
}

test("undo stops at a folder of ignored files that replaced a file", async () => {
  const repo = makeRepo({ ".gitignore": "*.o\n", a: "first", out: "file" });
  await save(repo.options);
  await save(repo.write({ a: "second" }).options);
  repo.write({ out: null, "out/a.o": "built" });
  await expect(undo(repo.options)).rejects.toMatchObject({
    code: "conflict",
    message: expect.stringMatching(/: out$/),
  });
  await undo({ ...repo.options, force: true });
  expect(repo.read("a")).toBe("second");
  expect(repo.read("out")).toBe("file");
});

async function afterTwoSaves(script) {
  const repo = makeRepo({ a: "first" }).write({ "../elsewhere/file": "only copy", "app/b": "1" });
  await save(repo.options);
  await save(repo.write({ a: "second" }).options);
  repo.sh(script);
  return repo;
}

test("a folder that was moved in from outside is a step, whatever its age, and redo brings it back", async () => {
  const repo = await afterTwoSaves("touch -d 2020-01-01 ../elsewhere/file; mv ../elsewhere vendor");
  expect(await undo(repo.options)).toMatchObject({ restored: [], removed: ["vendor/file"] });
  await redo(repo.options);
  expect([repo.read("vendor/file"), repo.read("a")]).toEqual(["only copy", "second"]);
});

test("an edit in what has become a repository is taken back, and the repository is named", async () => {
  const repo = await afterTwoSaves("git init -q app; echo 2 > app/b");
  expect(await undo(repo.options)).toMatchObject({
    restored: ["app/b"],
    skipped: [{ path: "app", reason: "nested-repository" }],
  });
  expect([repo.read("app/b"), repo.read("a"), repo.has("app/.git")]).toEqual(["1", "second", true]);
});

const BIG = "head -c 2000 /dev/zero > big";

async function twoStepsAfter(script) {
  const repo = makeRepo({ a: "first" });
  repo.sh(`git config checkpoint.maxFileSize 1k; ${script}`);
  await save(repo.options);
  await save(repo.write({ a: "second" }).options);
  return repo;
}

test.each([
  ["created an oversized file", "", BIG, /big \(over the size/],
  ["created a repository", "", "git init -q app", /app \(a nested/],
  ["deleted an oversized file", BIG, "rm big", /big \(over the size/],
  ["emptied an oversized file", BIG, ": > big", /big \(over the size/],
])("undo stops at a step that only %s", async (_, setUp, script, named) => {
  const repo = await twoStepsAfter(setUp);
  repo.sh(script);
  await expectUndoToStopAt(repo, named);
});

test("an oversized file stops undo only at the step that made it, and ignoring it is no step", async () => {
  const repo = await twoStepsAfter("");
  await turn(repo, "c", { a: "tried" }, { a: "second" });
  await turn(repo, "c", { a: "third", big: "x".repeat(2000) });
  expect(await valuesAfter(repo, undo, undo)).toEqual(["second", "first"]);

  const ignoring = await twoStepsAfter(BIG);
  expect(await valuesAfter(ignoring.write({ ".git/info/exclude": "big" }), undo)).toEqual(["first"]);
});
