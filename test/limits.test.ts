import { truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { handoffMessage } from "./support/internals.js";
import { makeRepo, manyFiles } from "./support/sandbox.js";
import { BRANCH, ID, makeTeam, originOf, WORK } from "./sync/team.js";

test("a gate of more than 512 MiB is refused, and none is opened", () => {
  const files = manyFiles(11, (at) => `data/${at}`, String);
  const repo = makeRepo({ a: "1\n" }).write(files);
  for (const name of Object.keys(files)) truncateSync(repo.path(name), 50 * 2 ** 20);
  expect(repo.failure("gate", "open", "g", "--reason", "Confirm", "--artifact", "data")).toMatchObject({
    code: "too-large",
    message: "the limit is 512 MiB in one gate, and data has 550 MiB",
  });
  expect(repo.json("gate", "list").gates).toEqual([]);
});

test("a push of more than 200,000 new file versions is refused, and nothing is sent", () => {
  const { ann, remote } = makeTeam();
  const stored = (input, ...args) => ann.exec("git", args, { input }).stdout.trim();
  const treeOf = (entry) =>
    stored(Array.from({ length: 448 }, (_, at) => `${entry}\t${at}\n`).join(""), "mktree");
  // One folder under many names makes 448 × 448 files out of three objects.
  const folder = treeOf(`100644 blob ${stored("new\n", "hash-object", "-w", "--stdin")}`);
  const head = ann.git("rev-parse", "HEAD");
  const message = handoffMessage("Hand off", { session: ID, origin: originOf(ann), branch: BRANCH, head });
  ann.git("branch", BRANCH);
  ann.git(
    "update-ref",
    WORK,
    ann.git("commit-tree", treeOf(`040000 tree ${folder}`), "-p", head, "-m", message),
  );
  const before = remote.refs();
  expect(ann.failure("push")).toMatchObject({
    code: "too-large",
    message: expect.stringMatching(
      /^the limit is 200,000 new file versions in one push, and this one has 200,70\d$/,
    ),
  });
  expect(remote.refs()).toBe(before);
});
