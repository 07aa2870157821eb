// What `save --amend` corrects: the latest save, unless that is somebody else's.
import { CheckpointError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { readRecord } from "../catalog.js";
import { readBookmark, writeBookmark, type Checkout } from "../checkout.js";
import { Markdown } from "../documents/markdown.js";
import { sameFolder } from "../folder.js";
import type { Notebook } from "../notes/notebook.js";
import type { SessionRecord } from "../record.js";
import type { Session } from "../session.js";

export function rememberSave(repo: Repo, session: Session, id: string, conversation = ""): void {
  const others = (readBookmark(repo, session).saves ?? []).filter(([own]) => own !== conversation);
  writeBookmark(repo, session, { saves: [...others, [conversation, id]] });
}

export const hasSavedTo = (repo: Repo, session: Session, conversation: string | undefined): boolean =>
  (readBookmark(repo, session).saves ?? []).some(([own]) => own === conversation);

/** The kinds of commit that add no entry to the history. */
const WITHOUT_ENTRY = ["edit", "review", "use", "take", "release"];

async function parentOfSnapshot(repo: Repo, { commit }: SessionRecord): Promise<SessionRecord | undefined> {
  return commit.parents[0] === undefined ? undefined : readRecord(repo, commit.parents[0]);
}

/** Refuses `--amend` if somebody else has saved since this conversation did, because it would overwrite their entry. */
export async function checkLatestIsOwn(
  repo: Repo,
  { session, record }: Checkout,
  conversation: string | undefined,
): Promise<void> {
  const saves = readBookmark(repo, session).saves ?? [];
  if (!record || saves.length === 0) return;
  const hasSaved = conversation !== undefined && saves.some(([own]) => own === conversation);
  const ours = saves.filter(([own]) => !hasSaved || own === conversation || own === "");
  let latest: SessionRecord | undefined = record;
  while (latest && WITHOUT_ENTRY.includes(latest.kind)) latest = await parentOfSnapshot(repo, latest);
  if (latest?.kind !== "merge" && ours.some(([, id]) => id === record.facts.saved)) return;
  throw new CheckpointError(
    "not-latest",
    `notes from elsewhere have joined ${session.id} since your last save, and --amend could overwrite them`,
    "save the correction without --amend, or edit your entry by hand",
  );
}

/** CONTEXT.md as it was before the save that `--amend` corrects. */
export async function contextBeforeLatestSave(
  repo: Repo,
  checkout: Checkout,
  book: Notebook,
): Promise<Markdown | undefined> {
  const name = book.pathOf("context").slice(checkout.session.folder.length + 1);
  let record = checkout.record;
  for (let found = false; record && !found;) {
    found = record.kind === "notes";
    if (!found && record.kind !== "amend" && (record.kind === "edit" || !WITHOUT_ENTRY.includes(record.kind)))
      break;
    record = await parentOfSnapshot(repo, record);
  }
  const entry = await repo.objects.fileAt(record?.commit.tree, name);
  const byHand = !sameFolder(checkout.merged, checkout.recorded);
  // After an edit by hand there is no telling which items are that save's, so none is taken out.
  const source = byHand ? checkout.merged.get(name) : entry;
  return source && Markdown.fromBytes(name, await checkout.contents.read(source));
}
