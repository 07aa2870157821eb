import { expect, test } from "vitest";
import { blame } from "../../src/actions/blame.js";
import { prune } from "../../src/actions/prune.js";
import { save } from "../../src/index.js";
import { writes } from "../review/support.js";
import { Agent, byHand, numbered } from "../support/agent.js";
import { seeded } from "./random.js";
import { agentsOf, commitAll, project, pruneAll } from "./support.js";

const FIRST = Number(process.env.TEST_SEED ?? 1);
const SEEDS = Array.from({ length: Number(process.env.TEST_RUNS ?? 6) }, (_, at) => FIRST + at);
const FILES = ["a", "b"];

test.each(SEEDS)("after any mix of rewrites each line has its own author, seed %i", async (seed) => {
  const random = seeded(seed);
  const { repo, agent, clone } = project({ a: numbered(), b: numbered(), c: "c\n" });
  const [codex, other] = [new Agent(repo, "B", "codex"), clone("other")];
  const places = FILES.flatMap((path) => [3, 6, 9, 12, 15, 18].map((line) => [path, `line ${line}\n`]));
  const [authors, story] = [new Map(), []];
  const snapshot = () => save(repo.options);
  /** Git's hooks may or may not be there to take snapshots. */
  const git = async (script) => {
    if (random(2)) await snapshot();
    story.push(script);
    repo.sh(script);
    if (random(2)) await snapshot();
  };
  const isDirty = () => repo.git("status", "-s") !== "";
  const ahead = () => Number(repo.git("rev-list", "--count", "origin/main..HEAD"));
  const commitRest = async () => {
    if (isDirty()) await git(`git commit -qam 'Step ${story.length}'`);
  };
  const moveMain = () =>
    other.sh(
      `git fetch -q && git switch -qC main origin/main && sed -i '1i upstream ${story.length}' a && git commit -qam Upstream && git push -q origin main`,
    );

  async function write() {
    const [[path, place] = []] = places.splice(random(places.length), 1);
    if (!path) return;
    const who = ["claude", "codex", null][random(3)];
    const lines = Array.from(
      { length: 1 + random(3) },
      (_, at) => `const value${authors.size + at} = compute(${seed});`,
    );
    for (const line of lines) authors.set(line, who);
    const content = repo.read(path).replace(place, `${place}${lines.join("\n")}\n`);
    story.push(`${who} writes ${path}: ${lines.join(" ")}`);
    if (who === "claude") await agent.turn("Write", { [path]: content });
    else if (who === "codex") await codex.turn("Write", writes(path, content));
    else byHand(repo, { [path]: content });
  }

  const steps = [
    write,
    write,
    commitRest,
    async () => {
      await commitRest();
      await git("git switch -q --detach origin/main && git switch -q work");
    },
    async () => {
      if (repo.git("diff", "--name-only"))
        await git("yes n | sed 1s/n/y/ | git add -p >/dev/null; git commit -qm Part");
    },
    async () => {
      if (ahead() > 0) await git(`git commit -qa --amend -m 'Amended ${story.length}'`);
    },
    async () => {
      await commitRest();
      moveMain();
      await git("git fetch -q && git rebase -q origin/main");
    },
    async () => {
      await commitRest();
      if (ahead() > 1)
        await git("git reset -q --soft $(git merge-base HEAD origin/main) && git commit -qm Squashed");
    },
    async () => {
      await commitRest();
      moveMain();
      if (ahead() > 0)
        await git(
          "git fetch -q && old=$(git rev-parse HEAD) && git switch -qC work origin/main && git cherry-pick origin/main..$old >/dev/null",
        );
    },
    ...["git cherry-pick -n origin/main..$old", "git merge -q --squash $old"].map((bring) => async () => {
      await commitRest();
      if (ahead() === 0) return;
      await git(`old=$(git rev-parse HEAD) && git switch -qC work origin/main && ${bring} >/dev/null`);
      await commitRest();
    }),
    ...[
      "git merge -q --squash origin/work && git commit -q --author='Bot <bot@example.com>' -m 'Squash (#1)' -m \"$(git log --format='* %s' ..origin/work)\"",
      "git cherry-pick ..origin/work >/dev/null",
    ].map((merge) => async () => {
      await commitRest();
      if (ahead() === 0) return;
      repo.git("push", "-qf", "origin", "work");
      moveMain();
      story.push(`elsewhere: ${merge}`);
      other.sh(`${merge} && git push -q origin main :work`);
      await git("git fetch -qp && git switch -qC work origin/main");
    }),
    async () => {
      await commitRest();
      await snapshot();
      story.push("prune");
      await prune({ ...repo.options, keep: 1 });
      repo.sh("git reflog expire --expire=now --all && git gc -q --prune=now");
    },
  ];
  for (let step = 0; step < 9; step++) {
    if (random(2) === 0) await write();
    await steps[random(steps.length)]();
    for (const path of FILES) {
      const { lines } = await blame({ ...repo.options, path });
      expect(
        lines.map(({ text, author, agent: name }) => [text, author === "agent" ? name : null]),
        story.join("\n"),
      ).toEqual(lines.map(({ text }) => [text, authors.get(text) ?? null]));
    }
  }
});

test.each(["git cherry-pick -n ..work", "git merge -q --squash work"])(
  "lines keep their authors before and after the commit that follows `%s`",
  async (bring) => {
    const { repo, agent } = project();
    for (const [line, by] of [
      [3, agent],
      [12, new Agent(repo, "B", "codex")],
    ]) {
      await by.turn(
        "Write",
        writes("a", repo.read("a").replace(`line ${line}\n`, `const value = compute(${line});\n`)),
      );
      commitAll(repo, "-m", `Line ${line}`);
    }
    const authors = agentsOf(repo, "a");
    expect(Object.values(authors)).toEqual(["claude", "codex"]);
    repo.git("switch", "-q", "main");
    repo.json("save");
    repo.sh(bring);
    expect(agentsOf(repo, "a")).toEqual(authors);
    commitAll(repo);
    expect(agentsOf(repo, "a")).toEqual(authors);
    pruneAll(repo);
    repo.sh("git branch -qD work && git reflog expire --expire=now --all && git gc -q --prune=now");
    expect(agentsOf(repo, "a")).toEqual(authors);
  },
);
