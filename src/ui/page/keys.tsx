import type { VNode } from "preact";
import type { Address } from "./address.js";
import { Dialog } from "./parts.js";

const IN_REVIEW = [
  ["y x", "Keep or drop the hunk, and go to the next"],
  ["c", "Comment on it, for the agent's next prompt"],
  ["j k", "Next and previous hunk"],
  ["J K", "Next and previous file"],
  ["] [", "Next and previous turn"],
  ["s e", "Split the hunk; show more lines around it"],
  ["z", "Reopen a kept hunk, or put a dropped one back"],
  ["Y", "Keep the rest"],
  ["o", "By turn, or all as one diff"],
  ["C P", "Commit; pick from another worktree"],
  ["A B", "Pick one of two attempts"],
] as const;

const IN_LISTS = [
  ["j k", "Next and previous in the list"],
  ["l h", "To the details, where the arrows scroll; back to the list"],
  ["J K", "Next and previous file; Space ticks it"],
  ["] [", "Next and previous call of a turn"],
  ["n p", "Next and previous page of files"],
  ["/", "Search"],
  ["c", "Compare this snapshot with another"],
  ["f", "Compare it with the files now"],
  ["v", "Revert the turn, the call or the ticked files"],
  ["r b", "Roll back to it, or to before it"],
] as const;

const EVERYWHERE = [
  ["1 2 3 4", "Review, timeline, sessions, gates"],
  ["u U", "Undo, redo"],
  ["w", "Unified or side by side"],
  ["t", "Light or dark"],
] as const;

export function KeysDialog({ view, onClose }: { view: Address["view"]; onClose: () => void }): VNode {
  return (
    <Dialog title="Keys" onClose={onClose}>
      <dl>
        {[...(view === "Review" ? IN_REVIEW : IN_LISTS), ...EVERYWHERE].map(([keys, meaning]) => (
          <>
            <dt>
              {keys.split(" ").map((key) => (
                <kbd>{key}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </>
        ))}
      </dl>
      <footer>
        <button onClick={onClose}>Close</button>
      </footer>
    </Dialog>
  );
}
