// Sends and fetches git-ai's notes of who wrote which lines. They name agents and models, and hold no prompt.
import { userIdentity } from "../git/identity.js";
import { Mode, type Commit, type Entry } from "../git/objects.js";
import { defaultBranches, listRefs, moveRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { ObjectWriter } from "../git/writer.js";
import { groupBy } from "../text/maps.js";
import { Authorship } from "../turns/authorship/authorship.js";
import { formatNote, NOTES_REF, type NotedLines } from "../turns/authorship/note-format.js";
import { FETCHED_NOTES, findNote } from "../turns/authorship/notes.js";
import { OUTSIDE } from "../turns/authorship/record.js";
import { Fetcher } from "./fetch.js";
import type { PushResult } from "./push.js";
import { BRANCH_REFS, branchOnRemote } from "./remote-refs.js";
import { send } from "./send.js";
import { listRemote } from "./transport.js";

const ATTEMPTS = 4;

/** Fetches the remote's notes to where git-ai keeps its copy of them. Resolves to that ref if it moved. */
export async function fetchNotes(repo: Repo, fetcher: Fetcher, remote: string): Promise<string[]> {
  return keepFetchedNotes(repo, remote, (await fetcher.fetch([NOTES_REF])).get(NOTES_REF));
}

async function keepFetchedNotes(repo: Repo, remote: string, to: string | undefined): Promise<string[]> {
  const ref = FETCHED_NOTES + remote.replace(/[^\w-]/g, "_");
  const from = (await listRefs(repo, ref)).get(ref);
  if (to === undefined || to === from) return [];
  await moveRefs(new ObjectWriter(repo), [{ ref, from, to }]);
  return [ref];
}

/** The remote's commits that this clone has, from the time of its first snapshot or record on. Oldest first. */
async function commitsOnRemote(authorship: Authorship, fetcher: Fetcher, remote: string): Promise<Commit[]> {
  const { repo, record } = authorship;
  const branches = [...fetcher.offered].filter(([ref]) => ref.startsWith(BRANCH_REFS));
  // A squash that was made on the server is on the default branch.
  const usual = (await defaultBranches(repo)).map(branchOnRemote);
  const lacking: string[] = [];
  for (const [ref, oid] of branches)
    if (!(await repo.objects.commit(oid)) && (usual.includes(ref) || (await repo.objects.commit(ref))))
      lacking.push(ref);
  await fetcher.fetch(lacking);
  const tips = await repo.objects.commits(branches.map(([, oid]) => oid));
  const recorded = await Promise.all((await record.ids("commits")).map((id) => record.commit(id)));
  const since = recorded.reduce(
    (time, commit) => Math.min(time, commit!.time),
    await authorship.firstSnapshotTime(),
  );
  if (tips.length === 0 || since === Infinity) return [];
  repo.progress(`Listing the commits on ${remote}`);
  const args = ["rev-list --reverse --no-merges --stdin", `--max-age=${Math.max(0, since)}`];
  return repo.objects.commits(await repo.git.lines(args, { input: tips.map(({ oid }) => oid) }));
}

async function noteFor(authorship: Authorship, commit: Commit): Promise<string | undefined> {
  const { repo, record } = authorship;
  const isOwn = Boolean(await record.commit(commit.oid)) || (await authorship.unrecorded()).has(commit.oid);
  const written: NotedLines[] = [];
  for (const { path } of await repo.objects.diff(
    await repo.objects.treeOf(commit.parents[0] ?? null),
    commit.tree,
  )) {
    if (!isOwn && !(await authorship.mayBeRewrite(commit, path))) continue;
    const { authors } = await authorship.ofFile(commit, path);
    for (const [turn, lines] of groupBy(
      [...authors.keys()].sort((a, b) => a - b),
      (line) => authors.get(line)!,
    )) {
      const {
        agent,
        conversation = null,
        model = null,
      } = (turn === OUTSIDE ? undefined : await authorship.turnOf(turn)) ?? {};
      // What `run` wraps may be any program.
      if (agent && agent !== "run") written.push({ agent, conversation, model, turn, path, lines });
    }
  }
  return formatNote(commit.oid, written);
}

export interface AuthorsResult extends PushResult {
  /** Those that got a note. */
  commits: string[];
}

/** Adds notes on top of the remote's, for the commits that have none. The local `refs/notes/ai` is git-ai's, and is never sent. */
export async function pushAuthors(repo: Repo, remote: string, dryRun: boolean): Promise<AuthorsResult> {
  const authorship = await Authorship.open(repo);
  for (let tries = 1; ; tries++) {
    const fetcher = await Fetcher.connect(repo, remote);
    await fetchNotes(repo, fetcher, remote);
    const parent = fetcher.offered.get(NOTES_REF);
    const base = await repo.objects.treeOf(parent ?? null);
    const writer = new ObjectWriter(repo);
    const [notes, commits] = [new Map<string, Entry>(), [] as string[]];
    for (const commit of await commitsOnRemote(authorship, fetcher, remote)) {
      const { path, entry } = await findNote(repo, base, commit.oid);
      const note = entry ? undefined : await noteFor(authorship, commit);
      if (note === undefined) continue;
      notes.set(path.includes("/") ? path : `${path.slice(0, 2)}/${path.slice(2)}`, {
        mode: Mode.file,
        oid: writer.add("blob", Buffer.from(note)),
      });
      commits.push(commit.oid);
    }
    const result = { remote, refs: commits.length > 0 ? [NOTES_REF] : [], dryRun, withPlainGit: [], commits };
    if (dryRun || commits.length === 0) return result;
    const tip = writer.addCommit({
      tree: await writer.editTree(base, notes),
      parents: parent ? [parent] : [],
      author: userIdentity(repo),
      message: "Say which agent wrote which lines\n",
    });
    await writer.flush();
    try {
      await send(repo, remote, new Map([[NOTES_REF, tip]]));
    } catch (error) {
      if (tries < ATTEMPTS && (await listRemote(repo, remote)).get(NOTES_REF) !== parent) continue;
      throw error;
    }
    await keepFetchedNotes(repo, remote, tip);
    return result;
  }
}
