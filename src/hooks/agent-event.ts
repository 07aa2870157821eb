import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { placeToStartIn } from "../backup/new-place.js";
import { isClaimed } from "../backup/ownership.js";
import { attempt, CheckpointError, explain } from "../errors.js";
import { forgetMetRules } from "../gates/rules/met-rules.js";
import { isRepository } from "../git/places.js";
import type { Repo } from "../git/repo.js";
import {
  isCompactionUncertain,
  type EventKind,
  type HookAnswer,
  type HookEvent,
  type Host,
  type Opening,
  type Payload,
} from "../hosts/host.js";
import { findHost, senderOf } from "../hosts/index.js";
import { realPath } from "../os/files.js";
import { callerOf } from "../sessions/current.js";
import { keepHooksAlive } from "../setup/health/hook-watch.js";
import { globalSite, userSite } from "../setup/site.js";
import { inheritSession } from "../setup/worktree-notes.js";
import type { Label } from "../snapshots/format/snapshot.js";
import { whyNoBackup } from "../snapshots/ignored/backup-folder.js";
import { withRecorder } from "../snapshots/recorder.js";
import { takeSnapshot } from "../snapshots/take-snapshot.js";
import { isObject } from "../text/schemas.js";
import { conversationFile, conversationFiles, type Options } from "../turns/conversation.js";
import { effectsOfCall, repositoriesReached } from "./call-effects.js";
import { checkCall } from "./check-call.js";
import { claimCompaction, noteCompaction } from "./compactions.js";
import { causeOf, guarded, HOOK_PATIENCE_MS, unknownEvent, type HookOutcome } from "./guard.js";
import { homesOf } from "./home.js";
import { lossNotice } from "./loss-notice.js";
import { endFailedCalls } from "./failed-calls.js";
import type { PutOff } from "./record-event.js";
import { hasCallHooks, isDoubled } from "./scope.js";
import { spreadEvent } from "./spread-event.js";
import { newsOf, tellOnce, unsavedNews, type News } from "./tell-once.js";

/** Gives the notes and the briefing that a new or compacted conversation starts with. */
export type OpeningContext = (
  repo: Repo,
  host: Host,
  conversation: string | undefined,
  opening: Opening | undefined,
) => Promise<string>;

/**
 * Reads a hook's standard input, which is missing if it was too large. Bad input gives an empty payload
 * and a problem to record.
 */
function parsePayload(text: string | undefined): { payload: Payload; problem?: CheckpointError } {
  const payload = attempt((): unknown => JSON.parse(text!.replace(/^\ufeff+/, "")));
  if (isObject(payload)) return { payload };
  const cause = text === undefined ? "too large" : text.trim() === "" ? "empty" : "not a JSON object";
  return { payload: {}, problem: badPayload(cause) };
}

function badPayload(cause: string): CheckpointError {
  return new CheckpointError(
    "bad-payload",
    `its payload was ${cause}`,
    "the hook went on without it; if it recurs, run `git checkpoint doctor`",
  );
}

/** Around a call that nothing is known of, the files are still saved. */
async function saveUnlabelled(repo: Repo, { name }: Host, kind: "before-call" | "after-call"): Promise<void> {
  const label: Label = { kind: kind === "after-call" ? "call" : kind, agent: name, message: name };
  const request = { caller: await callerOf(repo, {}), label, unlessSame: "files" as const };
  await withRecorder(repo, (recorder) => takeSnapshot(recorder, request), HOOK_PATIENCE_MS);
}

const RECENT_MS = 10 * 60_000;

