import { expect, test } from "vitest";
import { diff, log, save, show } from "../../src/index.js";
import { makeRepo, sleep } from "../support/sandbox.js";

const idAt = async (repo, point) => (await show(point, repo.options)).snapshot?.id;

/** Puts a copy of the latest snapshot on top of it, with its message changed by a sed script. */
const forge = (repo, script) =>
  repo.sh(
    `git update-ref refs/checkpoints $(git log -1 --format=%B checkpoints | sed '${script}' | git commit-tree -p checkpoints checkpoints^{tree})`,
  );

test("with no change it creates nothing, unless there is a message or a name", async () => {
  const repo = makeRepo({ a: "1" });
  const first = await save(repo.options);
  expect(first).toMatchObject({
    id: expect.stringMatching(/^[k-z]{8}$/),
    created: true,
    skipped: [],
    session: null,
  });
  expect(await save(repo.options)).toEqual({ ...first, created: false });
  for (const label of [{ message: "m" }, { name: "n" }])
    expect((await save({ ...repo.options, ...label })).created).toBe(true);
});

test("every kind of point", async () => {
  const repo = makeRepo({ a: "0" });
  const first = await save(repo.write({ a: "1" }).options);
  const between = new Date().toISOString();
  await sleep(1050);
  const second = await save({ ...repo.write({ a: "2" }).options, name: '好 "name" (1.0)' });
  for (const point of [first.id, first.id.slice(0, 6), first.commit.slice(0, 10), "checkpoints~1", between])
    expect(await idAt(repo, point)).toBe(first.id);
  for (const point of ['好 "name" (1.0)', "checkpoints", "0 minutes ago"])
    expect(await idAt(repo, point)).toBe(second.id);
  expect((await diff({ ...repo.options, from: "HEAD", to: first.id })).changes).toEqual([
    { path: "a", status: "modified" },
  ]);
  for (const point of ["nonsense", "checkpoints~9", "3 years ago", "--all", ""])
    await expect(idAt(repo, point)).rejects.toMatchObject({ code: "unknown-point" });
});

test("an ambiguous prefix lists the matches, and an exact name beats it", async () => {
  const repo = makeRepo({ a: "1" });
  await save(repo.options);
  for (const id of ["kkkkkkkl", "kkkkkkkm"]) forge(repo, `s/Id: .*/Id: ${id}/`);
  await expect(idAt(repo, "kkkkkk")).rejects.toMatchObject({
    code: "ambiguous-point",
    message: expect.stringMatching(/kkkkkkkm.*kkkkkkkl/),
  });
  const named = await save({ ...repo.options, name: "kkkkkk" });
  expect(await idAt(repo, "kkkkkk")).toBe(named.id);
});

test("a message can never pass for a trailer", async () => {
  const repo = makeRepo({ a: "1" });
  const message =
    "Checkpoint-Name: fake\n\nCheckpoint-Id: kkkkkkkk\nCheckpoint-Format: 9\n---\n  indented\n# ------------------------ >8 ------------------------";
  const { id } = await save({ ...repo.options, message });
  expect((await log(repo.options)).snapshots).toMatchObject([{ id, message, name: null }]);
  expect(repo.sh("git log -1 --format=%B checkpoints | git interpret-trailers --parse | grep Id:")).toBe(
    `Checkpoint-Id: ${id}`,
  );
  await expect(idAt(repo, "kkkkkkkk")).rejects.toMatchObject({ code: "unknown-point" });
});

test("a newer format gets 'upgrade the tool', and nothing is written", async () => {
  const repo = makeRepo({ a: "1" });
  await save(repo.options);
  forge(repo, "s/Format: 1/Format: 2/");
  const state = () => [repo.refs(), repo.git("count-objects"), repo.files()];
  const before = (repo.write({ a: "2" }), state());
  for (const command of [["save"], ["log"], ["undo"], ["diff"], ["rollback", "checkpoints~1"]]) {
    expect(repo.failure(...command)).toMatchObject({
      status: 1,
      hint: expect.stringContaining("upgrade the tool"),
    });
  }
  expect(state()).toEqual(before);
});

