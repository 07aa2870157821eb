// What is new since the user last looked, over all worktrees.
import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Overview } from "../../../actions/browse/overview.js";
import type { UnreviewedTurn, UnreviewedWork } from "../../../actions/review/unreviewed.js";
import { remembered } from "../../../text/maps.js";
import { inertLine, shorten } from "../../../text/words.js";
import type { Step } from "../../steps.js";
import { go, useAddress } from "../address.js";
import { useAnswer, useKeys } from "../hooks.js";
import { Details, Empty, Notices } from "../parts.js";
import type { Done } from "../toast.js";
import { AttemptsView } from "./attempts.js";
import { CommitDialog } from "./commit-dialog.js";
import { baseName, keyOfChoice, Worktrees, type Choice } from "./sidebar.js";
import { TurnReview } from "./turn-review.js";

interface Props {
  overview: Overview;
  onStep: (step: Step) => void;
  onDone: (done: Done) => void;
}

/** A turn that has been finished stays in the list while the page is open, so that it can be committed. */
const seen = new Map<string, Map<string, UnreviewedTurn>>();

function withFinished({ folder, turns, ...rest }: UnreviewedWork): UnreviewedWork {
  const known = remembered(seen, folder, () => new Map<string, UnreviewedTurn>());
  const finished = [...known.values()]
    .filter(({ id }) => !turns.some((turn) => turn.id === id))
    .map((turn) => ({ ...turn, open: 0 }));
  const order = [...turns.filter(({ id }) => !known.has(id)), ...known.values()].map(({ id }) => id);
  const all = [...turns, ...finished].sort(
    (a, b) => Date.parse(b.time) - Date.parse(a.time) || order.indexOf(a.id) - order.indexOf(b.id),
  );
  seen.set(folder, new Map(all.map((turn) => [turn.id, turn])));
  return { folder, turns: all, ...rest };
}

export function ReviewView({ overview: { root, worktrees: all }, onStep, onDone }: Props): VNode {
  const address = useAddress();
  const wayBack = useRef<Step | undefined>(undefined);
  const [committing, setCommitting] = useState<Choice>();
  const answer = useAnswer("unreviewed", {});
  const worktrees = all.toSorted((a, b) => Number(b.isCurrent) - Number(a.isCurrent));
  const work = useMemo(() => answer.result?.map(withFinished) ?? [], [answer.result]);
  const listed = worktrees.flatMap(
    ({ folder }) =>
      work.find((other) => other.folder === folder)?.turns.map((turn) => ({ ...turn, folder })) ?? [],
  );
  const selected = address.turns
    ? { folder: address.in ?? root, turns: address.turns.split(",") }
    : undefined;
  const choose = ({ folder, turns }: Choice, how?: "replace"): void =>
    go(
      { in: folder === root ? undefined : folder, turns: turns.join(), versus: undefined, page: undefined },
      how,
    );
  const show = (turn: (typeof listed)[number] | undefined): void =>
    turn && choose({ folder: turn.folder, turns: [turn.id] }, "replace");
  const at = listed.findIndex(({ id }) => selected?.turns.includes(id));
  const next = [...listed.slice(at + 1), ...listed].find(
    ({ id, open }) => open > 0 && !selected?.turns.includes(id),
  );
  useEffect(() => void (!selected && show(next)), [Boolean(selected), next?.id]);
  useKeys({
    "]": () => show(listed[at + 1]),
    "[": () => show(listed[at - 1]),
    o() {
      const open = listed.filter(({ folder, open }) => folder === selected?.folder && open > 0);
      if (selected && selected.turns.length === 1 && open.length > 1)
        choose({ ...selected, turns: open.map(({ id }) => id).reverse() });
      else show(open[0]);
    },
  });

  const sidebar = (
    <>
      <Worktrees
        worktrees={worktrees}
        work={work}
        selected={selected}
        onChoose={choose}
        onCommit={setCommitting}
      />
      {committing && (
        <CommitDialog
          folder={committing.folder}
          points={committing.turns}
          onClose={() => setCommitting(undefined)}
        />
      )}
    </>
  );
  if (selected && !address.versus) {
    const others = worktrees.filter(({ folder }) => folder !== selected.folder);
    const rivals = others.flatMap(({ folder, conversations }) => {
      const turns = [
        ...conversations.map(({ turn: id, prompt }) => ({ id, prompt })),
        ...listed.filter((turn) => turn.folder === folder),
      ];
      return [
        ...new Map(
          turns.map(({ id, prompt }) => [
            id,
            { id, label: `${baseName(folder)}: ${inertLine(shorten(prompt ?? id, 50))}` },
          ]),
        ).values(),
      ];
    });
    const onFinished = (): void => void (location.hash.includes(selected.turns[0]!) && show(next));
    return (
      <TurnReview
        key={keyOfChoice(selected)}
        {...{ choice: selected, root, rivals, sidebar, onStep, onDone, onFinished, wayBack }}
      />
    );
  }
  return (
    <>
      <aside>{sidebar}</aside>
      <Details of={address.versus}>
        <Notices answer={answer} />
        {selected && <AttemptsView first={selected.turns[0]!} second={address.versus!} onStep={onStep} />}
        {!selected && answer.result && !next && (
          <Empty
            title="Nothing new to review"
            hint="What an agent changes appears here as it works. Earlier turns are in the timeline."
          />
        )}
      </Details>
    </>
  );
}
