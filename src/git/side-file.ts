// How a file under `.git/checkpoint/` is read, checked and written. Each is declared by the subject that owns it, and
// listed in setup/doctor/side-files.ts and docs/storage.md.
import { join } from "node:path";
import * as v from "valibot";
import { crc32 } from "../os/bytes.js";
import {
  namesIn,
  readIfPresent,
  removeAll,
  replaceFile,
  statIfPresent,
  type ReplaceOptions,
} from "../os/files.js";
import { once } from "../text/schemas.js";

/** `worktree`: each worktree has its own. `common`: all share the one in the main worktree's folder. */
export type Home = "worktree" | "common";

/** The part of a `Repo` that is needed here. Discovery and upkeep use side files before they have one. */
export interface Place {
  readonly stateDir: string;
  readonly commonDir: string;
  readonly warn?: (warning: string) => void;
}

export const stateDirOf = (gitDir: string): string => join(gitDir, "checkpoint");

/** For a git folder whose repository has not been opened. It is taken to be its own common folder. */
export const placeAt = (gitDir: string): Place => ({ stateDir: stateDirOf(gitDir), commonDir: gitDir });

/** Declares a file or folder that has no schema, such as a lock. */
export function sidePath(home: Home, name: string): (place: Place) => string {
  return (place) => join(home === "common" ? stateDirOf(place.commonDir) : place.stateDir, name);
}

export interface Encoding {
  /** Throws if the text is damaged. */
  decode(text: string): unknown;
  encode(value: unknown): string;
}

export const JSON_TEXT: Encoding = {
  decode: (text): unknown => JSON.parse(text),
  encode: (value) => JSON.stringify(value),
};

export interface Declaration<T> {
  name: string;
  home: Home;
  /** What the file holds, worded to follow its name in a message. */
  holds: string;
  /** `rebuild` is for a cache, and is silent. Anything else is reported, with the effect of losing it. */
  ifDamaged: "rebuild" | { report: string };
  /** Built on first use. It only checks, so fields that a later version added are kept. */
  schema: () => v.GenericSchema<T>;
  /** A file whose `format` field is higher comes from a later version, and is not damaged. */
  format?: number;
  /** Default: `JSON_TEXT`. */
  encoding?: Encoding;
  writing?: ReplaceOptions;
}

export type Loaded<T> =
  | { state: "valid"; value: T }
  | { state: "absent" }
  | { state: "damaged" }
  | { state: "newer"; format: number };

export interface SideFile<T> extends Pick<Declaration<T>, "holds" | "ifDamaged"> {
  path(place: Place): string;
  /** For a caller that deals with damage itself. Reports nothing. */
  load(place: Place): Loaded<T>;
  /** Nothing, unless the file is valid. Warns of damage, if the file is declared so. */
  read(place: Place): T | undefined;
  write(place: Place, value: T): void;
  remove(place: Place): void;
}

export type ContentOf<File> = File extends SideFile<infer T> ? T : never;

/** A folder of files with one schema. */
export interface SideFolder<T> {
  file(key: string): SideFile<T>;
  files(place: Place): SideFile<T>[];
}

/** By `warn` function, of which each opened repository has its own. A command reads some files many times. */
const reported = new WeakMap<object, Set<string>>();

export const describeDamage = (file: SideFile<unknown>, place: Place): string =>
  `${file.path(place)} (${file.holds}) is damaged`;

function reportOnce(file: SideFile<unknown>, place: Place): void {
  if (file.ifDamaged === "rebuild" || !place.warn) return;
  const paths = reported.get(place.warn) ?? new Set<string>();
  if (paths.has(file.path(place))) return;
  reported.set(place.warn, paths.add(file.path(place)));
  place.warn(
    `${describeDamage(file, place)}, so ${file.ifDamaged.report}\nclear it with \`git checkpoint doctor --fix\``,
  );
}

function formatOf(value: unknown): number {
  const format = typeof value === "object" && value !== null && "format" in value ? value.format : undefined;
  return typeof format === "number" ? format : 0;
}

function fileOf<T>(declaration: Declaration<T>): SideFile<T> {
  const { name, home, holds, ifDamaged, schema, format = Infinity, encoding = JSON_TEXT } = declaration;
  const path = sidePath(home, name);
  const file: SideFile<T> = {
    holds,
    ifDamaged,
    path,
    load(place) {
      let value: unknown;
      try {
        const bytes = readIfPresent(path(place));
        if (!bytes) return { state: "absent" };
        value = encoding.decode(bytes.toString());
      } catch {
        return { state: "damaged" };
      }
      if (formatOf(value) > format) return { state: "newer", format: formatOf(value) };
      return v.is(schema(), value) ? { state: "valid", value } : { state: "damaged" };
    },
    read(place) {
      const loaded = file.load(place);
      if (loaded.state === "damaged") reportOnce(file, place);
      return loaded.state === "valid" ? loaded.value : undefined;
    },
    write: (place, value) =>
      replaceFile(path(place), encoding.encode(value), {
        isCache: name.startsWith("cache/"),
        ...declaration.writing,
      }),
    remove: (place) => removeAll(path(place)),
  };
  return file;
}

export const sideFile = <T>(declaration: Declaration<T>): SideFile<T> =>
  fileOf({ ...declaration, schema: once(declaration.schema) });

/** Its files are `<name>/<key>.json`. */
export function sideFolder<T>(declaration: Declaration<T>): SideFolder<T> {
  const schema = once(declaration.schema);
  const file = (key: string): SideFile<T> =>
    fileOf({ ...declaration, schema, name: `${declaration.name}/${key}.json` });
  const files = (place: Place): SideFile<T>[] =>
    namesIn(sidePath(declaration.home, declaration.name)(place))
      .filter((name) => name.endsWith(".json"))
      .map((name) => file(name.slice(0, -".json".length)));

  return { file, files };
}

/** Raise this when the meaning of any field of a checksummed cache changes. */
const CACHE_VERSION = 2;

const checksum = (body: string): string => `${CACHE_VERSION} ${body.length} ${crc32(body)}`;

/** For caches that decide what a snapshot holds, where one wrong digit would pass any schema. */
export const CHECKSUMMED: Encoding = {
  decode(text): unknown {
    const [sum, body = ""] = text.split("\n");
    if (sum !== checksum(body)) throw new Error("wrong checksum");
    return JSON.parse(body);
  },
  encode(value) {
    const body = JSON.stringify(value);
    return `${checksum(body)}\n${body}`;
  },
};

/** Deletes the files of a folder that were last written more than this long ago. */
export function forgetOlder<T>(place: Place, folder: SideFolder<T>, ageMs: number): void {
  for (const file of folder.files(place))
    if (Date.now() - (statIfPresent(file.path(place))?.mtimeMs ?? Infinity) > ageMs) file.remove(place);
}
