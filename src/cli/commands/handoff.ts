import { handoff, type HandoffOptions } from "../../actions/handoff/handoff.js";
import { usageError } from "../../errors.js";
import { NotesSchema } from "../../sessions/input.js";
import { decode } from "../../text/decode.js";
import { readProse, validate } from "../../text/validate.js";
import { shellWord } from "../../text/words.js";
import type { Input, Output } from "../command.js";
import { readFrom } from "../from-file.js";
import { withHeadings } from "../notes.js";

async function contextFrom(input: Input, from: string): Promise<HandoffOptions["context"]> {
  const { name, bytes } = await readFrom(input, from);
  if (/^## +current goal/im.test(decode(name, bytes).text)) return bytes;
  const { value, source } = readProse(name, bytes);
  return validate(NotesSchema, value, source);
}

export async function run(input: Input): Promise<Output> {
  const { args, has, value, values } = input;
  const shared = {
    ...input.options,
    keep: values("keep"),
    drop: values("drop"),
    work: !has("no-work"),
    dryRun: has("dry-run"),
  };
  const misplaced = (has("update") ? ["branch", "keep-review", "from", "no-use"] : ["session"]).find(has);
  if (misplaced || args.length !== (has("update") ? 0 : 2)) {
    const problem = misplaced
      ? `--${misplaced} does not apply here`
      : has("update")
        ? "--update takes no source or target"
        : "handoff needs a source and a target";
    throw usageError(
      problem,
      "write `git checkpoint handoff <source> <target>`, or `git checkpoint handoff --update`",
    );
  }
  const context = has("from") ? await contextFrom(input, value("from")!) : undefined;
  const result = has("update")
    ? await (
        await import("../../actions/handoff/update.js")
      ).updateHandoff({ ...shared, session: value("session") })
    : await handoff(args[0]!, args[1]!, {
        ...shared,
        context,
        branch: value("branch"),
        keepReview: has("keep-review"),
        use: !has("no-use"),
      });
  const target = shellWord(result.target);
  const hint = has("dry-run")
    ? "nothing was changed; correct a choice with --keep or --drop"
    : `carry on with \`git checkpoint take ${target}\`; for another clone, first run \`git checkpoint push --session ${target}\``;
  return { json: result, text: withHeadings(result.text, input), hint };
}
