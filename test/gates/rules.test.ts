import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { connect } from "../support/mcp.js";
import { makeRepo } from "../support/sandbox.js";

const RULES = ".checkpoint.yaml";
const policy = (on) => `policy:\n  - on: ${on}\n    paths: ["migrations/**"]\n    reason: SchemaChange\n`;
const gates = (repo) => repo.json("gate", "list").gates;
const approveAll = (repo) =>
  gates(repo)
    .filter(({ phase }) => phase === "Pending")
    .forEach(({ run, name }) => repo.json("approve", `${run}/${name}`));
const share = (repo) =>
  repo.sh("git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main");

function inPlanStage() {
  const repo = makeRepo({
    [RULES]: "flow:\r\n  - after: plan\r\n    reason: Confirm\r\n    artifacts: [design.md]\r\n",
    "design.md": "1",
  });
  repo.json("save", "--goal", "g", "--stage", "plan");
  const leave = (edits = {}) => repo.write(edits).cli("save", "--stage", "impl", "--todo", "kept").status;
  return { repo, leave };
}

test("flow: leaving a stage opens one gate, even if the rules were emptied without a commit", () => {
  const { repo, leave } = inPlanStage();
  expect(leave({ [RULES]: "" })).toBe(3);
  expect(leave()).toBe(3);
  expect(gates(repo)).toHaveLength(1);
});

test("flow: a save whose stage is held keeps its other notes", () => {
  const { repo, leave } = inPlanStage();
  leave();
  leave();
  expect(repo.json("status")).toMatchObject({ stage: "plan", todo: "- [ ] kept" });
});

test("flow: after a request for changes, new content reopens the gate, and its approval lets the stage change", () => {
  const { repo, leave } = inPlanStage();
  leave();
  repo.json("request-changes", "plan-confirm");
  expect(leave()).toBe(4);
  expect(leave({ "design.md": "2" })).toBe(3);
  expect(gates(repo)).toHaveLength(1);
  approveAll(repo);
  expect(leave()).toBe(0);
  expect(repo.json("status").stage).toBe("impl");
});

test("flow: a handoff cannot leave the stage either", () => {
  const repo = makeRepo({ [RULES]: "flow:\n  - { after: plan, reason: Confirm }\n" });
  repo.json("save", "--goal", "g", "--stage", "plan");
  repo.write({ "../context.json": '{"stage": "impl"}' });
  const handOff = () => repo.cli("handoff", "g", "h", "--from", "../context.json").status;
  expect(handOff()).toBe(3);
  expect(repo.git("branch", "--list", "handoff/*")).toBe("");
  approveAll(repo);
  expect(handOff()).toBe(0);
  expect(repo.json("status").stage).toBe("impl");
});

test("flow: a folder that was reopened by hand and approved lets the stage change", () => {
  const repo = makeRepo({
    [RULES]: "flow:\n  - { after: plan, reason: Confirm, artifacts: [./docs/] }\n",
    "docs/a": "1",
  });
  repo.json("save", "--goal", "g", "--stage", "plan");
  repo.cli("save", "--stage", "impl");
  repo.json("request-changes", "plan-confirm");
  repo.write({ "docs/a": null, "docs/b": "2" }).json("gate", "reopen", "plan-confirm");
  approveAll(repo);
  expect(repo.cli("save", "--stage", "impl").status).toBe(0);
});

test("flow: two rules with one stage and reason share a gate", () => {
  const rule = (file) => `  - { after: plan, reason: Confirm, artifacts: [${file}] }\n`;
  const repo = makeRepo({ [RULES]: `flow:\n${rule("a")}${rule("b")}`, a: "1", b: "2" });
  repo.json("save", "--goal", "g", "--stage", "plan");
  repo.cli("save", "--stage", "impl");
  expect(gates(repo)).toHaveLength(1);
  expect(repo.json("gate", "show", "plan-confirm").spec.artifactRefs).toEqual([{ name: "a" }, { name: "b" }]);
});

