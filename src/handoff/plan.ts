// Works out the folder that a handoff produces. It reads, and writes nothing.
import { posix } from "node:path";
import { CheckpointError, usageError } from "../errors.js";
import { sameEntry } from "../git/objects.js";
import { worktreePath, type Repo } from "../git/repo.js";
import { filesBelow, statIfPresent } from "../os/files.js";
import { isWithin } from "../os/paths.js";
import { notebookOf, type Checkout } from "../sessions/checkout.js";
import { codeSpan, saysNothing } from "../sessions/documents/escape.js";
import { Markdown } from "../sessions/documents/markdown.js";
import type { Folder } from "../sessions/folder.js";
import { contextTemplate, itemsOf, TITLES } from "../sessions/notes/context-file.js";
import { assumptionsOf, type Parts } from "../sessions/notes/history-file.js";
import type { Notebook } from "../sessions/notes/notebook.js";
import { asData, summarize } from "../sessions/reading/summary.js";
import type { Update } from "../sessions/saving/update.js";
import { FILES, journalOf, kindOfFile } from "../sessions/session.js";
import { count } from "../text/words.js";
import { chooseArtifacts, type Choice, type Lead } from "./choose.js";
import { addHandoffEntry, nameSource, rebuildContext } from "./rebuild.js";
import { References } from "./references.js";
import { asText, Relocation, type Rewrite } from "./relocate.js";
import { leadsOf, positionOf } from "./sprint.js";
import { carryTurns } from "./turns.js";

export interface HandoffChoices {
  keep: readonly string[];
  drop: readonly string[];
  /** The agent's own rebuilt context: a whole CONTEXT.md, or fields to replace. */
  context?: Buffer | undefined;
  fields?: Update | undefined;
  /** The briefing, if it is to go along. */
  turns?: readonly string[] | undefined;
}

export interface FolderPlan {
  folder: Folder;
  /** By path within the source folder. */
  choices: Map<string, Choice>;
  rewrites: Rewrite[];
}

const isCarried = (name: string): boolean => kindOfFile(name) !== undefined && kindOfFile(name) !== "review";

/** The files that a `--keep` or `--drop` names, within the folder or from where the user stands. */
function namedFiles(repo: Repo, { session, merged }: Checkout, typed: string): string[] {
  const matching = (name: string): string[] =>
    [...merged.keys()].filter((file) => name !== "" && isWithin(file, name) && !isCarried(file));
  const inside = typed.split("/").includes("..") ? [] : matching(posix.normalize(typed).replace(/\/$/, ""));
  const path = inside.length > 0 || typed.split("/").includes("..") ? "" : worktreePath(repo, typed);
  const files =
    inside.length > 0
      ? inside
      : path.startsWith(`${session.folder}/`)
        ? matching(path.slice(session.folder.length + 1))
        : [];
  if (files.length > 0) return files;
  throw new CheckpointError(
    "not-an-artifact",
    `${typed} is not an artifact of ${session.folder}`,
    "name a file inside that folder; project files, links and paths with .. are never copied",
  );
}

function overridesOf(
  repo: Repo,
  keepFrom: Checkout | undefined,
  dropFrom: Checkout,
  { keep, drop }: HandoffChoices,
): Map<string, Choice> {
  const overrides = new Map<string, Choice>();
  for (const name of keep.flatMap((typed) => namedFiles(repo, keepFrom!, typed)))
    overrides.set(name, { copy: true, reason: "kept on request", basis: "request" });
  for (const name of drop.flatMap((typed) => namedFiles(repo, dropFrom, typed))) {
    if (overrides.get(name)?.copy)
      throw usageError(`${name} is both kept and dropped`, "give it to one of --keep and --drop");
    overrides.set(name, { copy: false, reason: "dropped on request", basis: "request" });
  }
  return overrides;
}

const nameInTarget = (name: string, source: Checkout): string =>
  kindOfFile(name) === "review" ? `REVIEW.from-${source.session.id}.md` : name;
