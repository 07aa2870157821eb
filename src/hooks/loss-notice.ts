// Tells of a repository that was in the agent's folder and is gone. It may have been deleted on purpose, so only an
// agent that was at work in it is told to recover it.
import { resolve } from "node:path";
import { describeLoss, describeLossToPerson, lostAt, updateProject, type Backup } from "../backup/record.js";
import type { HookAnswer } from "../hosts/host.js";
import { realPath } from "../os/files.js";
import type { Environment } from "../os/platform.js";
import { inertLine } from "../text/words.js";

export interface Listener {
  conversation: string | undefined;
  isPrompt: boolean;
  /** Whether a new repository is there, whose work is saved. */
  isSaved: boolean;
  carries(part: keyof HookAnswer): boolean;
}

async function hasWorkedIn(lost: Backup, env: Environment, conversation: string): Promise<boolean> {
  const { withBackup } = await import("../backup/recover.js");
  const trailer = `^Checkpoint-Conversation: ${conversation.replace(/[^\w-]/g, ".")}$`;
  const args = ["rev-list -1 --glob=refs/checkpoints* --glob=refs/checkpoint-timeline*", `--grep=${trailer}`];
  return withBackup(lost, { env }, async ({ git }) => (await git.lines(args)).length > 0).catch(() => false);
}

/** That agent is told at each prompt, and once in between. Otherwise the person is told, once. */
export async function lossNotice(
  env: Environment,
  folders: readonly string[],
  listener: Listener,
): Promise<HookAnswer | undefined> {
  const { conversation = "", isPrompt, isSaved, carries } = listener;
  const lost = folders.map((folder) => lostAt(env, realPath(resolve(folder)))).find(Boolean);
  if (!lost || (!isPrompt && lost.project.told === conversation)) return undefined;
  if (await hasWorkedIn(lost, env, conversation)) {
    if (!carries("context")) return undefined;
    updateProject(lost, { told: conversation });
    const text = `git checkpoint: ${inertLine(describeLoss(lost))}.${isSaved ? "" : " Nothing is being saved until then."}`;
    return { context: text, message: text };
  }
  if (lost.project.hasToldPerson || !carries("message")) return undefined;
  updateProject(lost, { hasToldPerson: true });
  return { message: `git checkpoint: ${inertLine(describeLossToPerson(lost))}.` };
}
