import { requireTrust } from "../../gates/trust/trust.js";
import { checkOut, notebookOf, readNotes } from "../../sessions/checkout.js";
import { requireSession } from "../../sessions/current.js";
import type { Artifact } from "../../sessions/notes/artifacts.js";
import { TITLES } from "../../sessions/notes/context-file.js";
import {
  checkReview,
  openFindings,
  ReviewSchema,
  reviewTemplate,
  writeReview,
  type Finding,
} from "../../sessions/notes/review-file.js";
import { artifactsOf, firstKnown, projectChanges } from "../../sessions/reading/project-changes.js";
import { asData, findingLine, FINDINGS_TITLE, summarize } from "../../sessions/reading/summary.js";
import { captureWith, changeNotes, withNotesLock } from "../../sessions/saving/transaction.js";
import { renderPatch } from "../../snapshots/files/render.js";
import { stateOfCommit } from "../../snapshots/files/state.js";
import { localDay } from "../../text/time.js";
import { inert, inertLine } from "../../text/words.js";
import { action, previewAction } from "../action.js";
import { object, required, SESSION } from "../fields.js";

export interface ReviewBrief {
  session: string;
  goal: string | null;
  /** The project files that changed since the session began, and their diff. */
  artifacts: Artifact[];
  patch: string;
  findings: Finding[];
  text: string;
}

export interface ReviewResult {
  session: string;
  updated: string[];
  /** The findings that are open now, with their ids. */
  findings: Finding[];
}

const section = (title: string, lines: readonly string[]): string[] =>
  lines.length > 0 ? [[`## ${title}`, ...lines].join("\n")] : [];

/** What a reviewer needs. Writes nothing. */
export const reviewBrief = previewAction(
  { session: SESSION },
  async (preview, input): Promise<ReviewBrief> => {
    const { repo } = preview;
    const session = await requireSession(repo, input);
    await requireTrust(repo, session, "read");
    const [working, { book, record }] = await Promise.all([preview.filesNow(), readNotes(repo, session)]);
    const began = await firstKnown(preview, session, record?.facts.baseline);
    const baseline =
      began ??
      (await firstKnown(preview, session, record?.facts.head)) ??
      (await stateOfCommit(repo, working.head));
    const changes = await projectChanges(repo, baseline, working, session);
    const [artifacts, patch] = [
      await artifactsOf(preview, changes),
      (await renderPatch(repo, changes)).toString(),
    ];
    const summary = summarize(book);
    const written = (title: string): string[] =>
      section(title, [book.open("context")?.text(title) || []].flat());
    const details = ({ evidence, recommendedFix }: Finding): string =>
      [evidence, recommendedFix].map((text) => (text ? `\n  - ${inertLine(text)}` : "")).join("");
    const sections = [
      `# Review brief for ${session.id}`,
      ...[
        TITLES.goal,
        TITLES.state,
        TITLES.decision,
        TITLES.constraint,
        TITLES.todo,
        TITLES.artifact,
      ].flatMap(written),
      ...section(
        FINDINGS_TITLE,
        summary.findings.map((finding) => findingLine(finding) + details(finding)),
      ),
      ...section(
        "Files Changed Since the Session Began",
        artifacts.map(({ tag, path }) => `- [${tag}] ${inertLine(path)}`),
      ),
      ...(began && record?.facts.baseline !== began.head
        ? []
        : [
            `The session's start is not recorded here, so this is measured from ${baseline.head ? `commit ${baseline.head.slice(0, 12)}` : "an empty project"}.`,
          ]),
      ...(patch ? [`## Diff\n${patch.replaceAll("\r\n", "\n").trimEnd()}`] : []),
    ];
    return {
      session: session.id,
      goal: asData(summary).goal,
      artifacts,
      patch,
      findings: summary.findings,
      text: inert(sections.join("\n\n")),
    };
  },
);

/** Writes REVIEW.md, and no other file. */
export const saveReview = action(
  { session: SESSION, result: required(object("The review's result", ReviewSchema)) },
  async (repo, input): Promise<ReviewResult> => {
    const review = checkReview(input.result, { name: "the review" });
    const { conversation } = input;
    const session = await requireSession(repo, { session: input.session, conversation });
    return withNotesLock(repo, async (recorder) => {
      await requireTrust(repo, session, "use");
      const [working, checkout] = await Promise.all([
        captureWith(recorder, session),
        checkOut(repo, session),
      ]);
      const book = await notebookOf(checkout);
      const document = book.ensure("review", reviewTemplate);
      const highest = writeReview(
        document,
        review,
        session.folder,
        localDay(Date.now()),
        Number(checkout.record?.facts.findings) || 0,
      );
      const label = {
        kind: "review" as const,
        message: `Review: ${review.goalCompletion}`,
        session: session.id,
        conversation,
      };
      const { updated } = await changeNotes(recorder, working, {
        checkout,
        files: book.changes(),
        label,
        facts: (reviewed) => ({ reviewed, findings: String(highest) }),
      });
      return { session: session.id, updated, findings: openFindings(document) };
    });
  },
);
