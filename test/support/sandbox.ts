// A real repository in a temporary folder, with a private HOME, that is removed after the test.
import { spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { expect, onTestFinished } from "vitest";
import { fromBytes, isAtLeast, osPath } from "./internals.js";
import { canRunResident, runResident } from "./resident.js";

export const PROJECT = resolve(import.meta.dirname, "../..");
export const CLI = join(PROJECT, "dist/cli/git-checkpoint.cjs");

const gitVersion = /[\d.]+/.exec(spawnSync("git", ["--version"]).stdout.toString())[0];
export const gitIsAtLeast = (version) => isAtLeast(gitVersion, version);
export const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

const NOBODY = 65534;
let isNodeReachable;

export class Sandbox {
  warnings = [];
  binary = CLI;
  user = {};

  constructor(
    public base,
    public dir,
    public env,
  ) {}

  /** What the library takes. */
  get options() {
    return { cwd: this.dir, env: this.env, onWarning: (warning) => this.warnings.push(warning) };
  }

  /** The same HOME, seen from another folder or with more variables. */
  at(folder, env = {}) {
    return Object.assign(new Sandbox(this.base, resolve(this.dir, folder), { ...this.env, ...env }), {
      binary: this.binary,
      user: this.user,
    });
  }

  /** The same folder, for commands that wait for a time limit. */
  withFastClock() {
    return this.at(".", { NODE_OPTIONS: `--require "${join(import.meta.dirname, "fast-clock.cjs")}"` });
  }

  path(name) {
    return join(this.dir, name);
  }

  exec(program, args, { input, env } = {}) {
    const done = spawnSync(program, args, {
      cwd: this.dir,
      env: { ...this.env, ...env },
      input,
      maxBuffer: 2 ** 28,
      ...this.user,
    });
    if (done.error && done.error.code !== "EPIPE") throw done.error;
    return {
      status: done.status,
      stdout: done.stdout.toString(),
      stderr: done.stderr.toString(),
      bytes: done.stdout,
    };
  }

  sh(script) {
    const { status, stdout, stderr } = this.exec("sh", ["-ec", script]);
    if (status !== 0) throw new Error(`${script}\n${stdout}${stderr}`);
    return stdout.trim();
  }

  git(...args) {
    const { status, stdout, stderr } = this.exec("git", args);
    if (status !== 0) throw new Error(`git ${args.join(" ")}\n${stdout}${stderr}`);
    return stdout.trimEnd();
  }

  cli(...args) {
    if (!this.user.uid && canRunResident(this, args)) return runResident(this, args);
    return this.exec(process.execPath, [this.binary, ...args]);
  }

  /** Runs a command that has to succeed, and returns its JSON. */
  json(...args) {
    const { status, stdout, stderr } = this.cli("--json", ...args);
    expect(status, stdout + stderr).toBe(0);
    return JSON.parse(stdout);
  }

  /** Runs a command that has to fail, and returns its error. */
  failure(...args) {
    const { status, stdout } = this.cli("--json", ...args);
    expect(status, stdout).not.toBe(0);
    return { status, ...JSON.parse(stdout).error };
  }

  start(...args) {
    const child = spawn(process.execPath, [this.binary, ...args], {
      cwd: this.dir,
      env: this.env,
      detached: true,
    });
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"]) child[stream].on("data", (chunk) => (output[stream] += chunk));
    const done = new Promise((finish) => child.on("close", (status) => finish({ status, ...output })));
    const kill = (signal = "SIGKILL") => {
      try {
        process.kill(-child.pid, signal);
      } catch {
        // It had finished already.
      }
      return done;
    };
    return { child, output, done, kill };
  }

  /** Content is text or bytes, `{ link }`, `{ content, mode }`, or null to delete. */
  write(files) {
    for (const [name, value] of Object.entries(files)) {
      const file = osPath(this.path(name));
      if (value === null) {
        fs.rmSync(file, { recursive: true, force: true });
        continue;
      }
      fs.mkdirSync(osPath(dirname(this.path(name))), { recursive: true });
      if (typeof value.link === "string") fs.symlinkSync(value.link, file);
      else fs.writeFileSync(file, value.content ?? value);
      if (value.mode) fs.chmodSync(file, value.mode);
    }
    return this;
  }

  commit(files = {}, message = "commit") {
    this.write(files).git("add", "-A");
    this.git("commit", "-q", "--allow-empty", "-m", message);
    return this.git("rev-parse", "HEAD");
  }

  read(name) {
    return fs.readFileSync(osPath(this.path(name)), "utf8");
  }

  has(name) {
    return fs.lstatSync(osPath(this.path(name)), { throwIfNoEntry: false }) !== undefined;
  }

  mode(name) {
    return fs.lstatSync(this.path(name)).mode & 0o777;
  }

  /** Every file and link outside .git, with its permissions and bytes. */
  files(folder = "", withTimes = false) {
    const found = {};
    for (const name of fs.readdirSync(osPath(this.path(folder)), { encoding: "buffer" }).map(fromBytes)) {
      if (name === ".git") continue;
      const path = folder ? `${folder}/${name}` : name;
      const file = osPath(this.path(path));
      const stats = fs.lstatSync(file);
      if (stats.isDirectory()) Object.assign(found, this.files(path, withTimes));
      else if (stats.isSymbolicLink()) found[path] = `link ${fs.readlinkSync(file)}`;
      else if (stats.isFile())
        found[path] = `${(stats.mode & 0o777).toString(8)} ${fs.readFileSync(file, "latin1")}`;
      if (withTimes) found[path] = `${found[path]} ${stats.ctimeMs} ${stats.mtimeMs}`;
    }
    return found;
  }

  refs() {
    return this.git("for-each-ref", "--format=%(refname) %(objectname)");
  }

  /** The paths in a snapshot's tree, read with plain git. */
  tree(revision = "refs/checkpoints") {
    return fromBytes(this.exec("git", ["ls-tree", "-r", "-z", "--name-only", revision]).bytes)
      .split("\0")
      .slice(0, -1);
  }

  expectHealthy() {
    const { status, stdout, stderr } = this.exec("git", [
      "fsck",
      "--strict",
      "--no-dangling",
      "--no-progress",
    ]);
    expect({ status, problems: (stdout + stderr).replace(/^notice: .*\n/gm, "") }).toEqual({
      status: 0,
      problems: "",
    });
  }

  /** Root is never denied anything, so as root the commands from here on run as nobody. */
  dropPrivileges() {
    if (process.getuid() !== 0) return this;
    fs.cpSync(dirname(CLI), join(this.base, "tool"), { recursive: true });
    // A copy gets Node out of root's home, but one that is built on shared libraries only runs where it is.
    isNodeReachable ??= spawnSync(process.execPath, ["--version"], { uid: NOBODY, gid: NOBODY }).status === 0;
    (isNodeReachable ? fs.symlinkSync : fs.copyFileSync)(process.execPath, join(this.base, "node"));
    this.binary = join(this.base, "tool/git-checkpoint.cjs");
    this.sh(`chown -hR  ${NOBODY}:${NOBODY} '${this.base}'`);
    this.user = { uid: NOBODY, gid: NOBODY };
    this.cli = (...args) => this.exec(join(this.base, "node"), [this.binary, ...args]);
    return this;
  }
}

/** Tests go to memory where that has room and lets hooks run, unless TMPDIR asks for another place. */
function placeForTests() {
  if (process.env.TMPDIR || !fs.existsSync("/dev/shm")) return tmpdir();
  const probe = `/dev/shm/checkpoint-probe-${randomUUID()}`;
  try {
    const { bavail, bsize } = fs.statfsSync("/dev/shm");
    fs.writeFileSync(probe, "#!/bin/sh\n", { mode: 0o755, flag: "wx" });
    return bavail * bsize > 2 ** 30 && spawnSync(probe).status === 0 ? "/dev/shm" : tmpdir();
  } catch {
    return tmpdir();
  } finally {
    fs.rmSync(probe, { force: true });
  }
}

const PLACE = fs.realpathSync(placeForTests());

function removeFolder(folder) {
  try {
    fs.rmSync(folder, { recursive: true, force: true });
  } catch {
    spawnSync("chmod", ["-R", "u+rwX", folder]);
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

export function makeFolder() {
  const base = fs.mkdtempSync(join(PLACE, "checkpoint-test-"));
  onTestFinished(() => removeFolder(base));
  process.umask(0o022);
  const box = new Sandbox(base, base, {
    PATH: [join(base, "bin"), process.env.PATH].join(delimiter),
    HOME: join(base, "home"),
    TMPDIR: join(base, "tmp"),
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CEILING_DIRECTORIES: base,
    GIT_DEFAULT_REF_FORMAT: process.env.TEST_REF_FORMAT,
    TZ: "UTC",
  });
  const settings =
    '[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n[protocol "file"]\nallow = always\n';
  box.write({
    "home/.gitconfig": `[user]\nname = Test\nemail = test@example.com\n${settings}`,
    "bin/git-checkpoint": { link: CLI },
  });
  for (const folder of ["repo", "tmp"]) fs.mkdirSync(join(base, folder));
  return box.at("repo");
}

/** With `files`, they are the first commit. */
export function makeRepo(files, ...initFlags) {
  const repo = makeFolder();
  repo.git("init", "-q", ...initFlags);
  if (files) repo.commit(files);
  return repo;
}

export async function until(condition) {
  for (const deadline = Date.now() + 30_000; !(await condition()); await sleep(5)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${condition}`);
  }
}

export const manyFiles = (amount, name, content) =>
  Object.fromEntries(Array.from({ length: amount }, (_, at) => [name(at), content(at)]));
