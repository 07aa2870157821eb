import type { CommitId } from "../../git/objects.js";
import { missingObject } from "../../git/reader.js";
import type { Repo } from "../../git/repo.js";
import { failureOf } from "../../git/run.js";
import { parseSnapshot, type SnapshotRecord } from "../format/snapshot.js";

/** Yields `start` and each snapshot before it, like `walkBack`. It costs a process, and saves a round trip to git for each. */
export async function* skimBack(
  repo: Repo,
  start: CommitId,
  ...limits: string[]
): AsyncGenerator<SnapshotRecord, undefined> {
  const format = ["--no-commit-header", "--format=%H %T %ct %P%n%B%x00"];
  const child = repo.git.spawn(["rev-list", ...format, start, ...limits, "--"], { env: { GIT_FLUSH: "0" } });
  let [rest, stderr] = ["", ""];
  child.stderr.on("data", (chunk: Buffer) => (stderr += chunk.toString()));
  child.on("error", (error) => (stderr += error.message));
  const status = new Promise((done) => child.on("close", done));
  try {
    for await (const chunk of child.stdout.setEncoding("utf8")) {
      const texts = (rest + (chunk as string)).split("\0\n");
      rest = texts.pop()!;
      for (const text of texts) {
        const end = text.indexOf("\n");
        const [oid = "", tree = "", time, ...parents] = text.slice(0, end).trim().split(" ");
        const record = parseSnapshot({
          oid,
          tree,
          parents,
          author: "",
          time: Number(time),
          message: text.slice(end + 1),
        });
        if (!record) throw missingObject(`the snapshot in commit ${oid}`);
        yield record;
      }
    }
    if ((await status) !== 0) throw failureOf("rev-list", stderr);
  } finally {
    child.kill();
  }
}
