// A server stays in the folder where it was started, and may outlive several conversations. The hooks know who is
// calling, and in which worktree that agent is now.
import { usageError } from "../errors.js";
import { isWorktree } from "../git/places.js";
import type { Repo } from "../git/repo.js";
import { storedKey } from "../hooks/reaction.js";
import { statIfPresent } from "../os/files.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";
import { isObject } from "../text/schemas.js";
import { textOf } from "../hosts/payload.js";
import { HOST_NAMES } from "../hosts/index.js";
import { callsThatMayRunUs, conversationFile, conversationOf } from "../turns/conversation.js";

export interface ToolCaller {
  conversation: string | undefined;
  /** The top of the worktree that it is in, if that is known. */
  root: string | undefined;
}

/** Cursor leaves the server's name out of a tool's. */
const isOurs = (tool: string, name: string): boolean =>
  tool === `MCP:${name}` || (tool.includes("checkpoint") && tool.endsWith(name));

/** `meta` is what the host sent with the call. With `isPlaced`, the call names its folder itself. */
export function callerOfTool(repo: Repo, name: string, meta: unknown, isPlaced: boolean): ToolCaller {
  const { sessionId, "claudecode/toolUseId": callId } = isObject(meta)
    ? meta
    : ({} as Record<string, unknown>);
  const worktrees = allWorktrees(repo).filter(({ root }) => root !== undefined && isWorktree(root));
  const open = [repo, ...worktrees.map(({ state }) => state)]
    .flatMap(callsThatMayRunUs)
    .filter(({ call }) => isOurs(call.tool, name));
  const byId = open.filter(({ key }) => typeof callId === "string" && key === storedKey(callId));
  const callers = new Set(
    textOf(sessionId)
      ? [textOf(sessionId)]
      : (byId.length > 0 ? byId : open).map((call) => call.conversation),
  );

  /** Every worktree that it has touched has a file for it, which says so if its latest event came from another. */
  const rootOf = (conversation: string | undefined): string | undefined =>
    worktrees
      .flatMap(({ root, state }) =>
        HOST_NAMES.map((agent) => conversationFile({ agent, conversation })).flatMap((file) => {
          const known = file.read(state);
          return known
            ? { root: known.movedTo ?? root, time: statIfPresent(file.path(state))?.mtimeMs ?? 0 }
            : [];
        }),
      )
      .filter(({ root }) => worktrees.some((other) => other.root === root))
      .sort((a, b) => b.time - a.time)[0]?.root;

  const conversation = callers.size === 1 ? [...callers][0] : undefined;
  const asked = callers.size > 0 ? [...callers] : [conversationOf(repo, {}) ?? []].flat();
  const roots = new Set(isPlaced ? [] : asked.map(rootOf));
  if (roots.size > 1)
    throw usageError(
      "agents in several worktrees are calling this tool, so it is not known where to act",
      "call it again with your own folder as `cwd`",
    );
  return { conversation, root: [...roots][0] };
}
