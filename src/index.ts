export { diff, type DiffOptions, type DiffResult } from "./actions/diff.js";
export { log, type LogEntry, type LogOptions } from "./actions/log.js";
export { rollback, type RollbackOptions } from "./actions/rollback.js";
export { save, type SaveOptions, type SaveResult } from "./actions/save.js";
export { readFile, show, type ShowResult } from "./actions/show.js";
export type { RollbackResult, StepOptions } from "./actions/step.js";
export { redo, undo } from "./actions/undo.js";
export { CheckpointError } from "./errors.js";
export type { Snapshot } from "./snapshots/format.js";
