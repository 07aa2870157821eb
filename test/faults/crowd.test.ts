import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { makeRepo, sleep } from "../support/sandbox.js";
import { chance, LIMIT, LONG, report } from "./runs.js";
import { leftovers } from "./trial.js";

const [WRITERS, WORKTREES, SAVES_EACH] = LONG ? [32, 4, 8] : [6, 2, 2];
const SESSION = "20260101-crowd";

test(`${WRITERS} writers in ${WORKTREES} worktrees, beside the user's commits and gc`, LIMIT, async () => {
  const repo = makeRepo({ mine: "0" });
  repo.json("start", SESSION, "--goal", "Share one session");
  const worktrees = Array.from({ length: WORKTREES }, (_, at) => {
    if (at === 0) return repo;
    repo.git("worktree", "add", "-q", `../tree-${at}`);
    repo.at(`../tree-${at}`).json("use", SESSION);
    return repo.at(`../tree-${at}`);
  });

  const [saves, failures] = [[], []];
  const write = async (writer) => {
    const tree = worktrees[writer % WORKTREES];
    for (let turn = 0; turn < SAVES_EACH; turn++) {
      const [file, text] = [`writer-${writer}`, `Writer ${writer}, turn ${turn}.`];
      const flag = chance(writer, turn, "notes") < 0.3 ? "--did" : "-m";
      const { status, stdout, stderr } = await tree
        .write({ [file]: text })
        .start("--json", "save", flag, text).done;
      if (status === 0) saves.push({ commit: JSON.parse(stdout).commit, file, text, flag });
      else failures.push(stdout + stderr);
    }
  };

  let writing = true;
  const repeat = async ({ dir, env }, script) => {
    let times = 0;
    do {
      await promisify(execFile)("sh", ["-ec", script], { cwd: dir, env }).catch((error) =>
        failures.push(error.message),
      );
      await sleep(200 * chance(dir, script, times++));
    } while (writing);
    return times;
  };
  // Commits take turns with gc, because they can fail over each other's locks with no help from us.
  const commits = worktrees.map(
    ({ dir }) => `cd '${dir}'; echo more >>mine; git add mine; git commit -qm mine`,
  );
  const user = repeat(repo, [...commits, "git gc --quiet"].join("\n"));
  await Promise.all(Array.from({ length: WRITERS }, (_, writer) => write(writer)));
  writing = false;
  const rounds = await user;

  expect(failures).toEqual([]);
  repo.git("gc", "--quiet", "--prune=now");
  repo.expectHealthy();
  const history = repo.git("show", `refs/checkpoint/sessions/${SESSION}:HISTORY.md`);
  for (const { commit, file, text, flag } of saves) {
    expect(repo.git("show", `${commit}:${file}`)).toBe(text);
    if (flag === "--did") expect(history).toContain(text);
  }
  for (const tree of worktrees) {
    expect(tree.git("rev-list", "--count", "HEAD")).toBe(String(rounds + 1));
    tree.json("save");
  }
  expect(leftovers(repo)).toEqual([]);
  report(`crowd: ${saves.length} saves, ${rounds * WORKTREES} commits, ${rounds} runs of gc`);
});
