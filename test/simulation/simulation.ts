// Plays moves on a real repository, through the real hooks, and holds each result against the model:
//
//   1. Bytes that a call destroyed can be brought back within retention, or the user was told that they cannot.
//   2. After a command that succeeded, the disk is what the model expects, apart from what the command named.
//   3. No take-back of a turn removed or overwrote what another author wrote, outside the limit in docs/turns.md.
//   4. Every reader names the same files and authors for a turn.
//   5. Every command that a hint offers works.
//   6. Hunks, `pick` and `commit` have the properties in review.ts.
import { rmSync } from "node:fs";
import { expect, vi } from "vitest";
import {
  log,
  readFile,
  recover,
  redo,
  restore,
  revert,
  rollback,
  save,
  show,
  undo,
} from "../../src/index.js";
import { Agent } from "../support/agent.js";
import { blame, findPlace, prune, turnView } from "../support/internals.js";
import { authorOf, Model, turnsOf, without } from "./model.js";
import { DATABASE, FILES, IGNORED, OVERSIZED, Project, TEXT_FILES } from "./project.js";

import { checkCommit, checkDropping, checkPicking } from "./review.js";

const DAY_MS = 86_400_000;
const CALL_RETENTION_MS = 3 * DAY_MS;
/** Git refuses `.` where it tracks no file. */
const RESET = '[ -z "$(git ls-files)" ] || git checkout -q -- .; git -C lib checkout -q -- .';
const COMMIT = `git add -A -- . ':!lib'; git rm -q --cached --ignore-unmatch ${OVERSIZED}
  git commit -q --allow-empty -m Work`;
const SCRIPTS = {
  clean: "git clean -fdxq",
  reset: RESET,
  commit: `git switch -qc <name>; ${COMMIT}`,
  stash: "git stash -q",
  pop: "git stash pop -q",
  test: ":",
};
/** Where the top is no repository, they act on `lib`, if that is one. */
const WITHOUT_GIT = {
  clean: "[ ! -d lib/.git ] || git -C lib clean -fdxq; rm -rf .env data src app.db*",
  reset: "[ ! -d lib/.git ] || git -C lib checkout -q -- .",
};
const NEED_GIT = ["branchAndCommit", "pull", "stashAndPop", "commit", "commitTurnsOf", "stage"];
/** What these put in the files is not the work of whoever ran them. */
const MOVES = ["pull", "stash", "pop"];
const REFUSALS = [
  "conflict",
  "ended-where-it-began",
  "left-alone",
  "nothing-to-redo",
  "nothing-to-revert",
  "nothing-to-undo",
  "uncertain-author",
  "already-gone",
  "would-cross",
  "other-branch",
  "refs-changed",
];

const isWithin = (path, folder) => path === folder || path.startsWith(`${folder}/`);
const changedPaths = (before, after) => FILES.filter((path) => before[path] !== after[path]);
/** Each file once, and a database by its own name. */
const filesIn = (...lists) =>
  [...new Set(lists.flat().map(({ path }) => path.replace(/-(wal|shm)$/, "")))]
    .flatMap((path) => (path === "data" ? "data/kept.txt" : path))
    .sort();

export class Simulation {
  model = new Model();
  /** Each agent's turn that is under way. A turn is `{ who, prompt, id }`. */
  current = {};
  turns = [];
  openCalls = [];
  /** `{ path, content, id, time }`: snapshot `id` should hold what a call destroyed. */
  destroyed = [];
  /** `{ id, disk, writes }` for each snapshot that a rollback can go to. */
  points = [];
  /** What each command that changed files did, by its safety snapshot. */
  steps = new Map();
  story = [];

  constructor(layout) {
    this.project = new Project(layout);
    this.repo = this.project.repo;
    this.hasGit = layout === "repository";
    const agent = (who) => Object.assign(new Agent(this.repo, who), { isGlobal: !this.hasGit });
    this.agents = { A: agent("A"), B: agent("B") };
    this.story.push(`in a ${layout}`);
  }

