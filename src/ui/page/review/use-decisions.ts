// Keeps and drops hunks. The page moves on at once, and comes back to a hunk for which the server refuses.
import { useReducer, useState } from "preact/hooks";
import type { ReviewFile } from "../../../actions/review/unreviewed.js";
import type { HunkSource } from "../../../turns/review/one-diff.js";
import type { HunkState } from "../../../turns/review/reviewing.js";
import { ask, type Answer, type Problem, type ResultOf } from "../api.js";
import { isOpen, keyOfSource, nextOpen, unitsOf, type Unit } from "./units.js";

export interface Decisions {
  units: Unit[];
  current: Unit | undefined;
  /** The one that was last kept or dropped. */
  latest: Unit | undefined;
  problem: Answer<unknown>;
  focus: (unit: Unit | undefined) => void;
  keep: (units: readonly Unit[]) => void;
  drop: (unit: Unit) => void;
  /** Puts a hunk that was kept up for review again. */
  reopen: (unit: Unit) => void;
  split: (unit: Unit) => void;
}

interface Options {
  files: readonly ReviewFile[];
  turns: string[];
  folder: string | undefined;
  onDropped: (result: ResultOf<"drop">, unit: Unit) => void;
  /** Called when the last open hunk has been decided. */
  onFinished: () => void;
}

const JUST_CHANGED: Problem = {
  code: "hunk-changed",
  message: "nothing was dropped, because that file has changed since it was shown",
  hint: "drop it again",
};

export function useDecisions({ files, turns, folder, onDropped, onFinished }: Options): Decisions {
  const [state] = useState({
    decided: new Map<string, HunkState>(),
    split: new Set<string>(),
    focus: undefined as string | undefined,
    latest: undefined as string | undefined,
    problem: {} as Answer<unknown>,
    requests: Promise.resolve(),
  });
  const [, render] = useReducer((count: number) => count + 1, 0);
  for (const source of files.flatMap(({ hunks }) => hunks.flatMap(({ sources }) => sources)))
    if (state.decided.get(keyOfSource(source)) === source.state) state.decided.delete(keyOfSource(source));

  // Keys can come faster than the page is drawn, so these are worked out whenever they are asked for.
  const units = (): Unit[] => unitsOf(files, state.decided, state.split);
  const indexIn = (all: Unit[]): number =>
    all.findIndex(({ sources }) => sources.some((source) => keyOfSource(source) === state.focus));
  const focus = (unit: Unit | undefined): void => {
    state.focus = unit?.key ?? state.focus;
    render(undefined);
  };
  state.focus ??= (units().find(isOpen) ?? units()[0])?.key;

  function decide(
    unit: Unit,
    sources: readonly HunkSource[],
    next: HunkState,
    send: () => Promise<Answer<unknown>>,
  ): void {
    if (sources.length === 0) return;
    for (const source of sources) state.decided.set(keyOfSource(source), next);
    [state.focus, state.latest, state.problem] = [unit.key, unit.key, {}];
    const all = units();
    focus(next === "open" ? unit : nextOpen(all, indexIn(all)));
    state.requests = state.requests.then(async () => {
      const answer = await send();
      if (!answer.error)
        return void (unit.state === "open" && !state.problem.error && !all.some(isOpen) && onFinished());
      for (const source of sources) state.decided.delete(keyOfSource(source));
      state.problem = answer;
      focus(unit);
    });
  }

  const mark = (sources: readonly HunkSource[], reopen: boolean): Promise<Answer<unknown>> =>
    ask("keep", {
      folder,
      turns: [...new Set(sources.map(({ turn }) => turn))],
      keys: sources.map(({ key }) => key),
      reopen,
    });
  const inState = (some: readonly Unit[], ...states: HunkState[]): HunkSource[] =>
    some.flatMap(({ sources }) => sources).filter((source) => states.includes(source.state));

  return {
    get units() {
      return units();
    },
    get current() {
      const all = units();
      return all[indexIn(all)] ?? all[0];
    },
    get latest() {
      return units().find(({ sources }) => sources.some((source) => keyOfSource(source) === state.latest));
    },
    problem: state.problem,
    focus,
    keep(some) {
      const sources = inState(some, "open");
      const all = units();
      if (sources.length === 0) return focus(nextOpen(all, indexIn(all)));
      decide(some.at(-1)!, sources, "kept", () =>
        mark([...sources, ...files.flatMap(({ reversed }) => reversed)], false),
      );
    },
    drop(unit) {
      const sources = inState([unit], "open", "kept", "committed");
      decide(unit, sources, "dropped", async () => {
        const own = turns.filter((turn) => sources.some((source) => source.turn === turn));
        const answer = await ask("drop", { folder, turns: own, hunks: sources.map(({ id }) => id) });
        if (answer.result) onDropped(answer.result, unit);
        if (answer.warnings?.length) state.problem = { warnings: answer.warnings };
        return answer.error?.code === "hunk-changed" ? { error: JUST_CHANGED } : answer;
      });
    },
    reopen: (unit) => decide(unit, inState([unit], "kept"), "open", () => mark(unit.sources, true)),
    split(unit) {
      for (const { sources } of unit.hunks) state.split.add(keyOfSource(sources[0]!));
      focus(unit);
    },
  };
}
