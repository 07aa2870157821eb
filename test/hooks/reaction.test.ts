// The hooks' core, without git. A small stand-in for the timeline takes the snapshots that it asks for.
import fc from "fast-check";
import { expect, test } from "vitest";
import { HOSTS, MOST_QUIET_CALLS, newConversation, noCalls, react } from "../support/internals.js";

const SECRET = `ghp_${"a1B2".repeat(9)}`;

class Worktree {
  snapshots = [];
  calls = noCalls();
  conversations = {};
  hasChanged = false;
  ids = 0;

  save({ label, details, unlessSame, calls, paths, ending }) {
    const created = !unlessSame || this.hasChanged || this.snapshots.length === 0;
    const { open, quiet, unconfirmed } = structuredClone(calls);
    if (created)
      this.snapshots.push({ ...label, id: `s${++this.ids}`, details, open, quiet, unconfirmed, paths });
    this.hasChanged = false;
    const { id } = this.snapshots.at(-1);
    const notice = ending?.open.call.command?.startsWith("rm") ? `lost in ${ending.open.call.id}` : undefined;
    return {
      snapshot: { id, commit: id },
      created,
      now: 0,
      notice,
      calls: created ? { ...calls, quiet: [], unconfirmed: [] } : calls,
    };
  }

  send(conversation, kind, { paths, recordsPrompts = true, isBackground, onlyReads, ...facts }) {
    const effects = paths || onlyReads ? undefined : { canWrite: true, names: [], isBackground };
    const state = { conversation: this.conversations[conversation] ?? newConversation(), calls: this.calls };
    const untouched = structuredClone(state);
    const event = {
      host: HOSTS.claude,
      kind,
      facts: { conversation, ...facts },
      paths,
      effects,
      quotes: recordsPrompts
        ? Object.fromEntries(
            Object.entries({
              prompt: facts.prompt,
              reply: facts.reply,
              summary: facts.summary,
              command: paths?.join("\n") ?? facts.call?.command,
            }).map(([name, text]) => [name, text?.replace(SECRET, "[masked]")]),
          )
        : {},
    };
    const reaction = react(state, { ...event, now: 0, newId: () => `c${++this.ids}`, worktrees: [] });
    let next = reaction.next();
    while (!next.done) next = reaction.next(this.save(next.value));
    expect(state, "the state that was passed in").toEqual(untouched);
    [this.conversations[conversation], this.calls] = [next.value.conversation, next.value.calls];
  }

  /** Each call that has been recorded, or waits for the next snapshot. */
  listedCalls() {
    const stored = this.snapshots.flatMap(({ kind, call, quiet }) => [
      ...quiet,
      ...(kind === "call" ? [call] : []),
    ]);
    return [...stored, ...this.calls.quiet];
  }
}

const shell = (key, command = "make") => ({ call: { key, tool: "Bash", effect: "shell", command } });

/** Events in any order, also one that no agent would send. */
const EVENTS = fc.array(
  fc.record({
    who: fc.constantFrom("A", "B"),
    kind: fc.constantFrom(
      "prompt",
      "before-call",
      "before-call",
      "after-call",
      "after-call",
      "turn",
      "end",
      "compact",
      "summary",
      "reply",
    ),
    key: fc.constantFrom("1", "2", "3"),
    turn: fc.constantFrom("t1", "t2", undefined),
    isEdit: fc.boolean(),
    isBackground: fc.constantFrom(false, false, true),
    isSubagent: fc.constantFrom(false, false, false, true),
    changes: fc.boolean(),
  }),
  { maxLength: 25, size: "max" },
);

function eachRun(check, more = {}) {
  const property = fc.property(EVENTS, (events) => {
    const worktree = new Worktree();
    const text = `heron ${SECRET}`;
    for (const { who, kind, key, isEdit, changes, ...facts } of events) {
      worktree.hasChanged ||= changes;
      const call = kind.endsWith("call") && { ...shell(key, text), paths: isEdit ? ["file"] : undefined };
      const taken = worktree.snapshots.length;
      worktree.send(who, kind, { ...facts, ...call, ...more, prompt: text, reply: text, summary: text });
      check(worktree, { who, kind, ...facts }, worktree.snapshots.slice(taken));
    }
  });
  fc.assert(property, {
    seed: Number(process.env.TEST_SEED ?? 22),
    numRuns: Number(process.env.TEST_RUNS ?? 1000),
  });
}

