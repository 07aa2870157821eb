// Every kind of snapshot, and what it means to `undo`, `prune` and `log`. docs/storage.md says when each is taken.

export interface Meaning {
  /**
   * Set for the result of an operation. `reversible`: `undo` reverses it, from its safety snapshot.
   * `passed`: it is itself an undo or a redo, so the next `undo` looks further back.
   */
  undo?: "reversible" | "passed";
  /**
   * `retention`: old ones are thinned out unasked. `calls`: the same, and sooner.
   * `on-request`: only `--older-than` and `--keep` drop it.
   */
  prune: "calls" | "retention" | "on-request" | "never";
  /** Put before the message in a list, where two snapshots have the same one. */
  log?: "Before" | "After";
}

const KINDS = {
  manual: { prune: "on-request" },

  start: { prune: "never" },
  notes: { prune: "never" },
  review: { prune: "never" },
  handoff: { prune: "never" },

  safety: { prune: "retention" },
  rollback: { undo: "reversible", prune: "retention" },
  revert: { undo: "reversible", prune: "retention" },
  pick: { undo: "reversible", prune: "retention" },
  take: { undo: "reversible", prune: "never" },
  undo: { undo: "passed", prune: "retention" },
  redo: { undo: "passed", prune: "retention" },

  prompt: { prune: "retention", log: "Before" },
  turn: { prune: "retention", log: "After" },
  message: { prune: "retention" },
  "before-call": { prune: "calls" },
  call: { prune: "calls" },
  compact: { prune: "retention" },

  nested: { prune: "retention" },
  init: { prune: "retention" },
  watch: { prune: "retention" },
  run: { prune: "retention" },
  "pre-commit": { prune: "retention" },
  "post-commit": { prune: "retention" },
  "post-merge": { prune: "retention" },
  "pre-rebase": { prune: "retention" },
} as const satisfies Record<string, Meaning>;

export type Kind = keyof typeof KINDS;

/** A later version may have written a kind that this one lacks. Such a snapshot opens, and is never dropped. */
const UNKNOWN: Meaning = { prune: "never" };

export const isKind = (word: string): word is Kind => Object.hasOwn(KINDS, word);

export const meaningOf = ({ kind }: { kind: string }): Meaning => (isKind(kind) ? KINDS[kind] : UNKNOWN);

const SCOPES = ["code", "notes", "paths", "hunks", "index", "head", "session", "nested"] as const;

/** A part of the worktree that an operation covered. `paths` says that it was limited to some files, and `hunks` to parts of them. */
export type Scope = (typeof SCOPES)[number];

export const formatScope = (scope: readonly Scope[]): string => scope.join(" ");

export const parseScope = (text: string): Scope[] =>
  SCOPES.filter((scope) => text.split(" ").includes(scope));