const artifactPaths = ({ session, merged }: Checkout, names: Iterable<string> = merged.keys()): string[] =>
  [...names].filter((name) => !isCarried(name)).map((name) => `${session.folder}/${name}`);

function relocationOf(
  repo: Repo,
  source: Checkout,
  target: Checkout,
  moves: Map<string, string>,
): Relocation {
  const references = new References(
    [...artifactPaths(source), ...artifactPaths(target), ...moves.values()],
    [source.session.folder, target.session.folder],
    repo.root,
  );
  return new Relocation(
    references,
    moves,
    (path) => !path.includes("/") && statIfPresent(`${repo.root}/${path}`) !== undefined,
  );
}

/** Copies files of the source into `folder`, with their references rewritten. */
async function copy(
  source: Checkout,
  target: Checkout,
  files: ReadonlyMap<string, Buffer | undefined>,
  relocation: Relocation,
  folder: Folder,
): Promise<void> {
  for (const [name, given] of files) {
    const entry = source.merged.get(name);
    const bytes = given ?? (await source.contents.read(entry!));
    const own = isCarried(name) ? FILES[kindOfFile(name)!] : nameInTarget(name, source);
    const [from, to] = [[source, name] as const, [target, own] as const].map(([{ session }, file]) => ({
      file: `${session.folder}/${file}`,
      folder: session.folder,
    }));
    // A review is a record of the source, and stays as it was written.
    const copied = target.contents.add(
      kindOfFile(name) === "review" ? bytes : relocation.apply(bytes, from!, to!),
      entry?.mode,
    );
    if (folder.has(own) && !sameEntry(folder.get(own), copied)) {
      throw new CheckpointError(
        "target-has-file",
        `${to!.file} exists already, with other content`,
        `rename it, or leave the source's out with --drop ${name}`,
      );
    }
    folder.set(own, copied);
  }
}

function reportParts(source: string, target: string, { choices, rewrites }: FolderPlan): Parts {
  const chosen = (copied: boolean): string[] =>
    [...choices]
      .filter(([, choice]) => choice.copy === copied)
      .map(([name, { reason }]) => `${codeSpan(name)}: ${reason}`);
  return [
    ["Source", [codeSpan(source)]],
    ["Target", [codeSpan(target)]],
    ["Copied Files", chosen(true)],
    ["Discarded Files", chosen(false)],
    // The old spelling is left out, so that no text of the target points at a copied file's original.
    ["Reference Rewrites", rewrites.map(({ file, to }) => `In ${codeSpan(file)}, now ${codeSpan(to)}`)],
    [
      "User Overrides",
      [...choices]
        .filter(([, { basis }]) => basis === "request")
        .map(([name, { reason }]) => `${codeSpan(name)}: ${reason}`),
    ],
  ];
}

async function editNotes(target: Checkout, folder: Folder, edit: (book: Notebook) => void): Promise<void> {
  const book = await notebookOf({ ...target, merged: folder });
  edit(book);
  for (const [path, bytes] of book.changes())
    folder.set(path.slice(target.session.folder.length + 1), target.contents.add(bytes));
}

async function choose(
  repo: Repo,
  source: Checkout,
  context: Markdown,
  leads: readonly Lead[],
  overrides: Map<string, Choice>,
): Promise<Map<string, Choice>> {
  const { folder } = source.session;
  const texts = new Map<string, string | undefined>();
  for (const [name, entry] of source.merged) {
    if (!isCarried(name))
      texts.set(
        `${folder}/${name}`,
        kindOfFile(name) ? undefined : asText(await source.contents.read(entry))?.text,
      );
    if (kindOfFile(name) === "review" && !overrides.has(name))
      overrides.set(name, { copy: false, reason: "a review belongs to the session that it reviewed" });
  }
  const references = new References([...texts.keys()], [folder], repo.root);
  const chosen = chooseArtifacts(
    context,
    { folder, texts, references, leads },
    new Map([...overrides].map(([name, choice]) => [`${folder}/${name}`, choice])),
  );
  const uncopyable = filesBelow(`${repo.root}/${folder}`, (inner) => !inner.endsWith(".git")).filter(
    (name) => !source.merged.has(name),
  );
  return new Map([
    ...[...chosen].map(([path, choice]) => [path.slice(folder.length + 1), choice] as const),
    ...uncopyable.map(
      (name) =>
        [
          name,
          { copy: false, reason: "a link, an oversized file or a file of git's is never copied" },
        ] as const,
    ),
  ]);
}

