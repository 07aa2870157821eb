import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { CheckpointError, messageOf } from "../errors.js";
import { once } from "../text/schemas.js";
import { kept } from "./kept.js";
import { emptyTree, parseCommit, Tree, type Commit, type CommitId, type HashName } from "./objects.js";
import { failureOf, type Git } from "./run.js";
import { Trees } from "./trees.js";

export interface ObjectHeader {
  oid: string;
  type: string;
  size: number;
}

/** What can be told of a repository without git. */
export interface Store {
  /** Changes with whatever a running git has read once and for all. Nothing if that cannot be told. */
  state(): string | undefined;
  /** Whether a name is sure to be no ref. Git takes long to say so. */
  lacks(name: string): boolean;
}

type Sink = (chunk: Buffer) => void;

interface Request {
  sink: Sink;
  resolve(header: ObjectHeader | undefined): void;
  reject(error: unknown): void;
}

const CACHED_TREES = 2000;
const KEPT_TREES = 64;

export function missingObject(what: string): CheckpointError {
  return new CheckpointError(
    "missing-object",
    `${what} is missing from the repository`,
    "`git checkpoint doctor --fix` repairs snapshots and notes, and `git fsck` shows other damage; in a partial clone, fetch it first",
  );
}

/** Reads any number of objects and refs through one `git cat-file --batch`. */
export class ObjectReader extends Trees {
  private child: ChildProcessWithoutNullStreams | undefined;
  private requests: Request[] = [];
  private readonly unsent: string[] = [];
  private answered = 0;
  private header: ObjectHeader | undefined;
  private headerText = "";
  private remaining = 0;
  private readonly queued = new Map<string, Buffer>();
  private readonly trees = new Map<string, Promise<Tree>>();

  /** Set if the process may outlast this reader. */
  private reuse: { key: string; detach(): void } | undefined;

  /** In a server: the same for as long as a git that is already running answers as a new one would. */
  readonly stateKey = once((): string | undefined => {
    const state = kept.processes && this.store?.state();
    return state && JSON.stringify([this.git, state]);
  });

  constructor(
    private readonly git: Git,
    readonly hash: HashName,
    private readonly store?: Store,
  ) {
    super();
  }

  /** Passes the content to `sink` piece by piece. Resolves to nothing if `name` is no object or ref. */
  stream(name: string, sink: Sink): Promise<ObjectHeader | undefined> {
    if (/[\n\r\0]/.test(name) || this.store?.lacks(name)) return Promise.resolve(undefined);
    return new Promise((resolve, reject) => {
      this.requests.push({ sink, resolve, reject });
      // Requests of one tick go out together. That also lets the slower processes of a scan start first.
      if (this.unsent.push(name) === 1)
        process.nextTick(() =>
          (this.child ??= this.start()).stdin.write(`${this.unsent.splice(0).join("\n")}\n`),
        );
    });
  }

  async read(name: string): Promise<(ObjectHeader & { content: Buffer }) | undefined> {
    const chunks: Buffer[] = [];
    const header = await this.stream(name, (chunk) => chunks.push(chunk));
    return header && { ...header, content: Buffer.concat(chunks) };
  }

  /** The content of an object that has to exist. */
  async content(oid: string): Promise<Buffer> {
    const object = await this.read(oid);
    if (!object) throw missingObject(`object ${oid}`);
    return object.content;
  }

  async commit(name: string): Promise<Commit | undefined> {
    const object = await this.read(name);
    return object?.type === "commit" ? parseCommit(object.oid, object.content) : undefined;
  }

  async commits(names: readonly string[]): Promise<Commit[]> {
    return (await Promise.all(names.map((name) => this.commit(name)))).filter(
      (commit) => commit !== undefined,
    );
  }

  /** The commit that a name leads to. */
  async idOf(name: string): Promise<CommitId | undefined> {
    return (await this.commit(name))?.oid;
  }

