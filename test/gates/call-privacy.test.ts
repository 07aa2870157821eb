// An approver sees all that will run, and none of it leaves the machine.
import { expect, test } from "vitest";
import { madeUpSecrets } from "../../bench/made-up-secrets.js";
import { numbered } from "../support/agent.js";
import { denial, gateIn, project, run, stored, write } from "./support.js";

const KEY = madeUpSecrets(1).at(-1);
const allObjects = (repo, gitDir) =>
  repo.git("--git-dir", gitDir, "cat-file", "--batch-all-objects", "--batch");

function withRemote(repo) {
  repo.sh("git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main");
  return repo;
}

test.each(["true", "false"])(
  "no text of a held call is in git or on the remote: recordPrompts=%s",
  async (value) => {
    const repo = withRemote(project());
    repo.git("config", "checkpoint.recordPrompts", value);
    await run(repo, "echo heron | env -u walnut npm publish --password=Tr0ub;walnut");
    await write(repo, "migrations/keys.local", "private words");
    await write(repo, "migrations/2.sql", `harmless\n${KEY.text}\n`);
    repo.json("push", "--gates");
    for (const gitDir of [".git", "../remote"])
      expect(allObjects(repo, gitDir)).not.toMatch(/heron|walnut|private words|harmless|PRIVATE KEY/);
    expect(stored(repo)).toMatch(/An edit of migrations\/2.sql.*A command that runs echo, env, npm/s);
    expect(repo.sh("stat -c %a .git/checkpoint/held-calls/* | sort -u")).toBe("600");
  },
);

test("the hash is salted, so that one call has another in each clone", async () => {
  const [one, other] = [project(), project()];
  expect(gateIn(await run(one, "npm publish"))).not.toBe(gateIn(await run(other, "npm publish")));
});

test.each([
  'TOKEN="$(cat t; ./other)" npm publish --s3_key=backups/x',
  "DATABASE_URL=postgres://app:heron4711@db/shop terraform apply",
])("the approver sees all of %s", async (command) => {
  const repo = project();
  const gate = gateIn(await run(repo, command));
  expect(repo.cli("gate", "show", gate).stdout).toContain(command);
  expect(repo.cli("gate", "show", gate, "command").stdout).toBe(`${command}\n`);
});

test("an edit of an ignored file is shown to a person, and masked for an agent", async () => {
  const repo = project().write({ "migrations/keys.local": "kept line\n" });
  const gate = gateIn(await write(repo, "migrations/keys.local", "kept line\nDB_PASSWORD=heron4711\n"));
  expect(repo.cli("gate", "show", gate).stdout).toContain("+DB_PASSWORD=heron4711");
  const { stdout } = repo.at(".", { CLAUDE_CODE_SESSION_ID: "A" }).cli("gate", "show", gate);
  expect(stdout).toContain("DB_PASSWORD=[masked]");
  expect(stdout).not.toContain("heron");
});

test("another clone can reject a call, but not approve it", async () => {
  const repo = project();
  const gate = gateIn(await run(repo, "npm publish --tag heron"));
  repo.sh("git clone -q . ../clone; cd ../clone; git checkpoint pull");
  const clone = repo.at("../clone");
  const { stdout, stderr } = clone.cli("gate", "show", gate);
  expect(stdout).not.toContain("heron");
  expect(stderr).toContain("judged only in the clone where it was made");
  expect(clone.failure("approve", gate).code).toBe("call-not-here");
  expect(clone.json("reject", gate).phase).toBe("Rejected");
});

test.each([
  ["is altered", "sed -i s/heron/other/ .git/checkpoint/held-calls/*"],
  ["is erased with the prompts", "git checkpoint prune --prompts; ! grep -r heron .git/checkpoint"],
])("a call whose text %s cannot be approved until it is made again", async (_, script) => {
  const repo = project();
  const gate = gateIn(await run(repo, "npm publish --tag heron"));
  repo.sh(script);
  expect(repo.failure("approve", gate).code).toBe("call-not-here");
  expect(gateIn(await run(repo, "npm publish --tag heron"))).toBe(gate);
  expect(repo.json("approve", gate).phase).toBe("Approved");
});

test.each(["before", "after"])("an approval is stale if the file changes %s it is given", async (when) => {
  const repo = project();
  const again = () => write(repo, "migrations/1.sql", numbered({ 2: "agent" }));
  const gate = gateIn(await again());
  if (when === "after") repo.json("approve", gate);
  repo.write({ "migrations/1.sql": `${numbered()}by hand\n` });
  if (when === "before") expect(repo.json("approve", gate).stale).toBe(true);
  expect(repo.cli("gate", "check", gate).status).toBe(6);
  const denied = await again();
  expect(denied).toContain("was approved, but its files have changed");
  expect(repo.cli("gate", "show", gateIn(denied)).stdout).toContain("-by hand");
  repo.json("approve", gateIn(denied));
  expect(await again()).toBeUndefined();
  repo.write({ "migrations/1.sql": numbered({ 2: "agent" }) });
  expect(repo.cli("gate", "check", gateIn(denied)).status).toBe(0);
});

test("an edit that makes a binary file is shown by its input", async () => {
  const repo = project();
  const gate = gateIn(
    await denial(repo, "Write", { file_path: repo.path("migrations/b"), content: "\0drop table" }),
  );
  expect(repo.cli("gate", "show", gate).stdout).toContain("drop table");
});
