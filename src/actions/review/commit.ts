// Commits some turns' changes out of a tree that also holds other work.
import { CheckpointError, GateHold, usageError } from "../../errors.js";
import { describeGate, nextStep } from "../../gates/status.js";
import { worktreePath, type Repo } from "../../git/repo.js";
import { Git } from "../../git/run.js";
import type { Environment } from "../../os/platform.js";
import { hooksAreOn } from "../../setup/health/hook-state.js";
import { describeWithRenames, type FileChange } from "../../snapshots/files/summary.js";
import { withPreview, withRecorder } from "../../snapshots/recorder.js";
import { refuseDuringGitOperation } from "../../snapshots/rollback/operation.js";
import { some } from "../../text/words.js";
import { turnsSinceClean, type LocalTurn } from "../../turns/commit/candidates.js";
import { chosenTurns, nothingToCommit } from "../../turns/commit/choose.js";
import { finishCommit, makeCommits, type GitRunner } from "../../turns/commit/git-commit.js";
import { hasUnfinishedCommit } from "../../turns/commit/journal.js";
import { draftMessage } from "../../turns/commit/message.js";
import { BuildsOnOthers, planCommit, type CommitPlan } from "../../turns/commit/plan.js";
import type { Options } from "../../turns/conversation.js";
import { describeStepInfo, turnInfo, type StepInfo } from "../../turns/describe.js";
import { History, PRESENT } from "../../turns/history.js";
import { Standing } from "../../turns/standing.js";
import { repositoryAction, type Input } from "../action.js";
import { DRY_RUN, flag, internal, PATHS_TO_CHANGE, text, texts } from "../fields.js";

const FIELDS = {
  points: texts("Any snapshot of a turn. Default: the latest turn that changed a file", {
    value: "point",
    place: "argument",
  }),
  agent: text("All of this agent's turns that are uncommitted", { value: "agent" }),
  ofConversation: text("All of this conversation's turns that are uncommitted", {
    flag: "conversation",
    value: "id",
  }),
  each: flag("Make a commit for each turn"),
  message: text("The message, in place of the draft", { short: "m", paragraphs: true }),
  edit: flag("Open the editor on the draft", {
    flag: "no-edit",
    whenOff: "Use the drafted message without opening the editor",
  }),
  paths: PATHS_TO_CHANGE,
  uncertain: flag("Also commit the changes that someone else may have made"),
  dryRun: DRY_RUN,
  runGit: internal<GitRunner>("Runs git where it can open an editor"),
};

export type CommitInput = Input<typeof FIELDS>;

export interface MadeCommit {
  /** Null in a dry run. */
  commit: string | null;
  tree: string;
  turns: string[];
  message: string;
  changes: FileChange[];
}

export interface CommitResult extends Pick<CommitPlan, "skipped" | "editedSince"> {
  commits: MadeCommit[];
  /** The one that gets them. Null if HEAD is detached. */
  branch: string | null;
  /** The snapshot that holds the files and the staging area from before. Null in a dry run. */
  safety: string | null;
}

export class BuildsOnUncommitted extends CheckpointError {
  /** `others` are the turns that changed those files too, and `together` names them along with the chosen ones. */
  constructor(
    paths: string[],
    readonly others: StepInfo[],
    readonly together: string[],
  ) {
    super(
      "builds-on-uncommitted",
      `nothing was committed, because it builds on an uncommitted change in ${some(paths, 50)}${others.length > 0 ? `, which ${some(others.map(describeStepInfo), 3)} changed too` : " that no other turn made"}`,
      `${others.length > 0 ? `commit them together with \`git checkpoint commit ${together.join(" ")}\`, or ` : ""}commit that change first; \`git checkpoint blame <path>\` shows whose lines they are`,
    );
  }
}

async function buildsOnError(
  history: History,
  chosen: readonly LocalTurn[],
  paths: string[],
): Promise<CheckpointError> {
  const last = history.positionOf(chosen.at(-1)!.turn.last.id) ?? PRESENT;
  const others = (await turnsSinceClean(history, paths)).filter(
    ({ turn }) =>
      !chosen.some((own) => own.turn.id === turn.id) &&
      (history.positionOf(turn.first.id) ?? -Infinity) < last,
  );
  const infos = await Promise.all(others.map(({ turn }) => turnInfo(history.repo, turn)));
  const ids = [...others, ...chosen].map(({ turn }) => (turn.end ?? turn.last).id);
  return new BuildsOnUncommitted(paths, infos, ids);
}

