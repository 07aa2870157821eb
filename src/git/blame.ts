// Runs `git blame`, and reads its answer.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fromBytes } from "../os/bytes.js";
import { withTemporaryFolder } from "../os/temporary.js";
import { rangesOf } from "../text/ranges.js";
import type { Repo } from "./repo.js";

/** A file in a commit. */
export interface FileVersion {
  commit: string;
  path: string;
}

/** Where a line first appeared. Lines count from 1. */
export interface Origin extends FileVersion {
  line: number;
}

export interface BlameOptions {
  ignoreWhitespace?: boolean | undefined;
  /** Stand in for the parents of the commit at which it starts. */
  parents?: readonly string[] | undefined;
}

const ENTRY = /^([0-9a-f]{40,}) (\d+) (\d+) (\d+)\n(?:[^\n]*\n)*?filename ([^\n]*)\n/gm;
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

function unquoted(path: string): string {
  if (!path.startsWith('"')) return path;
  return path
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}

const rangeFlags = (lines: readonly number[]): string[] =>
  rangesOf(lines).map((range) => `-L${range.join()}`);

/** The origin of each of `lines`, in their order; without them, of every line. */
export async function blameLines(
  repo: Repo,
  { commit, path }: FileVersion,
  lines: readonly number[] | undefined,
  { ignoreWhitespace, parents }: BlameOptions = {},
): Promise<Origin[]> {
  if (lines?.length === 0) return [];
  const run = async (...more: string[]): Promise<Buffer> => {
    const flags = [
      "--incremental",
      "--no-textconv",
      "--no-ignore-revs-file",
      ...rangeFlags(lines ?? []),
      ...more,
    ];
    if (ignoreWhitespace) flags.push("-w");
    return (await repo.git.run(["blame", ...flags, commit, "--", path], { env: { GIT_FLUSH: "0" } })).stdout;
  };
  const output = await (parents
    ? withTemporaryFolder((folder) => {
        writeFileSync(join(folder, "grafts"), `${[commit, ...parents].join(" ")}\n`);
        return run("-S", join(folder, "grafts"));
      })
    : run());
  const origins = new Map<number, Origin>();
  for (const [, oid, then, now, length, name] of fromBytes(output).matchAll(ENTRY))
    for (let at = 0; at < Number(length); at++)
      origins.set(Number(now) + at, { commit: oid!, path: unquoted(name!), line: Number(then) + at });
  return (lines ?? Array.from({ length: origins.size }, (_, at) => at + 1)).map((line) => origins.get(line)!);
}
