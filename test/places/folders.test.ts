import { chmodSync, renameSync } from "node:fs";
import { expect, test } from "vitest";
import { makeFolder, manyFiles } from "../support/sandbox.js";
import { backupsOf, globalAgent, plainFolder } from "./support.js";

test.each([{}, { ".jj/repo/store": "jj" }])("work in a folder without git comes back: %j", async (more) => {
  const { folder, agent } = plainFolder({ a: "one\r\n", "sub/b": "two\n", ...more });
  const before = folder.files();
  await agent.turn("Overwrite", { a: "agent\n" }, "rm -r sub; echo new > c");
  const after = folder.files();
  expect(folder.json("show").changes.map(({ path }) => path)).toEqual(["a", "c", "sub/b"]);
  folder.json("undo");
  expect(folder.files()).toEqual(before);
  folder.json("redo");
  expect(folder.files()).toEqual(after);
  expect(folder.has(".git")).toBe(false);
});

test("it says once what it keeps and where, and so do status and recover --list", async () => {
  const { folder, agent } = plainFolder({ a: "1" });
  await agent.turn("One", { a: "2" });
  const second = globalAgent(folder, "B");
  await second.turn("Two", { a: "3" });
  const [backup, ...others] = backupsOf(folder);
  expect([backup, others]).toMatchObject([{ kind: "folder", folder: folder.dir }, []]);
  expect([...agent.shown, ...second.shown]).toEqual([expect.stringContaining(backup.path)]);
  expect(folder.cli("status").stdout).toContain(backup.path);
});

test("dependencies and build products are left out by name, and an ignored file is kept", async () => {
  const { folder, agent } = plainFolder({
    "node_modules/p/index.js": "x",
    ".gitignore": ".env\n",
    ".env": "KEY=1",
    a: "1",
  });
  await agent.turn("Wipe", "rm -r node_modules .env a");
  folder.json("undo");
  expect(Object.keys(folder.files()).sort()).toEqual([".env", ".gitignore", "a"]);
});

test("commands work from a subfolder, notes too, and what needs a remote or a branch says so", async () => {
  const { folder, agent } = plainFolder({ "sub/a": "1" });
  await agent.turn("Edit", { "sub/a": "2" });
  const sub = folder.at("sub");
  expect(sub.json("undo").restored).toEqual(["sub/a"]);
  sub.json("save", "--goal", "Paint the heron");
  expect(sub.cli("restore").stdout).toContain("Paint the heron");
  for (const command of [["push"], ["pull"], ["handoff", "x"], ["worktree", "../w"]])
    expect(sub.failure(...command)).toMatchObject({ code: "not-a-repository" });
});

test("a folder that becomes a repository keeps its history, which log --all lists", async () => {
  const { folder, agent } = plainFolder({ a: "first" });
  await agent.turn("Before git", { a: "second" });
  folder.sh("git init -q");
  await agent.turn("After git", { a: "third" });
  const prompts = (...flags) =>
    folder.json("log", ...flags).snapshots.filter(({ kind }) => kind === "prompt");
  expect([prompts().length, prompts("--all").length]).toEqual([1, 2]);
  expect(folder.cli("show", prompts("--all")[1].id, "--", "a").stdout).toBe("first");
});

test("a folder that was deleted is recovered", async () => {
  const { folder, agent } = plainFolder({ a: "1", "sub/b": "2" });
  await agent.turn("Edit", { a: "3" });
  const files = folder.files();
  folder.at("..").sh("rm -r repo");
  folder.at("..").json("recover", folder.dir);
  expect([folder.files(), folder.has(".git")]).toEqual([files, false]);
});

test("the setting switches it off, and so does the lack of a global install", async () => {
  const { folder, agent } = plainFolder({ a: "1" });
  folder.git("config", "--global", "checkpoint.outsideRepositories", "false");
  await agent.turn("Edit", { a: "2" });
  expect([backupsOf(folder), agent.shown]).toEqual([[], []]);

  const bare = makeFolder().write({ a: "1" });
  await globalAgent(bare).turn("Edit", { a: "2" });
  expect([bare.failure("save").code, bare.has("../home/.local")]).toEqual(["not-a-repository", false]);
});

test("the purges delete it", async () => {
  const { folder, agent } = plainFolder({ a: "1" });
  await agent.turn("Edit", { a: "2" });
  folder.json("recover", "--forget", folder.dir, "--yes");
  expect(backupsOf(folder)).toEqual([]);
  await agent.turn("Edit", { a: "3" });
  expect(backupsOf(folder)).toHaveLength(1);
  folder.json("uninstall", "--global", "--purge", "--yes");
  expect([backupsOf(folder), folder.read("a")]).toEqual([[], "3"]);
});

const WIDE = {
  "the home folder": (folder) => folder.at("../home"),
  "the folder above it": (folder) => folder.at(".."),
  "a dot-folder": (folder) => folder.write({ "../home/.config/tool/x": "" }).at("../home/.config/tool"),
  "the temporary folder": (folder) => folder.at("../tmp"),
  "a folder that others can write": (folder) => (chmodSync(folder.dir, 0o777), folder),
  "a folder past the limits": (folder) => {
    folder.git("config", "--global", "checkpoint.maxUntrackedFiles", "20");
    return folder.write(manyFiles(30, String, String));
  },
};

