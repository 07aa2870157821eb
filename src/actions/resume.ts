// Carries on from the end of a turn: puts the files back, and starts an agent that knows what led there.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CheckpointError, messageOf, usageError } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { fitted, RESUMED_VARIABLE } from "../hosts/common.js";
import type { ForkPoint, ForkSetting, Host } from "../hosts/host.js";
import { CONVERSATION_VARIABLES, findHost, HOST_CHOICES, HOST_NAMES, HOSTS } from "../hosts/index.js";
import type { Environment } from "../os/platform.js";
import { findProgram, runsInShell } from "../os/programs.js";
import { withTemporaryFolder } from "../os/temporary.js";
import { currentSession } from "../sessions/current.js";
import { explainSkipped } from "../snapshots/files/skip-reasons.js";
import type { State } from "../snapshots/files/state.js";
import { withPreview, withRecorder, type Recorder } from "../snapshots/recorder.js";
import { pointOf, resolvePoint } from "../snapshots/timeline/points.js";
import { addWorktreeAt, freeFolder } from "../snapshots/worktree-at.js";
import { describeTurns, RESUME_LEAD, RESUME_PROMPT } from "../turns/briefing.js";
import { History } from "../turns/history.js";
import { COMMAND_DEPTH, recentTurns, type Recent } from "../turns/recent.js";
import { endOfTurnAt, forkPointOf } from "../turns/resume-point.js";
import { checked, requireRepository, type Input } from "./action.js";
import { inRepo } from "./context.js";
import { A_POINT, argument, DRY_RUN, internal, required, text } from "./fields.js";
import { rollback } from "./take-back/rollback.js";
import type { StepResult } from "./take-back/step.js";

export interface ResumeResult {
  agent: string;
  /** The program and its arguments. */
  command: string[];
  /** Whether the agent gets its own conversation, and not the briefing. */
  forked: boolean;
  /** The briefing. */
  text: string;
  /** The last snapshot of the turn that it carries on from. */
  turn: string | null;
  /** Where the agent starts. */
  folder: string;
  /** What was done to this worktree's files. */
  files: StepResult | null;
}

/** Runs the agent, and resolves when it has ended. `program` is the file that `command` names. */
export type Start = (result: ResumeResult, program: string, env: Environment) => Promise<void>;

const FIELDS = {
  point: argument("point", `${A_POINT}. Default: now`),
  agent: text(`Start ${HOST_CHOICES}; default: the one that took the turn`, { value: "name" }),
  worktree: text("Leave the files here as they are, and carry on in a new worktree", { value: "dir" }),
  dryRun: DRY_RUN,
  start: required(internal<Start>("Runs the agent")),
};

type ResumeInput = Input<typeof FIELDS>;

interface Plan {
  host: Host;
  program: string;
  /** The snapshot or commit that the files are to match. Missing for now. */
  target: (State & { id: string }) | undefined;
  recent: Recent;
  turn: string | null;
  /** Set if the agent is the one that took the turn. */
  from: ForkPoint | undefined;
}

function hostNamed(name: string | undefined): Host {
  const host = name === undefined ? undefined : findHost(name.toLowerCase());
  if (host) return host;
  throw usageError(`"${name}" is not an agent that can be started`, `give --agent ${HOST_CHOICES}`);
}

function notInstalled({ title, launch }: Host, env: Environment): CheckpointError {
  const installed = HOST_NAMES.filter((name) => findProgram(HOSTS[name].launch.program, env));
  return new CheckpointError(
    "agent-not-installed",
    `${title} is not installed: there is no ${launch.program} on PATH. No file was changed`,
    installed.length > 0
      ? `install it, or choose one that is installed with --agent: ${installed.join(", ")}`
      : "install it, or give any agent the text that `git checkpoint restore` prints",
  );
}

async function plan(preview: Recorder, input: ResumeInput): Promise<Plan> {
  const { repo } = preview;
  const asked = input.agent === undefined ? undefined : hostNamed(input.agent);
  const timeline = await preview.timeline();
  const point = input.point === undefined ? undefined : await resolvePoint(timeline, input.point);
  const end = point?.snapshot && (await endOfTurnAt(preview, point.snapshot));
  const target = end ? await pointOf(repo, end) : point;
  const state = target ?? (await preview.capture());
  const history = await (point
    ? History.read({ ...timeline, tip: end }, null)
    : History.read(timeline, { working: state }));
  const recent = await recentTurns(history, { branch: state.branch, through: end?.id }, COMMAND_DEPTH);
  const turn = recent.turns.findLast(({ takenBack }) => !takenBack) ?? recent.turns.at(-1);
  if (!turn && !(await currentSession(repo, {})))
    throw new CheckpointError(
      "no-turns",
      `no agent's turn is recorded ${point ? `up to ${point.id}` : "on this branch"}, and there are no notes`,
      point
        ? `\`git checkpoint log\` lists the turns; for the files alone, run \`git checkpoint rollback ${point.id}\``
        : "hooks record turns once `git checkpoint init` has been run",
    );
  if (!asked && !turn)
    throw usageError("there is no turn to tell which agent to start", `give --agent ${HOST_CHOICES}`);
  const host = asked ?? hostNamed(turn!.agent);
  const program = findProgram(host.launch.program, repo.env);
  if (!program) throw notInstalled(host, repo.env);
  const from = turn?.agent === host.name ? await forkPointOf(preview, turn.id) : undefined;
  return { host, program, target, recent, turn: turn?.id ?? null, from };
}

