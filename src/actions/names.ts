import { allRuns, gatesOf } from "../gates/storage/runs.js";
import { remotesOf } from "../git/refs.js";
import { withRepo, type Repo } from "../git/repo.js";
import { allSessions } from "../sessions/catalog.js";
import { withoutDate } from "../sessions/session.js";
import { findTimeline, walkBack } from "../snapshots/timeline/timeline.js";
import type { Options } from "../turns/conversation.js";

const RECENT_SNAPSHOTS = 100;

const SOURCES = {
  async points(repo: Repo): Promise<string[]> {
    const names: string[][] = [];
    for await (const { id, name } of walkBack(repo, (await findTimeline(repo)).tip))
      if (names.push(name ? [id, name] : [id]) === RECENT_SNAPSHOTS) break;
    return names.flat();
  },
  sessions: async (repo: Repo): Promise<string[]> =>
    (await allSessions(repo, "closed too")).flatMap(({ id }) => [withoutDate(id), id]),
  gates: async (repo: Repo): Promise<string[]> =>
    gatesOf(await allRuns(repo)).flatMap(({ run, gate }) => [gate.name, `${run.run}/${gate.name}`]),
  remotes: remotesOf,
};

/** The words by which things can be named here, for completion. */
export function completionsOf(kind: keyof typeof SOURCES, { cwd, env }: Options): Promise<string[]> {
  return withRepo({ cwd, env }, SOURCES[kind]);
}
