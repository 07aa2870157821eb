import { commit, type CommitInput } from "../../actions/review/commit.js";
import { explainSkipped } from "../../snapshots/files/skip-reasons.js";
import { count, firstLine, indented, inertLine, some } from "../../text/words.js";
import type { GitRunner } from "../../turns/commit/git-commit.js";
import type { Options } from "../../turns/conversation.js";
import { mayAsk, QUIETLY } from "../asking/ask-uncertain.js";
import { command } from "../command.js";
import { runInForeground } from "../foreground.js";
import type { Terminal } from "../terminal.js";

/** Git has the terminal, for the editor and for a passphrase. What its hooks print goes to stderr. */
const inForeground =
  ({ cwd, env }: Options, terminal: Terminal): GitRunner =>
  async (args, variables) => {
    const options = { cwd, env: { ...env, ...variables }, stdout: 2 } as const;
    const outcome = await runInForeground(["git", ...args], options, terminal, "install git");
    return outcome === 0 ? undefined : "git commit failed, or its message was left empty";
  };

/** A line that the user has corrected since would go into history as the agent wrote it. */
async function acceptsEarlierLines(input: CommitInput): Promise<boolean> {
  const { editedSince } = await commit({ ...input, ...QUIETLY });
  if (editedSince.length === 0) return true;
  const { confirm } = await import("@clack/prompts");
  const message = `The turn's own lines in ${inertLine(some(editedSince))} have been edited since. Commit them as the turn wrote them, without those edits?`;
  return (await confirm({ message, initialValue: false })) === true;
}

export default command({
  summary: "Commit the changes of some turns, and leave all other work as it is",
  description:
    "It is a real `git commit`, with your hooks, signing and editor. Other changes stay in the files and the staging area, even in the same file. Hunks that were taken back are left out, and so is a change whose author is uncertain, unless you name its file or add `--uncertain`. The message is drafted from the prompt and the reply.",
  examples: ["--dry-run", "--agent codex --each", 'kqztmxlo -m "Add a rate limit"'],
  json: "commits[{commit, tree, turns[], message, changes[]}], skipped[{path, reason}], editedSince[], branch, safety",
  fields: commit.fields,
  async run(input, { terminal }) {
    if (mayAsk(terminal, input) && !(await acceptsEarlierLines(input))) return 1;
    const result = await commit({ ...input, runGit: inForeground(input, terminal) });
    const { commits, skipped, editedSince } = result;
    const text = [
      ...commits.flatMap(({ commit: id, turns, message, changes }) => [
        `${id ? `Committed ${terminal.paint("yellow", id.slice(0, 8))}` : "Would commit"} (${count(turns.length, "turn")})${id ? `: ${inertLine(firstLine(message))}` : `, with this message:\n${indented(message)}`}`,
        ...changes.flatMap(({ path, status, renamedFrom, renamedTo }) =>
          renamedTo === undefined
            ? inertLine(
                renamedFrom === undefined
                  ? `  ${status.padEnd(8)}  ${path}`
                  : `  renamed   ${renamedFrom} → ${path}`,
              )
            : [],
        ),
      ]),
      ...explainSkipped(skipped).map((line) => `Left out: ${inertLine(line)}`),
      ...(editedSince.length > 0
        ? [
            `Edited since: ${inertLine(some(editedSince))} (the commit has what the turn wrote, and the later edits stay uncommitted)`,
          ]
        : []),
    ];
    return {
      json: result,
      hint: skipped.some(({ reason }) => reason === "uncertain")
        ? "--uncertain takes the uncertain files too"
        : undefined,
      text: commits.length > 0 ? text : ["Finished the earlier commit: the staging area has it now"],
    };
  },
});
