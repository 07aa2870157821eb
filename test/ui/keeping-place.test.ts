import { describe, expect, test } from "vitest";
import { save } from "../../src/index.js";
import { Agent, hookedRepo, withAgent } from "../support/agent.js";
import { makeRepo } from "../support/sandbox.js";
import { hasChromium, lowContrast, press, useChromium } from "./browser.js";
import { startUi } from "./support.js";

const sees = (page, text) => page.getByText(text).first().waitFor();
const selected = (page, text) => page.locator(".row[aria-current=true]", { hasText: text }).waitFor();

describe.skipIf(!hasChromium)("the page", () => {
  const { open, newPage } = useChromium();

  test("keeps its place beyond the first page through a search and a reload, and Enter goes to the first match", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Find the needle", { a: "2\n" });
    await agent.turn("Another needle", { a: "3\n" });
    for (let at = 0; at < 85; at++) await save({ ...repo.options, message: `Step ${at}` });
    const page = await open(repo, { view: "Timeline" });
    await selected(page, "Step 84");
    await page.keyboard.type("/needle\n");
    await page.locator(".row:focus", { hasText: "Another needle" }).waitFor();
    await page.keyboard.type("j/");
    await page.keyboard.press("Escape");
    await sees(page, "Back to the latest");
    await selected(page, "Find the needle");
    await page.reload();
    await selected(page, "Find the needle");
    await page.keyboard.press("k");
    await selected(page, "Another needle");
    expect(await lowContrast(page)).toEqual([]);
    await press(page, "Back to the latest");
    await selected(page, "Step 84");
  });

  test("says that the server has stopped, and stops loading", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("Edit", { "one/long/path/of/folders/and/a-file.ts": "2\n" });
    const [server, page] = [await startUi(repo), await newPage()];
    await page.setViewportSize({ width: 390, height: 800 });
    await page.goto(server.url);
    await sees(page, "1 of 1 hunk");
    await page.keyboard.press("2");
    await sees(page, "Revert file");
    expect((await page.locator(".file .path").boundingBox()).height).toBeLessThan(45);
    await server.kill();
    await page.keyboard.press("f");
    await sees(page, "The server has stopped");
    await page.getByRole("progressbar").first().waitFor({ state: "detached" });
    await page.close();
  });

  test("shows notes as they were written, and marks a closed session", async () => {
    const repo = makeRepo({ a: "1" });
    const { folder, session } = repo.json("start", "first", "--goal", "g");
    const lines = ["[ADR-7]: Postgres", "See pkg\\__init__.py", "Read [the design](../design.md)"];
    repo.write({
      [`${folder}/CONTEXT.md`]: `${repo.read(`${folder}/CONTEXT.md`)}\n## More\n\n${lines.join("\n\n")}\n`,
    });
    const page = await open(repo, { view: "Sessions" });
    await sees(page, "ADR-7");
    for (const line of lines) expect(await page.locator("main").textContent()).toContain(line);
    repo.json("close");
    repo.json("start", "second");
    await sees(page, "-second");
    await selected(page, "closed");
    expect(await page.locator("main h1").first().textContent()).toBe(session);
  });

  test("shows a held commit's mode and link, and the commit that supersedes it withdraws it", async () => {
    const repo = makeRepo({
      ".checkpoint.yaml": "policy:\n  - on: commit\n    paths: [bin/**]\n    reason: careful\n",
      "bin/run": "1\n",
    });
    repo.json("init");
    repo.sh("chmod +x bin/run; ln -s one bin/link; git add -A; ! git commit -qm m");
    repo.sh("ln -sfn two bin/link; git add -A; ! git commit -qm m");
    expect(
      repo
        .json("gate", "list")
        .gates.map(({ phase }) => phase)
        .sort(),
    ).toEqual(["Pending", "Withdrawn"]);
    const page = await open(repo, { view: "Gates" });
    await sees(page, "100644 → 100755");
    await sees(page, "a link");
  });

  test("names the rejection of a call that is tried again", async () => {
    const repo = hookedRepo({
      ".checkpoint.yaml": "policy:\n  - on: command\n    match: [deploy]\n    reason: careful\n",
    });
    const agent = new Agent(repo);
    await agent.prompt();
    await agent.open("Bash", { command: "deploy" });
    repo.json("reject", repo.json("gate", "list").gates[0].name, "-m", "Not on a Friday");
    await agent.open("Bash", { command: "deploy" });
    await sees(
      await open(repo, { view: "Gates" }),
      /rejected the same before, as careful-\w+: Not on a Friday/,
    );
  });
});

test("the history of a sprint has a save that changed only its index", async () => {
  const repo = makeRepo({
    ".ai_state/_index.md": "---\ncurrent_sprint_slug: s1\nstage: plan\n---\n",
    ".ai_state/sprints/s1/design.md": "1\n",
  });
  repo.json("save", "--did", "Planned");
  repo.write({ ".ai_state/_index.md": `${repo.read(".ai_state/_index.md")}By hand\n` });
  repo.json("save", "--stage", "impl");
  const { call } = await startUi(repo);
  const [{ commit }] = (await call("notes", { session: "s1" })).result.history;
  const { result } = await call("notesChange", { session: "s1", commit });
  expect(result.find(({ path }) => path === ".ai_state/_index.md").after.text).toContain("stage: impl");
});
