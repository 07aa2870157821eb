import { slug } from "github-slugger";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parseRules } from "./support/internals.js";
import { withAgent } from "./support/agent.js";
import { readDocument, shellBlocks } from "./support/documents.js";
import { makeRepo, PROJECT } from "./support/sandbox.js";
import { replay, transcriptsIn } from "./support/transcripts.js";

const PAGES = [
  "README.md",
  ...readdirSync(`${PROJECT}/docs`)
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const SESSION = "git checkpoint start rate-limiter --goal g";
const REMOTE = "git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main";

/** What each guide takes for granted. */
const GUIDES = {
  "README.md": "",
  "docs/setup.md": "",
  "docs/sessions.md": `${SESSION}; mkdir -p .ai_state/.snapshots; echo old > .ai_state/.snapshots/2026-01-01.md`,
  "docs/gates.md": REMOTE,
  "docs/storage.md": "for n in 1 2 3; do echo $n > src/login.ts; git add -A; git checkpoint; done",
};

const project = () => makeRepo({ "src/login.ts": "login\n", "docs/design.md": "design\n" });

test.each(Object.entries(GUIDES))("the commands that %s shows run", (page, setUp) => {
  const repo = project();
  repo.sh(setUp);
  // scripts/check-install.sh runs the ones that install the tool.
  const blocks = shellBlocks(page).filter((script) => !script.startsWith("npm "));
  expect(blocks.length).toBeGreaterThan(0);
  for (const script of blocks) repo.sh(script);
  repo.expectHealthy();
});

/** What has happened before each guide's examples. */
const EXAMPLES = {
  "docs/setup.md": "",
  "docs/protection.md": "",
  "docs/agents.md": "",
  "docs/gates.md": "",
  "docs/sessions.md": "",
  "docs/handoff.md": `${REMOTE}; ${SESSION}; echo 2 > src/login.ts`,
  "docs/pruning.md": "for n in 1 2; do echo $n > keys.json; git checkpoint; done; rm keys.json",
};

test.each(Object.entries(EXAMPLES))("the examples in %s print what they show", (page, setUp) => {
  const repo = project();
  repo.sh(setUp);
  const transcripts = transcriptsIn(readDocument(page));
  expect(transcripts).not.toEqual([]);
  for (const transcript of transcripts) replay(repo, transcript);
});

test("the README's examples print what they show", async () => {
  const { repo, agent } = withAgent({
    "src/login.ts": "login\n",
    "src/log.ts": 'export const LEVEL = "warn";\n',
  });
  const [daily, mishap] = transcriptsIn(readDocument("README.md"));
  await agent.turn("Add a rate limiter", {
    "src/limiter.ts": "limiter\n",
    "src/log.ts": 'export const LEVEL = "debug";\n',
    "src/login.ts": "if (!allows(user)) return;\nlogin\n",
  });
  replay(repo, daily);
  expect([repo.git("status", "-s"), repo.read("src/log.ts")]).toEqual(["", 'export const LEVEL = "warn";\n']);
  repo.write({ "draft.md": "mine\n" });
  await agent.turn("Get the build green", "git clean -fd");
  replay(repo, mishap);
  expect(repo.read("draft.md")).toBe("mine\n");
});

test("the status lines in docs/agents.md show who is at work, and nothing outside a repository", async () => {
  const { repo, agent } = withAgent({ a: "1\n" });
  const page = readDocument("docs/agents.md");
  const { command } = JSON.parse(/```json\n(.*?)```/s.exec(page)[1]).statusLine;
  const prompt = `${/^PS1=.*/m.exec(page)[0]}\necho "\${PS1@P}"`;
  expect(repo.sh(command)).toBe("");
  await agent.prompt("Work");
  repo.json("gate", "open", "design", "--artifact", "a");
  expect(repo.sh(command)).toBe("claude at work, saved just now, 1 gate waiting");
  await agent.stop();
  expect(repo.exec("bash", ["-c", prompt]).stdout).toMatch(/^saved just now, 1 gate waiting /);
  expect(repo.at("..").cli("status", "--line")).toMatchObject({ status: 0, stdout: "", stderr: "" });
});

test("the examples in docs/review.md print what they show", async () => {
  const { repo, agent } = withAgent({ "src/login.ts": "login\n" });
  await agent.turn("Add a rate limiter", { "src/limiter.ts": "limiter\n", "src/login.ts": "limited\n" });
  for (const transcript of transcriptsIn(readDocument("docs/review.md"))) replay(repo, transcript);
  expect(repo.git("log", "-1", "--format=%s")).toBe("Add a rate limiter");
});

test("the YAML that the guides show is accepted", () => {
  const yamlIn = (page) => [...readDocument(page).matchAll(/```yaml\n(.*?)```/gs)].map((match) => match[1]);
  const [rules, ...others] = ["docs/gates.md", "docs/huoban.md"]
    .flatMap(yamlIn)
    .map((text) => parseRules("the guide", Buffer.from(text)));
  expect(rules.policy).toHaveLength(1);
  for (const { calls, unenforced } of others) expect([calls.length, unenforced]).toEqual([2, []]);
  const [notes, review] = yamlIn("docs/sessions.md");
  const repo = project().write({
    "../notes": notes,
    "../review": review,
    "../earlier": "{goalCompletion: Unclear, findings: [{title: t, severity: Low}]}",
  });
  expect(
    repo.sh(
      `${SESSION}; git checkpoint save --from ../notes; git checkpoint review --from ../earlier; git checkpoint review --from ../review`,
    ),
  ).toContain("F-002");
});

test.each(PAGES)("every link in %s leads somewhere", (page) => {
  const prose = readDocument(page).replace(/```.*?```|`[^`\n]*`/gs, "");
  for (const [, file, anchor] of prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
    const target = file ? join(dirname(page), file) : page;
    expect(existsSync(join(PROJECT, target)), target).toBe(true);
    if (anchor)
      expect([...readDocument(target).matchAll(/^#+ (.*)/gm)].map(([, title]) => slug(title))).toContain(
        anchor,
      );
  }
});