async function intoWorktree(repo: Repo, typed: string, { target }: Plan): Promise<string> {
  const saved = async (recorder: Recorder): Promise<State> =>
    pointOf(
      repo,
      await recorder.ensureSaved(await recorder.capture(), {
        kind: "manual",
        message: "Before resuming in a new worktree",
      }),
    );
  const { folder, skipped } = await addWorktreeAt(repo, typed, target ?? (await withRecorder(repo, saved)));
  for (const line of explainSkipped(skipped)) repo.warn(`not in the new worktree: ${line}`);
  return folder;
}

/** The arguments that open the fork. Whatever goes wrong, the briefing still works. */
async function fork(repo: Repo, { host, from }: Plan, setting: ForkSetting): Promise<string[] | undefined> {
  if (!from || !host.launch.fork) return undefined;
  try {
    return await host.launch.fork(from, setting);
  } catch (error) {
    repo.warn(`${host.title}'s conversation cannot be forked: ${messageOf(error)}`);
    return undefined;
  }
}

const briefingIn = (scratch: string): string => join(scratch, "briefing.md");

/** Any user can read a command line, so the prompt only points to the briefing. The start hook usually gives it too. */
function pointerTo(briefing: string, scratch: string): string {
  const file = briefingIn(scratch);
  writeFileSync(file, briefing, { mode: 0o600 });
  return `${RESUME_PROMPT} If you have not been given it, read the file ${file} first.`;
}

/** A shell that starts the program would read special characters in the text. */
const asArgument = (text: string, program: string, scratch: string): string =>
  runsInShell(program) ? pointerTo(text, scratch) : text;

async function prepare(repo: Repo, input: ResumeInput, scratch: string): Promise<Parameters<Start>> {
  const { worktree, dryRun = false } = input;
  if (worktree !== undefined) requireRepository(repo);
  const planned = await withPreview(repo, (preview) => plan(preview, input));
  const { host, program, target, recent, turn } = planned;
  const folder =
    worktree === undefined
      ? repo.root
      : dryRun
        ? freeFolder(repo, worktree)
        : await intoWorktree(repo, worktree, planned);
  const files = target && worktree === undefined ? await rollback({ ...input, point: target.id }) : null;

  const env: Environment = {
    ...repo.env,

    ...Object.fromEntries(CONVERSATION_VARIABLES.map((name) => [name, undefined])),
  };
  const forked = await fork(repo, planned, { program, cwd: repo.root, env, scratch, isDryRun: dryRun });
  const notes = (await currentSession(repo, {})) ? "`git checkpoint restore` prints the saved notes." : "";
  const pointer = "`git checkpoint show <turn>` prints one in full.";
  // The start hook gives the briefing and the notes as one text.
  const briefing = fitted(host, (budget) =>
    [
      describeTurns(recent, {
        lead: RESUME_LEAD,
        budget: notes ? Math.floor(budget * 0.6) : budget,
        pointer,
      }),
      notes,
    ]
      .filter(Boolean)
      .join("\n\n"),
  );
  // The paths in a forked conversation would lead the agent back to the old worktree.
  const moved = `This conversation now goes on in a new worktree, ${folder}. Work there, and no longer in ${repo.root}. Wait for my next message.`;
  const prompt = !forked ? pointerTo(briefing, scratch) : worktree && asArgument(moved, program, scratch);
  const command = [host.launch.program, ...(forked ?? []), ...(prompt ? host.launch.prompt(prompt) : [])];
  return [
    { agent: host.name, command, forked: forked !== undefined, text: briefing, turn, folder, files },
    program,
    { ...env, [RESUMED_VARIABLE]: forked ? "1" : briefingIn(scratch) },
  ];
}

export const resume = checked(FIELDS, (input): Promise<ResumeResult> =>
  withTemporaryFolder(async (scratch) => {
    const [result, program, env] = await inRepo(input, (repo) => prepare(repo, input, scratch));
    if (!input.dryRun) await input.start(result, program, env);
    return result;
  }),
);
