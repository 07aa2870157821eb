// The diff of what a gate holds against what it replaces.
import { Mode } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import type { TreeChange } from "../../git/trees.js";
import { escapesWorktree } from "../../os/paths.js";
import { renderPatch } from "../../snapshots/files/render.js";
import { openerOf, type Gate, type Pin } from "../storage/ledger.js";
import { isPlaceholder } from "./pinned-blobs.js";
import { pinHolds } from "./pins.js";

/** Gives each file's pin the id of that file in HEAD, unless it says already what it replaces. */
export async function withReplaced(repo: Repo, pins: readonly Pin[]): Promise<Pin[]> {
  const tree = await repo.objects.treeOf("HEAD");
  return Promise.all(
    pins.map(async (pin) =>
      pin.path === undefined || pin.replaces !== undefined
        ? pin
        : { ...pin, replaces: (await repo.objects.fileAt(tree, pin.path))?.oid ?? "" },
    ),
  );
}

async function changeOf(repo: Repo, gate: Gate, pin: Pin): Promise<TreeChange | undefined> {
  const { path, blob, replaces, modes: [was, is] = [Mode.file, Mode.file] } = pin;
  if (path === undefined || escapesWorktree(path) || (was === is && pinHolds(pin, replaces || undefined)))
    return undefined;
  // A new document is easier to read as it is. A commit's new files belong in its diff.
  if (!replaces && openerOf(gate) !== "policy") return undefined;
  // It may be a submodule, or of a commit that this clone has not fetched.
  if (replaces && (await repo.objects.stream(replaces, () => {}))?.type !== "blob") return undefined;
  if (blob && pin.stored && isPlaceholder(await repo.objects.content(blob))) return undefined;
  const entry = (oid: string | undefined, mode: number): TreeChange["before"] =>
    oid ? { mode: mode === Mode.link || mode === Mode.executable ? mode : Mode.file, oid } : undefined;
  return { path, before: entry(replaces, was), after: entry(blob, is) };
}

/** `covers` has the names of the pins that the patch shows. The others have to be read whole. */
export async function heldDiff(repo: Repo, gate: Gate): Promise<{ patch: string; covers: Set<string> }> {
  const pins = await withReplaced(repo, gate.pins);
  const changes = await Promise.all(pins.map((pin) => changeOf(repo, gate, pin)));
  // A pin has a `stored` id where git changes its line endings on the way in, as it did those of the earlier file.
  const patches = await Promise.all(
    [false, true].map((anyLineEnding) =>
      renderPatch(
        repo,
        changes.flatMap((change, at) =>
          change && Boolean(pins[at]!.stored) === anyLineEnding ? change : [],
        ),
        { anyLineEnding },
      ),
    ),
  );
  const proposed = pins.filter(({ type, blob }) => type === "diff" && blob);
  const edits = await Promise.all(proposed.map(({ blob }) => repo.objects.content(blob!)));
  return {
    patch: [...patches, ...edits].join(""),
    covers: new Set([...pins.filter((_, at) => changes[at]), ...proposed].map(({ name }) => name)),
  };
}
