// The ids by which a person names hunks. One says which hunk it is, and what its file held when it was shown. So a hunk
// is refused once its file has changed, unless all that happened is that other hunks were taken out or put in.
import { CheckpointError } from "../../errors.js";
import { blobId } from "../../git/objects.js";
import { remembered } from "../../text/maps.js";
import { Disk } from "../capture/disk.js";
import { bytesOf, needsCheckout } from "../files/bytes.js";
import { viewOf, type View } from "../files/view.js";
import { idOnDisk } from "../rollback/file-plan.js";
import type { Row } from "../timeline/index-file.js";
import { TimelineIndex } from "../timeline/timeline-index.js";
import { readSnapshot, type Timeline } from "../timeline/timeline.js";
import { describeHunks, formatHunks, groupsOf } from "./hunk-text.js";
import { hashOf, type Hunk, type HunkTest, type SplitChange } from "./hunks.js";

export interface ShownHunk {
  id: string;
  path: string;
  /** It applies to the file from before the change, by itself. */
  patch: string;
  /** One line that tells it from the others. */
  summary: string;
  /** The smaller hunks that it can be split into, if there are several. */
  parts?: ShownHunk[] | undefined;
}

const KEY_LENGTH = 8;
const MARK_LENGTH = 4;
/** An id outlasts what is done to other hunks of its file for this long. */
const LASTS_MS = 86_400_000;

const keyOf = (hunks: readonly Hunk[]): string =>
  hunks.length === 1 ? hunks[0]!.key : hashOf(...hunks.map(({ key }) => key)).slice(0, KEY_LENGTH);

/** The id of a file's bytes on disk, or nothing. */
async function idIn(view: View, path: string): Promise<string> {
  const file = await view.at(path);
  if (file.is !== "saved") return "";
  return needsCheckout(file) ? blobId(file.store.hash, await bytesOf(path, file)) : file.oid;
}

export const unknownHunk = (id: string, where: string): CheckpointError =>
  new CheckpointError(
    "unknown-hunk",
    `nothing was changed, because ${where} has no hunk ${id}`,
    "`git checkpoint show` lists a turn's hunks, and -p asks about each",
  );

export class HunkIds {
  private operations: Promise<[safety: View, result: View][]> | undefined;
  private readonly marks = new Map<string, Promise<string>>();

  /** `timeline` is that of the worktree whose files count. */
  constructor(private readonly timeline: Timeline) {}

  /** The latest of those that acted on single hunks, newest first. */
  private async readOperations(): Promise<[View, View][]> {
    const { timeline } = this;
    const index = await TimelineIndex.read(timeline);
    const viewAt = async ({ commit }: Row): Promise<View> =>
      viewOf(timeline.repo, await readSnapshot(timeline.repo, commit));
    const found: [View, View][] = [];
    for (const row of index.results()) {
      if (Date.now() - row.time * 1000 > LASTS_MS) break;
      const result = await readSnapshot(timeline.repo, row.commit);
      const safety = result.scope?.includes("hunks") && index.find(result.safety);
      if (safety) found.push([await viewAt(safety), await viewAt(row)]);
    }
    return found;
  }

  private markOf(path: string): Promise<string> {
    return remembered(this.marks, path, async () => {
      const { repo } = this.timeline;
      const disk = new Disk(repo.root);
      const stats = disk.peek(path);
      let id =
        typeof stats === "object" && !stats.isDirectory() ? await idOnDisk(repo, disk, path, stats) : "";
      for (const [safety, result] of await (this.operations ??= this.readOperations())) {
        const isTouched = safety.state.details.touched.some((file) => file.path === path);
        if (isTouched || safety.state.details.touchedIgnored.includes(path))
          if ((await idIn(result, path)) === id) id = await idIn(safety, path);
      }
      return hashOf(id).slice(0, MARK_LENGTH);
    });
  }

  async idOf(file: SplitChange, hunks: readonly Hunk[]): Promise<string> {
    return keyOf(hunks) + (await this.markOf(file.path));
  }

  async show(files: readonly SplitChange[], isListed: HunkTest = () => true): Promise<ShownHunk[]> {
    const shown: ShownHunk[] = [];
    for (const file of files) {
      const mark = await this.markOf(file.path);
      const describe = (hunks: readonly Hunk[], key = keyOf(hunks)): ShownHunk => ({
        id: key + mark,
        path: file.path,
        patch: formatHunks(file, hunks),
        summary: describeHunks(file, hunks),
        parts: hunks.length > 1 ? hunks.map((hunk) => describe([hunk])) : undefined,
      });
      for (const group of groupsOf(file)) {
        const listed = group.filter((hunk) => isListed(hunk, file));
        if (listed.length > 0) shown.push(describe(listed, keyOf(group)));
      }
    }
    return shown;
  }

  /**
   * The hunks among `files` that each id names. An id that names none is left out. `elsewhere` allows ids that were
   * shown in the worktree which made the changes.
   */
  async find(
    files: readonly SplitChange[],
    ids: readonly string[],
    elsewhere?: HunkIds,
  ): Promise<Map<string, Hunk[]>> {
    const byKey = new Map<string, { file: SplitChange; hunks: Hunk[] }>();
    for (const file of files)
      for (const hunks of [...groupsOf(file), ...file.hunks.map((hunk) => [hunk])])
        byKey.set(keyOf(hunks), { file, hunks });
    const found = new Map<string, Hunk[]>();
    for (const id of ids) {
      const named = id.length === KEY_LENGTH + MARK_LENGTH && byKey.get(id.slice(0, KEY_LENGTH));
      if (!named) continue;
      const { path } = named.file;
      if (![await this.markOf(path), await elsewhere?.markOf(path)].includes(id.slice(KEY_LENGTH)))
        throw new CheckpointError(
          "hunk-changed",
          `nothing was changed, because ${path} has changed since hunk ${id} was shown`,
          "look at the hunks again, with `git checkpoint show --turn` or -p",
        );
      found.set(id, named.hunks);
    }
    return found;
  }
}
