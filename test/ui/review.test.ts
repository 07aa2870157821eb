import { describe, expect, test } from "vitest";
import { secondWorktree, threeHunks, writes } from "../review/support.js";
import { byHand, numbered, withAgent } from "../support/agent.js";
import { manyFiles, until } from "../support/sandbox.js";
import { addedLines, hasChromium, lowContrast, useChromium } from "./browser.js";

const sees = (page, text) => page.getByText(text).first().waitFor();

async function type(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Confirms the plan in the dialog, whose button has the focus. */
async function confirm(page, verb) {
  await page
    .getByRole("dialog")
    .getByRole("button", { name: verb, exact: true })
    .and(page.locator(":focus"))
    .waitFor();
  await type(page, "Enter");
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

describe.skipIf(!hasChromium)("the review", () => {
  const { open } = useChromium();

  test.each([
    ["light", 1280],
    ["dark", 1280],
    ["light", 390],
  ])("keeps, drops, comments and commits by keyboard, %s and %i pixels wide", async (colorScheme, width) => {
    const { repo, agent } = await threeHunks();
    byHand(repo, { mine: "mine\n" });
    await agent.turn("A question");
    const page = await open(repo);
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await sees(page, "3 of 3 hunks to review");
    expect(await addedLines(page)).toEqual(["first", "second", "x"]);
    expect(await page.locator("header nav button").allTextContents()).toEqual(["Review ", "Timeline "]);
    await type(page, "y", "x");
    await sees(page, "Dropped a hunk of a");
    expect(repo.read("a")).toBe(numbered({ 2: "first" }));
    await type(page, "c");
    await page.keyboard.type("Name it <b>better</b>\n");
    await sees(page, "waiting for the next prompt");
    expect(await lowContrast(page)).toEqual([]);
    expect(
      await page.evaluate(() =>
        [document.documentElement, document.querySelector("main")].every(
          (box) => box.scrollWidth <= box.clientWidth,
        ),
      ),
    ).toBe(true);
    await agent.turn("Go on");
    expect(agent.told.join()).toMatch(/a:18 \+second[^]*x:1, which reads `x`:\n {4}Name it <b>better<\/b>/);
    await sees(page, "sent to claude just now");

    await page.reload();
    await sees(page, "1 of 3 hunks to review");
    await type(page, "y");
    await sees(page, "All reviewed");
    await type(page, "C");
    await page.getByLabel("Commit message").and(page.locator(":focus")).waitFor();
    await type(page, "Control+a");
    await page.keyboard.type("From the page");
    await type(page, "Control+Enter");
    await page.getByRole("dialog", { name: "Committed" }).waitFor();
    expect([repo.git("log", "-1", "--format=%B"), repo.git("status", "-s")]).toEqual([
      "From the page",
      "?? mine",
    ]);
    await sees(await open(repo), "Nothing new to review");
  });

  test("drops a hunk after the file was saved in an editor, and z puts it back from the next one", async () => {
    const { repo } = await threeHunks();
    const page = await open(repo);
    await sees(page, "3 of 3 hunks to review");
    repo.write({ a: numbered({ 2: "first", 10: "mine", 18: "second" }) });
    for (let seen = 0; seen < 2; seen++) await page.waitForResponse(/api\/review/);
    await type(page, "x");
    await sees(page, "Dropped a hunk of a");
    expect(repo.read("a")).toBe(numbered({ 10: "mine", 18: "second" }));
    await type(page, "z");
    await sees(page, "This applies 1 hunk of");
    await confirm(page, "Put back");
    expect(repo.read("a")).toBe(numbered({ 2: "first", 10: "mine", 18: "second" }));
  });

  test("z puts back a turn's last hunk from the next turn", async () => {
    const { repo, agent } = withAgent();
    await agent.turn("One", { b: "1\n" });
    await agent.turn("Two", { c: "1\n" });
    const page = await open(repo);
    await sees(page, "1 of 1 hunk to review");
    const first = await page.locator("main h1").textContent();
    await type(page, "x");
    await page.locator("main h1", { hasText: first === "One" ? "Two" : "One" }).waitFor();
    await sees(page, "1 of 1 hunk to review");
    await type(page, "z");
    await confirm(page, "Put back");
    expect([repo.read("b"), repo.read("c")]).toEqual(["1\n", "1\n"]);
  });

  test("offers a turn together with the kept one that it builds on", async () => {
    const { repo, agent } = withAgent({ a: numbered() });
    await agent.turn("Write it", { a: numbered({ 2: "draft" }) });
    const page = await open(repo);
    await sees(page, "1 of 1 hunk to review");
    await type(page, "y");
    await sees(page, "Commit 1 kept turn");
    await agent.turn("Mend it", { a: numbered({ 2: "mended" }) });
    const later = await open(repo);
    await sees(later, "1 of 1 hunk to review");
    await type(later, "C");
    await sees(later, "Commit 2 turns on main");
    await sees(later, /It builds on claude's turn.*Write it/);
    await later.getByRole("button", { name: "Commit", exact: true }).click();
    await later.getByRole("dialog", { name: "Committed" }).waitFor();
    expect(repo.git("status", "-s")).toBe("");
  });

  test("marks changed words, expands context, goes side by side, and splits a hunk", async () => {
    const long = (changes) => numbered() + numbered(changes).replaceAll("line", "row");
    const { repo, agent } = withAgent({ a: long({}) });
    await agent.turn("Edit", { a: long({ 10: "row ten", 12: "row twelve" }) });
    const page = await open(repo);
    await sees(page, "26 unchanged lines");
    expect(await page.locator("mark").allTextContents()).toEqual(["10", "ten", "12", "twelve"]);
    await type(page, "e");
    await sees(page, "↕ 6 unchanged lines");
    await type(page, "w");
    await page.locator(".sides").waitFor();
    expect(await page.locator("tr:has(td.added)").first().locator("td").allTextContents()).toEqual([
      "30",
      "row 10",
      "30",
      "row ten",
    ]);
    await type(page, "s", "j", "x");
    await until(() => repo.read("a") === long({ 10: "row ten" }));
    await type(page, "j", "z");
    await confirm(page, "Put back");
    expect(repo.read("a")).toBe(long({ 10: "row ten", 12: "row twelve" }));
    await sees(page, "2 of 2 hunks to review");
  });

  test("refuses to drop a hunk whose file has changed since it was shown", async () => {
    const { repo } = await threeHunks();
    const page = await open(repo, { mayRefuse: true });
    await sees(page, "3 of 3 hunks");
    const mine = numbered({ 2: "first", 10: "mine", 18: "second" });
    await page.route("**/api/drop", (route) => {
      repo.write({ a: mine });
      return route.continue();
    });
    await type(page, "x");
    await sees(page, "has changed since it was shown");
    await sees(page, "3 of 3 hunks");
    expect(repo.read("a")).toBe(mine);
  });

  test("shows several turns as one diff, and drops from all of them in one step", async () => {
    const { repo, agent } = await threeHunks();
    await agent.turn("Again", { a: numbered({ 2: "third", 18: "second" }) });
    const page = await open(repo);
    await sees(page, "1 of 1 hunk");
    await type(page, "o");
    await sees(page, "3 of 3 hunks");
    expect(await addedLines(page)).toEqual(["third", "second", "x"]);
    await type(page, "x");
    await sees(page, "Dropped a hunk of a");
    expect(repo.read("a")).toBe(numbered({ 18: "second" }));
    await type(page, "u");
    await confirm(page, "Undo");
    expect(repo.read("a")).toBe(numbered({ 2: "third", 18: "second" }));
    await sees(page, "3 of 3 hunks");
  });

  test("shows another worktree's agent at work, and picks its attempt in place of this one's", async () => {
    const { repo, agent } = withAgent({ a: numbered() });
    const { other, rival } = secondWorktree(repo);
    await agent.turn("Try it", { a: numbered({ 2: "claude" }), x: "x\n" });
    const page = await open(repo);
    await sees(page, "2 of 2 hunks");
    await rival.prompt("Try it too");
    await sees(page, "is at work: Try it too");
    await rival.shell(writes("a", numbered({ 2: "codex", 18: "extra" })));
    await rival.stop();
    await page.getByRole("button", { name: /Try it too/ }).waitFor();
    await type(page, "]");
    await sees(page, "Pick into repo");
    await type(page, "j", "x");
    await until(() => other.read("a") === numbered({ 2: "codex" }));
    await page.getByLabel("Compare with").selectOption({ index: 1 });
    await sees(page, "Pick A in place of B");
    await type(page, "A");
    await confirm(page, "Pick");
    expect(repo.files()).toEqual(other.files());
    expect(repo.json("blame", "a").lines[1].agent).toBe("codex");
  });

  test("goes on through more files than one page has, and then to the next turn", async () => {
    const { repo, agent } = await threeHunks();
    await agent.turn("Many", () =>
      agent.slow("touch *", () =>
        repo.write(
          manyFiles(
            30,
            (at) => `f${at + 10}`,
            (at) => `text ${at}\n`,
          ),
        ),
      )(),
    );
    const page = await open(repo);
    await sees(page, "30 of 30 hunks");
    await type(page, ...Array(29).fill("y"));
    await sees(page, "text 29");
    expect(await page.getByRole("navigation", { name: "Files" }).getByText("✓").count()).toBe(29);
    await type(page, "y");
    await sees(page, "3 of 3 hunks");
  });
});
