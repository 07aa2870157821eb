import { sessions } from "../../../actions/notes/list.js";
import { nameOfPerson } from "../../../sessions/people.js";
import { describeAge } from "../../../text/time.js";
import { firstLine, inertLine, shorten } from "../../../text/words.js";
import { padded, widest } from "../../columns.js";
import { command } from "../../command.js";

export default command({
  summary: "List the open sessions, with who made and who holds each",
  json: "session, sessions[{id, folder, current, present, goal, stage, savedAt, source, closed, author, holder}]",
  fields: sessions.fields,
  async run(input, { terminal }) {
    const result = await sessions(input);
    const width = widest(result.sessions.map(({ id }) => id));
    const text = result.sessions.map(
      ({ id, current, present, goal, savedAt, source, closed, author, holder }) => {
        const remarks = [
          closed && "closed",
          savedAt && describeAge(savedAt),
          author && `by ${nameOfPerson(author)}`,
          source && `from ${source}`,
          source && !closed && (holder ? `held by ${nameOfPerson(holder)}` : "not taken"),
          !present && "folder missing",
        ]
          .filter(Boolean)
          .join(", ");
        const cells = [
          terminal.paint(current ? "green" : "cyan", padded(id, width)),
          inertLine(shorten(firstLine(goal ?? ""), 60)),
          remarks && terminal.paint("dim", `(${inertLine(remarks)})`),
        ];
        return `${current ? "*" : " "} ${cells.filter(Boolean).join("  ")}`.trimEnd();
      },
    );
    const hint =
      text.length === 0
        ? `there are no ${input.all ? "" : "open "}sessions; make one with \`git checkpoint start <name> --goal <text>\`, or fetch your teammates' with \`git checkpoint pull\``
        : undefined;
    return { json: result, text, hint, isAnswer: true };
  },
});
