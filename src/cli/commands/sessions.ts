import { sessions } from "../../actions/notes/list.js";
import { start, use, type Selected } from "../../actions/notes/select.js";
import { usageError } from "../../errors.js";
import { describeAge } from "../../text/time.js";
import { firstLine, inertLine, shorten, some } from "../../text/words.js";
import { padded, widest } from "../columns.js";
import type { Input, Output } from "../command.js";

function describe(verb: string, result: Selected, { terminal }: Input): string[] {
  const line =
    result.session === null
      ? "No session is selected now"
      : `${verb} session ${terminal.paint("cyan", result.session)} in ${inertLine(result.folder!)}`;
  return [line, ...(result.updated.length > 0 ? [`Wrote ${inertLine(some(result.updated))}`] : [])];
}

export async function runStart(input: Input): Promise<Output> {
  const result = await start(input.args[0]!, { ...input.options, goal: input.value("goal") });
  return {
    json: result,
    text: describe("Started", result, input),
    hint: 'record progress with `git checkpoint save --did "..." --next "..."`',
  };
}

export async function runUse(input: Input): Promise<Output> {
  const [name] = input.args;
  if (input.has("none") === (name !== undefined))
    throw usageError("use needs a session, or --none", "list them with `git checkpoint sessions`");
  const result = await use(name ?? null, input.options);
  return { json: result, text: describe("Using", result, input) };
}

export async function runList({ options, terminal }: Input): Promise<Output> {
  const result = await sessions(options);
  const width = widest(result.sessions.map(({ id }) => id));
  const text = result.sessions.map(({ id, current, present, goal, savedAt, source }) => {
    const remarks = [
      savedAt && describeAge(savedAt),
      source && `from ${source}`,
      !present && "folder missing",
    ]
      .filter(Boolean)
      .join(", ");
    const cells = [
      terminal.paint(current ? "green" : "cyan", padded(id, width)),
      inertLine(shorten(firstLine(goal ?? ""), 60)),
      remarks && terminal.paint("dim", `(${remarks})`),
    ];
    return `${current ? "*" : " "} ${cells.filter(Boolean).join("  ")}`.trimEnd();
  });
  const hint =
    text.length === 0
      ? "there are no sessions yet; make one with `git checkpoint start <name> --goal <text>`"
      : undefined;
  return { json: result, text, hint, isAnswer: true };
}
