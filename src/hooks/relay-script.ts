// The shell script through which a hook passes its event to serve.ts, and waits for the answer.
import { AGENT_VARIABLES } from "../hosts/index.js";
import { isHeldInSh } from "../os/pipes.js";
import { HOOK_TIME_LIMIT_MS } from "../setup/health/hook-state.js";

/** The pipes for answers. Each serves one hook at a time, and a hook that finds none free runs the command. */
export const ANSWER_PIPES = ["a", "b", "c", "d", "e", "f", "g", "h"];

/** What a hook passes on of its environment. An agent may give its servers other values, or, as Codex does, hardly any. */
export const RELAYED_VARIABLES = [
  ...new Set([
    ...AGENT_VARIABLES,
    ...["TMPDIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME"],
    ...["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "QWEN_HOME"],
    ...["CONVERSATION", "SESSION", "RESUMED", "OBSERVER"].map((name) => `GIT_CHECKPOINT_${name}`),
    ...["GLOBAL", "SYSTEM", "NOSYSTEM", "PARAMETERS", "COUNT"].map((name) => `GIT_CONFIG_${name}`),
    ...["DIR", "WORK_TREE", "CEILING_DIRECTORIES", "AUTHOR_NAME", "AUTHOR_EMAIL"].map(
      (name) => `GIT_${name}`,
    ),
  ]),
];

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
  printf '%s\\0' "$PWD" ${RELAYED_VARIABLES.map((name) => `"$${name}"`).join(" ")} "$payload" >"$folder/$$" &&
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

ask_server "$@" 2>/dev/null || printf '%s' "$payload" | \${run_hook:-git checkpoint hook} "$@"
exit 0
`;
