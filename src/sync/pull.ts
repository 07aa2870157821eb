// Fetches, checks what came, and only then moves local refs and updates folders.
import { basename, resolve } from "node:path";
import { CheckpointError, explain, messageOf } from "../errors.js";
import { inheritedRuns } from "../gates/inherited.js";
import { unescapeRefName } from "../git/ref-names.js";
import { isAncestor, listRefs, moveRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { pruneLock } from "../git/side-paths.js";
import { HANDOFF_REFS } from "../sessions/session.js";
import { withLock } from "../os/lock.js";
import { allIds, findSession, idsMatching, isPath } from "../sessions/catalog.js";
import { withNotesLock } from "../sessions/saving/transaction.js";
import type { Recorder } from "../snapshots/recorder.js";
import { recordAuthors } from "../turns/authorship/recording.js";
import { fetchNotes } from "./authors.js";
import { Fetcher } from "./fetch.js";
import { GATE_KIND } from "./kinds/gate-kind.js";
import { HANDOFF_KIND, handoffAt } from "./kinds/handoff-kind.js";
import type { FetchedRef, RefKind } from "./kinds/kind.js";
import { fetchLfs } from "./lfs.js";
import { BRANCH_REFS } from "./remote-refs.js";
import { chooseRemote } from "./remotes.js";
import { SESSION_KIND } from "./kinds/session-kind.js";
import { withRemoteLock } from "./transport.js";

/** A handoff is checked against its session, so sessions come first. */
const KINDS: RefKind[] = [SESSION_KIND, HANDOFF_KIND, GATE_KIND];

export interface PullOptions {
  conversation?: string | undefined;
  remote?: string | undefined;
  /** Pull only this session: its id, with or without the date, or the start of either. */
  only?: string | undefined;
  gatesOnly?: boolean | undefined;
}

export interface Pulled {
  remote: string;
  /** The local refs that moved. */
  refs: string[];
  /** Their files that now hold two versions. */
  conflicts: string[];
}

export interface Refused {
  ref: string;
  code: string;
  message: string;
  hint: string;
}

export interface PullResult extends Pulled {
  refused: Refused[];
}

type Fetched = [kind: RefKind, arrival: Omit<FetchedRef, "ours">];

async function fetchAll(
  fetcher: Fetcher,
  remote: string,
  kinds: readonly RefKind[],
  pick: (ids: string[]) => readonly string[],
): Promise<Fetched[]> {
  const offered = kinds.flatMap((kind) =>
    [...fetcher.offered.keys()]
      .filter((ref) => ref.startsWith(kind.namespace))
      .map((ref) => ({ kind, ref, id: unescapeRefName(ref.slice(kind.namespace.length)) })),
  );
  const picked = new Set(pick(offered.map(({ id }) => id)));
  const wanted = offered.filter(({ id }) => picked.has(id));
  const values = await fetcher.fetch(wanted.map(({ ref }) => ref));
  return wanted.map(({ kind, ref, id }) => [kind, { remote, ref, id, theirs: values.get(ref)! }]);
}

/** Fast-forwards or merges a local ref, and returns its new value if it moved. */
async function advance(
  recorder: Recorder,
  kind: RefKind,
  arrival: FetchedRef,
  conversation: string | undefined,
): Promise<string | undefined> {
  const { repo, writer } = recorder;
  const { ref, theirs, ours } = arrival;
  if (ours === theirs) return undefined;
  if (ours && (await repo.objects.commit(theirs)) && (await isAncestor(repo, theirs, ours))) return undefined;
  await kind.check(repo, arrival);
  await kind.prepare?.(recorder, arrival, conversation);
  const from = await repo.objects.idOf(ref);
  const to =
    !from || (await isAncestor(repo, from, theirs)) ? theirs : await kind.merge(writer, from, theirs);
  await moveRefs(writer, [{ ref, from, to }]);
  return to;
}

async function applyFetched(
  recorder: Recorder,
  fetched: readonly Fetched[],
  result: PullResult,
  conversation: string | undefined,
): Promise<void> {
  const { repo } = recorder;
  const local = await listRefs(repo, ...KINDS.map(({ namespace }) => namespace));
  for (const [kind, found] of fetched) {
    const { ref, id, remote } = found;
    const arrival = { ...found, ours: local.get(ref) };
    repo.progress(`Merging ${id}`);
    let failure = `${ref} from ${remote} was refused`;
    try {
      const moved = await advance(recorder, kind, arrival, conversation);
      failure = `${ref} is up to date, but its files were not written`;
      if (moved) result.refs.push(ref);
      if (moved) result.conflicts.push(...(await kind.conflicts(repo, moved)));
      await kind.settle?.(recorder, arrival, conversation);
    } catch (error) {
      const { code, message, hint } = explain(error);
      if (code === "disk-full") throw error;
      result.refused.push({ ref, code, message: `${failure}: ${message}`, hint });
    }
  }
}

/** Fetches the branch and the LFS content of each handoff that was not refused. */
async function fetchWork(
  repo: Repo,
  fetcher: Fetcher,
  fetched: readonly Fetched[],
  result: PullResult,
  isNeededNow: boolean,
): Promise<void> {
  const accepted = fetched
    .map(([, arrival]) => arrival)
    .filter(({ ref }) => ref.startsWith(HANDOFF_REFS) && !result.refused.some((other) => other.ref === ref));
  const handoffs = await Promise.all(accepted.map(({ theirs }) => handoffAt(repo, theirs)));
  await fetcher.fetch(handoffs.map(({ branch }) => BRANCH_REFS + branch));
  for (const { remote, ref, theirs } of accepted) {
    if (isNeededNow) await fetchLfs(repo, remote, theirs);
    else if (result.refs.includes(ref))
      await fetchLfs(repo, remote, theirs).catch((error) => repo.warn(messageOf(error)));
  }
}

export async function pullInto(repo: Repo, options: PullOptions): Promise<PullResult> {
  const remote = await chooseRemote(repo, options.remote, "pull");
  return withRemoteLock(repo, async () => {
    const result: PullResult = { remote, refs: [], conflicts: [], refused: [] };
    const fetcher = await Fetcher.connect(repo, remote);
    const { only, conversation } = options;
    const bringIn = async (kinds: RefKind[], pick: (ids: string[]) => string[]): Promise<Fetched[]> => {
      const found = await fetchAll(fetcher, remote, kinds, pick);
      if (found.length > 0)
        await withNotesLock(repo, (recorder) => applyFetched(recorder, found, result, conversation));
      return found;
    };
    const here = only === undefined ? [] : await allIds(repo);
    const fetched = await bringIn(options.gatesOnly ? [GATE_KIND] : KINDS, (ids) =>
      only === undefined ? ids : idsMatching([...ids, ...here], only),
    );
    if (only !== undefined) {
      const runs = await Promise.all(fetched.map(([, arrival]) => inheritedRuns(repo, arrival)));
      await bringIn([GATE_KIND], () => runs.flat());
    }
    await fetchWork(repo, fetcher, fetched, result, options.only !== undefined);
    const notes = only === undefined && !options.gatesOnly ? await fetchNotes(repo, fetcher, remote) : [];
    result.refs.push(...notes);
    // A rebase here would leave these commits without their notes.
    if (notes.length > 0) await withLock(pruneLock(repo), {}, () => recordAuthors(repo));
    return result;
  });
}

/** Pulls as part of another action, which must hold no lock. If a ref is refused, it throws once the others are in. */
export async function pullWith(repo: Repo, options: PullOptions): Promise<Pulled> {
  const { refused, ...pulled } = await pullInto(repo, options);
  const [first] = refused;
  if (first) throw new CheckpointError(first.code, first.message, first.hint);
  return pulled;
}

/**
 * Pulls a session before `take`, and resolves to the remote that was asked. One that is here already can be taken
 * without a remote.
 */
export async function fetchFirst(
  repo: Repo,
  name: string,
  options: PullOptions,
): Promise<string | undefined> {
  try {
    return (
      await pullWith(repo, { ...options, only: isPath(name) ? basename(resolve(repo.cwd, name)) : name })
    ).remote;
  } catch (error) {
    if (!(error instanceof CheckpointError) || options.remote !== undefined) throw error;
    if (error.code === "no-remote") return undefined;
    if (idsMatching(await allIds(repo), name).length === 0 && !(await findSession(repo, name))) throw error;
    repo.warn(`taking what is here, because the remote's version could not be had: ${error.message}`);
    return undefined;
  }
}