  /** A commit's tree. Without a commit, the empty tree. */
  async treeOf(name: string | null): Promise<string> {
    return (name === null ? undefined : (await this.commit(name))?.tree) ?? emptyTree(this.hash);
  }

  tree(oid: string | undefined): Promise<Tree> {
    if (oid === undefined) return Promise.resolve(new Tree(this.hash));
    let tree = this.trees.get(oid);
    if (!tree) {
      if (this.trees.size >= CACHED_TREES) this.trees.clear();
      tree = this.readTree(oid);
      this.trees.set(oid, tree);
    }
    return tree;
  }

  private async readTree(oid: string): Promise<Tree> {
    const [queued, key] = [this.queued.get(oid), this.stateKey()];
    if (queued || !key) return new Tree(this.hash, queued ?? (await this.content(oid)));
    const { byId } = (kept.trees =
      kept.trees?.key === key ? kept.trees : { key, byId: new Map<string, Tree>() });
    const tree = byId.get(oid) ?? new Tree(this.hash, await this.content(oid));
    byId.delete(oid);
    if (byId.set(oid, tree).size > KEPT_TREES) byId.delete(byId.keys().next().value!);
    return tree;
  }

  /** Makes a tree readable before git has it. */
  preview(oid: string, content: Buffer): void {
    this.queued.set(oid, content);
  }

  close(): void {
    const { child, reuse } = this;
    if (!child || !reuse || this.requests.length > 0) return void child?.stdin.end();
    reuse.detach();
    this.child = undefined;
    kept.processes!.put(reuse.key, child);
  }

  private start(): ChildProcessWithoutNullStreams {
    const key = this.stateKey();
    const child = (key && kept.processes!.take(key)) || this.git.spawn(["cat-file --batch"]);
    let stderr = "";
    const onOutput = (chunk: Buffer): void => this.receive(chunk);
    const onComplaint = (chunk: Buffer): unknown => (stderr += chunk.toString());
    const onError = (error: Error): unknown => (stderr += messageOf(error));
    const onClose = (): void => {
      for (const request of this.requests.slice(this.answered)) request.reject(failureOf("cat-file", stderr));
      Object.assign(this, { child: undefined, requests: [], answered: 0, header: undefined, headerText: "" });
    };
    const listen = (how: "on" | "off"): void => {
      child.stdout[how]("data", onOutput);
      child.stderr[how]("data", onComplaint);
      child[how]("error", onError)[how]("close", onClose);
    };
    listen("on");
    this.reuse = key ? { key, detach: () => listen("off") } : undefined;
    return child;
  }

  private receive(chunk: Buffer): void {
    for (let at = 0; at < chunk.length;)
      at = this.header ? this.takeContent(chunk, at) : this.takeHeader(chunk, at);
  }

  private takeHeader(chunk: Buffer, at: number): number {
    const end = chunk.indexOf(10, at);
    this.headerText += chunk.toString("latin1", at, end === -1 ? chunk.length : end);
    if (end === -1) return chunk.length;
    const match = /^(\w+) (blob|tree|commit|tag) (\d+)$/.exec(this.headerText);
    this.headerText = "";
    if (match) {
      this.header = { oid: match[1]!, type: match[2]!, size: Number(match[3]) };
      this.remaining = this.header.size;
    } else this.answer();
    return end + 1;
  }

  private takeContent(chunk: Buffer, at: number): number {
    if (this.remaining === 0) {
      this.answer();
      return at + 1; // the line break that follows each object
    }
    const piece = chunk.subarray(at, at + this.remaining);
    const request = this.requests[this.answered]!;
    this.remaining -= piece.length;
    try {
      request.sink(piece);
    } catch (error) {
      request.reject(error);
    }
    return at + piece.length;
  }

  private answer(): void {
    this.requests[this.answered++]!.resolve(this.header);
    this.header = undefined;
    if (this.answered === this.requests.length) [this.requests, this.answered] = [[], 0];
  }
}
