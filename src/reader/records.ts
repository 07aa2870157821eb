// Sessions and gates, from their refs.
import { GATE_REFS, LEDGER_FILE, parseLedger, phaseAt } from "../gates/storage/ledger.js";
import { parseCheckpoint, withPhase, type Checkpoint } from "../gates/storage/objects.js";
import { Notebook } from "../sessions/notes/notebook.js";
import { asData, summarize, type Summary } from "../sessions/reading/summary.js";
import { parseRecord } from "../sessions/record.js";
import { kindOfFile, SESSION_REFS, sessionAt } from "../sessions/session.js";
import { readData } from "../text/read-data.js";
import { fileOf, ownTimeline, walk } from "./snapshots.js";
import type { Store } from "./store.js";

export interface StoredSession extends Summary {
  id: string;
  folder: string;
  savedAt: string | null;
  /** The session that it was handed off from. */
  source: string | null;
}

export interface StoredGate {
  run: string;
  name: string;
  stage: string;
  reason: string;
  phase: string;
  comment: string | null;
  object: Checkpoint;
}

export async function readSessions(store: Store): Promise<StoredSession[]> {
  const { value: latest } = await walk(store, await ownTimeline(store)).next();
  const sessions: StoredSession[] = [];
  for (const ref of (await store.refs()).filter((name) => name.startsWith(SESSION_REFS))) {
    const commit = await store.commit(ref);
    const record = commit && parseRecord(commit);
    if (!record) continue;
    const { folder, savedAt = null, source = null } = record.facts;
    const session = sessionAt(folder);
    const tree = await store.tree(commit.tree);
    const files = new Map<string, Buffer>();
    for (const name of tree.differences(await store.tree(undefined)).filter(kindOfFile))
      files.set(`${folder}/${name}`, await store.content(tree.get(name)!.oid));
    // A sprint's index is not on its ref, but every snapshot holds it.
    const index =
      latest && session.index !== undefined ? await fileOf(store, latest, session.index) : undefined;
    if (index) files.set(session.index!, index);
    sessions.push({
      id: session.id,
      folder,
      savedAt,
      source,
      ...asData(summarize(new Notebook(session, files))),
    });
  }
  return sessions;
}

export async function readGates(store: Store): Promise<StoredGate[]> {
  const gates: StoredGate[] = [];
  for (const ref of (await store.refs()).filter((name) => name.startsWith(GATE_REFS))) {
    const tree = (await store.commit(ref))?.tree;
    const read = async (path: string): Promise<Buffer> =>
      store.fileAt(tree, path).then((file) => (file ? store.content(file.oid) : Buffer.alloc(0)));
    const ledger = parseLedger((await read(LEDGER_FILE)).toString(), ref);
    for (const gate of ledger.gates) {
      const { name, stage, reason, decision } = gate;
      const { value, source } = readData(
        `${ref}: ${name}`,
        await read(`checkpoints/${name}.yaml`),
        "bad-gate",
        "typed",
      );
      const phase = phaseAt(gate, Date.now());
      gates.push({
        run: ledger.run,
        name,
        stage,
        reason,
        phase,
        comment: decision?.comment || null,
        object: withPhase(parseCheckpoint(value, source), phase),
      });
    }
  }
  return gates;
}
