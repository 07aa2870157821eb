// REVIEW.md: the latest review.
import * as v from "valibot";
import { CheckpointError } from "../../errors.js";
import { textList } from "../../text/schemas.js";
import { respell, validate, type Source } from "../../text/validate.js";
import { spelled } from "../../text/words.js";
import { CONTENTS } from "../documents/contents.js";
import { comparisonKey, escapeLines, itemLines, oneLine } from "../documents/escape.js";
import type { Markdown } from "../documents/markdown.js";
import type { Section } from "../documents/outline.js";

const COMPLETIONS = ["Completed", "Partially Completed", "Not Completed", "Unclear"] as const;
const STATUSES = ["Open", "Resolved", "Won't Fix"] as const;
const SEVERITIES = ["Blocker", "High", "Medium", "Low"] as const;
const ORDER = [
  "Reviewed Session",
  "Review Date",
  "Goal Completion",
  "Findings",
  "Checkpoint Quality",
  "Open Questions",
  "Summary",
];
/** Marks a finding that was closed in the previous review, and is listed one last time. */
const CARRIED = "- **Closed In:** the previous review";

const words = v.optional(v.string());
const lines = v.optional(v.union([v.string(), textList()]));

export const ReviewSchema = v.strictObject({
  goalCompletion: v.picklist(COMPLETIONS),
  findings: v.optional(
    v.array(
      v.strictObject({
        id: v.optional(
          v.pipe(
            v.string(),
            v.regex(/^[Ff]-\d{1,6}$/, "should look like F-001"),
            v.description("Only for a finding of the earlier review"),
          ),
        ),
        title: words,
        status: v.optional(v.picklist(STATUSES)),
        resolution: v.optional(v.pipe(v.string(), v.description("Needed when the status is not Open"))),
        severity: v.optional(v.picklist(SEVERITIES)),
        impact: words,
        evidence: v.optional(
          v.pipe(v.string(), v.description("Cite files in backticks, such as `src/limiter.ts:40`")),
        ),
        recommendedFix: words,
      }),
    ),
  ),
  checkpointQuality: words,
  openQuestions: lines,
  summary: words,
});

/** The result of a review. An open finding of the earlier review that it does not mention stays open. */
export type Review = v.InferInput<typeof ReviewSchema>;
type Given = NonNullable<Review["findings"]>[number];

export interface Finding {
  id: string;
  title: string;
  status: string;
  severity: string;
  impact: string | null;
  evidence: string | null;
  recommendedFix: string | null;
  resolution: string | null;
}

const numberOf = (id: string): number => Number(id.slice(2));

export const REVIEW_WORDS = { goalCompletion: COMPLETIONS, status: STATUSES, severity: SEVERITIES };

function findingSections(review: Markdown | undefined): [Section, Finding][] {
  if (!review) return [];
  return review.sections(3).flatMap((section): [Section, Finding][] => {
    const [, id, title = ""] = /^\**(F-\d+)\**\s*[:：–—-]?\s*(.*)/is.exec(section.title) ?? [];
    const texts = review
      .items(section)
      .flatMap(({ text }) => text.split(/\n\s*[-*] (?=\**resolution\**\s*[:：])/i));
    const field = (label: string): string | null =>
      texts
        .map((text) => new RegExp(`^\\**${label}\\**\\s*[:：](?:\\*\\*)?\\s*(.*)`, "is").exec(text)?.[1])
        .find(Boolean) ?? null;
    const [status, severity] = [
      spelled(STATUSES, field("Status") ?? "Open"),
      spelled(SEVERITIES, field("Severity") ?? "Unrated"),
    ];
    const rest = {
      impact: field("Impact"),
      evidence: field("Evidence"),
      recommendedFix: field("Recommended Fix"),
      resolution: field("Resolution"),
    };
    return id ? [[section, { id: id.toUpperCase(), title, status, severity, ...rest }]] : [];
  });
}

const isClosed = ({ status }: Finding): boolean => /^(resolved|won.?t fix)/i.test(status);

export function openFindings(review: Markdown | undefined): Finding[] {
  return findingSections(review)
    .map(([, finding]) => finding)
    .filter((finding) => !isClosed(finding));
}

