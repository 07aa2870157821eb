// Kills and a full disk that strike the backup. After each, the project is deleted and has to come back whole.
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { tmpdir } from "node:os";
import { expect, test } from "vitest";
import { allObjects, backupOf, outside, position, project } from "../backup/support.js";
import { killTrial } from "./kills.js";
import { LIMIT, LONG, SEED } from "./runs.js";
import { expectExplained } from "./trial.js";

const PRIVATELY = ["--map-root-user", "--mount"];
const canMount = spawnSync("unshare", [...PRIVATELY, "mount", "-t", "tmpfs", "tmpfs", tmpdir()]).status === 0;

const CALL = { tool_name: "Bash", tool_use_id: "struck", tool_input: { command: "make" } };
const HOOK = ["hook", "claude", "PreToolUse"];

/** A turn is under way, and there is work that the backup has not seen. */
async function atWork() {
  const { repo, agent } = project();
  repo.write({ node_modules: null, "debug.log": null });
  await agent.turn("Leak", { leak: "osprey-0815" }, "git gc -q");
  await agent.turn("Mend", { leak: null });
  await agent.prompt("Work");
  repo.sh(`
    echo committed > c; git add c; git -c core.hooksPath=/dev/null commit -qm unpushed; git branch side
    echo stashed > a; git stash -q; echo staged > a; git add a; echo working > a; echo NEW=1 >> .env`);
  const [backup, files, refs] = [backupOf(repo), repo.files(), position(repo)];
  const input = JSON.stringify({ session_id: agent.conversation, cwd: repo.dir, ...CALL });
  const lose = () => outside(repo).sh(`rm -rf '${repo.dir}'`);
  const expectRecovery = () => {
    outside(repo).json("recover", repo.dir);
    expect(repo.files()).toEqual(files);
    expect(position(repo)).toBe(refs);
    for (const gitDir of [".git", backup]) repo.git("--git-dir", gitDir, "fsck");
    expect(allObjects(repo)).not.toContain("heron");
  };
  return { repo, backup, input, lose, expectRecovery, runHook: () => agent.send("PreToolUse", CALL) };
}

/** The project and its backup are copied together, which keeps the links between them. */
function kill(name, { repo, backup }, run, check) {
  const top = outside(repo);
  const places = [repo.dir, backup].map((path) => `'${path.slice(top.dir.length + 1)}'`).join(" ");
  top.sh(`tar cf start.tar --ignore-failed-read ${places} 2>/dev/null`);
  return killTrial(name, {
    repo,
    ...run,
    reset: () => top.sh(`rm -rf ${places}; tar xf start.tar`),
    async check(outcome, fault) {
      const problem = await check(outcome).catch((error) => error);
      expect.soft(problem?.stack, `${name}, ${fault}, seed ${SEED}\n${outcome.stderr}`).toBeUndefined();
    },
  });
}

test("a hook that is killed while it backs up is made good by the next", LIMIT, async () => {
  const made = await atWork();
  await kill("hook that backs up", made, { args: HOOK, input: made.input }, async ({ status }) => {
    if (status !== 0) await made.runHook();
    made.lose();
    made.expectRecovery();
  });
});

test("a killed recover finishes when it is run again", LIMIT, async () => {
  const made = await atWork();
  await made.runHook();
  made.lose();
  const run = { repo: outside(made.repo), args: ["recover", made.repo.dir] };
  await kill("recover", made, run, async () => made.expectRecovery());
});

test("a prune that is killed while it compacts leaves the backup whole", LIMIT, async () => {
  const made = await atWork();
  await made.runHook();
  const args = ["prune", "--path", "leak"];
  await kill("prune of the backup", made, { args }, async () => {
    made.repo.git("--git-dir", made.backup, "fsck", "--connectivity-only");
    made.repo.json(...args);
    const reachable = made.repo.git("--git-dir", made.backup, "rev-list", "--all", "--objects");
    expect(reachable).not.toMatch(/ leak$/m);
    made.lose();
    made.expectRecovery();
  });
});

const WITH_A_SMALL_BACKUP = `
  backup=$1 free=$2; shift 2
  cp -a "$backup" ../before
  mount -t tmpfs -o size=4m,mode=700 tmpfs "$backup"
  cp -a ../before/. "$backup"
  head -c $(($(stat -f -c '%a * %S' "$backup") - free * 1024)) /dev/zero >"$backup/filler"
  "$@"
  rm -r "$backup/filler" ../before
  cp -a "$backup" ../after`;

test.skipIf(!canMount).each(LONG ? Array.from({ length: 50 }, (_, at) => at * 4) : [0, 160])(
  "with %i KiB free for the backup, the snapshot is taken and status tells",
  LIMIT,
  async (free) => {
    const { repo, backup, input, lose, runHook } = await atWork();
    const database = randomBytes(300_000);
    repo.write({ "data/app.db": database });
    const files = repo.files();
    const command = [backup, String(free), process.execPath, repo.binary, ...HOOK];
    const script = [...PRIVATELY, "sh", "-ec", WITH_A_SMALL_BACKUP, "sh", ...command];
    expect(repo.exec("unshare", script, { input })).toMatchObject({ status: 0 });
    repo.sh(`rm -rf '${backup}'; mv ../after '${backup}'`);
    expect(repo.git("show", "refs/checkpoints:a")).toBe("working");
    expect(repo.json("status").backup.failure).toEqual(expect.any(String));
    repo.git("--git-dir", backup, "fsck");
    await runHook();
    expect(repo.json("status").backup).toMatchObject({ failure: null, whole: true });
    lose();
    outside(repo).json("recover", repo.dir);
    expect(repo.files()).toEqual(files);
  },
);

const IN_A_SMALL_FOLDER = `
  repo=$1 free=$2; shift 2
  mkdir "$repo"
  mount -t tmpfs -o size=$((free + 4))k,mode=755 tmpfs "$repo"
  status=0
  "$@" || status=$?
  cp -a "$repo" result
  exit $status`;

test.skipIf(!canMount).each(LONG ? Array.from({ length: 50 }, (_, at) => at * 4) : [8, 72])(
  "a recover with %i KiB free says that the disk is full, and finishes when there is room",
  LIMIT,
  async (free) => {
    const { repo, lose, runHook, expectRecovery } = await atWork();
    await runHook();
    lose();
    const command = [repo.dir, String(free), process.execPath, repo.binary, "--json", "recover", repo.dir];
    const outcome = outside(repo).exec("unshare", [
      ...PRIVATELY,
      "sh",
      "-ec",
      IN_A_SMALL_FOLDER,
      "sh",
      ...command,
    ]);
    outside(repo).sh(`rmdir '${repo.dir}'; mv result '${repo.dir}'`);
    expectExplained(outcome, /disk is full|ENOSPC/, `${free} KiB free`);
    if (!LONG) expect(outcome.status).toBe(1);
    expectRecovery();
  },
);
