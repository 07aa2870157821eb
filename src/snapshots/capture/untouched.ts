// Git looks at the times of many files four times as fast as Node does. So a folder without a repository keeps an index
// of the ordinary files that have been still for a while, only to ask git which of them have been touched since.
import { readFileSync, type Stats } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../errors.js";
import { IndexFile } from "../../git/index-file.js";
import { kept } from "../../git/kept.js";
import type { Repo } from "../../git/repo.js";
import { cacheFolder } from "../../git/side-paths.js";
import { joinNul } from "../../os/bytes.js";
import { removeAll, signatureOf, statIfPresent } from "../../os/files.js";
import { renamePath } from "../../os/held-files.js";
import { asKeys } from "../../text/maps.js";
import { Disk } from "./disk.js";
import type { Settings } from "./settings.js";
import { PRIVATE_INDEX } from "./user-index.js";

/** Writing the index reads every file, which pays off once it would gain this many. */
export const FEWEST_GAINED = 500;

/** The size of such a file, and nothing for any other. */
export type Untouched = (path: string) => number | undefined;

export const NONE_UNTOUCHED: Untouched = () => undefined;

/** What a server last read. */
let inMemory: { signature: string; sizes: ReadonlyMap<string, number> } | undefined;

function sizesIn(repo: Repo, file: string, signature: string): ReadonlyMap<string, number> {
  if (inMemory?.signature === signature) return inMemory.sizes;
  const index = new IndexFile(repo.hash, readFileSync(file));
  const sizes = new Map(asKeys(index.paths).map((path, entry) => [path, index.size(entry)]));
  if (kept.shells) inMemory = { signature, sizes };
  return sizes;
}

/** Which files are ordinary depends on the umask. */
const indexOf = (repo: Repo, { umask }: Settings): string =>
  join(cacheFolder(repo), `untouched-${umask.toString(8)}.index`);

/** If the index is missing or damaged, no file counts as untouched. */
export async function findUntouched(repo: Repo, settings: Settings): Promise<Untouched> {
  const file = indexOf(repo, settings);
  const stats = attempt(() => statIfPresent(file));
  if (!stats) return NONE_UNTOUCHED;
  const asking = repo.git.fields(["diff-files --name-only -z --no-renames"], {
    env: { GIT_INDEX_FILE: file },
    config: [...PRIVATE_INDEX, "core.preloadIndex=true"],
  });
  const sizes = attempt(() => sizesIn(repo, file, signatureOf(stats)));
  const touched = await asking.then(
    (paths) => new Set(paths),
    () => undefined,
  );
  if (!sizes || !touched || signatureOf(attempt(() => statIfPresent(file))) !== signatureOf(stats))
    return NONE_UNTOUCHED;
  return (path) => (touched.has(path) ? undefined : sizes.get(path));
}

/** No index is stored unless each file `isAsHashed` even after git has read it. */
export async function storeUntouched(
  repo: Repo,
  settings: Settings,
  paths: readonly string[],
  isAsHashed: (path: string, stats: Stats) => boolean,
): Promise<void> {
  const draft = `${indexOf(repo, settings)}.tmp`;
  const options = {
    env: { GIT_INDEX_FILE: draft },
    config: [...PRIVATE_INDEX, "core.fsync=none"],
    input: joinNul(paths),
    accept: [128],
  };
  const disk = new Disk(repo.root);
  const isStill = (path: string): boolean => {
    const stats = disk.peek(path);
    return typeof stats === "object" && isAsHashed(path, stats);
  };
  if (
    (await repo.git.succeeds(["update-index --add --info-only -z --stdin"], options)) &&
    paths.every(isStill)
  )
    renamePath(draft, indexOf(repo, settings));
  else removeAll(draft);
}
