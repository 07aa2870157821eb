// Applies the commit and push policies before a command line whose git would not apply them. It does not work out
// what the line would commit: where the line stages anything, every changed file counts.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { CheckpointError } from "../../errors.js";
import { listRefs } from "../../git/refs.js";
import { withRepo, type Repo } from "../../git/repo.js";
import type { TreeChange } from "../../git/trees.js";
import { toBytes } from "../../os/bytes.js";
import { pathsOf } from "../../os/paths.js";
import { withTemporaryFolder } from "../../os/temporary.js";
import { gitCommandOf, type GitCommand, type SimpleCommand } from "../../text/shell.js";
import { some } from "../../text/words.js";
import { operandsOf, textsOf } from "../../turns/commands/arguments.js";
import { onlyReads } from "../../turns/commands/readers.js";
import { applyPolicies, checksForPush, stagedChanges, type PolicyCheck, type RefUpdate } from "../enforce.js";
import { GIT_COMMANDS, type CallRule } from "../rules/call-rules.js";
import { rulesAt } from "../rules/committed-rules.js";
import { policyMatcher } from "../rules/path-patterns.js";
import type { Policy } from "../rules/rules.js";
import type { Verdict } from "../status.js";
import { Exit } from "../storage/ledger.js";

export interface CommandLine {
  command: string;
  parts: readonly SimpleCommand[];
  folder: string;
  conversation: string;
  runsHook(repo: Repo, on: Policy["on"]): Promise<boolean> | boolean;
}

/** Words with which a line skips git's hooks, or may change which of them run. */
const HOOKS_OFF =
  /--no-veri|hookspath|\bhook\.|\/hooks\b|husky|lefthook|git.hooks|checkpoint\.enabled|GIT_CONFIG|\bPATH=/i;
/** After one of these, the rules of HEAD may be others. */
const MOVES_HEAD = /^(checkout|switch|reset)$/;
const TAKES_VALUE =
  /^(-[a-z]*[mFCct]|--(message|file|author|date|fixup|squash|trailer|push-option|mainline|strategy)|-[oX])$/;

const operands = ({ args }: GitCommand): string[] =>
  textsOf(
    operandsOf(
      args.map((text) => ({ text })),
      TAKES_VALUE,
    ),
  );
const hasFlag = ({ args }: GitCommand, flag: RegExp): boolean => args.some((arg) => flag.test(arg));

const isContinued = (git: GitCommand): boolean => hasFlag(git, /^--(continue|resolved)$/);

function changesNothing({ words: [program, ...args], writes }: SimpleCommand): boolean {
  if (program === undefined) return writes.length === 0;
  return (
    /^(cd|pushd|popd)$/.test(program) ||
    onlyReads(
      program,
      args.map((text) => ({ text })),
    )
  );
}

/** Whether a part leaves the files as they are, and stages none that git ignores. */
function keepsFiles(part: SimpleCommand): boolean {
  const git = gitCommandOf(part.words);
  if (git && /^(add|commit|push)$/.test(git.name)) return git.name !== "add" || !hasFlag(git, /^(-\w*f|--f)/);
  return changesNothing(part);
}

function matcherOfAny(policies: readonly Policy[]): (path: string) => boolean {
  const matchers = policies.map(policyMatcher);
  return (path) => matchers.some((matches) => matches(path));
}

/** What `git add --all` would stage of the files that a policy matches. */
async function changedFiles(repo: Repo, policies: readonly Policy[]): Promise<TreeChange[]> {
  const listed = await Promise.all([
    repo.git.fields(["diff-index -z --name-only --no-renames HEAD --"]),
    repo.git.fields(["ls-files -z --others --exclude-standard"]),
  ]);
  const matches = matcherOfAny(policies);
  const paths = listed.flat().filter((path) => !path.endsWith("/") && matches(path));
  if (paths.length === 0) return [];
  return withTemporaryFolder(async (folder) => {
    const options = { env: { GIT_INDEX_FILE: join(folder, "index") }, config: ["core.splitIndex=false"] };
    await repo.git.run(["read-tree HEAD"], options);
    const input = toBytes(paths.map((path) => `${path}\0`).join(""));
    await repo.git.run(["update-index --add --remove --replace -z --stdin"], { ...options, input });
    return stagedChanges({ ...repo, env: options.env });
  });
}

