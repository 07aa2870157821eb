// What upkeep asks of git, and that the space is really freed.
import { createHash, randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { hookedRepo } from "../../support/agent.js";
import { sleep, until } from "../../support/sandbox.js";
import { daysAgo, hook, STAMP, turn } from "./support.js";

const MARK = ".git/checkpoint/packing";

/** Files whose objects go to the one folder by which the number of loose objects is judged. */
function piledUp() {
  const files = {};
  for (let at = 0; Object.keys(files).length < 6; at++)
    if (
      createHash("sha1")
        .update(`blob ${`${at}`.length}\0${at}`)
        .digest("hex")
        .startsWith("17")
    )
      files[`f${at}`] = `${at}`;
  return files;
}

const counted = (repo, name) =>
  Number(new RegExp(`^${name}: (\\d+)`, "m").exec(repo.git("count-objects", "-v"))[1]);
const kibIn = (repo, folder) => parseInt(repo.sh(`du -sk ${folder}`));

/** With git's default settings for maintenance. */
function started(settings = {}) {
  const repo = hookedRepo();
  repo.sh("git config --global --remove-section gc; git config --global --remove-section maintenance");
  for (const [key, value] of Object.entries(settings)) repo.git("config", key, value);
  return repo;
}

test("where loose objects pile up, hooks have git run its own automatic gc", async () => {
  const repo = started({ "repack.writeBitmaps": "false" });
  repo.write({ ".git/hooks/pre-auto-gc": { content: "#!/bin/sh\ntouch .git/asked\n", mode: 0o755 } });
  hook(repo, "UserPromptSubmit");
  repo.commit(piledUp());
  hook(repo, "Stop");
  await until(() => !repo.has(MARK));
  expect([counted(repo, "count"), repo.has(".git/asked")]).toEqual([0, true]);
  repo.expectHealthy();
});

test.each([{ "gc.auto": "0" }, { "maintenance.auto": "false" }])(
  "nothing is packed with %o",
  async (settings) => {
    const repo = started(settings);
    hook(repo, "UserPromptSubmit");
    repo.commit(piledUp());
    hook(repo, "Stop");
    await sleep(500);
    expect([repo.has(MARK), counted(repo, "packs")]).toEqual([true, 0]);
  },
);

test("`git maintenance register` leaves the retention on", () => {
  const repo = started();
  repo.git("maintenance", "register");
  expect(repo.json("prune", "--auto").disabledBy).toBeNull();
});

/** Six versions of a file of 1 MiB, of which retention keeps the last two. */
function withOldVersions() {
  const repo = started();
  const then = daysAgo(repo, 40);
  for (let version = 0; version < 6; version++) turn(then, { large: randomBytes(2 ** 20) });
  return repo;
}

test("what retention drops waits out git's grace period, and is then freed in .git and in the backup", () => {
  const repo = withOldVersions();
  const disk = () => JSON.parse(repo.cli("doctor", "--json").stdout).checks.at(-1).findings[0].message;
  repo.json("prune", "--auto");
  expect(disk()).toMatch(/^6[.\d]* MiB in git's objects.* 4[.\d]* MiB no longer needed/);
  repo.git("config", "gc.pruneExpire", "now");
  repo.json("prune", "--auto");
  expect(disk()).toMatch(/^2[.\d]* MiB in git's objects/);
  expect(kibIn(repo, `${repo.json("status").backup.path}/objects`)).toBeLessThan(2500);
  repo.expectHealthy();
});

test("a project that nobody works in gets its upkeep from another's", () => {
  const repo = withOldVersions();
  repo.sh(`git config gc.pruneExpire now; touch -d '8 days ago' ${STAMP}; git init -q ../other`);
  repo.at("../other").json("prune", "--auto");
  expect(kibIn(repo, ".git/objects")).toBeLessThan(2500);
});
