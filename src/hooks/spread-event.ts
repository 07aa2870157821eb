// Takes one event of an agent to every place that it acts on. The repository's linked worktrees have turns of their
// own. Any other place has a part of this turn, under the same id.
import { join } from "node:path";
import { allowsPlaces, createPlace } from "../backup/new-place.js";
import { describeLoss, lostAt } from "../backup/record.js";
import { attempt, CheckpointError, explain } from "../errors.js";
import { inPlace, isWorktree, savesOnlyNamed, type Location } from "../git/places.js";
import type { Repo } from "../git/repo.js";
import { signatureOf, statIfPresent } from "../os/files.js";
import { pathsOf } from "../os/paths.js";
import { relativePath } from "../os/platform.js";
import type { Elsewhere, Name } from "../snapshots/format/activity.js";
import { turnOfCall } from "../snapshots/format/ids.js";
import { backupFile } from "../snapshots/ignored/backup-folder.js";
import { OpenCalls, type OpenCall, type OtherPlace } from "../snapshots/open-calls.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";
import { inertLine, some } from "../text/words.js";
import { conversationFile, type Conversation } from "../turns/conversation.js";
import { effectsByPlace, type EffectsByPlace } from "./call-effects.js";
import { guarded } from "./guard.js";
import {
  dropIfUnchanged,
  filesToSave,
  isAgentsOwn,
  isTemporary,
  locationOf,
  reachOf,
} from "./other-places.js";
import { storedKey } from "./reaction.js";
import { recordIn, type AgentEvent, type Delivery, type Notices } from "./record-event.js";
import { byPlace, editedFiles, worktreesNamedIn } from "./worktrees.js";

export interface Spread extends Notices {
  /** Why a call goes ahead unsaved somewhere. */
  problems: CheckpointError[];
}

/** This many of the paths that nothing saves are remembered for a call, so that `undo` can name them. */
const MOST_UNSAVED = 20;

const signatureAt = (path: string): string => signatureOf(attempt(() => statIfPresent(path)));
const isSaved = ({ unsaved }: OtherPlace): boolean => unsaved === undefined;

const notCovered = ({ config }: Repo, paths: readonly string[]): CheckpointError =>
  new CheckpointError(
    "not-covered",
    `no snapshot covers ${some(paths)}`,
    allowsPlaces(config)
      ? "outside a project, only repositories with hooks are saved, and for each call up to 20 files within checkpoint.maxFileSize or folders of up to 200 files"
      : "your settings, such as checkpoint.outsideRepositories, have switched off saving outside repositories",
  );

/** The call's files, by the top of their place. */
async function actsOf(
  home: Repo,
  { facts: { call }, cwd, effects, workspace }: AgentEvent,
): Promise<{ acts: Map<string, Name[]>; byRoot?: EffectsByPlace }> {
  if (call?.effect === "edit") {
    const edits = await byPlace(home, editedFiles(call.paths, cwd));
    return { acts: new Map([...edits].map(([root, paths]) => [root, paths.map((path) => ({ path }))])) };
  }
  if (!effects) return { acts: new Map() };
  const byRoot = await effectsByPlace(home, effects);
  const others = await byPlace(
    home,
    workspace.map((root) => join(root, "file")),
  );
  const roots = [...byRoot.roots, ...others.keys()].filter(Boolean);
  return {
    byRoot,
    acts: new Map([...roots.map((root) => [root, byRoot.at(root).names] as const), ["", byRoot.outside]]),
  };
}

class Spreader {
  readonly result: Spread = { context: [], message: [], problems: [] };

  constructor(
    private readonly home: Repo,
    private readonly event: AgentEvent,
  ) {}

  private collect({ notices }: { notices: Notices }): void {
    for (const part of ["context", "message"] as const) this.result[part].push(...notices[part]);
  }

  /** Resolves to the files that a call has changed there, if any. */
  private async deliver(
    place: Location,
    delivery: Omit<Delivery, "from">,
    event = this.event,
  ): Promise<string[] | undefined> {
    const { home } = this;
    const { value, failure } = await inPlace(place, home.env, (there) =>
      guarded(event.hook, there, (repo) => recordIn(repo, event, { ...delivery, from: home.root }, [])),
    );
    if (value) this.collect(value);
    if (failure)
      this.result.problems.push(
        new CheckpointError(failure.code, `in ${place.root}, ${failure.message}`, failure.hint),
      );
    return value?.changed;
  }

  private async openElsewhere(
    { call, otherPlaces = [] }: OpenCall,
    subject: string | undefined,
    byRoot?: EffectsByPlace,
  ): Promise<void> {
    const { home } = this;
    const partOf = turnOfCall(call.id);
    for (const other of otherPlaces.filter(isSaved)) {
      const { root, gitDir } = locationOf(home, other, partOf);
      const { file, paths, names = [] } = other;
      try {
        if (file && !statIfPresent(gitDir!))
          createPlace({ root, gitDir: gitDir! }, home.config, { owner: backupFile.read(home)?.name, file });
      } catch (error) {
        this.result.problems.push(explain(error));
        continue;
      }
      const effects =
        byRoot && (file ? { canWrite: true, names: names.map((path) => ({ path })) } : byRoot.at(root));
      await this.deliver({ root, gitDir }, { subject, paths, effects, partOf });
    }
  }