/** The commits that a push or a merge names. A word that names none yet, such as a variable, stands for `otherwise`. */
async function commitsNamed(repo: Repo, names: readonly string[], otherwise: string): Promise<string[]> {
  const commits: string[] = [];
  for (const name of names.length > 0 ? names : [otherwise]) {
    const commit = (await repo.objects.idOf(`${name}^{commit}`)) ?? (await repo.objects.idOf(otherwise));
    if (commit) commits.push(commit);
  }
  return [...new Set(commits)];
}

async function pushedRefs(repo: Repo, git: GitCommand): Promise<RefUpdate[]> {
  if (hasFlag(git, /^(-[dn]|--delete|--dry-run)$/)) return [];
  const sources = operands(git)
    .slice(1)
    .map((refspec) => refspec.replace(/^\+|:.*/g, ""));
  const all = hasFlag(git, /^--(all|branches|mirror|tags)$|\*/)
    ? await listRefs(repo, "refs/heads", "refs/tags")
    : [];
  // Without the remote's value, a branch is compared with what any remote is known to have.
  const tips = await commitsNamed(repo, [...sources, ...all.values()], "HEAD");
  return tips.map((local) => ({ local, remote: "0".repeat(local.length) }));
}

async function mergedChanges(repo: Repo, git: GitCommand): Promise<TreeChange[][]> {
  const changes: TreeChange[][] = [];
  for (const tip of hasFlag(git, /^--(abort|quit|ff-only)$/)
    ? []
    : await commitsNamed(repo, operands(git), "FETCH_HEAD")) {
    const [base = null] = await repo.git.lines(["merge-base HEAD", tip], { accept: [1] });
    changes.push(await repo.objects.diff(await repo.objects.treeOf(base), await repo.objects.treeOf(tip)));
  }
  return changes;
}

const unchecked = ({ name }: GitCommand, problem: string): Verdict => ({
  exitCode: Exit.pending,
  gates: [],
  problems: [`Git will not check this \`git ${name}\` against the rules, and ${problem}`],
});

const inCallOfItsOwn = (git: GitCommand): Verdict =>
  unchecked(git, "the same line may change what it holds. Run it in a call of its own");

async function check(repo: Repo, git: GitCommand, line: CommandLine, policies: Policy[]): Promise<Verdict> {
  const gits = line.parts.flatMap(({ words }) => gitCommandOf(words) ?? []);
  const commits = gits.filter((other) => other.name === "commit" || isContinued(other));
  const isAlone = (part: SimpleCommand): boolean =>
    keepsFiles(part) || gitCommandOf(part.words)?.name === git.name;
  // A word that only may be a program belongs to a part that is checked itself.
  if (!line.parts.every((part) => part.isGuess || isAlone(part))) return inCallOfItsOwn(git);
  const stages =
    gits.some(({ name }) => name === "add") ||
    commits.some(
      (commit) =>
        hasFlag(commit, /^(-[a-z]*[ap]|--(all|patch|inter|pathspec))/) || operands(commit).length > 0,
    );
  const tree = await repo.objects.treeOf("HEAD");
  const changes = [
    ...(commits.length > 0 ? [await stagedChanges({ ...repo, env: {} })] : []),
    ...(commits.length > 0 && stages ? [await changedFiles(repo, policies)] : []),
    ...(git.name === "merge" ? await mergedChanges(repo, git) : []),
  ];
  const pushed = git.name === "push" ? await checksForPush(repo, await pushedRefs(repo, git), policies) : [];
  const checks = [...pushed, ...changes.map((list): PolicyCheck => [policies, { changes: list, tree }])];
  const verdict = await applyPolicies(repo, checks, line);
  const counted = some(pathsOf(changes.flat()).filter(matcherOfAny(policies)));
  if (verdict.exitCode && stages && counted)
    verdict.problems.push(
      `This line stages files, so every changed file counts as committed, including ${counted}. To leave that out, stage in one call, and commit in another`,
    );
  return verdict;
}

