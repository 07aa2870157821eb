// What git says of a repository's settings is cached, and must never be out of date.
import { expect, test } from "vitest";
import { makeRepo, until } from "../support/sandbox.js";

const EXCLUDE = "[checkpoint]\nexclude = data\n";

function asksGit(repo) {
  repo
    .write({ "../trace": "" })
    .at(".", { GIT_TRACE2_EVENT: `${repo.base}/trace` })
    .json("save");
  return repo.read("../trace").includes("--show-origin");
}

test.for([
  ["include.path", "../../extra", "../extra"],
  ["include.path", "~/extra", "../home/extra"],
  ["includeIf.gitdir:repo/.path", "extra", ".git/extra"],
])("a file that appears at %s = %s is heeded at once", async ([key, value, file]) => {
  const repo = makeRepo({ a: "1" });
  repo.git("config", key, value);
  await until(() => !asksGit(repo));
  repo.write({ [file]: EXCLUDE, data: "x" }).json("save");
  expect(repo.tree()).toEqual(["a"]);
});

test("so is an edit to a file that an included one includes", async () => {
  const repo = makeRepo({ a: "1" }).write({
    "../one/first": "[include]\npath = second\n",
    "../one/second": "",
  });
  repo.git("config", "include.path", "../../one/first");
  await until(() => !asksGit(repo));
  repo.write({ "../one/second": EXCLUDE, data: "x" }).json("save");
  expect(repo.tree()).toEqual(["a"]);
});

test("settings that depend on the branch follow a switch", async () => {
  const repo = makeRepo({ a: "1" }).write({ "../extra": EXCLUDE });
  await until(() => !asksGit(repo));
  repo.git("config", "includeIf.onbranch:topic.path", "../../extra");
  repo.sh("sleep 0.2");
  repo.json("save");
  repo.git("switch", "-qc", "topic");
  repo.write({ data: "x" }).json("save");
  expect(repo.tree()).toEqual(["a"]);
});
