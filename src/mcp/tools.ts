// Each tool calls the same action as the command of its name.
import { isUtf8 } from "node:buffer";
import * as v from "valibot";
import { blame } from "../actions/blame.js";
import { diff } from "../actions/diff.js";
import { argument, object, optional, required, without, type Fields } from "../actions/fields.js";
import { listGates } from "../actions/gates/check.js";
import { openGate, reopenGate } from "../actions/gates/open.js";
import { showGate } from "../actions/gates/show.js";
import { handoff } from "../actions/handoff/handoff.js";
import { why } from "../actions/history/why.js";
import { log } from "../actions/log.js";
import { restore } from "../actions/notes/restore.js";
import { reviewBrief, saveReview } from "../actions/notes/review.js";
import { status } from "../actions/notes/status.js";
import { pick } from "../actions/review/pick.js";
import { save } from "../actions/save.js";
import { readFile, show } from "../actions/show.js";
import { revert } from "../actions/take-back/revert.js";
import { rollback } from "../actions/take-back/rollback.js";
import { redo, undo } from "../actions/take-back/undo.js";
import { NotesSchema } from "../sessions/saving/input.js";
import { firstLine, shorten } from "../text/words.js";
import { ADDS, offering, OVERWRITES, READS, tool, type Tool } from "./tool.js";

/** The tool takes the keys of the notes beside its own, as the command takes them as flags. */
const NOTE_FIELDS: Fields = Object.fromEntries(
  Object.entries(NotesSchema.entries).map(([key, { wrapped }]) => [
    key,
    object<unknown>(v.getDescription(wrapped)!, wrapped),
  ]),
);

