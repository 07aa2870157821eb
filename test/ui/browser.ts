import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { startUi } from "./support.js";

// The headless shell comes first, because it opens a page in a fraction of the time.
const executablePath = ["chromium-headless-shell", "chromium", "chromium-browser"]
  .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
  .find(existsSync);

export const hasChromium = executablePath !== undefined;

/** One browser for the tests of a `describe`. */
export function useChromium() {
  let browser;
  beforeAll(async () => {
    browser = await (await import("playwright-core")).chromium.launch({ executablePath });
  });
  afterAll(() => browser?.close());

  /** Any script error, breach of the policy or request to elsewhere fails the test, as does an unexpected refusal. */
  async function open(repo, { mayRefuse = false } = {}) {
    const { url, origin } = await startUi(repo);
    const page = await browser.newPage();
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    await page.route(
      (target) => target.origin !== origin,
      (route) => (problems.push(route.request().url()), route.abort()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(problems.filter((problem) => !(mayRefuse && problem.includes("status of 400")))).toEqual([]);
    });
    await page.goto(url);
    return page;
  }
  return { open, newPage: () => browser.newPage() };
}

export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();

export const addedLines = (scope) => scope.locator("tr.added td:last-child").allTextContents();

/** Presses a button, confirms its plan, and waits until that is done. */
export async function carryOut(page, name, verb, scope = page) {
  await press(scope, name);
  await press(page.getByRole("dialog"), verb);
  await page.getByRole("dialog").waitFor({ state: "detached" });
}
