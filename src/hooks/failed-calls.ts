// Ends the calls after which the agent sent no event, once a later event tells that they have failed.
import { realpathSync } from "node:fs";
import type { Repo } from "../git/repo.js";
import { OpenCalls } from "../snapshots/open-calls.js";
import { effectsOfCall } from "./call-effects.js";
import { storedKey } from "./reaction.js";
import type { AgentEvent } from "./record-event.js";
import { spreadEvent } from "./spread-event.js";

export async function endFailedCalls(
  repo: Repo,
  { facts, ...event }: Pick<AgentEvent, "hook" | "host" | "facts" | "cwd">,
): Promise<void> {
  if (!facts.failedCalls?.length) return;
  const open = new OpenCalls(repo).state.open.filter(
    ({ conversation, lingers }) => conversation === facts.conversation && !lingers,
  );
  const cwd = realpathSync.native(event.cwd);
  for (const call of facts.failedCalls)
    if (open.some(({ key }) => key === storedKey(call.key)))
      await spreadEvent(repo, {
        ...event,
        cwd,
        kind: "after-call",
        facts: { ...facts, call },
        effects: await effectsOfCall(call, cwd, repo.env),
        hasCallHooks: false,
        workspace: [],
        carries: () => false,
      });
}
