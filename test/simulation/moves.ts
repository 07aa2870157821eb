// What can happen next in the simulation. Each move is the name of a method of `Simulation`, and its arguments.
import fc from "fast-check";
import { FILES, TEXT_FILES } from "./project.js";

const agent = fc.constantFrom("A", "A", "B");
const file = fc.constantFrom(...FILES);
const choice = fc.nat(50);
/** `open`: it writes and ends at a later move, or never. `denied`: it never runs, and no event says so. */
const ending = fc.constantFrom("ends", "ends", "ends", "ends", "fails", "open", "open", "denied");
const speed = fc.constantFrom("quick", "quick", "slow");
const someone = fc.constantFrom("A", "B", "person");

const move = (weight, name, ...args) => ({ weight, arbitrary: fc.tuple(fc.constant(name), ...args) });

const MOVE = fc.oneof(
  move(5, "edit", agent, fc.constantFrom(...TEXT_FILES), ending),
  move(
    8,
    "shell",
    agent,
    fc.constantFrom("write", "write", "redirect", "rm", "rm", "clean", "reset"),
    file,
    ending,
    speed,
  ),
  move(2, "editDuringTests", agent, file),
  move(1, "branchAndCommit", agent),
  move(1, "pull", someone),
  move(1, "stashAndPop", agent),
  move(1, "takeUncertain"),
  move(1, "undoOutside"),
  move(2, "finishCall", agent, fc.boolean()),
  move(5, "endTurn", agent, fc.constantFrom("reply", "reply", "reply", "interrupt")),
  move(4, "editByHand", fc.constantFrom("write", "write", "rm"), file),
  move(1, "commit"),
  move(2, "commitTurnsOf", agent),
  move(1, "stage"),
  move(1, "save"),
  move(3, "undo"),
  move(3, "undoTurnOf", agent),
  move(2, "redo"),
  move(2, "revert", choice),
  move(2, "rollback", choice, fc.boolean()),
  move(1, "prune"),
  move(1, "deleteCache"),
  move(1, "loseAndRecover", fc.constantFrom("project", "git folder")),
  move(1, "passDays", fc.constantFrom(1, 4, 40)),
);

export const MOVES = fc.array(MOVE, { minLength: 14, maxLength: 24, size: "max" });

const LAST_MOVE = fc.oneof(
  move(4, "edit", fc.constant("A"), fc.constantFrom(...TEXT_FILES), fc.constant("ends")),
  move(3, "shell", fc.constant("A"), fc.constantFrom("write", "redirect", "rm"), file),
  move(1, "editDuringTests", fc.constant("A"), file),
  move(2, "editByHand", fc.constant("write"), file),
);

/** Which earlier turn is reviewed, which of its hunks are dropped, and what happens during the last turn. */
export const REVIEW = fc.tuple(choice, fc.nat(255), fc.array(LAST_MOVE, { minLength: 2, maxLength: 5 }));
