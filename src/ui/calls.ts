// All that the page can ask for. These calls are private to it, and change with it.
import { blame } from "../actions/blame.js";
import { compare } from "../actions/browse/compare.js";
import { overview } from "../actions/browse/overview.js";
import { notesChange, sessionDocument, sessionNotes } from "../actions/browse/session.js";
import { gateSignatures } from "../actions/browse/signatures.js";
import { timelinePage } from "../actions/browse/timeline.js";
import { turnView } from "../actions/browse/turn.js";
import { object, required, schemaOf, text, type Fields, type Values } from "../actions/fields.js";
import { listGatesWithHeld } from "../actions/gates/check.js";
import { decide } from "../actions/gates/decide.js";
import { showGate } from "../actions/gates/show.js";
import { withdrawGate } from "../actions/gates/withdraw.js";
import { why } from "../actions/history/why.js";
import { sessions } from "../actions/notes/list.js";
import { compareAttempts } from "../actions/review/attempts.js";
import { commit } from "../actions/review/commit.js";
import { addComment, deleteComment, keepHunks, review, unreviewed } from "../actions/review/unreviewed.js";
import { revert } from "../actions/take-back/revert.js";
import { stepAfterReading } from "../gates/details.js";
import { termsOf } from "../gates/storage/objects.js";
import { asContent } from "../snapshots/files/content.js";
import { validate } from "../text/validate.js";
import {
  applyCommit,
  applyStep,
  inWorktree,
  isPossible,
  previewCommit,
  previewStep,
  StepSchema,
  type Context,
} from "./steps.js";

export interface Call<Input, Result> {
  /** Such calls run one at a time. */
  writes: boolean;
  run(input: Input, context: Context): Promise<Result>;
}

function call<F extends Fields, Result>(
  access: "reads" | "writes",
  fields: F,
  run: (input: Values<F> & Context) => Promise<Result>,
): Call<Values<F>, Result> {
  const schema = schemaOf(fields);
  return {
    writes: access === "writes",
    run: (input, context) => run({ ...validate(schema, input, { name: "the request" }), ...context }),
  };
}

/** For an action that runs in the worktree which the page names. */
function callIn<F extends Fields, Result>(
  access: "reads" | "writes",
  fields: F,
  run: (input: Values<F> & Context) => Promise<Result>,
): Call<Values<F> & { folder?: string | undefined }, Result> {
  return call(access, { ...fields, folder: text("The top of a worktree") }, async (input) =>
    run(await inWorktree(input as Values<F> & Context, (input as { folder?: string }).folder)),
  ) as Call<Values<F>, Result>;
}

const { points, message } = commit.fields;
const step = required(object("What to do to the files", StepSchema));

export const CALLS = {
  overview: call("reads", overview.fields, overview),
  timeline: call("reads", timelinePage.fields, timelinePage),
  compare: call("reads", compare.fields, compare),
  turn: call("reads", turnView.fields, turnView),
  blame: call("reads", blame.fields, (input) => blame({ ...input, path: `${input.root}/${input.path}` })),
  why: call("reads", why.fields, (input) => why({ ...input, place: `${input.root}/${input.place}` })),
  preview: call("reads", { step }, ({ step, ...context }) => previewStep(step, context)),
  isPossible: call("reads", { step }, ({ step, ...context }) => isPossible(step, context)),
  apply: call(
    "writes",
    { step, digest: required(text("That of the preview")) },
    ({ step, digest, ...context }) => applyStep(step, digest, context),
  ),
  unreviewed: call("reads", unreviewed.fields, unreviewed),
  review: callIn("reads", review.fields, review),
  attempts: call("reads", compareAttempts.fields, compareAttempts),
  keep: callIn("writes", keepHunks.fields, keepHunks),
  // A hunk's id says what its file held when it was shown, so a drop needs no preview.
  drop: callIn(
    "writes",
    { turns: review.fields.turns, hunks: required(revert.fields.hunks) },
    ({ turns: [point = "", ...laterTurns], ...input }) => revert({ ...input, point, laterTurns, turn: true }),
  ),
  comment: callIn("writes", addComment.fields, addComment),
  deleteComment: callIn("writes", deleteComment.fields, deleteComment),
  previewCommit: callIn("reads", { points }, previewCommit),
  commit: callIn(
    "writes",
    { points, message: required(message), digest: required(text("That of the preview")) },
    (input) => applyCommit(input, input.digest),
  ),
  sessions: call(
    "reads",
    sessions.fields,
    async (input) => (await sessions({ ...input, all: true })).sessions,
  ),
  notes: call("reads", sessionNotes.fields, sessionNotes),
  document: call("reads", sessionDocument.fields, sessionDocument),
  notesChange: call("reads", notesChange.fields, notesChange),
  gates: call("reads", listGatesWithHeld.fields, async (input) =>
    (await listGatesWithHeld({ ...input, reader: "person" })).map(({ gate, held }) => ({
      ...gate,
      held,
      id: `${gate.run}/${gate.name}`,
    })),
  ),
  gate: call("reads", showGate.fields, async (input) => {
    const shown = await showGate({ ...input, reader: "person" });
    const { object, artifacts, ...details } = shown;
    return {
      ...details,
      ...(await gateSignatures({ ...input, commits: details.history.map(({ commit }) => commit) })),
      actions: termsOf(object).actions.filter((action) => action !== "approve" || !details.isUnreadable),
      expiresAt: termsOf(object).expiresAt,
      nextStep: stepAfterReading(shown) ?? null,
      artifacts: artifacts.map((pin) => ({ ...pin, content: pin.content && asContent(pin.content) })),
    };
  }),
  decide: call("writes", { ...decide.fields, round: required(decide.fields.round) }, decide),
  withdraw: call("writes", withdrawGate.fields, withdrawGate),
};
