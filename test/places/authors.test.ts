import { expect, test } from "vitest";
import { allObjects } from "../history/support.js";
import { byHand } from "../support/agent.js";
import { folderOfRepositories, globalAgent } from "./support.js";

const writersOf = (repo) => repo.json("blame", "x").lines.map(({ author, prompt }) => prompt ?? author);

/** An agent that was started above `api`, a person and an agent inside each add a line. */
async function afterThreeWriters() {
  const made = folderOfRepositories();
  const { api, agent } = made;
  await agent.turn("Edit from above", { "api/x": "api\nconst edited = 1;\n" });
  byHand(api, { x: `${api.read("x")}const typed = 2;\n` });
  await agent.turn("Run from above", "echo 'const run = 3;' >> api/x");
  await globalAgent(api, "B").turn("Edit inside", { x: `${api.read("x")}const inside = 4;\n` });
  return made;
}

const WRITERS = ["commit", "Edit from above", "outside", "Run from above", "Edit inside"];

test("blame and why in a repository name the turns of an agent that was started above it", async () => {
  const { api, folder } = await afterThreeWriters();
  expect(writersOf(api)).toEqual(WRITERS);
  expect(folder.json("blame", "api/x")).toEqual({ ...api.json("blame", "x"), path: "api/x" });
  expect(folder.json("why", "api/x:4")).toMatchObject({ path: "api/x", prompt: "Run from above" });
  expect(api.json("why", "x:2")).toMatchObject({ agent: "claude", prompt: "Edit from above" });
});

test("a line that the call itself has saved or committed in there is still the agent's", async () => {
  const { api, agent } = folderOfRepositories();
  await agent.turn(
    "Commit",
    "cd api && echo 'const made = 1;' >> x && git checkpoint -q && git commit -qam Made",
  );
  expect(writersOf(api)).toEqual(["commit", "Commit"]);
});

test("a line that a person has committed is not given to the next turn", async () => {
  const { api, agent } = folderOfRepositories();
  api.sh("rm draft");
  await agent.turn("First", { "api/x": "api\nconst first = 1;\n" });
  api.sh("git commit -qam First && echo 'const typed = 2;' >> x && git commit -qam Typed");
  await agent.turn("Second", { "api/x": `${api.read("x")}const second = 3;\n` });
  expect(writersOf(api)).toEqual(["commit", "First", "outside", "Second"]);
});

test("lines that one command writes and commits stay that turn's, whatever follows", async () => {
  const { folder, api, agent } = folderOfRepositories();
  await agent.turn("First", { "api/x": "api\nconst first = 1;\n" });
  for (const name of ["Second", "Third"])
    await agent.turn(
      name,
      `cd api && echo 'const ${name} = 2;' >> x && git add -A && git commit -qm ${name}`,
    );
  const writers = ["commit", "First", "Second", "Third"];
  expect(writersOf(api)).toEqual(writers);
  await globalAgent(api, "B").turn("Inside", { other: "other\n" });
  expect(writersOf(api)).toEqual(writers);
  for (const place of [folder, api]) place.json("prune", "--keep", "1");
  expect(writersOf(api)).toEqual(writers);
});

test("the answer outlasts the snapshots, and the folder's prune erases its prompts and paths", async () => {
  const { folder, api } = await afterThreeWriters();
  api.sh("git commit -qam Work");
  for (const place of [folder, api]) {
    place.json("save", "-m", "Latest");
    expect(place.json("prune", "--keep", "1").removed).toBeGreaterThan(0);
  }
  expect(writersOf(api)).toEqual(WRITERS.with(2, "commit"));
  expect(allObjects(api)).not.toContain("from above");

  folder.json("prune", "--prompts");
  expect(writersOf(api)).toEqual(["commit", "agent", "commit", "agent", "agent"]);
  expect(folder.sh("grep -rlE 'from above|Edit inside' api/.git ../home || true")).toBe("");
  folder.json("prune", "--path", "api/x");
  expect(api.git("grep", "-h", "files", "refs/checkpoint-authors", "--", "commits")).not.toContain('"x"');
});

test("log, show and summary of that repository's commits name those turns", async () => {
  const { api } = await afterThreeWriters();
  api.sh("git commit -qam Work");
  for (const words of [
    ["log", "HEAD~..HEAD"],
    ["show", api.git("rev-parse", "HEAD").trim()],
    ["summary", "HEAD~..HEAD"],
  ])
    expect(api.cli(...words).stdout).toMatch(
      /Edit from above[^]*Run from above|Run from above[^]*Edit from above/,
    );
});

test("a line that was undone and redone from above keeps its turn, also once it is committed and pruned", async () => {
  const { folder, api, agent } = folderOfRepositories();
  await agent.turn("Write", "echo 'const back = 1;' >> api/x");
  folder.json("undo");
  folder.json("redo");
  expect(writersOf(api)).toEqual(["commit", "Write"]);
  api.sh("git commit -qam Work");
  folder.json("prune", "--keep", "1");
  expect(writersOf(api)).toEqual(["commit", "Write"]);
});

test("summary lists the commands after an edit in that repository, and not the edit", async () => {
  const { api, agent } = folderOfRepositories();
  await agent.turn("Write", "echo 'const made = 1;' >> api/x", "node -e 0");
  api.sh("git commit -qam Work");
  const { stdout } = api.cli("summary", "HEAD~..HEAD");
  expect(stdout).toContain("node -e 0");
  expect(stdout).not.toContain("echo");
});
