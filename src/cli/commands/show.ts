import { isUtf8 } from "node:buffer";
import { readFile, show, type ShowResult } from "../../actions/show.js";
import { usageError } from "../../errors.js";
import { explainSkipped } from "../../snapshots/skip-reasons.js";
import { describeAge } from "../../text/time.js";
import { inert, inertLine } from "../../text/words.js";
import type { Input, Output } from "../command.js";
import type { Terminal } from "../terminal.js";

function heading({ snapshot, commit, summary, skipped }: ShowResult, terminal: Terminal): string[] {
  if (!snapshot) return [terminal.paint("yellow", `commit ${commit}`), ""];
  const facts: (readonly [string, string | null])[] = [
    ["Name", snapshot.name],
    ["Taken", `${snapshot.time.replace(".000", "")} (${describeAge(snapshot.time)})`],
    ["Kind", snapshot.kind],
    ["On", `${snapshot.branch ?? "a detached HEAD"} at ${snapshot.head?.slice(0, 8) ?? "no commit"}`],
    ["Session", snapshot.session],
    ...explainSkipped(skipped).map((line) => ["Skipped", line] as const),
  ];
  const indented = (text: string): string => inert(text).replace(/^(?=.)/gm, "    ");
  return [
    terminal.paint("yellow", `snapshot ${snapshot.id}`),
    ...facts.flatMap(([label, value]) =>
      value === null ? [] : `${`${label}:`.padEnd(9)}${inertLine(value)}`,
    ),
    ...(snapshot.message ? ["", indented(snapshot.message)] : []),
    ...(summary ? ["", "Compaction summary:", indented(summary)] : []),
    "",
  ];
}

export async function run({ args, rest, options, terminal, has }: Input): Promise<Output> {
  const [point = "", path, ...more] = [...args, ...rest];
  if (more.length > 0) throw usageError("show prints one file at a time", "give one path");
  if (path !== undefined) {
    const bytes = await readFile(point, path, options);
    const encoding = isUtf8(bytes) ? "utf8" : "base64";
    return {
      json: has("json") ? { path, encoding, content: bytes.toString(encoding) } : {},
      text: [bytes],
      isAnswer: true,
    };
  }
  const result = await show(point, { ...options, stat: has("stat"), color: terminal.hasColor });
  const { snapshot, patch, ...facts } = result;
  return {
    json: { ...snapshot, ...facts, patch: patch.toString() },
    text: [...heading(result, terminal), patch],
    isAnswer: true,
  };
}
