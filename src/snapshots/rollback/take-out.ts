// Takes changes out of the files, and keeps all that came between and after them.
import { objectId } from "../../git/hash.js";
import { isRegular, Mode, sameEntry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import type { ObjectWriter } from "../../git/writer.js";
import { coveredBy, isWithinAny } from "../../os/paths.js";
import type { WorkingTree } from "../capture/capture.js";
import { Disk } from "../capture/disk.js";
import { noteFolders } from "../capture/note-folders.js";
import { Spellings } from "../capture/spellings.js";
import { changesBetween, unsavedChanges } from "../timeline/search.js";
import type { State } from "../files/state.js";
import { planFiles, type FilePlan } from "./file-plan.js";
import { renamedSince } from "./renamed-since.js";
import { filesToMatch, type TargetFiles } from "./target-files.js";
import { bytesOf, mergeBytes, versionIn } from "./versions.js";

export interface Change {
  before: State;
  after: State;
  /** When `before` was taken, if it is a snapshot. */
  beganAtMs: number | undefined;
}

/** A change, or the part of it that is to be taken out. */
export interface Share extends Change {
  /** Whether the change to this path is to be taken out. If `uncertain`, someone else may have made it. */
  covers(path: string): boolean | "uncertain";
}

/** The project files that differ, if only in bytes that line endings or a filter keep out of the tree. */
export async function changedPaths(repo: Repo, { before, after }: Change): Promise<Set<string>> {
  const paths = (await changesBetween(repo, before, after)).map(({ path }) => path);
  const skipped = new Set([before, after].flatMap(({ details }) => details.skipped.map(({ path }) => path)));
  for (const { path } of [before, after].flatMap(({ details }) => [...details.raw, ...details.aside]))
    if (
      !coveredBy(path, skipped) &&
      !sameEntry(await versionIn(repo, before, path), await versionIn(repo, after, path))
    )
      paths.push(path);
  const notes = noteFolders(repo);
  return new Set(paths.filter((path) => !isWithinAny(path, notes)));
}

/** The shares that changed each path, oldest first. Two with nobody else's change between them count as one. */
export async function changesByPath(repo: Repo, shares: readonly Share[]): Promise<Map<string, Share[]>> {
  const byPath = new Map<string, Share[]>();
  const changed = await Promise.all(shares.map((share) => changedPaths(repo, share)));
  for (const [at, share] of shares.entries()) {
    for (const path of changed[at]!) {
      if (!share.covers(path)) continue;
      const list = byPath.get(path) ?? [];
      const last = list.at(-1);
      const continues =
        last?.covers(path) === share.covers(path) &&
        sameEntry(await versionIn(repo, last.after, path), await versionIn(repo, share.before, path));
      if (continues) list[list.length - 1] = { ...last, after: share.after };
      else list.push(share);
      byPath.set(path, list);
    }
  }
  for (const [path, list] of byPath) {
    const real: Share[] = [];
    for (const share of list)
      if (!sameEntry(await versionIn(repo, share.before, path), await versionIn(repo, share.after, path)))
        real.push(share);
    if (real.length > 0) byPath.set(path, real);
    else byPath.delete(path);
  }
  return byPath;
}

/** What a file becomes: its version from before a change, a merge, or what it is now. */
type Outcome = { asBefore: Change } | { merged: Buffer; mode: number } | "stays" | "conflict" | "uncertain";

async function withoutChanges(
  repo: Repo,
  working: WorkingTree,
  spellings: Spellings,
  path: string,
  shares: readonly Share[],
  pathNow = path,
): Promise<Outcome> {
  const disk = new Disk(repo.root);
  const stats = spellings.stat(pathNow);
  let outcome = "stays" as Exclude<Outcome, "conflict" | "uncertain">;
  let now = await versionIn(repo, working, pathNow);
  const presentBytes = async (): Promise<Buffer> =>
    outcome === "stays"
      ? disk.read(pathNow, stats!)
      : "merged" in outcome
        ? outcome.merged
        : bytesOf(repo, working, outcome.asBefore.before, path, now!);
  for (const share of shares.toReversed()) {
    const [was, became] = [
      await versionIn(repo, share.before, path),
      await versionIn(repo, share.after, path),
    ];
    if (sameEntry(now, was)) continue;
    if (share.covers(path) === "uncertain") return "uncertain";
    if (!sameEntry(now, became)) {
      if (
        !became ||
        !now ||
        (outcome === "stays" && !stats) ||
        [became, now].some(({ mode }) => mode === Mode.submodule)
      )
        return "conflict";
      const [present, base] = [await presentBytes(), await bytesOf(repo, working, share.after, path, became)];
      if (was) {
        const areFiles = [was, became, now].every(({ mode }) => isRegular(mode));
        const sameKinds = areFiles || (was.mode === became.mode && became.mode === now.mode);
        const earlier = await bytesOf(repo, working, share.before, path, was);
        const merged = sameKinds ? await mergeBytes(repo, [present, base, earlier], areFiles) : undefined;
        if (!merged) return "conflict";
        const mode: number = now.mode === became.mode ? was.mode : now.mode;
        [outcome, now] = [
          { merged, mode },
          { mode, oid: objectId(repo.hash, "blob", merged), isExact: true },
        ];
        continue;
      }
      if (!present.equals(base) || now.mode !== became.mode) return "conflict";
    }
    [outcome, now] = [{ asBefore: share }, was];
  }
  // The earlier state has nothing under the new name, so the bytes have to be given.
  return pathNow === path || outcome === "stays"
    ? outcome
    : { merged: await presentBytes(), mode: now!.mode };
}

export interface TakeOut {
  files: FilePlan;
  /** The plan may be used only if both of these are empty. */
  conflicts: string[];
  uncertain: string[];
  /** How many files the shares change in all, whatever has become of them since. */
  changed: number;
}

/** With `forceTo`, a file that is in conflict or uncertain returns to what it was before that change. */
export async function planTakeOut(
  writer: ObjectWriter,
  working: WorkingTree,
  shares: readonly Share[],
  forceTo?: Change,
): Promise<TakeOut> {
  const { repo } = writer;
  const spellings = new Spellings(repo);
  const byPath = await changesByPath(repo, shares);
  const outcomes = new Map<string, Outcome>();
  const groups = new Map<State, { change: Change; paths: Set<string> }>();
  const newPaths = await renamedSince(writer, working, spellings, byPath, shares.at(-1)?.after ?? working);
  for (const [path, list] of byPath) {
    const pathNow = newPaths.get(path);
    let outcome = await withoutChanges(repo, working, spellings, path, list, pathNow);
    if (pathNow !== undefined && outcome !== "conflict" && outcome !== "uncertain") {
      outcomes.set(pathNow, outcome);
      continue;
    }
    if (forceTo && (outcome === "conflict" || outcome === "uncertain")) outcome = { asBefore: forceTo };
    outcomes.set(path, outcome);
    const change = typeof outcome === "object" && "asBefore" in outcome ? outcome.asBefore : list[0]!;
    const group = groups.get(change.before) ?? { change, paths: new Set<string>() };
    groups.set(change.before, group.paths.add(path) && group);
  }

  // Each file goes through a rollback's safeguards, which know what has to be left alone.
  const target: TargetFiles = {
    target: shares[0]?.before ?? working,
    files: new Map(),
    skipped: new Map(),
    blocked: 0,
  };
  for (const { change, paths } of groups.values()) {
    const options = {
      covers: (path: string): boolean => paths.has(path),
      force: false,
      holdsNotes: true,
      takenAtMs: change.beganAtMs,
    };
    const { files, skipped } = await filesToMatch(repo, working, change.before, options);
    files.forEach((wanted, path) => target.files.set(path, wanted));
    skipped.forEach((reason, path) => target.skipped.set(path, reason));
  }
  const problems = { conflict: [] as string[], uncertain: [] as string[] };
  for (const [path, outcome] of outcomes) {
    const stats = spellings.stat(path);
    if (!target.files.has(path) && coveredBy(path, target.skipped)) continue;
    if (stats && !stats.isDirectory() && !(await versionIn(repo, working, path))) {
      // No snapshot follows an ignored file, so what happened to it since is unknown.
      if (target.files.delete(path)) target.skipped.set(path, "ignored");
    } else if (typeof outcome === "string") {
      target.files.delete(path);
      if (outcome !== "stays") problems[outcome].push(path);
    } else if ("merged" in outcome) {
      const { merged, mode } = outcome;
      const keepsMode = stats?.isFile() && mode === (await versionIn(repo, working, path))?.mode;
      target.files.set(path, {
        mode,
        oid: writer.add("blob", merged),
        form: "exact",
        atMost: keepsMode ? stats!.mode & 0o777 : undefined,
      });
      await writer.flushIfLarge();
    }
  }
  for (const { before, after, covers } of shares)
    for (const { path, reason } of unsavedChanges(repo, before, after))
      if (covers(path)) target.skipped.set(path, reason);
  await writer.flush();
  const files = await planFiles(repo, working, target, forceTo !== undefined);
  // Later work stands where a file or its folder has to return.
  const inTheWay = forceTo
    ? []
    : [
        ...files.skipped.filter(({ reason }) => reason === "in-the-way" || reason === "same-name"),
        ...files.removals.filter(({ path }) => !target.files.has(path)),
      ];
  const conflicts = [...new Set([...problems.conflict, ...inTheWay.map(({ path }) => path)])].sort();
  return { files, conflicts, uncertain: problems.uncertain.sort(), changed: byPath.size };
}
