import { expect, test } from "vitest";
import { Agent } from "../support/agent.js";
import { denial, gateIn, project, run, write } from "./support.js";

test("an approved command goes through once, and no other does", async () => {
  const repo = project();
  const gate = gateIn(await run(repo, "npm publish"));
  expect(gateIn(await run(repo, "npm publish"))).toBe(gate);
  repo.json("approve", gate);
  expect(await run(repo, "npm publish --tag next")).toBeDefined();
  expect(await denial(repo, "Bash", { command: "npm publish" }, { cwd: repo.path("db") })).toBeDefined();
  expect(await denial(repo, "Bash", { command: "npm publish", description: "Again" })).toBeUndefined();
  expect(gateIn(await run(repo, "npm publish"))).not.toBe(gate);
  repo.expectHealthy();
});

test("of two calls at once, one gets the approval", async () => {
  const repo = project();
  repo.json("approve", gateIn(await run(repo, "npm publish")));
  const denials = await Promise.all([run(repo, "npm publish"), run(repo, "npm publish")]);
  expect(denials.filter(Boolean)).toHaveLength(1);
});

test("a rejection is passed on, and covers only that request", async () => {
  const repo = project();
  repo.json("reject", gateIn(await run(repo, "npm publish")), "-m", "Not today");
  expect(repo.cli("gate", "check").status).toBe(0);
  const again = await run(repo, "npm publish");
  expect(again).toContain("is Rejected: Not today");
  repo.json("approve", gateIn(again));
  expect(await run(repo, "npm publish")).toBeUndefined();
});

test("changes that were requested to a call hold no other work", async () => {
  const repo = project();
  const gate = gateIn(await run(repo, "npm publish"));
  repo.json("request-changes", gate, "-m", "Leave it to CI");
  expect([repo.cli("gate", "check").status, repo.cli("gate", "check", gate).status]).toEqual([0, 4]);
  expect(repo.cli("status").stdout).toContain("Leave it to CI");
});

test("the hints lead from a held call to its going through", async () => {
  const repo = project();
  const gate = gateIn(await run(repo, "npm publish"));
  expect(repo.cli("status").stderr).toContain(`gate show ${gate}`);
  const shown = repo.cli("gate", "show", gate);
  expect(shown.stdout).toContain("request  an agent, for ");
  expect(shown.stderr.match(/(?<=git checkpoint )\S+/g)).toEqual(["approve", "request-changes", "reject"]);
  expect(repo.cli("approve", gate).stderr).toContain("tell the agent");
  expect(repo.cli("gate", "show", gate).stderr).toContain("tell the agent");
  await run(repo, "npm publish");
  expect(repo.cli("gate", "show", gate).stderr).toBe("");
});

test("the list tells a person what each waiting gate holds", async () => {
  const repo = project().write({ "db/a": "2\n" });
  await run(repo, "npm publish --tag next");
  await write(repo, "migrations/a b.sql", "x\n");
  await run(repo, "git commit -anm x");
  expect(repo.cli("gate", "list").stdout.match(/(?<=: ).*/g)).toEqual([
    "db/a",
    "npm publish --tag next",
    "edit migrations/a b.sql",
  ]);
  expect(repo.at(".", { CLAUDE_CODE_SESSION_ID: "one" }).cli("gate", "list").stdout).not.toContain("npm");
});

test.each([false, true])(
  "pushing and pulling gates is suggested only with a remote: %s",
  async (hasRemote) => {
    const repo = project().write({ "db/a": "2\n" });
    if (hasRemote) repo.git("remote", "add", "origin", "../remote");
    const texts = [repo.cli("gate", "list").stderr, (await run(repo, "git commit -anm x"))!];
    texts.push(repo.cli("approve", gateIn(texts[1])).stderr);
    expect(texts.map((text) => /checkpoint (push|pull)/.test(text))).toEqual([
      hasRemote,
      hasRemote,
      hasRemote,
    ]);
  },
);

