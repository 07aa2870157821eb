// The hooks around a tool call cost a start of Node each. Where the agent's MCP server is running, a shell script
// relays the event to it instead. The script waits for the answer, and without one it runs the command after all.
// mcp/serve-hooks.ts is the other side.
import { join } from "node:path";
import type { EventKind, Host } from "../hosts/host.js";
import { AGENT_VARIABLES } from "../hosts/index.js";
import type { Environment } from "../os/environment.js";
import { namesIn, readIfPresent, removeAll } from "../os/files.js";
import { hasEnded } from "../os/owner.js";
import { HAS_NAMED_PIPES, isHeldInSh } from "../os/pipes.js";
import { STATE_FOLDER_IN_SH, stateFolder } from "../os/platform.js";
import { HOOK_TIME_LIMIT_MS } from "./hook-state.js";

const RELAYS = "serving";

/** The pipes for answers. Each serves one hook at a time, and a hook that finds none free runs the command. */
export const ANSWER_PIPES = ["a", "b", "c", "d", "e", "f", "g", "h"];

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
    const owner = readIfPresent(join(relays, name, "owner"));
    if (owner && hasEnded(String(owner))) removeAll(join(relays, name));
  }
}

/** What goes in front of a hook's command. `args` are those of `git checkpoint hook`. */
export function relayPrefix(host: Host, kind: EventKind, args: string): string {
  if (!HAS_NAMED_PIPES || !host.serverVariable || (kind !== "before-call" && kind !== "after-call"))
    return "";
  const script = `${STATE_FOLDER_IN_SH}/${RELAYS}/$PPID/relay`;
  // A bare `.` that fails ends the shell with a status that would block the call.
  return `r="${script}"; set -- ${args}; [ -r "$r" ] && command . "$r"; `;
}

/**
 * The server writes this into its folder, so the two always speak the same protocol. `requests` is its
 * descriptor for that pipe.
 */
export const relayScript = (requests: number): string => `\
folder=\${r%/*}
${isHeldInSh('"$folder/requests"', requests)} || return 0
payload=$(cat)

pause() {
  sleep "$1" &
  wait $!
}

# Ends the wait for a server that is stuck. No hook asks it again until it has recovered.
give_up_later() {
  trap 'kill -9 $!; wait; exit' TERM
  pause 1
  # Whoever removes the event's file handles the event.
  rm "$folder/$$" || pause ${HOOK_TIME_LIMIT_MS / 1000}
  rm -f "$r"
  echo $$ 1<>"$folder/$pipe"
}

# The server frees the pipe when this shell has ended.
claim_pipe() {
  set -C
  for pipe in ${ANSWER_PIPES.join(" ")}; do
    true >"$folder/$pipe.busy" && return
  done
}

ask_server() (
  printf '%s\\0' "$PWD" ${AGENT_VARIABLES.map((name) => `"$${name}"`).join(" ")} "$payload" >"$folder/$$" &&
    claim_pipe || { rm -f "$folder/$$"; exit 1; }
  # Opened like this it never blocks, and it ends when the server does.
  exec 3<>"$folder/$pipe" 4<"$folder/$pipe" 3>&-
  echo "$$ $pipe $*" 1<>"$folder/requests" || exit 1
  give_up_later >/dev/null 4<&- &
  trap 'kill $!; wait' EXIT
  while read -r asker answer <&4; do
    [ "$asker" = $$ ] || continue
    [ -n "$answer" ] && printf '%s\\n' "$answer"
    exit
  done
  exit 1
)

ask_server "$@" 2>/dev/null || printf '%s' "$payload" | git checkpoint hook "$@"
exit 0
`;