test.each([
  "git branch checkpoints",
  "git tag checkpoints",
  "mkdir checkpoints",
  "git update-ref refs/checkpoints/theirs HEAD",
  "git update-ref refs/checkpoints HEAD",
])("after `%s` the timeline takes its other name, and says so", async (script) => {
  const repo = makeRepo({ a: "1" });
  repo.sh(script);
  const { id, commit } = await save(repo.options);
  expect(repo.git("rev-parse", "refs/checkpoint-timeline")).toBe(commit);
  expect(repo.warnings).toEqual([expect.stringContaining("refs/checkpoint-timeline")]);
  expect(await idAt(repo, "checkpoints")).toBe(id);
});

test("log counts changed files and filters by path, text and count", async () => {
  const repo = makeRepo({ a: "0", "d/b": "0", untouched: "0" });
  await save({ ...repo.write({ a: "1" }).options, message: "First" });
  await save({ ...repo.write({ a: "2", "d/b": null, c: "new" }).options, message: "Second" });
  const listed = async (filter) =>
    (await log({ ...repo.options, ...filter })).snapshots.map(
      ({ message, changed }) => `${message} ${changed}`,
    );
  expect(await listed({})).toEqual(["Second 3", "First 1"]);
  expect(await listed({ paths: ["d"] })).toEqual(["Second 3"]);
  expect(await listed({ grep: "first" })).toEqual(["First 1"]);
  const [{ id }] = (await log({ ...repo.options, grep: "first" })).snapshots;
  expect(await listed({ grep: id })).toEqual(["First 1"]);
  expect(await listed({ count: 1 })).toEqual(["Second 3"]);
});

test("log counts a change that a clean filter hides, and not the commit of it", async () => {
  const repo = makeRepo();
  repo.git("config", "filter.strip.clean", "grep -v output");
  repo.commit({ ".gitattributes": "*.nb filter=strip", "a.nb": "code\n" });
  await save(repo.options);
  for (const text of [
    "code\noutput 1\n",
    "code\noutput 2\n",
    "more\noutput 2\n",
    "more\n",
    "more\noutput 3\n",
  ])
    await save(repo.write({ "a.nb": text }).options);
  repo.sh("touch -t 202001010000 a.nb; git commit -qam more");
  await save({ ...repo.options, message: "Committed" });
  const counts = async (paths) =>
    (await log({ ...repo.options, paths })).snapshots.map(({ changed }) => changed);
  expect(await counts([])).toEqual([0, 1, 1, 1, 1, 1, 0]);
  expect(await counts(["a.nb"])).toEqual([1, 1, 1, 1, 1]);
});

test("ids and names are found alike with the index, without it, and once it is rebuilt", async () => {
  const repo = makeRepo({ a: "1" });
  const [first, second] = [
    await save({ ...repo.options, name: '"one"' }),
    await save({ ...repo.options, name: '"one"' }),
  ];
  const list = repo.read(".git/checkpoint/cache/timeline");
  for (const change of [
    () => {},
    () => repo.write({ ".git/checkpoint/cache/timeline": null }),
    () => save(repo.options),
  ]) {
    await change();
    expect(await idAt(repo, first.id)).toEqual(first.id);
    expect(await idAt(repo, first.id.slice(0, 6))).toEqual(first.id);
    expect(await idAt(repo, '"one"')).toEqual(second.id);
  }
  expect(repo.read(".git/checkpoint/cache/timeline")).toBe(list);
});

test("a range is not taken for its end", async () => {
  const repo = makeRepo({ a: "1" });
  for (const a of ["2", "3"]) await save(repo.write({ a }).options);
  expect(repo.failure("diff", "checkpoints~1..checkpoints")).toMatchObject({ code: "unknown-point" });
});

test.each(["HEAD", "checkpoints"])("%s is refused as a name, because it could never be looked up", (name) => {
  expect(makeRepo({ a: "1" }).failure("save", "--name", name).status).toBe(2);
});
