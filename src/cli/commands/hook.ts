import { appendFileSync } from "node:fs";
import { argument, texts } from "../../actions/fields.js";
import { onAgentEvent } from "../../actions/hook.js";
import { backUp } from "../../backup/sync.js";
import { withRepo } from "../../git/repo.js";
import { onGitEvent } from "../../hooks/git-event.js";
import { scheduleUpkeep } from "../../hooks/upkeep-schedule.js";
import { HOST_CHOICES } from "../../hosts/index.js";
import { GLOBAL_MARK } from "../../setup/hooks-file.js";
import { command } from "../command.js";
import { isTerminal } from "../terminal.js";

const MAX_PAYLOAD_BYTES = 32 * 2 ** 20;

const INPUT_WAIT_MS = 3000;

/** Reads to the end, or until the host has gone quiet. Resolves to nothing if there is too much to keep. */
function readPayload(): Promise<string | undefined> {
  if (isTerminal(0)) return Promise.resolve("");
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const finish = (): void =>
      resolve(size > MAX_PAYLOAD_BYTES ? undefined : Buffer.concat(chunks).toString());
    setTimeout(finish, INPUT_WAIT_MS);
    process.stdin.on(
      "data",
      (chunk: Buffer) => (size += chunk.length) <= MAX_PAYLOAD_BYTES && chunks.push(chunk),
    );
    process.stdin.on("end", finish).on("error", finish);
  });
}

/** An agent's hook ends in `; exit 0`. To `cmd.exe` a semicolon is nothing special, so all that arrives here. */
const withoutSemicolon = (word: string): string => word.replace(/;$/, "");

export default command({
  summary: "What the installed hooks call",
  description: `The host is git, ${HOST_CHOICES}, and the event is the host's own name for it. An agent's payload comes on the standard input.`,
  verbatim: true,
  fields: {
    host: argument("host", "git, or an agent"),
    event: argument("event", "The host's own name for it"),
    more: texts("What git passes to its hook, or `global` from a user-level hook", {
      value: "arguments",
      place: "argument",
    }),
  },
  async run({ host = "", event: word = "", ...options }, { terminal }) {
    const event = withoutSemicolon(word);
    const probe = terminal.env.GIT_CHECKPOINT_PROBE;
    if (probe) appendFileSync(probe, `${host} ${event}\n`);
    else if (host === "upkeep" && event === "pack")
      await withRepo(options, (await import("../../setup/upkeep.js")).maintain);
    else if (host === "upkeep" && event === "backup")
      await withRepo(options, (repo) => backUp(repo, "finish"));
    else if (host === "git") {
      const { failure, verdict } = await onGitEvent(
        event,
        { ...options, onProgress: undefined },
        readPayload,
      );
      if (failure) terminal.report("warning", `git checkpoint took no snapshot: ${failure.message}`);
      if (event === "pre-commit") await scheduleUpkeep(options);
      if (!verdict?.exitCode) return 0;
      const { text, hint } = (await import("../reports/verdict.js")).describeVerdict(verdict);
      terminal.report("error", text.join("\n"));
      if (hint) terminal.report("hint", hint);
      return verdict.exitCode;
    } else {
      const isGlobal = withoutSemicolon(options.more?.[0] ?? "") === GLOBAL_MARK;
      const reply = await onAgentEvent(host, event, await readPayload(), options, isGlobal).catch(() => ({}));
      terminal.print(`${JSON.stringify(reply)}\n`);
      await scheduleUpkeep(options);
    }
    return 0;
  },
});
