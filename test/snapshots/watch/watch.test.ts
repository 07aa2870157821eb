import { expect, onTestFinished, test } from "vitest";
import { unwatchedFolders, withRecorder, withRepo } from "../../support/internals.js";
import { makeRepo, sleep, until } from "../../support/sandbox.js";

async function startWatch(repo, settle = "100") {
  const watcher = repo.start("watch", "--json", "--settle", settle);
  onTestFinished(() => watcher.kill());
  await until(() => watcher.output.stderr.includes("Watching"));
  const snapshots = () =>
    watcher.output.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const saved = (path) => until(() => repo.tree(snapshots().at(-1).commit).includes(path));
  return { ...watcher, snapshots, saved };
}

test("follows edits, new folders and changed ignore rules", async () => {
  const repo = makeRepo({ a: "1", ".gitignore": "out/\n" }).write({ "out/deep/x": "1" });
  const { saved, snapshots, kill } = await startWatch(repo);
  repo.write({ b: "1" });
  await saved("b");
  expect(snapshots().at(-1)).toMatchObject({ scan: "changes", changed: 1 });
  repo.sh("mkdir -p ../p/q/r; touch ../p/q/r/1; mv ../p p");
  await saved("p/q/r/1");
  repo.write({ "p/q/r/2": "" });
  await saved("p/q/r/2");
  repo.write({ ".gitignore": "" });
  await saved("out/deep/x");
  repo.write({ "out/deep/y": "" });
  await saved("out/deep/y");
  repo.sh("mv p ../p; rm -r ../p; mkdir -p n/m; touch n/m/1");
  await saved("n/m/1");
  repo.write({ "n/m/2": "" });
  await saved("n/m/2");
  const { status, stderr } = await kill("SIGINT");
  expect(stderr).not.toContain("warning");
  expect(status).toBe(0);
  expect(repo.json("log").snapshots[0].kind).toBe("watch");
  expect(repo.json("save").created).toBe(false);
});

test("takes no snapshot of an undo, so redo survives", async () => {
  const repo = makeRepo({ a: "1" });
  const { saved, snapshots, kill } = await startWatch(repo, "0");
  repo.write({ b: { link: "a" } });
  await saved("b");
  repo.json("undo");
  await kill("SIGINT");
  expect(snapshots()).toHaveLength(2);
  expect(repo.json("redo").restored).toEqual(["b"]);
});

test("Ctrl-C saves what has not settled yet", async () => {
  const repo = makeRepo({ a: "1" });
  const { kill } = await startWatch(repo, "60000");
  repo.write({ b: "1" });
  expect((await kill("SIGINT")).status).toBe(0);
  expect(repo.tree()).toEqual(["a", "b"]);
});

test("leaves out ignored folders, unless a snapshot takes something from them", async () => {
  const repo = makeRepo({ ".gitignore": "deps/\nkept/\n.ai_state/\n*.log\n" });
  repo.write({ "deps/a": "", "kept/a": "", ".ai_state/a": "", "logs/a.log": "" });
  expect(await withRepo(repo.options, (open) => unwatchedFolders(open, ["kept/a"]))).toEqual([
    ".git",
    "deps",
  ]);
});

test("a scan from reported paths gives what a full scan gives", async () => {
  const repo = makeRepo({
    a: "1",
    "d/b": "1",
    "d/c": "1",
    staged: "1",
    dropped: "1",
    ".gitignore": "*.log\n",
  });
  repo.sh(
    "echo 2 >staged; git add staged; git rm -q --cached dropped; git config checkpoint.exclude '*.key'",
  );
  /** The whole scan's result is published, for the next one to start from. */
  const scans = (paths) =>
    withRepo(repo.options, (open) =>
      withRecorder(open, async (recorder) => {
        const [quick, whole] = [
          await recorder.capture({ paths, others: "watched" }),
          await recorder.capture(),
        ];
        await recorder.publish(whole, { kind: "watch" });
        return [quick, whole];
      }),
    );
  const steps: [script: string, reported: string[], full: boolean][] = [
    ["true", [], true],
    ["echo 2 >a; echo 3 >staged; echo 2 >dropped", ["a", "staged", "dropped"], false],
    ["touch ':x*' x.log; ln -s a link", [":x*", "x.log", "link"], false],
    ["touch x.key; mkfifo pipe", ["x.key", "pipe"], true],
    ["chmod 600 d/b; echo 1 >a", ["d/b", "a"], false],
    ["rm d/c x.key", [], true],
    ["rm -r d dropped; touch d", ["d", "dropped"], true],
    ["echo >.gitignore", [".gitignore"], true],
    ["echo link >.git/info/exclude", [], true],
    ["git add a x.log", [], true],
    ["git commit -qm next", [], true],

    ["mkdir new; touch new/file", ["new"], true],
    ["git init -q new", ["new/.git"], true],
  ];
  for (const [script, reported, full] of steps) {
    repo.sh(script);
    const [quick, whole] = await scans(reported);
    expect([quick.tree, quick.details, !quick.isIncremental], script).toEqual([
      whole.tree,
      whole.details,
      full,
    ]);
  }
});

test("a Ctrl-C that git passes on a second time does not cost the last snapshot", async () => {
  const repo = makeRepo({ a: "1" });
  const { child, done } = await startWatch(repo, "60000");
  repo.write({ last: "1" });
  child.kill("SIGINT");
  await sleep(5);
  child.kill("SIGINT");
  await done;
  expect(repo.tree()).toContain("last");
});