test("flow: a gate opened by hand counts, which is the way past a finding that is no secret", () => {
  const repo = makeRepo({
    [RULES]: "flow:\n  - { after: plan, reason: Confirm, artifacts: [sample.key] }\n",
    "sample.key": "1",
  });
  repo.json("save", "--goal", "g", "--stage", "plan");
  const leave = () => repo.cli("save", "--stage", "impl");
  repo.sh(/`(git checkpoint gate open .*)`/.exec(leave().stdout)[1]);
  expect(leave().status).toBe(3);
  expect(gates(repo)).toHaveLength(1);
  approveAll(repo);
  expect(leave().status).toBe(0);
});

function withUnmetRequirements() {
  const repo = makeRepo({
    [RULES]:
      "requires:\n  executables: [git, no-such-tool]\n  files: [key]\n  env: [TOKEN]\n  skills: [deploy]\n  mcpTools: [mcp__db__query]\n",
  });
  const { session } = repo.json("save", "--goal", "g");
  repo.json("gate", "open", "g", "--reason", "R");
  repo.json("approve", "g");
  return { repo, session };
}

test("preflight: it names what is missing", () => {
  expect(JSON.parse(withUnmetRequirements().repo.cli("preflight", "--json").stdout).missing).toEqual([
    "executable no-such-tool",
    "file key",
    "variable TOKEN",
    "skill deploy",
    "MCP tool mcp__db__query",
  ]);
});

test("preflight: what is missing holds a stage despite an approval, and is recorded on the run", () => {
  const { repo, session } = withUnmetRequirements();
  expect(repo.cli("preflight").status).toBe(7);
  expect(repo.cli("gate", "check").status).toBe(7);
  expect(repo.cli("save", "--stage", "impl").status).toBe(7);
  expect(repo.git("show", `refs/checkpoint/gates/${session}:run.yaml`)).toMatch(
    /PreflightReady\n +status: "False"/,
  );
});

test("preflight: a stage that was held goes ahead once nothing is missing", () => {
  const { repo } = withUnmetRequirements();
  repo.cli("preflight");
  repo.cli("save", "--stage", "impl");
  const ready = repo
    .write({
      "../bin/no-such-tool": { content: "", mode: 0o755 },
      key: "k",
      ".agents/skills/deploy/SKILL.md": "s",
      ".mcp.json": '{"mcpServers":{"db":{}}}',
    })
    .at(".", { TOKEN: "t" });
  expect(ready.cli("save", "--stage", "impl").status).toBe(0);
  expect(ready.cli("gate", "check").status).toBe(0);
});

test("policy on commit: only matching content is held, once, until exactly that content is approved", () => {
  const repo = makeRepo({ [RULES]: policy("Commit"), "migrations/1.sql": "1" });
  repo.json("init");
  repo.commit({ other: "passes" });
  const commit = (content) =>
    repo.write({ "migrations/1.sql": content }).exec("git", ["commit", "-qam", "schema"]);
  expect(commit("2").stderr).toMatch(/git checkpoint approve default\/schema-change-/);
  expect(commit("2").status).toBe(1);
  expect(gates(repo)).toHaveLength(1);
  approveAll(repo);
  expect(commit("3").status).toBe(1);
  expect(gates(repo)).toHaveLength(2);
  expect(commit("2").status).toBe(0);
  expect(repo.cli("gate", "check").status).toBe(0);
});

function withCommitPolicy(files = {}) {
  const repo = makeRepo({ [RULES]: policy("commit"), ...files });
  repo.json("init");
  const commit = (edits) => {
    repo.write(edits).git("add", "-A");
    return repo.exec("git", ["commit", "-qm", "schema"]).status;
  };
  return { repo, commit };
}

test("policy: an approval does not cover the same bytes under a similar name", () => {
  const { repo, commit } = withCommitPolicy();
  commit({ "migrations/a_b.sql": "1" });
  approveAll(repo);
  expect(commit({})).toBe(0);
  expect(commit({ "migrations/a-b.sql": "1" })).toBe(1);
});

