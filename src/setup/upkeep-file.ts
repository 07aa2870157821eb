import * as v from "valibot";
import { sideFile, sidePath } from "../git/side-file.js";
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

/** An empty file, from when packing is started until it has succeeded. */
export const packingMark = sidePath("common", "packing");
