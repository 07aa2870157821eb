// Runs an agent's terminal interface under tmux, as a person would: answers its dialogs, and types one prompt.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export interface Screens {
  /** What each dialog shows, and the keys that answer it. */
  dialogs: [RegExp, ...string[]][];
  /** What it shows once it takes a prompt. */
  ready: RegExp;
}

/** Resolves to all that the terminal showed, once `isDone` says so. */
export async function inTerminal(
  command: string[],
  env: NodeJS.ProcessEnv,
  { dialogs, ready }: Screens,
  { prompt, isDone, limitMs }: { prompt: string; isDone(): boolean; limitMs: number },
): Promise<{ status: number; output: string }> {
  const socket = join(env.HOME!, "tmux");
  const tmux = (...args: string[]): string =>
    execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...args], { env, encoding: "utf8" });
  tmux("new-session", "-d", "-x160", "-y50", "sh", "-c", '"$@"; sleep 600', "sh", ...command);
  const screens = new Set<string>();
  let isTyped = false;
  try {
    for (const deadline = Date.now() + limitMs; !isDone() && Date.now() < deadline; await sleep(700)) {
      const screen = tmux("capture-pane", "-p");
      const isSteady = screens.has(screen);
      screens.add(screen);
      const [, ...keys] = dialogs.find(([shown]) => shown.test(screen)) ?? [];
      if (keys.length > 0 && isSteady) tmux("send-keys", ...keys);
      else if (keys.length === 0 && !isTyped && isSteady && ready.test(screen)) {
        tmux("send-keys", "-l", prompt);
        await sleep(700);
        tmux("send-keys", "Enter");
        isTyped = true;
      }
    }
    return { status: isDone() ? 0 : 1, output: [...screens].join("\n").replace(/\n+/g, "\n") };
  } finally {
    tmux("kill-server");
  }
}
