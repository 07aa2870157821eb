import { expect, test } from "vitest";
import { leftovers } from "../faults/trial.js";
import { ownerName } from "../support/internals.js";
import { gitIsAtLeast, makeRepo } from "../support/sandbox.js";

const draftOf = (owner) => `.git-checkpoint-${owner}.tmp`;
const finding = (repo) => repo.json("doctor").checks.find(({ name }) => name === "leftovers").findings[0];

/** With one of each thing that a killed `save` or `init` can leave. */
function afterKills() {
  const repo = makeRepo({ a: "1" });
  repo.json("init", "--agent", "claude");
  const dead = ownerName(Number(repo.sh("echo $$")));
  const paths = [
    `.git/checkpoint/lock/${dead}-0`,
    `.git/checkpoint/setup-lock/${dead}-0`,
    `.git/checkpoint/notes-lock.${dead}-1/${dead}-1`,
    ".git/checkpoint/work/0",
    ".git/checkpoint/cache/tracked.index.tmp",
    `.git/checkpoint/hooks/${draftOf(dead)}`,
    // From git 2.54 the hooks are settings, and `init` writes nothing to that folder.
    `${gitIsAtLeast("2.54") ? ".claude/skills/checkpoint-save" : ".git/hooks"}/${draftOf(dead)}`,
    `.claude/${draftOf(dead)}`,
  ];
  return repo.write(Object.fromEntries(paths.map((path) => [path, ""])));
}

test("doctor counts what killed commands left, and --fix clears it", () => {
  const repo = afterKills();
  expect(finding(repo)).toMatchObject({ status: "warning", message: expect.stringMatching(/^8 leftovers/) });
  repo.json("doctor", "--fix");
  expect(leftovers(repo)).toEqual([]);
  expect(finding(repo).status).toBe("ok");
});

test("uninstall clears it too, with the folders that held it", () => {
  const repo = afterKills();
  repo.json("uninstall", "--dry-run");
  expect(leftovers(repo)).toHaveLength(8);
  repo.json("uninstall");
  expect([leftovers(repo), repo.has(".claude")]).toEqual([[], false]);
});

test("what a living command is working on is no leftover", () => {
  const owner = ownerName(process.pid);
  const paths = [`lock/${owner}-0`, "work/0", draftOf(owner)].map((path) => `.git/checkpoint/${path}`);
  const repo = makeRepo({ a: "1" }).write(Object.fromEntries(paths.map((path) => [path, ""])));
  expect(finding(repo).status).toBe("ok");
  repo.json("uninstall");
  expect(leftovers(repo)).toHaveLength(3);
});
