// Reads a long timeline through one `git rev-list`, for callers that need few of its snapshots in full.
import { missingObject } from "../../git/reader.js";
import type { Repo } from "../../git/repo.js";
import { failureOf } from "../../git/run.js";
import { parseSnapshot, type SnapshotRecord } from "../format/snapshot.js";

/** A snapshot's commit as text, which costs nothing until it is asked something. */
export class Skimmed {
  readonly commit: string;

  constructor(private readonly text: string) {
    this.commit = text.slice(0, text.indexOf(" "));
  }

  /** A trailer's value as it is written. */
  trailer(key: string): string | undefined {
    const label = `\nCheckpoint-${key}: `;
    const at = this.text.indexOf(label);
    return at === -1 ? undefined : this.text.slice(at + label.length, this.text.indexOf("\n", at + 1));
  }

  parse(): SnapshotRecord {
    const end = this.text.indexOf("\n");
    const [oid, tree, time, ...parents] = this.text.slice(0, end).trim().split(" ") as [
      string,
      string,
      string,
    ];
    const message = this.text.slice(end + 1);
    const record = parseSnapshot({ oid, tree, parents, author: "", time: Number(time), message });
    if (!record) throw missingObject(`the snapshot in commit ${oid}`);
    return record;
  }
}

export interface Skim {
  /** Newest first, in the portions in which git has delivered them. */
  portions: AsyncGenerator<Skimmed[]>;
  stop(): void;
}

/** Git starts at once, and reads ahead until it is stopped. */
export function skim(repo: Repo, ...revisions: string[]): Skim {
  const format = ["--no-commit-header", "--format=%H %T %ct %P%n%B%x00"];
  const child = repo.git.spawn(["rev-list", ...format, ...revisions, "--"], { env: { GIT_FLUSH: "0" } });
  const chunks: string[] = [];
  let stderr = "";
  let status: number | undefined;
  let wake = (): void => {};
  child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
    chunks.push(chunk);
    wake();
  });
  child.stderr.on("data", (chunk: Buffer) => (stderr += chunk.toString()));
  child.on("error", (error) => (stderr += error.message));
  child.on("close", (code) => {
    status = code ?? 128;
    wake();
  });
  async function* portions(): AsyncGenerator<Skimmed[]> {
    let rest = "";
    while (chunks.length > 0 || status === undefined) {
      if (chunks.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      const texts = (rest + (chunks.shift() ?? "")).split("\0\n");
      rest = texts.pop()!;
      yield texts.map((text) => new Skimmed(text));
    }
    if (status !== 0) throw failureOf("rev-list", stderr);
  }
  return { portions: portions(), stop: () => void child.kill() };
}

/** Like `walkBack`. It costs a process, and saves a round trip to git for each snapshot. */
export async function* skimBack(
  repo: Repo,
  start: SnapshotRecord | undefined,
): AsyncGenerator<SnapshotRecord, undefined> {
  if (!start) return;
  const source = skim(repo, start.commit);
  try {
    for await (const portion of source.portions) for (const entry of portion) yield entry.parse();
  } finally {
    source.stop();
  }
}
