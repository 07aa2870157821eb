// Names a process, so that another can tell later whether what it left behind is still in use.
//
// A name is `<pid>-<start>-<machine>`. The middle part tells a reused process id from the original. With /proc it
// is the process's start in clock ticks. Elsewhere that would take another program to find out, so it is `t` and a
// second at which the process was running: whatever started later is another one.
import { spawnSync } from "node:child_process";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { attempt, systemCode } from "../errors.js";
import { IS_WINDOWS, windowsProgram } from "./platform.js";

/** Allows for start times in whole seconds. It is also how long an answer of `ps` is used for. */
const SLACK_MS = 3000;
const LOADED_AT_MS = Date.now();

interface Running {
  started: string;
  zombie: boolean;
}

// Neither changes while a process runs.
let [ownNamespace, ownStart]: (string | undefined)[] = [];

/** Names this machine and PID namespace. A process id can only be checked from within the same one. */
function pidNamespace(): string {
  ownNamespace ??= attempt(() => readlinkSync("/proc/self/ns/pid")) ?? "";
  return `${hostname()}${ownNamespace}`.replace(/\W/g, "");
}

function readProc(pid: number): Running | undefined {
  const line = IS_WINDOWS ? undefined : attempt(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  const fields = line?.slice(line.lastIndexOf(")") + 2).split(" ");
  return fields && { started: fields[19] ?? "0", zombie: fields[0] === "Z" };
}

/** `started` is a date, or else empty. */
function askSystem(pid: number): Running {
  const options = { encoding: "utf8", timeout: 5000, windowsHide: true } as const;
  if (IS_WINDOWS) {
    const query = `(Get-CimInstance Win32_Process -Filter 'ProcessId=${pid}').CreationDate.ToString('o')`;
    const shell = windowsProgram("WindowsPowerShell/v1.0/powershell.exe");
    const { stdout } = spawnSync(shell, ["-NoProfile", "-NonInteractive", "-Command", query], options);
    return { started: stdout?.trim() ?? "", zombie: false };
  }
  const args = ["-o", "stat=", "-o", "lstart=", "-p", String(pid)];
  const { stdout } = spawnSync("/bin/ps", args, { ...options, env: { LC_ALL: "C", TZ: "UTC0" } });
  const [, state = "", date] = /^\s*(\S+)\s+(.*\S)/.exec(stdout ?? "") ?? [];
  return { started: date ? `${date} UTC` : "", zombie: state.startsWith("Z") };
}

/** A command that waits for a lock asks about one owner many times a second. */
let lastSeen: { owner: string; at: number } | undefined;

function isReplaced(owner: string, pid: number, runningAtMs: number): boolean {
  if (Math.abs(Date.now() - runningAtMs) < SLACK_MS) return false;
  if (lastSeen?.owner === owner && Math.abs(Date.now() - lastSeen.at) < SLACK_MS) return false;
  const { started, zombie } = askSystem(pid);
  if (zombie || Date.parse(started) > runningAtMs + SLACK_MS) return true;
  lastSeen = { owner, at: Date.now() };
  return false;
}

/** For this process, or a child that it has just started. */
export function ownerName(pid: number): string {
  const ticks = pid === process.pid ? (ownStart ??= readProc(pid)?.started) : readProc(pid)?.started;
  // The clock may have been set back since this process started.
  const start = ticks ?? `t${Math.ceil(Math.max(Date.now(), LOADED_AT_MS) / 1000)}`;
  return `${pid}-${start}-${pidNamespace()}`;
}

/**
 * Whether the process behind an `ownerName`, with any `-suffix`, has ended. Unknown for another machine or
 * container.
 */
export function hasEnded(owner: string): boolean | undefined {
  const [pid, started = "", where] = owner.split("-");
  if (where !== pidNamespace()) return undefined;
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    // With EPERM, another user's process has the id, and it may have got it since.
    if (systemCode(error) !== "EPERM") return systemCode(error) === "ESRCH";
  }
  if (started.startsWith("t")) return isReplaced(owner, Number(pid), Number(started.slice(1)) * 1000);
  const running = readProc(Number(pid));
  return running !== undefined && (running.zombie || running.started !== started);
}

export function describeOwner(owner: string): string {
  const [pid, , where] = owner.split("-");
  return `process ${pid}${where === pidNamespace() ? "" : " of another machine or container"}`;
}
