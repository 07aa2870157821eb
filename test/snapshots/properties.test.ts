import fc from "fast-check";
import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { rollback, save, undo } from "../../src/index.js";
import { LONG } from "../faults/runs.js";
import { withPreview, withRepo } from "../support/internals.js";
import { makeRepo } from "../support/sandbox.js";

const RUNS = {
  seed: Number(process.env.TEST_SEED ?? 20261225),
  numRuns: Number(process.env.TEST_RUNS ?? (LONG ? 20 : 6)),
};

const path = fc
  .array(fc.constantFrom("a", "b", "a.b", "é 文", "x.log", "\udcfe"), { minLength: 1, maxLength: 3 })
  .map((names) => names.join("/"));
const text = fc
  .array(fc.constantFrom("x", "y", "\n", "\r\n", "\0"), { maxLength: 4 })
  .map((parts) => parts.join(""));
const file = fc.oneof(
  { weight: 5, arbitrary: fc.record({ content: text, mode: fc.constantFrom(0o644, 0o644, 0o755, 0o600) }) },
  { weight: 1, arbitrary: fc.record({ link: fc.constantFrom("a", "nowhere") }) },
  { weight: 2, arbitrary: fc.constant(null) },
);
const edits = fc.array(fc.tuple(path, file), { maxLength: 8 });

/** Writes whatever is in the way. */
function apply(repo, list) {
  for (const [name, value] of list) {
    const present = repo.files();
    const blocker = Object.keys(present).find((other) => name.startsWith(`${other}/`));
    const inPlace = value?.content !== undefined && /^\d/.test(present[name] ?? "");
    if (!inPlace) repo.write({ [blocker ?? name]: null });
    if (value) repo.write({ [name]: value });
  }
}

/** A rollback never widens permissions, so only the owner's are sure to be the same. */
const ownerView = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, value]) => [name, value.replace(/^(\d)\d\d/, "$1")]));

test("any tree, saved, mangled and rolled back, is identical, and undo brings back the mangled one", async () => {
  await fc.assert(
    fc.asyncProperty(
      edits,
      edits,
      edits,
      fc.constantFrom("false", "true", "input"),
      async (committed, own, mangling, autocrlf) => {
        const repo = makeRepo();
        // Clean files return as a checkout writes them, so these hold no line ending to convert.
        apply(
          repo,
          committed.map(([name, value]) => [
            name,
            value?.content === undefined ? value : { ...value, content: "committed" },
          ]),
        );
        repo.commit();
        repo.git("config", "core.autocrlf", autocrlf);
        apply(repo, own);
        const saved = repo.files();
        const { id } = await save(repo.options);
        apply(repo, mangling);
        const mangled = repo.files();
        const { restored, removed } = await rollback(id, repo.options);
        expect(ownerView(repo.files())).toEqual(ownerView(saved));
        for (const name of Object.keys(saved))
          if (saved[name].startsWith("600")) expect(repo.files()[name]).toBe(saved[name]);
        expect((await save(repo.options)).created).toBe(false);
        if (restored.length + removed.length > 0) await undo(repo.options);
        expect(repo.files()).toEqual(mangled);
        repo.expectHealthy();
      },
    ),
    RUNS,
  );
});

const rules = fc.subarray(["a", "b/", "*.log", "!x.log", "/a.b", "*"]).map((lines) => lines.join("\n"));
const step = fc.oneof(
  fc.record({ edits }),
  fc.record({ rules, file: fc.constantFrom(".gitignore", "b/.gitignore", ".git/info/exclude") }),
  fc.record({
    file: fc.constant(".gitattributes"),
    rules: fc.constantFrom("", "* text=auto", "* text eol=crlf"),
  }),
  fc.record({
    script: fc.constantFrom(
      "git add -A",
      "git add -f a",
      "git add -N .",
      "git commit -qam c",
      "git rm -rq --cached a",
      "git stash -qu",
      "git stash pop",
      "git status",
      "git reset -q --hard",
      "git reset -q --soft HEAD~",
      "git checkout -qB side",
      "git clean -qdf",
      "git gc -q --prune=now",
      "chmod 600 a",
      "git ls-files -z | git update-index -z --assume-unchanged --stdin",
      "git init -q b",
      "rm -rf b/.git",
      "mv a c",
      "touch a a.b",
    ),
  }),
);

test("after any edits, ignore-rule changes and git commands, a warm snapshot equals a cold one, and so does a rollback's", async () => {
  const stateNow = (repo) =>
    withRepo(repo.options, (opened) => withPreview(opened, (preview) => preview.capture())).then(
      ({ tree, details }) => ({ tree, details }),
    );
  await fc.assert(
    fc.asyncProperty(edits, fc.array(step, { minLength: 3, maxLength: 8 }), async (first, steps) => {
      const repo = makeRepo();
      apply(repo, first);
      repo.commit();
      const saved = [await save(repo.options)];
      const [cache, aside] = [repo.path(".git/checkpoint/cache"), repo.path("../cache")];
      for (const next of steps) {
        if (next.edits) apply(repo, next.edits);
        else if (next.script) repo.exec("sh", ["-c", next.script]);
        else if (next.file.startsWith(".git/")) repo.write({ [next.file]: next.rules });
        else apply(repo, [[next.file, { content: next.rules }]]);
        saved.push(await save(repo.options));
        const warm = await stateNow(repo);
        expect(repo.git("rev-parse", "refs/checkpoints^{tree}")).toBe(warm.tree);
        renameSync(cache, aside);
        expect(await stateNow(repo)).toEqual(warm);
        renameSync(aside, cache);
      }
      for (const { id } of saved.toReversed()) {
        await rollback(id, { ...repo.options, force: true });
        expect((await save(repo.options)).created).toBe(false);
      }
      repo.expectHealthy();
    }),
    RUNS,
  );
});
