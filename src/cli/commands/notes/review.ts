import { text } from "../../../actions/fields.js";
import { reviewBrief, saveReview } from "../../../actions/notes/review.js";
import { checkReview } from "../../../sessions/notes/review-file.js";
import { findingLine } from "../../../sessions/reading/summary.js";
import { readProse } from "../../../text/read-data.js";
import { count, inertLine } from "../../../text/words.js";
import { command } from "../../command.js";
import { readFrom } from "../../from-file.js";
import { NAMED_SESSION, withHeadings, withSession } from "../../notes.js";

const HINT =
  "write the result with `git checkpoint review --from <file>`: goalCompletion, summary, and findings[{title, severity, impact, evidence, recommendedFix}]; close one with {id, status, resolution}";

export default command({
  summary: "Print what a reviewer needs, or write REVIEW.md",
  json: "session, goal, artifacts[{tag, path}], patch, findings[], text; with `--from`: session, updated[], findings[]",
  fields: {
    ...NAMED_SESSION,
    ...reviewBrief.fields,
    from: text("The review's result, as JSON or YAML; `-` is the standard input", { value: "file" }),
  },
  async run(input, { terminal }) {
    const { from } = input;
    if (from === undefined) {
      const brief = await reviewBrief(withSession(input));
      return { json: brief, text: withHeadings(brief.text, terminal), hint: HINT, isAnswer: true };
    }
    const { name, bytes } = await readFrom(input, from);
    const { value, source } = readProse(name, bytes);
    const result = await saveReview({ ...withSession(input), result: checkReview(value, source) });
    const text = [
      `Wrote the review of ${result.session}, with ${count(result.findings.length, "open finding")}`,
      ...result.findings.map(findingLine),
    ];
    return { json: result, text: text.map(inertLine) };
  },
});