export const bringsContext = ({ context, fields, turns }: HandoffChoices): boolean =>
  Boolean(context ?? fields ?? turns?.length);

const contextFor = (asked: HandoffChoices, written?: Markdown): Markdown =>
  asked.context
    ? Markdown.fromBytes("the context", asked.context)
    : (written ?? Markdown.fromText(FILES.context, `${contextTemplate().join("\n")}\n`));

/** For a handoff that has no source. */
export async function planNewSession(
  repo: Repo,
  target: Checkout,
  asked: HandoffChoices,
): Promise<FolderPlan> {
  const [named] = [...asked.keep, ...asked.drop];
  if (named !== undefined)
    throw usageError(`there is no source to take ${named} from`, "leave out --keep and --drop");
  const context = contextFor(asked);
  rebuildContext(context, asked.fields, repo.warn);
  carryTurns(context, asked.turns, repo.warn);
  context.syncContents();
  const folder = new Map(target.merged).set(FILES.context, target.contents.add(context.lines.toBytes()));
  const { fields } = asked;
  const notes = fields
    ? [...fields.did, ...fields.finding, ...fields.rejected, ...fields.deferred, ...fields.note]
    : [];
  await editNotes(target, folder, (own) =>
    addHandoffEntry(own, "Handoff", [
      ["Summary", [`The work goes on in ${target.session.id}.`]],
      ["Assumptions", fields ? assumptionsOf(fields) : []],
      ["Notes", notes],
    ]),
  );
  return { folder, choices: new Map(), rewrites: [] };
}

export async function planHandoff(
  repo: Repo,
  source: Checkout,
  target: Checkout,
  asked: HandoffChoices,
): Promise<FolderPlan> {
  const [from, to] = [source.session.folder, target.session.folder];
  const book = await notebookOf(source);
  const nameOf = (kind: "context" | "history" | "log"): string => book.pathOf(kind).slice(from.length + 1);
  const context = contextFor(asked, book.open("context"));
  carryTurns(context, asked.turns, repo.warn);
  const hasContext = book.has("context") || bringsContext(asked);
  const moved = rebuildContext(context, asked.fields, repo.warn);
  const leads = leadsOf(book, asked.fields);
  const choices = await choose(repo, source, context, leads, overridesOf(repo, source, source, asked));
  const copied = [...choices.keys()].filter((name) => choices.get(name)!.copy);
  const relocation = relocationOf(
    repo,
    source,
    target,
    new Map(copied.map((name) => [`${from}/${name}`, `${to}/${nameInTarget(name, source)}`])),
  );

  const journal = journalOf(source.session);
  book.open(journal); // An unreadable history stops the handoff, before anything is written.
  const plan = { folder: new Map(target.merged), choices, rewrites: relocation.rewrites };
  const files = new Map<string, Buffer | undefined>(
    [...copied, ...(book.has(journal) ? [nameOf(journal)] : [])].map((name) => [name, undefined]),
  );
  if (hasContext) files.set(nameOf("context"), context.lines.toBytes());
  await copy(source, target, files, relocation, plan.folder);

  const places = [from, to].map((folder) => ({ folder, file: `${folder}/${FILES[journal]}` }));
  const relocate = (text: string): string =>
    relocation.apply(Buffer.from(text), places[0]!, places[1]!).toString();
  const questions = itemsOf(context, TITLES.question).filter(({ text }) => !saysNothing(text));
  // The index does not travel, and without CONTEXT.md it is all that says where a sprint stands.
  const state = book.has("context") ? null : asData(summarize(book)).state;
  const notes = [
    ...moved,
    ...(state ? [`State: ${state}`] : []),
    ...questions.map(({ text }) => `Still open: ${text}`),
  ].map(relocate);
  const position = positionOf(book, asked.fields, relocate);
  const missing = ([journal, "review"] as const)
    .filter((kind) => !book.has(kind))
    .map((kind) => `The source has no ${FILES[kind]}.`);
  const guessed = [...choices.values()].some(({ basis }) => basis === "guess")
    ? ["[Unverified] A file that nothing refers to does not affect future work."]
    : [];
  const documents = choices.size > 0 ? `, with ${copied.length} of ${count(choices.size, "document")}` : "";
  const { fields } = asked;
  await editNotes(target, plan.folder, (own) => {
    if (book.has("context") || (hasContext && source.session.index === undefined))
      nameSource(own.open("context")!, from);
    addHandoffEntry(
      own,
      `Handoff from ${from}`,
      [
        [
          "Summary",
          fields?.did.length ? fields.did : [`The work goes on in ${target.session.id}${documents}.`],
        ],
        ...reportParts(from, to, plan),
        ["Assumptions", [...(fields ? assumptionsOf(fields) : []), ...guessed]],
        [
          "Notes",
          [
            ...missing,
            ...notes,
            ...(fields ? [...fields.finding, ...fields.rejected, ...fields.deferred, ...fields.note] : []),
          ],
        ],
      ],
      position,
    );
  });
  return plan;
}

