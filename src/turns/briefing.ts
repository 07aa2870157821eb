// The briefing: recent turns as text for an agent that has not seen them. Room goes first to the latest turn, the
// user's own words and what was rejected. It states facts and gives no orders.
import { withStatus } from "../snapshots/files/summary.js";
import { excerpt } from "../text/excerpt.js";
import { runsOf } from "../text/runs.js";
import { describeAge } from "../text/time.js";
import { count, firstLine, inert, inertLine, shorten, some } from "../text/words.js";
import { describeEnding } from "./commands/ran.js";
import type { Progress } from "./progress.js";
import type { Recent, RecentTurn } from "./recent.js";

/** How the prompt of `resume` begins, and the briefing that it points to. */
export const RESUME_PROMPT = "Carry on with the work in the briefing from git checkpoint.";
/** A stored prompt of `resume` may also be the briefing itself. */
const IS_RESUME_PROMPT = /^Carry on with the work (below|in the briefing from git checkpoint)\./;
export const RESUME_LEAD =
  "Carry on with the work below. These are the latest turns of an earlier conversation, oldest first, as `git checkpoint` recorded them. What the user asked for and ruled out there still holds. Look at the files before you rely on a reply.";

const CONSTRAINT =
  /\b(no|not|don'?t|never|must|only|always|keep|stay|avoid|without|instead|stop|forget|leave|can'?t|cannot)\b|不|别|必须|只|保持|改用/i;
