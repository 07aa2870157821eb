// Works out what would leave, scans it, and sends it in one step.
import { CheckpointError, messageOf } from "../errors.js";
import { inheritedRuns } from "../gates/inherited.js";
import { runNameOf } from "../gates/status.js";
import { GATE_REFS, gateRef } from "../gates/storage/ledger.js";
import { sameEntry } from "../git/objects.js";
import { isAncestor, listRefs, readHead } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import type { Handoff } from "../handoff/record.js";
import { versionsHeld } from "../handoff/versions-held.js";
import { readHandoff, uncommittedWork } from "../handoff/work.js";
import { secretsIn } from "../secrets/scan.js";
import { checkOut } from "../sessions/checkout.js";
import { sameFolder } from "../sessions/folder.js";
import { isUsualFolder } from "../sessions/merge/homes.js";
import { handoffRef, sessionRef, type Session } from "../sessions/session.js";
import type { Recorder } from "../snapshots/recorder.js";
import { shellWord } from "../text/words.js";
import { isLeftBehind } from "./branches.js";
import { handoffAt, inspectWork } from "./kinds/handoff-kind.js";
import { secretsError, type Leak, type Outgoing } from "./leaks.js";
import { sendLfs } from "./lfs.js";
import { plainGitCommands, type PlainGit } from "./plain-git.js";
import { BRANCH_REFS, deletedRef, fetchedRef } from "./remote-refs.js";
import { findSecrets, findSecretsInMessages } from "./secrets.js";
import { planSend, send } from "./send.js";

export interface PushOptions {
  remote?: string | undefined;
  /** Default: the current one. */
  sessions?: readonly string[] | undefined;
  /** Sends only gates, of every run. */
  gates?: boolean | undefined;
  /** The ids of findings that may be sent. */
  allow?: readonly string[] | undefined;
  dryRun?: boolean | undefined;
}

export interface PushResult {
  remote: string;
  /** The refs that were sent, or would be. Those that the remote has already are left out. */
  refs: string[];
  dryRun: boolean;
  /** For each open handoff that was sent, how to get it without this tool. */
  withPlainGit: PlainGit[];
}

/**
 * The commit to push for a handoff's branch. Anybody may have written the handoff and named `main` in it, so later
 * commits go along only from a branch that is checked out or under `handoff/`. Without a branch here, the handoff
 * still holds its commit.
 */
async function branchValue(repo: Repo, { branch, head }: Handoff): Promise<string | undefined> {
  const tip = await repo.objects.idOf(BRANCH_REFS + branch);
  if (!tip || branch.startsWith("handoff/") || (await readHead(repo)).branch === branch) return tip;
  return (await isAncestor(repo, head, tip)) ? head : undefined;
}

async function refsOf(repo: Repo, session: Session): Promise<Outgoing[]> {
  const [notesRef, workRef] = [sessionRef(session.id), handoffRef(session.id)];
  const [notes, work] = await Promise.all([repo.objects.commit(notesRef), repo.objects.commit(workRef)]);
  const refs: Outgoing[] = notes ? [{ session, holds: "notes", ref: notesRef, oid: notes.oid }] : [];
  if (!isUsualFolder(session.folder))
    repo.warn(
      `other clones will refuse ${session.folder}: it is not under .agent-sessions or .ai_state/sprints`,
    );
  if (!work) return refs;
  const handoff = await handoffAt(repo, work.oid);
  await inspectWork(repo, handoff).catch((error) =>
    repo.warn(`other clones will refuse ${workRef}: ${messageOf(error)}`),
  );
  const tip = await branchValue(repo, handoff);
  if (tip) refs.push({ session, holds: "branch", ref: BRANCH_REFS + handoff.branch, oid: tip });
  return [...refs, { session, holds: "work", ref: workRef, oid: work.oid }];
}

/** The edits by hand that a real push would commit first, for a dry run to take into account. */
async function unsavedEdits(
  repo: Repo,
  sessions: readonly Session[],
): Promise<{ refs: string[]; leaks: Leak[] }> {
  const [refs, leaks]: [string[], Leak[]] = [[], []];
  for (const session of sessions) {
    const { contents, merged, recorded } = await checkOut(repo, session);
    if (!sameFolder(merged, recorded)) refs.push(sessionRef(session.id));
    for (const [path, entry] of merged) {
      if (entry.oid === recorded.get(path)?.oid) continue;
      const findings = await secretsIn(path, await contents.read(entry), entry.oid);
      leaks.push(...findings.map((finding): Leak => ({ ...finding, session, holds: "notes" })));
    }
  }
  return { refs, leaks };
}