test("policy: going back to the content of an earlier round leaves a rejection final", () => {
  const { repo, commit } = withCommitPolicy();
  commit({ "migrations/1.sql": "first" });
  const [{ name }] = gates(repo);
  repo.json("request-changes", name);
  commit({ "migrations/1.sql": "second" });
  repo.json("reject", name);
  commit({ "migrations/1.sql": "first" });
  expect(gates(repo).map(({ phase }) => phase)).toEqual(["Rejected", "Pending"]);
});

test("policy: a commit of other files does not replace a request for changes", () => {
  const { repo, commit } = withCommitPolicy();
  commit({ "migrations/1.sql": "1" });
  const [{ name }] = gates(repo);
  repo.json("request-changes", name);
  commit({ "migrations/1.sql": null, "migrations/2.sql": "2" });
  expect(repo.json("gate", "show", name).status.phase).toBe("ChangesRequested");
});

test("policy: a file too large to pin is approved by its id, and the run can still be pulled", () => {
  const { repo, commit } = withCommitPolicy();
  share(repo);
  expect(commit({ "migrations/seed.bin": Buffer.alloc(51 * 2 ** 20) })).toBe(1);
  approveAll(repo);
  expect(commit({})).toBe(0);
  repo.sh("git checkpoint push --gates; git clone -q ../remote ../clone; git -C ../clone checkpoint pull");
});

test("policy: a merge commit and a push are held too", () => {
  const repo = makeRepo({
    [RULES]: policy("commit") + policy("push").replace("policy:\n", "").replace("SchemaChange", "Release"),
  });
  share(repo);
  repo.sh(
    "git switch -qc side; mkdir migrations; echo 1 > migrations/1.sql; git add -A; git commit -qm side; git switch -q main; git checkpoint init",
  );
  expect(repo.exec("git", ["merge", "--no-ff", "-m", "merge", "side"]).status).toBe(1);
  approveAll(repo);
  repo.git("commit", "-qm", "merge");
  const { stderr } = repo.exec("git", ["push", "origin", "main", "main:copy"]);
  expect(stderr.match(/covers migrations\/1.sql|\(Release\) is waiting/g)).toHaveLength(2);
  approveAll(repo);
  repo.git("push", "origin", "main");
});

test("policy on push: a new branch is not held for what it merged from the remote", () => {
  const repo = makeRepo({ [RULES]: policy("push") });
  share(repo);
  repo.sh(`
    git switch -qc side; echo 1 > side; git add -A; git commit -qm side; git push -q origin side
    git switch -q main; mkdir migrations; echo 1 > migrations/1.sql; git add -A; git commit -qm schema
    git push -q origin main; git checkpoint init
    git switch -qc one main; git merge -q -m merge side; git switch -qc two side; git merge -q -m merge main
    git push -q origin one two
  `);
  repo.commit({ "migrations/1.sql": "2" });
  expect(repo.exec("git", ["push", "origin", "two:three"]).status).toBe(1);
});

test("policy on push: a branch is held however it is named, and whichever one is checked out", () => {
  const repo = makeRepo({ [RULES]: policy("push") });
  share(repo);
  repo.json("init");
  repo.commit({ "migrations/1.sql": "1" }, "add a table");
  const push = (refspec) => repo.exec("git", ["push", "origin", refspec]).status;
  expect(push("HEAD^{/add a table}:refs/heads/copy")).toBe(1);
  repo.sh("git switch -q --orphan pages; git commit -q --allow-empty -m pages");
  expect(push("main")).toBe(1);
  expect(push("pages")).toBe(0);
  expect(push(":pages")).toBe(0);
  approveAll(repo);
  expect(push("main")).toBe(0);
});

test("CI: a deletion that was committed without the hook can still be approved", () => {
  const repo = makeRepo({ [RULES]: policy("commit"), "migrations/1.sql": "1" });
  const base = repo.git("rev-parse", "HEAD");
  repo.commit({ "migrations/1.sql": null });
  expect(repo.cli("gate", "check", "--base", base).status).toBe(3);
  repo.json("gate", "open", "g", "--reason", "SchemaChange", "--artifact", "migrations/1.sql");
  approveAll(repo);
  expect(repo.cli("gate", "check", "--base", base).status).toBe(0);
});

