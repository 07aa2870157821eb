import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { byHand, follow, withAgent } from "../support/agent.js";
import { makeRepo, until } from "../support/sandbox.js";

const CHECK = ["--", "grep", "-q", "ok", "a"];

/** Saves each content of `a`, and returns the ids. */
const saveEach = (repo, ...contents) => contents.map((a) => repo.write({ a }).json("save").id);

test("it names the turn and the call, past a turn that was broken only midway, and its revert works", async () => {
  const { repo, agent } = withAgent({ a: "ok\n" });
  await agent.turn("Harmless", { a: "half\n" }, { a: "half way\n" }, { a: "nearly\n" }, { a: "ok again\n" });
  await agent.turn("Guilty", { b: "1\n" }, "echo faulty > a", { c: "1\n" });
  const before = [repo.files("", true), repo.git("status", "--porcelain"), repo.refs()];
  const found = repo.json("bisect", ...CHECK);
  expect(found).toMatchObject({
    author: "agent",
    prompt: "Guilty",
    command: "echo faulty > a",
    changes: [{ path: "a" }],
  });
  expect([repo.files("", true), repo.git("status", "--porcelain"), repo.refs()]).toEqual(before);
  follow(repo, found.revert);
  expect([repo.read("a"), repo.has("b"), repo.has("c")]).toEqual(["ok again\n", true, true]);
});

test("a person's edit during a turn is not the turn's, nor is the command that takes it out", async () => {
  const { repo, agent } = withAgent({ a: "ok\n" });
  await agent.turn("Innocent", { b: "1\n" }, () => byHand(repo, { a: "faulty\n" }));
  const { stdout, stderr } = repo.cli("bisect", ...CHECK);
  expect(stderr).toMatch(/^\w{8} {2}fails \(exit 1\)\n\w{8} {2}passes\n/);
  expect(stdout).toMatch(/By: +a person or another program\n[^]*\+faulty/);
  follow(repo, stdout.trim());
  expect([repo.read("a"), repo.has("b")]).toEqual(["ok\n", true]);
});

test("the command gets copies of dependencies and settings, with workspace links, and no old build", () => {
  const repo = makeRepo({ "pkg/a": "ok\n", ".gitignore": "node_modules\n.env\ndist\n" });
  repo.write({ ".env": "A=1\n", "dist/old": "1\n", "node_modules/dep/dist/index": "1\n" });
  repo.write({ "node_modules/near": { link: "../pkg" }, "node_modules/far": { link: repo.path("pkg") } });
  const [, id] = saveEach(repo.at("pkg"), "ok 2\n", "faulty\n", "still faulty\n");
  const before = repo.files("", true);
  const script = `cd ..; test ! -e dist; grep -q A=1 .env; echo > .env; mkdir dist; echo >> node_modules/dep/dist/index
    grep -q ok node_modules/near/a; grep -q ok node_modules/far/a`;
  expect(repo.at("pkg").json("bisect", "--", "sh", "-ec", script).id).toBe(id);
  expect(repo.files("", true)).toEqual(before);
});

test("submodules come along, and so does what --copy names", () => {
  const repo = makeRepo({ a: "ok\n", ".gitignore": "dist\n" }).write({ "dist/tool": "1\n" });
  repo.git("submodule", "add", "-q", makeRepo({ lib: "1\n" }).dir, "sub");
  repo.commit();
  const [id] = saveEach(repo, "faulty\n", "still faulty\n");
  expect(
    repo.json("bisect", "--copy", "dist", "--", "sh", "-ec", "cat sub/lib dist/tool; grep ok a").id,
  ).toBe(id);
});

test("exit 125 skips, and where that hides the answer it names all that are left", () => {
  const repo = makeRepo({ a: "ok\n" });
  const ids = saveEach(repo, "skip\n", "ok 2\n", "faulty\n", "skip\n", "faulty 2\n");
  const command = ["--", "sh", "-c", "grep -q skip a && exit 125; grep -q ok a"];
  expect(repo.json("bisect", ...command).id).toBe(ids[2]);
  const later = saveEach(repo, "ok 3\n", "skip\n", "faulty 3\n");
  expect(repo.failure("bisect", "--good", later[0], ...command).message).toContain(
    `${later[1]}, ${later[2]}`,
  );
});

test("it finds a good end by itself when the test did not exist at the start", () => {
  const repo = makeRepo({ a: "no test yet\n" });
  const ids = saveEach(repo, "none\n", "ok\n", "ok 2\n", "faulty\n");
  repo.write({ a: "unsaved\n" });
  expect(repo.json("bisect", ...CHECK).id).toBe(ids[3]);
});

test("it checks both ends, and says what the command printed", () => {
  const repo = makeRepo({ a: "ok\n" });
  const [first, second] = saveEach(repo, "ok 2\n", "faulty\n");
  expect(repo.failure("bisect", "--bad", first, ...CHECK).code).toBe("bad-end-passes");
  const failure = repo.failure("bisect", "--good", "HEAD", "--", "sh", "-c", "echo no database; exit 1");
  expect(failure).toMatchObject({ code: "good-end-fails", message: expect.stringContaining("no database") });
  expect(repo.failure("bisect", "--", "no-such-program").code).toBe("cannot-run");
  expect(repo.failure("bisect", "--good", second, "--bad", first, ...CHECK).code).toBe("usage");
  expect(repo.failure("bisect").code).toBe("usage");
});

test("Ctrl-C ends the command and its children, and leaves no worktree", async () => {
  const repo = makeRepo({ a: "ok\n" }).write({ a: "faulty\n" });
  const mark = repo.at("..");
  const running = repo.start("bisect", "--", "sh", "-c", `sleep 100 & echo $! > ${mark.path("pid")}; wait`);
  await until(() => mark.has("pid") && mark.read("pid").endsWith("\n"));
  await running.kill("SIGINT");
  expect(running.child.signalCode).toBe("SIGINT");
  expect([readdirSync(repo.env.TMPDIR), repo.has(".git/worktrees")]).toEqual([[], false]);
  await until(() => !/^[RS]/.test(repo.exec("ps", ["-o", "stat=", "-p", mark.read("pid").trim()]).stdout));
});

test("it finds the latest failure, not one that was mended since, and says which range it searched", () => {
  const repo = makeRepo({ a: "ok\n" });
  const old = Array.from({ length: 8 }, (_, at) => `old failure ${at}\n`);
  const [mended, broken, latest] = saveEach(repo, ...old, "ok again\n", "new failure\n", "still\n").slice(-3);
  expect(repo.json("bisect", ...CHECK)).toMatchObject({ id: broken, searched: { from: mended, to: latest } });
});
