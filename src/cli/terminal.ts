// All that reaches stdout and stderr passes through here. The descriptors are written directly, because
// Node's own streams take milliseconds to load.
import { spawnSync } from "node:child_process";
import { fstatSync, writeSync } from "node:fs";
import { createRequire } from "node:module";
import { attempt, systemCode } from "../errors.js";
import { sleep } from "../os/held-files.js";
import { TERMINAL_TAKES_BYTES, type Environment } from "../os/platform.js";
import { pipeToShell } from "../os/processes.js";
import { findBinary } from "../os/programs.js";
import { inert, inertLine } from "../text/words.js";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
const PROGRESS_AFTER_MS = 1000;
const REDRAW_MS = 100;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

export type Style = keyof typeof STYLES;

const tty = (): typeof import("node:tty") =>
  createRequire(process.execPath)("node:tty") as typeof import("node:tty");

export const isTerminal = (descriptor: number): boolean =>
  attempt(() => fstatSync(descriptor).isCharacterDevice() && tty().isatty(descriptor)) ?? false;

/** A reader that has gone away, as `head` does, is no error. */
function writeAll(descriptor: number, content: string | Buffer): void {
  if (!TERMINAL_TAKES_BYTES && isTerminal(descriptor))
    return void (descriptor === 1 ? process.stdout : process.stderr).write(content);
  const bytes = typeof content === "string" ? Buffer.from(content) : content;
  for (let at = 0; at < bytes.length;) {
    try {
      at += writeSync(descriptor, bytes, at);
    } catch (error) {
      if (["EPIPE", "EOF", "EBADF", "ECONNRESET"].includes(systemCode(error) ?? "")) return;
      if (systemCode(error) !== "EAGAIN") throw error;
      sleep(2);
    }
  }
}

export class Terminal {
  quiet = false;
  /** Whether stdout gets colours and a pager. */
  isScreen: boolean;
  private readonly errorIsScreen: boolean;
  private activity: { text: string; since: number; drawnAt: number; timer: NodeJS.Timeout } | undefined;

  constructor(readonly env: Environment) {
    const capable = env.TERM !== "dumb";
    this.isScreen = capable && isTerminal(1);
    this.errorIsScreen = capable && isTerminal(2);
  }

  get hasColor(): boolean {
    return this.isScreen && !this.env.NO_COLOR;
  }

  /** Makes one line of anybody's text safe to print, in a style. */
  paint(style: Style, text: string, enabled = this.hasColor): string {
    return enabled ? `\x1b[${STYLES[style]}m${inertLine(text)}\x1b[0m` : inertLine(text);
  }

  print(content: string | Buffer): void {
    this.endProgress();
    writeAll(1, content);
  }

  page(content: Buffer): void {
    this.endProgress();
    const isLong =
      this.isScreen && content.toString("latin1").split("\n", 1000).length > (process.stdout.rows || 24);
    const git = isLong && findBinary("git", this.env);
    const pager =
      git && spawnSync(git, ["var", "GIT_PAGER"], { env: this.env, encoding: "utf8" }).stdout?.trim();
    const env = { LESS: "FRX", LV: "-c", ...this.env };
    const paged = pager && pipeToShell(pager, content, env);
    if (!paged) this.print(content);
  }

  report(label: "error" | "warning" | "hint", text: string): void {
    if (label === "hint" && this.quiet) return;
    this.endProgress();
    const style = ({ error: "red", warning: "yellow", hint: "dim" } as const)[label];
    const prefix = this.paint(style, `${label}:`, this.errorIsScreen && !this.env.NO_COLOR);
    writeAll(2, `${prefix} ${inert(text).replaceAll("\n", `\n${" ".repeat(label.length + 2)}`)}\n`);
  }

  /** Passes on the output of a command that the user asked to run. */
  relay(chunk: Buffer): void {
    if (!this.quiet) writeAll(2, chunk);
  }

  /** Shows what is under way, once the work has lasted a second. */
  progress(text: string): void {
    if (!this.errorIsScreen || this.quiet) return;
    this.activity ??= {
      text,
      since: Date.now(),
      drawnAt: 0,
      timer: setInterval(() => this.draw(), REDRAW_MS).unref(),
    };
    this.activity.text = text;
    this.draw();
  }

  endProgress(): void {
    if (!this.activity) return;
    clearInterval(this.activity.timer);
    if (this.activity.drawnAt > 0) writeAll(2, "\r\x1b[K");
    this.activity = undefined;
  }

  private draw(): void {
    const { activity } = this;
    const now = Date.now();
    if (!activity || now - activity.since < PROGRESS_AFTER_MS || now - activity.drawnAt < REDRAW_MS - 10)
      return;
    activity.drawnAt = now;
    writeAll(
      2,
      `\r\x1b[K${SPINNER[Math.floor(now / REDRAW_MS) % SPINNER.length]} ${inertLine(activity.text)}`,
    );
  }
}
