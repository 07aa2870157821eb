import { expect, test } from "vitest";
import { makeRepo } from "../support/sandbox.js";

test("a worktree has the point's HEAD, staging area and files, and the original stays as it is", () => {
  const repo = makeRepo({ a: "1\n", gone: "x\n", "kept.log": "x\n" });
  repo.write({ a: "staged\n" }).git("add", "a");
  repo.write({ a: "2\r\n", gone: null, "kept.log": null, ".gitignore": "*.log\n" });
  repo.write({ "new/tool": { content: "#!/bin/sh\n", mode: 0o755 }, link: { link: "a" } });
  const then = [repo.files(), repo.git("status", "--porcelain"), repo.git("rev-parse", "HEAD")];
  const { id } = repo.json("save");
  repo.commit({ a: "3\n" });
  const now = [repo.files("", true), repo.refs()];

  const made = repo.at("../try");
  expect(repo.json("worktree", "../try", id)).toEqual({ id, folder: made.dir, skipped: [] });
  expect([made.files(), made.git("status", "--porcelain"), made.git("rev-parse", "HEAD")]).toEqual(then);
  // The new worktree starts a timeline of its own.
  expect([repo.files("", true), repo.refs().replace(/^refs\/checkpoints-wt-try-.*\n/gm, "")]).toEqual(now);
});

test("without a point it holds the files now, even before the first commit", () => {
  const repo = makeRepo().write({ a: "1\n" });
  const { id } = repo.json("worktree", "../try");
  expect(repo.at("../try").read("a")).toBe("1\n");
  expect(repo.cli("show", id, "a").stdout).toBe("1\n");
});

test("a folder that holds something, or an unknown point, makes no worktree", () => {
  const repo = makeRepo({ a: "1\n", "sub/b": "1\n" });
  expect(repo.failure("worktree", "sub").code).toBe("folder-in-use");
  expect(repo.failure("worktree", "a").code).toBe("folder-in-use");
  expect(repo.failure("worktree", "../try", "nope").code).toBe("unknown-point");
  expect(repo.has("../try")).toBe(false);
});

test("an id or a name takes git's ~<n>", () => {
  const repo = makeRepo({ a: "0\n" });
  const ids = [1, 2, 3].map((n) => repo.write({ a: `${n}\n` }).json("save", "--name", `v${n}`).id);
  expect(repo.json("show", `${ids[2]}~2`).id).toBe(ids[0]);
  expect(repo.json("show", "v3^").id).toBe(ids[1]);
  expect(repo.failure("show", `${ids[0]}~1`).code).toBe("unknown-point");
});

test.each(["", "~1"])("<id>%s alone is not taken for the folder", (steps) => {
  const repo = makeRepo({ a: "1\n" });
  const typed = repo.write({ a: "2\n" }).json("save").id + steps;
  expect([repo.failure("worktree", typed).code, repo.has(typed)]).toEqual(["usage", false]);
  repo.json("worktree", `./${typed}`);
  expect(repo.has(typed)).toBe(true);
});

test("it names the ignored dependencies that the new worktree lacks", () => {
  const repo = makeRepo({ ".gitignore": "node_modules/\n.env\ndist/\n" });
  expect(repo.cli("worktree", "../bare").stderr).not.toContain("ignored");
  repo.write({ "node_modules/x/index.js": "x", ".env": "KEY=1", "dist/out.js": "x" });
  expect(repo.cli("worktree", "../try").stderr).toContain("lacks node_modules/, .env;");
});

test("show takes git's <point>:<path>, from the top unless the path starts with ./", () => {
  const repo = makeRepo({ a: "top\n", "sub/a": "below\n", "b:c": "colon\n" });
  const { id } = repo.json("save", "--name", "v:1");
  const shown = (typed) => repo.at("sub").cli("show", typed).stdout;
  expect([`${id}:a`, `${id}:./a`, "HEAD:sub/a", "v:1:b:c"].map(shown)).toEqual([
    "top\n",
    "below\n",
    "below\n",
    "colon\n",
  ]);
  expect(repo.json("show", "v:1").id).toBe(id);
  expect(repo.failure("show", `${id}:nope`).code).toBe("unknown-path");
  expect(repo.failure("rollback", `${id}:a`).hint).toContain(`the point ${id} and the path a`);
});

test("a name with a colon is read whole, though its first part starts an id", () => {
  const repo = makeRepo({ a: "first\n" });
  const name = `${repo.json("save").id[0]}:1`;
  repo.write({ a: "second\n" });
  repo.json("save", "--name", name);
  expect(repo.cli("show", `${name}:a`).stdout).toBe("second\n");
});
