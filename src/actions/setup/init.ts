import { usageError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { AGENTS, agentTodo, agentWishes, detectAgents } from "../../setup/agents.js";
import { aliasWishes } from "../../setup/alias.js";
import { gitHookWishes } from "../../setup/git-hooks.js";
import type { HostName } from "../../setup/hosts/index.js";
import { install, planInstall, type Installation } from "../../setup/install.js";
import { changesOf, type Change } from "../../setup/plan.js";
import {
  emptyRecord,
  HOST_NAMES,
  readRecord,
  withSetupLock,
  type InstallRecord,
} from "../../setup/record.js";
import type { Todo } from "../../setup/wish.js";
import { inRepo, type Options } from "../context.js";

export interface InitOptions extends Options {
  /** Default: those that the project shows signs of. Agents of an earlier run are always kept. */
  agents?: readonly string[] | undefined;
  dryRun?: boolean | undefined;
}

export interface InitResult {
  dryRun: boolean;
  agents: HostName[];
  changes: Change[];
  todo: Todo[];
  /** What the user should know. */
  notes: string[];
}

const DISCLOSURES = [
  "Snapshots hold your uncommitted work. Git does not push them, but `git clone --mirror` and `git bundle create --all` copy them.",
  "`git push --mirror` sends session notes (refs/checkpoint/...) without a scan for secrets.",
  "`git log --all` shows snapshots. To leave them out: git log --exclude='refs/checkpoint*' --all",
];

function hostNamed(name: string): HostName {
  const host = HOST_NAMES.find((known) => known === name.toLowerCase());
  if (host) return host;
  throw usageError(`"${name}" is not an agent that init knows`, `use one of: ${HOST_NAMES.join(", ")}`);
}

/** Whatever is missing here for git, for `added` and for the agents of earlier runs. */
export async function planSetup(repo: Repo, added: readonly HostName[]): Promise<Installation> {
  const earlier = readRecord(repo) ?? emptyRecord();
  const agents = HOST_NAMES.filter((host) => added.includes(host) || earlier.agents.includes(host));
  const record = { ...earlier, agents };
  const { files, settings, todo } = await gitHookWishes(repo);
  return planInstall(repo, record, {
    files: [...files, ...agentWishes(repo, record)],
    settings: [...settings, ...aliasWishes(repo, record)],
    todo: [...todo, ...agentTodo(repo, agents)],
  });
}

export function setUp(repo: Repo, added: readonly HostName[]): Promise<Installation> {
  return withSetupLock(repo, async () => {
    const plan = await planSetup(repo, added);
    await install(repo, plan);
    return plan;
  });
}

function notesFor(repo: Repo, { agents, excluded }: InstallRecord): string[] {
  const recordsPrompts = agents.length > 0 && repo.config.flag("checkpoint.recordPrompts", true);
  return [
    ...agents.map((host) => `${AGENTS[host].title} ${AGENTS[host].approval}.`),
    ...(recordsPrompts
      ? ["Each prompt's first line labels its snapshot, unless checkpoint.recordPrompts is false."]
      : []),
    ...(excluded.length > 0
      ? [
          "The files that init creates are ignored, so commits and snapshots miss your own edits to them until you `git add -f` them.",
        ]
      : []),
    ...DISCLOSURES,
  ];
}

/** Installs the git hooks, and each agent's hooks, skills and MCP server. Safe to repeat. */
export function init(options: InitOptions = {}): Promise<InitResult> {
  return inRepo(options, async (repo) => {
    const dryRun = options.dryRun === true;
    const wanted = options.agents?.length ? options.agents.map(hostNamed) : detectAgents(repo);
    const plan = await (dryRun ? planSetup : setUp)(repo, wanted);
    if (!repo.config.flag("checkpoint.enabled", true))
      repo.warn("checkpoint.enabled is false, so every hook stays silent");
    const { agents } = plan.record;
    return { dryRun, agents, changes: changesOf(plan), todo: plan.todo, notes: notesFor(repo, plan.record) };
  });
}
