// What is on screen is kept in the address, as in `#Timeline?at=kqztmxlo`, so that reloading and going back work.
import { useLayoutEffect, useState } from "preact/hooks";

export const VIEWS = ["Review", "Timeline", "Sessions", "Gates"] as const;

type Key =
  // The turns under review, their worktree, and another attempt to compare them with.
  | "turns"
  | "in"
  | "versus"
  // The timeline's filters.
  | "text"
  | "path"
  | "session"
  | "worktree"
  // The selected snapshot, and whether it stands for its turn, one call of that, or the edits that no turn made.
  | "at"
  | "turn"
  | "call"
  | "outside"
  // Another snapshot to compare it with, or `files`.
  | "against"
  // The part of a diff that is shown, or the file whose authors are, as at a snapshot or now.
  | "filter"
  | "page"
  | "blame"
  | "blameAt"
  // The selected session and what is open in it, and the selected gate.
  | "notes"
  | "tab"
  | "document"
  | "gate";

export type Address = { view: (typeof VIEWS)[number] } & { [key in Key]?: string | undefined };

function read(): Address {
  const [name, query] = location.hash.slice(1).split("?");
  return {
    ...Object.fromEntries(new URLSearchParams(query)),
    view: VIEWS.find((view) => view === name) ?? "Review",
  };
}

// Browsers limit how often an address may change, so the page goes by this copy.
let current = read();
const listeners = new Set<(address: Address) => void>();

function announce(address: Address): void {
  current = address;
  for (const listener of listeners) listener(address);
}

addEventListener("popstate", () => announce(read()));

/** Changes part of the address. Typing and stepping through a list `replace` it, so that going back skips them. */
export function go(change: Partial<Address>, how: "push" | "replace" = "push"): void {
  const { view, ...rest } = { ...current, ...change };
  const entries = Object.entries(rest).filter((entry): entry is [string, string] => Boolean(entry[1]));
  const hash = `#${view}${entries.length > 0 ? `?${new URLSearchParams(entries).toString()}` : ""}`;
  announce({ ...Object.fromEntries(entries), view });
  if (hash !== location.hash) history[`${how}State`](null, "", hash);
}

export function useAddress(): Address {
  const [, setAddress] = useState(current);
  useLayoutEffect(() => {
    listeners.add(setAddress);
    return () => void listeners.delete(setAddress);
  }, []);
  return current;
}

/** What belongs to one diff, and is dropped on the way to another. */
export const WHOLE_DIFF = {
  call: undefined,
  filter: undefined,
  page: undefined,
  blame: undefined,
  blameAt: undefined,
};
