// The hooks that faults strike, in the shape of scenarios.ts. `input` is the payload. The agent carries on whatever
// became of its hook, and the user then takes back the turn.
import { expect } from "vitest";
import { undo } from "../../src/index.js";
import { byHand, withAgent } from "../support/agent.js";

const EDIT = {
  call: (repo) => ({ tool_name: "Write", tool_input: { file_path: repo.path("a") } }),
  work: { a: "the call's\n" },
};
const SHELL = {
  call: () => ({ tool_name: "Bash", tool_input: { command: "make" } }),
  work: { a: "the call's\n", b: null, "built/c": "the call's\n" },
};
const EVENTS = ["PreToolUse", "PostToolUse", "Stop"];

const isStored = (repo, text) => repo.git("log", "--format=%h", "-S", text, "refs/checkpoints") !== "";

async function strike(event, tool) {
  const { repo, agent } = withAgent({ a: "1\n", b: "2\n", mine: "3\n" });
  repo.write({ b: "uncommitted\n" });
  await agent.prompt("Work");
  byHand(repo, { mine: "typed meanwhile\n" });
  const original = repo.files();
  await agent.edit("early", "an earlier call's\n");
  const call = { ...tool.call(repo), tool_use_id: "struck", duration_ms: 5 };
  const struck = EVENTS.indexOf(event);
  const play = async (events) => {
    for (const name of events) {
      await agent.send(name, name === "Stop" ? {} : call);
      if (name === "PreToolUse") repo.write(tool.work);
    }
  };
  await play(EVENTS.slice(0, struck));
  const payload = { session_id: agent.conversation, cwd: repo.dir, prompt_id: "A-1", ...call };
  return {
    repo,
    args: ["hook", "claude", event],
    input: JSON.stringify(payload),
    async recover(answer, _goBack, fault) {
      const promised = struck > 0 ? "the call's" : tool === SHELL && "typed meanwhile";
      if (answer && promised && !fault.includes("KiB free")) expect(isStored(repo, promised)).toBe(true);
      agent.turns = 1;
      if (struck === 0) repo.write(tool.work);
      await play(EVENTS.slice(struck + 1));
      await agent.turn("Only talk");
      for (const text of ["uncommitted", "typed meanwhile", "the call's"])
        expect(isStored(repo, text)).toBe(true);
      const { skipped } = await undo({ ...repo.options, turn: true });
      // Without the start of a shell call or the end of any call, nothing tells the call's changes from a person's.
      const mayBeUncertain = event === "PostToolUse" || (tool === SHELL && event === "PreToolUse");
      expect(skipped.filter(({ reason }) => !(mayBeUncertain && reason === "uncertain"))).toEqual([]);
      expect(repo.read("mine")).toBe("typed meanwhile\n");
      for (const { path, command } of skipped) if (path !== "mine") repo.sh(command);
      expect(repo.files()).toEqual(original);
    },
  };
}

export const HOOK_SCENARIOS = {
  "hook before an edit": () => strike("PreToolUse", EDIT),
  "hook after an edit": () => strike("PostToolUse", EDIT),
  "hook before a shell call": () => strike("PreToolUse", SHELL),
  "hook after a shell call": () => strike("PostToolUse", SHELL),
  "hook at the end of a turn": () => strike("Stop", EDIT),
};
