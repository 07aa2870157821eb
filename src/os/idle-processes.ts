// Child processes that wait for their next job. They keep this process from nothing, not even from ending.
import type { ChildProcessWithoutNullStreams as Child } from "node:child_process";
import type { Socket } from "node:net";

const MOST_IDLE = 6;
/** Longer than a model takes between two calls. Until then a process may hold deleted files open. */
const IDLE_MS = 120_000;

const handlesOf = (child: Child): (Child | Socket)[] => [
  child,
  ...([child.stdin, child.stdout, child.stderr] as Socket[]),
];

const isRunning = ({ exitCode, signalCode, stdin, stdout }: Child): boolean =>
  exitCode === null && signalCode === null && stdin.writable && stdout.readable;

/** Each has to end when its input does. */
export class IdleProcesses {
  private readonly waiting: { key: string; child: Child; timer: NodeJS.Timeout }[] = [];

  private remove(child: Child): Child {
    const [entry] = this.waiting.splice(
      this.waiting.findIndex((other) => other.child === child),
      1,
    );
    clearTimeout(entry!.timer);
    return child;
  }

  /** One that was put here under the same key. */
  take(key: string): Child | undefined {
    const found = this.waiting.findLast((entry) => entry.key === key && isRunning(entry.child));
    for (const handle of found ? handlesOf(found.child) : []) handle.ref();
    return found && this.remove(found.child);
  }

  put(key: string, child: Child): void {
    if (!isRunning(child)) return;
    if (this.waiting.length === MOST_IDLE) this.remove(this.waiting[0]!.child).stdin.end();
    for (const handle of handlesOf(child)) handle.unref();
    this.waiting.push({
      key,
      child,
      timer: setTimeout(() => this.remove(child).stdin.end(), IDLE_MS).unref(),
    });
  }
}