test("whatever the order of events, every call is open or listed once, in a turn of its own conversation", () => {
  eachRun((worktree, { who, kind, isSubagent }, taken) => {
    const { snapshots, calls } = worktree;
    const isCall = ({ lingers }) => !lingers;
    const known = [...worktree.listedCalls(), ...calls.open.filter(isCall).map(({ call }) => call)].map(
      ({ id }) => id,
    );
    const begun = snapshots.flatMap(({ open, call }) =>
      [...open.filter(isCall).map((other) => other.call), call ?? []].flat(),
    );
    const prompts = snapshots.flatMap((snapshot) => (snapshot.kind === "prompt" ? snapshot.id : []));
    const own = calls.open.filter(({ conversation }) => conversation === who);
    const faults = [
      new Set(known).size !== known.length && "a call is listed twice",
      begun.some(({ id }) => !known.includes(id)) && "a call is lost",
      known.some((id) => !prompts.includes(id.split("/")[0])) && "a call has no turn",
      kind === "end" && own.length > 0 && "a call outlives its conversation",
      kind === "turn" &&
        !isSubagent &&
        own.some((open) => !open.isSubagent && isCall(open)) &&
        "a call outlives its turn",
      kind === "before-call" && worktree.hasChanged && "a call starts before the files are saved",
      JSON.stringify([taken, calls]).includes(SECRET) && "a secret is stored",
    ];
    if (faults.some(Boolean)) throw new Error(faults.filter(Boolean).join());
  });
});

test("with recordPrompts off, nothing that was written is kept", () => {
  eachRun(
    ({ calls, conversations }, _, taken) => {
      if (JSON.stringify([taken, calls, conversations]).includes("heron"))
        throw new Error("the text is kept");
    },
    { recordsPrompts: false },
  );
});

test("calls that change nothing wait for a snapshot, but not for ever", () => {
  const worktree = new Worktree();
  worktree.send("A", "prompt", { prompt: "Look" });
  for (let call = 0; call <= MOST_QUIET_CALLS; call++)
    for (const kind of ["before-call", "after-call"]) worktree.send("A", kind, shell(String(call)));
  expect(worktree.snapshots.map(({ kind, quiet }) => [kind, quiet.length])).toEqual([
    ["prompt", 0],
    ["call", MOST_QUIET_CALLS],
  ]);
});

test("nor do calls that only read", () => {
  const worktree = new Worktree();
  worktree.send("A", "prompt", { prompt: "Look" });
  for (let call = 0; call <= MOST_QUIET_CALLS; call++)
    worktree.send("A", "after-call", { ...shell(String(call)), onlyReads: true });
  expect(worktree.snapshots.map(({ quiet }) => quiet.length)).toEqual([0, MOST_QUIET_CALLS + 1]);
});

test("a loss is told to both the model and the person", () => {
  const worktree = new Worktree();
  for (const kind of ["before-call", "after-call"]) worktree.send("A", kind, shell("1", "rm x"));
  const told = [`lost in ${worktree.listedCalls()[0].id}`];
  expect(worktree.conversations.A).toMatchObject({ context: told, message: told });
});

test.each([
  ["turn", false, 1],
  ["turn", true, 1],
  ["prompt", false, 1],
  ["end", false, 1],
])("at the event %s, an open call (an edit: %s) leaves %i unconfirmed", (kind, isEdit, unconfirmed) => {
  const worktree = new Worktree();
  worktree.send("A", "before-call", { ...shell("1"), paths: isEdit ? ["file"] : undefined });
  worktree.hasChanged = true;
  worktree.send("A", kind, { prompt: "Next" });
  expect(worktree.snapshots.at(-1).unconfirmed).toHaveLength(unconfirmed);
});
