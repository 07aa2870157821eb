// The hooks of a prompt and of each call cost a start of Node each. Where the agent's MCP server is running, a shell script
// relays the event to it instead. The script waits for the answer, and without one it runs the command after all.
// hooks/serve.ts is the other side.
import { join } from "node:path";
import type { EventKind } from "../hosts/host.js";
import { namesIn, readIfPresent, removeAll } from "../os/files.js";
import { hasEnded, ownerName } from "../os/owner.js";
import { HAS_NAMED_PIPES } from "../os/pipes.js";
import { stateFolder, type Environment } from "../os/platform.js";

const RELAYS = "serving";

/**
 * Holds a folder for each agent that a server is serving, named after the agent's process id. Unlike a
 * conversation's id, that outlasts `/clear`, and an agent that is started in another's shell does not inherit it.
 */
export function relaysFolder(env: Environment): string | undefined {
  const state = HAS_NAMED_PIPES ? stateFolder(env) : undefined;
  return state && join(state, RELAYS);
}

/** Removes the folders of servers that were killed, which is how some agents end them. */
export function removeAbandonedRelays(env: Environment): void {
  const relays = relaysFolder(env);
  if (!relays) return;
  for (const name of namesIn(relays)) {
    // A server that was killed while making or removing its folder left no name. Then the agent must have ended.
    const owner = readIfPresent(join(relays, name, "owner")) ?? ownerName(Number(name));
    if (hasEnded(String(owner))) removeAll(join(relays, name));
  }
}

/** Whether a hook of this kind first tries the server. */
export const isRelayed = (kind: EventKind): boolean =>
  HAS_NAMED_PIPES && ["prompt", "before-call", "after-call"].includes(kind);
