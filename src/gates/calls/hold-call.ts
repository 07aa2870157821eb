// Applies the team's rules to a call that an agent is about to make, and words the denial.
import { resolve } from "node:path";
import { explain } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import type { Host, Payload, ToolCall } from "../../hosts/host.js";
import { folderOf, inputOf } from "../../hosts/proposal.js";
import { gitCommandOf, simpleCommands, type SimpleCommand } from "../../text/shell.js";
import { inertLine } from "../../text/words.js";
import type { CallRule, SideEffect } from "../rules/call-rules.js";
import { commandMatcher, sideEffectsOf } from "../rules/command-patterns.js";
import { isRulesFile } from "../rules/committed-rules.js";
import { policyMatcher } from "../rules/path-patterns.js";
import type { Policy } from "../rules/rules.js";

export interface ProposedCall {
  host: Host;
  conversation: string | undefined;
  call: ToolCall;
  payload: Payload;
  /** Where the agent is. */
  cwd: string;
  /** The files of an edit that are in this worktree. */
  paths: string[];
  /** Whether those are all of them. */
  isContained: boolean;
  /** Whether git would call our hook before a commit or a push in that worktree. */
  isHookLive(repo: Repo, on: Policy["on"]): Promise<boolean>;
}

const denial = (lines: readonly string[]): string =>
  ["git checkpoint: this call was not made, because of the team's rules.", ...lines]
    .map(inertLine)
    .join("\n");

const partsOf = ({ effect, command = "" }: ToolCall): SimpleCommand[] =>
  effect === "shell" ? simpleCommands(command) : [];

/** Rules that cannot be applied hold every call but those needed to look at them, mend them and commit that. */
export function denialIfUnchecked(
  error: unknown,
  { call, paths, isContained }: ProposedCall,
): string | undefined {
  const { code, message, hint } = explain(error);
  const helpsToMend = ({ words, writes }: SimpleCommand): boolean =>
    writes.every(isRulesFile) &&
    /^(|cd|ls|cat|echo|git (add|commit|diff|status|show|log|checkpoint))$/.test(
      words[0] === "git" ? `git ${gitCommandOf(words)!.name}` : (words[0] ?? ""),
    );
  const mends =
    call.effect === "edit" ? isContained && paths.every(isRulesFile) : partsOf(call).every(helpsToMend);
  return code === "bad-rules" && mends ? undefined : denial([`They cannot be checked: ${message}; ${hint}`]);
}

/** The gates' code is loaded only once a rule has matched. */
async function denialByGate(
  repo: Repo,
  rules: readonly CallRule[],
  proposed: ProposedCall,
  input: Payload,
  folder: string,
): Promise<string | undefined> {
  const [{ askForCall }, { describeCommand, describeEdit }, { describeGate, nextStep }] = await Promise.all([
    import("./call-gate.js"),
    import("./describe-call.js"),
    import("../status.js"),
  ]);
  const { call, conversation = "unknown" } = proposed;
  const described =
    call.effect === "edit"
      ? await describeEdit(repo, proposed, input)
      : describeCommand(
          repo,
          call.command ?? "",
          folder,
          rules.flatMap(({ patterns }) => patterns),
        );
  const reason = [...new Set(rules.map((rule) => rule.reason))].join("+");
  const gates = await askForCall(repo, { ...described, reason, conversation });
  const pending = gates.at(-1);
  if (!pending) return undefined;
  const next = `Next, ${nextStep(pending)}, in a terminal of their own. After approval, exactly this call goes through once.`;
  return denial([...gates.map(describeGate), next]);
}

/** Why the call may not be made, if it may not. The strictest rule that matches wins. */
export async function denialOf(
  repo: Repo,
  rules: readonly CallRule[],
  proposed: ProposedCall,
): Promise<string | undefined> {
  const { call, paths, host, conversation = "unknown" } = proposed;
  const { command = "" } = call;
  const input = inputOf(proposed.payload);
  const folder = resolve(proposed.cwd, folderOf(input) ?? ".");
  const parts = partsOf(call);
  const effects: SideEffect[] = call.effect === "edit" ? ["writeFile"] : sideEffectsOf(parts);
  const matchesCommand = commandMatcher(command, parts);
  const matching = rules.filter(({ on, patterns }) => {
    if (on === "edit") return paths.some(policyMatcher({ paths: patterns }));
    if (on === "command") return patterns.some(matchesCommand);
    return (on === "deny" || on === "requireApproval") && effects.some((effect) => patterns.includes(effect));
  });
  const denying = matching.find(({ on }) => on === "deny");
  if (denying) {
    const effect = effects.find((own) => denying.patterns.includes(own));
    return denial([`Policy ${denying.reason} denies ${effect}. No approval gets past it.`]);
  }
  // This comes first, so that an approval of the call is not used up by a call that is then denied.
  if (rules.some(({ on }) => on === "commit" || on === "push")) {
    const { holdOnUnhookedGit } = await import("./unhooked-git.js");
    const runsHook = (there: Repo, on: Policy["on"]): Promise<boolean> | boolean =>
      host.skipsGitHooks !== true && proposed.isHookLive(there, on);
    const held = await holdOnUnhookedGit(repo, { command, parts, folder, conversation, runsHook }, rules);
    const { describeGate, nextStep } = await import("../status.js");
    if (held)
      return denial([
        ...held.problems,
        ...held.gates.flatMap((gate) => [describeGate(gate), `Next, ${nextStep(gate)}.`]),
      ]);
  }
  return matching.length === 0 ? undefined : denialByGate(repo, matching, proposed, input, folder);
}
