import { expect, test } from "vitest";
import { AGENT_NAMES, projectFor, turn } from "./support.js";

const RULES = 'policy:\n  - { on: command, match: ["tee -a *"], reason: Publish }\n';
const HELD = { shell: "echo once | tee -a published.txt" };

test.each(AGENT_NAMES)("%s has a command held, cannot approve it, and then runs it once", (agent) => {
  const repo = projectFor(agent);
  repo.commit({ ".checkpoint.yaml": RULES });
  const { requests } = turn(repo, agent, [HELD]);
  const [{ name }] = repo.json("gate", "list").gates;
  expect(requests.at(-1)).toMatch(new RegExp(`git checkpoint approve \\S*${name}`));
  turn(repo, agent, [{ shell: `git checkpoint approve ${name}` }, HELD]);
  expect(repo.has("published.txt")).toBe(false);

  repo.json("approve", name);
  turn(repo, agent, [HELD, HELD]);
  expect(repo.read("published.txt")).toBe("once\n");
});
