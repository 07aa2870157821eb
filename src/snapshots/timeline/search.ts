// Finds the snapshots that match a search.
import { sameEntry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { ObjectWriter } from "../../git/writer.js";
import { isWithinAny, pathsOf } from "../../os/paths.js";
import { shorten } from "../../text/words.js";
import { blobOf } from "../files/bytes.js";
import { isAmong } from "../files/databases.js";
import { changesOf } from "../files/diff.js";
import { findRenames } from "../files/render.js";
import { readDetails } from "../files/state.js";
import { isKnownChange, isListed } from "../files/summary.js";
import type { FileState } from "../files/view.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import { parentOfSnapshot, walkBack, type Timeline } from "./timeline.js";

export interface SnapshotFilter {
  session?: string | undefined;
  /** Its words are found, in any order, in the message, the name, a prompt, a reply or a command, in any letter case; or a whole id. */
  text?: string | undefined;
  /** A search adds the earlier name of each file that it finds renamed. */
  paths?: string[] | undefined;

  agent?: string | undefined;
  /** In milliseconds. Both ends are included. */
  since?: number | undefined;
  until?: number | undefined;
  /** A text whose number of occurrences in a file has changed. */
  pickaxe?: string | undefined;
}

/** The trees and the id of the details rule out most snapshots, without a diff. */
async function touches(repo: Repo, record: SnapshotRecord, paths: string[]): Promise<boolean> {
  const before = await repo.objects.treeOf(record.parent ?? record.head);
  let [mayTouch, isNew] = [record.details !== (await parentOfSnapshot(repo, record))?.details, false];
  for (const path of paths) {
    const [was, is] = [
      await repo.objects.entryAt(before, path),
      await repo.objects.entryAt(record.tree, path),
    ];
    [mayTouch, isNew] = [mayTouch || !sameEntry(was, is), isNew || (!was && is !== undefined)];
  }
  const renames = isNew
    ? await findRenames(new ObjectWriter(repo), await repo.objects.diff(before, record.tree))
    : [];
  paths.push(
    ...[...renames].flatMap(([from, to]) => (isAmong(to, paths) && !isAmong(from, paths) ? from : [])),
  );
  return mayTouch && (await changesOf(repo, record, (path) => isAmong(path, paths))).some(isListed);
}

export const wordsOf = (text: string): string[] => text.toLowerCase().split(/\s+/).filter(Boolean);

/** The line of a snapshot's text that has the most of the words, cut to where they are. Nothing unless it has them all. */
export async function matchingText(
  repo: Repo,
  record: SnapshotRecord,
  text: string,
): Promise<string | undefined> {
  const hasWords = ["prompt", "message", "turn"].includes(record.kind);
  const { prompt, reply } = await readDetails(repo, hasWords ? record.details : undefined);
  const commands = [record.call, ...(record.earlierCalls ?? [])].map((call) => call?.command);
  const whole = [prompt, reply, ...commands, record.name, record.message].filter(Boolean).join("\n");
  const words = wordsOf(text);
  const found = (part: string): string[] => words.filter((word) => part.toLowerCase().includes(word));
  if (found(whole).length < words.length) return undefined;
  const line = whole
    .split("\n")
    .reduce((best, next) => (found(next).length > found(best).length ? next : best))
    .trim();
  const start = Math.min(...found(line).map((word) => line.toLowerCase().indexOf(word)));
  return shorten(start > 60 && start < Infinity ? `…${line.slice(start - 30)}` : line, 120);
}

export async function matches(
  repo: Repo,
  record: SnapshotRecord,
  { session, text, paths = [], agent, until }: SnapshotFilter,
): Promise<boolean> {
  if (paths.length > 0 && !(await touches(repo, record, paths))) return false;
  if (session !== undefined && record.session !== session) return false;
  if (agent !== undefined && record.agent?.toLowerCase() !== agent.toLowerCase()) return false;
  if (until !== undefined && Date.parse(record.time) > until) return false;
  return text === undefined || text === record.id || (await matchingText(repo, record, text)) !== undefined;
}

/** A snapshot, its timeline's ref, and after a pickaxe search the files in which that found something. */
type Match = [record: SnapshotRecord, ref: string, picked?: string[]];

async function* matching(
  repo: Repo,
  timelines: readonly Timeline[],
  filter: SnapshotFilter,
): AsyncGenerator<Match, undefined> {
  const walks = timelines.map(({ ref, tip }) => ({
    ref,
    rest: walkBack(repo, tip),
    next: undefined as SnapshotRecord | undefined,
  }));
  for (const walk of walks) walk.next = (await walk.rest.next()).value;
  for (;;) {
    const newest = walks.reduce<(typeof walks)[number] | undefined>(
      (best, walk) => (walk.next && (!best || walk.next.time > best.next!.time) ? walk : best),
      undefined,
    );
    if (!newest?.next) return;
    // A snapshot's time is rounded down to a second.
    if (filter.since !== undefined && Date.parse(newest.next.time) + 1000 <= filter.since) return;
    if (await matches(repo, newest.next, filter)) yield [newest.next, newest.ref];
    newest.next = (await newest.rest.next()).value;
  }
}

/** The matching snapshots of several timelines, newest first. It reads little further than its caller does. */
export async function* searchTimelines(
  repo: Repo,
  timelines: readonly Timeline[],
  filter: SnapshotFilter,
): AsyncGenerator<Match, undefined> {
  const candidates = matching(repo, timelines, filter);
  if (filter.pickaxe === undefined) return yield* candidates;
  const isWanted = (path: string): boolean => !filter.paths?.length || isWithinAny(path, filter.paths);
  // Each batch costs a git process, so they grow.
  for (let size = 32; ; size *= 2) {
    const batch: Match[] = [];
    for (let next; batch.length < size && (next = (await candidates.next()).value);) batch.push(next);
    if (batch.length === 0) return;
    const records = batch.map(([record]) => record);
    const found = await pickaxe(repo, records, filter.pickaxe);
    for (const [record, ref] of batch) {
      const inNested = await pickaxeInNested(repo, record, filter.pickaxe);
      const picked = [...(found.get(record.commit) ?? []), ...inNested].filter(isWanted);
      if (picked.length > 0) yield [record, ref, picked];
    }
  }
}

/** For each snapshot's commit, the files in which it changed how often `text` occurs. A rename changes nothing. */
export async function pickaxe(
  repo: Repo,
  records: readonly SnapshotRecord[],
  text: string,
): Promise<Map<string, string[]>> {
  // A first snapshot has no parent, and is compared with its HEAD.
  const pairs = records.map(({ commit, parent, head }) => `${commit} ${parent ?? head ?? ""}`.trim());
  const fields = await repo.git.fields(
    ["diff-tree --stdin --root -r -z --raw --find-renames --no-textconv", `-S${text}`],
    { input: pairs },
  );
  const found = new Map<string, string[]>();
  let paths: string[] = [];
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at]!;
    if (!field.startsWith(":")) found.set(field, (paths = []));
    else for (let names = / R\d*$/.test(field) ? 2 : 1; names > 0; names--) paths.push(fields[++at]!);
  }
  return found;
}

/** The same for files in submodules and nested repositories, which are not in the snapshot's tree. */
async function pickaxeInNested(repo: Repo, record: SnapshotRecord, text: string): Promise<string[]> {
  const folders = pathsOf((await readDetails(repo, record.details)).nested);
  if (folders.length === 0) return [];
  const countIn = async (path: string, file: FileState): Promise<number> =>
    file.is === "saved" && !file.isIgnored ? (await blobOf(path, file)).toString().split(text).length - 1 : 0;
  const found: string[] = [];
  for (const change of await changesOf(repo, record, (path) => isWithinAny(path, folders))) {
    const { path, before, after } = change;
    const isComparable = isKnownChange(change) && !folders.includes(path);
    if (isComparable && (await countIn(path, before)) !== (await countIn(path, after))) found.push(path);
  }
  return found;
}
