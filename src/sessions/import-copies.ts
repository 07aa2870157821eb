// Turns the copies that other tools kept in `.ai_state/.snapshots` into commits on a ref of their own.
import { readFileSync } from "node:fs";
import { blobId, Mode } from "../git/objects.js";
import { escapeRefName } from "../git/ref-names.js";
import type { Repo } from "../git/repo.js";
import { formatMessage, hasKnownFormat, parseMessage } from "../git/trailers.js";
import type { ObjectWriter } from "../git/writer.js";
import { namesIn, statIfPresent } from "../os/files.js";
import { compareText } from "../os/paths.js";
import { MAX_TEXT_BYTES } from "../text/decode.js";
import { parseTime } from "../text/time.js";

const FORMAT = 1;
const FILE = "_index.md";

export interface Copy {
  path: string;
  /** ISO 8601. From the file's name, or else from when it was last changed. */
  time: string;
}

export const importRef = (state: string): string =>
  `refs/checkpoint/imports/${escapeRefName(state.replace(/^\./, ""))}`;

function timeInName(name: string): number | undefined {
  const found =
    /(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:[-_T ]?(\d\d)[-_:.]?(\d\d)(?:[-_:.]?(\d\d))?(?:[-.]\d{3})?(Z)?)?/.exec(
      name,
    );
  const [, year, month, day, hour = "00", minute = "00", second = "00", zone = ""] = found ?? [];
  const epoch = /(?<!\d)(1\d{9})(\d{3})?(?!\d)/.exec(name);
  return epoch
    ? Number(epoch[1]) * 1000
    : parseTime(`${year}-${month}-${day} ${hour}:${minute}:${second}${zone}`, 0);
}

async function alreadyImported(repo: Repo, ref: string): Promise<Set<string>> {
  const imported = new Set<string>();
  for (
    let commit = await repo.objects.commit(ref);
    commit;
    commit = await repo.objects.commit(commit.parents[0] ?? "")
  ) {
    const { trailers } = parseMessage(commit.message);
    if (hasKnownFormat(trailers, FORMAT, ref))
      imported.add(`${trailers.File} ${(await repo.objects.fileAt(commit.tree, FILE))?.oid}`);
  }
  return imported;
}

/** The copies that are not on the ref yet, oldest first. */
export async function newCopies(repo: Repo, state: string): Promise<Copy[]> {
  const imported = await alreadyImported(repo, importRef(state));
  const copies = namesIn(`${repo.root}/${state}/.snapshots`).flatMap((name) => {
    const path = `${state}/.snapshots/${name}`;
    const stats = statIfPresent(`${repo.root}/${path}`);
    if (!/\.md$/i.test(name) || !stats?.isFile()) return [];
    if (stats.size > MAX_TEXT_BYTES) return (repo.warn(`${path} is over 10 MB, and was left out`), []);
    const isNew = !imported.has(`${path} ${blobId(repo.hash, readFileSync(`${repo.root}/${path}`))}`);
    return isNew ? { path, time: new Date(timeInName(name) ?? stats.mtimeMs).toISOString() } : [];
  });
  return copies.sort((a, b) => compareText(a.time + a.path, b.time + b.path));
}

/** Queues one commit for each copy, and returns the last. */
export async function commitCopies(
  writer: ObjectWriter,
  copies: readonly Copy[],
  parent: string | undefined,
  author: string,
): Promise<string | undefined> {
  let tip = parent;
  for (const { path, time } of copies) {
    const oid = writer.add("blob", readFileSync(`${writer.repo.root}/${path}`));
    const tree = await writer.editTree(undefined, new Map([[FILE, { mode: Mode.file, oid }]]));
    const message = formatMessage(`Import ${path}`, { Format: String(FORMAT), Kind: "import", File: path });
    tip = writer.addCommit({
      tree,
      parents: tip ? [tip] : [],
      author,
      time: Math.max(0, Math.floor(Date.parse(time) / 1000)),
      message,
    });
    await writer.flushIfLarge();
  }
  return tip;
}
