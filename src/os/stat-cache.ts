// Remembers what was worked out from files, for as long as `stat` says that they are the same.
import { statSync, type Stats } from "node:fs";
import * as v from "valibot";
import { attempt } from "../errors.js";
import { isText, longList } from "../text/schemas.js";
import { isSettled, signatureOf, type BriefStats } from "./files.js";

/**
 * Changes whenever one of the files does. Missing while one is so new that a second change, within the same tick of
 * the file system's clock, would not show. `now` is by that clock.
 */
export function signatureOfAll(files: readonly (BriefStats | undefined)[], now: number): string | undefined {
  return files.every((stats) => !stats || isSettled(stats, now)) ? files.map(signatureOf).join() : undefined;
}

/** The signature is null for a value that cannot be relied on. */
export type CacheEntry<T> = [path: string, signature: string | null, value: T];

export const cacheEntries = <T>(isValue: (value: unknown) => value is T): v.GenericSchema<CacheEntry<T>[]> =>
  longList((item): item is CacheEntry<T> => Array.isArray(item) && isText(item[0]) && isValue(item[2]));

export class StatCache<T> {
  private readonly earlier = new Map<string, CacheEntry<T>>();
  /** Those that were asked for or set. */
  readonly used = new Map<string, CacheEntry<T>>();

  /** `now` is by the file system's clock, from before any of the files is read. `entriesBefore` override `older`. */
  constructor(
    entriesBefore: readonly CacheEntry<T>[],
    private readonly now: number,
    protected readonly older: ReadonlyMap<string, CacheEntry<T>> = new Map(),
  ) {
    for (const entry of entriesBefore) this.earlier.set(entry[0], entry);
  }

  private before(path: string): CacheEntry<T> | undefined {
    return this.earlier.get(path) ?? this.older.get(path);
  }

  /** `basis` is all else that the value depends on. */
  get(path: string, stats: BriefStats, basis = ""): T | undefined {
    const entry = this.used.get(path) ?? this.before(path);
    if (entry?.[1] !== signatureOf(stats) + basis) return undefined;
    this.used.set(path, entry);
    return entry[2];
  }

  /** For a file that is known in another way to be as it was. */
  trust(path: string): T | undefined {
    const entry = this.before(path);
    if (!entry?.[1]) return undefined;
    this.used.set(path, entry);
    return entry[2];
  }

  /** The value from last time, whether or not the file has changed since. */
  outdated(path: string): T | undefined {
    return this.before(path)?.[2];
  }

  set(path: string, stats: BriefStats, value: T, basis = ""): void {
    this.used.set(path, [path, isSettled(stats, this.now) ? signatureOf(stats) + basis : null, value]);
  }

  /** From now on, its value is only `outdated`. */
  distrust(path: string): void {
    for (const entries of [this.used, this.earlier])
      if (entries.has(path)) entries.set(path, [path, null, entries.get(path)![2]]);
  }

  /** Those that had an entry last time. */
  paths(): string[] {
    return [...this.older.keys(), ...this.earlier.keys()];
  }

  /** Those that were asked for or set. With `all`, the others too. */
  entries(all = false): CacheEntry<T>[] {
    return [...(all ? new Map([...this.earlier, ...this.used]) : this.used).values()];
  }
}

/** Files that something was worked out from, as they were then. Links are followed. */
export type Sources = [file: string, signature: string][];

export const sourcesSchema = (): v.GenericSchema<Sources> => v.array(v.tuple([v.string(), v.string()]));

const statOf = (file: string): Stats | undefined => attempt(() => statSync(file, { throwIfNoEntry: false }));

/** With `now`, a file that is too new to be relied on counts as changed. */
export const asSources = (files: readonly string[], now = Infinity): Sources =>
  files.map((file) => [file, signatureOfAll([statOf(file)], now) ?? ""]);

export const areUnchanged = (sources: Sources): boolean =>
  sources.every(([file, signature]) => signatureOf(statOf(file)) === signature);