test.each(Object.keys(WIDE))("in %s, only the files that a call names are copied", async (name) => {
  const { folder } = plainFolder();
  const wide = WIDE[name](folder).write({ named: "mine", edited: "mine too", "other/private": "unrelated" });
  const agent = globalAgent(wide);
  await agent.turn("Work", "echo x > named", { edited: "agent" }, "true && sh -c :");
  wide.json("undo");
  expect([wide.read("named"), wide.read("edited")]).toEqual(["mine", "mine too"]);
  const [{ kind, path }] = backupsOf(wide);
  const objects = wide.sh(`git --git-dir '${path}' cat-file --batch-all-objects --batch`);
  expect([kind, objects.includes("mine too"), objects.includes("unrelated")]).toEqual(["named", true, false]);
});

test("a small folder of one's own that is named like a build's comes back, and a large one is listed", async () => {
  const own = { "src/build/index.ts": "1", "out/essay.md": "2", a: "3" };
  const { folder, agent } = plainFolder({ ...own, ...manyFiles(250, (at) => `dist/${at}.js`, String) });
  await agent.turn("Wipe", "rm -r src out");
  folder.json("undo");
  expect(Object.keys(own).filter((path) => !folder.has(path))).toEqual([]);
  expect(folder.cli("status").stdout).toContain("not covered: dist/");
});

test("a save by hand holds a folder's files, also below a home folder that has a timeline", async () => {
  const { home } = plainFolder();
  await globalAgent(home).turn("Begin");
  const hand = home.write({ "hand/x": "mine" }).at("hand");
  expect(hand.cli("--name", "working").stderr).toContain("are saved in");
  hand.write({ x: null }).json("rollback", "working");
  expect(hand.read("x")).toBe("mine");
  for (const command of [["save"], ["run", "--", "true"], ["watch"]])
    expect(home.cli(...command).stderr).toContain("nothing was saved");
});

test("in the home folder, changes are listed as they were, and a folder with a repository in it is told of", async () => {
  const { home } = plainFolder();
  home.write({
    "d/gone": "1",
    edited: "1",
    "tax/2026": "1",
    "code/x/.git": "",
    "logs.d/1.txt": "1",
    "other/x": "",
  });
  const agent = globalAgent(home);
  await agent.turn(
    "Work",
    "cd d && rm gone",
    "echo 2 > edited",
    { made: "3" },
    "rm logs.d/*.txt",
    "rm -r tax code",
  );
  expect(home.json("show")).toMatchObject({
    changes: [
      { path: "d/gone", status: "deleted" },
      { path: "edited", status: "modified" },
      { path: "logs.d/1.txt", status: "deleted" },
      { path: "made", status: "added" },
      { path: "tax/2026", status: "deleted" },
    ],
    ignored: [],
    unsaved: [],
  });
  expect(agent.shown.join()).toContain(`no snapshot covers ${home.path("code")}`);
  const { stdout, stderr } = home.at("other").cli("undo");
  expect([stdout, stderr]).toEqual([
    expect.stringMatching(/Skipped: made/),
    expect.stringContaining(`acts on ${home.dir}`),
  ]);
  expect([home.read("d/gone"), home.read("logs.d/1.txt"), home.read("tax/2026")]).toEqual(["1", "1", "1"]);
});

test("undo reaches the part of a turn from before its git init", async () => {
  const { folder, agent } = plainFolder({ a: "mine" });
  await agent.turn("Start over", "echo agent > a", "git init -q", "echo new > b");
  expect(folder.cli("undo").stderr).toContain("another `git checkpoint undo`");
  folder.json("undo");
  expect([folder.read("a"), folder.has("b"), folder.has(".git/HEAD")]).toEqual(["mine", false, true]);
});

test("the hint after a purge deletes the content", async () => {
  const { folder } = plainFolder({ a: "1", "keys.json": "heron" });
  folder.json("save");
  folder.write({ "keys.json": null }).json("save");
  const { stdout, stderr } = folder.cli("prune", "--path", "keys.json");
  folder.sh(/`(git \S+ gc --prune=now)`/.exec(stdout + stderr)[1]);
  expect(
    folder.sh(`git --git-dir '${backupsOf(folder)[0].path}' cat-file --batch-all-objects --batch`),
  ).not.toContain("heron");
});

test.each(["a command", "a hook"])("after a rename, %s finds the folder's snapshots", async (first) => {
  const { folder, agent } = plainFolder({ "sub/a": "1" });
  await agent.turn("Edit", { "sub/a": "2" });
  const moved = folder.at("../moved");
  renameSync(folder.dir, moved.dir);
  if (first === "a hook") await globalAgent(moved, "B").turn("Look");
  moved.at("sub").json("undo");
  expect(moved.read("sub/a")).toBe("1");
  expect(backupsOf(moved)).toMatchObject([{ folder: moved.dir, gone: false }]);
});

test("a new folder does not inherit the snapshots of a deleted one", async () => {
  const { folder, agent, home } = plainFolder({ a: "1" });
  await agent.turn("Edit", { a: "2" });
  home.sh(`rm -r '${folder.dir}'; mkdir ../other`);
  expect(home.at("../other").failure("log").code).toBe("not-a-repository");
});

test("source in a folder that is named like a cache comes back", async () => {
  const { folder, agent } = plainFolder({ "src/cache/a.js": "1\n", "src/lru-cache/a.js": "1\n" });
  const before = folder.files();
  await agent.turn("Wreck", "echo 2 > src/cache/a.js; rm -r src/lru-cache");
  folder.json("undo");
  expect(folder.files()).toEqual(before);
});
