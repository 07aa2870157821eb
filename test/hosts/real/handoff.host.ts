import { expect, test } from "vitest";
import { runAgent } from "../../support/real-agent/index.js";
import { makeRepo } from "../../support/sandbox.js";

test.each([
  ["claude", "codex"],
  ["gemini", "claude"],
  ["opencode", "copilot"],
  ["claude", "gemini"],
] as const)("what %s was asked and tried reaches a teammate's %s, without notes", (first, second) => {
  const ann = makeRepo({ "work.txt": "committed\n" });
  ann.write({ "../home/.profile": `export PATH='${ann.env.PATH}'\n` });
  ann.sh(
    "git clone -q --bare . ../remote.git && git remote add origin ../remote.git && git clone -q ../remote.git ../bob",
  );
  ann.json("init", "--global", "--agent", first, "--agent", second);
  runAgent(ann, first, {
    prompt: "Count the bits. Never use BigInt.",
    steps: [{ shell: "echo table > work.txt" }],
    reply: "A regex did not work. Next, write the lookup.",
  });
  runAgent(ann, first, {
    prompt: "Go on",
    steps: [{ shell: "node -e 'console.error(6 * 7 + ` herons`); process.exit(1)'" }, { error: 400 }],
  });
  expect(ann.json("why", "work.txt:1")).toMatchObject({
    agent: first,
    reply: expect.stringContaining("regex"),
  });
  ann.json("handoff", "bits", "--turns", "--push");

  const bob = ann.at("../bob");
  bob.json("take", "bits");
  const [request] = runAgent(bob, second, { prompt: "Carry on", steps: [] }).requests;
  for (const text of [
    "Never use BigInt",
    "A regex did not work",
    "Next, write the lookup",
    "(failed)",
    "42 herons",
  ])
    expect(request).toContain(text);
});
