// Writes a backup's objects as a pack, in the backup itself or in a repository that is being recovered.
import { join } from "node:path";
import type { Repo } from "../git/repo.js";
import { namesIn, replaceFile } from "../os/files.js";
import { nameOf } from "../os/paths.js";

export const packFolder = (gitDir: string): string => join(gitDir, "objects", "pack");

/** Leaves out the objects that these packs have. */
export const unlessIn = (packs: readonly string[]): string[] => [
  "--honor-pack-keep",
  ...packs.map((pack) => `--keep-pack=${nameOf(pack)}`),
];

/** `input` names objects, or with `--revs` leads to them. Resolves to the pack's file name, unless it would be empty. */
export async function packInto(
  backup: Repo,
  folder: string,
  input: readonly string[],
  flags: readonly string[],
): Promise<string[]> {
  if (input.length === 0) return [];
  const args = [
    "pack-objects --quiet --non-empty --delta-base-offset --missing=allow-any",
    ...flags,
    join(folder, "pack"),
  ];
  const names = (await backup.git.lines(args, { input })).map((hash) => `pack-${hash}`);
  // The mark tells git that what these objects lack can be fetched, as in the partial clone that they came from.
  if (isPartial(backup.commonDir))
    for (const name of names) replaceFile(join(folder, `${name}.promisor`), "");
  return names.map((name) => `${name}.pack`);
}

export const isPartial = (gitDir: string): boolean =>
  namesIn(packFolder(gitDir)).some((name) => name.endsWith(".promisor"));
