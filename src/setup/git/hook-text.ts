// The shell text that leads from a git hook to our script for it. None of it names a path of this machine.
import { basename, dirname, join } from "node:path";

export const GIT_EVENTS = [
  "pre-commit",
  "post-commit",
  "post-merge",
  "pre-rebase",
  "post-rewrite",
  "pre-merge-commit",
  "pre-push",
  "post-checkout",
];

/** This hook only equips new worktrees. */
export const WORKTREE_EVENT = "post-checkout";

/** Whether the lack of this hook is only worth a warning: it applies no rule, and the next hook saves what it would have. */
export const isOptional = (event: string): boolean =>
  [WORKTREE_EVENT, "post-commit", "post-rewrite"].includes(event);

/** Relative to the common git folder. A hook that mentions it is taken to call it. */
export const scriptPath = (event: string): string => `checkpoint/hooks/${event}`;

const locate = (event: string): string =>
  `checkpoint_hook="$(git rev-parse --git-common-dir)/${scriptPath(event)}"`;

/** Only a gate stops git. A script that is damaged or unreadable fails with another code. */
const STOP_FOR_A_GATE =
  '{ checkpoint_code=$?; case $checkpoint_code in [3-7]) exit "$checkpoint_code"; esac; }';

/** Does nothing for someone who has not run `init`. */
export function callLine(event: string, args = ' "$@"'): string {
  return `${locate(event)}; test ! -f "$checkpoint_hook" || sh "$checkpoint_hook"${args} || ${STOP_FOR_A_GATE}`;
}

/** As in the scripts in hooks/. */
const SKIPPED_WHEN: Partial<Record<string, string>> = {
  "post-commit": 'test ! -d "$(git rev-parse --git-dir)/rebase-merge" || return 0; ',
  "post-rewrite": 'test "$1" != amend || return 0; ',
};

/**
 * For every repository, so it runs no file of one. It leaves a repository that had `init` to its own hooks, and starts
 * the program only where an agent has worked or there are rules. A push may be of any branch, with its own rules.
 */
export function globalCallLine(event: string): string {
  const isSetUp = 'test -f "$checkpoint_dir/checkpoint/installed.json"';
  const hasAgent =
    'checkpoint_use=; for checkpoint_at in "$checkpoint_dir" "$checkpoint_dir"/worktrees/*; do test ! -d "$checkpoint_at/checkpoint/conversations" || checkpoint_use=1; done';
  const tips = event === "pre-push" ? "HEAD $(git rev-parse --branches)" : "HEAD";
  const hasRules = `for checkpoint_at in ${tips}; do git ls-tree --full-tree --name-only $checkpoint_at 2>/dev/null; done | grep -qiE '^[.]checkpoint[.]ya?ml$'`;
  const isWanted = `{ test -n "$checkpoint_use" || ${hasRules}; }`;
  return `${SKIPPED_WHEN[event] ?? ""}command -v git-checkpoint >/dev/null || return 0; checkpoint_dir=$(git rev-parse --git-common-dir); ${hasAgent}; ${isSetUp} || ! ${isWanted} || git checkpoint hook git ${event} "$@" || ${STOP_FOR_A_GATE}`;
}

const FEED_REFS = `printf '%s\\n' "$checkpoint_refs" | sed '/^$/d'`;
const LFS_REASON =
  "  # Git LFS installs its hook only where there is none, so this one uploads in its place.";

/** Without these, a repository that takes up LFS after `init` would push pointers and no content. */
const LFS_LINES = [
  LFS_REASON,
  '  if test -d "$(git rev-parse --git-common-dir)/lfs" || git config lfs.storage >/dev/null; then',
  `    ! git lfs version >/dev/null 2>&1 || ${FEED_REFS} | git lfs pre-push "$@" || exit`,
  "  fi",
];

export const uploadsForLfs = (hook: string): boolean => hook.includes(LFS_REASON);

/** For the top of a shell script. What follows still gets its input. */
export function callLines(event: string, forLfsToo = false): string[] {
  if (event !== "pre-push") return [callLine(event)];
  return [
    locate(event),
    'if test -f "$checkpoint_hook"; then',
    "  checkpoint_refs=$(cat)",
    `  ${FEED_REFS} | sh "$checkpoint_hook" "$@" || ${STOP_FOR_A_GATE}`,
    ...(forLfsToo ? LFS_LINES : []),
    '  test -z "$checkpoint_refs" || exec <<CHECKPOINT_REFS',
    "$checkpoint_refs",
    "CHECKPOINT_REFS",
    "fi",
  ];
}

/**
 * Where a hook goes when a wrapper replaces it: beside the hooks folder, so its name and relative paths
 * still work.
 */
export const movedHookPath = (file: string): string =>
  join(`${dirname(file)}.before-checkpoint`, basename(file));

/** Replaces a hook that we cannot add lines to (a link, or not a shell script). It runs ours, then that one. */
export function wrapperScript(event: string, name: string): string {
  return [
    "#!/bin/sh",
    "# git-checkpoint: runs its own hook, then the one that was here. `git checkpoint uninstall` moves that back.",
    ...callLines(event),
    'hooks=$(cd "$(dirname "$0")" && pwd -P)',
    'kept="$hooks.before-checkpoint"',
    "# The earlier hook may look for files beside itself.",
    'for file in "$hooks"/*; do',
    '  test -e "$kept/${file##*/}" || ln -s "../${hooks##*/}/${file##*/}" "$kept/" 2>/dev/null',
    "done",
    `test -x "$kept/${name}" && ! test "$kept/${name}" -ef "$0" || exit 0`,
    `exec "$kept/${name}" "$@"`,
    "",
  ].join("\n");
}
