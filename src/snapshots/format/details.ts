// What a snapshot knows beyond its tree, as pure functions. docs/storage.md describes each field.
import * as v from "valibot";
import { Mode, type CommitId, type Entry } from "../../git/objects.js";
import { hasPath, isText, longList, once, parseStored } from "../../text/schemas.js";
import type { SnapshotId } from "./ids.js";

export const DETAILS_FILE = "details.json";

export interface Skipped {
  path: string;
  /** Such as `too-large`, `unreadable` or `nested-repository`. Later versions may add reasons. */
  reason: string;
  /** With the reason `uncertain`: the call during which it changed, and the command that takes it back too. */
  call?: string | undefined;
  command?: string | undefined;
  /** With the reason `other-branch`. */
  branch?: string | undefined;
}

export interface PathEntry extends Entry {
  path: string;
}

/** An index entry that HEAD does not have. Without `mode` and `oid`, a staged deletion. */
export interface Staged extends Partial<Entry> {
  path: string;
  stage?: number;
  intentToAdd?: true;
}

/** A file exactly as it was before an operation changed it. Without `mode` and `oid`, it did not exist. */
export interface Touched extends Partial<Entry> {
  path: string;
  permissions?: number;
}

/** A submodule or a nested repository. */
export interface Nested {
  path: string;
  head: CommitId | null;
  /** Null if HEAD is detached. Earlier versions did not record it. */
  branch?: string | null | undefined;
  /** The snapshot on its own timeline that holds its files. Missing if they were as at `head`. */
  id?: SnapshotId | undefined;
}

export interface Details {
  skipped: Skipped[];
  staged: Staged[];
  /** The size and time of each file that was too large and of each large database, to tell that it changed. */
  stamps: { path: string; stamp: string }[];
  /**
   * The bytes on disk, where line endings or a filter stand between them and the tree. With `cleanIsBlob`, the file had
   * the committed bytes on disk while it was clean, and not those of a checkout.
   */
  raw: { path: string; oid: string; cleanIsBlob?: true | undefined }[];
  /** Files that `git fsck` would reject in a tree. */
  aside: PathEntry[];
  /** Files and folders that are more private than the umask makes them. */
  private: { path: string; permissions: number }[];
  /** Set when it hides new files from the group or from others. */
  umask?: number;
  /** The ignore rules that live outside the tree. */
  excludes: string[];
  /** Each `.gitignore` that is itself ignored, and so in no tree. */
  ignoredRules: { path: string; patterns: string[] }[];
  /** The note folders besides the default ones. */
  notes: string[];
  /** In a safety snapshot: each path that the operation went on to change, on disk and in the index. */
  touched: Touched[];
  restaged: string[];
  /** An agent's summary of a compacted conversation. */
  summary?: string;
  /** What the user wrote, and the agent's final reply. */
  prompt?: string;
  reply?: string;
  nested: Nested[];
  /** The id under which the backup holds the ignored files. */
  ignored?: string | undefined;
  /** In a safety snapshot: the ignored files that the operation went on to change. */
  touchedIgnored: string[];
}

const OCTAL_FIELDS = new Set(["mode", "permissions", "umask"]);

export function noDetails(): Details {
  return {
    skipped: [],
    stamps: [],
    ignoredRules: [],
    staged: [],
    raw: [],
    aside: [],
    private: [],
    excludes: [],
    notes: [],
    touched: [],
    restaged: [],
    nested: [],
    touchedIgnored: [],
  };
}

/** The text of `details.json`, or nothing when there is nothing to record. */
export function formatDetails(details: Details): string | undefined {
  const octal = (key: string, value: unknown): unknown =>
    OCTAL_FIELDS.has(key) && typeof value === "number" ? value.toString(8) : value;
  const fields = Object.entries(details)
    .filter(([, value]) => value !== undefined && !(Array.isArray(value) && value.length === 0))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, value]) => {
      if (!Array.isArray(value)) return `  "${key}": ${JSON.stringify(octal(key, value))}`;
      return `  "${key}": [\n${value.map((item) => `    ${JSON.stringify(item, octal)}`).join(",\n")}\n  ]`;
    });
  return fields.length === 0 ? undefined : `{\n${fields.join(",\n")}\n}\n`;
}

/** The lists can be long, so their items are checked without being copied. Fields from later versions are kept. */
const detailsSchema = once(() => {
  const list = <T>(hasFields: (item: Record<string, unknown>) => unknown): v.GenericSchema<T[] | undefined> =>
    v.optional(longList((item): item is T => hasPath(item) && Boolean(hasFields(item))));
  const isEntry = ({ mode, oid }: Record<string, unknown>): boolean => Number.isInteger(mode) && isText(oid);
  const mayBeEntry = (item: Record<string, unknown>): boolean => item.oid === undefined || isEntry(item);
  const [text, texts] = [v.optional(v.string()), v.optional(longList(isText))];
  return v.looseObject({
    skipped: list<Skipped>(({ reason }) => isText(reason)),
    stamps: list<Details["stamps"][number]>(({ stamp }) => isText(stamp)),
    staged: list<Staged>(mayBeEntry),
    raw: list<Details["raw"][number]>(({ oid }) => isText(oid)),
    aside: list<PathEntry>(isEntry),
    private: list<Details["private"][number]>(({ permissions }) => Number.isInteger(permissions)),
    ignoredRules: list<Details["ignoredRules"][number]>(
      ({ patterns }) => Array.isArray(patterns) && patterns.every(isText),
    ),
    touched: list<Touched>(mayBeEntry),
    nested: list<Nested>(({ head }) => head === null || isText(head)),
    umask: v.optional(v.number()),
    excludes: texts,
    notes: texts,
    restaged: texts,
    touchedIgnored: texts,
    summary: text,
    prompt: text,
    reply: text,
    ignored: text,
  });
});

export function parseDetails(text: string): Details {
  const fromOctal = (key: string, value: unknown): unknown =>
    OCTAL_FIELDS.has(key) && isText(value) ? parseInt(value, 8) : value;
  return Object.assign(noDetails(), parseStored(detailsSchema(), text, "a snapshot's details", fromOctal));
}

/** The blobs that the details tree has to keep alive. */
export function blobsOf(details: Details): Set<string> {
  const staged = details.staged.filter((entry) => entry.mode !== Mode.submodule && !entry.intentToAdd);
  return new Set(
    [...staged, ...details.raw, ...details.aside, ...details.touched].flatMap((entry) => entry.oid ?? []),
  );
}
