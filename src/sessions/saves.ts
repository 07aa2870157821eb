// The saves that a session's ref records.
import type { Repo } from "../git/repo.js";
import { sessionRef, type Session } from "./session.js";

export interface NotesSave {
  commit: string;
  time: string;
  by: string;
  kind: string;
  message: string;
}

export async function commitsOf(repo: Repo, session: Session): Promise<string[]> {
  const tip = await repo.objects.commit(sessionRef(session.id));
  return tip ? repo.git.lines(["rev-list --date-order", tip.oid, "--"]) : [];
}
