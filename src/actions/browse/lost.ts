import type { Repo } from "../../git/repo.js";
import { findIgnoredLosses } from "../../snapshots/ignored/losses.js";
import type { State } from "../../snapshots/files/state.js";

/** An ignored file that is still gone, or overwritten, and that the backup has. */
export interface LostFile {
  path: string;
  isRemoved: boolean;
  /** A rollback of the path to this snapshot brings it back. */
  point: string;
}

export async function lostBetween(
  repo: Repo,
  point: string,
  before: State,
  after: State,
): Promise<LostFile[]> {
  return (await findIgnoredLosses(repo, before, after, true)).map((loss) => ({ ...loss, point }));
}
