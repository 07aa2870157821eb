// What the simulation knows to be true: who wrote what, and what taking it back has to give. No git, and no disk.

/** Each author writes only its own line of a file, far enough from the others' for a merge. */
const LINE = { A: 0, teammate: 2, B: 4, person: 8 };
export const BLANK = Array.from({ length: 9 }, (_, at) => `line ${at}`).join("\n");

export const withLine = (content, who, text) =>
  (content ?? BLANK).split("\n").with(LINE[who], text).join("\n");

const hasLines = (content) => content?.split("\n").length === 9;
export const CONFLICT = Symbol("conflict");

/** `now`, without the change from `before` to `after`. A file that does not exist is undefined. */
export function without(now, { before, after }) {
  if (now === after || now === before) return before;
  if (now === CONFLICT || before === after) return now;
  if (![now, before, after].every(hasLines)) return CONFLICT;
  const [is, was, became] = [now, before, after].map((content) => content.split("\n"));
  if (is.some((line, at) => was[at] !== became[at] && line !== was[at] && line !== became[at]))
    return CONFLICT;
  return is.map((line, at) => (was[at] === became[at] ? line : was[at])).join("\n");
}

/** Writes to one file with nobody else's between them count as one. */
function joined(writes) {
  const result = [];
  for (const { before, after } of writes) {
    if (result.length > 0 && result.at(-1).after === before) result.at(-1).after = after;
    else result.push({ before, after });
  }
  return result.filter(({ before, after }) => before !== after);
}

/**
 * The turns that may have made a write, and whether that is known, by the table in docs/turns.md. What a move of git's
 * brings is nobody's.
 */
export function authorOf({ path, during, isMove }) {
  const calls = isMove ? [] : during.filter((call) => (call.path ?? path) === path);
  const ended = calls.filter((call) => call.hasEnded);
  const turnsIn = (some) => new Set(some.map((call) => call.turn));
  const naming = ended.filter((call) => call.path === path || call.names === path);
  const isQuick = turnsIn(ended).size === 1 && ended.some((call) => !call.isSlow);
  const turns = turnsIn(naming.length > 0 ? naming : isQuick ? ended : calls);
  return { turns, isKnown: turns.size === 1 && (naming.length > 0 || isQuick) };
}

export const turnsOf = (write) => authorOf(write).turns;

export class Model {
  /** `{ who, path, before, after, during }`, oldest first. `during` are the calls that were open. */
  writes = [];
  /** The writes that a command has taken back. It is replaced, and never changed. */
  takenBack = new Set();

  record(who, before, after, during, isMove) {
    const paths = Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
    const writes = paths.map((path) => ({
      who,
      path,
      before: before[path],
      after: after[path],
      during,
      isMove,
    }));
    this.writes.push(...writes);
    return writes;
  }

  /** For each file that the turn changed, its changes, oldest first. */
  changesOf(turn, isCounted = () => true) {
    const own = this.writes.filter((write) => turnsOf(write).has(turn) && isCounted(write));
    const paths = [...new Set(own.map(({ path }) => path))];
    return new Map(
      paths
        .map((path) => [path, joined(own.filter((write) => write.path === path))])
        .filter(([, changes]) => changes.length > 0),
    );
  }

  /** All that a file can become when the turn's known writes are taken out of it, and any of its uncertain ones. */
  withoutSome(now, path, turn, isCounted) {
    const writes = this.writes.filter(
      (write) => write.path === path && turnsOf(write).has(turn) && isCounted(write),
    );
    const from = (file, end) => {
      if (file === CONFLICT) return [];
      if (end === 0) return [file];
      const left = authorOf(writes[end - 1]).isKnown && !writes[end - 1].wasLeft ? [] : from(file, end - 1);
      // Writes with no snapshot between them are one change.
      const taken = writes
        .slice(0, end)
        .flatMap(({ before }, start) =>
          writes.slice(start + 1, end).every((write, at) => write.before === writes[start + at].after)
            ? from(without(file, { before, after: writes[end - 1].after }), start)
            : [],
        );
      return [...new Set([...left, ...taken])];
    };
    return from(now, writes.length);
  }

  /** All that a file can become when some writes in a row, made outside any turn, are taken out of it. */
  withoutOutsideEdits(now, path) {
    const writes = this.writes.filter((write) => write.path === path && turnsOf(write).size === 0);
    return writes.flatMap(({ before }, first) =>
      writes.slice(first).map(({ after }) => without(now, { before, after })),
    );
  }
}
