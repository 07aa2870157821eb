import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { backupsOf, plainFolder } from "../places/support.js";
import { withAgent } from "../support/agent.js";
import { sleep } from "../support/sandbox.js";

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

test("in a plain folder whose files have been still, each kind of change is noticed", async () => {
  const { folder, agent, gitFolder } = inFolder();
  await agent.turn("Begin");
  await sleep(1200);
  await agent.turn("Look", "./nothing");
  const cache = `${gitFolder()}/checkpoint/cache`;
  const index = folder.sh(`ls '${cache}'/untouched-*.index`);
  for (const [command, changed] of [
    ["cp -p many/1 ../then; echo 7 > many/1; touch -r ../then many/1", ["many/1"]],
    ["chmod +x many/2; rm many/3; ln -sf 1 many/4", ["many/2", "many/3", "many/4"]],
    ["echo many/5 > .gitignore", [".gitignore"]],
    ["rm .gitignore", [".gitignore"]],
    [`echo junk > '${index}'; echo new > many/6`, ["many/6"]],
  ]) {
    await agent.turn("Change", command);
    expect(folder.json("show").changes.map(({ path }) => path)).toEqual(expect.arrayContaining(changed));
    folder.sh(`mv '${cache}' ../cache`);
    expect(folder.json("save").created, command).toBe(false);
    folder.sh(`rm -r '${cache}'; mv ../cache '${cache}'`);
  }
});
