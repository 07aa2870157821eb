// What has to hold of hunks, `pick` and `commit`, in whatever state the simulation has reached.
import { expect } from "vitest";
import { commit, pick, redo, revert, show, undo } from "../../src/index.js";
import { DATABASE, FILES } from "./project.js";

const orRefusal = (promise, ...codes) =>
  promise.catch((error) => (codes.includes(error.code) ? undefined : Promise.reject(error)));
const NOTHING_TO_TAKE = ["conflict", "left-alone", "nothing-to-revert", "uncertain-author", "other-branch"];
const changedBy = ({ restored, removed }) => [...restored, ...removed];
/** A database is named by its main file. */
const isSkipped = ({ skipped }, path) =>
  skipped.some((entry) => `${path.replace(/-(wal|shm)$/, "")}/`.startsWith(`${entry.path}/`));

const tell = (story, { restored, removed, skipped } = {}) =>
  story.push(`    ${JSON.stringify({ restored, removed, skipped })}`);

/** Dropping any set of a turn's hunks, one at a time, and then the rest equals taking the turn back. */
export async function checkDropping({ repo, project, story }, turn, mask) {
  const options = { ...repo.options, turn: true };
  const before = project.read();
  const whole = await orRefusal(revert(turn.id, options), ...NOTHING_TO_TAKE);
  if (!whole || changedBy(whole).length === 0) return;
  tell(story, whole);
  const expected = project.read();
  await undo(repo.options);
  expect(project.read(), "after reversing the revert").toEqual(before);
  // Naming a hunk takes it even where the whole turn's is left, as for an uncertain author.
  const hunks = (await show(turn.id, options)).hunks
    .flatMap((hunk) => hunk.parts ?? hunk)
    .filter(({ path }, at) => (mask >> at) & 1 && changedBy(whole).includes(path) && !isSkipped(whole, path));
  for (const { id, summary } of hunks.toReversed()) {
    story.push(`  drop ${summary}`);
    const files = project.read();
    const dropped = await orRefusal(
      revert(turn.id, { ...options, hunks: [id] }),
      "conflict",
      "already-gone",
      "left-alone",
      "unknown-hunk",
    );
    tell(story, dropped);
    if (!dropped) expect(project.read(), "a refusal changes nothing").toEqual(files);
  }
  tell(story, await orRefusal(revert(turn.id, options), ...NOTHING_TO_TAKE));
  // Once a hunk has brought a database back, only naming it replaces it again.
  if (hunks.some(({ path }) => path.startsWith(DATABASE)))
    tell(story, await orRefusal(revert(turn.id, { ...options, paths: [DATABASE] }), ...NOTHING_TO_TAKE));
  expect(project.read(), "after dropping some hunks and then the rest").toEqual(expected);
}

/** `pick` after `undo` equals `redo`, apart from the files that it names as left out. */
export async function checkPicking({ repo, project, model }, turn) {
  const options = { ...repo.options, ofConversation: turn.who };
  const planned = await undo({ ...options, dryRun: true }).catch(() => undefined);
  if (planned?.step.prompt !== turn.prompt) return;
  await undo(options);
  const undone = project.read();
  await redo(repo.options);
  const redone = project.read();
  await undo(options);
  expect(project.read(), "after the second undo").toEqual(undone);
  const picked = await pick([turn.id], repo.options).catch((error) => {
    // A file that the undo had to leave is not as the turn found it.
    const isLeft = (path) => !error.message.includes(path) || isSkipped(planned, path);
    if (error.code === "conflict" && FILES.every(isLeft)) return undefined;
    if (!["nothing-to-pick", "uncertain-author"].includes(error.code)) throw error;
    return { skipped: FILES.filter((path) => error.message.includes(path)).map((path) => ({ path })) };
  });
  if (!picked) return expect(project.read(), "a refusal changes nothing").toEqual(undone);
  for (const [path, content] of Object.entries(project.read())) {
    // What someone had taken out by hand, `undo` and `redo` leave out, and `pick` makes again.
    const last = undone[path] === redone[path] ? model.changesOf(turn).get(path)?.slice(-1) : undefined;
    const allowed = [redone[path], ...(last ?? []).map(({ after }) => after)];
    if (!isSkipped(picked, path)) expect(allowed, `${path} after the pick`).toContain(content);
  }
}

/** `commit` changes no working file, and nothing else that was staged. */
export async function checkCommit({ repo, story }, who) {
  const staged = () =>
    repo
      .git("diff", "--cached", "-U0", "--no-renames")
      .split("\n")
      .filter((line) => /^[+-](?![+-]{2})/.test(line));
  const [files, index, lines, head] = [
    repo.files("", true),
    repo.git("ls-files", "-s"),
    staged(),
    repo.git("rev-parse", "HEAD"),
  ];
  const result = await orRefusal(
    commit({ ...repo.options, ofConversation: who, edit: false }),
    "nothing-to-commit",
    "builds-on-uncommitted",
  );
  story.push(`  ${JSON.stringify(result?.commits[0].changes)}`);
  expect(repo.files("", true), "the files after a commit").toEqual(files);
  const committed = repo.git("diff", "--name-only", "--no-renames", head, "HEAD").split("\n");
  const others = (listing) => listing.split("\n").filter((row) => !committed.includes(row.split("\t")[1]));
  expect(others(repo.git("ls-files", "-s")), "the other files in the index").toEqual(others(index));
  const added = repo.git("diff", "-U0", head, "HEAD").split("\n");
  const isNew = (line) => line.startsWith("+") && !added.includes(line);
  expect(staged(), "the lines that are staged").toEqual(expect.arrayContaining(lines.filter(isNew)));
  if (!result) expect(repo.git("rev-parse", "HEAD")).toBe(head);
}
