import { createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ask, type Answer, type CallName, type InputOf, type ResultOf } from "./api.js";

const TYPING_MS = 200;

/** Changes whenever what is on screen may be out of date. */
export const Version = createContext("");

/** Asks again when the input or the version changes. The last answer stays until the next one is there. */
export function useAnswer<Name extends CallName>(
  name: Name,
  input: InputOf<Name>,
): Answer<ResultOf<Name>> & { isStale: boolean } {
  const key = JSON.stringify(input);
  const version = useContext(Version);
  const [latest, setLatest] = useState<{ key?: string; answer?: Answer<ResultOf<Name>> }>({});
  useEffect(() => {
    let isWanted = true;
    void ask(name, input).then((answer) => {
      // The banner says that the server is gone. What is being read or typed stays.
      const isGone = ["offline", "no-token"].includes(answer.error?.code ?? "");
      if (isWanted && !isGone) setLatest({ key, answer });
    });
    return () => void (isWanted = false);
  }, [name, key, version]);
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

/** `j` and `k` move through a list. */
export function useListKeys(
  ids: readonly string[],
  selected: string | undefined,
  select: (id: string) => void,
): void {
  const move = (by: number): void => {
    const id = ids[ids.indexOf(selected ?? "") + by];
    if (id !== undefined) select(id);
  };
  useKeys({ j: () => move(1), k: () => move(-1) });
  useEffect(() => {
    document.querySelector(".row[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }, [selected]);
}