/** An event from a conversation that never began, while just one other has a subagent at work, is that subagent's. */
function asSubagent(repo: Repo, host: Host, kind: EventKind, facts: HookEvent): HookEvent {
  const isKnown = conversationFile({ agent: host.name, conversation: facts.conversation }).read(repo);
  if (isKnown || facts.isSingleRun || kind === "start" || kind === "prompt") return facts;
  const parents = conversationFiles.files(repo).flatMap((file) => {
    const state = file.read(repo);
    return state?.turn?.hasEnded === false ? (state.parentOfSubagent ?? []) : [];
  });
  return parents.length === 1 && kind !== "end"
    ? { ...facts, conversation: parents[0], turn: undefined, isSubagent: true }
    : facts;
}

/**
 * Handles one event of an agent: takes a snapshot, gives the model the notes, or denies a call by the team's rules.
 * Never fails. Resolves to what the host expects on stdout.
 */
export async function answerAgentEvent(
  contextFor: OpeningContext,
  name: string,
  event: string,
  input: string | undefined,
  options: Options,
  isGlobal = false,
  putOff?: PutOff,
): Promise<object> {
  const parsed = parsePayload(input);
  const env = options.env ?? process.env;
  const called = findHost(name);
  const host = called && senderOf(parsed.payload, env, called);
  const kind = called && Object.hasOwn(called.events, event) ? called.events[event] : undefined;
  let facts = host?.read(parsed.payload, event);
  if (facts?.isIdle) return {};
  const hook = `${name} ${event}`;
  const isUnknown = !called || !kind;
  const isCall = kind === "before-call" || kind === "after-call";
  const project = (host?.projectVariable && env[host.projectVariable]) || undefined;
  const key = { agent: host?.name ?? name, conversation: facts?.conversation };
  const { cwd, candidates, starts } = homesOf(
    { named: facts?.folders ?? [], project, own: options.cwd, env },
    key,
    isCall,
  );
  const news: News[] = [];

  // It is kept outside the job, so that a failure or a timeout there cannot let a held call through.
  let denial: string | undefined;
  let [mayHaveLost, hasSaved] = [false, false];

  const job = async (
    repo: Repo,
    report: (problem: CheckpointError | undefined) => void,
  ): Promise<HookAnswer> => {
    if (!called || !host || !kind || !facts) throw unknownEvent(name, event);
    if (isDoubled(repo, { called, sender: host, event, isGlobal })) return {};
    if (host.hasUnnamedSubagents) facts = asSubagent(repo, host, kind, facts);
    if (kind === "start" && facts.conversation) host.prepareShell?.(parsed.payload, facts.conversation);
    await endFailedCalls(repo, { hook, host, facts, cwd });
    const effects = isCall ? await effectsOfCall(facts.call, realpathSync.native(cwd), env) : undefined;
    if (kind === "before-call") {
      const onMatch = (unfinished: string): void => void (denial = unfinished);
      denial = await checkCall(repo, {
        host,
        facts,
        payload: parsed.payload,
        cwd: realpathSync.native(cwd),
        effects,
        onMatch,
      });
      // No event follows a denied call, so it is not recorded as open.
      if (denial) return {};
    }
    // A folder may be what is left of a repository, but no edit makes it that.
    mayHaveLost = isRepository(repo)
      ? kind !== "start" && !whyNoBackup(repo) && !isClaimed(repo)
      : !isCall || effects !== undefined || !conversationFile(key).read(repo);
    if (kind === "start") await inheritSession(repo);
    const { conversation } = facts;
    report(parsed.problem);
    if (kind === "end") forgetMetRules(repo, { agent: host.name, conversation });
    if (kind === "compact" && called.resendsNotesAt && !isCompactionUncertain(host, facts))
      noteCompaction(repo, host, conversation);
    const needsNotes =
      kind === "start" || (kind === host.resendsNotesAt && claimCompaction(repo, host, conversation));
    const answer: Record<keyof HookAnswer, string[]> = { context: [], message: [] };
    // A command that only reads is listed once it has run.
    const isIdle =
      facts.call?.effect === "read" || (kind === "before-call" && facts.call?.effect === "shell" && !effects);
    if (isCall && !facts.call) {
      report(parsed.problem ?? badPayload("without a tool's name"));
      await saveUnlabelled(repo, host, kind);
    } else if ((kind !== "start" || facts.isSingleRun) && !isIdle) {
      const carries = (part: keyof HookAnswer): boolean =>
        host.carries(event, part) && !(needsNotes && part === "context");
      const { problems, ...notices } = await spreadEvent(repo, {
        hook,
        host,
        kind,
        facts,
        cwd: realpathSync.native(cwd),
        effects,
        hasCallHooks: kind === "prompt" && hasCallHooks(repo, called, isGlobal),
        workspace: isGlobal ? facts.folders.filter((folder) => existsSync(folder)).map(realPath) : [],
        carries,
        putOff,
      });
      report(problems[0]);
      for (const problem of problems)
        news.push(unsavedNews(problem, causeOf(problem), problem.code === "not-covered"));
      hasSaved = kind === "before-call";
      Object.assign(answer, notices);
    }
    news.push(...newsOf(repo, host));
    if (needsNotes) {
      const opening = kind === "start" ? facts.opening : "compact";
      const notes = await contextFor(repo, host, conversation, opening);
      answer.context = notes ? [notes] : [];
    }
    const reader = (["message", "context"] as const).find((part) => host.carries(event, part));
    const repairs = await keepHooksAlive(repo, !reader ? "nothing" : kind === "start" ? "all" : "news");
    if (reader) answer[reader].push(...repairs);
    return {
      context: answer.context.join("\n\n") || undefined,
      message: answer.message.join("\n") || undefined,
    };
  };
  const mayStart = facts && kind !== "end" && !env.GIT_DIR && isGlobal && globalSite(env);
  for (const folder of mayStart ? starts : [])
    await placeToStartIn(realPath(folder), env).catch((error: unknown) =>
      news.push(unsavedNews(explain(error), "no-place")),
    );
  let outcome: HookOutcome<HookAnswer> = { isOff: true };
  for (const folder of candidates)
    if (outcome.isOff) outcome = await guarded(hook, { cwd: folder, env }, job);
  // Where the agent's own folder is not saved, a repository that the call reaches into still is.
  if (outcome.isOff && isCall && isGlobal && facts?.call && existsSync(cwd))
    for (const root of await repositoriesReached(facts.call, realPath(resolve(cwd)), env).catch(() => []))
      if (outcome.isOff) outcome = await guarded(hook, { cwd: root, env }, job);
  if (denial) return host!.deny(event, denial, parsed.payload);
  const loss =
    host && (outcome.isOff || mayHaveLost)
      ? await lossNotice(env, [...(facts?.folders ?? []), project ?? []].flat(), {
          conversation: facts?.conversation,
          isPrompt: kind === "prompt",
          isSaved: !outcome.isOff,
          carries: (part) => host.carries(event, part),
        })
      : undefined;
  const { failure, earlier, place, value } = outcome;
  if (failure && !value && !isUnknown) news.push(unsavedNews(failure, causeOf(failure)));
  // The hook before this call may have failed at an event that could not tell everyone.
  else if (kind === "after-call" && earlier?.cause && Date.now() - Date.parse(earlier.time) < RECENT_MS)
    news.push(unsavedNews(earlier, earlier.cause));
  const places = [place ?? [], news.length > 0 || hasSaved ? (userSite(env) ?? []) : []].flat();
  const told =
    host && (news.length > 0 || hasSaved)
      ? tellOnce(places, news, {
          conversation: key.conversation,
          carries: (part) => host.carries(event, part),
          isAll: hasSaved,
        })
      : undefined;
  const joined = (part: keyof HookAnswer): string | undefined =>
    [loss?.[part], ...(told?.[part] ?? []), value?.[part]].filter(Boolean).join("\n") || undefined;
  return host?.reply(event, { context: joined("context"), message: joined("message") }, parsed.payload) ?? {};
}
