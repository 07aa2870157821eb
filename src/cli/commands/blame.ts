import { blame, type BlameLine } from "../../actions/blame.js";
import { optional, PATHS } from "../../actions/fields.js";
import { usageError } from "../../errors.js";
import { describeAge } from "../../text/time.js";
import { count, firstLine, inert, inertLine, shorten } from "../../text/words.js";
import { padded, widest } from "../columns.js";
import { command } from "../command.js";
import type { Terminal } from "../terminal.js";

const WHO_WIDTH = 44;

function whoWrote({ author, agent, model, prompt, commit }: BlameLine): string {
  if (commit) return `${commit.name}: ${commit.subject}`;
  if (author === "outside") return "a person or another program";
  const turn = `${agent ?? "an agent"}${prompt ? `: ${firstLine(prompt)}` : model ? ` (${model})` : ""}`;
  return author === "agent" ? turn : agent ? `perhaps ${turn}` : "uncertain";
}

function table(lines: readonly BlameLine[], terminal: Terminal): string[] {
  const ages = lines.map(({ time }) => describeAge(time));
  const authors = lines.map((line) => inertLine(shorten(whoWrote(line), WHO_WIDTH)));
  const [ageWidth, authorWidth] = [widest(ages), widest(authors)];
  const digits = String(lines.at(-1)?.line).length;
  return lines.map(({ id, coarse, author, line, text }, at) =>
    [
      terminal.paint("yellow", `${id?.slice(0, 8) ?? "unsaved "}${coarse ? "~" : " "}`),
      terminal.paint("dim", padded(ages[at]!, ageWidth)),
      terminal.paint(author === "agent" ? "cyan" : "dim", ` ${padded(authors[at]!, authorWidth)}`),
      ` ${String(line).padStart(digits)})`,
      inert(text),
    ].join(" "),
  );
}

export default command({
  summary: "Show who last changed each line of a file, and for which prompt",
  description:
    "It follows lines through renames, commits and undos. Once snapshots are pruned it reads the lasting record, and for others' commits git-ai's notes. A ~ after an id says that pruning has made the answer coarse.",
  examples: ["src/login.ts", "src/login.ts -L 10,20", "src/login.ts kqztmxlo~1"],
  json: "path, lines[{line, text, author, id, agent, model, prompt, turn, time, coarse, commit{name, subject}}]; author is agent, outside, uncertain or commit",
  fields: {
    ...blame.fields,
    path: optional(blame.fields.path),
    paths: { ...PATHS, description: "The file, as in git" },
  },
  async run({ paths = [], ...input }, { terminal, isJson }) {
    // After --, as in `git blame <point> -- <path>`, the one argument is the point.
    const [path, point] = paths.length > 0 ? [paths[0], input.path] : [input.path, input.point];
    if (path === undefined || paths.length > (input.point === undefined ? 1 : 0))
      throw usageError("blame needs one file", "for example: git checkpoint blame src/login.ts");
    const result = await blame({ ...input, path, point });
    const coarse = result.lines.filter((line) => line.coarse).length;
    const note = `~ ${count(coarse, "line")} may be from snapshots that have been pruned`;
    return {
      json: result,
      text: isJson ? [] : [...table(result.lines, terminal), ...(coarse > 0 ? ["", note] : [])],
      isAnswer: true,
    };
  },
});
