// Who is deciding. A gate asks a person, and an agent's shell carries that person's git identity.
import { CheckpointError } from "../../errors.js";
import { userIdentity } from "../../git/identity.js";
import type { Repo } from "../../git/repo.js";
import { hostIn } from "../../hosts/index.js";
import { OBSERVER_VARIABLE } from "../observers.js";

/** The identity of the agent that runs this command, if one does. */
export function agentIdentity(repo: Repo, conversation: string | undefined): string | undefined {
  const host = hostIn(repo.env);
  if (host) return `${host.title} <${host.name}@agent.invalid>`;
  return conversation ? "An agent <unknown@agent.invalid>" : undefined;
}

export const agentsMayDecide = (repo: Repo): boolean => repo.config.flag("checkpoint.agentsMayDecide", false);

export function refuseObserver(repo: Repo): void {
  if (repo.env[OBSERVER_VARIABLE])
    throw new CheckpointError(
      "observer",
      "a checkpoint.on command only observes, and cannot decide a gate",
      "decide in a terminal of your own",
    );
}

/** The name in which a decision is recorded. Throws if the caller may not decide. */
export function deciderOf(
  repo: Repo,
  { conversation, sign }: { conversation?: string | undefined; sign?: boolean | undefined },
): string {
  refuseObserver(repo);
  const agent = agentIdentity(repo, conversation);
  if (!agent) return userIdentity(repo);
  if (agentsMayDecide(repo) && !sign) return agent;
  throw new CheckpointError(
    "agent-may-not-decide",
    agentsMayDecide(repo)
      ? "an agent cannot sign with a person's key"
      : "this was started in an agent's shell, and agents may not decide a gate (checkpoint.agentsMayDecide)",
    "a person decides in a terminal of their own, or in a `git checkpoint ui` that they started there",
  );
}
