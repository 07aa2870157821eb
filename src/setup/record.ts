// What `init` changed, so that `uninstall` can reverse it. docs/storage.md describes the format.
import { CheckpointError, newerFormatError } from "../errors.js";
import type { ContentOf } from "../git/side-file.js";
import { setupLock } from "../git/side-paths.js";
import { HOST_NAMES, type HostName } from "../hosts/index.js";
import { withLock } from "../os/lock.js";
import { INSTALL_FORMAT, installFile } from "./install-file.js";
import { linkedWorktrees } from "./paths.js";
import { initCommand, type Site } from "./site.js";

export type InstallRecord = Omit<ContentOf<typeof installFile>, "agents"> & { agents: HostName[] };
export type FileChange = InstallRecord["files"][number];

export function emptyRecord(): InstallRecord {
  return { format: INSTALL_FORMAT, agents: [], files: [], folders: [], excluded: [], config: {} };
}

/** The record with the paths that its files have now. */
function afterMoves(site: Site, record: InstallRecord): InstallRecord {
  const now = linkedWorktrees(site);
  const innermostFirst = Object.entries(record.worktrees ?? {}).sort(([, a], [, b]) => b.length - a.length);
  const moved = (path: string): string => {
    const [name, root] = innermostFirst.find(([, folder]) => path.startsWith(`${folder}/`)) ?? [];
    return name === undefined ? path : (now[name] ?? root!) + path.slice(root!.length);
  };
  return {
    ...record,
    files: record.files.map((change) => ({ ...change, path: moved(change.path) })),
    folders: record.folders.map(moved),
  };
}

export function readRecord(site: Site): InstallRecord | undefined {
  const file = installFile.path(site);
  const found = installFile.load(site);
  if (found.state === "absent") return undefined;
  if (found.state === "newer") throw newerFormatError(file, found.format);
  if (found.state === "valid") {
    const agents = found.value.agents.flatMap((name) => HOST_NAMES.filter((host) => host === name));
    return afterMoves(site, { ...found.value, agents });
  }
  throw new CheckpointError(
    "damaged-record",
    `${file}, the record of what init changed, is damaged`,
    `${site.git ? "run `git checkpoint doctor --fix`, then" : "delete it, then run"} \`${initCommand(site)}\`; what was installed before then stays until you remove it by hand`,
  );
}

export function writeRecord(site: Site, record: InstallRecord): void {
  installFile.write(site, { ...record, worktrees: linkedWorktrees(site) });
}

export function withSetupLock<T>(site: Site, job: () => Promise<T>): Promise<T> {
  return withLock(setupLock(site), {}, job);
}
