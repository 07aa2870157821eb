import { canShareGates, listGatesWithHeld } from "../../../actions/gates/check.js";
import { inertLine } from "../../../text/words.js";
import { padded, widest } from "../../columns.js";
import { command } from "../../command.js";
import { GATE_JSON } from "../../reports/verdict.js";

export default command({
  summary: "List the gates of every run",
  json: `gates[{${GATE_JSON}}]`,
  fields: listGatesWithHeld.fields,
  async run(input, { terminal }) {
    const rows = await listGatesWithHeld(input);
    const result = { gates: rows.map(({ gate }) => gate) };
    const width = widest(result.gates.map(({ run, name }) => `${run}/${name}`));
    const text = rows.map(({ gate: { run, name, phase, stale, otherContent, stage, reason }, held }) => {
      const style = stale || phase === "Pending" ? "yellow" : phase === "Approved" ? "green" : "red";
      return [
        inertLine(padded(`${run}/${name}`, width)),
        terminal.paint(style, (stale ? "Approved, stale" : phase).padEnd(16)),
        inertLine(
          `${reason} at ${stage}${held ? `: ${held}` : ""}${otherContent ? "; this checkout has other content" : ""}`,
        ),
      ].join("  ");
    });
    return {
      json: result,
      text,
      hint:
        text.length === 0
          ? `there are no gates${(await canShareGates(input)) ? "; `git checkpoint pull` fetches those of other clones" : ""}`
          : undefined,
      isAnswer: true,
    };
  },
});
