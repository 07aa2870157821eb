// Every command, in the order of the help.
import type { CommandList } from "./command.js";

export const GROUPS: Record<string, CommandList> = {
  Snapshots: {
    save: () => import("./commands/save.js"),
    log: () => import("./commands/log.js"),
    show: () => import("./commands/show.js"),
    diff: () => import("./commands/diff.js"),
    blame: () => import("./commands/blame.js"),
    why: () => import("./commands/why.js"),
    summary: () => import("./commands/summary.js"),
    bisect: () => import("./commands/bisect.js"),
    rollback: () => import("./commands/take-back/rollback.js"),
    undo: () => import("./commands/take-back/undo.js"),
    redo: () => import("./commands/take-back/redo.js"),
    revert: () => import("./commands/take-back/revert.js"),
    pick: () => import("./commands/pick.js"),
    commit: () => import("./commands/commit.js"),
    worktree: () => import("./commands/worktree.js"),
    recover: () => import("./commands/recover.js"),
    watch: () => import("./commands/watch.js"),
    run: () => import("./commands/run.js"),
    prune: () => import("./commands/prune.js"),
  },
  Sessions: {
    start: () => import("./commands/notes/start.js"),
    use: () => import("./commands/notes/use.js"),
    close: () => import("./commands/notes/close.js"),
    sessions: () => import("./commands/notes/sessions.js"),
    status: () => import("./commands/notes/status.js"),
    restore: () => import("./commands/notes/restore.js"),
    resume: () => import("./commands/notes/resume.js"),
    review: () => import("./commands/notes/review.js"),
    import: () => import("./commands/notes/import.js"),
  },
  "Handoff and sharing": {
    handoff: () => import("./commands/sharing/handoff.js"),
    inbox: () => import("./commands/sharing/inbox.js"),
    take: () => import("./commands/sharing/take.js"),
    push: () => import("./commands/sharing/push.js"),
    pull: () => import("./commands/sharing/pull.js"),
  },
  Gates: {
    "gate open": () => import("./commands/gates/open.js"),
    "gate list": () => import("./commands/gates/list.js"),
    "gate show": () => import("./commands/gates/show.js"),
    "gate reopen": () => import("./commands/gates/reopen.js"),
    "gate withdraw": () => import("./commands/gates/withdraw.js"),
    "gate export": () => import("./commands/gates/export.js"),
    approve: () => import("./commands/gates/approve.js"),
    "request-changes": () => import("./commands/gates/request-changes.js"),
    reject: () => import("./commands/gates/reject.js"),
    "gate check": () => import("./commands/gates/check.js"),
    "gate wait": () => import("./commands/gates/wait.js"),
    "gate eval": () => import("./commands/gates/eval.js"),
    preflight: () => import("./commands/gates/preflight.js"),
  },
  "Set-up": {
    init: () => import("./commands/setup/init.js"),
    uninstall: () => import("./commands/setup/uninstall.js"),
    doctor: () => import("./commands/setup/doctor.js"),
  },
  "Other front ends": {
    ui: () => import("./commands/ui.js"),
    mcp: () => import("./commands/mcp.js"),
    hook: () => import("./commands/hook.js"),
    completion: () => import("./commands/completion.js"),
  },
};

/** The short help has only these. */
export const DAILY = [
  "init",
  "ui",
  "status",
  "log",
  "show",
  "undo",
  "redo",
  "pick",
  "commit",
  "why",
  "save",
  "rollback",
  "resume",
];

export const COMMANDS: CommandList = Object.fromEntries(Object.values(GROUPS).flatMap(Object.entries));
