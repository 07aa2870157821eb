// The objects that a save writes without git.
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { CLI, makeRepo, manyFiles } from "../support/sandbox.js";

const looseFile = (oid) => `.git/objects/${oid.slice(0, 2)}/${oid.slice(2)}`;

test.for(["sha1", "sha256"].flatMap((hash) => [3, 150].map((amount) => [hash, amount])))(
  "git reads what was written in a %s repository for %i files",
  ([hash, amount]) => {
    const repo = makeRepo({ a: "1" }, `--object-format=${hash}`);
    repo
      .write(
        manyFiles(
          amount,
          (at) => `new/${at}`,
          (at) => "x".repeat(at),
        ),
      )
      .json("save");
    expect(repo.git("show", "checkpoints:new/2")).toBe("xx");
    expect(repo.tree()).toHaveLength(amount + 1);
    expect(readdirSync(repo.path(".git/objects")).filter((name) => name.startsWith("tmp"))).toEqual([]);
    repo.expectHealthy();
  },
);

test("an object is flushed to disk before it gets its name, and so is the ref", () => {
  const repo = makeRepo({ a: "1" }).write({
    a: "2",
    "../spy.cjs": `const fs = require("fs"), { fsync, renameSync } = fs, flushed = new Set();
      fs.fsync = (fd, done) => fsync(fd, (error) => (flushed.add(fs.fstatSync(fd).ino), done(error)));
      fs.renameSync = (from, to) => {
        if (/objects.\\w\\w.\\w+$/.test(to)) console.error(flushed.has(fs.statSync(from).ino));
        renameSync(from, to);
      };`,
  });
  const env = { GIT_TRACE2_EVENT: `${repo.base}/trace` };
  const { stderr } = repo.exec(process.execPath, ["-r", "../spy.cjs", CLI, "save"], { env });
  if (process.platform !== "darwin") expect(stderr).toMatch(/^(true\n){3,}$/);
  expect(repo.read("../trace")).toMatch(
    /"start".*core\.fsync(=objects,reference|ObjectFiles=true).*"update-ref"/,
  );
});

test("an object that a power cut left empty is written again", () => {
  const repo = makeRepo({ a: "1" }).write({ a: "2" });
  repo.write({ [looseFile(repo.git("hash-object", "a"))]: "" }).json("save");
  expect(repo.git("show", "checkpoints:a")).toBe("2");
  repo.expectHealthy();
});

test("an old object that a save needs again is safe from git prune", () => {
  const repo = makeRepo({ a: "1" }).write({ a: "2" });
  const file = looseFile(repo.git("hash-object", "-w", "a"));
  repo.sh(`touch -t 200001010000 ${file}`);
  repo.json("save");
  expect(repo.sh(`find ${file} -mtime -1`)).toBe(file);
});

test.for([
  ["false", 0o444, 0o755],
  ["0660", 0o440, 0o770],
])("with core.sharedRepository=%s, objects get git's permissions", ([shared, file, folder]) => {
  const repo = makeRepo(undefined, `--shared=${shared}`).write({ a: "2" });
  repo.json("save");
  const path = looseFile(repo.git("hash-object", "a"));
  expect([repo.mode(path), repo.mode(`${path}/..`)]).toEqual([file, folder]);
});
