// Why one line is there.
import { usageError } from "../../errors.js";
import type { Origin } from "../../git/blame.js";
import { lineEdits } from "../../git/line-edits.js";
import type { Repo } from "../../git/repo.js";
import { codeSpan } from "../../sessions/documents/escape.js";
import { formatEdits, splitLines } from "../../text/edits.js";
import { asMarkdownText, blockQuote, fenced } from "../../text/markdown.js";
import { localDay } from "../../text/time.js";
import { firstLine, inert, shorten } from "../../text/words.js";
import { Authorship } from "../../turns/authorship/authorship.js";
import { committedOrigins } from "../../turns/authorship/blame-commits.js";
import { textOfBlob } from "../../turns/authorship/changed-lines.js";
import type { LineAuthor } from "../../turns/blame.js";
import { action } from "../action.js";
import { blameFile, withBlamedFile } from "../blame.js";
import { A_POINT, argument, required } from "../fields.js";

export interface WhyResult extends Pick<
  LineAuthor,
  "author" | "agent" | "model" | "prompt" | "turn" | "time"
> {
  path: string;
  line: number;
  reply: string | null;
  /** The id under which `log` lists the turn. Null once it is pruned. */
  snapshot: string | null;
  /** The commit that added the line. Null while it is uncommitted. */
  commit: string | null;
  subject: string | null;
  /** The hunk that brought it. */
  change: string | null;
  /** All of it, as Markdown. */
  text: string;
}

const SHOWN_AROUND = 15;

/** The edit that wrote a line, cut to the lines near it. */
async function changeAround(repo: Repo, { commit: oid, path, line }: Origin): Promise<string | null> {
  const commit = (await repo.objects.commit(oid))!;
  const read = async (tree: string): Promise<Buffer> =>
    textOfBlob(repo, await repo.objects.fileAt(tree, path));
  const texts = [
    await read(await repo.objects.treeOf(commit.parents[0] ?? null)),
    await read(commit.tree),
  ] as const;
  const edit = (await lineEdits(repo, [texts]))[0]!.find(
    ({ newStart, newEnd }) => newStart < line && line <= newEnd,
  );
  if (!edit) return null;
  const [old, now] = texts.map((text) => splitLines(text.toString())) as [string[], string[]];
  const [newStart, newEnd] = [
    Math.max(edit.newStart, line - 1 - SHOWN_AROUND),
    Math.min(edit.newEnd, line + SHOWN_AROUND),
  ];
  if (newEnd - newStart === edit.newEnd - edit.newStart && edit.oldEnd - edit.oldStart <= 2 * SHOWN_AROUND)
    return formatEdits(old, now, [edit]);
  return `@@ part of a larger change, from line ${newStart + 1} @@\n${now
    .slice(newStart, newEnd)
    .map((text) => `+${text}`)
    .join("")}`;
}

function describeWriter(
  { author, agent, model, turn, snapshot, prompt }: Omit<WhyResult, "text">,
  committer: string | undefined,
): string {
  const name = `${agent ?? "an agent"}${model ? ` (${model})` : ""}`;
  if (author === "commit") return `Committed by ${committer}. No agent's turn is known for it.`;
  if (author === "outside") return "Written by a person or another program, outside any turn.";
  if (author === "uncertain")
    return `It is uncertain who wrote it${turn ? `. It changed during ${snapshot ? `turn ${snapshot}` : "a turn"} of ${name}` : ""}.`;
  if (turn === null) return `Written by ${name}, as a note on its commit says. Notes hold no prompts.`;
  return `Written by ${name}${snapshot ? `, in turn ${snapshot}` : ""}.${prompt ? "" : " Its prompt is not recorded."}`;
}

function render(
  answer: Omit<WhyResult, "text">,
  code: string,
  committer: string | undefined,
  isNow: boolean,
): string {
  const { path, line, time, prompt, reply, commit, subject, change } = answer;
  return inert(
    [
      `${codeSpan(`${path}:${line}`)}: ${codeSpan(shorten(code.trim(), 200) || " ")}`,
      `${localDay(Date.parse(time))}. ${describeWriter(answer, committer)}`,
      prompt && `Prompt:\n${blockQuote(prompt)}`,
      reply && `Reply:\n${blockQuote(reply)}`,
      commit
        ? `Commit ${commit.slice(0, 12)}: ${asMarkdownText(subject!)}`
        : isNow
          ? "It is not committed."
          : "It was not committed at that point.",
      change && fenced(change, "diff"),
    ]
      .filter(Boolean)
      .join("\n\n"),
  );
}

export const why = action(
  {
    place: required(argument("path:line", "A file and a line in it, such as src/login.ts:12")),
    point: argument("point", `${A_POINT}. Default: the file now`),
  },
  (real, input): Promise<WhyResult> => {
    const [, typed, number] = /^(.+?)(?::|#L)([1-9]\d*)(?::\d+)?:?$/s.exec(input.place) ?? [];
    if (!typed)
      throw usageError(
        `"${input.place}" names no line`,
        "write the file and the line, such as `git checkpoint why src/login.ts:12`",
      );
    const lines = `${number},+1`;
    return withBlamedFile(real, { path: typed, point: input.point, lines }, async (file, shownPath) => {
      const {
        timeline: { repo },
        point,
        path,
      } = file;
      const { line, text, written, author: found } = (await blameFile(file, { lines }))[0]!;
      const [origin] = await committedOrigins(repo, { commit: point.commit, path }, point.head, [line]);
      const commit = origin && (await repo.objects.commit(origin.commit));
      const turn = found.turn === null ? undefined : await (await Authorship.open(repo)).turnOf(found.turn);
      const isSaved = written.snapshot !== undefined && found.id === written.snapshot.id && !found.coarse;
      const source = isSaved || !origin ? { ...written, commit: written.commit.oid } : origin;
      const answer = {
        path: shownPath,
        line,
        author: found.author,
        agent: found.agent,
        model: found.model,
        prompt: turn?.prompt ?? found.prompt,
        reply: turn?.reply ?? null,
        turn: found.turn,
        snapshot: turn?.snapshot ?? null,
        time: found.time,
        commit: commit?.oid ?? null,
        subject: commit ? firstLine(commit.message) : null,
        change: await changeAround(repo, source),
      };
      return {
        ...answer,
        text: render(
          answer,
          text,
          found.commit && asMarkdownText(found.commit.name),
          input.point === undefined,
        ),
      };
    });
  },
);
