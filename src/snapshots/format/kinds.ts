// Every kind of snapshot, and what it means to `undo`, `prune` and `log`. docs/storage.md says when each is taken.

export interface Meaning {
  /**
   * `state`: only a state of the files. `turn-start`, `turn-end`: all between the two is one step.
   * `reversible`: it changed files, and its safety snapshot reverses that exactly.
   * `jump`: it returned to its target, so the next undo carries on from there.
   */
  undo: "state" | "turn-start" | "turn-end" | "reversible" | "jump";
  /**
   * `retention`: old ones are thinned out unasked. `calls`: the same, and sooner.
   * `on-request`: only `--older-than` and `--keep` drop it.
   */
  prune: "calls" | "retention" | "on-request" | "never";
  /** Put before the message in a list, where two snapshots have the same one. */
  log?: "Before" | "After";
}

const KINDS = {
  manual: { undo: "state", prune: "on-request" },

  start: { undo: "state", prune: "never" },
  notes: { undo: "state", prune: "never" },
  review: { undo: "state", prune: "never" },
  handoff: { undo: "state", prune: "never" },

  safety: { undo: "state", prune: "retention" },
  rollback: { undo: "reversible", prune: "retention" },
  revert: { undo: "reversible", prune: "retention" },
  take: { undo: "reversible", prune: "never" },
  undo: { undo: "jump", prune: "retention" },
  redo: { undo: "jump", prune: "retention" },

  prompt: { undo: "turn-start", prune: "retention", log: "Before" },
  turn: { undo: "turn-end", prune: "retention", log: "After" },
  message: { undo: "state", prune: "retention" },
  "before-call": { undo: "state", prune: "calls" },
  call: { undo: "state", prune: "calls" },
  compact: { undo: "state", prune: "retention" },

  nested: { undo: "state", prune: "retention" },
  init: { undo: "state", prune: "retention" },
  watch: { undo: "state", prune: "retention" },
  run: { undo: "state", prune: "retention" },
  "pre-commit": { undo: "state", prune: "retention" },
  "post-merge": { undo: "state", prune: "retention" },
  "pre-rebase": { undo: "state", prune: "retention" },
} as const satisfies Record<string, Meaning>;

export type Kind = keyof typeof KINDS;

/** A later version may have written a kind that this one lacks. Such a snapshot opens, and is never dropped. */
const UNKNOWN: Meaning = { undo: "state", prune: "never" };

export const isKind = (word: string): word is Kind => Object.hasOwn(KINDS, word);

export const meaningOf = ({ kind }: { kind: string }): Meaning => (isKind(kind) ? KINDS[kind] : UNKNOWN);

const SCOPES = ["code", "notes", "paths", "index", "head", "session", "nested"] as const;

/** A part of the worktree that a step covered. `paths` says that it was limited to some files. */
export type Scope = (typeof SCOPES)[number];

export const formatScope = (scope: readonly Scope[]): string => scope.join(" ");

export const parseScope = (text: string): Scope[] =>
  SCOPES.filter((scope) => text.split(" ").includes(scope));
