// Converts between a committed file and the content that a gate shows its reviewer.
import { createHash } from "node:crypto";
import { blobId, Mode, type Entry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { blobSizes } from "../../git/storage/sizes.js";
import type { TreeChange } from "../../git/trees.js";
import { requireWithin } from "../../limits.js";
import { remembered } from "../../text/maps.js";
import type { Pin } from "../storage/ledger.js";
import { MAX_ARTIFACT_BYTES, type Submission } from "./pins.js";

const PLACEHOLDER = /^(?:Submodule commit (\w+)|Blob (\w+), \d+ bytes: too large to store with the gate)\n$/;

export const isPlaceholder = (content: Buffer): boolean =>
  content.length < 200 && PLACEHOLDER.test(content.toString("latin1"));

/**
 * The content to pin for changes that git has stored. A submodule, or a file so large that other clones would refuse
 * the run, is pinned as a line that names its id.
 */
export async function submitCommitted(repo: Repo, changes: readonly TreeChange[]): Promise<Submission[]> {
  requireWithin("gateFiles", changes.length, "this change");
  const blobs = changes.flatMap(({ after }) => (after && after.mode !== Mode.submodule ? after.oid : []));
  const sizes = await blobSizes(repo, blobs);
  const stored = [...sizes.values()].filter((size) => size <= MAX_ARTIFACT_BYTES);
  requireWithin(
    "gateBytes",
    stored.reduce((sum, size) => sum + size, 0),
    "this change",
  );
  const contents = new Map<string, Promise<Buffer>>();
  const contentOf = ({ mode, oid }: Entry): Buffer | Promise<Buffer> => {
    if (mode === Mode.submodule) return Buffer.from(`Submodule commit ${oid}\n`);
    const size = sizes.get(oid)!;
    if (size > MAX_ARTIFACT_BYTES)
      return Buffer.from(`Blob ${oid}, ${size} bytes: too large to store with the gate\n`);
    return remembered(contents, oid, () => repo.objects.content(oid));
  };
  return Promise.all(
    changes.map(async ({ path, before, after }) => ({
      label: path,
      path,
      content: after && (await contentOf(after)),
      stored: after?.oid,
      replaces: before?.oid ?? "",
      modes: [before, after].some((side) => side && side.mode !== Mode.file && side.mode !== Mode.submodule)
        ? ([before, after].map((side) => (side && side.mode !== Mode.submodule ? side.mode : Mode.file)) as [
            number,
            number,
          ])
        : undefined,
    })),
  );
}

/**
 * Checks that a committed blob is the content that was approved, allowing for line endings and LFS. The pin's
 * `stored` id is no proof: the requester supplies it, through any filter they like.
 */
export async function matchesReviewedContent(
  repo: Repo,
  { blob }: Pin,
  oid: string | undefined,
): Promise<boolean> {
  if (blob === oid || blob === undefined) return blob === oid;
  const content = await repo.objects.content(blob);
  const text = content.toString("latin1");
  const hash = createHash("sha256").update(content).digest("hex");
  const forms = [
    text.replaceAll("\r\n", "\n"),
    `version https://git-lfs.github.com/spec/v1\noid sha256:${hash}\nsize ${content.length}\n`,
  ];
  const [, commit, large] = PLACEHOLDER.exec(text) ?? [];
  const ids = forms.map((form) => blobId(repo.hash, Buffer.from(form, "latin1")));
  return oid !== undefined && [commit, large, ...ids].includes(oid);
}
