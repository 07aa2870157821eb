// A folder of repositories has the turns of agents that were started in it, and each repository those that were started
// there. To one timeline, the other's turns look like edits by hand. So `undo` asks both which step is the latest.
import { join, resolve } from "node:path";
import { CheckpointError } from "../../errors.js";
import { folderAround, kindOf, gitFolderOf } from "../../git/places.js";
import type { Repo } from "../../git/repo.js";
import { placeAt } from "../../git/side-file.js";
import { pathsOf } from "../../os/paths.js";
import { isInside } from "../../setup/paths.js";
import { readDetails } from "../../snapshots/files/state.js";
import { findTimeline } from "../../snapshots/timeline/timeline.js";
import { shellWord, some } from "../../text/words.js";
import { conversationFiles } from "../../turns/conversation.js";
import type { StepResult } from "./step.js";

interface Request {
  cwd?: string | undefined;
  paths?: readonly string[] | undefined;
  outside?: boolean | undefined;
  force?: boolean | undefined;
}

/** The tops of the other places in which an agent has worked on some of these files. */
export async function neighboursOf(repo: Repo): Promise<string[]> {
  const outer = folderAround(repo);
  const { nested } =
    kindOf(repo) === "folder"
      ? await readDetails(repo, (await findTimeline(repo)).tip?.details)
      : { nested: [] };
  const inner = pathsOf(nested)
    .map((path) => join(repo.root, path))
    .filter((root) => conversationFiles.files(placeAt(gitFolderOf(root))).length > 0);
  return [outer ?? [], inner].flat();
}

/** The same request there, limited to turns and to the files that both places have. */
function requestIn<R extends Request>(root: string, repo: Repo, input: R): R[] {
  const typed = input.paths?.map((path) => resolve(repo.cwd, path));
  const there = { ...input, cwd: root, turn: true, outside: undefined };
  if (isInside(root, repo.root))
    return [{ ...there, paths: typed ?? [repo.root], isWholeRepository: !typed }];
  const paths = typed?.some((path) => isInside(path, root))
    ? undefined
    : typed?.filter((path) => isInside(root, path));
  return paths?.length === 0 ? [] : [{ ...there, paths }];
}

/** The request for the neighbour whose turn is the latest step, if one's is. `undo` acts on one timeline. */
export async function requestElsewhere<R extends Request>(
  repo: Repo,
  input: R,
  undo: (input: NoInfer<R>) => Promise<StepResult>,
): Promise<R | undefined> {
  // A step counts as the latest even if it would be refused.
  const preview = (request: R): Promise<StepResult> =>
    undo({ ...request, dryRun: true, force: true, onWarning: undefined });
  const found: { request: R; time: string; files: string[] }[] = [];
  for (const request of (await neighboursOf(repo)).flatMap((root) => requestIn(root, repo, input))) {
    const { step, restored = [], removed = [] } = (await preview(request).catch(() => undefined)) ?? {};
    if (step)
      found.push({
        request,
        time: step.time,
        files: [...restored, ...removed].map((path) => resolve(request.cwd!, path)),
      });
  }
  const [latest] = found.sort((a, b) => Date.parse(b.time) - Date.parse(a.time));
  if (!latest) return undefined;
  const own = await preview(input).catch((error: CheckpointError) => error);
  if (own instanceof Error)
    return own.code === "nothing-to-undo" && !input.outside ? latest.request : undefined;
  if (!input.outside)
    return own.step && own.step.kind !== "outside" && own.step.time >= latest.time
      ? undefined
      : latest.request;

  const files = new Set([...own.restored, ...own.removed].map((path) => resolve(repo.root, path)));
  const mixed = input.force ? undefined : found.find((other) => other.files.some((file) => files.has(file)));
  if (!mixed) return undefined;
  throw new CheckpointError(
    "would-cross",
    `nothing was changed, because an agent that was started in ${mixed.request.cwd} changed ${some(mixed.files.filter((file) => files.has(file)))}, and here that cannot be told from edits by hand`,
    `\`git checkpoint -C ${shellWord(mixed.request.cwd!)} undo --turn\` takes back its turn; --force takes back both`,
  );
}
