// Runs a command on one state after another, until it knows the first at which the command fails.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { CheckpointError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { statIfPresent } from "../../os/files.js";
import { relativePath } from "../../os/platform.js";
import { runLogged } from "../../os/run-logged.js";
import { some } from "../../text/words.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import { pointAt } from "../timeline/points.js";
import { idOf, type Candidate } from "./candidates.js";
import type { ScratchWorktree } from "./scratch-worktree.js";
import { findGood, narrow, type Range, type Verdict } from "./search.js";

const SKIP_STATUS = 125;
const OUTPUT_LINES = 15;
const OUTPUT_BYTES = 4000;

export interface Trial {
  id: string;
  verdict: Verdict;
  /** The exit status. Null if the command could not start, as when its script did not exist yet. */
  status: number | null;
  /** The end of what the command printed, or why it could not start. */
  output: string;
}

export interface Culprit {
  snapshot: SnapshotRecord;
  /** The id of the state just before, at which the command passes. */
  good: string;
  /** From the state that was found or given to pass, to the bad end. */
  searched: { from: string; to: string };
  output: string;
}

const withOutput = (message: string, { output }: Trial): string =>
  output ? `${message}:\n${output}` : message;

export class Bisection {
  readonly trials = new Map<number, Trial>();

  constructor(
    private readonly repo: Repo,
    private readonly scratch: ScratchWorktree,
    private readonly candidates: readonly Candidate[],
    private readonly command: readonly string[],
    private readonly onTrial?: (trial: Trial) => void,
  ) {}

  private async run(candidate: Candidate): Promise<Trial> {
    const { repo, scratch } = this;
    const id = idOf(candidate);
    repo.progress(`Checking out ${id.slice(0, 8)}`);
    await scratch.moveTo(
      await pointAt(repo, typeof candidate.source === "string" ? candidate.source : candidate.source.commit),
    );
    const cwd = join(scratch.root, relativePath(repo.root, repo.cwd));
    if (!statIfPresent(cwd)?.isDirectory())
      return { id, verdict: "skip", status: null, output: "it lacks the current folder" };
    const usual = Math.ceil(Math.log2(this.candidates.length - 1)) + 2;
    const run = this.trials.size + 1;
    repo.progress(
      `Running ${this.command[0]} at ${id.slice(0, 8)} (${run} of about ${Math.max(run, usual)})`,
    );
    const unpinned = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
    const log = join(scratch.folder, "output");
    const status = await runLogged(this.command, { cwd, env: { ...repo.env, ...unpinned, PWD: cwd }, log });
    if (status instanceof Error) return { id, verdict: "skip", status: null, output: status.message };
    const printed = stripVTControlCharacters(readFileSync(log).subarray(-OUTPUT_BYTES).toString());
    const output = printed.trimEnd().split(/\r?\n/).slice(-OUTPUT_LINES).join("\n");
    return { id, verdict: status === 0 ? "good" : status === SKIP_STATUS ? "skip" : "bad", status, output };
  }

  private async trial(at: number): Promise<Trial> {
    if (!this.trials.has(at)) {
      this.trials.set(at, await this.run(this.candidates[at]!));
      this.onTrial?.(this.trials.get(at)!);
    }
    return this.trials.get(at)!;
  }

  private readonly judge = async (at: number): Promise<Verdict> => (await this.trial(at)).verdict;

  private async checkBadEnd(): Promise<void> {
    const trial = await this.trial(this.candidates.length - 1);
    if (trial.verdict === "good")
      throw new CheckpointError(
        "bad-end-passes",
        `the command passes at ${trial.id}, the bad end`,
        "name a point at which it fails with --bad; if it fails only in your own folder, look for an old build product there",
      );
    if (trial.status === null)
      throw new CheckpointError(
        "cannot-run",
        `${this.command[0]} cannot be run at ${trial.id}: ${trial.output}`,
        "name a program; for shell syntax, use `git checkpoint bisect -- sh -c '...'`",
      );
    if (trial.verdict === "skip")
      throw new CheckpointError(
        "bad-end-skipped",
        withOutput(`the command skips ${trial.id}, the bad end`, trial),
        "name a point at which it fails with --bad",
      );
  }

  private async findRange(atRest: boolean[], isGoodGiven: boolean): Promise<Range> {
    await this.checkBadEnd();
    const range = isGoodGiven ? undefined : await findGood(atRest, this.judge);
    if (range) return range;
    const oldest = await this.trial(0);
    if (oldest.verdict === "good") return { good: 0, bad: atRest.length - 1 };
    const where = isGoodGiven
      ? `${oldest.id}, the good end`
      : `any of the ${this.trials.size} points tried, back to ${oldest.id}`;
    throw new CheckpointError(
      "good-end-fails",
      withOutput(`the command does not pass at ${where}`, oldest),
      "name a point at which it passes with --good; build products are left out, so have the command build them, or bring them with --copy <path>",
    );
  }

  async find(isGoodGiven: boolean): Promise<Culprit> {
    const atRest = this.candidates.map((candidate) => candidate.atRest);
    const range = await this.findRange(atRest, isGoodGiven);
    const { good, bad } = await narrow(atRest, range, this.judge);
    const searched = { from: idOf(this.candidates[range.good]!), to: idOf(this.candidates.at(-1)!) };
    const [passing, ...suspects] = this.candidates.slice(good, bad + 1).map(idOf) as [string, ...string[]];
    if (suspects.length > 1)
      throw new CheckpointError(
        "only-skipped-left",
        `the first failure is in one of ${some(suspects, 20)}; the command skipped all but the last`,
        `see what they changed with \`git checkpoint diff ${passing} ${suspects.at(-1)}\``,
      );
    const snapshot = this.candidates[bad]!.source as SnapshotRecord;
    return { snapshot, searched, good: passing, output: this.trials.get(bad)!.output };
  }
}
