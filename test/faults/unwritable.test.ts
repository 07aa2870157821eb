import { chmodSync } from "node:fs";
import { test } from "vitest";
import { LIMIT, LONG, pick, report } from "./runs.js";
import { SCENARIOS } from "./scenarios.js";
import { expectExplained, makeTrial } from "./trial.js";

/** Every folder, but for the object store's many and those of git's that we never write to. */
const FOLDERS =
  "find . -type d | grep -Ev '^./.git/(objects/.|hooks|branches|refs/(tags|remotes)|logs/refs/)' | sort";

test.each(Object.keys(SCENARIOS))("%s with an unwritable folder loses nothing", LIMIT, async (name) => {
  const { repo, args, reset, check } = await makeTrial(name);
  const folders = repo.sh(FOLDERS).split("\n");
  const outside = repo.at("..");
  const user = repo.at(".").dropPrivileges();
  const giveTo = ({ uid = process.getuid(), gid = process.getgid() }) =>
    outside.sh(`chown -R ${uid}:${gid} .`);
  let refusals = 0;
  for (const folder of LONG ? folders : [pick(folders, name, "folder")]) {
    reset();
    giveTo(user.user);
    chmodSync(repo.path(folder), 0o555);
    const outcome = user.cli(...args);
    chmodSync(repo.path(folder), 0o755);
    giveTo({});
    expectExplained(outcome, /read-only|permission denied/i, `${name}, ${folder} unwritable`);
    await check(outcome, `${folder} unwritable`);
    if (outcome.status !== 0) refusals++;
  }
  report(`${name}: ${folders.length} unwritable folders, of which ${refusals} stopped it`);
});
