import type { CheckpointError } from "../errors.js";
import { waitingGates } from "../gates/status.js";
import { withRepo, type Repo } from "../git/repo.js";
import { sessionForLabel } from "../sessions/current.js";
import { hookFailureFile } from "../setup/health/hook-state.js";
import { backupFile } from "../snapshots/ignored/backup-folder.js";
import { findTimeline } from "../snapshots/timeline/timeline.js";
import { describeAge } from "../text/time.js";
import { count, inertLine } from "../text/words.js";
import { agentsIn } from "../turns/at-work.js";
import type { Options } from "../turns/conversation.js";

async function lineFor(repo: Repo, options: Options): Promise<string> {
  const { tip } = await findTimeline(repo);
  const working = new Set(agentsIn(repo).flatMap(({ agent, running }) => (running ? agent : [])));
  const { gates } = await waitingGates(repo, await sessionForLabel(repo, options));
  const parts = [
    working.size > 0 && `${[...working].join(" and ")} at work`,
    tip && `saved ${describeAge(tip.time)}`,
    gates.length > 0 && `${count(gates.length, "gate")} waiting`,
    hookFailureFile.read(repo) && "a hook failed",
    backupFile.read(repo)?.failure && "the backup failed",
  ];
  return inertLine(parts.filter(Boolean).join(", "));
}

/** For a prompt, so it looks at no working file. It is empty where there is no timeline. */
export const statusLine = (options: Options): Promise<string> =>
  withRepo({ ...options, onWarning: undefined }, (repo) => lineFor(repo, options)).catch(
    (error: CheckpointError) =>
      ["not-a-repository", "bare-repository", "no-such-folder"].includes(error.code)
        ? ""
        : Promise.reject(error),
  );
