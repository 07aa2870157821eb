// Whether the hooks of `init` and of `init --global` would run in this worktree.
import { describePlace } from "../../backup/new-place.js";
import { isRepository } from "../../git/places.js";
import type { Repo } from "../../git/repo.js";
import { HOSTS, type HostName } from "../../hosts/index.js";
import { configHookName, hasConfigHooks } from "../git/git-hooks.js";
import { isOptional } from "../git/hook-text.js";
import { agentHookFault, eventsToUpgrade, gitHookFaults, hooksSwitchedOff } from "../health/hook-checks.js";
import { hooksAreOn } from "../health/hook-state.js";
import { describeLastRun, lastRuns } from "../health/hook-status.js";
import { hasHookScript } from "../hook-script.js";
import { effectiveHooksFile } from "../hooks-file.js";
import { shownPath } from "../paths.js";
import { readRecord } from "../record.js";
import { setUp } from "../set-up.js";
import { initCommand, isSetUp, sitesOf, type Site } from "../site.js";
import { ok, problem, warning, type Check, type Finding } from "./finding.js";

const installHint = (site: Site): string =>
  `\`${initCommand(site)}\` installs what is missing, or says what to add`;

async function agentFinding(repo: Repo, site: Site, host: HostName): Promise<Finding> {
  const { title } = HOSTS[host];
  const [fault, switchedOff] = [await agentHookFault(repo, site, host), hooksSwitchedOff(repo, host)];
  if (fault) return problem(`${title}: ${fault}`, installHint(site));
  if (switchedOff) return problem(`${title}: ${switchedOff}`, "change that setting");
  const where = `${title}: ${shownPath(site, effectiveHooksFile(site, host))}`;
  const due = eventsToUpgrade(site, host);
  if (due.length === 0 && !hasHookScript(repo.env))
    return warning(
      `${where} works only where the agent's PATH has this program and Node`,
      `run \`${initCommand(site)}\``,
    );
  if (due.length === 0) return ok(`${where}; ${describeLastRun(lastRuns(repo)[host])}`);
  return warning(
    `${where} is out of date for ${due.join(", ")}`,
    `run \`${initCommand(site)}\` to upgrade the hooks`,
  );
}

async function projectGitFindings(repo: Repo): Promise<Finding[]> {
  const faults = await gitHookFaults(repo);
  const live = faults.filter(([, fault]) => !fault).map(([event]) => event);
  return [
    ...(live.length > 0 ? [ok(`git: ${live.join(", ")}`)] : []),
    ...faults
      .filter(([, fault]) => fault)
      .map(([event, fault]) =>
        (isOptional(event) ? warning : problem)(`git ${event}: ${fault}`, installHint(repo)),
      ),
  ];
}

function globalGitFinding(repo: Repo): Finding {
  if (!hasConfigHooks(repo))
    return ok("git: none; before git 2.54, only `git checkpoint init` here adds them");
  return repo.config.get(`hook.${configHookName("pre-commit")}.command`)
    ? ok("git: in the global configuration")
    : problem("git: the global configuration lacks the hooks", "run `git checkpoint init --global`");
}

function whyOff(repo: Repo): Finding {
  if (!isRepository(repo) && repo.config.flag("checkpoint.enabled", true))
    return warning(
      "hooks save nothing in this folder, which is not a repository",
      "that needs `git checkpoint init --global`, and neither checkpoint.outsideRepositories nor checkpoint.backup set to false",
    );
  return repo.config.flag("checkpoint.enabled", true)
    ? warning(
        "hooks leave this repository alone, because it holds the home folder or has no .git",
        "if it is meant to be saved, run `git checkpoint init` in it",
      )
    : warning(
        "checkpoint.enabled is false, so every hook is silent",
        "run `git config checkpoint.enabled true`",
      );
}

export const hooks: Check = {
  name: "hooks",
  async look(repo) {
    const installs = sitesOf(repo).map((site) => ({ site, agents: readRecord(site)?.agents ?? [] }));
    if (installs.length === 0) return [warning("no hooks are installed", "run `git checkpoint init`")];
    if (!hooksAreOn(repo)) return [whyOff(repo)];
    const findings = !isRepository(repo)
      ? [ok(describePlace(repo))]
      : isSetUp(repo)
        ? await projectGitFindings(repo)
        : [globalGitFinding(repo)];
    for (const { site, agents } of installs)
      for (const host of agents) findings.push(await agentFinding(repo, site, host));
    return findings;
  },
  async fix(repo) {
    const done: string[] = [];
    for (const site of hooksAreOn(repo) ? sitesOf(repo) : [])
      done.push(...(await setUp(site, [])).changes.map(({ target, purpose }) => `${target} (${purpose})`));
    return done;
  },
};
