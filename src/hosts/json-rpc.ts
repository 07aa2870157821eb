// Asks one thing of an agent's server, which speaks JSON-RPC on its standard streams, a message to a line.
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Environment } from "../os/platform.js";
import { startProgram } from "../os/start-program.js";
import type { Payload } from "./host.js";
import { fieldsOf, textOf } from "./payload.js";

const PATIENCE_MS = 30_000;

/** Sends each request once the one before it is answered, and resolves to the last result when the server has ended. */
export async function askServer(
  [program, ...args]: readonly string[],
  options: { cwd: string; env: Environment },
  requests: readonly { method: string; params: object }[],
): Promise<Payload> {
  const server = startProgram(program!, args, {
    ...options,
    stdio: ["pipe", "pipe", "ignore"],
    timeout: PATIENCE_MS,
  });
  const [stdin, stdout] = [server.stdin!, server.stdout!];
  const ended = once(server, "close").catch(() => {});
  stdin.on("error", () => {});
  const send = (id: number): unknown => stdin.write(`${JSON.stringify({ id, ...requests[id] })}\n`);
  try {
    send(0);
    for await (const line of createInterface({ input: stdout })) {
      const { id, method, result, error } = fieldsOf(line);
      if (typeof id !== "number" || method !== undefined) continue;
      if (error) throw new Error(textOf(fieldsOf(error).message) ?? "its server refused");
      if (id === requests.length - 1) return fieldsOf(result);
      send(id + 1);
    }
    throw new Error("its server ended without an answer");
  } finally {
    stdin.end();
    stdout.resume();
    await ended;
  }
}
