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
  async function open(repo, { mayRefuse = false, view = undefined } = {}) {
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
    if (view) await page.locator("header nav").getByRole("button", { name: view }).click();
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

/** The texts on the page whose contrast with what is behind them is under 4.5. */
export const lowContrast = (page) =>
  page.evaluate(() => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const luminance = (...layers) => {
      for (const colour of layers) Object.assign(canvas, { fillStyle: colour }).fillRect(0, 0, 1, 1);
      const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map(
        (byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4,
      );
      return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    const behind = (element) =>
      element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : [];
    return [...document.querySelectorAll("body *")]
      .filter((element) => [...element.childNodes].some((node) => node.nodeValue?.trim()))
      .map((element) => [element, luminance(...behind(element)) / luminance(getComputedStyle(element).color)])
      .filter(([, ratio]) => Math.max(ratio, 1 / ratio) < 4.5)
      .map(([element, ratio]) => `${element.textContent}: ${Math.max(ratio, 1 / ratio)}`);
  });
