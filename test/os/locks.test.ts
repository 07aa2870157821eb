import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { Agent, hookedRepo } from "../support/agent.js";
import { hasEnded, ownerName, withLock } from "../support/internals.js";
import { makeRepo, sleep } from "../support/sandbox.js";

const FOREIGN = ".git/checkpoint/lock/7-1234-container-0";

function dateAhead(repo, path) {
  const time = Date.now() / 1000 + 3600;
  utimesSync(repo.path(path), time, time);
}

test("without /proc, a reused process id is told from its owner", () => {
  const [pid, , machine] = ownerName(process.pid).split("-");
  const runningAt = (id, ms) => `${id}-t${Math.ceil(ms / 1000)}-${machine}`;
  expect(hasEnded(runningAt(pid, performance.timeOrigin - 600_000))).toBe(true);
  expect(hasEnded(runningAt(1, Date.now() - 5000))).toBe(false);
});

test("a dead container's lock that is dated in the future is named, and doctor --fix clears it", () => {
  const repo = makeRepo({ a: "1" })
    .write({ [FOREIGN]: "" })
    .withFastClock();
  dateAhead(repo, FOREIGN);
  expect(repo.failure("save")).toMatchObject({
    code: "busy",
    message: expect.stringMatching(/checkpoint.lock is held by process 7 of another .* future/),
    hint: expect.stringContaining("doctor --fix"),
  });
  expect(repo.cli("doctor")).toMatchObject({ status: 1, stdout: expect.stringContaining("in the future") });
  repo.json("doctor", "--fix");
  repo.json("save");
});

test("doctor --fix leaves that lock while its owner shows signs of life", async () => {
  const repo = makeRepo({ a: "1" }).write({ [FOREIGN]: "" });
  dateAhead(repo, FOREIGN);
  const heartbeat = setInterval(() => dateAhead(repo, FOREIGN), 50);
  const { status } = await repo
    .withFastClock()
    .start("doctor", "--fix")
    .done.finally(() => clearInterval(heartbeat));
  expect([status, repo.has(FOREIGN)]).toEqual([1, true]);
});

test("the wait goes on for as long as the lock changes hands", async () => {
  const lock = makeRepo().path("lock");
  const jobs = Array.from({ length: 25 }, () => withLock(lock, { patienceMs: 2000 }, () => sleep(100)));
  await expect(Promise.all(jobs)).resolves.toHaveLength(25);
});

test("a hook that gave up waiting still shows after another has succeeded", async () => {
  const repo = hookedRepo().write({ [FOREIGN]: "" });
  dateAhead(repo, FOREIGN);
  await new Agent(repo, "A").prompt();
  await new Agent(repo.write({ [FOREIGN]: null }), "B").prompt();
  expect(repo.json("log").snapshots).toHaveLength(1);
  expect(repo.json("status").hookFailure).toMatchObject({ hook: "claude UserPromptSubmit" });
});
