import { CheckpointError } from "../../errors.js";
import { coveredBy } from "../../os/paths.js";
import type { Point } from "../timeline/points.js";
import { explainSkipped } from "./skip-reasons.js";

export function noSuchFile(point: Point, path: string, isFolder: boolean): CheckpointError {
  const cover = coveredBy(path, new Set(point.details.skipped.map((entry) => entry.path)));
  const [why] = explainSkipped(point.details.skipped.filter((entry) => entry.path === cover));
  const message = why
    ? `${point.id} skipped ${why}`
    : isFolder
      ? `${path || "."} is a folder`
      : `${point.id} has no file ${path}`;
  return new CheckpointError(
    "unknown-path",
    message,
    `see which snapshots changed it with \`git checkpoint log -- <path>\``,
  );
}
