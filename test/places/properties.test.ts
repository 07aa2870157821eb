import fc from "fast-check";
import { expect, test } from "vitest";
import { save } from "../../src/index.js";
import { sleep } from "../support/sandbox.js";
import { backupsOf, plainFolder } from "./support.js";

const path = fc.constantFrom("a", "b", "d", "d/a", "d/e/f", "a/b");
const CHANGES = {
  write: "rm -rf $P; mkdir -p $(dirname $P) && echo $N > $P",
  remove: "rm -rf $P",
  link: "rm -rf $P; ln -s target $P",
  move: "mv $P moved$N",
  executable: "chmod +x $P",
  private: "chmod go-rwx $P",
  public: "chmod go+r $P",
  ignore: "echo /$P >> .gitignore",
  unignore: "rm -f .gitignore",
  grow: "head -c 2000 /dev/zero >> $P",
  repository: "git init -q $P",
};
const change = fc.tuple(
  fc.constantFrom("write", "write", "write", ...Object.keys(CHANGES)),
  path,
  fc.boolean(),
);

test("a snapshot of a plain folder is the same with its cache as without", { timeout: 120_000 }, async () => {
  const property = fc.asyncProperty(fc.array(change, { minLength: 8, maxLength: 8 }), async (changes) => {
    const { folder, agent } = plainFolder({ a: "1", "d/a": "2", "d/e/f": "3", still: "4" });
    folder.git("config", "--global", "checkpoint.maxFileSize", "1000");
    await agent.turn("Begin");
    const cache = `${backupsOf(folder).find(({ kind }) => kind === "folder").path}/checkpoint/cache`;
    for (const [N, [how, P, isEdit]] of changes.entries()) {
      // The cache does not rely on a file that was written in the same tick of the clock.
      await sleep(30);
      await save(folder.options);
      const close = isEdit && (await agent.openEdit(P));
      folder.exec("sh", ["-c", CHANGES[how]], { env: { P, N } });
      if (close) await close();
      await save(folder.options);
      folder.sh(`mv '${cache}' ../cache`);
      expect((await save(folder.options)).created, `after ${how} ${P}`).toBe(false);
      folder.sh(`rm -r '${cache}'; mv ../cache '${cache}'`);
    }
  });
  await fc.assert(property, {
    seed: 20270101,
    numRuns: Number(process.env.TEST_RUNS ?? 4),
    endOnFailure: true,
  });
});
