import { describePlace } from "../../backup/new-place.js";
import { describeLossToPerson, lostAt } from "../../backup/record.js";
import { backupState, describeBackup, type BackupState } from "../../backup/state.js";
import { gateLines, waitingGates, type GateStatus } from "../../gates/status.js";
import { requireTrust } from "../../gates/trust/trust.js";
import { isRepository } from "../../git/places.js";
import { stateWhenSaved } from "../../handoff/saved-state.js";
import { pathsOf } from "../../os/paths.js";
import { allSessions } from "../../sessions/catalog.js";
import { readNotes } from "../../sessions/checkout.js";
import { currentSession } from "../../sessions/current.js";
import { projectChanges } from "../../sessions/reading/project-changes.js";
import {
  asData,
  conflictLines,
  NO_SUMMARY,
  renderSummary,
  summarize,
  type Summary,
} from "../../sessions/reading/summary.js";
import { hookFailureFile, type HookFailure } from "../../setup/health/hook-state.js";
import {
  hookStatus,
  hookStatusLines,
  outdatedHooks,
  type HookStatus,
} from "../../setup/health/hook-status.js";
import { stateOf, stateOfCommit } from "../../snapshots/files/state.js";
import { describeChange, type FileChange } from "../../snapshots/files/summary.js";
import { publicSnapshot, type Snapshot } from "../../snapshots/format/snapshot.js";
import { settledRef } from "../../snapshots/timeline/timeline.js";
import { describeAge } from "../../text/time.js";
import { count, inert, inertLine, some } from "../../text/words.js";
import { previewAction } from "../action.js";
import { SESSION } from "../fields.js";

export interface StatusResult extends Summary {
  session: string | null;
  folder: string | null;
  savedAt: string | null;
  /** Without a current session: the open ones. */
  sessions: string[];
  /** This worktree's timeline and its latest snapshot. A linked worktree has neither until it is first saved. */
  ref: string | null;
  snapshot: Snapshot | null;
  /** The project files that changed since the notes were saved, or without notes since the latest snapshot. */
  changes: FileChange[];
  /** The gates of this session's run that keep work from going on. */
  gates: GateStatus[];
  hookFailure: HookFailure | null;
  backup: BackupState;
  /** The agents whose hooks `init` would upgrade. */
  outdatedHooks: string[];
  hooks: HookStatus;
  /** All of it, as the command prints it. */
  text: string;
}

/** Where the work stands. Writes nothing. */
export const status = previewAction({ session: SESSION }, async (preview, input): Promise<StatusResult> => {
  const { repo } = preview;
  const session = await currentSession(repo, input);
  if (session) await requireTrust(repo, session, "read");
  const [working, notes] = await Promise.all([preview.capture(), session && readNotes(repo, session)]);
  const summary = notes ? summarize(notes.book) : NO_SUMMARY;
  const problem = notes?.book.open("index")?.front.problem();
  if (problem) repo.warn(problem);

  const timeline = await preview.timeline();
  const [ref, tip] = [settledRef(timeline), timeline.tip];
  const facts = notes?.record?.facts;
  const saved = session && (await stateWhenSaved(preview, session, facts));
  const since = saved ?? (tip ? await stateOf(repo, tip) : await stateOfCommit(repo, working.head));
  const changes = (await projectChanges(repo, since, working, session)).map(describeChange);

  const others = session ? [] : (await allSessions(repo)).map(({ id }) => id).reverse();
  const waiting = await waitingGates(repo, session);
  const outdated = outdatedHooks(repo);
  const backup = backupState(repo, await (await preview.previous())?.ignoredSet());

  const lost = lostAt(repo.env, repo.root);
  if (lost && input.conversation === undefined) repo.warn(describeLossToPerson(lost));
  const unsaved = working.details.skipped
    .map(({ path }) => path)
    .filter((path) => !working.details.nested.some((entry) => entry.path === path));
  const uncovered = [...unsaved, ...backup.uncovered];
  const hooks = await hookStatus(repo);
  const hookFailure = hookFailureFile.read(repo) ?? null;
  const lines = [
    session
      ? `Session: ${session.id} (${notes?.fromRef ? "read from its ref; the folder is missing" : session.folder})`
      : others.length > 0 && `No session is selected; there are ${some(others, 10)}`,
    summary.stage && `Stage: ${summary.stage}${summary.path ? ` (${summary.path})` : ""}`,
    facts?.savedAt && `Notes saved: ${describeAge(facts.savedAt)}`,
    `Timeline: ${ref && isRepository(repo) ? `${ref}, ` : ""}${tip ? `latest snapshot ${tip.id}, ${describeAge(tip.time)}` : "no snapshots yet"}`,
    `Changed since ${saved ? "the notes" : tip ? "that snapshot" : "HEAD"}: ${changes.length === 0 ? "nothing" : `${count(changes.length, "file")}: ${some(pathsOf(changes))}`}`,
    isRepository(repo)
      ? `Backup: ${describeBackup(repo, backup, unsaved, hooks.scopes.length > 0)}`
      : `Place: ${describePlace(repo)}${uncovered.length > 0 ? `; not covered: ${some(uncovered)}` : ""}`,
    hookFailure &&
      `Hook failure: ${hookFailure.hook}, ${describeAge(hookFailure.time)}: ${hookFailure.message}; ${hookFailure.hint}`,
    outdated.length > 0 &&
      `Hooks: those for ${outdated.join(", ")} are out of date, and may not save each call; \`git checkpoint init\` upgrades them`,
    ...hookStatusLines(hooks),
    ...conflictLines(summary),
    ...gateLines(waiting),
  ];
  const heading = lines.flatMap((line) => (line ? inertLine(line) : [])).join("\n");
  return {
    session: session?.id ?? null,
    folder: session?.folder ?? null,
    ...asData(summary),
    savedAt: facts?.savedAt ?? null,
    sessions: others,
    ref,
    snapshot: tip ? publicSnapshot(tip) : null,
    changes,
    gates: waiting.gates,
    hookFailure,
    backup,
    outdatedHooks: outdated,
    hooks,
    text: `${heading}\n\n${inert(renderSummary(summary))}`.trimEnd(),
  };
});
