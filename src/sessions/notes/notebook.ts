import { Markdown } from "../documents/markdown.js";
import { FILES, kindOfFile, type FileKind, type Session } from "../session.js";

/** A session's note files in memory, wherever they came from. Each is parsed when it is first opened. */
export class Notebook {
  private readonly opened = new Map<string, Markdown>();

  /** `files` maps a path from the top of the worktree to its bytes. */
  constructor(
    readonly session: Session,
    private readonly files: ReadonlyMap<string, Buffer>,
  ) {}

  pathOf(kind: FileKind | "index"): string {
    const { folder, index } = this.session;
    if (kind === "index") return index ?? "";
    const usual = `${folder}/${FILES[kind]}`;
    return this.files.has(usual)
      ? usual
      : ([...this.files.keys()].find((path) => kindOfFile(path.slice(folder.length + 1)) === kind) ?? usual);
  }

  has(kind: FileKind | "index"): boolean {
    return this.files.has(this.pathOf(kind)) || this.opened.has(this.pathOf(kind));
  }

  open(kind: FileKind | "index"): Markdown | undefined {
    const path = this.pathOf(kind);
    const bytes = this.files.get(path);
    if (bytes && !this.opened.has(path)) this.opened.set(path, Markdown.fromBytes(path, bytes));
    return this.opened.get(path);
  }

  /** Opens a file, and gives one that is missing or empty these first lines. */
  ensure(kind: FileKind | "index", template: () => string[]): Markdown {
    const document = this.open(kind) ?? Markdown.fromText(this.pathOf(kind), "");
    if (document.lines.all.every((line) => line.trim() === ""))
      document.lines.replace(0, document.lines.all.length, template());
    this.opened.set(this.pathOf(kind), document);
    return document;
  }

  /** Gives a file that is missing these bytes. */
  recover(kind: FileKind | "index", bytes: Buffer): void {
    this.opened.set(this.pathOf(kind), Markdown.fromBytes(this.pathOf(kind), bytes));
  }

  get pathsRead(): string[] {
    return [...this.opened.keys()];
  }

  /** The files whose bytes are no longer what they were. */
  changes(): Map<string, Buffer> {
    const edited = [...this.opened]
      .filter(([path, document]) => document.lines.revision > 0 || !this.files.has(path))
      .map(([path, document]) => [path, document.lines.toBytes()] as const);
    return new Map(edited.filter(([path, bytes]) => !this.files.get(path)?.equals(bytes)));
  }
}
