import { doctor } from "../../../actions/setup/doctor.js";
import { inertLine } from "../../../text/words.js";
import { command } from "../../command.js";

const STYLES = { ok: "green", fixed: "cyan", warning: "yellow", problem: "red" } as const;

export default command({
  summary: "Check the hooks, refs and disk use",
  description: "Exits with 1 if a problem remains. It never runs your own hooks.",
  examples: ["--fix"],
  json: "healthy, checks[] (name, findings[] (status, message, hint), fixed[]), notes[]",
  fields: doctor.fields,
  async run(input, { terminal }) {
    const result = await doctor(input);
    const width = Math.max(...result.checks.map(({ name }) => name.length));
    const text = result.checks.flatMap(({ name, findings, fixed }) => {
      const row = (status: keyof typeof STYLES, message: string): string =>
        `${terminal.paint(STYLES[status], status.padEnd(7))}  ${name.padEnd(width)}  ${inertLine(message)}`;
      return [
        ...fixed.map((message) => row("fixed", message)),
        ...findings.flatMap(({ status, message, hint }, at) => [
          row(status, message),
          ...(hint && hint !== findings[at + 1]?.hint
            ? [" ".repeat(width + 11) + terminal.paint("dim", hint)]
            : []),
        ]),
      ];
    });
    const notes =
      result.notes.length > 0 ? ["", "Good to know:", ...result.notes.map((note) => `  ${note}`)] : [];
    return { json: result, text: [...text, ...notes], isAnswer: true, exitCode: result.healthy ? 0 : 1 };
  },
});
