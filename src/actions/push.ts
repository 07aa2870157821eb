import { usageError } from "../errors.js";
import { resolveSession } from "../sessions/catalog.js";
import { withNotesLock } from "../sessions/saving/transaction.js";
import { pushAuthors } from "../sync/authors.js";
import { recordEdits } from "../sync/edits.js";
import { pushSessions, warnOfNewerWork, type PushResult } from "../sync/push.js";
import { chooseRemote } from "../sync/remotes.js";
import { withRemoteLock } from "../sync/transport.js";
import { sessionsToPush } from "../sync/unnamed-sessions.js";
import { repositoryAction } from "./action.js";
import { argument, DRY_RUN, flag, texts } from "./fields.js";

export const push = repositoryAction(
  {
    remote: argument("remote", "Default: the one that git would use"),
    sessions: texts("Send this session, not the current one", { flag: "session", value: "session" }),
    allow: texts("Send this possible secret anyway", { value: "finding" }),
    gates: flag("Send only gates, of every run with something new"),
    authors: flag(
      "Send only which agent wrote which lines of the commits that the remote has, as refs/notes/ai",
    ),
    dryRun: DRY_RUN,
  },
  async (repo, input): Promise<PushResult & { commits?: string[] }> => {
    const remote = await chooseRemote(repo, input.remote, "push");
    const { conversation } = input;
    if (input.authors && (input.gates || input.sessions?.length))
      throw usageError("--authors sends nothing else", "push the sessions or gates by themselves");
    if (input.authors) return withRemoteLock(repo, () => pushAuthors(repo, remote, input.dryRun ?? false));
    if (input.gates && input.sessions?.length)
      throw usageError("--gates sends the gates of every run", "leave out --session");
    const sessions = input.gates
      ? []
      : input.sessions?.length
        ? await Promise.all(input.sessions.map((name) => resolveSession(repo, name)))
        : await sessionsToPush(repo, remote, conversation);
    if (input.dryRun) return pushSessions(repo, remote, sessions, input);
    return withRemoteLock(repo, async () => {
      await withNotesLock(repo, async (recorder) => {
        for (const session of sessions) await recordEdits(recorder, session, conversation);
        for (const session of sessions) await warnOfNewerWork(recorder, session);
      });
      return pushSessions(repo, remote, sessions, input);
    });
  },
);
