// How a teammate without this tool gets a handoff.
import type { Repo } from "../git/repo.js";
import { readHandoff } from "../handoff/work.js";
import { latestRecord } from "../sessions/catalog.js";
import { handoffRef, kindOfFile, sessionRef, type Session } from "../sessions/session.js";
import { shellWord } from "../text/words.js";

export interface PlainGit {
  session: string;
  /** The local branch that the commands put the work on. */
  branch: string;
  /** One fetches the work and the notes as two branches, and one prints the context. */
  commands: string[];
}

/** Nothing for a session that is closed. */
export async function plainGitCommands(repo: Repo, remote: string, { id }: Session): Promise<PlainGit[]> {
  const [record, handoff] = await Promise.all([latestRecord(repo, id), readHandoff(repo, handoffRef(id))]);
  if (!record || !handoff || record.facts.closed) return [];
  const [work, notes] = [`${handoff.branch}-work`, `${handoff.branch}-notes`];
  const files = [...(await repo.objects.files(record.commit.tree)).keys()];
  const context = files.find((name) => kindOfFile(name) === "context") ?? "";
  const commands = [
    ["git", "fetch", remote, `${handoffRef(id)}:${work}`, `${sessionRef(id)}:${notes}`],
    ["git", "show", `${notes}:${context}`],
  ];
  return [{ session: id, branch: work, commands: commands.map((words) => words.map(shellWord).join(" ")) }];
}
