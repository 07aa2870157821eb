// Finds git-ai's note for a commit: in its own ref, or in a copy of a remote's.
import { messageOf } from "../../errors.js";
import type { Entry } from "../../git/objects.js";
import { listRefs } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { refNamesAt } from "../../git/storage/store.js";
import { subtreeOf } from "../../git/trees.js";
import { remembered } from "../../text/maps.js";
import { once } from "../../text/schemas.js";
import { MAX_NOTE_BYTES, NOTES_REF, parseNote, type NoteEntry, type ParsedNote } from "./note-format.js";

export const FETCHED_NOTES = "refs/notes/ai-remote/";

/** A notes tree names a commit in one piece, or splits its first bytes off as folders. */
export async function findNote(
  repo: Repo,
  tree: string,
  commit: string,
): Promise<{ path: string; entry: Entry | undefined }> {
  let [folder, path, name] = [await repo.objects.tree(tree), "", commit];
  for (let inner; !folder.get(name) && name.length > 2 && (inner = subtreeOf(folder.get(name.slice(0, 2))));)
    [folder, path, name] = [await repo.objects.tree(inner), `${path}${name.slice(0, 2)}/`, name.slice(2)];
  return { path: path + name, entry: folder.get(name) };
}

async function readNote(repo: Repo, oid: string): Promise<ParsedNote> {
  const chunks: Buffer[] = [];
  let size = 0;
  const header = await repo.objects.stream(
    oid,
    (chunk) => void ((size += chunk.length) <= MAX_NOTE_BYTES && chunks.push(chunk)),
  );
  if (header?.type !== "blob") return { damage: "it is missing, or no file" };
  return size > MAX_NOTE_BYTES ? { damage: "it is too large" } : parseNote(Buffer.concat(chunks).toString());
}

export class AuthorNotes {
  private readonly notes = new Map<string, Promise<Map<string, NoteEntry[]> | undefined>>();
  readonly trees = once(async (): Promise<string[]> => {
    if (refNamesAt(this.repo.commonDir, NOTES_REF)?.length === 0) return [];
    const tips = await this.repo.objects.commits([
      ...(await listRefs(this.repo, NOTES_REF, FETCHED_NOTES)).values(),
    ]);
    return [...new Set(tips.map(({ tree }) => tree))];
  });

  constructor(private readonly repo: Repo) {}

  /** A damaged note costs only its own commit's answer. */
  of(commit: string): Promise<Map<string, NoteEntry[]> | undefined> {
    const { repo } = this;
    return remembered(this.notes, commit, async () => {
      for (const tree of await this.trees()) {
        const note = await findNote(repo, tree, commit)
          .then(({ entry }) => entry && readNote(repo, entry.oid))
          .catch((error: unknown): ParsedNote => ({ damage: messageOf(error) }));
        if (note && "files" in note) return note.files;
        if (note)
          repo.warn(
            `the note of who wrote commit ${commit.slice(0, 12)} is not used, because ${note.damage}`,
          );
      }
      return undefined;
    });
  }
}