  async play(moves, [choice, mask, lastMoves]) {
    await this.agents.A.turn("Begin");
    try {
      for (const [name, ...args] of moves) {
        if (!this.hasGit && NEED_GIT.includes(name)) continue;
        this.story.push([name, ...args].join(" "));
        await this[name](...args);
      }
      for (const who of Object.keys(this.agents)) await this.endTurn(who, "reply");
      await this.checkDestroyed(this.destroyed);
      await this.checkReaders();
      await this.review(choice, mask, lastMoves);
    } catch (error) {
      const { actual, expected } = error;
      error.message += `\n${JSON.stringify({ actual, expected })}\n\n${this.story.join("\n")}`;
      throw error;
    }
  }

  /** The place's git folder. */
  get gitDir() {
    return this.hasGit ? this.repo.path(".git") : findPlace(this.repo.dir, this.repo.env).gitDir;
  }

  latestSnapshot() {
    return /^Checkpoint-Id: (.*)$/m.exec(
      this.repo.git("--git-dir", this.gitDir, "cat-file", "commit", "refs/checkpoints"),
    )[1];
  }

  /** Changes the files, and tells the model. */
  act(who, how, path) {
    const before = this.project.read();
    const text = `${who} ${this.story.length}`;
    if (how === "write" || how === "redirect") this.project.write(path, who, text);
    else if (how === "rm") this.project.remove(path);
    else if (how === "pull") this.project.pull(`teammate ${this.story.length}`);
    else
      this.repo.sh(
        { ...SCRIPTS, ...(!this.hasGit && WITHOUT_GIT) }[how].replace("<name>", text.replace(" ", "-")),
      );
    const writes = this.model.record(
      who,
      before,
      this.project.read(),
      [...this.openCalls],
      MOVES.includes(how),
    );
    for (const write of writes) this.project.postdate(write.path);
    return writes;
  }

  addPoint() {
    this.points.push({
      id: this.latestSnapshot(),
      disk: this.project.read(),
      writes: this.model.writes.length,
      takenBack: this.model.takenBack,
    });
    return this.points.at(-1).id;
  }

  async turnOf(who) {
    if (this.current[who]) return this.current[who];
    const prompt = `Turn ${this.turns.length}`;
    await this.agents[who].prompt(prompt);
    this.openCalls = this.openCalls.filter((call) => call.turn.who !== who);
    this.turns.push((this.current[who] = { who, prompt, id: this.addPoint() }));
    return this.current[who];
  }

  async call(who, call, tool, input, ending) {
    Object.assign(call, { turn: await this.turnOf(who), disk: this.project.read() });
    call.isDenied = ending === "denied";
    call.close = await this.agents[who].open(tool, input);
    call.before = this.latestSnapshot();
    this.openCalls.push(call);
    if (ending === "ends" || ending === "fails") await this.finish(call, ending === "fails");
  }

  /** A shell command that fails may have written already. An edit that fails has not. */
  async finish(call, fails) {
    const writes = fails && call.path ? [] : this.act(call.turn.who, call.how, call.path ?? call.operand);
    await call.close(fails ? "PostToolUseFailure" : undefined, call.isSlow ? 14_000 : 0);
    call.hasEnded = true;
    this.openCalls = this.openCalls.filter((other) => other !== call);
    // No hook runs between a write that is made during the call and the call's own.
    const lost = writes
      .filter(({ path, before }) => before !== undefined && before === call.disk[path])
      .map(({ path, before }) => ({ path, content: before, id: call.before, time: Date.now() }));
    this.destroyed.push(...lost);
    await this.checkDestroyed(lost);
  }

  edit(who, path, ending) {
    return this.call(who, { how: "write", path }, "Write", { file_path: this.repo.path(path) }, ending);
  }

