import { flag } from "../../../actions/fields.js";
import { use } from "../../../actions/notes/select.js";
import { usageError } from "../../../errors.js";
import { command } from "../../command.js";
import { describeSelection, SELECTION_JSON } from "../../notes.js";

export default command({
  summary: "Select a session",
  description: "If its folder is missing or behind, it is written out from the session's ref.",
  json: SELECTION_JSON,
  fields: { ...use.fields, none: flag("Select no session") },
  async run(input, { terminal }) {
    if (Boolean(input.none) === (input.session !== undefined))
      throw usageError("use needs a session, or --none", "list them with `git checkpoint sessions`");
    const result = await use(input);
    return { json: result, text: describeSelection("Using", result, terminal) };
  },
});
