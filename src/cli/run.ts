import { resolve } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { attempt, explain, GateHold, type CheckpointError } from "../errors.js";
import type { Environment } from "../os/platform.js";
import { onStrayError } from "../stray-errors.js";
import type { Options } from "../turns/conversation.js";
import type { Output } from "./command.js";
import { COMMANDS } from "./list.js";
import { parse, type Parsed } from "./parse.js";
import { Terminal } from "./terminal.js";

/** JSON leaves DEL and the C1 controls as they are, and a terminal would obey them. */
function asJson(value: object): string {
  return `${JSON.stringify(value, null, 2).replace(/[\x7f-\x9f]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`)}\n`;
}

function optionsOf(global: Parsed["global"], terminal: Terminal): Options {
  return {
    // A shell whose folder has been deleted still knows its name.
    cwd: resolve(attempt(() => process.cwd()) ?? terminal.env.PWD ?? "/", ...(global.C ?? [])),
    env: terminal.env,
    onProgress: (activity) => terminal.progress(activity),
    onWarning: (warning) => terminal.report("warning", warning),
  };
}

async function execute(
  { name, command, values, global }: Parsed,
  terminal: Terminal,
): Promise<Output | number> {
  if (global.version)
    return {
      json: { version: manifest.version },
      text: [`git-checkpoint ${manifest.version}`],
      isAnswer: true,
    };
  if (global.help) {
    const { helpFor, overview } = await import("./help.js");
    const help = name ? helpFor(name, command) : await overview(global.all === true);
    terminal.isScreen = false;
    return { json: { help }, text: [help], isAnswer: true };
  }
  const invocation = {
    terminal,
    isJson: global.json === true,
    hasFolder: global.C !== undefined,
    commands: COMMANDS,
  };
  return command.run({ ...values, ...optionsOf(global, terminal) }, invocation);
}

function present(output: Output, terminal: Terminal): void {
  const bytes = Buffer.concat(
    output.text.map((piece) => (typeof piece === "string" ? Buffer.from(`${piece}\n`) : piece)),
  );
  if (output.isAnswer) terminal.page(bytes);
  else if (!terminal.quiet) terminal.print(bytes);
  if (output.hint) terminal.report("hint", output.hint);
}

/** Never throws. Where stdout cannot be written, stderr is used, and failing that the exit code has to do. */
function showFailure(error: CheckpointError, terminal: Terminal, json: boolean): void {
  const { code, message, hint } = error;
  terminal.quiet = false;
  try {
    if (json) return terminal.print(asJson({ error: { code, message, hint } }));
    terminal.report("error", message);
    terminal.report("hint", hint);
  } catch {
    if (json) showFailure(error, terminal, false);
  }
}

/** Runs one command line and resolves to its exit code. */
export async function run(argv: readonly string[], env: Environment): Promise<number> {
  const terminal = new Terminal(env);
  // A usage error has to come as JSON too, before the parser has had its say.
  let json = argv.slice(0, argv.includes("--") ? argv.indexOf("--") : undefined).includes("--json");
  let stopWatching = (): void => {};
  const strayError = new Promise<never>((_, reject) => (stopWatching = onStrayError(reject)));
  try {
    const parsed = await Promise.race([
      parse(COMMANDS, argv, (global) => optionsOf(global, terminal)),
      strayError,
    ]);
    json = parsed.global.json === true;
    terminal.quiet = parsed.global.quiet === true;
    terminal.isScreen &&= !json;
    const output = await Promise.race([execute(parsed, terminal), strayError]);
    if (typeof output === "number") return output;
    if (json) terminal.print(asJson(output.json));
    else present(output, terminal);
    return output.exitCode ?? 0;
  } catch (thrown) {
    const error = explain(thrown);
    showFailure(error, terminal, json);
    if (env.GIT_CHECKPOINT_DEBUG) console.error(error);
    return error instanceof GateHold ? error.exitCode : error.code === "usage" ? 2 : 1;
  } finally {
    stopWatching();
    terminal.endProgress();
  }
}