/** Whether git's own hook will apply these policies to this command. */
async function isLeftToGit(
  repo: Repo,
  git: GitCommand,
  line: CommandLine,
  policies: Policy[],
): Promise<boolean> {
  const { on } = policies[0]!;
  const movesHead = line.parts.some(({ words }) => {
    const other = gitCommandOf(words);
    return other && MOVES_HEAD.test(other.name) && operands(other).length > Number(hasFlag(other, /^-b$/));
  });
  // A commit's message may say anything.
  const text = line.parts
    .flatMap(({ words }) => words)
    .reduce((rest, word) => (/\s/.test(word) ? rest.replace(word, "") : rest), line.command);
  if (movesHead || HOOKS_OFF.test(text) || (git.name === "commit" && hasFlag(git, /^-[aeiqsv]*n/)))
    return false;
  const known = new Set(
    (await rulesAt(repo)).policy?.map(({ on, paths, reason }) => JSON.stringify([on, paths, reason])),
  );
  return (
    policies.every(({ paths, reason }) => known.has(JSON.stringify([on, paths, reason]))) &&
    line.runsHook(repo, on)
  );
}

/** The files that a command commits without any hook of git's. Nothing if the line does not tell. */
async function replayedFiles(repo: Repo, git: GitCommand): Promise<string[] | undefined> {
  const names = operands(git);
  const args =
    git.name === "am"
      ? ["apply --numstat -z --", ...names]
      : ["log --no-walk --format= --name-only -z --no-renames -m", ...names, "--"];
  const listed = names.length > 0 ? await repo.git.fields(args).catch(() => undefined) : undefined;
  return listed?.map((row) => (git.name === "am" ? row.replace(/^\S+\t\S+\t/, "") : row));
}

/** Holds a `cherry-pick`, `revert` or `am` that may change a matching file, and says how to get the same commit checked. */
async function checkReplay(
  repo: Repo,
  git: GitCommand,
  earlier: readonly SimpleCommand[],
  policies: Policy[],
): Promise<Verdict | undefined> {
  if (hasFlag(git, /^--(abort|quit|skip|show-current-patch)/)) return undefined;
  if (git.name !== "am" && hasFlag(git, /^(-n|--no-commit)$/)) return undefined;
  // After a switch, a fetch or a commit, the same words name other commits.
  if (earlier.some((part) => !part.isGuess && !changesNothing(part))) return inCallOfItsOwn(git);
  const files = await replayedFiles(repo, git);
  const matched = files?.filter(matcherOfAny(policies));
  if (matched?.length === 0) return undefined;
  const way = git.name === "am" ? "Use `git apply --index`" : "Add --no-commit";
  const what = matched ? `changes ${some([...new Set(matched)])}` : "may change a file that they cover";
  return unchecked(git, `it ${what}. ${way}, and commit in a call of its own`);
}

async function verdictOn(
  repo: Repo,
  git: GitCommand,
  line: CommandLine,
  policies: Policy[],
  earlier: readonly SimpleCommand[],
): Promise<Verdict | undefined> {
  if (/^(commit|merge|push)$/.test(git.name))
    return (await isLeftToGit(repo, git, line, policies)) ? undefined : check(repo, git, line, policies);
  // This commits what is staged. A rebase otherwise only repeats commits that have been made before.
  if (isContinued(git)) return check(repo, git, line, policies);
  return git.name === "rebase" ? undefined : checkReplay(repo, git, earlier, policies);
}

/** The verdict that holds the line, if there is one. */
export async function holdOnUnhookedGit(
  home: Repo,
  line: CommandLine,
  rules: readonly CallRule[],
): Promise<Verdict | undefined> {
  // A folder that is not there is given by a variable, or is yet to be made. The policies of this one still apply.
  const moved = (from: string, ...steps: string[]): string =>
    existsSync(resolve(from, ...steps)) ? resolve(from, ...steps) : from;
  let { folder } = line;
  for (const [at, { words }] of line.parts.entries()) {
    if (/^(cd|pushd)$/.test(words[0] ?? "")) folder = moved(folder, words.at(-1)!);
    const git = gitCommandOf(words);
    const policies = rules.flatMap(({ on, patterns, reason }): Policy | [] =>
      (on === "commit" || on === "push") && git && GIT_COMMANDS[on].includes(git.name)
        ? { on, paths: patterns, reason }
        : [],
    );
    if (!git || policies.length === 0) continue;
    const verdict = await withRepo({ cwd: moved(folder, ...git.folders), env: home.env }, async (repo) =>
      repo.commonDir !== home.commonDir
        ? undefined
        : verdictOn(repo, git, line, policies, line.parts.slice(0, at)),
    ).catch((error: CheckpointError) =>
      error.code === "not-a-repository" ? undefined : Promise.reject(error),
    );
    if (verdict?.exitCode) return verdict;
  }
  return undefined;
}
