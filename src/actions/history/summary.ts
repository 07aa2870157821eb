// Drafts a pull request's text, by rule.
import { CheckpointError, usageError } from "../../errors.js";
import { defaultBranches } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { pathsOf } from "../../os/paths.js";
import { codeSpan, oneLine } from "../../sessions/documents/escape.js";
import { isProjectFile } from "../../snapshots/capture/note-folders.js";
import { groupBy } from "../../text/maps.js";
import { asMarkdownText, blockQuote } from "../../text/markdown.js";
import { inert, shorten, some } from "../../text/words.js";
import { Authorship, type KnownTurn } from "../../turns/authorship/authorship.js";
import { changedLines, type ChangedLines } from "../../turns/authorship/changed-lines.js";
import {
  commitsInRange,
  listedTurn,
  resolveRange,
  workBehind,
  type ListedTurn,
  type TurnBehind,
  type WorkBehind,
} from "../../turns/authorship/range.js";
import { checksOf, describeEnding, type CommandRun } from "../../turns/commands/ran.js";
import type { Turn } from "../../turns/history.js";
import { previewAction, requireRepository } from "../action.js";
import { argument } from "../fields.js";

export interface SummaryResult {
  turns: ListedTurn[];
  text: string;
}

const LISTED_FILES = 30;

const files = (paths: readonly string[]): string => some(paths.map(codeSpan), LISTED_FILES);
const nameOfAgent = ({ agent, model }: KnownTurn): string =>
  asMarkdownText(`${agent ?? "An agent"}${model ? ` (${model})` : ""}`);

async function rangeOf(repo: Repo, typed: string | undefined): ReturnType<typeof resolveRange> {
  const [usual] = typed === undefined ? await defaultBranches(repo) : [];
  if (typed === undefined && !usual)
    throw usageError(
      "this repository has no default branch to start from",
      "name a range, such as `git checkpoint summary develop..`",
    );
  return resolveRange(repo, typed ?? `${usual}..`);
}

interface Checks {
  runs: CommandRun[];
  /** Whether the summarised files have changed since. Missing if that is not known. */
  areOutdated: boolean | undefined;
}

/** Those of the last turn, and of the turns after it that changed nothing. */
async function checksAfter(
  authorship: Authorship,
  last: TurnBehind | undefined,
  tree: string,
  paths: readonly string[],
): Promise<Checks> {
  const { repo } = authorship;
  const live = last?.id ? await authorship.liveTurn(last.id) : undefined;
  if (live?.history.repo !== repo) return { runs: last?.checks ?? [], areOutdated: undefined };
  const { history, turn } = live;
  const matches = async ({ last: end }: Turn): Promise<boolean> =>
    !(await repo.objects.diff(end.tree, tree)).some(({ path }) => paths.includes(path));
  const isCurrent = await matches(turn);
  let checks: Checks = { runs: await checksOf(history, turn), areOutdated: !isCurrent };
  for (const row of history.index.after(history.index.find(turn.first.id)!)) {
    const later = row.kind === "prompt" ? await history.turn(row.turn) : undefined;
    const runs =
      later && later.first.tree === later.last.tree && (await matches(later))
        ? await checksOf(history, later)
        : [];
    if (runs.length > 0)
      checks = { runs: [...(checks.areOutdated ? [] : checks.runs), ...runs], areOutdated: false };
  }
  return { ...checks, runs: [...new Map(checks.runs.map((run) => [run.command, run])).values()] };
}

function render(
  { turns, byHand, unknown }: WorkBehind,
  result: readonly ChangedLines[],
  { runs, areOutdated }: Checks,
): string {
  const status = ({ blob, oldBlob, renamedFrom }: ChangedLines): string =>
    renamedFrom
      ? ` (renamed from ${codeSpan(renamedFrom)})`
      : !blob
        ? " (deleted)"
        : oldBlob
          ? ""
          : " (added)";
  const changed = result.slice(0, 100).map((file) => `- ${codeSpan(file.path)}${status(file)}`);
  const asked = [...new Set(turns.flatMap(({ prompt }) => (prompt ? blockQuote(shorten(prompt, 600)) : [])))];
  const writers = [
    ...[...groupBy(turns, nameOfAgent)].map(
      ([name, own]) => `- ${name}: ${files([...new Set(own.flatMap(({ paths }) => paths))].sort())}`,
    ),
    ...(byHand.length > 0 ? [`- A person or another program: ${files(byHand)}`] : []),
    ...(unknown.length > 0 ? [`- Not recorded: ${files(unknown)}`] : []),
  ];
  const checks = runs.map(
    (run) => `- ${codeSpan(shorten(oneLine(run.command), 200))}: ${describeEnding(run)}`,
  );
  const remark =
    areOutdated === false
      ? []
      : [
          "",
          areOutdated
            ? "Files were changed after these ran."
            : "Files may have been changed after these ran.",
        ];
  const sections = {
    "What was asked": asked.join("\n\n"),
    "What changed": [
      ...changed,
      ...(result.length > changed.length ? [`- and ${result.length - changed.length} more files`] : []),
    ].join("\n"),
    "Who wrote it": writers.join("\n"),
    "Commands after the agent's last edit":
      checks.length > 0 ? [...checks, ...remark].join("\n") : turns.length > 0 ? "None was recorded." : "",
  };
  return inert(
    Object.entries(sections)
      .flatMap(([title, body]) => (body ? `## ${title}\n\n${body}` : []))
      .join("\n\n"),
  );
}

export const summary = previewAction(
  {
    range: argument(
      "range",
      "Commits, as <from>..<to>. Without <to> it reaches the files now. Default: from the default branch",
    ),
  },
  async (preview, input): Promise<SummaryResult> => {
    const { repo, writer } = preview;
    requireRepository(repo);
    const { from, to, hasEnd } = await rangeOf(repo, input.range);
    const [base = from] = await repo.git.lines(["merge-base", from, to], { accept: [1] });
    const timeline = await preview.timeline();
    const committed = await repo.objects.treeOf(to);
    const isProject = isProjectFile(repo);
    const work = hasEnd
      ? []
      : (await repo.objects.diff(committed, (await preview.filesNow()).tree)).filter(({ path }) =>
          isProject(path),
        );
    const tree = await writer.editTree(committed, new Map(work.map(({ path, after }) => [path, after])));
    const oid = writer.addCommit({ tree, parents: [to], message: "Uncommitted\n" });
    await writer.flush();
    const commit = (await repo.objects.commit(oid))!;
    const result = await changedLines(repo, await repo.objects.treeOf(base), tree);
    if (result.length === 0)
      throw new CheckpointError(
        "nothing-to-summarise",
        "no file differs in that range",
        "name another, such as `git checkpoint summary HEAD~3..`",
      );
    const authorship = await Authorship.open(repo);
    const uncommitted =
      work.length > 0 && timeline.tip ? { commit, timeline, snapshot: timeline.tip } : undefined;
    const behind = await workBehind(authorship, await commitsInRange(repo, from, to), uncommitted, result);
    const checks = await checksAfter(authorship, behind.turns.at(-1), tree, pathsOf(result));
    return { turns: behind.turns.map(listedTurn), text: render(behind, result, checks) };
  },
);
