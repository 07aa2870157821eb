// Objects and refs through isomorphic-git. It is only ever asked to read.
import git, { type PromiseFsClient } from "isomorphic-git";
import { CheckpointError, systemCode } from "../errors.js";
import { emptyTree, parseCommit, Tree, type Commit } from "../git/objects.js";
import { Trees } from "../git/trees.js";

export type FileSystem = PromiseFsClient;

const readText = (fs: FileSystem, file: string): Promise<string | undefined> =>
  (fs.promises.readFile(file, "utf8") as Promise<unknown>).then(
    (text) => String(text).trim(),
    () => undefined,
  );

const from = (base: string, path: string): string =>
  /^([A-Za-z]:)?[/\\]/.test(path) ? path : `${base}/${path}`;

function unsupported(form: string): CheckpointError {
  return new CheckpointError(
    "unsupported-repository",
    `the reader cannot read a repository that uses ${form}`,
    "use the command, or the library's main entry",
  );
}

export class Store extends Trees {
  /** isomorphic-git keeps each pack that it opens here, whole. */
  private readonly cache = {};

  private constructor(
    private readonly fs: FileSystem,
    private readonly gitdir: string,
    /** Set in a linked worktree: the file that names its timeline, from its first snapshot on. */
    private readonly timelineFile: string | undefined,
  ) {
    super();
  }

  static async open(fs: FileSystem, dir: string): Promise<Store> {
    const pointer = (await readText(fs, `${dir}/.git`))?.replace(/^gitdir: /, "");
    const own = pointer ? from(dir, pointer) : (await readText(fs, `${dir}/.git/HEAD`)) ? `${dir}/.git` : dir;
    if (!(await readText(fs, `${own}/HEAD`)))
      throw new CheckpointError(
        "not-a-repository",
        `${dir} is not a git repository`,
        "give the top of a worktree, or a bare repository",
      );
    const shared = await readText(fs, `${own}/commondir`);
    const gitdir = shared ? from(own, shared) : own;
    const config = (await readText(fs, `${gitdir}/config`)) ?? "";
    if (/^\s*objectformat\s*=\s*sha256/im.test(config)) throw unsupported("SHA-256");
    if (/^\s*refstorage\s*=\s*reftable/im.test(config)) throw unsupported("reftable");
    if (await readText(fs, `${gitdir}/objects/info/alternates`)) throw unsupported("alternates");
    return new Store(fs, gitdir, shared ? `${own}/checkpoint/timeline` : undefined);
  }

  /** In a linked worktree, its timeline's ref, or null if it has none yet. */
  async linkedTimeline(): Promise<string | null | undefined> {
    return this.timelineFile && ((await readText(this.fs, this.timelineFile)) ?? null);
  }

  /** The full name of every ref. */
  async refs(): Promise<string[]> {
    return (await git.listRefs({ fs: this.fs, gitdir: this.gitdir, filepath: "refs" })).map(
      (name) => `refs/${name}`,
    );
  }

  async content(oid: string): Promise<Buffer> {
    try {
      const { fs, gitdir, cache } = this;
      return Buffer.from(
        (await git.readObject({ fs, gitdir, cache, oid, format: "content" })).object as Uint8Array,
      );
    } catch (error) {
      throw new CheckpointError(
        "missing-object",
        `object ${oid} cannot be read`,
        "in a partial clone, fetch it first; otherwise run `git fsck`",
        error,
      );
    }
  }

  async tree(oid: string | undefined): Promise<Tree> {
    return new Tree(
      "sha1",
      oid === undefined || oid === emptyTree("sha1") ? undefined : await this.content(oid),
    );
  }

  /** Takes a ref's full name, or a whole hash. */
  async commit(ref: string): Promise<Commit | undefined> {
    try {
      const oid = await git.resolveRef({ fs: this.fs, gitdir: this.gitdir, ref });
      return parseCommit(oid, await this.content(oid));
    } catch (error) {
      if (systemCode(error) === "NotFoundError") return undefined;
      throw error;
    }
  }
}
