// Builds a timeline and its keep ref anew, from the snapshots that stay. It moves no ref.
import type { Commit } from "../../git/objects.js";
import { ObjectReader } from "../../git/reader.js";
import type { Repo } from "../../git/repo.js";
import { trailerLine } from "../../git/trailers.js";
import { ObjectWriter } from "../../git/writer.js";
import { releasedCommits } from "../format/snapshot.js";
import { extendKeep } from "../recorder.js";
import { batchesOf, type ChainEntry } from "./chain.js";
import { detailsWithoutPrompts, messageWithoutPrompts } from "./erase-prompts.js";
import type { Stripper } from "./strip.js";

function withDetails(message: string, details: string | undefined): string {
  const rest = message.replace(/^Checkpoint-Details: .*\n/m, "");
  return details === undefined ? rest : `${rest}${trailerLine("Details", details)}\n`;
}

export class Rewrite {
  tip: string | undefined;
  keep: Commit | undefined;
  /** How many snapshots lost the path, or their prompts. */
  stripped = 0;
  /** Holds the keep commits back, because most prunes find that they exist already. */
  readonly keepWriter: ObjectWriter;

  constructor(
    private readonly repo: Repo,
    private readonly stripper: Stripper | undefined,
    private readonly erasesPrompts: boolean,
  ) {
    this.keepWriter = new ObjectWriter(repo);
  }

  /**
   * Adds snapshots to the new timeline. One that comes out the same keeps its hash. `heads` are the commits that
   * the keep ref may hold.
   */
  async append(links: readonly ChainEntry[], heads: ReadonlySet<string>): Promise<void> {
    const { repo, stripper } = this;
    for (const batch of batchesOf(links)) {
      // A reader remembers every tree that its writer makes, so each batch gets one that is thrown away.
      const writer = new ObjectWriter({ ...repo, objects: new ObjectReader(repo.git, repo.hash) });
      const contents = await Promise.all(
        batch.map(async ({ record }) => {
          const details = this.erasesPrompts
            ? await detailsWithoutPrompts(repo, writer, record.details)
            : record.details;
          return stripper ? stripper.strip(writer, record) : { tree: record.tree, details };
        }),
      );
      const lost = await this.lostDetails(batch);
      for (const [at, { record, commit }] of batch.entries()) {
        const { tree, details } = contents[at]!;
        const text = this.erasesPrompts ? messageWithoutPrompts(record, commit.message) : commit.message;
        const isStripped = text !== commit.message || tree !== record.tree || details !== record.details;
        if (isStripped) this.stripped++;
        const message = isStripped ? withDetails(text, details) : commit.message;
        this.tip =
          !isStripped && record.parent === this.tip
            ? commit.oid
            : writer.addCommit({ ...commit, tree, message, parents: this.tip ? [this.tip] : [] });
        const held = {
          head: record.head !== null && heads.has(record.head) ? record.head : null,
          details: details !== undefined && lost.has(details) ? undefined : details,
        };
        this.keep = await extendKeep(
          this.keepWriter,
          this.keep,
          held,
          commit.time,
          releasedCommits(record).filter((oid) => heads.has(oid)),
        );
      }
      await writer.flush();
    }
  }

  /** Finds the details that no longer exist, as after a repair by `doctor --fix`. */
  private async lostDetails(batch: readonly ChainEntry[]): Promise<Set<string>> {
    const oids = [...new Set(batch.flatMap(({ record }) => record.details ?? []))];
    const found = await Promise.all(oids.map((oid) => this.repo.objects.read(oid)));
    return new Set(oids.filter((_, at) => !found[at]));
  }
}