function findingLines(finding: Finding): string[] {
  const field = (label: string, value: string | null): string[] =>
    value ? itemLines("-", `**${label}:** ${value}`) : [];
  return [
    `### ${finding.id}: ${oneLine(finding.title)}`,
    "",
    ...field("Status", finding.status),
    ...(isClosed(finding) ? field("Resolution", finding.resolution).map((line) => line && `  ${line}`) : []),
    ...field("Severity", finding.severity),
    ...field("Impact", finding.impact),
    ...field("Evidence", finding.evidence),
    ...field("Recommended Fix", finding.recommendedFix),
  ];
}

function complete(given: Given, at: number, earlier: Finding | undefined, id: string): Finding {
  const blank = {
    title: "",
    status: "Open",
    severity: "",
    impact: null,
    evidence: null,
    recommendedFix: null,
    resolution: null,
  };
  // To report a closed finding again, without saying how it was closed, is to open it again.
  const reopened = given.resolution === undefined && { status: "Open", resolution: null };
  const before = earlier && isClosed(earlier) && !given.status ? { ...earlier, ...reopened } : earlier;
  const finding = { ...blank, ...before, ...(JSON.parse(JSON.stringify(given)) as Given), id } as Finding;
  const missing = !finding.title.trim()
    ? "title"
    : !finding.severity
      ? "severity"
      : isClosed(finding) && !finding.resolution
        ? "resolution"
        : undefined;
  if (missing === "title" && given.id)
    throw new CheckpointError(
      "bad-input",
      `findings[${at}] is ${id}, which no earlier review has`,
      "for a new finding, give a title and a severity",
    );
  if (missing)
    throw new CheckpointError("bad-input", `findings[${at}].${missing} is missing`, "add it and try again");
  return finding;
}

/** Writes REVIEW.md. Takes and returns the highest number that a finding has ever had, so that no id is used twice. */
export function writeReview(
  review: Markdown,
  given: Review,
  folder: string,
  day: string,
  highest: number,
): number {
  const earlier = findingSections(review);
  const used = Math.max(highest, ...earlier.map(([, { id }]) => numberOf(id)));
  let last = Math.max(used, ...(given.findings ?? []).map(({ id }) => (id ? numberOf(id) : 0)));
  const findings = new Map<number, string[]>();
  for (const [at, finding] of (given.findings ?? []).entries()) {
    const same = earlier.find(([, old]) =>
      finding.id
        ? numberOf(old.id) === numberOf(finding.id)
        : comparisonKey(old.title) === comparisonKey(finding.title ?? ""),
    )?.[1];
    const number = same ? numberOf(same.id) : finding.id ? numberOf(finding.id) : ++last;
    if (findings.has(number) || (!same && number <= used)) {
      throw new CheckpointError(
        "bad-input",
        `findings[${at}] reuses the id of another finding`,
        "give each finding once, and leave out the id of a new one",
      );
    }
    findings.set(
      number,
      findingLines(complete(finding, at, same, same?.id ?? `F-${String(number).padStart(3, "0")}`)),
    );
  }
  for (const [section, finding] of earlier) {
    const written = review.slice(review.trimmed(section));
    if (!findings.has(numberOf(finding.id)) && !(isClosed(finding) && written.includes(CARRIED))) {
      findings.set(numberOf(finding.id), isClosed(finding) ? [...written, CARRIED] : written);
    }
  }

  const prose = (text: string | undefined): string[] => escapeLines(text || "None.");
  const questions = [given.openQuestions ?? []].flat().filter(Boolean);
  const listed = [...findings]
    .sort(([a], [b]) => a - b)
    .flatMap(([, written]) => ["", ...written])
    .slice(1);
  const bodies = [
    prose(folder),
    [day],
    [given.goalCompletion],
    listed.length > 0 ? listed : prose(""),
    prose(given.checkpointQuality),
    questions.length > 0 ? questions.flatMap((question) => itemLines("-", question)) : prose(""),
    prose(given.summary),
  ];
  ORDER.forEach((title, at) => review.setBody(review.ensureSection(title, ORDER), bodies[at]!));
  review.syncContents();
  return last;
}

export const reviewTemplate = (): string[] => ["# REVIEW.md", "", `## ${CONTENTS}`];

export function checkReview(value: unknown, source: Source): Review {
  return validate(ReviewSchema, respell(value, REVIEW_WORDS), source);
}
