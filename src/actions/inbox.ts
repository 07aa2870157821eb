import { inheritedNames } from "../gates/inherited.js";
import { emailOf } from "../gates/rules/rules.js";
import { runNameOf, statusesOf, type GateStatus } from "../gates/status.js";
import { allRuns, gatesOf } from "../gates/storage/runs.js";
import { userIdentity } from "../git/identity.js";
import { remotesOf } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { parseHandoff } from "../handoff/record.js";
import { handoffRef } from "../sessions/session.js";
import { allSessions } from "../sessions/catalog.js";
import { peopleOfSessions } from "../sessions/people.js";
import type { Session } from "../sessions/session.js";
import { pullInto, type Refused } from "../sync/pull.js";
import { repositoryAction } from "./action.js";
import { text } from "./fields.js";
import { describeSession } from "./notes/list.js";

export interface WaitingHandoff {
  session: string;
  branch: string;
  /** Null while the notes wait for a review under `trust.authors`. */
  goal: string | null;
  /** Who recorded its latest version, and when. */
  author: string;
  time: string;
  /** You handed it off, and its holder has recorded a new version for you. */
  passedBack: boolean;
}

export interface InboxResult {
  /** Null in a repository without a remote. */
  remote: string | null;
  handoffs: WaitingHandoff[];
  gates: GateStatus[];
  refused: Refused[];
}

async function waitingHandoffs(repo: Repo, open: readonly Session[]): Promise<WaitingHandoff[]> {
  const peopleOf = await peopleOfSessions(repo);
  const isMe = (person: string | null): boolean => emailOf(person ?? "") === emailOf(userIdentity(repo));
  const waiting: WaitingHandoff[] = [];
  for (const session of open) {
    const commit = await repo.objects.commit(handoffRef(session.id));
    const handoff = commit && parseHandoff(commit);
    if (!handoff) continue;
    const { goal, author, holder } = await describeSession(repo, session, undefined, peopleOf);
    const passedBack = holder !== null && isMe(author) && !isMe(holder) && !isMe(commit.author);
    if (holder !== null && !passedBack) continue;
    const time = new Date(commit.time * 1000).toISOString();
    waiting.push({
      session: session.id,
      branch: handoff.branch,
      goal,
      author: commit.author,
      time,
      passedBack,
    });
  }
  return waiting.sort((a, b) => b.time.localeCompare(a.time));
}

/** The pending gates, but for those that only concern closed sessions. */
async function pendingGates(repo: Repo, open: readonly Session[]): Promise<GateStatus[]> {
  const closed = new Set((await allSessions(repo, "closed too")).map(runNameOf));
  for (const session of open) closed.delete(runNameOf(session));
  const inherited = new Set((await Promise.all(open.map((session) => inheritedNames(repo, session)))).flat());
  return (await statusesOf(repo, gatesOf(await allRuns(repo)))).filter(
    ({ run, name, phase }) => phase === "Pending" && (!closed.has(run) || inherited.has(`${run}/${name}`)),
  );
}

/** Pulls, and lists what waits for someone. */
export const inbox = repositoryAction(
  { remote: text("Fetch from this remote", { value: "remote" }) },
  async (repo, input): Promise<InboxResult> => {
    const hasRemote = input.remote !== undefined || (await remotesOf(repo)).length > 0;
    const pulled = hasRemote ? await pullInto(repo, input) : undefined;
    const open = await allSessions(repo);
    return {
      remote: pulled?.remote ?? null,
      handoffs: await waitingHandoffs(repo, open),
      gates: await pendingGates(repo, open),
      refused: pulled?.refused ?? [],
    };
  },
);
