import fc from "fast-check";
import { expect, test } from "vitest";
import { Shells } from "../../src/os/shells.js";

const env = { PATH: process.env.PATH, KEPT: "kept", DROPPED: "dropped" };
const shells = new Shells(env);
const run = (words, more = {}) => shells.run({ words, cwd: "/", env, ...more });

test("any bytes go in and come out, and any text stays one argument", async () => {
  const word = fc.string({ unit: "binary" }).filter((text) => !text.includes("\0"));
  await fc.assert(
    fc.asyncProperty(fc.uint8Array({ maxLength: 300 }), word, async (bytes, text) => {
      const words = ["sh", "-c", 'cat; printf %s "$1$VALUE" >&2; exit 7', "sh", text];
      expect(await run(words, { input: Buffer.from(bytes), env: { ...env, VALUE: text } })).toEqual({
        stdout: Buffer.from(bytes),
        stderr: text + text,
        status: 7,
      });
    }),
    {
      seed: Number(process.env.TEST_SEED ?? 1),
      numRuns: 100,
      examples: [[Uint8Array.of(45, 37, 92, 0, 49), "'$(x)\n"]],
    },
  );
});

test("a command's folder and variables do not outlast it", async () => {
  const words = ["sh", "-c", 'echo "$PWD $KEPT ${DROPPED-none} $ADDED"'];
  const first = await run(words, { cwd: "/dev", env: { ...env, DROPPED: undefined, ADDED: "added" } });
  expect([String(first.stdout), String((await run(words)).stdout)]).toEqual([
    "/dev kept none added\n",
    "/ kept dropped \n",
  ]);
});

test("long outputs of commands at the same time stay apart", async () => {
  const sizes = [65_530, 65_536, 3_000_000, 0];
  const outputs = await Promise.all(sizes.map((size) => run(["head", "-c", `${size}`, "/dev/zero"])));
  expect(outputs.map(({ stdout }) => stdout.length)).toEqual(sizes);
});

test("a missing folder, a missing program and a killed shell are failures, and the next command runs", async () => {
  expect((await run(["true"], { cwd: "/no/such" })).status).not.toBe(0);
  expect((await run(["no-such-program"])).status).toBe(127);
  expect((await run(["sh", "-c", "kill -9 $PPID"])).status).toBe(128);
  expect((await run(["true"])).status).toBe(0);
});

test("what no line can say is left to the caller", () => {
  expect(run(["cat"], { input: "x".repeat(20_000) })).toBeUndefined();
  expect(run(["true"], { env: { ...env, "a;b": "c" } })).toBeUndefined();
});