  shell(who, how, operand, ending = "ends", speed = "quick") {
    const command = {
      write: "./work",
      redirect: `./work > ${operand}`,
      rm: `rm ${operand}`,
      clean: "git clean -fdx",
      reset: "git checkout .",
      test: "npm test",
      commit: "git switch -c new && git commit -a",
      pull: "git pull",
      stash: "git stash",
      pop: "git stash pop",
    };
    const names = how === "redirect" || how === "rm" ? operand : undefined;
    return this.call(
      who,
      { how, operand, names, isSlow: speed === "slow" },
      "Bash",
      { command: command[how] },
      ending,
    );
  }

  async editDuringTests(who, path) {
    await this.shell(who, "test", undefined, "open", "slow");
    this.editByHand("write", path);
    await this.finish(this.openCalls.at(-1));
  }

  branchAndCommit(who) {
    return this.shell(who, "commit");
  }

  pull(who) {
    return who === "person" ? this.act(who, "pull") : this.shell(who, "pull");
  }

  async stashAndPop(who) {
    if (this.repo.exec("git", ["diff", "--quiet", "--ignore-submodules"]).status === 0) return;
    await this.shell(who, "stash");
    await this.shell(who, "test", undefined, "ends", "slow");
    await this.shell(who, "pop");
  }

  async finishCall(who, fails) {
    const call = this.openCalls.find(({ turn, isDenied }) => turn === this.current[who] && !isDenied);
    if (call) await this.finish(call, fails);
  }

  /** An interrupted turn sends no event, so its calls stay open. */
  async endTurn(who, how) {
    if (!this.current[who]) return;
    this.current[who] = undefined;
    if (how === "interrupt") return;
    await this.agents[who].stop();
    this.openCalls = this.openCalls.filter((call) => call.turn.who !== who);
  }

  editByHand(how, path) {
    this.act("person", how, path);
  }

  commit() {
    this.repo.sh(COMMIT);
  }

  commitTurnsOf(who) {
    return checkCommit(this, who);
  }

  stage() {
    this.repo.sh("git add -u -- . ':!lib' || :");
  }

  /** The model knows no hunks, so these checks come last. One more turn is made for them, since none of it is taken back yet. */
  async review(choice, mask, moves) {
    const turn = await this.turnOf("A");
    for (const [name, ...args] of moves) {
      this.story.push([name, ...args].join(" "));
      await this[name](...args);
    }
    await this.endTurn("A", "reply");
    await checkPicking(this, turn);
    const kept = this.turns.filter(({ isPruned }) => !isPruned);
    for (const one of new Set([turn, kept[choice % kept.length]])) await checkDropping(this, one, mask);
    if (this.hasGit) await checkCommit(this, "B");
  }

  async save() {
    await save(this.repo.options);
    this.addPoint();
  }

  deleteCache() {
    rmSync(`${this.gitDir}/checkpoint/cache`, { recursive: true, force: true });
    this.repo.write({ "lib/.git/checkpoint/cache": null });
  }

  /** A call that has been open for an hour ends with the next snapshot. */
  async passDays(days) {
    vi.setSystemTime(Date.now() + days * DAY_MS);
    await this.save();
    this.openCalls = [];
  }

  async prune() {
    await prune(this.repo.options);
    const ids = new Set((await log(this.repo.options)).snapshots.map(({ id }) => id));
    this.points = this.points.filter(({ id }) => ids.has(id));
    for (const turn of this.turns) turn.isPruned = !ids.has(turn.id);
    this.hasDropped ||= this.turns.some(({ isPruned }) => isPruned);
    await this.checkDestroyed(this.destroyed);
  }

