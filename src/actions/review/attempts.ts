// Two turns that tried the same thing, held against each other.
import { CheckpointError } from "../../errors.js";
import { isRegular } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { withScratch } from "../../git/scratch.js";
import { ObjectWriter } from "../../git/writer.js";
import { bytesOf, withBytes } from "../../snapshots/files/bytes.js";
import { isSameContent, type Change } from "../../snapshots/files/diff.js";
import { readDetails } from "../../snapshots/files/state.js";
import type { FileState, View } from "../../snapshots/files/view.js";
import { patchBetween } from "../../snapshots/patch/hunks.js";
import { mergeBytes } from "../../snapshots/patch/merge.js";
import { resolvePoint } from "../../snapshots/timeline/points.js";
import { findTimeline } from "../../snapshots/timeline/timeline.js";
import type { StepInfo } from "../../turns/describe.js";
import { Standing } from "../../turns/standing.js";
import { findStep } from "../../turns/steps.js";
import { action } from "../action.js";
import { FILE_PAGE_FIELDS, pageOfFiles, type FilePage } from "../browse/files.js";
import { required, text } from "../fields.js";

export interface Attempt extends StepInfo {
  reply: string | null;
  /** It was made in this worktree. */
  isHere: boolean;
}

export interface Attempts extends FilePage {
  attempts: [Attempt, Attempt];
}

/** What a change makes of another version of its file. Where it does not apply there, its own result. */
async function rebased(
  scratch: Repo,
  path: string,
  [start, before, after]: [FileState, FileState, FileState],
): Promise<FileState> {
  if (
    start.is !== "saved" ||
    before.is !== "saved" ||
    after.is !== "saved" ||
    ![start, before, after].every(({ mode }) => isRegular(mode))
  )
    return after;
  const merged = await mergeBytes(
    scratch,
    [await bytesOf(path, start), await bytesOf(path, before), await bytesOf(path, after)],
    true,
  );
  if (!merged) return after;
  const writer = new ObjectWriter(scratch);
  const oid = writer.add("blob", merged);
  await writer.flush();
  return { ...withBytes(after, merged), inTree: oid };
}

/** How the results of two turns differ, had both started from the same files. */
export const compareAttempts = action(
  { first: required(text("A turn")), second: required(text("Another")), ...FILE_PAGE_FIELDS },
  async (repo, input): Promise<Attempts> => {
    const timeline = await findTimeline(repo);
    const read = async (
      point: string,
    ): Promise<{
      attempt: Attempt;
      view: View;
      found: Map<string, FileState>;
      left: Map<string, FileState>;
    }> => {
      const found = await findStep(timeline, (await resolvePoint(timeline, point)).snapshot, true);
      if (!found)
        throw new CheckpointError("no-turn", `${point} belongs to no agent's turn`, "pick one from the list");
      const { history, turn, step } = found;
      const { files, isLeft } = await new Standing(history).hunksOf(turn);
      const [whole, rest] = [await history.changesOf(turn), patchBetween(files, () => false, isLeft)];
      const atStart = new Map(whole.toReversed().map(({ path, before }) => [path, before]));
      const atEnd = (rest.length > 0 ? rest : whole).map(({ path, after }) => [path, after] as const);
      const reply = (await readDetails(repo, turn.end?.details)).reply ?? null;
      return {
        attempt: { ...step.info, reply, isHere: history.timeline.ref === timeline.ref },
        view: await history.viewAt(turn.last),
        found: atStart,
        left: new Map([...atStart, ...atEnd]),
      };
    };
    const [one, other] = [await read(input.first), await read(input.second)];
    return withScratch(repo, async (scratch) => {
      const patch: Change[] = [];
      for (const path of [...new Set([...one.left.keys(), ...other.left.keys()])].sort()) {
        const start = one.found.get(path) ?? other.found.get(path)!;
        const before = one.left.get(path) ?? start;
        const after = other.left.has(path)
          ? await rebased(scratch, path, [start, other.found.get(path)!, other.left.get(path)!])
          : start;
        if (!isSameContent(before, after))
          patch.push({ path, before, after, from: one.view, to: other.view });
      }
      return { attempts: [one.attempt, other.attempt], ...(await pageOfFiles(scratch, [{ patch }], input)) };
    });
  },
);
