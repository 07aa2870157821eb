// Tells where the secrets in a push are, and how to take each out.
import { CheckpointError } from "../errors.js";
import type { SecretFinding } from "../secrets/scan.js";
import { FILES, journalOf, type Session } from "../sessions/session.js";
import { count, inertLine, shellWord } from "../text/words.js";
import type { MessageFinding } from "./secrets.js";

interface Place {
  /** Missing for gates. */
  session?: Session;
  holds: "notes" | "work" | "branch" | "gates";
}

export interface Outgoing extends Place {
  ref: string;
  oid: string;
}

export type Leak = (SecretFinding | MessageFinding) & Place;

const LISTED = 50;

function describe(leak: Leak): string {
  if ("commit" in leak)
    return `${leak.id}  the message of commit ${leak.commit.slice(0, 12)} (${leak.rule}, in the ${leak.holds})`;
  const { id, path, line, rule, session, holds } = leak;
  const file = holds === "notes" ? `${session?.folder}/${path}` : path;
  const where = {
    notes: "",
    gates: ", pinned by a gate",
    work: ", in the uncommitted work",
    branch: ", in a commit of the branch",
  }[holds];
  return `${id}  ${inertLine(file)}${line === null ? "" : `:${line}`} (${rule}${where})`;
}

function remedy(leak: Leak): string {
  const { session, holds } = leak;
  const path = "path" in leak ? leak.path : session ? FILES[journalOf(session)] : "";
  const prune = `\`git checkpoint prune --session ${shellWord(session?.id ?? "")} --path ${shellWord(holds === "notes" ? `${session?.folder}/${path}` : path)}\``;
  return {
    notes: `to take it out of the notes, edit the file, and clear its earlier versions with ${prune}`,
    work: `to take it out of the work, edit or ignore the file and run \`git checkpoint handoff --update\`; ${prune} clears earlier versions`,
    gates:
      "what a gate has recorded cannot be taken out; to keep it here, push sessions whose runs do not hold it",
    branch:
      "to take it out of the branch, check that branch out, rewrite the commit that added it, then run `git checkpoint handoff --update`",
  }[holds];
}

export function secretsError(leaks: readonly Leak[]): CheckpointError {
  const distinct = new Map<string, Leak>();
  for (const leak of leaks) if (!distinct.has(leak.id)) distinct.set(leak.id, leak);
  const listed = [...distinct.values()].slice(0, LISTED);
  const rest = distinct.size > LISTED ? [`and ${distinct.size - LISTED} more`] : [];
  const remedies = new Map(listed.map((leak) => [`${leak.holds} ${"commit" in leak}`, remedy(leak)]));
  const allow = listed.map(({ id }) => `--allow ${id}`).join(" ");
  return new CheckpointError(
    "secrets-found",
    [
      `found ${count(distinct.size, "possible secret")}, so nothing was sent:`,
      ...listed.map(describe),
      ...rest,
    ].join("\n"),
    [...new Set(remedies.values()), `if it is safe to share, push again with \`${allow}\``].join("\n"),
  );
}
