import type { Repo } from "../../git/repo.js";
import { HOST_NAMES, HOSTS, type HostName } from "../../hosts/index.js";
import { hookedEvents } from "../hooks-file.js";

/** The agents that have some of our hooks in this worktree, but not all that `init` installs. */
export function outdatedHooks(repo: Repo): HostName[] {
  return HOST_NAMES.filter((host) => {
    const hooked = hookedEvents(repo, host);
    return hooked.length > 0 && Object.keys(HOSTS[host].events).some((event) => !hooked.includes(event));
  });
}
