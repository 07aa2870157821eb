import { flag } from "../../actions/fields.js";
import { log } from "../../actions/log.js";
import { firstLine, shorten } from "../../text/words.js";
import { command } from "../command.js";
import { logRows, turnRows } from "../reports/log-rows.js";

/** A person should not wait for a year of snapshots to be read. A script gets them all. */
const ON_A_SCREEN = 500;

export default command({
  summary: "List snapshots, newest first",
  description:
    "The text has one line for each turn, with its calls folded, and one for each undo or other step. The JSON lists every snapshot.",
  examples: [
    "-n 10",
    "--calls",
    "main..",
    "-p -- src/login.ts",
    '--agent claude --since "2 hours ago" --stat',
    "-S parseConfig",
  ],
  json: "snapshots[{id, commit, time, kind, message, name, head, branch, session, changed, ref, turn, agent, conversation, tool, command, elsewhere[], match}]; with --stat or -p each also has changes[], ignored[{path, status}], unsaved[{path, status, reason}] and patch; for a range also turns[], as for summary",
  fields: {
    ...log.fields,
    calls: flag("List every snapshot: each call of a turn, and those of hooks that changed nothing"),
    count: {
      ...log.fields.count,
      description: `List at most this many; on a terminal the default is ${ON_A_SCREEN}`,
    },
  },
  async run(input, { terminal, isJson }) {
    const result = await log({
      ...input,
      foldCalls: !isJson && !input.calls,
      namesMoves: !isJson,
      withChanges: !isJson,
      color: terminal.hasColor,
      count: input.count ?? (terminal.isScreen ? ON_A_SCREEN : undefined),
    });
    if (result.turns)
      return {
        json: result,
        text: turnRows(result.turns, terminal),
        hint: result.turns.length === 0 ? "no turn is known for those commits" : undefined,
        isAnswer: true,
      };
    const isCut = terminal.isScreen && input.count === undefined && result.snapshots.length === ON_A_SCREEN;
    const { grep, session, agent, since, until, pickaxe } = input;
    const filtered = [grep, session, agent, since, until, pickaxe, input.count, input.paths?.[0]].some(
      (limit) => limit !== undefined,
    );
    const hint = filtered
      ? "no snapshot matches"
      : "there are no snapshots yet; take one with `git checkpoint`";
    return {
      json: result,
      text: isJson
        ? []
        : logRows(result.snapshots, input.all, terminal).flatMap((line, at) => {
            const { match, message, patch } = result.snapshots[at]!;
            const isNews = match && !shorten(firstLine(message), 100).includes(match);
            return [line, isNews ? `    ${terminal.paint("dim", match)}` : [], patch || []].flat();
          }),
      hint:
        result.snapshots.length === 0 ? hint : isCut ? "there may be older ones; -n lists more" : undefined,
      isAnswer: true,
    };
  },
});
