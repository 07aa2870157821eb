// The files of a commit that is being put together: HEAD's, with changes merged in as git would store them.
import { blobId, isRegular } from "../../git/objects.js";
import { ObjectWriter } from "../../git/writer.js";
import { pathsOf } from "../../os/paths.js";
import { conversionsOf } from "../../snapshots/capture/conversion.js";
import { Disk } from "../../snapshots/capture/disk.js";
import { blobOf, bytesOf } from "../../snapshots/files/bytes.js";
import { isSameContent } from "../../snapshots/files/diff.js";
import type { FileState, Version, View } from "../../snapshots/files/view.js";
import { patchBetween, type HunkTest, type SplitChange } from "../../snapshots/patch/hunks.js";
import { mergeBytes } from "../../snapshots/patch/merge.js";

export class CommitTree {
  private readonly changed = new Map<string, FileState>();
  private readonly writer: ObjectWriter;

  /** `head` is the view of a commit. */
  constructor(private readonly head: View) {
    this.writer = new ObjectWriter(head.repo);
  }

  async at(path: string): Promise<FileState> {
    return this.changed.get(path) ?? this.head.at(path);
  }

  private version(mode: number, oid: string): Version {
    const { head } = this;
    return {
      is: "saved",
      mode,
      oid,
      inTree: oid,
      isExact: false,
      isIgnored: false,
      store: head.repo,
      owner: head,
    };
  }

  private async store(path: string, mode: number, bytes: Buffer, isConverted: boolean): Promise<Version> {
    const { repo } = this.head;
    if (isConverted) {
      const [oid] = await repo.writer.lines(["hash-object -w --stdin", `--path=${path}`], { input: bytes });
      return this.version(mode, oid!);
    }
    const oid = this.writer.add("blob", bytes);
    await this.writer.flush();
    return this.version(mode, oid);
  }

  private async asStored(path: string, file: FileState, isConverted: boolean): Promise<FileState> {
    if (file.is !== "saved") return file;
    if (file.inTree) return this.version(file.mode, file.inTree);
    return this.store(path, file.mode, await bytesOf(path, file), isConverted);
  }

  /** What a filter stores may not be text, so such a file is merged as it is on disk. */
  private async merged(path: string, sides: [Version, Version, Version]): Promise<Version | undefined> {
    const { repo } = this.head;
    const [now, base, goal] = sides;
    const mode = now.mode === base.mode ? goal.mode : now.mode;
    if (now.oid === base.oid || now.oid === goal.oid) return this.version(mode, goal.oid);
    if (base.oid === goal.oid) return this.version(mode, now.oid);
    if (!sides.every((side) => isRegular(side.mode))) return undefined;
    const isFiltered = (await conversionsOf(repo, new Disk(repo.root), [path])).get(path)?.opaque ?? false;
    const texts = await Promise.all(sides.map((side) => (isFiltered ? bytesOf : blobOf)(path, side)));
    const bytes = await mergeBytes(repo, texts as [Buffer, Buffer, Buffer], true);
    return bytes && this.store(path, mode, bytes, isFiltered);
  }

  /** Adds the hunks `to` of a file, of which it has those in `from` already. Resolves to false on a conflict. */
  async add(file: SplitChange, from: HunkTest, to: HunkTest): Promise<boolean> {
    const { repo } = this.head;
    const isConverted = [file.before, file.after].some(
      (side, at) => side.is === "saved" && file.texts && side.inTree !== blobId(repo.hash, file.texts[at]!),
    );
    for (const { path, before, after } of patchBetween([file], from, to)) {
      const now = await this.at(path);
      const [base, goal] = [
        await this.asStored(path, before, isConverted),
        await this.asStored(path, after, isConverted),
      ];
      const result =
        isSameContent(now, base) || isSameContent(now, goal)
          ? goal
          : now.is === "saved" && base.is === "saved" && goal.is === "saved"
            ? await this.merged(path, [now, base, goal])
            : undefined;
      if (!result) return false;
      this.changed.set(path, result);
    }
    return true;
  }

  /** The tree so far, and the files that it lacks only because another stands where they or their folder did. */
  async write(): Promise<{ tree: string; displaced: string[] }> {
    const { repo, state } = this.head;
    const entries = [...this.changed].map(
      ([path, file]) => [path, file.is === "saved" ? { mode: file.mode, oid: file.oid } : undefined] as const,
    );
    const tree = await this.writer.editTree(state.tree, new Map(entries));
    await this.writer.flush();
    return {
      tree,
      displaced: pathsOf(await repo.objects.diff(state.tree, tree)).filter((path) => !this.changed.has(path)),
    };
  }
}
