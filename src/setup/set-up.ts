// All that `init` installs, for git and for each agent.
import { HOW_TO_STOP } from "../backup/new-place.js";
import { attempt } from "../errors.js";
import { HOST_NAMES, HOSTS, type HostName } from "../hosts/index.js";
import { whyNoBackup } from "../snapshots/ignored/backup-folder.js";
import { CALL_RETENTION_DAYS } from "../snapshots/prune/retention.js";
import { agentFiles, agentTodo } from "./agents.js";
import { aliasSettings } from "./git/alias.js";
import { gitHookSetup } from "./git/git-hooks.js";
import { globalGitSetup, hasGlobalGitHooks, WITHOUT_GIT_HOOKS } from "./global.js";
import { writeHookScript } from "./hook-script.js";
import { install, planInstall, type Installation } from "./install.js";
import { emptyRecord, readRecord, withSetupLock, type InstallRecord } from "./record.js";
import type { Site } from "./site.js";

const ABOUT_THE_BACKUP =
  "A backup outside the project, which only you can read, holds its history and ignored files such as .env, unencrypted. checkpoint.backup=false switches it off.";

const DISCLOSURES = [
  "Snapshots hold your uncommitted work. Git does not push them, but `git clone --mirror` and `git bundle create --all` copy them.",
  "`git push --mirror` sends session notes (refs/checkpoint/...) without a scan for secrets.",
  "`git log --all` shows snapshots. To leave them out: git log --exclude='refs/checkpoint*' --all",
];

/** Whatever is missing here for git, for `added` and for the agents of earlier runs. */
export async function planSetup(site: Site, added: readonly HostName[]): Promise<Installation> {
  const earlier = readRecord(site) ?? emptyRecord();
  const agents = HOST_NAMES.filter((host) => added.includes(host) || earlier.agents.includes(host));
  const record = { ...earlier, agents };
  const { files, settings, todo } = await (site.git ? gitHookSetup(site) : globalGitSetup(site));
  return planInstall(site, record, {
    files: [...files, ...agentFiles(site, record)],
    settings: [...settings, ...(site.git ? aliasSettings(site, record) : [])],
    todo: [...todo, ...(site.git ? agentTodo(site, agents) : [])],
  });
}

export function setUp(site: Site, added: readonly HostName[]): Promise<Installation> {
  return withSetupLock(site, async () => {
    const plan = await planSetup(site, added);
    await install(site, plan);
    // Without it, hooks still work where PATH leads to the program.
    if (plan.record.agents.length > 0) attempt(() => writeHookScript(site.env));
    return plan;
  });
}

/** What the agents' hooks keep, and for how long. */
function whatIsKept(site: Site): string[] {
  const words =
    !site.git || site.config.flag("checkpoint.recordPrompts", true)
      ? "Prompts, replies and commands are kept with the snapshots, with known secrets masked, and are never pushed. checkpoint.recordPrompts=false leaves them out, and `git checkpoint prune --prompts` erases them."
      : "Prompts, replies and commands are left out, because checkpoint.recordPrompts is false.";
  return [
    words,
    `Each tool call's snapshot is kept for ${CALL_RETENTION_DAYS} days, each turn for checkpoint.retention (30 days unless set), and after that one a day.`,
    "Which turn wrote each committed line is kept for good, with its prompt and reply, until `git checkpoint prune --prompts` or `--older-than` erases that text.",
  ];
}

export const approvalNotes = (site: Site, agents: readonly HostName[]): string[] =>
  agents.flatMap((host) => {
    const note = HOSTS[host][site.git ? "approvalNote" : "userApprovalNote"];
    return note ? `${HOSTS[host].title} ${note}.` : [];
  });

/** In one sentence, what `notesFor` says is stored. */
export function describeStorage(site: Site, agents: readonly HostName[]): string {
  const hasPrompts = agents.length > 0 && (!site.git || site.config.flag("checkpoint.recordPrompts", true));
  const kept = [
    "Snapshots",
    hasPrompts && "prompts",
    !(site.git && whyNoBackup(site)) && "a backup with ignored files such as .env",
  ].filter(Boolean);
  return `${kept.join(", ").replace(/, (?!.*, )/, " and ")} stay on this machine.${hasPrompts ? " The prompts behind committed lines are kept until you run `git checkpoint prune --prompts`." : ""} \`git checkpoint doctor\` has the details.`;
}

export async function notesFor(site: Site, { agents, excluded }: InstallRecord): Promise<string[]> {
  return [
    ...(site.git ? [] : ["To leave one repository out, run `git config checkpoint.enabled false` in it."]),
    ...(agents.length > 0
      ? [
          `A file outside the project that a call changes is saved too${site.git ? "" : ", and so is a folder without a repository in which an agent starts"}. ${HOW_TO_STOP}.`,
        ]
      : []),
    ...(site.git || (await hasGlobalGitHooks(site)) ? [] : [WITHOUT_GIT_HOOKS]),
    ...(agents.length > 0 ? whatIsKept(site) : []),
    ...(excluded.length > 0
      ? [
          "The files that init creates are ignored, so commits and snapshots miss your own edits to them until you `git add -f` them.",
        ]
      : []),
    ...(site.git && whyNoBackup(site) ? [] : [ABOUT_THE_BACKUP]),
    ...DISCLOSURES,
  ];
}