/** Warns if the files have changed since the handoff was recorded, because `push` does not send those changes. */
export async function warnOfNewerWork(recorder: Recorder, session: Session): Promise<void> {
  const { repo } = recorder;
  const ref = handoffRef(session.id);
  const [handoff, { branch, commit }] = await Promise.all([readHandoff(repo, ref), readHead(repo)]);
  if (!commit || handoff?.branch !== branch || versionsHeld(repo)[ref] !== handoff.commit.oid) return;
  const work = await uncommittedWork(repo, await recorder.capture(), commit, session);
  const held = await Promise.all(work.map(({ path }) => repo.objects.fileAt(handoff.commit.tree, path)));
  if (work.every(({ after }, at) => sameEntry(after, held[at]))) return;
  const update = `git checkpoint handoff --update --session ${shellWord(session.id)}`;
  repo.warn(
    `the uncommitted work has changed since the handoff; to send it, run \`${update}\` and push again`,
  );
}

async function leaksIn(repo: Repo, outgoing: readonly Outgoing[], known: readonly string[]): Promise<Leak[]> {
  const leaks: Leak[] = [];
  const scanned = [...known];
  for (const { session, holds, oid } of outgoing) {
    const findings = [
      ...(await findSecrets(repo, [oid], scanned)),
      ...(await findSecretsInMessages(repo, [oid], scanned)),
    ];
    leaks.push(...findings.map((finding) => ({ ...finding, session, holds })));
    scanned.push(oid);
  }
  return leaks;
}

/** A session that someone has deleted on the remote goes back there only if it is named. */
async function refuseDeleted(
  repo: Repo,
  remote: string,
  sessions: readonly Session[],
  present: ReadonlyMap<string, string>,
): Promise<void> {
  for (const { id } of sessions.filter(({ id }) => !present.has(sessionRef(id)))) {
    const record = fetchedRef(remote, sessionRef(id));
    if ((await listRefs(repo, record, deletedRef(record))).size > 0)
      throw new CheckpointError(
        "session-deleted",
        `nothing was sent, because ${id} has been deleted on ${remote}`,
        `to put it back there, run \`git checkpoint push --session ${shellWord(id)}\``,
      );
  }
}

export async function pushSessions(
  repo: Repo,
  remote: string,
  sessions: readonly Session[],
  options: PushOptions,
): Promise<PushResult> {
  const { dryRun = false, allow = [] } = options;
  const unsaved = await unsavedEdits(repo, dryRun ? sessions : []);
  const all = (await Promise.all(sessions.map((session) => refsOf(repo, session)))).flat();
  const inherited = await Promise.all(sessions.map((session) => inheritedRuns(repo, session)));
  const runNames = [...sessions.map(runNameOf), ...inherited.flat()];
  const runs = await listRefs(repo, ...(options.gates ? [GATE_REFS] : runNames.map(gateRef)));
  all.push(...[...runs].map(([ref, oid]): Outgoing => ({ holds: "gates", ref, oid })));
  if (all.length === 0 && unsaved.refs.length === 0 && !options.gates) {
    const hint = 'save some with `git checkpoint save --did "..."`';
    throw new CheckpointError("no-notes", `${sessions[0]!.id} has no notes to send`, hint);
  }
  const plan = await planSend(repo, remote, new Map(all.map(({ ref, oid }) => [ref, oid])));
  const { updates, known } = plan;
  if (!options.sessions?.length) await refuseDeleted(repo, remote, sessions, plan.present);
  for (const each of all)
    if (each.holds === "branch" && updates.has(each.ref) && (await isLeftBehind(repo, remote, each, plan)))
      updates.delete(each.ref);
  const outgoing = all.filter(({ ref, oid }) => updates.get(ref) === oid);
  const leaks = [...unsaved.leaks, ...(await leaksIn(repo, outgoing, known))].filter(
    ({ id }) => !allow.includes(id),
  );
  if (leaks.length > 0) throw secretsError(leaks);
  if (!dryRun && updates.size > 0) {
    await sendLfs(
      repo,
      remote,
      outgoing.flatMap(({ holds, oid }) => (holds === "work" || holds === "branch" ? oid : [])),
      known,
    );
    await send(repo, remote, updates);
  }
  const shared = all.filter(
    ({ holds, session }) => holds === "work" && outgoing.some((sent) => sent.session === session),
  );
  const withPlainGit = await Promise.all(
    shared.map(({ session }) => plainGitCommands(repo, remote, session!)),
  );
  return {
    remote,
    refs: [...new Set([...unsaved.refs, ...updates.keys()])],
    dryRun,
    withPlainGit: withPlainGit.flat(),
  };
}