test("an approval that was used stays used through a merge", async () => {
  const repo = project();
  repo.json("approve", gateIn(await run(repo, "npm publish")));
  repo.sh("git clone -q . ../clone; cd ../clone; git checkpoint pull; git checkpoint gate open other");
  expect(await run(repo, "npm publish")).toBeUndefined();
  repo.sh("git remote add clone ../clone; git checkpoint pull clone");
  expect(await run(repo, "npm publish")).toBeDefined();
});

test.each([
  "npm test && npm  publish | tee log",
  "echo start\nterraform apply -auto-approve",
  "(cd infra; TF_LOG=1 /usr/bin/terraform 'apply')",
  'echo "$(npm publish)"',
  "sudo -u deploy env A=1 npm publish",
  "aws-vault exec p -- terraform apply",
  "aws-vault exec p -- sh -c 'cd a; terraform apply'",
  "find . -name main.tf -execdir terraform apply \\;",
  "docker compose run --rm tools npm publish",
  "ssh build 'cd app && npm publish'",
  "git submodule foreach 'make; npm publish'",
  "bash -lc 'make; npm publish'",
  "for a in b; do npm pub\\lish; done",
  "if ($ready) { npm.cmd publish }",
])("a command is held in any part of a line: %j", async (command) => {
  expect(await run(project(), command)).toContain("(Publish) is waiting");
});

test("a command that only mentions a pattern is not held", async () => {
  const repo = project();
  for (const command of [
    "echo 'a && npm publish'",
    "cat <<EOF\nnpm publish\nEOF",
    "terraform plan # terraform apply",
    "grep -r -- npm publish",
    "git commit -m 'npm publish'",
  ])
    expect(await run(repo, command)).toBeUndefined();
  expect(await write(repo, "docs/migrations.md", "text")).toBeUndefined();
  expect(repo.json("gate", "list").gates).toEqual([]);
});

test("an edit is pinned as a diff, and only that edit goes through", async () => {
  const repo = project();
  const edit = (to: string): Promise<string | undefined> =>
    denial(repo, "Edit", {
      file_path: repo.path("migrations/1.sql"),
      old_string: "line 2\n",
      new_string: to,
    });
  const gate = gateIn(await edit("drop $& table\n"));
  const { stdout } = repo.cli("gate", "show", gate);
  expect(stdout.match(/^ +[-+]\w.*/gm)).toEqual(["    -line 2", "    +drop $& table"]);
  repo.json("approve", gate);
  expect(await edit("other\n")).toBeDefined();
  expect(await edit("drop $& table\n")).toBeUndefined();
});

test("an edit is held through a link, and in another worktree", async () => {
  const repo = project().write({ short: { link: "migrations" } });
  repo.git("worktree", "add", "-q", "../other");
  for (const path of ["short/2.sql", "../other/migrations/2.sql"])
    expect(await write(repo, path, "x")).toContain("SchemaChange");
});

test.each([
  [
    "codex",
    "PreToolUse",
    "apply_patch",
    { command: "*** Begin Patch\n*** Add File: migrations/2.sql\n+x\n*** End Patch" },
    { hookSpecificOutput: { permissionDecision: "deny" } },
  ],
  [
    "gemini",
    "BeforeTool",
    "write_file",
    { file_path: "migrations/2.sql", content: "x" },
    { decision: "deny" },
  ],
  ["cursor", "preToolUse", "Shell", { command: "npm publish" }, { permission: "deny" }],
  ["copilot", "preToolUse", "bash", '{"command":"npm publish"}', { permissionDecision: "deny" }],
  ["opencode", "beforeCall", "bash", { command: "npm publish" }, { denial: expect.any(String) }],
])("%s is denied in its own form", async (host, event, tool, input, form) => {
  const reply = await new Agent(project(), "A", host).send(event, { tool_name: tool, tool_input: input });
  expect(reply).toMatchObject(form);
  expect(JSON.stringify(reply)).toContain("git checkpoint approve");
});