  /** After a save, the project or its git folder is deleted. What does not come back has to be named. */
  async loseAndRecover(what) {
    for (const who of Object.keys(this.agents)) await this.endTurn(who, "reply");
    await this.passDays(1);
    const { repo } = this;
    const position = () =>
      [".", "lib"]
        .filter((place) => repo.has(`${place}/.git`))
        .map((place) => `-C ${place}`)
        .map((place) =>
          repo.sh(
            `git ${place} for-each-ref refs/heads; git ${place} stash list; git ${place} ls-files --stage`,
          ),
        );
    const [before, refs] = [this.project.read(), position()];
    repo.sh(what === "project" || !this.hasGit ? 'rm -rf "$PWD"' : "rm -rf .git");
    const { left } = await recover({ ...repo.at("..").options, folder: repo.dir });
    const after = this.project.read();
    for (const path of changedPaths(before, after)) {
      expect([path, after[path]], "what did not come back").toEqual([OVERSIZED, undefined]);
      expect(filesIn(left)).toContain(path);
    }
    expect(position()).toEqual(refs);
    this.model.record("person", before, after, []);
  }

  /** Runs a command that changes files. `expected` gives, for each file, all that it may then hold. */
  async step(command, expected) {
    const before = this.project.read();
    const result = await command().catch((error) => {
      if (!REFUSALS.includes(error.code)) throw error;
      this.story.push(`  refused: ${error.message}`);
      this.tryHints(error.hint, error);
    });
    const after = this.project.read();
    if (!result) return expect(after, "a refusal changes nothing").toEqual(before);
    const { step, restored, removed, skipped } = result;
    this.offered = skipped
      .filter(({ command }) => command)
      .map(({ path, command }) => ({ path, command, step }));
    this.story.push(`  ${JSON.stringify({ step: step?.prompt ?? step?.kind, restored, removed, skipped })}`);
    const { takenBack, writes } = this.model;
    const allowed = expected(result, before, after);
    if (!this.steps.has(result.safety))
      this.steps.set(result.safety, { before, after, takenBack, writes: writes.length });
    for (const path of FILES) {
      const named = skipped.find((entry) => isWithin(path, entry.path));
      // An ignored file that was made is never removed, but it gets back what a call threw away. A database goes back
      // only as far as someone else's version.
      const isEarlier =
        ["ignored-new", "database"].includes(named?.reason) &&
        writes.some((write) => write.path === path && write.after === after[path]);
      if (named && named.reason !== "uncertain" && (after[path] === before[path] || isEarlier))
        expect([OVERSIZED, DATABASE, ...IGNORED, "lib/nested.txt"], JSON.stringify(named)).toContain(path);
      else expect(allowed(path), `${path} after the command`).toContainEqual(after[path]);
    }
    const listed = filesIn([...restored, ...removed].map((path) => ({ path })));
    expect(listed, "the files that it lists").toEqual(expect.arrayContaining(changedPaths(before, after)));
  }

