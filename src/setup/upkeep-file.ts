import { join } from "node:path";
import * as v from "valibot";
import { sideFile, sidePath, type Place } from "../git/side-file.js";
import { namesIn, removeAll, replaceFile } from "../os/files.js";
import { notList } from "../text/schemas.js";

/** Its time says when upkeep was last started, and its content how that went. */
export const upkeepFile = sideFile({
  name: "upkeep.json",
  home: "common",
  holds: "how the daily upkeep last went",
  ifDamaged: "rebuild",
  schema: () =>
    notList(
      v.object({
        time: v.optional(v.string()),
        failure: v.optional(v.object({ message: v.string(), hint: v.string() })),
      }),
    ),
});

export const garbageFile = sideFile({
  name: "garbage.json",
  home: "common",
  holds: "when snapshots were last dropped, and when git gc last followed",
  ifDamaged: "rebuild",
  schema: () => notList(v.object({ droppedAt: v.optional(v.number()), collectedAt: v.optional(v.number()) })),
});

/** Its time is when packing was last started. It holds the count of loose objects that were left then, if any were. */
export const packingMark = sidePath("common", "packing");

/** Like git, this judges by one of the 256 folders. */
export const looseSample = ({ commonDir }: Place): number => namesIn(join(commonDir, "objects/17")).length;

/** What is still loose after packing is unreachable, and no reason to pack again. */
export function markPacked(place: Place): void {
  const left = looseSample(place);
  if (left > 0) replaceFile(packingMark(place), String(left));
  else removeAll(packingMark(place));
}