const SETBACK =
  /\b(fail(s|ed|ing|ure)?|(did|does|do|wo|could|ca)(n'?t|nnot| not)|revert(ed)?|abandoned|dropped|rejected|ruled out|backed out|gave up|dead end|instead|broke|breaks|tried|no longer)\b|失败|不行|放弃|回退|无法|改用/i;
const SETBACK_OR_PLAN = new RegExp(
  `${SETBACK.source}|\\b(next|remain(s|ing)?|still|yet|left)\\b|下一步|还`,
  "i",
);

/** A piece of prose that would be cut shorter than this says nothing. */
const SMALLEST = 80;
const LISTED_FILES = 12;

/** One labelled part of a block. */
interface Piece {
  label: string;
  text: string;
  /** Set for prose, which may be shortened. It marks the sentences to keep. */
  cue?: RegExp;
  shown?: string;
}

interface Block {
  heading: string;
  pieces: Piece[];
}

interface TurnBlock extends Block {
  turn: RecentTurn;
  words: Piece[];
  reply: Piece;
  failed: Piece;
  files: Piece;
  dropped: Piece;
  /** Empty unless it was cut off. */
  progress: Piece[];
}

/** Further lines are indented, so that nobody's text can pass for a heading or a label. */
const prose = (label: string, text: string | null | undefined, cue: RegExp): Piece => ({
  label,
  text: inert((text ?? "").trim().replace(/\s*\n/g, "\n")).replaceAll("\n", "\n  "),
  cue,
});

const partsTakenBack = (turn: RecentTurn): string[] => [...turn.takenBackPaths, ...turn.takenBackHunks];

function outcomeOf(turn: RecentTurn, isUnderWay: boolean): string[] {
  const { ending, takenBack } = turn;
  const unfinished = {
    reply: [],
    open: [isUnderWay ? "under way" : "never ended"],
    error: ["cut off by an error"],
    interrupt: ["interrupted by the user"],
  };
  const undone = takenBack
    ? ["its changes were undone afterwards"]
    : partsTakenBack(turn).length > 0
      ? ["partly taken back afterwards"]
      : [];
  return [...unfinished[ending], ...undone];
}

const quoted = (command: string): string => `\`${shorten(firstLine(command), 120)}\``;

function progressPieces({ commands, failure, commits, underWay }: Progress): Piece[] {
  const runs = commands.map((run) => `${quoted(run.command)} (${describeEnding(run)})`);
  return [
    { label: "Under way: ", text: underWay ? `a ${underWay}` : "" },
    { label: "Committed: ", text: inertLine(commits.join("; ")) },
    { label: "Last commands: ", text: inertLine(runs.join(", ")) },
    prose(
      inertLine(`The output of ${quoted(failure?.command ?? "")} ended: `),
      failure?.output,
      /error|fail/i,
    ),
  ];
}

function blockOf(
  turn: RecentTurn,
  before: RecentTurn | undefined,
  { reader, describeTime = describeAge }: BriefingOptions,
  isLatest: boolean,
): TurnBlock {
  const isOwn = turn.conversation === reader;
  const prompt = !isOwn && IS_RESUME_PROMPT.test(turn.prompt ?? "") ? "Carry on." : turn.prompt;
  const words = [
    prose("User: ", prompt, CONSTRAINT),
    ...turn.messages.map((message) => prose("User, during the turn: ", message, CONSTRAINT)),
  ];
  const standing = [...turn.changes, ...turn.ignored, ...turn.unsaved].filter(
    ({ path }) => !turn.takenBackPaths.includes(path),
  );
  const paths = standing.map((file) => {
    const doubt = turn.uncertain.includes(file.path) ? " [perhaps by someone else]" : "";
    return (file.status === "modified" ? file.path : withStatus(file)) + doubt;
  });
  const files = {
    label: turn.takenBack
      ? "Undone: "
      : turn.ending === "reply" || (isOwn && isLatest)
        ? "Changed: "
        : "Left half done: ",
    text: inertLine(some([...paths, ...turn.elsewhere], LISTED_FILES)),
  };
  const progress = turn.progress ? progressPieces(turn.progress) : [];
  const commands = turn.failed
    .filter((failed) => !turn.progress?.commands.some(({ command }) => command === failed))
    .slice(-4)
    .map(quoted);
  const failed = { label: "Failed: ", text: inertLine(commands.join(", ")) };
  const dropped = {
    label: "Taken back, so not done: ",
    text: inertLine(some(partsTakenBack(turn), LISTED_FILES)),
  };
  const reply = prose("Reply: ", turn.reply, SETBACK_OR_PLAN);
  const facts = [
    turn.agent,
    describeTime(turn.time),
    ...(before && before.conversation !== turn.conversation ? ["in another conversation"] : []),
    ...outcomeOf(turn, isOwn && isLatest),
  ];
  const heading = inertLine(`### Turn ${turn.id} (${facts.join(", ")})`);
  return {
    heading,
    pieces: [...words, failed, files, dropped, ...progress, reply],
    progress,
    turn,
    words,
    reply,
    failed,
    files,
    dropped,
  };
}

const linesOf = ({ pieces }: Block): string[] =>
  pieces.flatMap(({ label, shown }) => (shown ? label + shown : []));

/** Hands out room. A block's heading is paid for with its first piece. */
class Budget {
  constructor(private left: number) {}

  /** Lets a piece grow to `most` characters, as far as there is room. */
  give(block: Block, piece: Piece, most = Infinity): void {
    const { label, text, cue, shown = "" } = piece;
    const overhead =
      (shown ? 0 : label.length + 1) + (linesOf(block).length > 0 ? 0 : block.heading.length + 2);
    const length = Math.floor(Math.min(most, this.left - overhead + shown.length));
    if (length <= shown.length || !text || (text.length > length && (!cue || length < SMALLEST))) return;
    piece.shown = cue ? excerpt(text, length, cue) : text;
    this.left -= overhead + piece.shown.length - shown.length;
  }
}

function allot(budget: number, turns: TurnBlock[], todo: Block, summary: Block): void {
  const left = new Budget(budget);
  const [latest, ...older] = turns.toReversed() as [TurnBlock, ...TurnBlock[]];
  const opening = turns.find(({ turn }) => turn.conversation === latest.turn.conversation)!;
  const words = (block: TurnBlock, most?: number): void =>
    block.words.forEach((piece) => left.give(block, piece, most));
  // What an agent did makes no sense without what it was asked.
  const deed = (block: TurnBlock, piece: Piece, most?: number): void => {
    if (block.words[0]!.text && !block.words[0]!.shown) return;
    left.give(block, block.dropped);
    left.give(block, piece, most);
  };

  for (const block of [latest, opening]) words(block, Math.max(SMALLEST, budget * 0.3));
  for (const piece of [latest.files, latest.failed, ...latest.progress]) deed(latest, piece);
  deed(latest, latest.reply, budget * 0.15);
  left.give(todo, todo.pieces[0]!, budget * 0.15);
  // A bare "yes" or "go on" is not worth its room while there are statements that may still bind.
  const isRejected = ({ turn, reply }: TurnBlock): boolean =>
    turn.takenBack || partsTakenBack(turn).length > 0 || SETBACK.test(reply.text);
  const binding = older.filter(
    (block) => isRejected(block) || block.words.some(({ text }) => CONSTRAINT.test(text)),
  );
  for (const block of binding) words(block, 300);
  for (const block of binding.filter(isRejected)) deed(block, block.reply, 300);
  for (const block of older.slice(0, 1)) {
    words(block, 300);
    deed(block, block.reply, 400);
  }
  for (const block of [latest, opening]) words(block);
  left.give(summary, summary.pieces[0]!, budget * 0.3);
  for (const block of older) words(block, 300);
  for (const block of older) for (const piece of [block.failed, ...block.progress]) deed(block, piece);
  for (const block of older) words(block);
  deed(latest, latest.reply);
  for (const block of older) {
    deed(block, block.files);
    deed(block, block.reply, 300);
  }
  for (const block of [todo, summary]) left.give(block, block.pieces[0]!);
  for (const block of older) deed(block, block.reply);
}

export interface BriefingOptions {
  /** What stands before the turns. */
  lead: string;
  /** The most characters. */
  budget: number;
  /** The conversation that will read it. */
  reader?: string | undefined;
  /** Added if anything had to be left out. */
  pointer?: string | undefined;
  /** The reader has been given the summary by its agent already. */
  hasSummary?: boolean | undefined;
  /** Default: as an age. */
  describeTime?: (time: string) => string;
}

/** Empty if there is no turn to tell of. */
export function describeTurns(recent: Recent, options: BriefingOptions): string {
  const { lead, budget, pointer = "", hasSummary } = options;
  const turns = recent.turns
    .map((turn, at, all) => blockOf(turn, all[at - 1], options, at === all.length - 1))
    .filter(({ pieces }) => pieces.some(({ text }) => text));
  if (turns.length === 0) return "";
  const open = recent.todo.some((item) => item.startsWith("[ ]")) ? recent.todo.join("\n") : "";
  const todo: Block = {
    heading: "### The agent's own to-do list",
    pieces: [{ label: "", text: inert(open), cue: /^\[ \]/ }],
  };
  const summary = {
    heading: "### The agent's summary at its latest compaction",
    pieces: [prose("  ", hasSummary ? "" : recent.summary, SETBACK_OR_PLAN)],
  };
  const blocks = [summary, ...turns, todo];
  const isShown = (block: Block): boolean => linesOf(block).length > 0;
  // How many notes of turns left out it takes is known only afterwards.
  for (let room = budget - lead.length; ;) {
    for (const piece of blocks.flatMap(({ pieces }) => pieces)) delete piece.shown;
    allot(room, turns, todo, summary);
    if (!blocks.some(isShown)) return "";
    const isCut = blocks.some(({ pieces }) => pieces.some(({ text, shown = "" }) => shown !== text));
    const parts = [[summary], ...runsOf(turns, isShown), [todo]].flatMap((run) =>
      isShown(run[0]!)
        ? run.map((block) => [block.heading, ...linesOf(block)].join("\n"))
        : "turn" in run[0]!
          ? `[${count(run.length, "turn")} left out.]`
          : [],
    );
    const text = [lead, ...parts, ...(isCut && pointer ? [`[${pointer}]`] : [])].join("\n\n");
    if (text.length <= budget) return text;
    room -= Math.max(text.length - budget, SMALLEST / 4);
  }
}

/** One line, for a user who may be starting something else. */
export function nameLatestTurn({ turns }: Recent): string {
  const turn = turns.findLast(({ prompt }) => prompt);
  if (!turn) return "";
  const prompt = shorten(firstLine(turn.prompt!), 160);
  return inertLine(
    `Before this conversation, the latest prompt here was "${prompt}" (${describeAge(turn.time)}); \`git checkpoint restore\` prints that work, should the user return to it.`,
  );
}
