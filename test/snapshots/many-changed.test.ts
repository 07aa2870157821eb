import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { backupsOf, plainFolder } from "../places/support.js";
import { withAgent } from "../support/agent.js";

const many = Object.fromEntries(Array.from({ length: 520 }, (_, at) => [`many/${at}`, `${at}\n`]));

const inRepository = () => {
  const { repo, agent } = withAgent({ a: "1\n" });
  return { folder: repo.write(many), agent, gitFolder: () => `${repo.dir}/.git` };
};

const inFolder = () => {
  const { folder, agent } = plainFolder({ a: "1\n", ...many });
  return { folder, agent, gitFolder: () => backupsOf(folder)[0].path };
};

test.each([
  ["a repository", inRepository],
  ["a plain folder", inFolder],
])("in %s with hundreds of uncommitted files, each turn comes back", async (_, make) => {
  const { folder, agent, gitFolder } = make();
  await agent.turn("Begin", "echo 2 > a");
  const cache = `${gitFolder()}/checkpoint/cache/older-hashes`;
  expect(existsSync(cache)).toBe(true);
  const states = [folder.files()];
  const turns = [
    [{ "many/1": "edited\n" }, { "many/new": "made\n" }],
    ["rm many/2 many/new; echo again > many/1"],
    [{ "many/2": "back\n" }, "mv many/3 many/moved"],
    [`rm many/4 '${cache}'`],
    ["rm -r many"],
  ];
  for (const steps of turns) {
    await agent.turn("Work", ...steps);
    states.push(folder.files());
  }
  for (const state of states.slice(0, -1).reverse()) {
    folder.json("undo");
    expect(folder.files()).toEqual(state);
  }
});
