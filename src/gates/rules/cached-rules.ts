// Keeps the rules for an agent's calls in a cache, so that the hook before each call loads no YAML parser.
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import manifest from "../../../package.json" with { type: "json" };
import { attempt } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { CHECKSUMMED, sideFile } from "../../git/side-file.js";
import { isObject, isText, longList } from "../../text/schemas.js";
import type { CallRule } from "./call-rules.js";
import { readRules, RULES_FILE, rulesFilesAt } from "./committed-rules.js";

export const callRulesSchema = (): v.GenericSchema<CallRule[]> =>
  longList(
    (rule): rule is CallRule =>
      isObject(rule) && isText(rule.on) && isText(rule.reason) && Array.isArray(rule.patterns),
  );

export const callRulesCache = sideFile({
  name: "cache/call-rules",
  home: "worktree",
  holds: "a cache of the team's rules for an agent's calls",
  ifDamaged: "rebuild",
  schema: () =>
    v.object({
      key: v.string(),
      rules: callRulesSchema(),
    }),
  encoding: CHECKSUMMED,
});

/** Throws if the project has rules that cannot be read. */
export async function callRulesOf(repo: Repo): Promise<CallRule[]> {
  // A damaged repository is no reason to stop an agent in a project that shows no sign of rules.
  const files = await rulesFilesAt(repo).catch((error: Error) =>
    existsSync(join(repo.root, RULES_FILE)) ? Promise.reject(error) : [],
  );
  if (files.length === 0) return [];
  const key = [manifest.version, ...files.map(({ oid }) => oid)].join();
  const cached = callRulesCache.read(repo);
  if (cached?.key === key) return cached.rules;
  const { calls = [], policy = [] } = await readRules(repo, files);
  const rules = [...calls, ...policy.map(({ on, paths, reason }) => ({ on, patterns: paths, reason }))];
  attempt(() => callRulesCache.write(repo, { key, rules }));
  return rules;
}
