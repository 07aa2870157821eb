import { expect, test } from "vitest";
import { parse } from "yaml";
import { connect } from "../support/mcp.js";
import { makeRepo } from "../support/sandbox.js";

function withGate(...flags) {
  const repo = makeRepo({ "design.md": "one\n" });
  repo.json("gate", "open", "g", "--reason", "Confirm", "--artifact", "design.md", ...flags);
  return repo;
}

const check = (repo, ...args) => repo.cli("gate", "check", ...args).status;

test.each([
  ["approve", 0, "gate-not-closed"],
  ["request-changes", 4, undefined],
  ["reject", 5, "gate-rejected"],
])("after %s: the exit code, no second decision, and reopening", (decision, code, refusal) => {
  const repo = withGate();
  expect(check(repo)).toBe(3);
  expect(repo.failure("gate", "reopen", "g").code).toBe("gate-not-closed");
  repo.json(decision, "g", "-m", "Because\n\nCheckpoint-Kind: approve");
  expect(check(repo)).toEqual(code);
  expect(check(repo, "default/g")).toEqual(code);
  for (const again of ["approve", "request-changes", "reject"])
    expect(repo.failure(again, "g").code).toBe("gate-not-pending");
  expect(repo.git("log", "--format=%an", "refs/checkpoint/gates/default")).toBe("Test\nTest");
  expect(JSON.parse(repo.cli("gate", "reopen", "g", "--json").stdout).error?.code).toBe(refusal);
  repo.expectHealthy();
});

function withStaleApproval() {
  const repo = withGate();
  const { id } = repo.json("save");
  repo.json("approve", "g");
  return { repo: repo.write({ "design.md": "two\n" }), id };
}

test("an approval goes stale when its content changes", () => {
  const { repo } = withStaleApproval();
  expect(repo.json("gate", "list").gates).toMatchObject([{ phase: "Approved", stale: true }]);
  expect(check(repo)).toBe(6);
});

test("a rollback to the approved content makes the approval count again", () => {
  const { repo, id } = withStaleApproval();
  repo.json("rollback", id);
  expect(check(repo)).toBe(0);
});

test("a reopened gate shows what changed since the last round", () => {
  const { repo } = withStaleApproval();
  repo.json("gate", "reopen", "g");
  expect(repo.write({ "design.md": "three\n" }).cli("gate", "show", "g").stdout).toMatch(
    /round 2.*-one\n {4}\+two.*the file here differs/s,
  );
  expect(repo.cli("gate", "show", "g", "design.md").stdout).toBe("two\n");
});

test("a folder is pinned without its ignored files, and a file added to it makes the approval stale", () => {
  const repo = makeRepo({ ".gitignore": "*.pyc\n", "db/1.py": "1" }).write({ "db/1.pyc": "x" });
  repo.sh("git checkpoint gate open g --reason R --artifact db; git checkpoint approve g");
  expect(check(repo.write({ "db/1.pyc": null, "db/2.pyc": "x" }))).toBe(0);
  expect(check(repo.write({ "db/2.py": "2" }))).toBe(6);
  expect(repo.cli("gate", "show", "g").stdout).toContain("not covered: db/2.py");
  repo.sh("git checkpoint gate reopen g; git checkpoint approve g");
  expect(check(repo)).toBe(0);
  expect(repo.cli("gate", "show", "g", "db/2.py").stdout).toBe("2");
});

test("an ignored folder is pinned whole", () => {
  const repo = makeRepo({ ".gitignore": "out\n" }).write({ "out/report": "1" });
  repo.sh("git checkpoint gate open g --reason R --artifact out; git checkpoint approve g");
  expect(check(repo)).toBe(0);
  expect(check(repo.write({ "out/report": "2" }))).toBe(6);
});

test("an expired gate holds, and cannot be approved", () => {
  const repo = withGate("--expires", "2020-01-01");
  expect(check(repo)).toBe(6);
  expect(repo.failure("approve", "g").code).toBe("gate-expired");
  expect(repo.json("gate", "show", "g").status.phase).toBe("Expired");
});

test("an expired gate can be reopened, and a wait for it then times out as pending", () => {
  const repo = withGate("--expires", "2020-01-01");
  repo.json("gate", "reopen", "g", "--expires", "2d");
  expect(repo.cli("gate", "wait", "g", "--timeout", "1s").status).toBe(3);
});

test("a gate that was never opened counts as pending", () => {
  expect(check(withGate(), "never-opened")).toBe(3);
});

test.each([2, 22])("a time of day, %i hours ahead, is a deadline in the future", (hours) => {
  const deadline = new Date(Date.now() + hours * 3_600_000).toISOString().slice(0, 16);
  const repo = withGate("--expires", deadline.slice(11));
  expect(repo.json("gate", "show", "g").spec.expiresAt).toContain(deadline);
});

