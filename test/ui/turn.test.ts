import { describe, expect, test } from "vitest";
import { Agent, byHand, numbered, withAgent, withoutCallHooks } from "../support/agent.js";
import { addedLines, carryOut, hasChromium, press, useChromium } from "./browser.js";

describe.skipIf(!hasChromium)("a turn, in Chromium", () => {
  const { open } = useChromium();
  const openTimeline = (repo) => open(repo, { view: "Timeline" });
  const callOf = (page, hasText) => page.getByLabel("Calls").getByRole("listitem").filter({ hasText });
  const contents = (repo) => ["a", "b", "c"].map((name) => repo.read(name));

  /** The agent edits a and then b, and a person edits c between its calls. */
  async function openTurn() {
    const { repo, agent } = withAgent({ a: "0\n", b: "0\n", c: "0\n" });
    await agent.prompt("Change both\nand be brief");
    await agent.edit("a", "edited\n");
    byHand(repo, { c: "by hand\n" });
    await agent.shell("false");
    await agent.shell("echo echoed >b");
    await agent.stop("Both are **changed**.");
    const page = await openTimeline(repo);
    await page.getByRole("heading", { name: "Change both" }).waitFor();
    return { repo, agent, page };
  }

  test("it shows its prompt, calls, reply and diff, with a person's edit set apart", async () => {
    const { page } = await openTurn();
    expect(await page.locator(".prompt").textContent()).toBe("Change both\nand be brief");
    expect(await page.locator(".calls code").allTextContents()).toEqual(["a", "false", "echo echoed >b"]);
    expect(await callOf(page, "failed").locator("code").textContent()).toBe("false");
    expect(await page.getByLabel("Reply").locator("strong").textContent()).toBe("changed");
    expect(await addedLines(page)).toEqual(["edited", "echoed", "by hand"]);
    expect(await addedLines(page.locator(".others", { hasText: "meanwhile by a person" }))).toEqual([
      "by hand",
    ]);
    expect(await page.locator(".row .title").allTextContents()).toEqual([
      "Change both (3 calls)",
      "Edited c",
    ]);
  });

  test("reverting it asks about a file that someone else may have written", async () => {
    const { repo, agent } = withAgent({ a: "0\n" });
    await agent.turn("Work", { a: "1\n" }, agent.slow("npm test", { "notes.md": "mine\n" }));
    const page = await openTimeline(repo);
    await page.getByText("may be someone else's").waitFor();
    await page.getByRole("button", { name: "Revert this turn" }).click();
    const dialog = page.getByRole("dialog");
    await dialog.getByText(/Skipped: notes.md .*npm test/).waitFor();
    await dialog.getByLabel("Also take back the changes that may be someone else's").check();
    await dialog.getByText("This changes 2 files").waitFor();
    await dialog.getByRole("button", { name: "Revert" }).click();
    await dialog.waitFor({ state: "detached" });
    expect([repo.read("a"), repo.has("notes.md")]).toEqual(["0\n", false]);
  });

  test("undo keeps later edits by hand, and can take those back instead", async () => {
    const { repo, agent } = withAgent({ a: "0\n" });
    await agent.turn("Work", { x: "x" });
    const page = await openTimeline(repo.write({ a: "mine\n" }));
    await page.getByRole("button", { name: "Undo" }).click();
    const dialog = page.getByRole("dialog");
    await dialog.getByText(/This takes back claude's turn/).waitFor();
    await dialog.getByLabel("Take back the later edits instead").check();
    await dialog.getByText(/This takes back edits outside/).waitFor();
    await dialog.getByRole("button", { name: "Undo" }).click();
    await dialog.waitFor({ state: "detached" });
    expect([repo.read("a"), repo.has("x")]).toEqual(["0\n", true]);
  });

  test("reverting it keeps the person's edit", async () => {
    const { repo, page } = await openTurn();
    await carryOut(page, "Revert this turn", "Revert");
    expect(contents(repo)).toEqual(["0\n", "0\n", "by hand\n"]);
  });

  test("one file is reverted", async () => {
    const { repo, page } = await openTurn();
    await carryOut(page, "Revert file", "Revert", page.locator(".file", { hasText: "echoed" }));
    expect(contents(repo)).toEqual(["edited\n", "0\n", "by hand\n"]);
  });

  test("one call is shown and reverted from the keyboard", async () => {
    const { repo, page } = await openTurn();
    await page.keyboard.press("]");
    await page.getByText("1 file changed by the call").waitFor();
    expect(await addedLines(page)).toEqual(["edited"]);
    await page.keyboard.press("v");
    await page.locator("dialog button.primary:focus").press("Enter");
    await page.getByRole("status").waitFor();
    expect(contents(repo)).toEqual(["0\n", "echoed\n", "by hand\n"]);
  });

  test.each([
    ["Write", ["0\n", "0\n", "0\n"]],
    ["false", ["edited\n", "0\n", "by hand\n"]],
    ["echoed", ["edited\n", "0\n", "by hand\n"]],
  ])("the files go back to before the call %s", async (call, expected) => {
    const { repo, page } = await openTurn();
    await carryOut(page, "Go back to before", "Roll back", callOf(page, call));
    expect(contents(repo)).toEqual(expected);
  });

  test.each([true, false])(
    "a commit and a save within it do not split it (calls recorded: %s)",
    async (hasCalls) => {
      const { repo, agent } = withAgent({ a: "0\n", b: "0\n" });
      if (!hasCalls) withoutCallHooks(repo);
      const run = (command) => (hasCalls ? command : () => repo.sh(command));
      await agent.turn(
        "Commit it",
        run("echo 1 >a; git commit -qam One; git checkpoint save -m Midway"),
        run("echo 2 >b"),
      );
      const page = await openTimeline(repo);
      await page.getByText("2 files changed").waitFor();
      await carryOut(page, "Roll back to before it", "Roll back");
      expect([repo.read("a"), repo.read("b")]).toEqual(["0\n", "0\n"]);
    },
  );

  test("another agent's changes are named after its turn", async () => {
    const { repo, agent } = withAgent({ a: "0\n" });
    const other = new Agent(repo, "B");
    await agent.turn("Mine", { a: "1\n" }, () => other.turn("Theirs", { b: "2\n" }));
    const page = await openTimeline(repo);
    await page.getByRole("heading", { name: /meanwhile by claude's turn "Theirs"/ }).waitFor();
    expect(await addedLines(page.locator(".others"))).toEqual(["2"]);
  });

  test("an ignored file that it deleted is brought back", async () => {
    const { repo, agent } = withAgent({ ".gitignore": ".env\n" });
    repo.write({ ".env": "KEY=1\n" });
    await agent.turn("Tidy up", "git clean -fdx");
    const page = await openTimeline(repo);
    await carryOut(page, "Bring it back", "Roll back");
    expect(repo.read(".env")).toBe("KEY=1\n");
    await page.getByText("The backup has it").waitFor({ state: "detached" });
  });

  test("each line names its author, and leads to the turn that wrote it", async () => {
    const { repo, agent } = withAgent({ a: numbered() });
    await agent.turn("Earlier", { a: numbered({ 1: "first" }) });
    byHand(repo, { a: numbered({ 1: "first", 2: "mine" }) });
    await agent.turn("Later", { a: numbered({ 1: "first", 2: "mine", 3: "third" }) });
    const page = await openTimeline(repo);
    await press(page, "Who wrote it");
    await page.locator(".blame").waitFor();
    expect((await page.locator(".blame .link").allTextContents()).slice(0, 3)).toEqual([
      "Earlier",
      "A person or another program",
      "Later",
    ]);
    await page.getByTitle("Why is this line here?").first().click();
    await page.getByRole("dialog", { name: "Why this line is here" }).getByText("Earlier").waitFor();
    await page.keyboard.press("Escape");
    await press(page.locator(".blame"), "Earlier");
    await page.getByRole("heading", { name: "Earlier" }).waitFor();
  });

  test("one that is under way grows in place", async () => {
    const { repo, agent } = withAgent({ a: "0\n" });
    await agent.prompt("Running");
    const page = await openTimeline(repo);
    await page.getByRole("heading", { name: "Running" }).waitFor();
    await agent.edit("a", "1\n");
    await page.locator(".row[aria-current=true]", { hasText: "1 call, not ended" }).waitFor();
    await page.getByText("1 file changed").waitFor();
  });
});

describe.skipIf(!hasChromium)("an ignored file, in Chromium", () => {
  const { open } = useChromium();
  const openTimeline = (repo) => open(repo, { view: "Timeline" });

  async function openAfter(...commands) {
    const { repo, agent } = withAgent({ ".gitignore": ".env\n", ".env.example": "KEY=\n" });
    await agent.turn("Unrelated", { x: "x" }, "git add x");
    repo.write({ ".env": "KEY=1\n" });
    await agent.turn("Reset", ...commands);
    const page = await openTimeline(repo);
    await page.getByRole("heading", { name: "Reset" }).waitFor();
    return { repo, page };
  }

  test("one that was cleaned and made anew is listed, found by the filter, and brought back", async () => {
    const { repo, page } = await openAfter("git clean -fdx", "cp .env.example .env");
    expect(await page.locator("main .files").textContent()).toContain("The ignored file .env was changed.");
    await page.getByText("1 file changed").waitFor();
    await page.getByRole("searchbox", { name: /path/i }).fill(".env");
    await expect
      .poll(() => page.locator(".row .title").allTextContents())
      .not.toContain("Unrelated (2 calls)");
    expect(await page.locator(".row .title").first().textContent()).toContain("Reset");
    await carryOut(page, "Bring it back", "Roll back");
    expect(repo.read(".env")).toBe("KEY=1\n");
  });

  test("going back to before its removal names it, and restores it on request", async () => {
    const { repo, page } = await openAfter("rm .env");
    await press(page, "Go back to before");
    const dialog = page.getByRole("dialog");
    await dialog.getByText("Skipped: .env").waitFor();
    await dialog.getByLabel("Also put back ignored files").check();
    await press(dialog, "Roll back");
    await dialog.waitFor({ state: "detached" });
    expect(repo.read(".env")).toBe("KEY=1\n");
  });
});
