import { inbox } from "../../../actions/inbox.js";
import { nameOfPerson } from "../../../sessions/people.js";
import { describeAge } from "../../../text/time.js";
import { firstLine, inertLine, shellWord, shorten } from "../../../text/words.js";
import { padded, widest } from "../../columns.js";
import { command } from "../../command.js";
import { GATE_JSON } from "../../reports/verdict.js";

export default command({
  summary: "List the handoffs that nobody has taken, and the gates that await a decision",
  description: "It pulls first. If a ref is refused, the rest is still listed and the exit code is 1.",
  json: `remote, handoffs[{session, branch, goal, author, time, passedBack}], gates[{${GATE_JSON}}], refused[]`,
  fields: inbox.fields,
  async run(input, { terminal, isJson }) {
    const result = await inbox(input);
    const { handoffs, gates, refused } = result;
    for (const { message, hint } of isJson ? [] : refused) {
      terminal.report("error", inertLine(message));
      terminal.report("hint", hint);
    }
    const table = (title: string, rows: [name: string, remark: string][]): string[] => {
      const width = widest(rows.map(([name]) => inertLine(name)));
      const lines = rows.map(
        ([name, remark]) =>
          `  ${terminal.paint("cyan", padded(inertLine(name), width))}  ${inertLine(remark)}`,
      );
      return rows.length === 0 ? [] : [title, ...lines];
    };
    const text = [
      ...table(
        "Handoffs to take:",
        handoffs.map(({ session, goal, author, time, passedBack }) => [
          session,
          `${shorten(firstLine(goal ?? ""), 60)}  (${passedBack ? "passed back by" : "from"} ${nameOfPerson(author)}, ${describeAge(time)})`.trim(),
        ]),
      ),
      ...table(
        "Gates to decide:",
        gates.map(({ run, name, reason, stage }) => [`${run}/${name}`, `${reason} at ${stage}`]),
      ),
    ];
    const hints = [
      handoffs[0] && `take one with \`git checkpoint take ${shellWord(handoffs[0].session)}\``,
      gates[0] && `review one with \`git checkpoint gate show ${gates[0].run}/${gates[0].name}\``,
    ];
    return {
      json: refused[0] ? { ...result, error: refused[0] } : result,
      text: text.length > 0 ? text : ["Nothing is waiting"],
      hint: hints.filter(Boolean).join("\n") || undefined,
      isAnswer: true,
      exitCode: refused[0] && 1,
    };
  },
});
