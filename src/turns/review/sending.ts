// Gives the comments that are due to an agent, each with its line as it is by then.
import { lineEdits } from "../../git/line-edits.js";
import { Mode } from "../../git/objects.js";
import { ObjectWriter } from "../../git/writer.js";
import { bytesOf } from "../../snapshots/files/bytes.js";
import { findRenames } from "../../snapshots/files/render.js";
import { viewOf, type View } from "../../snapshots/files/view.js";
import { withLf } from "../../snapshots/patch/presence.js";
import type { Timeline } from "../../snapshots/timeline/timeline.js";
import { followLine, splitLines } from "../../text/edits.js";
import { indented, inertLine, shorten } from "../../text/words.js";
import { hasEnded } from "../at-work.js";
import { conversationName, type ConversationKey } from "../conversation.js";
import { commentsFile, readComments, type Comment } from "./comments.js";

/** Hosts cut what a hook says at about 10,000 characters. The comments beyond this wait for the next event. */
const MOST_AT_ONCE = 6000;

/** Where the file is now, if git sees it as renamed since the turn. */
async function pathNow(timeline: Timeline, { path, blob }: Comment, now: View): Promise<string> {
  if (!blob || (await now.at(path)).is !== "absent") return path;
  const { repo } = timeline;
  const start = await repo.objects.treeOf(now.state.head);
  const added = (await repo.objects.diff(start, now.state.tree)).filter(({ before }) => !before);
  const gone = { path, before: { mode: Mode.file, oid: blob }, after: undefined };
  return (await findRenames(new ObjectWriter(repo), [gone, ...added])).get(path) ?? path;
}

/** Such as: src/a.ts:12, which reads `return limit;` */
async function placeNow(timeline: Timeline, comment: Comment): Promise<string> {
  const { repo, tip } = timeline;
  const { blob, quote, isOnRemoved } = comment;
  const quoted = (line: string): string => `\`${shorten(line.trim(), 200)}\``;
  const now = await viewOf(repo, tip!);
  const path = await pathNow(timeline, comment, now);
  const file = await now.at(path);
  const then = blob && (await repo.objects.read(blob))?.content;
  if (file.is !== "saved") return `${path}, which is gone, about the line ${quoted(quote)}`;
  if (!then) return `${path}, about the line ${quoted(quote)}`;
  const text = withLf(await bytesOf(path, file));
  const [edits] = await lineEdits(repo, [[withLf(then), text]]);
  const lines = splitLines(text.toString());
  const { line, isChanged } = followLine(edits!, comment.line - 1);
  const at = Math.max(0, Math.min(line, lines.length - 1));
  if (isOnRemoved) return `${path}:${at + 1}, about the removed line ${quoted(quote)}`;
  return `${path}:${at + 1}, which reads ${quoted(lines[at] ?? "")}${isChanged ? ` (it was ${quoted(quote)})` : ""}`;
}

/** What to tell a conversation at one of its events. A prompt makes comments due, and `carries` says whether they can go now. */
export async function takeComments(
  timeline: Timeline,
  key: ConversationKey,
  isPrompt: boolean,
  carries: boolean,
): Promise<string | undefined> {
  const { repo } = timeline;
  const all = readComments(repo);
  const before = JSON.stringify(all);
  const name = conversationName(key);
  const waiting = all.filter(({ sentAt }) => !sentAt);
  for (const comment of isPrompt ? waiting : []) {
    const owner = { agent: comment.agent, conversation: comment.conversation };
    if (conversationName(owner) === name || hasEnded(repo, owner)) comment.dueTo = name;
  }
  let told = "";
  for (const comment of waiting.filter(({ dueTo }) => carries && dueTo === name)) {
    const entry = `\n- ${inertLine(await placeNow(timeline, comment))}:\n${indented(comment.text)}`;
    if (told && told.length + entry.length > MOST_AT_ONCE) break;
    told += entry;
    comment.sentAt = new Date().toISOString();
    comment.sentTo = key.agent;
  }
  if (JSON.stringify(all) !== before) commentsFile.write(repo, all);
  return told ? `The user has reviewed the changes, and left these comments on lines:${told}` : undefined;
}
