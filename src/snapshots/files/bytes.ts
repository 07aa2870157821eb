// The bytes of a saved version, as they were on disk.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { blobId, isRegular } from "../../git/objects.js";
import { osPath } from "../../os/bytes.js";
import { withTemporaryFolder } from "../../os/temporary.js";
import { groupBy } from "../../text/maps.js";
import { Disk } from "../capture/disk.js";
import { checkOutAside } from "./checkout.js";
import type { Version, View } from "./view.js";

/**
 * Writes clean versions as `git checkout` would, below the new folder `into`. Resolves to the file for each path.
 * `now` tells which attributes are on disk.
 */
export async function checkOutVersions(
  versions: ReadonlyMap<string, Version>,
  into: string,
  now?: View,
): Promise<Map<string, string>> {
  const written = new Map<string, string>();
  for (const [at, [owner, own]] of [...groupBy(versions, ([, version]) => version.owner)].entries()) {
    const folder = `${into}-${at}`;
    await checkOutAside(owner.repo, {
      files: new Map(own.map(([path, version]) => [owner.local(path), version])),
      tree: owner.state.tree,
      workingTree: ((await now?.ownerOf(own[0]![0])) ?? owner).state.tree,
      into: folder,
    });
    for (const [path] of own) written.set(path, `${folder}/${owner.local(path)}`);
  }
  return written;
}

export const needsCheckout = ({ isExact, mode }: Version): boolean => !isExact && isRegular(mode);

/** The same versions, with the bytes that a checkout gives them. */
export function madeExact(versions: ReadonlyMap<string, Version>, now?: View): Promise<Map<string, Version>> {
  return withTemporaryFolder(async (folder) => {
    const files = await checkOutVersions(versions, join(folder, "files"), now);
    return new Map(
      [...versions].map(([path, version]) => [
        path,
        withBytes(version, readFileSync(osPath(files.get(path)!))),
      ]),
    );
  });
}

export function withBytes(version: Version, bytes: Buffer): Version {
  return { ...version, bytes, oid: blobId(version.store.hash, bytes), isExact: true };
}

/** The blob, without any conversion. A preview has not copied the ignored files, so it reads one that is unchanged from the disk. */
export async function blobOf(
  path: string,
  { bytes, store, oid, isIgnored, owner }: Version,
): Promise<Buffer> {
  if (bytes) return bytes;
  const disk = new Disk(owner.repo.root);
  const stats = isIgnored && owner.state.ignoredSet && owner.repo.scratch ? disk.stat(path) : undefined;
  return stats ? disk.read(path, stats) : store.objects.content(oid);
}

export async function bytesOf(path: string, version: Version, now?: View): Promise<Buffer> {
  return blobOf(
    path,
    needsCheckout(version) ? (await madeExact(new Map([[path, version]]), now)).get(path)! : version,
  );
}

/** By git's rule. */
export const isBinary = (bytes: Buffer): boolean => bytes.subarray(0, 8000).includes(0);
