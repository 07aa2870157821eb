import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { isClaimed } from "../backup/ownership.js";
import { lostAt } from "../backup/record.js";
import { attempt, CheckpointError } from "../errors.js";
import { forgetMetRules } from "../gates/rules/met-rules.js";
import type { Repo } from "../git/repo.js";
import {
  isCompactionUncertain,
  type HookAnswer,
  type Host,
  type Opening,
  type Payload,
} from "../hosts/host.js";
import { findHost, senderOf } from "../hosts/index.js";
import { realPath } from "../os/files.js";
import type { Environment } from "../os/platform.js";
import { callerOf } from "../sessions/current.js";
import { keepHooksAlive } from "../setup/health/hook-watch.js";
import { inheritSession } from "../setup/worktree-notes.js";
import type { Label } from "../snapshots/format/snapshot.js";
import { whyNoBackup } from "../snapshots/ignored/backup-folder.js";
import { withRecorder } from "../snapshots/recorder.js";
import { takeSnapshot } from "../snapshots/take-snapshot.js";
import { isObject } from "../text/schemas.js";
import type { Options } from "../turns/conversation.js";
import { effectsOfCall } from "./call-effects.js";
import { checkCall } from "./check-call.js";
import { claimCompaction, noteCompaction } from "./compactions.js";
import { guarded, HOOK_PATIENCE_MS, unknownEvent } from "./guard.js";
import { lossNotice } from "./loss-notice.js";
import { recordEvent } from "./record-event.js";
import { coveringRoot, hasCallHooks, isDoubled } from "./scope.js";
import { enclosingRoots } from "./worktrees.js";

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

/**
 * Chooses among the folders in a payload. Each project of a workspace runs its own hooks, so the hook's
 * `own` folder comes first.
 */
function workingFolder(
  named: readonly string[],
  own: string | undefined,
  env: Environment,
): string | undefined {
  // An agent whose folder is gone is not at work wherever the hook happens to run.
  if (
    named.length > 0 &&
    !named.some((folder) => existsSync(`${folder}/.`)) &&
    lostAt(env, realPath(named[0]!))
  )
    return named[0];
  const folders = named.filter((folder) => existsSync(`${folder}/.`));
  const here = own !== undefined && existsSync(own) && realpathSync.native(own);
  return folders.find((folder) => realpathSync.native(folder) === here) ?? folders[0] ?? own;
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
): Promise<object> {
  const parsed = parsePayload(input);
  const env = options.env ?? process.env;
  const called = findHost(name);
  const host = called && senderOf(parsed.payload, env, called);
  const kind = called && Object.hasOwn(called.events, event) ? called.events[event] : undefined;
  const facts = host?.read(parsed.payload, event);
  const hook = `${name} ${event}`;
  const isCall = kind === "before-call" || kind === "after-call";
  const cwd = workingFolder(facts?.folders ?? [], options.cwd, env) ?? ".";

  // It is kept outside the job, so that a failure or a timeout there cannot let a held call through.
  let denial: string | undefined;
  let hasNewBackup = false;

  const job = async (
    repo: Repo,
    report: (problem: CheckpointError | undefined) => void,
  ): Promise<HookAnswer> => {
    if (!called || !host || !kind || !facts) throw unknownEvent(name, event);
    if (isDoubled(repo, { called, sender: host, event, isGlobal })) return {};
    if (kind === "before-call") {
      const onMatch = (unfinished: string): void => void (denial = unfinished);
      denial = await checkCall(repo, {
        host,
        facts,
        payload: parsed.payload,
        cwd: realpathSync.native(cwd),
        onMatch,
      });
      // No event follows a denied call, so it is not recorded as open.
      if (denial) return {};
    }
    hasNewBackup = kind !== "start" && !whyNoBackup(repo) && !isClaimed(repo);
    if (kind === "start") await inheritSession(repo);
    const { conversation } = facts;
    report(parsed.problem);
    if (kind === "end") forgetMetRules(repo, { agent: host.name, conversation });
    if (kind === "compact" && called.resendsNotesAt && !isCompactionUncertain(host, facts))
      noteCompaction(repo, host, conversation);
    const needsNotes =
      kind === "start" || (kind === host.resendsNotesAt && claimCompaction(repo, host, conversation));
    const answer: Record<keyof HookAnswer, string[]> = { context: [], message: [] };
    const effects = isCall ? await effectsOfCall(facts.call, realpathSync.native(cwd), env) : undefined;
    // A command that only reads is listed once it has run.
    const isIdle =
      facts.call?.effect === "read" || (kind === "before-call" && facts.call?.effect === "shell" && !effects);
    if (isCall && !facts.call) {
      report(parsed.problem ?? badPayload("without a tool's name"));
      await saveUnlabelled(repo, host, kind);
    } else if (kind !== "start" && !isIdle) {
      const carries = (part: keyof HookAnswer): boolean =>
        host.carries(event, part) && !(needsNotes && part === "context");
      const { problem, ...notices } = await recordEvent(repo, {
        hook,
        host,
        kind,
        facts,
        cwd: realpathSync.native(cwd),
        effects,
        hasCallHooks: kind === "prompt" && hasCallHooks(repo, called, isGlobal),
        carries,
      });
      report(problem);
      Object.assign(answer, notices);
    }
    if (needsNotes) {
      const opening = kind === "start" ? facts.opening : "compact";
      const notes = await contextFor(repo, host, conversation, opening);
      answer.context = notes ? [notes] : [];
    }
    const reader = (["message", "context"] as const).find((part) => host.carries(event, part));
    const news = await keepHooksAlive(repo, !reader ? "nothing" : kind === "start" ? "all" : "news");
    if (reader) answer[reader].push(...news);
    return {
      context: answer.context.join("\n\n") || undefined,
      message: answer.message.join("\n") || undefined,
    };
  };
  // An agent that has gone into a submodule, or out of the repository, is still at work on its project.
  const project = host?.projectVariable && env[host.projectVariable];
  const elsewhere = (): string[] =>
    [
      ...(isCall ? enclosingRoots(resolve(cwd)).slice(1) : []),
      project || [],
      isCall && existsSync(cwd) ? (options.cwd ?? []) : [],
    ].flat();
  const outer = coveringRoot(cwd, project || options.cwd, env);
  let outcome = await guarded(hook, { cwd: outer ?? cwd, env }, job);
  for (const folder of outcome.isOff ? [...(outer ? [cwd] : []), ...elsewhere()] : [])
    if (outcome.isOff) outcome = await guarded(hook, { cwd: folder, env }, job);
  if (denial) return host!.deny(event, denial);
  const loss =
    host && (outcome.isOff || hasNewBackup)
      ? await lossNotice(env, [...(facts?.folders ?? []), project || []].flat(), {
          conversation: facts?.conversation,
          isPrompt: kind === "prompt",
          isSaved: !outcome.isOff,
          carries: (part) => host.carries(event, part),
        })
      : undefined;
  const joined = (part: keyof HookAnswer): string | undefined =>
    [loss?.[part], outcome.value?.[part]].filter(Boolean).join("\n") || undefined;
  return host?.reply(event, { context: joined("context"), message: joined("message") }) ?? {};
}
