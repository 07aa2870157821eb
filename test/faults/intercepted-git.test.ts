// Kills at points too brief for a random kill to hit reliably. A `git` in front of the real one strikes there.
import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { save } from "../../src/index.js";
import { ownerName } from "../support/internals.js";
import { makeRepo } from "../support/sandbox.js";
import { leftovers, makeTrial } from "./trial.js";

/** Runs a command, and `script` in place of each git process whose arguments match `pattern`. */
async function intercepted(repo, pattern, script, ...args) {
  const real = repo.sh("command -v git");
  const content = `#!/bin/sh\ngit='${real}'\ncase "$*" in ${pattern}) ${script};; *) exec "$git" "$@";; esac\n`;
  repo.write({ "../front/git": { content, mode: 0o755 } });
  return repo.at(".", { PATH: `${repo.path("../front")}:${repo.env.PATH}` }).start(...args).done;
}

test("the next command waits for a git that outlives the killed one", async () => {
  const repo = makeRepo({ a: "1" });
  const late = 'input=$(cat); kill -9 $PPID; sleep 1; echo "$input" | "$git" "$@" >/dev/null';
  expect((await intercepted(repo, "*update-ref*", late, "save", "-m", "killed")).status).toBe(null);
  await save({ ...repo.options, message: "next" });
  expect(repo.git("log", "--format=%s", "refs/checkpoints")).toBe("next\nkilled");
  expect(leftovers(repo)).toEqual([]);
});

const draftOf = (owner) => `.git-checkpoint-${owner}.tmp`;

test("the drafts of a killed command go when its lock is taken over", async () => {
  const repo = makeRepo({ a: "1" });
  await intercepted(repo, "*diff-files*", "kill -9 $PPID", "save");
  const owner = repo.sh("ls .git/checkpoint/lock | grep -m1 -- '-0$'").replace(/-0$/, "");
  await save(repo.write({ [`.git/checkpoint/bookmarks/${draftOf(owner)}`]: "" }).options);
  expect(leftovers(repo)).toEqual([]);
});

test("elsewhere they go with the next write to their folder, and a living process keeps its own", () => {
  const repo = makeRepo({ a: "1" });
  const [dead, living] = [repo.exec("sh", ["-c", "echo $$"]).stdout, process.pid].map(
    (pid) => `.git/info/${draftOf(ownerName(Number(pid)))}`,
  );
  repo.write({ [dead]: "", [living]: "" }).json("start", "notes");
  expect(leftovers(repo)).toEqual([living]);
});

test("the temporary folder of a killed reader goes when the next one is made", async () => {
  const repo = makeRepo({ a: "1" });
  await save(repo.options);
  await intercepted(repo.write({ a: "2" }), "*diff-files*", "kill -9 $PPID", "diff");
  expect(leftovers(repo)).not.toEqual([]);
  repo.json("diff");
  expect(leftovers(repo)).toEqual([]);
});

test("a handoff that is killed once its refs exist says how to go on", async () => {
  const { repo, args, check } = await makeTrial("handoff");
  const outcome = await intercepted(repo, "*update-ref*", '"$git" "$@"; kill -9 $PPID', ...args);
  expect(outcome.status).toBe(null);
  await check(outcome, "after its refs moved");
});

test("a take that is killed with nothing left to change can be finished", async () => {
  const { repo, args } = await makeTrial("take");
  await intercepted(repo, "*symbolic-ref\\ -m*", '"$git" "$@"; kill -9 $PPID', ...args);
  await save(repo.options);
  expect(repo.cli("log").stderr).toContain("take is unfinished");
  repo.json("take", args.at(-1), "--force");
  expect(repo.cli("log").stderr).toBe("");
});

test.skipIf(process.env.TEST_REF_FORMAT === "reftable")(
  "a lock left on a fetched ref stops no pull",
  async () => {
    const { repo, args, check } = await makeTrial("pull");
    const lock = `.git/${repo.git("for-each-ref", "--format=%(refname)", "refs/checkpoint/remotes")}.lock`;
    utimesSync(repo.write({ [lock]: "" }).path(lock), 0, 0);
    const outcome = repo.cli(...args);
    expect(outcome.status, outcome.stdout).toBe(0);
    await check(outcome, "a stale lock");
  },
);

test("a file that turns into a folder during a save is named, and the rest is saved", async () => {
  const repo = makeRepo({ ".gitattributes": "* text" }).write({ turning: "file", other: "work" });
  const { status, stderr } = await intercepted(
    repo,
    "*check-attr*",
    'rm turning; mkdir turning; "$git" "$@"',
    "save",
  );
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringContaining("not saved: turning") });
  expect(repo.tree()).toEqual([".gitattributes", "other"]);
});

test("an undo that was killed between the files and the refs is finished by the command that it names", async () => {
  const { repo, args, reset, check } = await makeTrial("undo of a reset");
  reset();
  const outcome = await intercepted(repo, '*"stash store"*', "kill -9 $PPID", ...args);
  expect(outcome.status).toBe(null);
  const finish = /finish it with `git checkpoint ([^`]+)`/.exec(repo.cli("save").stderr)[1];
  repo.json(...finish.split(" "));
  expect(repo.sh("git log --oneline | wc -l; git stash list | wc -l").split(/\s+/)).toEqual(["2", "1"]);
  await check(outcome, "a kill at the stash");
});
