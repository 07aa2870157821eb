import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { makeRepo } from "../support/sandbox.js";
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

test.each(Object.keys(SCENARIOS))(
  "%s notices objects that git could not move into place",
  LIMIT,
  async (name) => {
    const { repo, args, check } = await makeTrial(name);
    const shelves = Array.from(
      { length: 256 },
      (_, at) => `.git/objects/${at.toString(16).padStart(2, "0")}`,
    );
    repo.sh(`mkdir -p ${shelves.join(" ")}`);
    const user = repo.at(".").dropPrivileges();
    repo.sh("chmod 555 .git/objects/??");
    const outcome = user.cli(...args);
    repo.at("..").sh(`chown -hR ${process.getuid()}:${process.getgid()} .`);
    repo.sh("chmod 755 .git/objects/??");
    expect(outcome.status).toBe(1);
    expectExplained(outcome, /read-only|permission/i, name);
    await check(outcome, "the object folders unwritable");
  },
);

test("a save does not succeed without one of its blobs", () => {
  const repo = makeRepo({ a: "1" }).write({ b: "precious" });
  const shelf = `.git/objects/${repo.git("hash-object", "b").slice(0, 2)}`;
  repo.dropPrivileges().sh(`mkdir -p ${shelf}; chmod 555 ${shelf}`);
  expect(repo.failure("save").code).toBe("read-only");
  repo.sh(`chmod 755 ${shelf}`);
  expect(repo.git("show", `${repo.json("save").commit}:b`)).toBe("precious");
  repo.expectHealthy();
});