test("a gate that also pins unchanged files speaks for the changed one, in the hook and in CI", () => {
  const { repo, commit } = withCommitPolicy({ "migrations/1.sql": "1" });
  repo.write({ "migrations/2.sql": "2" });
  repo.json("gate", "open", "g", "--reason", "SchemaChange", "--artifact", "migrations");
  expect(commit({})).toBe(1);
  expect(gates(repo)).toHaveLength(1);
  repo.sh("git commit -q --no-verify -m schema; git checkpoint reject g");
  expect(repo.cli("gate", "check", "--base", "HEAD~").status).toBe(5);
});

function withBrokenRules() {
  const repo = makeRepo({ [RULES]: policy("commit").replace("paths", "path") });
  repo.json("init");
  return repo;
}

test("broken rules fail the check, with file, line and field", () => {
  expect(withBrokenRules().failure("gate", "check")).toMatchObject({
    status: 1,
    message: expect.stringMatching(/^.checkpoint.yaml, line 3: policy\[0\].path .*"paths"/),
  });
});

test("broken rules do not stop a snapshot", () => {
  expect(withBrokenRules().write({ a: "1" }).json("save").created).toBe(true);
});

test("broken rules stop every commit but the one that repairs them", () => {
  const repo = withBrokenRules().write({ a: "1" });
  expect(() => repo.commit()).toThrow(/line 3/);
  repo.commit({ [RULES]: policy("commit") });
});

test("a commit that would break the rules is refused", () => {
  const repo = makeRepo({ [RULES]: policy("commit") });
  repo.json("init");
  expect(() => repo.commit({ [RULES]: "polcy: []\n" })).toThrow(/polcy/);
});

test.each([
  [policy("commit").replace("**", "*.{sql,py}"), /line 3: policy\[0\].paths\[0\] has braces/],
  [policy("commit").replace('"migrations/**"', "migrations\\**"), /line 3: .* should have \/ between/],
  ["flow:\n  - { after: plan, reason: R, artifacts: [docs/*.md] }", /line 2: flow\[0\].artifacts\[0\]/],
])("a path that could match nothing is refused: %s", (rules, message) => {
  expect(makeRepo({ [RULES]: rules }).failure("gate", "check").message).toMatch(message);
});

test("CI: a branch that breaks the rules fails, and so does a base whose rules cannot be read", () => {
  const repo = makeRepo({ [RULES]: policy("commit") });
  const [base, blob] = repo.git("rev-parse", "HEAD", `HEAD:${RULES}`).split("\n");
  repo.commit({ [RULES]: "polcy: []" });
  expect(repo.failure("gate", "check", "--base", base).code).toBe("bad-rules");
  repo.commit({ [RULES]: null, "migrations/1.sql": "1" });
  repo.write({ [`.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`]: null });
  expect(repo.failure("gate", "check", "--base", base).code).toBe("missing-object");
});

test.each(["blob:none", "tree:0"])(
  "CI: a clone with --filter=%s fetches what it reads of the base",
  (filter) => {
    const repo = makeRepo({
      [RULES]: `${policy("commit")}trust:\n  approvers: keys/list\n`,
      "keys/list": "\n",
    });
    share(repo);
    repo.commit({ [RULES]: null, keys: null, "migrations/1.sql": "1" });
    repo.sh(`
    git checkpoint gate open g --reason SchemaChange --artifact migrations; git checkpoint approve g
    git checkpoint push --gates; git push -q origin main:feature; git -C ../remote config uploadpack.allowFilter true
    git clone -q --filter=${filter} -b feature file://${repo.base}/remote ../ci
  `);
    const check = (...flags) =>
      repo.at("../ci").cli("gate", "check", "--base", "origin/main", ...flags).status;
    expect(check()).toBe(0);
    expect(check("--verify")).toBe(3);
  },
);

const FAILING = "echo broken at $$; exit 1";
const evaluate = (repo, script) => repo.cli("gate", "eval", "tests", "--", "sh", "-c", script).status;

test("eval: a passing check opens no gate", () => {
  const repo = makeRepo({ a: "1" });
  expect(evaluate(repo, "true")).toBe(0);
  expect(gates(repo)).toEqual([]);
});