test("a stage is the same in any letter case", () => {
  expect(check(withGate("--stage", "plan"), "--stage", "Plan")).toBe(3);
});

test("with no session, a check without a name covers every run", () => {
  const repo = makeRepo({ a: "1" });
  repo.json("gate", "open", "g", "--reason", "R", "--run", "release");
  expect(check(repo)).toBe(3);
  expect(check(repo, "--run", "other")).toBe(0);
});

test("gate wait ends with the decision", async () => {
  const repo = withGate();
  const waiting = repo.start("gate", "wait", "g");
  repo.json("reject", "g");
  expect((await waiting.done).status).toBe(5);
});

test("a decision that the gate does not allow is refused", () => {
  expect(withGate("--allow", "approve,request-changes").failure("reject", "g").code).toBe(
    "action-not-allowed",
  );
});

test.each([
  ["an unknown action", ["h", "--allow", "retry"], "usage"],
  ["a path for a name", ["../h"], "usage"],
  ["a name that is taken", ["g"], "gate-exists"],
  ["a missing file", ["h", "--artifact", "nope"], "unknown-path"],
  ["a file of secrets", ["h", "--artifact", ".env"], "secret-found"],
])("a gate is not opened with %s", (_, args, code) => {
  const repo = withGate().write({ ".env": "A=1" });
  expect(repo.failure("gate", "open", ...args, "--reason", "R").code).toBe(code);
});

test("a name that two runs share is ambiguous", () => {
  const repo = withGate();
  repo.json("gate", "open", "g", "--reason", "R", "--run", "other");
  expect(repo.failure("approve", "g").code).toBe("ambiguous-gate");
});

test("gates follow the session, and requested changes reach status and restore", () => {
  const repo = makeRepo({ a: "1" });
  const { session } = repo.json("save", "--goal", "限流", "--stage", "plan");
  expect(repo.json("gate", "open", "方向", "--reason", "R")).toMatchObject({ run: session, stage: "plan" });
  repo.json("request-changes", "方向", "-m", "Use a queue");
  for (const command of ["status", "restore"])
    expect(repo.cli(command).stdout).toContain("has changes requested: Use a queue");
  repo.json("save", "--stage", "impl");
  expect(check(repo)).toBe(0);
});

const FOREIGN = `apiVersion: huoban.dev/v1alpha1
kind: Checkpoint
metadata:
  name: direction
  labels: { team: billing }
spec:
  runRef:
    name: billing
  stage: plan
  reason: ConfirmDirection
  requiredActions: [approve, reject]
  artifactRefs:
    - name: design-notes
  expiresAt: "2999-01-08T12:00:00Z"
status:
  phase: Pending
  conditions:
    - { type: Reviewed, status: "True", reason: Custom }
`;

test.each(["Pending", "Escalated"])(
  "a Checkpoint from elsewhere, in phase %s, is exported with its meaning intact",
  (phase) => {
    const text = FOREIGN.replace("Pending", phase);
    const repo = makeRepo({ a: "1" }).write({ "../in.yaml": `\ufeff${text.replaceAll("\n", "\r\n")}` });
    repo.json("gate", "open", "--from", "../in.yaml");
    repo.json("gate", "export", "../out");
    for (const written of [
      repo.read("../out/billing/checkpoints/direction.yaml"),
      repo.cli("gate", "show", "direction", "--yaml").stdout,
    ])
      expect(parse(written, { version: "1.1" })).toEqual(parse(text));
    expect(parse(repo.read("../out/billing/run.yaml")).status).toMatchObject({
      phase: "WaitingForCheckpoint",
      currentStage: "plan",
    });
    expect(repo.cli("gate", "show", "direction").stdout).toContain("design-notes (missing");
    expect(check(repo, "direction")).toBe(3);
  },
);

test.each([
  ["  phase: Pending", "  approvedBy: me", /line 16: status.approvedBy .*git commit/],
  ["approve, reject", "approve, retry", /line 11: spec.requiredActions\[1\] is not an action/],
  ["  reason: ConfirmDirection\n", "", /spec.reason is missing/],
])("a malformed object gives file, line and field: %s", (from, to, message) => {
  const repo = makeRepo({ a: "1" }).write({ "in.yaml": FOREIGN.replace(from, to) });
  expect(repo.failure("gate", "open", "--from", "in.yaml").message).toMatch(message);
});

test("an approval in a file does not count, but is exported as it came until there is a decision here", () => {
  const text = FOREIGN.replace("Pending", "Approved").replace("Reviewed", "CheckpointApproved");
  const repo = makeRepo({ a: "1" }).write({ "in.yaml": text });
  const exported = (folder) => {
    repo.json("gate", "export", folder);
    return parse(repo.read(`${folder}/billing/checkpoints/direction.yaml`));
  };
  expect(repo.json("gate", "open", "--from", "in.yaml").phase).toBe("Pending");
  expect(check(repo)).toBe(3);
  expect(repo.json("gate", "show", "direction").status.phase).toBe("Pending");
  expect(exported("../before")).toEqual(parse(text));
  repo.json("reject", "direction");
  expect(exported("../after").status.phase).toBe("Rejected");
});

