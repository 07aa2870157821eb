// Finds the team's rules that may apply to an agent's call. Every hook before a call runs this, so it loads no
// parser: most calls are ruled out by a search for plain text.
import type { ToolCall } from "../../hosts/host.js";

/** The git commands that each kind of policy covers. */
export const GIT_COMMANDS = {
  commit: ["commit", "merge", "cherry-pick", "revert", "rebase", "am"],
  push: ["push"],
};

/** Those of Huoban's side effects that show in a call. */
export const SIDE_EFFECTS = ["writeFile", "executeCommand", "publishRemote", "modifyGitHistory"] as const;
export type SideEffect = (typeof SIDE_EFFECTS)[number];

export interface CallRule {
  /**
   * What `patterns` are: paths for `edit`, `commit` and `push`, commands for `command`, and side effects for the
   * `deny` and `requireApproval` of a Huoban Policy.
   */
  on: "edit" | "command" | "commit" | "push" | "deny" | "requireApproval";
  patterns: string[];
  /** For a Huoban Policy, its name. */
  reason: string;
}

/** Whether each run of letters and digits in a pattern occurs in the text, as it must for a match. */
const hasWordsOf = (pattern: string, text: string): boolean =>
  (
    pattern
      .toLowerCase()
      .replace(/\[.*\]/, " ")
      .match(/\w+/g) ?? []
  ).every((word) => text.includes(word));

/** Never leaves out a rule that matches. `paths` are those of an edit, from the top of the worktree. */
export function rulesThatMayMatch(
  rules: readonly CallRule[],
  call: ToolCall,
  paths: readonly string[],
): CallRule[] {
  const isEdit = call.effect === "edit";
  // The shell drops quotes, backslashes and escaped line breaks, also in the middle of a word.
  const text = (
    isEdit ? paths.join("\n") : (call.command ?? "").replace(/\\\r?\n|["'\\]/g, "")
  ).toLowerCase();
  return rules.filter(({ on, patterns }) => {
    if (on === "deny" || on === "requireApproval") return !isEdit || patterns.includes("writeFile");
    if (on === "commit" || on === "push")
      return (
        !isEdit &&
        text.includes("git") &&
        GIT_COMMANDS[on].some((name) => new RegExp(`\\b${name}\\b`).test(text))
      );
    return isEdit === (on === "edit") && patterns.some((pattern) => hasWordsOf(pattern, text));
  });
}