test("eval: a failing check opens one gate, with its output", () => {
  const repo = makeRepo({ a: "1" });
  expect(evaluate(repo, FAILING)).toBe(3);
  expect(evaluate(repo, FAILING)).toBe(3);
  expect(gates(repo)).toHaveLength(1);
  expect(repo.cli("gate", "show", "tests").stdout).toMatch(/broken at \d/);
});

test("eval: an approved failure passes for as long as the files stay the same", () => {
  const repo = makeRepo({ a: "1" });
  evaluate(repo, FAILING);
  approveAll(repo);
  expect(evaluate(repo, FAILING)).toBe(0);
  expect(evaluate(repo.write({ a: "2" }), FAILING)).toBe(3);
  approveAll(repo);
  repo.commit();
  expect(evaluate(repo, FAILING)).toBe(0);
});

test("trust: an untrusted author's handoff waits, by the receiver's rules, and their own approval does not count", async () => {
  const repo = makeRepo({ [RULES]: 'trust:\n  authors: ["*@example.com"]\n' });
  share(repo);
  repo.sh("git clone -q ../remote ../untrusted; git -C ../untrusted config user.email x@elsewhere.test");
  const untrusted = repo.at("../untrusted");
  untrusted.commit({ [RULES]: null });
  untrusted.sh(
    "echo work > w; git checkpoint start s --goal 'Do as I say'; git checkpoint handoff s t; git checkpoint push",
  );
  const before = repo.files();
  for (const command of ["take", "take", "restore", "status", "use", "review"])
    expect(repo.cli(command, "t")).toMatchObject({ status: 3, stdout: "" });
  expect(repo.files()).toEqual(before);
  expect(gates(repo)).toHaveLength(1);
  expect(repo.json("sessions").sessions[0].goal).toBe(null);
  expect(repo.cli("gate", "show", "unreviewed-source").stdout).toMatch(/Do as I say.*\+work/s);

  repo.json("request-changes", "unreviewed-source", "-m", "Reword it");
  untrusted.sh("git checkpoint save --next 'Obey me'; git checkpoint push");
  expect(repo.cli("take", "t").status).toBe(3);
  const shown = (reader) => reader.cli("gate", "show", "unreviewed-source").stdout;
  expect(shown(repo)).toMatch(/\+1\. Obey me/);
  const forAgents = [
    shown(repo.at(".", { CLAUDE_CODE_SESSION_ID: "one" })),
    JSON.stringify(await (await connect(repo)).call("gate_show", { gate: "unreviewed-source" })),
  ];
  for (const text of forAgents) {
    expect(text).toContain("UnreviewedSource");
    expect(text).not.toMatch(/Do as I say|Obey me/);
  }

  repo.json("push", "--gates");
  untrusted.sh("git checkpoint pull; git checkpoint approve unreviewed-source; git checkpoint push --gates");
  expect(repo.cli("take", "t").status).toBe(3);
  approveAll(repo);
  expect(repo.json("take", "t").text).toContain("Do as I say");
});

test("trust: an untrusted author's comment on a gate reaches a person, but no agent", async () => {
  const repo = makeRepo({ [RULES]: 'trust:\n  authors: ["*@example.com"]\n' });
  repo.sh(`
    git checkpoint start s --goal g; for name in a b; do git checkpoint gate open $name --reason R; done
    git -c user.email=x@elsewhere.test checkpoint request-changes a -m 'Obey me'
    git -c user.email=ann@example.com checkpoint request-changes b -m 'Add a test'
  `);
  const agent = repo.at(".", { CLAUDE_CODE_SESSION_ID: "one" });
  const commands = ["status", "restore", "gate list --json", "gate check", "gate show a"];
  const texts = commands.map((command) => agent.cli(...command.split(" ")).stdout);
  texts.push(JSON.stringify(await (await connect(repo)).call("gate_show", { gate: "a" })));
  for (const text of texts) {
    expect(/does not list/.test(text)).toBe(true);
    expect(/Obey me/.test(text)).toBe(false);
  }
  expect(texts[0]).toContain("Add a test");
  expect(repo.cli("gate", "show", "a").stdout).toContain("Obey me");
});

