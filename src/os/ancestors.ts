// Which process started this one. Not for Windows.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

function describe(pid: number): { parent: number; command: string } {
  if (existsSync("/proc/self/status")) {
    const read = (name: string): string => readFileSync(`/proc/${pid}/${name}`, "utf8");
    const parent = Number(/^PPid:\s*(\d+)/m.exec(read("status"))?.[1]);
    return { parent, command: read("cmdline").replaceAll("\0", " ").trim() };
  }
  const args = ["-ww", "-o", "ppid=", "-o", "args=", "-p", String(pid)];
  const [parent, ...words] = execFileSync("/bin/ps", args, { encoding: "utf8" }).trim().split(/\s+/);
  return { parent: Number(parent), command: words.join(" ") };
}

/** The id of the nearest ancestor whose command line does not match `wrapper`. Throws if one cannot be read. */
export function ancestorAbove(wrapper: RegExp, pid = process.ppid): number {
  const { parent, command } = describe(pid);
  return wrapper.test(command) ? ancestorAbove(wrapper, parent) : pid;
}