test("the rules are those of HEAD, also after they change", async () => {
  const repo = project().write({ ".checkpoint.yaml": "" });
  expect(await run(repo, "npm publish")).toBeDefined();
  repo.commit();
  expect(await run(repo, "npm publish")).toBeUndefined();
});

test("broken rules hold every call but those that mend them", async () => {
  const repo = project("policy:\n  - { on: comand, match: [x], reason: R }\n");
  expect(await run(repo, "make")).toMatch(/cannot be checked: .checkpoint.yaml, line 2/);
  expect(await write(repo, ".checkpoint.yaml", "")).toBeUndefined();
  expect(await run(repo, "git add .checkpoint.yaml && git commit -m Mend")).toBeUndefined();
});

test("a matching call is denied when its gate cannot be read", async () => {
  const repo = project();
  repo.git("update-ref", "refs/checkpoint/gates/default", "HEAD");
  expect(await run(repo, "npm publish")).toContain("cannot be checked");
  expect(await run(repo, "npm test")).toBeUndefined();
});

test("a commit in Gemini CLI's shell is held before the call, until its content is approved", async () => {
  const repo = project().write({ "db/a": "2\n", other: "1" });
  const send = (command: string): Promise<{ reason?: string }> =>
    new Agent(repo, "A", "gemini").send("BeforeTool", {
      tool_name: "run_shell_command",
      tool_input: { command },
    });
  repo.git("add", "other");
  expect((await send("git commit -m 'Add -a file'")).reason).toBeUndefined();
  repo.git("reset", "-q");
  const { reason } = await send("git add . && git commit -m x");
  expect(repo.git("diff", "--cached", "--name-only")).toBe("");
  repo.json("approve", gateIn(reason));
  expect((await send("git add . && git commit -m x")).reason).toBeUndefined();
});

test.each([
  ["git commit -anm x", "(Data)"],
  ["cd db && git commit --no-verify -m x a", "(Data)"],
  ["git -c core.hooksPath=/dev/null commit -am x", "(Data)"],
  ["git rm -rq db; git commit -n -m x", "in a call of its own"],
  ["make && git commit -n -m x", "in a call of its own"],
  ["echo 3 > db/b && git add -A && git commit -n -m x", "in a call of its own"],
])("git without its hooks is held: %s", async (command, said) => {
  const repo = project().write({ "db/a": "2\n", "infra/main.tf": "1" });
  expect(await run(repo, command)).toContain(said);
});

test("a push without git's hooks is held for what the same line commits", async () => {
  const repo = project().write({ "infra/main.tf": "1" });
  expect(await run(repo, "git add infra && git commit -m x && git push --no-verify")).toContain("(Infra)");
  repo.commit();
  expect(await run(repo, "git push --no-verify origin $BRANCH")).toContain("(Infra)");
});

const POLICY = `apiVersion: huoban.dev/v1alpha1
kind: Policy
metadata: { name: careful }
spec:
  rules:
    - { effect: allow, when: { sideEffects: [executeCommand, publishRemote] } }
    - { effect: requireApproval, when: { sideEffects: [publishRemote, writeFile] } }
    - { effect: deny, when: { sideEffects: [modifyGitHistory] } }
`;

test.each([
  ["git push origin main", /is waiting/],
  ["make > log", /is waiting/],
  ["git push --force", /denies modifyGitHistory/],
  ["git -C . commit --amend", /denies modifyGitHistory/],
  ["git reset HEAD~1", /denies modifyGitHistory/],
  ["git reset -- a 2>/dev/null", /^passes$/],
])("of a Huoban Policy, the strictest match wins: %s", async (command, outcome) => {
  expect((await run(project(POLICY), command)) ?? "passes").toMatch(outcome);
});

test("an edit is a writeFile, and goes through once it is approved", async () => {
  const repo = project(POLICY);
  repo.json("approve", gateIn(await write(repo, "a", "1")));
  expect(await write(repo, "a", "1")).toBeUndefined();
});
