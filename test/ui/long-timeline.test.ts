import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { newId } from "../../src/snapshots/format/ids.js";
import { snapshotMessage } from "../../src/snapshots/format/snapshot.js";
import { makeRepo } from "../support/sandbox.js";
import { startUi } from "./support.js";

const TURNS = 150;
const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;

/** Each turn has one call, which writes a file of its own. Returns the ids of the turns, oldest first. */
function importTurns(repo) {
  const head = repo.git("rev-parse", "HEAD").trim();
  let previous = repo.json("save", "-m", "First").id;
  let input = "reset refs/checkpoints\nfrom refs/checkpoints^0\n";
  const add = (fields, files = "") => {
    const id = newId();
    const message = snapshotMessage({
      id,
      previous,
      head,
      branch: "main",
      agent: "claude",
      reportsCalls: true,
      ...fields,
    });
    input += `commit refs/checkpoints\ncommitter A <a@example.com> 1700000000 +0000\n${data(message)}${files}`;
    return (previous = id);
  };
  const turns = Array.from({ length: TURNS }, (_, at) => {
    const message = `claude: Task ${at}`;
    const turn = add({ kind: "prompt", message });
    const call = { id: `${turn}/1`, tool: "Bash", command: `write ${at}` };
    add(
      { kind: "call", message, turn, call, writers: { ".": [call.id] } },
      `M 644 inline Été/[${at}].txt\n${data("x\n")}`,
    );
    add({ kind: "turn", message, turn });
    return turn;
  });
  execFileSync("git", ["fast-import", "--quiet"], { cwd: repo.dir, env: repo.options.env, input });
  return turns;
}

test("on a long timeline, the pages list every turn, and the oldest is found by part of a path and opens", async () => {
  const repo = makeRepo({ a: "0\n" });
  const turns = importTurns(repo);
  const { call } = await startUi(repo);
  const listed = new Set();
  for (let cursor; cursor !== null;) {
    const { entries, next } = (await call("timeline", { cursor })).result;
    for (const { turn } of entries) if (turn) listed.add(turn);
    cursor = next;
  }
  expect([...listed]).toEqual(turns.toReversed());
  expect((await call("timeline", { path: "été/[0]" })).result.entries).toMatchObject([
    { turn: turns[0], files: 1, added: 1 },
  ]);
  expect((await call("turn", { point: turns[0] })).result).toMatchObject({
    prompt: "Task 0",
    calls: [{ command: "write 0", before: turns[0] }],
    files: [{ path: "Été/[0].txt" }],
  });
});
