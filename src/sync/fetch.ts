// Brings a remote's refs to refs/checkpoint/remotes. No other ref changes.
import { CheckpointError } from "../errors.js";
import { isAncestor, listRefs, moveRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { ObjectWriter } from "../git/writer.js";
import { nameOf } from "../os/paths.js";
import { SESSION_REFS } from "../sessions/session.js";
import { isPartialClone, missingFrom, OPEN_FILTER } from "./partial.js";
import { deletedRef, fetchedRef, forgetting, remoteRefs } from "./remote-refs.js";
import { callRemote, listRemote } from "./transport.js";

/** Each switches off something that the user's settings could add to a fetch. */
const ONLY_WHAT_IS_NAMED = [
  "--refmap=",
  "--no-tags",
  "--no-prune",
  "--no-prune-tags",
  "--no-write-fetch-head",
  "--no-recurse-submodules",
  "--no-auto-maintenance",
  "--no-write-commit-graph",
];
const REFS_PER_FETCH = 200;

export class Fetcher {
  private constructor(
    private readonly repo: Repo,
    private readonly remote: string,
    /** What the remote has, by its names there. */
    readonly offered: ReadonlyMap<string, string>,
    private readonly recorded: ReadonlyMap<string, string>,
  ) {}

  /** Asks the remote what it has, and forgets what it no longer does. */
  static async connect(repo: Repo, remote: string): Promise<Fetcher> {
    const [offered, recorded] = await Promise.all([
      listRemote(repo, remote),
      listRefs(repo, remoteRefs(remote)),
    ]);
    const present = new Set([...offered.keys()].map((ref) => fetchedRef(remote, ref)));
    const gone = [...recorded.keys()].filter(
      (ref) => !present.has(ref) && !ref.startsWith(deletedRef(fetchedRef(remote, SESSION_REFS))),
    );
    if (gone.length > 0) await moveRefs(new ObjectWriter(repo), forgetting(recorded, gone));
    for (const ref of gone.filter((name) => deletedRef(name) !== name))
      repo.warn(
        `session ${nameOf(ref)} was deleted on ${remote}; your copy stays, until \`git checkpoint close\``,
      );
    return new Fetcher(repo, remote, offered, recorded);
  }

  /** Returns the value of each of these refs that the remote has. */
  async fetch(refs: readonly string[]): Promise<Map<string, string>> {
    const { repo, remote, offered, recorded } = this;
    const wanted = [...new Set(refs)].filter((ref) => offered.has(ref));
    const stale = wanted.filter((ref) => offered.get(ref) !== recorded.get(fetchedRef(remote, ref)));
    if (stale.length > 0) {
      const isPartial = await isPartialClone(repo, remote);
      await this.download(stale, isPartial ? [OPEN_FILTER] : []);
      if (isPartial) {
        const wantedTips = stale.map((ref) => offered.get(ref)!);
        const missing = await missingFrom(repo, wantedTips);
        await this.download(missing, [OPEN_FILTER], ["fetch.negotiationAlgorithm=noop"]);
      }
      await this.record(stale, isPartial);
    }
    const values = new Map(wanted.map((ref) => [ref, offered.get(ref)!]));
    for (const ref of stale) await this.reportRewind(ref, values.get(ref)!);
    return values;
  }

  private async download(wanted: readonly string[], flags: string[], config: string[] = []): Promise<void> {
    const { repo, remote } = this;
    for (let at = 0; at < wanted.length; at += REFS_PER_FETCH) {
      const names = wanted.slice(at, at + REFS_PER_FETCH);
      const args = ["fetch", "--progress", ...ONLY_WHAT_IS_NAMED, ...flags, remote, ...names];
      await callRemote(repo, { remote, verb: "fetch from", args, config });
    }
  }

  /**
   * Moves our copies of the remote's refs. `git fetch` is not left to do it: if killed, it would leave a lock that
   * stops every later fetch.
   */
  private async record(refs: readonly string[], isPartial: boolean): Promise<void> {
    const { repo, remote, offered } = this;
    const input = refs.map((ref) => offered.get(ref)!);
    const promised = isPartial ? ["--missing=allow-promisor"] : [];
    const whole = ["rev-list", "--objects", ...promised, "--quiet", "--stdin", "--not", "--all"];
    if (!(await repo.git.succeeds(whole, { input, accept: [128] })))
      throw new CheckpointError(
        "remote-failed",
        `part of what ${remote} offered did not arrive`,
        "try again; if the remote is a shallow clone, deepen it first",
      );
    const now = await listRefs(repo, remoteRefs(remote));
    const moves = refs.map((name) => {
      const ref = fetchedRef(remote, name);
      return { ref, from: now.get(ref), to: offered.get(name) };
    });
    await moveRefs(new ObjectWriter(repo), moves);
  }

  private async reportRewind(ref: string, now: string): Promise<void> {
    const { repo, remote } = this;
    const before = this.recorded.get(fetchedRef(remote, ref));
    if (before === undefined || (await isAncestor(repo, before, now).catch(() => false))) return;
    repo.warn(`${ref} was rewound or rewritten on ${remote}; it was at ${before.slice(0, 12)}`);
  }
}
