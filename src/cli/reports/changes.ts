import { withStatus, type ChangedFiles } from "../../snapshots/files/summary.js";

/** A label and a line for each change that no patch shows. */
export const unshownFacts = ({
  ignored,
  unsaved,
}: Omit<ChangedFiles, "changes">): (readonly [string, string])[] => [
  ...ignored.map((file) => ["Ignored", withStatus(file)] as const),
  ...unsaved.map((file) => ["Unsaved", withStatus(file)] as const),
];
