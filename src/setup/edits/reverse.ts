import type { FileChange } from "../record.js";
import { digest, LeftAlone } from "../desired.js";
import { withoutEntries } from "./agent-settings.js";
import { withoutBlock } from "./block.js";

/** What we write around our part in a file that we create, and the version that Qwen Code adds to it. */
const EMPTY_TEMPLATE = /^(#!\/bin\/sh|\{\s*(("version": 1|"\$version": \d+)\s*)?\})?\s*$/;

/** A file without our part, and with every later edit. Nothing, if it should not exist. */
export function reversed(change: FileChange, current: string): string | undefined {
  const before = change.before === null ? undefined : Buffer.from(change.before, "base64").toString("latin1");
  if (digest(current) === change.after) return before;
  if (current === before) return current;
  if (change.edit === "whole" || change.edit === "wrapper")
    throw new LeftAlone("it was edited after init wrote it");
  const rest = change.edit === "json" ? withoutEntries(current, before ?? "") : withoutBlock(current);
  return before === undefined && EMPTY_TEMPLATE.test(rest) ? undefined : rest;
}