/** An agent may have switched git's hooks off, so the team's rules are applied to its commit here too. */
async function checkRules(repo: Repo, env: Environment, { conversation }: Options): Promise<void> {
  if (conversation === undefined || !hooksAreOn(repo)) return;
  const { enforcePolicies } = await import("../../gates/enforce.js");
  const { exitCode, problems, gates } = await enforcePolicies(
    { ...repo, env: { ...repo.env, ...env } },
    "commit",
    [],
    { conversation },
  );
  if (exitCode)
    throw new GateHold(
      exitCode,
      [...problems, ...gates.map(describeGate)].join("\n"),
      gates[0] ? nextStep(gates[0]) : "see `git checkpoint gate list`",
    );
}

/** For a caller without a terminal. */
const quietGit =
  (repo: Repo): GitRunner =>
  async (args, env) => {
    const { status, stdout, stderr } = await new Git(repo.git.binary, repo.root, { ...repo.env, ...env }).run(
      args,
      { accept: "any" },
    );
    return status === 0 ? undefined : `${stdout.toString()}${stderr}`.trim() || "git commit failed";
  };

export const commit = repositoryAction(FIELDS, async (real, input): Promise<CommitResult> => {
  const paths = input.paths?.map((path) => worktreePath(real, path));
  const edits = input.message === undefined && input.edit !== false;
  if (input.message?.trim() === "")
    throw usageError("the message is empty", "give a text after -m, or leave it out to start from a draft");
  const isFinishing = hasUnfinishedCommit(real) && !input.dryRun;
  await refuseDuringGitOperation(real, false);
  const { working, plan, safety } = await (input.dryRun ? withPreview : withRecorder)(
    real,
    async (recorder) => {
      const { repo, calls } = recorder;
      const working = await recorder.captureReadable();
      if (isFinishing) return { working, safety: null };
      const standing = new Standing(await History.read(await recorder.timeline(), { calls, working }));
      const chosen = await chosenTurns(standing, working, input);
      const { turns, ...rest } = await planCommit(standing, working, chosen, { ...input, paths }).catch(
        async (error: unknown) => {
          throw error instanceof BuildsOnOthers
            ? await buildsOnError(standing.history, chosen, error.paths)
            : error;
        },
      );
      const start = await repo.objects.treeOf(working.head);
      if ((turns.at(-1)?.tree ?? start) === start) throw await nothingToCommit(chosen, rest.skipped);
      if (edits && !input.dryRun && (!input.runGit || input.conversation !== undefined))
        throw usageError(
          "nothing was committed, because no person can see the drafted message here",
          "give a message with -m, or accept the draft with --no-edit; --dry-run shows it",
        );
      const groups = input.each ? turns.map((turn) => [turn]) : [turns];
      const commits: MadeCommit[] = [];
      for (const group of groups) {
        const { tree } = group.at(-1)!;
        commits.push({
          commit: null,
          turns: group.map(({ turn }) => turn.id),
          message: input.message ?? (await draftMessage(group)),
          changes: await describeWithRenames(
            repo,
            await repo.objects.diff(commits.at(-1)?.tree ?? start, tree),
          ),
          tree,
        });
      }
      const label = {
        kind: "pre-commit",
        message: "Before a commit",
        conversation: input.conversation,
      } as const;
      return {
        working,
        plan: { ...rest, commits },
        safety: input.dryRun ? null : (await recorder.ensureSaved(working, label)).id,
      };
    },
  );
  if (!plan)
    return finishCommit(real, working).then(() => ({
      commits: [],
      skipped: [],
      editedSince: [],
      branch: working.branch,
      safety,
    }));
  const made = input.dryRun
    ? []
    : await makeCommits(
        real,
        working,
        plan.commits.map(({ tree, message }) => ({ tree, message, edits })),
        input.runGit ?? quietGit(real),
        (env) => checkRules(real, env, input),
      );
  const messages = (await real.objects.commits(made)).map(({ message }) => message.trim());
  return {
    ...plan,
    commits: plan.commits.map((planned, at) => ({
      ...planned,
      commit: made[at] ?? null,
      message: messages[at] ?? planned.message,
    })),
    branch: working.branch,
    safety,
  };
});
