// Points the references in a session's texts at where each file now is.
import { attempt, CheckpointError } from "../errors.js";
import { ancestorsOf } from "../os/paths.js";
import { decode, encode, type TextForm } from "../text/decode.js";
import { respell, type Place, type References } from "./references.js";

export interface Rewrite {
  /** Within the target folder. */
  file: string;
  from: string;
  to: string;
}

/** Decodes a file whose references may need rewriting. Nothing for a binary file, which is copied as it is. */
export const asText = (bytes: Buffer): { text: string; form: TextForm } | undefined =>
  attempt(() => decode("", bytes));

export class Relocation {
  readonly rewrites: Rewrite[] = [];
  private readonly moves: Map<string, string>;

  /** `moves` maps the old path of each file that moves to its new one. A reference to any other stays with it. */
  constructor(
    private readonly references: References,
    moves: ReadonlyMap<string, string>,
    private readonly isProjectFile: (path: string) => boolean,
  ) {
    this.moves = new Map(moves);
    for (const [from, to] of moves) {
      const [old, fresh] = [ancestorsOf(from).reverse(), ancestorsOf(to).reverse()];
      old.forEach((folder, at) => fresh[at] !== undefined && this.moves.set(folder, fresh[at]));
    }
  }

  private rewrite(text: string, from: Place, to: Place, record: boolean): string {
    const seen = new Set<string>();
    let result = "";
    let done = 0;
    for (const reference of this.references.find(text, from)) {
      const spelled = text.slice(reference.start, reference.end);
      // A bare README.md that the project has too may well mean the project's.
      if (reference.base !== "" && !reference.inLink && this.isProjectFile(spelled)) continue;
      const written = respell(spelled, reference, this.moves.get(reference.path) ?? reference.path, from, to);
      if (record && written !== spelled && !seen.has(spelled))
        this.rewrites.push({ file: to.file.slice(to.folder.length + 1), from: spelled, to: written });
      seen.add(spelled);
      result += text.slice(done, reference.start) + written;
      done = reference.end;
    }
    return result + text.slice(done);
  }

  /** The file's bytes for its new place. Checks that no reference in them has been left behind. */
  apply(bytes: Buffer, from: Place, to: Place): Buffer {
    const { text, form } = asText(bytes) ?? {};
    if (text === undefined || !form) return bytes;
    const rewritten = this.rewrite(text, from, to, true);
    if (this.rewrite(rewritten, to, to, false) !== rewritten) {
      throw new CheckpointError(
        "rewrite-failed",
        `the references in ${from.file} could not all be rewritten`,
        "spell its paths from the top of the project, or leave it out with --drop",
      );
    }
    return rewritten === text ? bytes : encode(rewritten, form);
  }
}
