import { join } from "node:path";
import type { Repo } from "../../git/repo.js";
import { readIfPresent, replaceFile } from "../../os/files.js";
import { SESSIONS_HOME } from "../session.js";

/** Keeps the sessions folder out of `git status`, unless the project tracks it. */
export async function excludeSessions(repo: Repo, headTree: string): Promise<void> {
  const file = join(repo.commonDir, "info", "exclude");
  const text = readIfPresent(file)?.toString("latin1") ?? "";
  if (/^\/?\.agent-sessions\/?\s*$/m.test(text) || (await repo.objects.entryAt(headTree, SESSIONS_HOME)))
    return;
  if ((await repo.git.lines(["ls-files --", SESSIONS_HOME])).length > 0) return;
  replaceFile(file, Buffer.from(`${text}${/(^|\n)$/.test(text) ? "" : "\n"}/${SESSIONS_HOME}/\n`, "latin1"), {
    durable: true,
  });
}