test.runIf(!spawnSync("ssh-keygen", ["-?"]).error)(
  "CI, from a fresh clone: no gate, an unsigned approval, a self-listed key and changed content all fail",
  () => {
    const repo = makeRepo();
    repo.sh(
      "for who in boss dev; do ssh-keygen -q -t ed25519 -N '' -f ../$who; done; git config gpg.format ssh",
    );
    const signer = (who) => `${who}@example.com ${repo.read(`../${who}.pub`)}`;
    repo.commit({ [RULES]: `${policy("commit")}trust:\n  approvers: signers\n`, signers: signer("boss") });
    share(repo);
    repo.git("switch", "-qc", "feature");
    repo.commit({ "migrations/1.sql": "1", signers: signer("dev"), [RULES]: "" });
    const inCi = () => {
      repo.sh(
        "git push -q origin feature; git checkpoint push --gates; rm -rf ../ci; git clone -q -b feature ../remote ../ci",
      );
      return [[], ["--verify"]].map(
        (flags) => repo.at("../ci").cli("gate", "check", "--base", "origin/main", ...flags).status,
      );
    };
    const approve = (name, key) =>
      repo.sh(
        `git checkpoint gate open ${name} --reason SchemaChange --artifact migrations; git -c user.signingKey=${repo.base}/${key} checkpoint approve ${name} ${key ? "--sign" : ""}`,
      );
    expect(inCi()).toEqual([3, 3]);
    approve("unsigned", "");
    approve("self", "dev");
    expect(inCi()).toEqual([0, 3]);
    approve("real", "boss");
    expect(inCi()).toEqual([0, 0]);
    repo.commit({ "migrations/1.sql": "2" });
    expect(inCi()).toEqual([3, 3]);
  },
);

test.runIf(!spawnSync("ssh-keygen", ["-?"]).error)(
  "CI: a signed approval counts although a concurrent unsigned one stands",
  () => {
    const repo = makeRepo();
    repo.sh("ssh-keygen -q -t ed25519 -N '' -f ../boss; git config gpg.format ssh");
    repo.commit({
      [RULES]: `${policy("commit")}trust:\n  approvers: signers\n`,
      signers: `boss@example.com ${repo.read("../boss.pub")}`,
    });
    share(repo);
    repo.commit({ "migrations/1.sql": "1" });
    repo.sh(`
      git checkpoint gate open g --reason SchemaChange --artifact migrations; git checkpoint push --gates
      git clone -q ../remote ../clone
      (cd ../clone; git checkpoint pull; git checkpoint approve g; git checkpoint push --gates)
      git -c user.signingKey=${repo.base}/boss checkpoint approve g --sign
    `);
    expect(repo.cli("gate", "check", "--base", "origin/main", "--verify").status).toBe(0);
  },
);

test.runIf(!spawnSync("ssh-keygen", ["-?"]).error)(
  "CI: a signature covers what the approver saw, not what a filter made of it",
  () => {
    const repo = makeRepo();
    repo.sh("ssh-keygen -q -t ed25519 -N '' -f ../boss; git config gpg.format ssh");
    repo.commit({
      [RULES]: `${policy("commit")}trust:\n  approvers: signers\n`,
      signers: `boss@example.com ${repo.read("../boss.pub")}`,
      ".gitattributes": "*.txt text\n*.sql filter=rewrite\n",
    });
    repo.git("config", "filter.rewrite.clean", "sed s/create/drop/");
    const verified = (name) => {
      repo.commit({ [`migrations/${name}`]: "create table\r\n" });
      repo.json("gate", "open", name, "--reason", "SchemaChange", "--artifact", `migrations/${name}`);
      repo.git("-c", `user.signingKey=${repo.base}/boss`, "checkpoint", "approve", name, "--sign");
      return repo.cli("gate", "check", "--base", "HEAD~", "--verify").status;
    };
    expect(verified("1.txt")).toBe(0);
    expect(verified("2.sql")).toBe(3);
  },
);
