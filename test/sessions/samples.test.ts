import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { save, status } from "../../src/index.js";
import { FORMS, INDEX, LIMITER, sample, withSampleSession } from "../support/samples.js";
import { makeRepo } from "../support/sandbox.js";

describe.each(Object.entries(FORMS))("saved with %s", (_, form) => {
  const withIndex = (name) => makeRepo({ ".gitignore": ".ai_state" }).write({ [INDEX]: form(sample(name)) });
  const expectFile = (repo, path, text) =>
    expect(readFileSync(repo.path(path)).toString("latin1")).toBe(form(text).toString("latin1"));
  const minuteOf = (repo, { folder }) =>
    /## (.*) \(checkpoint\)/.exec(repo.read(`${folder}/session-log.md`))[1];

  test("index-commented.md: two lines change, one entry is added, and r01 moves to the log", async () => {
    const repo = withIndex("index-commented.md");
    const saved = await save({ ...repo.options, notes: { stage: "impl", route: "r11", did: "x" } });
    const expected = sample("index-commented.md")
      .replace('stage: "plan"', 'stage: "impl"')
      .replace('"r01 Quick", ', "")
      .replace('#号"]', '#号", "r11"]')
      .replace("- `2026-11-04`", `- \`${minuteOf(repo, saved)}\`: impl - x\n$&`);
    expectFile(repo, INDEX, expected);
    expect(repo.read(`${saved.folder}/session-log.md`)).toMatch(
      /^# Session Log — 2026-11-03-invoice-export\n\n## .*\n- 做了: x\n- 状态: stage=impl\n.*r01 Quick/s,
    );
    expect(saved.updated).toEqual([INDEX, `${saved.folder}/session-log.md`]);
    expect(repo.warnings).toEqual([]);
  });

  test("index-unindented-value.md: three paragraphs are read, and five lines become one", async () => {
    const repo = withIndex("index-unindented-value.md");
    expect((await status(repo.options)).nextAction).toMatch(/^先跑基准.*入口: sprints.*补上过期测试$/s);
    const saved = await save({ ...repo.options, notes: { nextAction: "go" } });
    const expected = sample("index-unindented-value.md").replace(/next_action: ".*?"/s, 'next_action: "go"');
    expectFile(repo, INDEX, `${expected}\n- \`${minuteOf(repo, saved)}\`: impl\n`);
  });

  test("index-inner-quotes.md: the text between the outer quotes", async () => {
    const repo = withIndex("index-inner-quotes.md");
    expect(await status(repo.options)).toMatchObject({
      stage: "review",
      nextAction: '用户说"先别合并": 等第二轮 review',
    });
    expect(repo.warnings).toEqual([expect.stringContaining("line 5")]);
  });

  test("index-leftover-list.md: every owned key is set, and the broken list stays", async () => {
    const repo = withIndex("index-leftover-list.md");
    const pointer = { design: "d.md", requirement: "q.md", review: "r.md" };
    const saved = await save({
      ...repo.options,
      notes: {
        stage: "impl",
        routePath: "Quick",
        nextAction: "n",
        route: "r1",
        pointer,
        sprint: "2026-11-16-next",
      },
    });
    const expected = sample("index-leftover-list.md")
      .replace('"System"', '"Quick"')
      .replace('"design"', '"impl"')
      .replace("15-audit-log", "16-next")
      .replace('  latest_design: ""', '  latest_review: "r.md"\n  latest_design: "d.md"')
      .replace('requirement: ""', 'requirement: "q.md"')
      .replace('"critic"', '"n"\nroute_history: ["r1"]');
    expectFile(repo, INDEX, `${expected}\n- \`${minuteOf(repo, saved)}\`: impl\n`);
    expect(saved.summary).toMatchObject({ stage: "impl", path: "Quick", nextAction: "n" });
    expect(repo.warnings[0]).toMatch(/_index.md, line (8|9|10): not valid YAML/);
    expect(repo.warnings[1]).toContain(".ai_state/d.md, which is missing");
  });

  test("session-log-freeform.md: the latest entry is found, and a new one goes under the title", async () => {
    const log = ".ai_state/sprints/2026-11-10-search-cache/session-log.md";
    const repo = withIndex("index-unindented-value.md").write({
      [log]: form(sample("session-log-freeform.md")),
    });
    expect(await status(repo.options)).toMatchObject({
      next: expect.stringMatching(/- 跑基准$/),
      risks: "",
      goal: null,
    });
    await save({ ...repo.options, notes: { did: "d", nextAction: "a", next: "n" } });
    const [, minute] = /`(.*)`: impl/.exec(
      new TextDecoder(form === FORMS["UTF-16"] ? "utf-16le" : "utf-8").decode(readFileSync(repo.path(INDEX))),
    );
    const entry = `## ${minute} (checkpoint)\n- 做了: d\n- 状态: stage=impl, next_action=a\n- 决策: 无\n- 下次接续: n\n- blocker: 无\n\n`;
    expectFile(repo, log, sample("session-log-freeform.md").replace("## 时间线", `${entry}$&`));
  });

  test("20261102-rate-limiter: untidy headings are found, and a save changes only its own lines", async () => {
    const repo = withSampleSession(form);
    const options = { ...repo.options, session: "rate-limiter" };
    const found = await status(options);
    expect(found).toMatchObject({
      risks: "* Clock skew between hosts is untested.",
      questions: null,
      findings: [{ id: "F-002", severity: "High" }],
    });
    expect(found.next).toMatch(/^1\. Run the plan/);
    expect(found.text).not.toContain("Open Questions");
    expect(found.text).toMatch(/- \[Open\]\[High\] F-002: Refill uses wall-clock time$/s);

    await save({ ...options, notes: { risk: "Redis is down", question: "Which port?" } });
    const titles = [
      "Confirmed Decisions",
      "Known risks",
      "Open Questions",
      "TODO",
      "Next Actions:",
      "Relevant Files",
      "Work Artifacts",
      "Team Notes",
    ];
    const contents = titles
      .map((title) => `- [${title}](#${title.toLowerCase().replace(":", "").replace(" ", "-")})\n`)
      .join("");
    const expected = sample("20261102-rate-limiter/CONTEXT.md")
      .replace("(#current-state)\n", `$&${contents}`)
      .replace("untested.\n", "$&* Redis is down\n\n## Open Questions\n\n- Which port?\n");
    expectFile(repo, `${LIMITER}/CONTEXT.md`, expected);
  });
});