/** For `--update`: copies more files from the source, or takes copied ones out again. */
export async function planCorrection(
  repo: Repo,
  source: Checkout | undefined,
  target: Checkout,
  asked: HandoffChoices,
): Promise<FolderPlan> {
  if (!source && asked.keep.length > 0)
    throw new CheckpointError(
      "unknown-session",
      "the source of this handoff is not here to copy from",
      "run it where the handoff was made",
    );
  const choices = overridesOf(repo, source, target, asked);
  const to = target.session.folder;
  const from = source?.session.folder ?? to;
  const moves = [...choices].map(([name, choice]): [string, string] =>
    choice.copy
      ? [`${from}/${name}`, `${to}/${nameInTarget(name, source!)}`]
      : [`${to}/${name}`, `${from}/${name}`],
  );
  const relocation = relocationOf(repo, source ?? target, target, new Map(moves));
  const plan: FolderPlan = { folder: new Map(), choices, rewrites: relocation.rewrites };
  for (const [name, entry] of target.merged) {
    const place = { file: `${to}/${name}`, folder: to };
    const isRecord = choices.size === 0 || /^REVIEW\b/i.test(name);
    if (choices.get(name)?.copy !== false)
      plan.folder.set(
        name,
        isRecord
          ? entry
          : target.contents.add(
              relocation.apply(await target.contents.read(entry), place, place),
              entry.mode,
            ),
      );
  }
  const kept = [...choices.keys()].filter((name) => choices.get(name)!.copy && !plan.folder.has(name));
  if (source)
    await copy(source, target, new Map(kept.map((name) => [name, undefined])), relocation, plan.folder);
  if (asked.turns?.length)
    await editNotes(target, plan.folder, (own) =>
      carryTurns(own.ensure("context", contextTemplate), asked.turns, repo.warn),
    );
  if (choices.size > 0)
    await editNotes(target, plan.folder, (own) =>
      addHandoffEntry(own, "Handoff corrected", [
        ["Summary", [`The choice of ${count(choices.size, "file")} was changed.`]],
        ...reportParts(from, to, plan),
        ["Assumptions", []],
        ["Notes", []],
      ]),
    );
  return plan;
}
