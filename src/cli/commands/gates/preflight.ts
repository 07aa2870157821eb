import { preflight } from "../../../actions/gates/preflight.js";
import { Exit } from "../../../gates/storage/ledger.js";
import { inertLine } from "../../../text/words.js";
import { command } from "../../command.js";

export default command({
  summary: "Check that what the rules require is there",
  json: "run, ready, missing[], unenforced[]",
  fields: preflight.fields,
  async run(input) {
    const result = await preflight(input);
    const text = result.ready
      ? ["All that the rules require is there"]
      : result.missing.map((line) => inertLine(`Missing: ${line}`));
    return {
      json: result,
      text: [...text, ...result.unenforced.map((line) => inertLine(`Not enforced: ${line}`))],
      hint: result.ready ? undefined : "supply it and run this again; no approval gets past it",
      exitCode: result.ready ? Exit.passed : Exit.preflight,
    };
  },
});