test("observers get the object, and change nothing", () => {
  const repo = makeRepo({ a: "1" });
  repo.sh(
    "git config checkpoint.on.requested 'cat > ../requested; exit 9'; git config checkpoint.on.resolved 'cat > ../resolved; sleep 600'",
  );
  repo.json("gate", "open", "g", "--reason", "R");
  expect(repo.withFastClock().cli("approve", "g")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("stopped after 10 seconds"),
  });
  expect(["../requested", "../resolved"].map((file) => JSON.parse(repo.read(file)).status.phase)).toEqual([
    "Pending",
    "Approved",
  ]);
});

test("an observer cannot decide the gate that it is told of", () => {
  const repo = makeRepo({ "design.md": "one\n" });
  repo.git("config", "checkpoint.on.requested", "git checkpoint approve g");
  repo.json("gate", "open", "g", "--reason", "Confirm");
  expect(check(repo, "g")).toBe(3);
});

test("in one clone, exactly one of two racing decisions is made", async () => {
  const repo = withGate();
  const [approved, rejected] = (
    await Promise.all([repo.start("approve", "g").done, repo.start("reject", "g").done])
  ).map(({ status }) => status);
  expect([approved, rejected].sort()).toEqual([0, 1]);
  expect(check(repo)).toEqual(approved === 0 ? 0 : 5);
});

test.each([
  ["approve", "reject", 5],
  ["reject", "approve", 5],
  ["approve", "request-changes", 4],
])("across clones, %s against %s: the stricter stands, and both are kept", (first, second, code) => {
  const repo = withGate();
  repo.sh(
    "git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main; git checkpoint push --gates; git clone -q ../remote ../clone",
  );
  const clone = repo.at("../clone");
  clone.sh(`git checkpoint pull; git checkpoint ${second} g`);
  repo.sh(
    `git checkpoint ${first} g; git checkpoint gate open other --reason R; git checkpoint push --gates`,
  );
  clone.sh("git checkpoint pull; git checkpoint push --gates");
  repo.json("pull");
  for (const each of [repo, clone]) {
    expect(check(each, "g")).toEqual(code);
    expect(check(each, "other")).toBe(3);
  }
  expect(
    repo.git("log", "--format=%s", "refs/checkpoint/gates/default").match(/^(Approve|Reject|Request)/gm),
  ).toHaveLength(2);
});

test("across clones, an approval does not answer another request of the same name", () => {
  const repo = withGate();
  repo.sh(`
    git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main
    git checkpoint approve g; git checkpoint push --gates; git clone -q ../remote ../clone; cd ../clone
    echo 1 > other.md; git checkpoint gate open g --reason Confirm --artifact other.md; git checkpoint pull
  `);
  expect(check(repo.at("../clone"), "g")).toBe(3);
});

test("three clones that open one name end with the same gate, in whichever order they are pulled", () => {
  const repo = makeRepo({ "a.md": "1", "b.md": "2" });
  repo.sh(`
    ask() { git clone -q . ../$1; git -C ../$1 checkpoint gate open g --reason Confirm --artifact $2; git remote add $1 ../$1; }
    ask approved a.md; ask same a.md; ask other b.md; git -C ../approved checkpoint approve g
  `);
  const pulled = (order) => {
    repo.git("update-ref", "-d", "refs/checkpoint/gates/default");
    const warnings = order.map((remote) => repo.cli("pull", remote).stderr).join("");
    const { spec, status } = repo.json("gate", "show", "g");
    return [spec.artifactRefs[0].name, status.phase, warnings.includes("about other content")];
  };
  expect(pulled(["same", "other", "approved"])).toEqual(["b-md", "Pending", true]);
  expect(pulled(["approved", "same", "other"])).toEqual(["b-md", "Pending", true]);
  expect(pulled(["other", "approved", "same"])).toEqual(["b-md", "Pending", false]);
});

test("the MCP server opens and reads gates", async () => {
  const { call } = await connect(makeRepo({ a: "text" }));
  expect((await call("gate_open", { name: "g", reason: "R", artifacts: ["a"] })).phase).toBe("Pending");
  expect((await call("gate_list")).gates).toHaveLength(1);
  expect((await call("gate_show", { gate: "g" })).object.kind).toBe("Checkpoint");
});

test("the MCP server has no way to decide a gate", async () => {
  const { client } = await connect(makeRepo());
  expect((await client.listTools()).tools.map(({ name }) => name).join()).not.toMatch(
    /approve|reject|decide|changes/,
  );
});
