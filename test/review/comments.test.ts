import { expect, test } from "vitest";
import { addComment, keepHunks, review, unreviewed } from "../../src/actions/review/unreviewed.js";
import { Agent, byHand, numbered } from "../support/agent.js";
import { threeHunks } from "./support.js";

async function commented(text = "Why this?") {
  const { repo, agent } = await threeHunks();
  const [{ id: turn }] = (await unreviewed(repo.options))[0].turns;
  await addComment({ ...repo.options, turn, path: "a", line: 18, quote: "second", text });
  const isSent = async () => Boolean((await review({ ...repo.options, turns: [turn] })).comments[0].sentAt);
  return { repo, agent, isSent };
}

test("a comment goes with the next prompt of its conversation, once, with the line as it is by then", async () => {
  const { repo, agent, isSent } = await commented("Why this?\n- a:1, which is no comment");
  const other = new Agent(repo, "B");
  await other.turn("Something else");
  expect([other.told.join().includes("Why this"), await isSent()]).toEqual([false, false]);
  byHand(repo, { a: `new\n${numbered({ 2: "first", 18: "reworded" })}` });
  await agent.turn("Next");
  await agent.turn("And again");
  expect(agent.told.filter((text) => text.includes("Why this"))).toEqual([
    expect.stringContaining("- a:19, which reads `reworded` (it was `second`):\n    Why this?\n    - a:1,"),
  ]);
  expect(await isSent()).toBe(true);
  repo.json("prune", "--prompts");
  expect(repo.read(".git/checkpoint/comments.json")).not.toContain("Why this");
});

test("it goes to any conversation once its own has ended, and follows a renamed file", async () => {
  const { repo, agent } = await commented();
  await agent.send("SessionEnd");
  repo.sh("mv a b");
  const next = new Agent(repo, "B", "codex");
  await next.prompt();
  expect(next.told.join()).toContain("- b:18, which reads `second`:\n    Why this?");
});

test("what was kept does not come up again unless it changes, and what the person committed does not at all", async () => {
  const { repo, agent } = await threeHunks();
  const open = async () =>
    (await unreviewed(repo.options))[0].turns.map(({ prompt, open }) => `${prompt} ${open}`);
  const turns = [(await unreviewed(repo.options))[0].turns[0].id];
  const { files } = await review({ ...repo.options, turns });
  await keepHunks({ ...repo.options, turns, keys: [files[0].hunks[0].sources[0].key] });
  byHand(repo, { mine: "1\n" });
  expect(await open()).toEqual(["Edit 2"]);
  repo.sh("git add x; git commit -qm x");
  expect(await open()).toEqual(["Edit 1"]);
  await agent.turn("Again", { a: numbered({ 2: "changed", 18: "second" }) }, "git commit -qam Agent");
  expect(await open()).toContain("Again 1");
  repo.commit();
  expect(await open()).toEqual([]);
});
