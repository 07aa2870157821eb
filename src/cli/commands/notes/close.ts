import { close } from "../../../actions/notes/close.js";
import { inertLine, shellWord } from "../../../text/words.js";
import { command } from "../../command.js";
import { NAMED_SESSION, withSession } from "../../notes.js";

export default command({
  summary: "Mark a session as finished",
  description:
    "It is no longer selected, given to agents or listed. Its notes stay, `push` tells other clones, and `use` opens it again.",
  examples: ['-m "Merged as #42"', "redis-backend --delete"],
  json: "session, folder, changed, updated[]; with --delete also deleted[{ref, remote, commit}], kept",
  fields: { ...NAMED_SESSION, ...close.fields },
  async run(input, { terminal }) {
    const result = await close(withSession(input));
    const id = terminal.paint("cyan", inertLine(result.session));
    return {
      json: result,
      text: [
        result.changed ? `Closed session ${id}` : `Session ${id} is closed already`,
        ...(result.deleted ?? []).map(({ ref, remote, commit }) =>
          inertLine(`Deleted ${ref}${remote ? ` on ${remote}` : ""} (was ${commit.slice(0, 8)})`),
        ),
        ...(result.kept ? [inertLine(`Nothing was deleted, because ${result.kept}`)] : []),
      ],
      exitCode: result.kept ? 1 : undefined,
      hint: `\`git checkpoint use ${shellWord(result.session)}\` opens it again`,
    };
  },
});
