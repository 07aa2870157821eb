// The lasting record of which turn wrote each committed line. It outlives the snapshots, and holds no file's content.
// docs/storage.md describes the format. Change it only with the prune lock held.
import * as v from "valibot";
import { Mode, type Commit } from "../../git/objects.js";
import { moveRefs } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { formatMessage, hasKnownFormat, parseMessage } from "../../git/trailers.js";
import { ObjectWriter } from "../../git/writer.js";
import { crc32 } from "../../os/bytes.js";
import { clearReflogs } from "../../snapshots/prune/prune-timeline.js";
import { remembered } from "../../text/maps.js";
import { once, parseStored, pathMap, textList } from "../../text/schemas.js";
import { ENDINGS } from "../commands/endings.js";

/** Git pushes no ref that lies directly below `refs/`, not even with `--mirror`. */
export const RECORD_REF = "refs/checkpoint-authors";
const FORMAT = 1;

/** In place of a turn: a person or another program. */
export const OUTSIDE = "-";

const text = v.optional(v.string());

const turnSchema = once(() =>
  v.looseObject({
    agent: v.nullable(v.string()),
    conversation: v.nullable(v.string()),
    model: v.nullable(v.string()),
    time: v.string(),
    prompt: text,
    reply: text,
    /** The commands that ran after its last edit. */
    checks: v.optional(v.array(v.object({ command: v.string(), ending: v.picklist(ENDINGS) }))),
  }),
);

const commitSchema = once(() =>
  v.looseObject({
    parent: v.nullable(v.string()),
    /** Of the author with the date, which a rewrite keeps; of the author alone; and of the subject. */
    hashes: v.object({ stamp: v.string(), author: v.string(), subject: v.string() }),
    /** When it was written, in seconds. */
    time: v.number(),
    files: v.array(
      v.looseObject({
        path: v.string(),
        renamedFrom: text,
        blob: v.string(),
        /** The lines that it added, and a short hash of each. */
        lines: text,
        hashes: text,
        /** The lines of each turn. */
        authors: v.record(v.string(), v.string()),
        /** The turns that removed what it removes. */
        removers: v.optional(textList()),
      }),
    ),
  }),
);

const pathsSchema = once(() => pathMap(textList()));

export type RecordedTurn = v.InferOutput<ReturnType<typeof turnSchema>>;
export type RecordedCommit = v.InferOutput<ReturnType<typeof commitSchema>>;

export const hasText = ({ prompt, reply, checks }: RecordedTurn): boolean =>
  (prompt ?? reply ?? checks) !== undefined;

export const withoutText = <T extends RecordedTurn>(turn: T): T => ({
  ...turn,
  prompt: undefined,
  reply: undefined,
  checks: undefined,
});

const fileOf = (folder: string, id: string): string => `${folder}/${id.slice(0, 2)}/${id.slice(2)}`;
const bucketOf = (path: string): string => `paths/${(crc32(path) % 256).toString(16)}`;

export class LastingRecord {
  private readonly values = new Map<string, Promise<unknown>>();
  /** What has been set and not saved. */
  private readonly edits = new Map<string, unknown>();

  private constructor(
    private readonly repo: Repo,
    private readonly tip: Commit | undefined,
  ) {}

  static async open(repo: Repo): Promise<LastingRecord> {
    const tip = await repo.objects.commit(RECORD_REF);
    if (tip) hasKnownFormat(parseMessage(tip.message).trailers, FORMAT, "the record of authors");
    return new LastingRecord(repo, tip);
  }

  private read<T>(path: string, schema: v.GenericSchema<unknown, T>): Promise<T | undefined> {
    return remembered(this.values, path, async () => {
      const entry = await this.repo.objects.fileAt(this.tip?.tree, path);
      return (
        entry &&
        parseStored(
          schema,
          (await this.repo.objects.content(entry.oid)).toString(),
          `${path} of ${RECORD_REF}`,
        )
      );
    }) as Promise<T | undefined>;
  }

  private write(path: string, value: unknown): void {
    this.edits.set(path, value instanceof Map ? Object.fromEntries(value) : value);
    this.values.set(path, Promise.resolve(value));
  }

  turn(id: string): Promise<RecordedTurn | undefined> {
    return this.read(fileOf("turns", id), turnSchema());
  }

  commit(id: string): Promise<RecordedCommit | undefined> {
    return this.read(fileOf("commits", id), commitSchema());
  }

  /** The commits whose lines in this file can be recognised elsewhere, oldest first. */
  async commitsOf(path: string): Promise<string[]> {
    return (await this.read(bucketOf(path), pathsSchema()))?.get(path) ?? [];
  }

  /** For each timeline, the snapshot up to which its commits have been recorded. */
  async recordedThrough(): Promise<Map<string, string>> {
    return new Map(await this.read("through", pathMap(v.string())));
  }

  async ids(folder: "turns" | "commits"): Promise<string[]> {
    const { objects } = this.repo;
    const files = await objects.files((await objects.entryAt(this.tip?.tree, folder))?.oid);
    return [...files.keys()].map((path) => path.replace("/", ""));
  }

  setTurn(id: string, turn: RecordedTurn): void {
    this.write(fileOf("turns", id), turn);
  }

  setRecordedThrough(snapshots: Map<string, string>): void {
    this.write("through", snapshots);
  }

  async setCommit(id: string, commit: RecordedCommit): Promise<void> {
    const earlier = (await this.commit(id))?.files ?? [];
    this.write(fileOf("commits", id), commit);
    for (const { path } of [...earlier, ...commit.files]) {
      const bucket = new Map(await this.read(bucketOf(path), pathsSchema()));
      const isListed = commit.files.some((file) => file.path === path && file.hashes !== undefined);
      const others = bucket.get(path) ?? [];
      if (isListed === others.includes(id)) continue;
      bucket.set(path, isListed ? [...others, id] : others.filter((other) => other !== id));
      if (bucket.get(path)!.length === 0) bucket.delete(path);
      this.write(bucketOf(path), bucket);
    }
  }

  /** Its commit has no parent, so what was erased is in no earlier version. */
  async save(): Promise<void> {
    const { repo, tip, edits } = this;
    if (repo.scratch || (!tip && [...edits.keys()].every((path) => path === "through"))) return;
    const writer = new ObjectWriter(repo);
    const files = [...edits].map(
      ([path, value]) =>
        [
          path,
          { mode: Mode.file, oid: writer.add("blob", Buffer.from(`${JSON.stringify(value)}\n`)) },
        ] as const,
    );
    const tree = await writer.editTree(tip?.tree, new Map(files));
    if (tree === tip?.tree) return;
    const message = formatMessage("Who wrote the committed lines", {
      Format: String(FORMAT),
      Kind: "authors",
    });
    await moveRefs(writer, [{ ref: RECORD_REF, from: tip?.oid, to: writer.addCommit({ tree, message }) }]);
    await clearReflogs(repo, [RECORD_REF]);
  }
}
