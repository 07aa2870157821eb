// Finds where a text refers to known files, however the path is spelled, and points it elsewhere.
// Names may hold spaces, so paths are recognised by walking a set of their prefixes, in one pass.
import { posix } from "node:path";
import { attempt } from "../errors.js";
import { ancestorsOf, parentOf } from "../os/paths.js";

export interface Reference {
  /** The file or folder that it means, from the top of the worktree. */
  path: string;
  start: number;
  end: number;
  /** The folder that it is spelled from. */
  base: string;
  inLink: boolean;
}

/** Where a text lies: its own file, and its session's folder. */
export interface Place {
  file: string;
  folder: string;
}

const TOKEN = /%[0-9a-f]{2}(?:%[0-9a-f]{2})*|[\w-]+|[^]/giuy;
const START = /(?<![\w./%-])(?:\.\.?\/)*(?=[^\s/])|(?<![\w./-])\//gu;
const GOES_ON = /^(?:[\w-]|[./][\w])/;

const decoded = (token: string): string =>
  (token.startsWith("%") && attempt(() => decodeURIComponent(token))) || token;

export class References {
  private readonly files: Set<string>;
  private readonly folders = new Set<string>();
  private readonly prefixes = new Set<string>();

  /** `within` are the session folders; `root` is the worktree, for absolute paths. */
  constructor(
    files: readonly string[],
    within: readonly string[],
    private readonly root: string,
  ) {
    this.files = new Set(files);
    for (const file of files) {
      for (const folder of ancestorsOf(file))
        if (within.some((session) => folder.startsWith(`${session}/`))) this.folders.add(folder);
      for (let length = file.length; length > 0 && !this.prefixes.has(file.slice(0, length)); length--)
        this.prefixes.add(file.slice(0, length));
    }
  }

  private longestAt(text: string, from: number, base: string): { path: string; end: number } | undefined {
    let found: { path: string; end: number } | undefined;
    let path = base === "" ? "" : `${base}/`;
    TOKEN.lastIndex = from;
    for (
      let token = TOKEN.exec(text);
      token && this.prefixes.has((path += decoded(token[0])));
      token = TOKEN.exec(text)
    ) {
      const end = TOKEN.lastIndex;
      // "data" is only a word. "data/" and "`data`" are paths.
      const looksLikePath =
        /[./]/.test(text.slice(from, end + (text[end] === "/" ? 1 : 0))) ||
        /[`(/]/.test(text[from - 1] ?? "");
      const isWhole =
        !GOES_ON.test(text.slice(end, end + 2)) &&
        !(text[end] === "/" && /[^\s`)\]>*,.;]/.test(text[end + 1] ?? ""));
      if (looksLikePath && isWhole && (this.files.has(path) || this.folders.has(path))) found = { path, end };
    }
    return found;
  }

  find(text: string, { file, folder }: Place): Reference[] {
    const bases = [...new Set([parentOf(file), folder, "", parentOf(folder), parentOf(parentOf(folder))])];
    const references: Reference[] = [];
    for (const { 0: lead, index: start } of text.matchAll(START)) {
      if (start < (references.at(-1)?.end ?? 0)) continue;
      const isAbsolute = text.startsWith(`${this.root}/`, start);
      for (const base of lead === "/" ? [""] : bases) {
        const resolved = lead === "/" ? "" : posix.join(base, lead || ".").replace(/^\.\/?$|\/$/, "");
        const found = this.longestAt(
          text,
          start + (isAbsolute ? this.root.length + 1 : lead.length),
          resolved,
        );
        if (!found) continue;
        references.push({
          ...found,
          start,
          base,
          inLink: /\]\(<?$|^\[.*\]: <?$/m.test(text.slice(Math.max(0, start - 3), start)),
        });
        break;
      }
    }
    return references;
  }
}

/** How to spell `path` in a text that has moved from one place to another, in the style of the reference. */
export function respell(spelled: string, reference: Reference, path: string, from: Place, to: Place): string {
  const bases = new Map([
    [from.folder, to.folder],
    [parentOf(from.file), parentOf(to.file)],
  ]);
  const base = bases.get(reference.base) ?? reference.base;
  if (posix.relative(reference.base || ".", reference.path) === posix.relative(base || ".", path))
    return spelled;
  const relative = posix.relative(base || ".", path);
  // Outside a link, a path from the top of the worktree reads better than one that climbs.
  const written = reference.inLink || !relative.startsWith("../") ? relative : path;
  return spelled.includes("%") ? encodeURI(written) : written;
}
