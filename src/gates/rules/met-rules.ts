// Rules that a conversation has met hold until it ends, unless a commit changes them. So an agent does not get past
// them by checking out a commit from before they were written.
import * as v from "valibot";
import { attempt } from "../../errors.js";
import type { Commit } from "../../git/objects.js";
import { isAncestor } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { sideFolder, type ContentOf } from "../../git/side-file.js";
import { objectIdSchema } from "../../text/schemas.js";
import { conversationName, type ConversationKey } from "../../turns/conversation.js";
import { callRulesOf, callRulesSchema } from "./cached-rules.js";
import type { CallRule } from "./call-rules.js";

/** One for each conversation that has met any rules. */
export const metRulesFiles = sideFolder({
  name: "met-rules",
  home: "common",
  holds: "the team's rules that a conversation has met",
  ifDamaged: { report: "only the rules of HEAD apply to it" },
  /** `head` is what was checked out, and `time` when that was, in milliseconds. */
  schema: () => v.array(v.object({ rules: callRulesSchema(), head: objectIdSchema(), time: v.number() })),
});

type Met = ContentOf<ReturnType<typeof metRulesFiles.file>>[number];

/** The latest commit up to `tip` that added, changed or removed the rules. */
async function lastChange(repo: Repo, tip: string): Promise<Commit | undefined> {
  const names = [":(icase).checkpoint.yaml", ":(icase).checkpoint.yml"];
  const options = { env: { GIT_LITERAL_PATHSPECS: undefined } };
  const [oid] = await repo.git.lines(["rev-list -1 --ignore-missing", tip, "--", ...names], options);
  return oid === undefined ? undefined : repo.objects.commit(oid);
}

/** Whether `change` builds on the rules that were met, or was made since, as by an amend. */
async function isReplaced(repo: Repo, { head, time }: Met, change: Commit | undefined): Promise<boolean> {
  const earlier = change && (await lastChange(repo, head));
  if (!change || !earlier) return false;
  return change.time * 1000 > time || isAncestor(repo, earlier.oid, change.oid);
}

/** Those of HEAD, and those that still hold from earlier in the conversation. Throws if HEAD's cannot be read. */
export async function rulesForConversation(repo: Repo, key: ConversationKey): Promise<CallRule[]> {
  const rules = await callRulesOf(repo);
  const file = metRulesFiles.file(conversationName(key));
  const known = file.read(repo) ?? [];
  const isCurrent = (met: Met): boolean => JSON.stringify(met.rules) === JSON.stringify(rules);
  const change = known.every(isCurrent) ? undefined : await lastChange(repo, "HEAD");
  const kept: Met[] = [];
  for (const met of known) if (isCurrent(met) || !(await isReplaced(repo, met, change))) kept.push(met);
  const isNew = rules.length > 0 && !kept.some(isCurrent);
  if (isNew) kept.push({ rules, head: (await repo.objects.idOf("HEAD"))!, time: Date.now() });
  if (isNew || kept.length < known.length) attempt(() => file.write(repo, kept));
  return kept.flatMap((met) => met.rules);
}

export const forgetMetRules = (repo: Repo, key: ConversationKey): void =>
  metRulesFiles.file(conversationName(key)).remove(repo);
