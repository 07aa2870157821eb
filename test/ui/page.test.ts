import { describe, expect, onTestFinished, test } from "vitest";
import { numbered } from "../support/agent.js";
import { makeRepo } from "../support/sandbox.js";
import { addedLines, carryOut, hasChromium, press, useChromium } from "./browser.js";
import { startUi } from "./support.js";

describe.skipIf(!hasChromium)("the page, in Chromium", () => {
  const { open, newPage } = useChromium();

  test("a diff, a rollback of one file, an undo, and a rollback of everything by keyboard", async () => {
    const repo = makeRepo({ "a.js": "const a = 1;\n", b: "1\n" });
    const page = await open(repo);
    await page.getByText("No snapshots yet").waitFor();
    expect(page.url()).not.toContain("token");
    repo.write({ "a.js": "const a = 2;\n", b: "2\n" }).json("save", "-m", "Second");
    await page.getByRole("heading", { name: "Second" }).waitFor();
    expect(await page.locator("tr.added td:last-child").allTextContents()).toEqual(["const a = 2;", "2"]);
    expect(await page.locator("tr.removed .hljs-keyword").textContent()).toBe("const");

    const dialog = page.getByRole("dialog");
    await page.getByLabel("a.js").check();
    await press(page, "Roll back 1 file to before it");
    await dialog.getByText("a.js").waitFor();
    expect(repo.read("a.js")).toBe("const a = 2;\n");
    await press(dialog, "Roll back");
    await page.getByRole("status").waitFor();
    expect(repo.read("a.js")).toBe("const a = 1;\n");
    expect(repo.read("b")).toBe("2\n");
    await press(page.getByRole("status"), "Undo");
    await press(dialog, "Undo");
    await page.getByRole("status").getByText("Redo").waitFor();
    expect(repo.read("a.js")).toBe("const a = 2;\n");

    await press(page, "Dismiss");
    repo.write({ b: "3\n", c: "new\n" });
    await page.keyboard.press("f");
    await page.getByText("2 files changed").waitFor();
    await page.getByRole("heading", { name: /to the files now/ }).waitFor();
    await page.keyboard.press("r");
    await dialog.locator("button.primary:focus").waitFor();
    await page.keyboard.press("Enter");
    await page.getByRole("status").waitFor();
    expect(repo.read("b")).toBe("2\n");
    expect(repo.has("c")).toBe(false);
    repo.expectHealthy();
  });

  test("any two snapshots can be compared, the older one first", async () => {
    const repo = makeRepo({ a: "0\n" });
    const ids = ["1", "2", "3"].map((text) => repo.write({ a: `${text}\n` }).json("save", "-m", text).id);
    const page = await open(repo);
    await page.getByRole("heading", { name: "3", exact: true }).waitFor();
    await page.locator(".row", { hasText: ids[0] }).click({ modifiers: ["Shift"] });
    await page.getByRole("heading", { name: `From ${ids[0]} to ${ids[2]}` }).waitFor();
    expect(await page.locator(".code td:last-child").allTextContents()).toEqual(["1", "3"]);
  });

  test("during a comparison, r goes to the highlighted snapshot and not to the marked one", async () => {
    const repo = makeRepo({ a: "0\n" });
    const ids = ["1", "2"].map((text) => repo.write({ a: `${text}\n` }).json("save", "-m", text).id);
    const page = await open(repo);
    await page.getByRole("heading", { name: "2", exact: true }).waitFor();
    await page.keyboard.press("c");
    await page.keyboard.press("j");
    await page.getByRole("heading", { name: `From ${ids[0]} to ${ids[1]}` }).waitFor();
    await page.keyboard.press("r");
    await page.getByRole("dialog", { name: `Roll back to ${ids[0]}` }).waitFor();
  });

  test("a change to a byte that is not UTF-8 is shown", async () => {
    const repo = makeRepo({ a: Buffer.from("caf\xe9\n", "latin1") });
    repo.write({ a: Buffer.from("caf\xe8\n", "latin1") }).json("save");
    const page = await open(repo);
    await page.getByText("1 file changed").waitFor();
    expect(await page.locator(".code td:last-child").allTextContents()).toEqual(["caf\\xe9", "caf\\xe8"]);
  });

  test("a gate names the files that are new in its pinned folder", async () => {
    const repo = makeRepo({ "docs/old.md": "1\n" });
    repo.json("gate", "open", "g", "--reason", "Confirm", "--artifact", "docs");
    const page = await open(repo.write({ "docs/new.md": "1\n" }));
    await page.getByRole("button", { name: "Gates" }).click();
    await page.getByText("not covered: docs/new.md").waitFor();
  });

  test("when the server stops, the page says so once and keeps a comment", async () => {
    const repo = makeRepo({ a: "1" });
    repo.json("gate", "open", "g", "--reason", "Confirm");
    const server = await startUi(repo);
    const page = await newPage();
    onTestFinished(() => page.close());
    await page.goto(server.url);
    await page.getByRole("button", { name: "Gates" }).click();
    await page.getByLabel("Comment").fill("Half a thought");
    server.kill();
    await page.getByRole("alert").waitFor();
    const asked = page.waitForEvent("requestfailed", (request) => request.url().endsWith("/gate"));
    await page.evaluate('dispatchEvent(new Event("focus"))');
    await asked;
    await page.waitForEvent("requestfailed", (request) => request.url().endsWith("/overview"));
    expect(await page.getByRole("alert").count()).toBe(1);
    expect(await page.getByLabel("Comment").inputValue()).toBe("Half a thought");
  });

  test("a moved file names its other path, and to-dos have boxes", async () => {
    const repo = makeRepo({ old: "moved\n", twin1: "same\n", twin2: "same\n" });
    repo.json("start", "s", "--goal", "Goal");
    repo.json("save", "--state", "- [ ] Open\n- [x] Closed");
    repo.git("mv", "old", "new");
    repo.git("mv", "twin1", "twin3");
    repo.git("rm", "twin2");
    repo.json("save");
    const page = await open(repo);
    await page.getByText("3 files changed").waitFor();
    expect(await page.locator(".file", { hasText: "old → new" }).textContent()).toContain(
      "Its content is unchanged.",
    );
    await page.keyboard.press("3");
    expect(await page.locator(".prose li:has(> :checked)").first().textContent()).toBe(" Closed");
    expect(await page.locator(".prose li:has(> input:not(:checked))").first().textContent()).toBe(" Open");
  });

  test("a gate goes through two rounds", async () => {
    const repo = makeRepo({ "design.md": "one\n" });
    repo.json("gate", "open", "g", "--reason", "Confirm", "--artifact", "design.md");
    const page = await open(repo);
    await page.getByRole("button", { name: "Gates" }).click();
    await page.getByLabel("Comment").fill("Say more");
    await press(page, "Request changes");
    await page.getByText("gate reopen").waitFor();
    expect(repo.json("gate", "list").gates).toMatchObject([
      { phase: "ChangesRequested", comment: "Say more" },
    ]);
    repo.write({ "design.md": "two\n" }).json("gate", "reopen", "g");
    expect(await page.locator("tr.added td:last-child").first().textContent()).toBe("two");
    await press(page, "Read round 2");
    await press(page, "Approve");
    await page.locator("main [data-phase=Approved]").waitFor();
    expect(repo.cli("gate", "check", "g").status).toBe(0);
  });

  test("the timeline is filtered by session, and a gate is rejected", async () => {
    const repo = makeRepo({ a: "1" });
    repo.json("-m", "Outside");
    const { session } = repo.json("start", "s");
    repo.json("gate", "open", "g", "--reason", "Confirm");
    const page = await open(repo);
    await page.locator(".row", { hasText: "Outside" }).waitFor();
    await page.locator("select", { hasText: "Any session" }).selectOption(session);
    await page.locator(".row", { hasText: "Outside" }).waitFor({ state: "detached" });
    await page.getByRole("button", { name: "Gates" }).click();
    await page.getByLabel("Comment").fill("No");
    page.once("dialog", (question) => question.accept());
    await press(page, "Reject");
    await page.locator("main [data-phase=Rejected]").waitFor();
    expect(repo.cli("gate", "check", "g").status).toBe(5);
  });

  test("a renamed file that is ticked goes back to its old name, also with edits", async () => {
    const repo = makeRepo({ old: numbered(), other: "1\n" });
    repo.write({ old: null, new: numbered({ 3: "edited" }), other: "2\n" }).json("save");
    const page = await open(repo);
    await page.getByLabel("old → new").check();
    expect(await addedLines(page)).toEqual(["edited", "2"]);
    await carryOut(page, "Roll back 1 file to before it", "Roll back");
    expect([repo.read("old"), repo.has("new"), repo.read("other")]).toEqual([numbered(), false, "2\n"]);
  });

  test("a marked snapshot and an older search result are compared from older to newer", async () => {
    const repo = makeRepo({ a: "0\n" });
    const ids = ["First", "Second"].map((text) => repo.write({ a: `${text}\n` }).json("save", "-m", text).id);
    const page = await open(repo);
    await page.getByRole("heading", { name: "Second" }).waitFor();
    await page.keyboard.press("c");
    await page.getByLabel("Search").fill("first");
    await page.getByRole("heading", { name: `From ${ids[0]} to ${ids[1]}` }).waitFor();
    expect(await addedLines(page)).toEqual(["Second"]);
  });

  test("part of a path or of a session's name matches, and Esc clears the box and its filter", async () => {
    const repo = makeRepo({ a: "0" });
    repo.write({ "src/RateLimit.ts": "1" }).json("save", "-m", "Before any");
    repo.json("start", "billing-export");
    repo.write({ a: "1" }).json("save", "-m", "Within");
    const page = await open(repo);
    const row = (hasText) => page.locator(".row", { hasText });
    for (const [box, text, found, gone] of [
      ["Part of a path", "ratelim", "Before any", "Within"],
      ["Search", "billing", "Within", "Before any"],
    ]) {
      await row(gone).waitFor();
      await page.getByLabel(box).fill(text);
      await row(gone).waitFor({ state: "detached" });
      expect(await row(found).count()).toBe(1);
      await page.keyboard.press("Escape");
      await row(gone).waitFor();
      expect(await page.getByLabel(box).inputValue()).toBe("");
    }
  });

  test("the offer to undo a rollback goes when something else has happened", async () => {
    const repo = makeRepo({ a: "0\n" });
    repo.write({ a: "1\n" }).json("save");
    const page = await open(repo);
    await carryOut(page, "Roll back to before it", "Roll back");
    const offer = page.getByRole("status").getByRole("button", { name: "Undo" });
    await offer.waitFor();
    repo.write({ b: "later\n" });
    await offer.waitFor({ state: "detached" });
  });

  test("a comparison with the files now follows them", async () => {
    const repo = makeRepo({ a: "0\n" });
    repo.json("save", "-m", "Saved");
    const page = await open(repo);
    await press(page, "Against the files now");
    await page.getByRole("heading", { name: /to the files now/ }).waitFor();
    repo.write({ a: "typed since\n" });
    await page.locator("tr.added", { hasText: "typed since" }).waitFor();
  });

  test.each([
    ["true", "one\r\n", "one\n"],
    ["input", "one\n", "one\r\n"],
  ])("with core.autocrlf=%s, a change of line endings alone is shown", async (setting, before, after) => {
    const repo = makeRepo({ a: "one\n" });
    repo.sh(`git config core.autocrlf ${setting}; rm a; git checkout a`);
    expect(repo.read("a")).toBe(before);
    repo.json("save", "-m", "Clean");
    repo.write({ a: after }).json("save", "-m", "Converted");
    const page = await open(repo);
    await page.getByText("1 file changed").waitFor();
    const lines = await page.locator(".code td:last-child").allTextContents();
    expect(lines.map((line) => line === "one")).toEqual([before, after].map((text) => text === "one\n"));
  });

  test("the keyboard reaches the diff, scrolls it and ticks a file", async () => {
    const repo = makeRepo({ a: "0\n" });
    repo.json("save", "-m", "Older");
    repo.write({ a: numbered().repeat(8), b: "1\n" }).json("save");
    const page = await open(repo);
    await page.getByText("2 files changed").waitFor();
    for (const key of ["h", "Tab", "PageDown"]) await page.keyboard.press(key);
    await expect.poll(() => page.locator("main").evaluate((main) => main.scrollTop)).toBeGreaterThan(0);
    for (const key of ["J", "J", "Space", "b"]) await page.keyboard.press(key);
    expect(await page.locator(".plan .path").textContent()).toBe("b");
  });

  test("the address holds the view through a reload and a step back", async () => {
    const repo = makeRepo({ a: "0\n" });
    for (const text of ["First", "Second", "Third"]) repo.write({ a: text }).json("save", "-m", text);
    const page = await open(repo);
    for (const hasText of ["First", "Second"]) await page.locator(".row", { hasText }).click();
    await page.reload();
    await page.getByRole("heading", { name: "Second" }).waitFor();
    await page.goBack();
    await page.getByRole("heading", { name: "First" }).waitFor();
  });

  test("a slow answer has a sign of loading", async () => {
    const repo = makeRepo({ a: "0\n" });
    for (const text of ["First", "Second"]) repo.write({ a: text }).json("save", "-m", text);
    const page = await open(repo);
    await page.getByRole("heading", { name: "Second" }).waitFor();
    const held = new Promise((resolve) => void page.route("**/api/compare", resolve));
    await page.keyboard.press("j");
    const route = await held;
    await page.getByRole("progressbar").waitFor();
    await route.continue();
    await page.getByRole("progressbar").waitFor({ state: "detached" });
  });

  test("the documents that a handoff copied can be opened", async () => {
    const repo = makeRepo({ a: "1" });
    const { session } = repo.json("start", "s", "--goal", "Follow `design/plan.md`");
    repo.write({ [`.agent-sessions/${session}/design/plan.md`]: "# The plan\n" });
    repo.json("handoff", "s", "next");
    const page = await open(repo);
    await press(page, "Sessions");
    await page.getByLabel("Handoffs").getByRole("button").click();
    await page.getByText("handed off from").first().waitFor();
    await press(page, "design/plan.md");
    await page.getByRole("heading", { name: "The plan" }).waitFor();
  });

  test("file names and formulas in notes read as written, and emphasis still works", async () => {
    const plain = "pkg/__init__.py, __main__, 2*n*m, (a+b)*c*d, src/**/*.ts, *.js and lib/*.js, _private_.py";
    const repo = makeRepo({ a: "1" });
    repo.json("start", "s", "--goal", `${plain}; **bold:** and (_slanted_).`);
    const page = await open(repo);
    await press(page, "Sessions");
    const goal = page.locator(".prose p", { hasText: "slanted" }).first();
    expect(await goal.textContent()).toBe(`${plain}; bold: and (slanted).`);
  });

  test("the theme follows the system until it is switched, and is remembered", async () => {
    const page = await open(makeRepo());
    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    await page.getByText("No snapshots yet").waitFor();
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await background()).not.toBe(light);
    await page.keyboard.press("t");
    await page.reload();
    await page.getByText("No snapshots yet").waitFor();
    expect(await background()).toBe(light);
  });

  test("markup in a note, a message, a file and its name stays text", async () => {
    const markup = "<img src=x onerror=window.ran=1>";
    const note = `${markup} <script>window.ran=1</script> [link](javascript:window.ran=1) ![picture](/x.png) **bold**`;
    const repo = makeRepo({ a: "1" });
    repo.json("start", "s", "--goal", note);
    repo.write({ [`${markup}.html`]: note, "a.md": note }).json("save", "-m", markup);
    repo.json("gate", "open", "g", "--reason", "Confirm", "--artifact", "a.md");
    const page = await open(repo);
    const expectInert = async (selector) => {
      await page.locator(selector, { hasText: markup }).first().waitFor();
      expect(await page.locator(".panes :is(img, script, [onerror], [href^=javascript])").count()).toBe(0);
      expect(await page.evaluate("window.ran")).toBeUndefined();
    };
    for (const selector of ["h1", ".row", ".path", ".code"]) await expectInert(selector);
    await page.keyboard.press("3");
    await expectInert(".prose");
    expect(await page.locator(".prose strong", { hasText: "bold" }).count()).toBeGreaterThan(0);
    await press(page, "History");
    await page.locator("summary").last().click();
    await expectInert(".code");
    await page.keyboard.press("4");
    await expectInert("pre");
    await press(page, "Show it formatted");
    await expectInert(".prose");
  });
});
