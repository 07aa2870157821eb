import { describeLossToPerson, lostAt } from "../../backup/record.js";
import { backUp } from "../../backup/sync.js";
import { attempt, usageError } from "../../errors.js";
import { HOST_NAMES, type HostName } from "../../hosts/index.js";
import { detectAgents } from "../../setup/agents.js";
import type { Todo } from "../../setup/desired.js";
import { takeFirstSnapshot } from "../../setup/first-snapshot.js";
import { claimStateFolder } from "../../setup/hook-script.js";
import { changesOf, type Change } from "../../setup/plan.js";
import { readRecord } from "../../setup/record.js";
import { approvalNotes, describeStorage, notesFor, planSetup, setUp } from "../../setup/set-up.js";
import { globalSite } from "../../setup/site.js";
import { refuseStrayHome } from "../../snapshots/stray-home.js";
import { checked } from "../action.js";
import { DRY_RUN, flag, texts } from "../fields.js";
import { siteAction } from "./site-action.js";

export interface InitResult {
  dryRun: boolean;
  agents: HostName[];
  /** In a repository: the agents that `init --global` has set up. */
  globalAgents: HostName[];
  /** The first snapshot, if this took one. */
  snapshot: string | null;
  changes: Change[];
  todo: Todo[];
  /** What the user should know. */
  notes: string[];
  /** What is stored, in one sentence. */
  storage: string;
  /** What each agent asks for before it runs the hooks. */
  approvals: string[];
}

function hostNamed(name: string): HostName {
  const host = HOST_NAMES.find((known) => known === name.toLowerCase());
  if (host) return host;
  throw usageError(
    `"${name}" is not an agent that init knows`,
    `use one of: ${HOST_NAMES.join(", ")}; for several, repeat --agent`,
  );
}

const setUpSite = siteAction(
  {
    agents: texts(`Set up this agent, in place of those found: ${HOST_NAMES.join(", ")}`, {
      flag: "agent",
      value: "agent",
    }),
    global: flag("Set up every repository of this user, through the agents' own settings"),
    dryRun: DRY_RUN,
  },
  async (site, input): Promise<InitResult> => {
    const dryRun = input.dryRun === true;
    if (site.git && site.cwd !== site.root) refuseStrayHome(site);
    const wanted = input.agents?.length ? input.agents.map(hostNamed) : detectAgents(site);
    const plan = await (dryRun ? planSetup : setUp)(site, wanted);
    const snapshot = site.git && !dryRun ? await takeFirstSnapshot(site, plan.record) : null;
    const lost = site.git && lostAt(site.env, site.root);
    if (lost) site.warn(describeLossToPerson(lost));
    if (site.git && !dryRun) await backUp(site, "create");
    if (site.git && !site.config.flag("checkpoint.enabled", true))
      site.warn("checkpoint.enabled is false, so every hook stays silent");
    const { agents } = plan.record;
    const user = site.git && globalSite(site.env);
    return {
      dryRun,
      agents,
      globalAgents: (user && readRecord(user)?.agents) ?? [],
      snapshot,
      changes: changesOf(plan),
      todo: plan.todo,
      notes: [...approvalNotes(site, agents), ...(await notesFor(site, plan.record))],
      storage: describeStorage(site, agents),
      approvals: approvalNotes(site, agents),
    };
  },
);

/** Installs the git hooks, and each agent's hooks, skills and MCP server. Safe to repeat. */
export const init = checked(setUpSite.fields, (input): Promise<InitResult> => {
  if (!input.dryRun) attempt(() => claimStateFolder(input.env ?? process.env));
  return setUpSite(input);
});
