// What the simulation knows to be true: who wrote what, and what taking it back has to give. No git, and no disk.

/** Each author writes only its own line of a file, far enough from the others' for a merge. */
const LINE = { A: 0, B: 4, person: 8 };
export const BLANK = Array.from({ length: 9 }, (_, at) => `line ${at}`).join("\n");

export const withLine = (content, who, text) =>
  (content ?? BLANK).split("\n").with(LINE[who], text).join("\n");

const hasLines = (content) => content?.split("\n").length === 9;
export const CONFLICT = Symbol("conflict");

/** `now`, without the change from `before` to `after`. A file that does not exist is undefined. */
export function without(now, { before, after }) {
  if (now === after || now === before) return before;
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
 * The turns that a write counts for, by the table in docs/turns.md. An edit that names the file comes before a shell
 * command, unless its end was never reported.
 */
export function turnsOf({ path, during }) {
  const edits = during.filter((call) => call.path === path);
  const ended = edits.filter((call) => call.hasEnded);
  const calls = ended.length > 0 ? ended : [...edits, ...during.filter((call) => call.path === undefined)];
  return new Set(calls.map((call) => call.turn));
}

export class Model {
  /** `{ who, path, before, after, during }`, oldest first. `during` are the calls that were open. */
  writes = [];
  /** The writes that a command has taken back. It is replaced, and never changed. */
  takenBack = new Set();

  record(who, before, after, during) {
    const paths = Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path]);
    const writes = paths.map((path) => ({ who, path, before: before[path], after: after[path], during }));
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

  /** The files once the turn is taken out of `disk`: its writes in a row as one, or failing that each by itself. */
  withoutTurn(disk, turn, isCounted = () => true) {
    const files = { ...disk };
    const takeOut = (now, changes) =>
      changes.reduceRight((file, change) => (file === CONFLICT ? file : without(file, change)), now);
    for (const [path, changes] of this.changesOf(turn, isCounted)) {
      const one = this.writes.filter(
        (write) => write.path === path && turnsOf(write).has(turn) && isCounted(write),
      );
      const together = takeOut(files[path], changes);
      files[path] = together === CONFLICT ? takeOut(files[path], one) : together;
    }
    return files;
  }

  /** All that a file can become when some writes in a row, made outside any turn, are taken out of it. */
  withoutOutsideEdits(now, path) {
    const writes = this.writes.filter((write) => write.path === path && turnsOf(write).size === 0);
    return writes.flatMap(({ before }, first) =>
      writes.slice(first).map(({ after }) => without(now, { before, after })),
    );
  }
}
