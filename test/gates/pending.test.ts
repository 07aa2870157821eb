import { expect, test } from "vitest";
import { makeFolder, makeRepo } from "../support/sandbox.js";

test("a command without a gate offers itself for each pending one", () => {
  const repo = makeRepo({ a: "1\n" });
  expect(repo.failure("approve").hint).toContain("no gate is pending");
  for (const name of ["done", "design"]) repo.json("gate", "open", name, "--reason", "Confirm");
  repo.json("approve", "done");
  for (const command of ["approve", "reject", "request-changes", "gate show"]) {
    const { status, hint } = repo.at("..").failure("-C", repo.dir, ...command.split(" "));
    expect([status, hint.match(/^pending.*/gm)]).toEqual([
      2,
      [`pending (Confirm): git checkpoint ${command} default/design`],
    ]);
  }
});

test("outside a repository it gives the usage", () => {
  expect(makeFolder().failure("approve")).toMatchObject({ status: 2, hint: expect.stringMatching(/^usage/) });
});