  private async closeElsewhere(
    { call, otherPlaces = [] }: OpenCall,
    earlier: readonly Elsewhere[] | undefined,
  ): Promise<Elsewhere[]> {
    const partOf = turnOfCall(call.id);
    const found: Elsewhere[] = otherPlaces
      .filter((other) => !isSaved(other) && other.unsaved !== signatureAt(other.root))
      .map(({ root, isNew }) => ({ root, paths: [], ...(isNew ? { isNew } : { isUnsaved: true }) }));
    for (const other of otherPlaces.filter(isSaved)) {
      const place = locationOf(this.home, other, partOf);
      const effects = other.paths ? undefined : { canWrite: true, names: [] };
      const isThere = other.file ?? (place.gitDir ? statIfPresent(place.root) : isWorktree(place.root));
      const lost = isThere ? undefined : lostAt(this.home.env, place.root);
      if (lost)
        for (const reader of [this.result.context, this.result.message])
          reader.push(`git checkpoint: ${inertLine(describeLoss(lost))}.`);
      const paths =
        isThere && (await this.deliver(place, { subject: undefined, paths: other.paths, effects, partOf }));
      if (paths || lost) found.push({ ...place, paths: paths || [], isOwn: other.isOwn });
      else dropIfUnchanged(place, earlier);
    }
    return found;
  }

  private async endElsewhere({ turn, otherPlaces = [], elsewhere }: Conversation): Promise<void> {
    const event: AgentEvent = {
      ...this.event,
      kind: "turn",
      facts: { ...this.event.facts, prompt: undefined, call: undefined },
    };
    for (const other of turn ? otherPlaces.filter(isSaved) : []) {
      const place = locationOf(this.home, other, turn!.id);
      if (place.gitDir ? !statIfPresent(place.gitDir) : !isWorktree(place.root)) continue;
      await this.deliver(
        place,
        { subject: turn!.subject, paths: undefined, effects: undefined, partOf: turn!.id },
        event,
      );
      dropIfUnchanged(place, elsewhere);
    }
  }

  async spread(): Promise<void> {
    const { home, event } = this;
    const { kind, facts, host } = event;
    const isEdit = facts.call?.effect === "edit";
    const { acts, byRoot } = await actsOf(home, event);
    const earlier = conversationFile({ agent: host.name, conversation: facts.conversation }).read(home);
    const worktrees = new Set(allWorktrees(home).map(({ root }) => root));
    const pathsIn = (root: string): string[] | undefined =>
      isEdit ? pathsOf(acts.get(root) ?? []) : undefined;
    const touched = isEdit
      ? [...acts.keys()].filter((root) => root !== home.root && worktrees.has(root))
      : [];
    const delivery: Delivery = {
      from: home.root,
      subject: undefined,
      paths: pathsIn(home.root),
      effects: byRoot?.at(home.root),
    };

    if (kind === "before-call") {
      const outside = new Map([...acts].filter(([root]) => !worktrees.has(root)));
      const hasCopies = (place: OtherPlace): boolean =>
        Boolean(
          place.file && earlier?.turn && statIfPresent(locationOf(home, place, earlier.turn.id).gitDir!),
        );
      const { places, made, unsaved } = reachOf(home, outside, {
        isEdit,
        made: earlier?.madeOutside ?? [],
        places: earlier?.otherPlaces?.filter(hasCopies) ?? [],
      });

      for (const name of savesOnlyNamed(home) ? (acts.get(home.root) ?? []) : []) {
        const path = join(home.root, name.path);
        const files = acts.has(path) ? [] : filesToSave(home, { ...name, path });
        if (!files) unsaved.push(path);
        for (const file of files?.filter((inside) => inside !== path) ?? [])
          delivery.effects?.names.push({ path: relativePath(home.root, file) });
      }
      const kept = made.filter((file) => !isTemporary(file, home.env) && !isAgentsOwn(file, home.env));
      const watched = [...unsaved, ...kept]
        .slice(0, MOST_UNSAVED)
        .map((root) => ({ root, unsaved: signatureAt(root), isNew: kept.includes(root) || undefined }));
      Object.assign(delivery, { otherPlaces: [...places, ...watched], made });
      if (unsaved.length > 0) this.result.problems.push(notCovered(home, unsaved));
    } else if (kind === "after-call" && facts.call && earlier?.otherPlaces) {
      const key = storedKey(facts.call.key);
      const open = new OpenCalls(home).state.open.findLast(
        (call) => call.key === key && call.conversation === facts.conversation && !call.lingers,
      );
      Object.assign(delivery, {
        otherPlaces: open?.otherPlaces,
        elsewhere: open && (await this.closeElsewhere(open, earlier.elsewhere)),
      });
    }

    const named = kind === "before-call" && byRoot ? worktreesNamedIn(home, facts.call?.command ?? "") : [];
    const recorded = await recordIn(home, event, delivery, [...touched, ...named]);
    const { state, opened } = recorded;
    this.collect(recorded);
    // A turn that was interrupted ends when the next begins.
    const isOver = state.turn?.id !== earlier?.turn?.id || state.turn?.hasEnded || kind === "end";
    if (earlier?.turn?.hasEnded === false && isOver) await this.endElsewhere(earlier);
    if (opened && delivery.otherPlaces?.length) await this.openElsewhere(opened, state.turn?.subject, byRoot);

    const staysHere = (kind.endsWith("-call") && !byRoot) || ["compact", "summary"].includes(kind);
    for (const root of isEdit ? touched : staysHere ? [] : state.worktrees)
      await this.deliver(
        { root },
        { subject: state.turn?.subject, paths: pathsIn(root), effects: byRoot?.at(root) },
      );
  }
}

export async function spreadEvent(home: Repo, event: AgentEvent): Promise<Spread> {
  const spreader = new Spreader(home, event);
  await spreader.spread();
  return spreader.result;
}
