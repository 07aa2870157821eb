import { flag, optional, text } from "../../../actions/fields.js";
import { handoff, type HandoffInput } from "../../../actions/handoff/handoff.js";
import { updateHandoff } from "../../../actions/handoff/update.js";
import { usageError } from "../../../errors.js";
import { NotesSchema } from "../../../sessions/saving/input.js";
import { decode } from "../../../text/decode.js";
import { readProse } from "../../../text/read-data.js";
import { validate } from "../../../text/validate.js";
import { shellWord } from "../../../text/words.js";
import type { Options } from "../../../turns/conversation.js";
import { command } from "../../command.js";
import { readFrom } from "../../from-file.js";
import { withHeadings } from "../../notes.js";
import { describePush } from "../../reports/push-report.js";

const USAGE = "write `git checkpoint handoff [<source>] <target>`, or `git checkpoint handoff --update`";

async function contextFrom(input: Options, from: string): Promise<HandoffInput["context"]> {
  const { name, bytes } = await readFrom(input, from);
  if (/^## +current goal/im.test(decode(name, bytes).text)) return bytes;
  const { value, source } = readProse(name, bytes);
  return validate(NotesSchema, value, source);
}

export default command({
  summary: "Pass unfinished work on, as a new session and a branch",
  description:
    "The target is a session without notes, a folder's path, or else a new name. It changes no project file, and does not switch branch.",
  examples: ["redis-backend --turns --push", "rate-limiter redis-backend --dry-run", "--update"],
  json: "source, target, folder, branch, updated[], copied[], discarded[], reasons, rewrites[{file, from, to}], work[], summary, pushed, text",
  fields: {
    ...handoff.fields,
    target: optional(handoff.fields.target),
    from: text("A rebuilt context: the keys of `save --from`, or a whole CONTEXT.md", { value: "file" }),
    update: flag("Record the work again on the current session's handoff; takes no source or target"),
    session: updateHandoff.fields.session,
  },
  async run(input, { terminal }) {
    const { from, update } = input;
    // One name alone is the target.
    const [source, target] =
      input.target === undefined ? [input.session, input.source] : [input.source, input.target];
    const { branch, keepReview, use, session } = input;
    const others = update
      ? { branch, "keep-review": keepReview, from, "no-use": use }
      : { session: input.target === undefined ? undefined : session };
    const misplaced = Object.entries(others).find(([, value]) => value !== undefined);
    if (misplaced) throw usageError(`--${misplaced[0]} does not apply here`, USAGE);
    if (update && target !== undefined) throw usageError("--update takes no source or target", USAGE);
    if (!update && target === undefined) throw usageError("handoff needs a target", USAGE);
    const context = from === undefined ? undefined : await contextFrom(input, from);
    const result = await (update
      ? updateHandoff(input)
      : handoff({ ...input, source, target: target!, context }));
    const name = shellWord(result.target);
    const hint = input.dryRun
      ? "nothing was changed; correct a choice with --keep or --drop"
      : result.pushed
        ? `others get it with \`git checkpoint take ${name}\``
        : update
          ? `send it with \`git checkpoint push --session ${name}\`; others get it with \`git checkpoint take ${name}\``
          : `carry on with \`git checkpoint take ${name}\`; for another clone, first run \`git checkpoint push --session ${name}\``;
    return {
      json: result,
      text: [
        ...withHeadings(result.text, terminal),
        ...(result.pushed ? ["", ...describePush(result.pushed, terminal)] : []),
      ],
      hint,
    };
  },
});
