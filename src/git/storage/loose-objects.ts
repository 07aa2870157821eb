// Writes objects as git's loose files. For a handful of them, `git unpack-objects` takes three times as long,
// and that would be a tenth of a save and a third of a hook.
import { mkdirSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt, systemCode } from "../../errors.js";
import { createFlushed, isAbsence, namesIn, removeAll, statIfPresent } from "../../os/files.js";
import { renamePath } from "../../os/held-files.js";
import { ownerName } from "../../os/owner.js";
import { objectHeader, type NewObject } from "../objects.js";
import type { Repo } from "../repo.js";

/** `git gc` removes a folder of objects whenever it is empty, which may be just after it was made. */
const ATTEMPTS = 3;

let drafts = 0;

/** Like git, renews the time of an object that is there already, so that `git prune` leaves it. */
function freshen(file: string): boolean {
  // An empty one was left by a power cut.
  if (!statIfPresent(file)?.size) return false;
  const now = new Date();
  return attempt(() => (utimesSync(file, now, now), true)) ?? false;
}

function moveIntoPlace(draft: string, file: string): void {
  for (let tried = 1; ; tried++) {
    try {
      return renamePath(draft, file);
    } catch (error) {
      if (!isAbsence(error) || tried === ATTEMPTS) throw error;
    }
    try {
      mkdirSync(dirname(file));
    } catch (error) {
      if (systemCode(error) !== "EEXIST") throw error;
    }
  }
}

/** `store` is a folder of objects. Each object has been flushed to disk before it gets its name. */
export async function writeLoose(store: string, objects: ReadonlyMap<string, NewObject>): Promise<void> {
  const { deflateSync } = process.getBuiltinModule("node:zlib");
  // `git prune` clears what a crash leaves under this name.
  const prefix = `${store}/tmp_obj_${ownerName(process.pid)}`;
  const writes = [...objects].map(async ([oid, { type, content }]) => {
    const file = `${store}/${oid.slice(0, 2)}/${oid.slice(2)}`;
    if (freshen(file)) return;
    const draft = `${prefix}-${drafts++}`;
    try {
      const bytes = Buffer.concat([objectHeader(type, content), content]);
      await createFlushed(draft, deflateSync(bytes, { level: 1 }), 0o444);
      moveIntoPlace(draft, file);
    } catch (error) {
      attempt(() => removeAll(draft));
      throw error;
    }
  });
  await Promise.allSettled(writes);
  await Promise.all(writes);
}

/** Git takes such a file for the object, and so never writes that object again. */
export function emptyObjectFiles(repo: Repo): string[] {
  const objects = join(repo.commonDir, "objects");
  return namesIn(objects)
    .filter((name) => /^[0-9a-f]{2}$/.test(name))
    .flatMap((name) => namesIn(join(objects, name)).map((rest) => join(objects, name, rest)))
    .filter((file) => /[0-9a-f]{38}$/.test(file) && statIfPresent(file)?.size === 0);
}
