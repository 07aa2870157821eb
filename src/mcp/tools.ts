// Each tool calls the same action as the command of its name.
import { isUtf8 } from "node:buffer";
import * as v from "valibot";
import { diff } from "../actions/diff.js";
import { listGates } from "../actions/gates/check.js";
import { openGate, reopenGate } from "../actions/gates/open.js";
import { showGate } from "../actions/gates/show.js";
import { handoff } from "../actions/handoff/handoff.js";
import { log } from "../actions/log.js";
import { restore } from "../actions/notes/restore.js";
import { reviewBrief, saveReview } from "../actions/notes/review.js";
import { status } from "../actions/notes/status.js";
import { rollback } from "../actions/rollback.js";
import { save } from "../actions/save.js";
import { readFile, show } from "../actions/show.js";
import { NotesSchema } from "../sessions/input.js";
import { ReviewSchema } from "../sessions/review-file.js";
import { ADDS, amount, flag, OVERWRITES, READS, text, texts, tool, type Tool } from "./tool.js";

const POINT =
  'A snapshot\'s id or name, a git revision such as checkpoints~2, or a time such as "10 minutes ago"';
const point = v.pipe(v.string(), v.description(POINT));
const session = text(
  "A session's id or path. Give it if you know it; the default is the current one of the conversation that started this server",
);
const paths = texts("Only these files or folders");
const stat = flag("List the files instead of the patch");

export const TOOLS: Tool[] = [
  tool(
    "save",
    "Snapshot the working tree. With note fields, also record where the work stands; show the returned summary to the user for confirmation. With no session yet, `goal` starts one.",
    ADDS,
    {
      message: text("Describes the snapshot"),
      name: text("Names the snapshot"),
      session,
      amend: flag("Correct the latest entry instead of adding one"),
      ...NotesSchema.entries,
    },
    ({ message, name, session, amend, ...notes }, options) =>
      save({
        ...options,
        message,
        name,
        session,
        amend,
        notes: Object.keys(notes).length > 0 ? notes : undefined,
      }),
  ),
  tool(
    "status",
    "Where the work stands: goal, state, risks, questions, TODO, next actions, and what changed since.",
    READS,
    { session },
    (input, options) => status({ ...options, ...input }),
  ),
  tool(
    "restore",
    "The saved context needed to carry on with a session, and what has drifted since. It changes no file.",
    READS,
    {
      session,
      at: text(POINT),
      history: flag("Add the whole history"),
      peek: flag("Read another session than the current one"),
      budget: amount("The most characters to return"),
    },
    (input, options) => restore({ ...options, ...input }),
  ),
  tool(
    "log",
    "List snapshots, newest first.",
    READS,
    {
      count: amount("Default: 20"),
      all: flag("Cover every worktree"),
      session,
      grep: text("Text in the message or name"),
      paths,
    },
    (input, options) => log({ ...options, count: 20, ...input }),
  ),
  tool(
    "show",
    "A snapshot's message and changes, or one file as it was then.",
    READS,
    { point, path: text("The file to return"), stat },
    async (input, options) => {
      if (input.path === undefined)
        return show(input.point, { ...options, stat: input.stat }).then(({ snapshot, ...rest }) => ({
          ...snapshot,
          ...rest,
        }));
      const bytes = await readFile(input.point, input.path, options);
      const encoding = isUtf8(bytes) ? "utf8" : "base64";
      return { path: input.path, encoding, content: bytes.toString(encoding) };
    },
  ),
  tool(
    "diff",
    "Compare two points, or one with the files now. By default, the latest snapshot with the files now.",
    READS,
    { from: text(POINT), to: text(POINT), paths, stat },
    (input, options) => diff({ ...options, ...input }),
  ),
  tool(
    "review",
    "Without `result`: the goal, artifacts, diff and open findings that a reviewer needs. With it: write REVIEW.md.",
    ADDS,
    { session, result: v.optional(ReviewSchema) },
    ({ session, result }, options) =>
      result ? saveReview(result, { ...options, session }) : reviewBrief({ ...options, session }),
  ),
  tool(
    "handoff",
    "Pass unfinished work on: a new session with only the documents that still matter, a branch, and the uncommitted work. Judge a `dryRun` first. It pushes nothing.",
    ADDS,
    {
      source: v.string(),
      target: v.pipe(v.string(), v.description("A new name, or a session without notes")),
      branch: text("Default: handoff/<name>"),
      keep: texts("Artifacts to copy in any case"),
      drop: texts("Artifacts to leave behind"),
      keepReview: flag("Copy REVIEW.md"),
      context: v.optional(NotesSchema),
      work: flag("False leaves the uncommitted work out"),
      use: flag("False does not select the target"),
      dryRun: flag("Return the plan and change nothing"),
    },
    ({ source, target, ...input }, options) => handoff(source, target, { ...options, ...input }),
  ),
  tool(
    "gate_open",
    "Ask a person for a decision on the exact content of some files, then stop until they have decided. No tool can decide.",
    ADDS,
    {
      name: v.string(),
      reason: v.pipe(v.string(), v.description("Such as ConfirmDirectionBeforeImpl")),
      artifacts: texts("The files to pin"),
      run: text("Default: the current session"),
      stage: text("Default: the session's"),
      allow: texts("Some of approve, requestChanges, reject"),
      expires: text("An age such as 2d, or a time"),
    },
    ({ name, ...input }, options) => openGate(name, { ...options, ...input }),
  ),
  tool(
    "gate_reopen",
    "Ask again after requested changes, expiry or a stale approval, with the files as they are now.",
    ADDS,
    { gate: v.string() },
    ({ gate }, options) => reopenGate(gate, options),
  ),
  tool("gate_list", "List the gates, with their phase and the latest comment.", READS, {}, (_, options) =>
    listGates(options),
  ),
  tool(
    "gate_show",
    "One gate: its Checkpoint object, artifacts, history, and what changed since the last round.",
    READS,
    { gate: v.string() },
    async ({ gate }, options) => {
      const details = await showGate(gate, { ...options, reader: "agent" });
      return {
        ...details,
        artifacts: details.artifacts.map(({ name, path, state }) => ({ name, path, state })),
      };
    },
  ),
  tool(
    "rollback",
    "Overwrite and remove files so that they match a point. The present files are saved first, as `safety`. Only when the user asks; try `dryRun` first.",
    OVERWRITES,
    {
      point,
      paths,
      dryRun: flag("Return the plan and change nothing"),
      only: v.optional(v.picklist(["code", "notes"])),
      session,
    },
    ({ point: target, ...input }, options) => rollback(target, { ...options, ...input }),
  ),
];
