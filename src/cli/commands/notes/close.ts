import { close } from "../../../actions/notes/close.js";
import { inertLine, shellWord } from "../../../text/words.js";
import { command } from "../../command.js";
import { NAMED_SESSION, withSession } from "../../notes.js";

export default command({
  summary: "Mark a session as finished",
  description:
    "It is no longer selected, given to agents or listed. Its notes stay, `push` tells other clones, and `use` opens it again.",
  examples: ['-m "Merged as #42"'],
  json: "session, folder, changed, updated[]",
  fields: { ...NAMED_SESSION, ...close.fields },
  async run(input, { terminal }) {
    const result = await close(withSession(input));
    const id = terminal.paint("cyan", inertLine(result.session));
    return {
      json: result,
      text: [result.changed ? `Closed session ${id}` : `Session ${id} is closed already`],
      hint: `\`git checkpoint use ${shellWord(result.session)}\` opens it again`,
    };
  },
});
