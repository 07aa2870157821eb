// Finds what authors outside `trust.authors` added to a session or handoff, and holds it behind a gate.
import { GateHold } from "../../errors.js";
import { TOOL_IDENTITY, userIdentity } from "../../git/identity.js";
import { listRefs } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { versionsHeld } from "../../handoff/versions-held.js";
import { readHandoff } from "../../handoff/work.js";
import { readBookmark } from "../../sessions/checkout.js";
import { handoffRef, sessionRef, type Session } from "../../sessions/session.js";
import { renderPatch } from "../../snapshots/files/render.js";
import { shellWord, some } from "../../text/words.js";
import { digestOf, type Submission } from "../content/pins.js";
import { ensureGate } from "../request.js";
import { emailOf, isTrusted } from "../rules/rules.js";
import { DEFAULT, describeGate, exitOf, nextStep, runNameOf, statusOf } from "../status.js";
import { Exit } from "../storage/ledger.js";
import { gatesOf, readRun, type Found } from "../storage/runs.js";

/** The commits of a ref that were fetched, and that this worktree has not had yet, with their authors. */
async function fetchedCommits(
  repo: Repo,
  ref: string,
  had: (string | undefined)[],
): Promise<[oid: string, author: string][]> {
  const fetched = [...(await listRefs(repo, "refs/checkpoint/remotes/"))].filter(([name]) =>
    name.endsWith(ref.slice("refs/checkpoint".length)),
  );
  if (fetched.length === 0) return [];
  const range = (tips: string[]): Promise<string[]> =>
    repo.git.lines([
      "rev-list --ignore-missing",
      ...tips,
      ...had.flatMap((oid) => (oid ? `^${oid}` : [])),
      "--",
    ]);
  const remote = new Set(await range(fetched.map(([, oid]) => oid)));
  const commits = await Promise.all(
    (await range([ref])).filter((oid) => remote.has(oid)).map((oid) => repo.objects.commit(oid)),
  );
  return commits.flatMap((commit) =>
    commit!.author === TOOL_IDENTITY && commit!.parents.length > 1
      ? []
      : [[commit!.oid, commit!.author] as [string, string]],
  );
}

async function submissionsOf(repo: Repo, session: Session): Promise<Submission[]> {
  const files = await repo.objects.files(await repo.objects.treeOf(sessionRef(session.id)));
  const notes = await Promise.all(
    [...files].map(async ([label, { oid }]) => ({ label, content: await repo.objects.content(oid) })),
  );
  const handoff = await readHandoff(repo, handoffRef(session.id));
  const work =
    handoff &&
    (await renderPatch(
      repo,
      await repo.objects.diff(await repo.objects.treeOf(handoff.head), handoff.commit.tree),
    ));
  return work?.length ? [...notes, { label: "uncommitted work", content: work }] : notes;
}

export async function holdUntrusted(
  repo: Repo,
  session: Session,
  authors: readonly string[],
  purpose: "read" | "use" | "take",
): Promise<void> {
  const handoff = await readHandoff(repo, handoffRef(session.id));
  const foreign = (commits: [string, string][]): [string, string][] =>
    commits.filter(([, author]) => !isTrusted(authors, author));
  const notes = foreign(
    await fetchedCommits(repo, sessionRef(session.id), [readBookmark(repo, session).matched]),
  );
  const work = handoff
    ? foreign(
        await fetchedCommits(repo, handoffRef(session.id), [
          handoff.head,
          versionsHeld(repo)[handoffRef(session.id)],
        ]),
      )
    : [];
  if (notes.length === 0 && (purpose !== "take" || work.length === 0)) return;

  const tips = await Promise.all(
    [sessionRef(session.id), handoffRef(session.id)].map(
      async (ref) => (await repo.objects.commit(ref))?.tree,
    ),
  );
  // The sender can push gates too, so an approval counts only from someone who is trusted, or from this user.
  const counts = ({ gate }: Found): boolean =>
    gate.phase !== "Approved" ||
    isTrusted(authors, gate.decision?.by ?? "") ||
    emailOf(gate.decision?.by ?? "") === emailOf(userIdentity(repo));
  const run = await readRun(repo, runNameOf(session));
  const content = digestOf(tips);
  const known = gatesOf([run]).filter(
    ({ gate }) => gate.trigger === "trust" && gate.subject?.startsWith(content),
  );
  const subject = `${content}+${known.reduce((rounds, { gate }) => rounds + gate.round, 0)}`;

  const who = some([...new Set([...notes, ...work].map(([, author]) => emailOf(author) || author))]);
  const why = `${session.id} has work by ${who}, whom trust.authors does not list`;
  const trigger = {
    run: run.run,
    stage: DEFAULT,
    name: "unreviewed-source",
    reason: "UnreviewedSource",
    trigger: "trust",
    subject,
    allowSecrets: "all",
  } as const;
  const found =
    known.find((each) => each.gate.phase !== "Withdrawn" && counts(each)) ??
    (purpose === "read"
      ? undefined
      : await ensureGate(repo, { ...trigger, submissions: await submissionsOf(repo, session) }));
  if (!found)
    throw new GateHold(
      Exit.pending,
      why,
      `ask for its review with \`git checkpoint ${handoff ? "take" : "use"} ${shellWord(session.id)}\``,
    );
  const status = await statusOf(repo, found, false);
  if (exitOf(status) !== Exit.passed)
    throw new GateHold(exitOf(status), `${why}. ${describeGate(status)}`, nextStep(status));
}