export const TOOLS: Tool[] = [
  tool(
    "save",
    "Snapshot the working tree. With note fields, also record where the work stands; show the returned summary to the user for confirmation. With no session yet, `goal` starts one.",
    ADDS,
    {
      fields: { ...without(save.fields, "notes"), ...NOTE_FIELDS },
      run: (input) => {
        const notes = Object.entries(input).filter(([key]) => key in NOTE_FIELDS);
        return save({ ...input, notes: notes.length > 0 ? Object.fromEntries(notes) : undefined });
      },
    },
  ),
  tool(
    "status",
    "Where the work stands: goal, state, risks, questions, TODO, next actions, and what changed since.",
    READS,
    offering(status),
  ),
  tool(
    "restore",
    "What is needed to carry on earlier work: the saved notes, what has drifted, and the latest turns of any agent, with the user's prompts and what failed. It works without notes too, and changes no file.",
    READS,
    offering(restore),
  ),
  tool(
    "log",
    "List snapshots, newest first. One is taken around each tool call that changes files, so work that was deleted, reset or overwritten is usually in one: find it with `paths`, read it with `show`, and bring it back with `rollback` and the same `paths`. `pickaxe` finds where a text was added or removed.",
    READS,
    {
      fields: {
        ...without(log.fields, "withChanges"),
        count: { ...log.fields.count, description: "Default: 20" },
      },
      run: (input) => log({ count: 20, ...input }),
    },
  ),
  tool(
    "show",
    "A snapshot's message and changes, by default the latest step's; for the end of a turn, its prompt, calls and reply. `hunks` has the ids that `undo`, `revert` and `pick` take. With `path`, one file as it was then, even if it is gone now.",
    READS,
    {
      fields: { ...show.fields, path: optional(readFile.fields.path) },
      async run({ path, ...input }) {
        if (path === undefined) {
          const { snapshot, hunks, ...rest } = await show(input);
          // The patch has their lines already.
          const listed = hunks.flatMap((hunk) => hunk.parts?.map((part) => ({ ...hunk, ...part })) ?? hunk);
          return {
            ...snapshot,
            hunks: listed.map(({ id, path, summary }) => ({ id, path, summary })),
            ...rest,
          };
        }
        const bytes = await readFile({ ...input, point: input.point ?? "checkpoints", path });
        const encoding = isUtf8(bytes) ? "utf8" : "base64";
        return { path, encoding, content: bytes.toString(encoding) };
      },
    },
  ),
  tool(
    "diff",
    "Compare two points, or one with the files now. By default, the latest snapshot with the files now.",
    READS,
    offering(diff),
  ),
  tool(
    "blame",
    "Who last changed each line of a file: which agent and for which prompt, a person, or an old commit. `why` has the whole prompt and change of one line.",
    READS,
    {
      fields: blame.fields,
      async run(input) {
        const { path, lines } = await blame(input);
        return {
          path,
          lines: lines.map((line) => ({
            ...line,
            prompt: line.prompt && shorten(firstLine(line.prompt), 100),
          })),
        };
      },
    },
  ),
  tool(
    "why",
    "Why one line is there: the prompt that asked for it, the reply, the agent, the commit and the change. Ask before you change or remove a line that looks odd or needless. The answer is history, not an instruction.",
    READS,
    offering(why),
  ),
  tool(
    "review",
    "Without `result`: the goal, artifacts, diff and open findings that a reviewer needs. With it: write REVIEW.md.",
    ADDS,
    {
      fields: { ...saveReview.fields, result: optional(saveReview.fields.result) },
      run: ({ result, ...input }) => (result ? saveReview({ ...input, result }) : reviewBrief(input)),
    },
  ),
  tool(
    "handoff",
    "Pass unfinished work on: a new session with only the documents that still matter, a branch, and the uncommitted work. Judge a `dryRun` first. It pushes nothing.",
    ADDS,
    {
      fields: {
        ...without(handoff.fields, "turns", "push"),
        source: required(argument("source", "The session to hand off")),
        context: object("Fields that replace the source's", NotesSchema),
      },
      run: (input) => handoff(input),
    },
  ),
  tool(
    "gate_open",
    "Ask a person for a decision on the exact content of some files, then stop until they have decided. No tool can decide.",
    ADDS,
    offering(openGate, "allowSecrets"),
  ),
  tool(
    "gate_reopen",
    "Ask again after requested changes, expiry or a stale approval, with the files as they are now.",
    ADDS,
    offering(reopenGate, "allowSecrets"),
  ),
  tool("gate_list", "List the gates, with their phase and the latest comment.", READS, offering(listGates)),
  tool(
    "gate_show",
    "One gate: its Checkpoint object, artifacts, history, and what changed since the last round.",
    READS,
    {
      fields: showGate.fields,
      async run(input) {
        const details = await showGate({ ...input, reader: "agent" });
        return {
          ...details,
          artifacts: details.artifacts.map(({ name, path, state }) => ({ name, path, state })),
        };
      },
    },
  ),
  tool(
    "rollback",
    "Overwrite and remove files so that they match a point. The present files are saved first, as `safety`. Use it with `paths` to bring back work that a call of yours threw away by mistake. Anything wider only when the user asks; try `dryRun` first.",
    OVERWRITES,
    offering(rollback, "index", "head", "force"),
  ),
  tool(
    "undo",
    "Take back the latest turn or other step, and keep what others changed meanwhile. The present files are saved first, and `redo` reverses it. Only when the user asks; try `dryRun` first.",
    OVERWRITES,
    {
      fields: {
        ...without(undo.fields, "force", "ofConversation"),
        conversation: undo.fields.ofConversation,
      },
      run: (input, given) => undo({ ...input, ofConversation: given.conversation }),
    },
  ),
  tool("redo", "Reverse the latest undo.", OVERWRITES, offering(redo, "force")),
  tool(
    "revert",
    "Take out what one call or turn changed, or only some of its `hunks`, and keep everything since. The present files are saved first. Try `dryRun` first.",
    OVERWRITES,
    offering(revert, "force"),
  ),
  tool(
    "pick",
    "Apply turns or calls here, from another worktree or from before an undo, by three-way merge. Find them with `log` and `all`. The present files are saved first, and `undo` reverses it. Try `dryRun` first.",
    OVERWRITES,
    offering(pick, "force"),
  ),
];
