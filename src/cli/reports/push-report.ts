import type { PushResult } from "../../sync/push.js";
import { count, inertLine } from "../../text/words.js";
import type { Terminal } from "../terminal.js";

export function describePush(result: PushResult, terminal: Terminal): string[] {
  const { refs, dryRun } = result;
  const remote = inertLine(result.remote);
  const heading =
    refs.length === 0
      ? `Nothing to send: ${remote} is up to date`
      : `${dryRun ? "Would send" : "Sent"} ${count(refs.length, "ref")} to ${remote}`;
  const plain = (dryRun ? [] : result.withPlainGit).flatMap(({ branch, commands }) => [
    "",
    `With plain git, a teammate gets the work as branch ${branch}, and reads the notes:`,
    ...commands.map((line) => `  ${line}`),
  ]);
  return [heading, ...refs.map((ref) => `  ${terminal.paint("cyan", ref)}`), ...plain.map(inertLine)];
}
