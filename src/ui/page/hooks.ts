import { createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ask, type Answer, type CallName, type InputOf, type ResultOf } from "./api.js";

const TYPING_MS = 200;
const FOLLOW_MS = 1000;
/** Following leaves the server idle for this many times as long as an answer took. */
const REST = 4;

/** Changes whenever what is on screen may be out of date. */
export const Version = createContext("");

/**
 * Asks again when the input or the version changes. The last answer stays until the next one is there.
 * With `follows` it also keeps asking, for what changes without moving a ref: the files, and the time.
 */
export function useAnswer<Name extends CallName>(
  name: Name,
  input: InputOf<Name>,
  follows = false,
): Answer<ResultOf<Name>> {
  const key = JSON.stringify(input);
  const version = useContext(Version);
  const [latest, setLatest] = useState<{ key?: string; answer?: Answer<ResultOf<Name>> }>({});
  const askAgain = useRef(() => {});
  useEffect(() => {
    let [isWanted, isAsking, isOutdated] = [true, false, false];
    let timer: ReturnType<typeof setTimeout> | undefined;
    // One question at a time, so that a slow answer arrives even while an agent keeps saving.
    async function refresh(): Promise<void> {
      isOutdated = isAsking;
      if (isAsking) return;
      clearTimeout(timer);
      isAsking = true;
      const start = performance.now();
      const answer = await ask(name, input);
      isAsking = false;
      if (!isWanted) return;
      // The banner says that the server is gone. What is being read or typed stays.
      if (["offline", "no-token"].includes(answer.error?.code ?? ""))
        setLatest((known) => (known.key === key ? known : { key }));
      else
        setLatest((known) =>
          JSON.stringify(known) === JSON.stringify({ key, answer }) ? known : { key, answer },
        );
      if (isOutdated) return refresh();
      // A hidden tab gets no animation frame.
      const next = (): unknown => requestAnimationFrame(() => isWanted && void refresh());
      if (follows) timer = setTimeout(next, Math.max(FOLLOW_MS, REST * (performance.now() - start)));
    }
    askAgain.current = () => void refresh();
    return () => void (isWanted = false);
  }, [name, key, follows]);
  useEffect(() => askAgain.current(), [name, key, follows, version]);
  return { ...latest.answer, isStale: latest.key !== key };
}

/** The value, once it has stopped changing. */
export function useSettled<Value>(value: Value): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), TYPING_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** Single keys, which rest while a dialog is open or text is being typed. */
export function useKeys(handlers: Record<string, () => unknown>): void {
  const current = useRef(handlers);
  current.current = handlers;
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent): void => {
      const target = event.target as HTMLElement;
      if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
      if (target.matches("textarea, select, input:not([type=checkbox])")) {
        if (event.key === "Escape") target.blur();
      } else if (current.current[event.key]) {
        event.preventDefault();
        current.current[event.key]!();
      }
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}

/** `j` and `k` move through a list, and `l` and `h` between it and the details. */
export function useListKeys(
  ids: readonly string[],
  selected: string | undefined,
  select: (id: string) => void,
): void {
  const move = (by: number): void => {
    const id = ids[ids.indexOf(selected ?? "") + by];
    if (id !== undefined) select(id);
  };
  const focus = (selector: string): void => document.querySelector<HTMLElement>(selector)?.focus();
  useKeys({
    j: () => move(1),
    k: () => move(-1),
    l: () => focus("main"),
    h: () => focus(".row[aria-current=true]"),
  });
  useEffect(() => {
    const row = document.querySelector<HTMLElement>(".row[aria-current=true]");
    row?.scrollIntoView({ block: "nearest" });
    if (document.activeElement?.matches(".row")) row?.focus();
  }, [selected, ids.includes(selected ?? "")]);
}
