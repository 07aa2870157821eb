import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { madeUpSecrets } from "../../bench/made-up-secrets.js";
import { project, write } from "../gates/support.js";
import { makeRepo } from "../support/sandbox.js";
import { addedLines, hasChromium, press, useChromium } from "./browser.js";

describe.skipIf(!hasChromium)("gates, in Chromium", () => {
  const { open } = useChromium();
  const request = (repo, name, ...flags) => repo.json("gate", "open", name, "--reason", "Confirm", ...flags);
  async function openGates(repo, options) {
    const page = await open(repo, options);
    await page.getByRole("button", { name: "Gates" }).click();
    await page.getByRole("heading", { name: "History" }).waitFor();
    return page;
  }

  test("a refused decision gives its reason, also once the form has gone", async () => {
    const repo = makeRepo();
    request(repo, "g");
    const page = await openGates(repo, { mayRefuse: true });
    await page.route("**/api/decide", (route) => (repo.json("gate", "withdraw", "g"), route.continue()));
    await press(page, "Approve");
    await page.getByLabel("Comment").waitFor({ state: "detached" });
    expect(await page.getByRole("alert").textContent()).toContain("is Withdrawn, not Pending");
  });

  test("a new round has to be read before it can be approved, and marks added and deleted files", async () => {
    const repo = makeRepo().write({ "docs/gone.md": "one\n", "docs/stays.md": "two\n" });
    request(repo, "g", "--artifact", "docs");
    const page = await openGates(repo);
    repo.json("request-changes", "g", "-m", "No");
    await page.getByLabel("Comment").waitFor({ state: "detached" });
    repo.write({ "docs/gone.md": null, "docs/new.md": "" }).json("gate", "reopen", "g");
    await page.getByText("reopened while you were reading").waitFor();
    expect(await page.getByRole("button", { name: "Approve" }).count()).toBe(0);
    expect(await page.locator(".file > header").allTextContents()).toEqual([
      "docs/gone.mddeleted",
      "docs/new.mdadded",
    ]);
  });

  test("a held edit with keys in it is shown whole, and only where it was made can it be approved", async () => {
    const repo = project();
    const { text, secret } = madeUpSecrets(1).at(-1);
    await write(repo, "migrations/2.sql", `API_TOKEN=heron4711\n${text}\n`);
    const page = await openGates(repo);
    expect((await addedLines(page)).join("\n")).toMatch(new RegExp(`heron4711.*${secret}`, "s"));
    repo.sh("git clone -q . ../clone; cd ../clone; git checkpoint pull");
    const there = await openGates(repo.at("../clone"));
    await there.getByText("judged only in the clone where it was made").waitFor();
    expect(await there.getByRole("button", { name: "Approve" }).count()).toBe(0);
  });

  test.each([
    [
      "a diff that does not parse is shown as text",
      { diff: "--- a/x\n+++ b/x\n@@ -1,9 +1,9 @@\n[masked]\n" },
      "[masked]",
    ],
    ["a view that fails leaves nothing of the last one", { history: null }, "cannot be shown"],
  ])("%s", async (_, damage, shown) => {
    const repo = makeRepo();
    for (const name of ["first", "second"]) request(repo, name);
    const page = await openGates(repo, { mayRefuse: true });
    await page.route("**/api/gate", async (route) => {
      const answer = await (await route.fetch()).json();
      if (answer.result.status.name === "second") Object.assign(answer.result, damage);
      await route.fulfill({ json: answer });
    });
    await page.locator(".row", { hasText: "second" }).click();
    await page.locator("main").getByText(shown).waitFor();
    expect(await page.getByRole("heading", { name: "first" }).count()).toBe(0);
    await page.locator(".row", { hasText: "first" }).click();
    await page.getByRole("heading", { name: "first" }).waitFor();
  });

  test("a comment is kept while another gate is looked at", async () => {
    const repo = makeRepo();
    for (const name of ["first", "second"]) request(repo, name);
    const page = await openGates(repo);
    const show = async (name) => {
      await page.locator(".row", { hasText: name }).click();
      await page.getByRole("heading", { name }).waitFor();
    };
    await show("first");
    await page.getByLabel("Comment").fill("Half a thought");
    await show("second");
    expect(await page.getByLabel("Comment").inputValue()).toBe("");
    await show("first");
    expect(await page.getByLabel("Comment").inputValue()).toBe("Half a thought");
  });

  test("it shows the diff of what is held, and follows an edit to a pinned file", async () => {
    const repo = makeRepo({ a: "old\n" }).write({ a: "held\n" });
    request(repo, "g", "--artifact", "a");
    repo.json("approve", "g");
    const page = await openGates(repo);
    expect(await addedLines(page)).toEqual(["held"]);
    repo.write({ a: "edited since\n" });
    await page.locator("main [data-phase=Stale]").waitFor();
    await page.locator(".row [data-phase=Stale]").waitFor();
  });

  test("it follows an expiry", async () => {
    const repo = makeRepo();
    const page = await open(repo);
    await page.getByText("No snapshots yet").waitFor();
    await page.keyboard.press("4");
    request(repo, "g", "--expires", "3s");
    await page.locator("main [data-phase=Expired]").waitFor();
  });

  test("a request is withdrawn", async () => {
    const repo = makeRepo();
    request(repo, "g");
    const page = await openGates(repo);
    await press(page, "Withdraw my request");
    await page.locator("main [data-phase=Withdrawn]").waitFor();
  });

  test.runIf(!spawnSync("ssh-keygen", ["-?"]).error).each([
    ["boss", "signed by boss@example.com, verified"],
    ["other", "signed, but by no key in signers"],
  ])(
    "where signatures are required the box is ticked, and the key of %s is checked",
    async (key, verdict) => {
      const repo = makeRepo();
      repo.sh(`for key in boss other; do ssh-keygen -q -t ed25519 -N '' -f ../$key; done
      git config gpg.format ssh; git config user.signingKey ${repo.base}/${key}`);
      repo.commit({
        ".checkpoint.yaml": "trust:\n  approvers: signers\n",
        signers: `boss@example.com ${repo.read("../boss.pub")}`,
      });
      request(repo, "g");
      const page = await openGates(repo);
      expect(await page.getByLabel("Sign with my git key").isChecked()).toBe(true);
      await press(page, "Approve");
      await page.getByText(verdict).waitFor();
    },
  );
});
