// Answers the hooks of the agent that started this server, which setup/relay.ts sends here.
import { existsSync, mkdirSync, readFileSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "../errors.js";
import { kept } from "../git/kept.js";
import type { Surroundings } from "../git/repo.js";
import { ancestorAbove } from "../os/ancestors.js";
import { removeAll, replaceFile, signatureOf } from "../os/files.js";
import { IdleProcesses } from "../os/idle-processes.js";
import { hasEnded, ownerName } from "../os/owner.js";
import { holdPipes } from "../os/pipes.js";
import type { Environment } from "../os/platform.js";
import { ENDING } from "../os/processes.js";
import { Shells } from "../os/shells.js";
import { GLOBAL_MARK } from "../setup/hooks-file.js";
import { relaysFolder, removeAbandonedRelays } from "../setup/relay.js";
import type { PutOff } from "./record-event.js";
import { ANSWER_PIPES, RELAYED_VARIABLES, relayScript } from "./relay-script.js";
import { scheduleUpkeep } from "./upkeep-schedule.js";

type OnEvent = (
  host: string,
  event: string,
  payload: string | undefined,
  place: Surroundings,
  isGlobal: boolean,
  putOff: PutOff,
) => Promise<object>;

/** The command line of what stands between the agent and this process: git, an alias's shell or a launcher. */
const WRAPPER = /checkpoint.* mcp$/s;

const POLL_MS = 20;

/** Changes when the program is upgraded or removed. */
const installedProgram = (): string => signatureOf(attempt(() => statSync(process.argv[1]!)));

/** Fails if another server has the agent. */
function claimFolder(relays: string): string {
  mkdirSync(relays, { recursive: true, mode: 0o700 });
  const folder = join(relays, String(ancestorAbove(WRAPPER)));
  mkdirSync(folder, { mode: 0o700 });
  writeFileSync(join(folder, "owner"), ownerName(process.pid));
  process.once("exit", () => attempt(() => removeAll(folder)));
  // The listener stays: the git that started us repeats the agent's signal, which would cut the removal short.
  for (const signal of ENDING) process.on(signal, () => process.exit(1));
  return folder;
}

/** Throws if the hook has stopped waiting. */
function takeEvent(file: string, env: Environment): { payload: string | undefined; place: Surroundings } {
  const [cwd, ...values] = readFileSync(file, "utf8").split("\0");
  unlinkSync(file);
  const variables = Object.fromEntries(RELAYED_VARIABLES.map((name, at) => [name, values[at] || undefined]));
  return { payload: values[RELAYED_VARIABLES.length], place: { cwd, env: { ...env, ...variables } } };
}

function listen(folder: string, env: Environment, onAgentEvent: OnEvent): void {
  const program = installedProgram();
  const [requests, ...others] = holdPipes(["requests", ...ANSWER_PIPES].map((name) => join(folder, name)));
  const answers = new Map(
    others.map((fd, at) => [ANSWER_PIPES[at], new Socket({ fd, readable: false }).unref()]),
  );

  /** A hook removes the script when it gives up on this server. */
  function offerScript(): void {
    if (!existsSync(join(folder, "relay"))) replaceFile(join(folder, "relay"), relayScript(requests!));
  }

  /** An empty answer makes the hook run the command. */
  async function answer(line: string): Promise<void> {
    const [pid, pipe, host = "", event = "", scope] = line.split(" ");
    const hook = ownerName(Number(pid));
    const taken = attempt(() => takeEvent(join(folder, String(Number(pid))), env));
    const later: (() => Promise<void>)[] = [];
    // The settings that this variable counts are not passed on.
    const hasOtherSettings = taken?.place.env?.GIT_CONFIG_COUNT !== env.GIT_CONFIG_COUNT;
    const reply =
      taken && !hasOtherSettings && installedProgram() === program
        ? await onAgentEvent(
            host,
            event,
            taken.payload,
            taken.place,
            scope === GLOBAL_MARK,
            (job) => void later.push(job),
          ).then(
            (value) => JSON.stringify(value),
            () => "",
          )
        : "";
    answers.get(pipe)?.write(`${pid} ${reply}\n`);
    for (const job of later) await job();
    if (taken && reply) await scheduleUpkeep(taken.place);
    do await sleep(POLL_MS, undefined, { ref: false });
    while (hasEnded(hook) === false);
    attempt(() => unlinkSync(join(folder, `${pipe}.busy`)));
    attempt(offerScript);
  }

  const input = new Socket({ fd: requests, writable: false }).unref();
  createInterface({ input }).on("line", (line) => void answer(line));
  offerScript();
}

/** Never fails, since hooks work without it. */
export function serveHooks(env: Environment, onAgentEvent: OnEvent): void {
  const relays = relaysFolder(env);
  if (relays)
    attempt(() => {
      removeAbandonedRelays(env);
      listen(claimFolder(relays), env, onAgentEvent);
      Object.assign(kept, { shells: new Shells(env), processes: new IdleProcesses() });
    });
}