  /** Types each command that a hint offers, as a dry run. One that goes on to another step may be refused there. */
  tryHints(hint, refusal) {
    for (const [, command] of hint.matchAll(/`git checkpoint ((?:undo|revert|rollback) [^`<]+)`/g)) {
      const words = command.replace(" --dry-run", "").split(" ");
      const { error } = JSON.parse(this.repo.cli("--json", words[0], "--dry-run", ...words.slice(1)).stdout);
      if (!words.includes("--skip")) expect(error, `the hint ${command}`).toBeUndefined();
      else if (error)
        expect([REFUSALS.includes(error.code), error.message]).not.toEqual([true, refusal.message]);
    }
  }

  /** Follows the offer to take back an uncertain file too, if the latest move made one. */
  async takeUncertain() {
    const [{ path, command, step } = {}] = this.story.at(-2)?.includes('"uncertain"') ? this.offered : [];
    if (!command) return;
    const turn = this.turns.find(({ prompt }) => prompt === step.prompt);
    await this.step(
      async () => {
        const { error, ...result } = JSON.parse(
          this.repo.sh(`${command.replace(" -- ", " --json -- ")} || :`),
        );
        if (error) throw error;
        return result;
      },
      (result, before, after) => {
        const results = this.withoutTurn(turn, before, after, result, [path]);
        return (other) => (other === path ? results(path) : [before[other]]);
      },
    );
  }

  /** Rule 3: a line of another author's is still there, unless a call of the turn left evidence that made it the turn's. */
  checkOthersWork(turn, before, after, settled) {
    const isClaimed = (write) => authorOf(write).isKnown && turnsOf(write).has(turn);
    for (const path of TEXT_FILES.filter((file) => !settled.includes(file))) {
      const writes = this.model.writes.filter((write) => write.path === path);
      const committed = (line) =>
        this.repo.at(path.startsWith("lib/") ? "lib" : ".").exec("git", ["log", "--format=%h", `-S${line}`])
          .stdout !== "";
      for (const line of before[path]?.split("\n") ?? []) {
        // Each line is written once. A reset can bring it back, and it is then also the work of whoever ran that.
        const adding = writes.filter(
          (other) => other.after?.split("\n").includes(line) && !other.before?.split("\n").includes(line),
        );
        if (adding.length === 0 || line.startsWith("line") || after[path]?.split("\n").includes(line))
          continue;
        if (isClaimed(adding[0]) || isClaimed(adding.at(-1))) continue;
        expect(committed(line), `"${line}" of ${path} is gone, and no commit holds it`).toBe(true);
      }
    }
  }

  /** What was taken back before, even if a rollback has brought it back, may be left out or taken out again. */
  withoutTurn(turn, before, after, { skipped }, settled = []) {
    const { takenBack, writes } = this.model;
    this.checkOthersWork(turn, before, after, settled);
    const counts = [
      (write) => !takenBack.has(write),
      (write) => !takenBack.has(write) && !write.wasUndone,
      () => true,
    ];
    const results = Object.fromEntries(
      FILES.map((path) => [
        path,
        counts.flatMap((isCounted) => this.model.withoutSome(before[path], path, turn, isCounted)),
      ]),
    );
    // A turn that did nothing but pull can be reverted as a whole.
    const pulls = writes.filter((write) => write.isMove && write.during.some((call) => call.turn === turn));
    if (this.model.changesOf(turn).size === 0)
      for (const write of pulls.toReversed())
        results[write.path].push(...results[write.path].map((file) => without(file, write)));
    const isLeft = (write) => !authorOf(write).isKnown && skipped.some(({ path }) => path === write.path);
    // Its call may yet end and prove it the turn's. It stays until it is asked for.
    for (const write of writes.filter(isLeft)) write.wasLeft = true;
    const own = writes.filter(
      (write) =>
        turnsOf(write).has(turn) && !isLeft(write) && (settled.length === 0 || settled.includes(write.path)),
    );
    for (const write of own) write.wasUndone = true;
    this.model.takenBack = new Set([...takenBack, ...own]);
    return (path) => results[path];
  }

  /** Each file that is again as it was at an earlier point has only the writes left that it had then. */
  returnTo({ disk, takenBack, writes }, now) {
    const isTakenBack = (write, at) =>
      disk[write.path] === now[write.path]
        ? at >= writes || takenBack.has(write)
        : this.model.takenBack.has(write);
    this.model.takenBack = new Set(this.model.writes.filter(isTakenBack));
  }

  /** Reversing a command gives each file that it changed as it was before. */
  reversal(safety, before, after) {
    const step = this.steps.get(safety);
    this.returnTo({ ...step, disk: step.before }, after);
    return (path) => [step.before[path] === step.after[path] ? before[path] : step.before[path]];
  }

  afterUndo = (result, before, after) => {
    const { step, target } = result;
    if (step.kind === "outside")
      return (path) => [before[path], ...this.model.withoutOutsideEdits(before[path], path)];
    if (step.kind !== "turn") return this.reversal(target, before, after);
    return this.withoutTurn(
      this.turns.find(({ prompt }) => prompt === step.prompt),
      before,
      after,
      result,
    );
  };

  /** Where old snapshots were dropped, a step spans all between the two that stay, which the model cannot tell. */
  async undo() {
    if (!this.hasDropped) await this.step(() => undo(this.repo.options), this.afterUndo);
  }

  async undoOutside() {
    if (!this.hasDropped)
      await this.step(() => undo({ ...this.repo.options, outside: true }), this.afterUndo);
  }

  undoTurnOf(who) {
    return this.step(() => undo({ ...this.repo.options, ofConversation: who }), this.afterUndo);
  }

  redo() {
    return this.step(
      () => redo(this.repo.options),
      ({ target }, before, after) => this.reversal(target, before, after),
    );
  }

  async revert(choice) {
    const turn = this.turns[choice % this.turns.length];
    if (!turn || turn.isPruned) return;
    await this.step(
      () => revert(turn.id, { ...this.repo.options, turn: true }),
      (result, before, after) => this.withoutTurn(turn, before, after, result),
    );
  }

  async rollback(choice, everything) {
    const point = this.points[choice % this.points.length];
    if (!point) return;
    await this.step(
      () => rollback(point.id, { ...this.repo.options, ignored: everything, recurseSubmodules: everything }),
      (_, before, after) => {
        this.returnTo(point, after);

        return (path) => [point.disk[path]];
      },
    );
  }

  async checkDestroyed(items) {
    const told = [...this.repo.warnings, ...Object.values(this.agents).flatMap(({ shown }) => shown)];
    for (const { path, content, id, time } of items) {
      if (Date.now() - time > CALL_RETENTION_MS) continue;
      const read = (file) => readFile(id, file, this.repo.options).catch(() => undefined);
      const saved = this.project.contentOf(
        path,
        await read(path),
        path === DATABASE ? await read(`${path}-wal`) : undefined,
      );
      const wasTold = told.some(
        (text) => /not saved|cannot be brought back/.test(text) && text.includes(path),
      );
      if (!(saved === undefined && wasTold)) expect(saved, `${path} in snapshot ${id}`).toBe(content);
    }
  }

  async checkReaders() {
    const { options } = this.repo;
    const { snapshots } = await log({ ...options, foldCalls: true, withChanges: true });
    const { turns: briefed } = await restore(options).catch(() => ({ turns: [] }));
    const named = ({ changes, ignored = [], unsaved = [] }) => filesIn(changes, ignored, unsaved);
    for (const turn of this.turns.filter(({ isPruned }) => !isPruned)) {
      const shown = await show(turn.id, { ...options, turn: true });
      const files = named(shown);
      // A file that ended as it began is listed if one of its changes is uncertain.
      const written = this.model.writes.flatMap((write) => (turnsOf(write).has(turn) ? write.path : []));
      expect(files, `show of ${turn.prompt}`).toEqual(
        expect.arrayContaining([...this.model.changesOf(turn).keys()]),
      );
      expect(written, `the writes of ${turn.prompt}`).toEqual(expect.arrayContaining(files));
      const row = snapshots.find((entry) => entry.kind === "turn" && entry.turn === turn.id);
      expect(named(row), `log of ${turn.prompt}`).toEqual(files);
      const page = await turnView({ ...options, point: turn.id });
      const own = page.files.filter(({ by }) => by === null);
      const onPage = named({
        ...page,
        changes: [...own, ...own.flatMap(({ renamedFrom: path }) => (path ? { path } : []))],
      });
      expect(onPage, `the page of ${turn.prompt}`).toEqual(files);
      const brief = briefed.find(({ prompt }) => prompt === turn.prompt);
      // The briefing leaves out the turns that did not lead to this branch.
      if (brief ?? (!this.hasGit || this.repo.git("branch", "--show-current") === "main"))
        expect(named(brief), `the briefing of ${turn.prompt}`).toEqual(files);
    }
    if (!this.repo.has("tracked.txt")) return;
    for (const { text, author, prompt } of (await blame({ ...options, path: "tracked.txt" })).lines) {
      const write = this.model.writes.find(
        ({ path, after }) => path === "tracked.txt" && after?.includes(text),
      );
      if (author !== "agent" || text.startsWith("line")) continue;
      expect(
        [...turnsOf(write)].map((turn) => turn.prompt),
        `blame of "${text}"`,
      ).toEqual([prompt]);
    }
  }
}
