// Applies the commit and push policies to a command line whose git would run no hooks. What it would commit is
// worked out by repeating its `git add` and `git rm` on a copy of the index.
import { cpSync, existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import type { CheckpointError } from "../../errors.js";
import { withRepo, type Repo } from "../../git/repo.js";
import { escapesWorktree } from "../../os/paths.js";
import { relativePath } from "../../os/platform.js";
import { withTemporaryFolder } from "../../os/temporary.js";
import { gitCommandOf, type GitCommand, type SimpleCommand } from "../../text/shell.js";
import type { CallRule } from "../rules/call-rules.js";
import { enforcePolicies, type RefUpdate } from "../enforce.js";
import { Exit } from "../storage/ledger.js";
import { policyMatcher } from "../rules/path-patterns.js";
import type { Verdict } from "../status.js";

export interface CommandLine {
  parts: readonly SimpleCommand[];
  folder: string;
  /** The shell, or a setting in the line, switches git's hooks off. */
  hooksAreOff: boolean;
  conversation: string;
}

interface Command {
  part: SimpleCommand;
  folder: string;
  git: GitCommand | undefined;
}

const VALUE_OPTIONS: Record<string, string[] | undefined> = {
  commit: [
    "message:m",
    "file:F",
    "reuse-message:C",
    "reedit-message:c",
    "template:t",
    "author",
    "date",
    "fixup",
    "squash",
    "trailer",
    "cleanup",
  ],
  push: ["push-option:o", "repo", "receive-pack", "exec"],
};

function argumentsOf({ name, args }: GitCommand): {
  has: (...flags: string[]) => boolean;
  operands: string[];
} {
  const options = (VALUE_OPTIONS[name] ?? []).map((option) => {
    const [long, short] = option.split(":");
    return [long!, { type: "string", ...(short && { short }) }] as const;
  });
  const { values, positionals } = parseArgs({ args, options: Object.fromEntries(options), strict: false });
  return { has: (...flags) => flags.some((flag) => flag in values), operands: positionals };
}

const skipsHooks = (git: GitCommand): boolean =>
  argumentsOf(git).has("no-verify", "no-verif", "no-veri", ...(git.name === "commit" ? ["n"] : []));

function commandsOf({ parts, folder: start }: CommandLine): Command[] {
  let current = start;
  return parts.map((part) => {
    const [program, ...args] = part.words;
    const moved = program === "cd" || program === "pushd" ? resolve(current, args.at(-1) ?? ".") : current;
    // A folder that is not there is given by a variable, or is yet to be made. The policies of this one still apply.
    if (existsSync(moved)) current = moved;
    const git = gitCommandOf(part.words);
    const folder = resolve(current, ...(git?.folders ?? []));
    return { part, folder: existsSync(folder) ? folder : current, git };
  });
}

/** Does to the copy of the index what this command would do to the real one. */
async function stage(repo: Repo, index: string, folder: string, git: GitCommand): Promise<void> {
  const { has, operands } = argumentsOf(git);
  const run = (...args: string[]): Promise<unknown> =>
    repo.git.run(["-C", folder, ...args], {
      env: { GIT_INDEX_FILE: index, GIT_LITERAL_PATHSPECS: undefined },
      config: ["core.splitIndex=false"],
      // A path that matches nothing may be of a file that the line is yet to make.
      accept: args.includes("--") ? [1, 128] : [],
    });
  const isCommit = git.name === "commit";
  const add = [
    "add",
    isCommit || has("u", "update") ? "--update" : "--all",
    ...(has("f", "force") ? ["--force"] : []),
  ];
  const isUnknown = has("pathspec-from-file") || operands.some((operand) => /[$`{]/.test(operand));
  if (isUnknown || (isCommit ? has("a", "all") : git.name !== "rm" && operands.length === 0))
    await run(...add);
  else
    for (const operand of operands)
      await run(...(git.name === "rm" ? ["rm", "-rqf", "--cached"] : add), "--", operand);
}

/** A commit of the index's copy, on no branch, in place of one that the line is yet to make. */
async function commitOf(repo: Repo, index: string): Promise<string> {
  const [tree] = await repo.git.lines(["write-tree"], {
    env: { GIT_INDEX_FILE: index },
    config: ["core.splitIndex=false"],
  });
  const config = ["user.name=git checkpoint", "user.email=git-checkpoint@localhost"];
  return (await repo.git.lines(["commit-tree -p HEAD -m", "What would be pushed", tree!], { config }))[0]!;
}

async function updatesOf(repo: Repo, git: GitCommand, newHead: string | undefined): Promise<RefUpdate[]> {
  const { has, operands } = argumentsOf(git);
  if (has("delete", "d", "dry-run", "n")) return [];
  const kinds = [
    ...(has("all", "branches", "mirror") ? ["refs/heads"] : []),
    ...(has("tags", "mirror") ? ["refs/tags"] : []),
  ];
  const listed = kinds.length > 0 ? await repo.git.lines(["for-each-ref --format=%(refname)", ...kinds]) : [];
  const named = operands.slice(1).map((refspec) => refspec.replace(/^\+|:.*/g, ""));
  const head = await repo.objects.idOf("HEAD");
  const updates: RefUpdate[] = [];
  for (const name of named.length + listed.length > 0 ? [...named, ...listed].filter(Boolean) : ["HEAD"]) {
    // A name that is not known is a variable, or a branch that the line is yet to make.
    const tip = (await repo.objects.idOf(`${name}^{commit}`)) ?? head;
    // Without the remote's value, a branch is compared with what any remote is known to have.
    if (tip) updates.push({ local: tip === head ? (newHead ?? tip) : tip, remote: "0".repeat(tip.length) });
  }
  return updates;
}

/** A file under a policy that this command names, and so may change after the check. */
function namedFile(
  repo: Repo,
  { part, folder, git }: Command,
  rules: readonly CallRule[],
): string | undefined {
  if (
    /^(status|diff|log|show|checkpoint)$/.test(git?.name ?? "") ||
    /^(cd|pushd|ls|cat|echo|printf)$/.test(part.words[0] ?? "")
  )
    return undefined;
  const paths = [...part.words.slice(1), ...part.writes].map((word) =>
    relativePath(repo.root, resolve(folder, word)),
  );
  const matchers = rules.map(({ patterns }) => policyMatcher({ paths: patterns }));
  return paths.find(
    (path) => path !== "" && !escapesWorktree(path) && matchers.some((matches) => matches(path)),
  );
}

async function check(
  repo: Repo,
  commands: readonly Command[],
  line: CommandLine,
  rules: readonly CallRule[],
): Promise<Verdict> {
  const { git: last } = commands.at(-1)!;
  const on = last!.name as "commit" | "push";
  const lastCommit = commands.findLastIndex(({ git }) => git?.name === "commit");
  return withTemporaryFolder(async (temporary) => {
    const index = join(temporary, "index");
    // Git trusts an entry only if it is older than the index file.
    if (existsSync(join(repo.gitDir, "index")))
      cpSync(join(repo.gitDir, "index"), index, { preserveTimestamps: true });
    for (const command of commands.slice(0, lastCommit + 1)) {
      if (command.folder !== repo.root && escapesWorktree(relativePath(repo.root, command.folder))) continue;
      const stages = command.git && /^(add|stage|rm|commit)$/.test(command.git.name);
      const file = stages
        ? undefined
        : namedFile(
            repo,
            command,
            rules.filter((rule) => rule.on === on),
          );
      const problem = `This ${on} would skip git's hooks, and the same line may change ${file}. Make the ${on} in a call of its own`;
      if (file !== undefined) return { exitCode: Exit.pending, gates: [], problems: [problem] };
      if (stages) await stage(repo, index, command.folder, command.git!);
    }
    const updates =
      on === "push"
        ? await updatesOf(repo, last!, lastCommit === -1 ? undefined : await commitOf(repo, index))
        : [];
    return enforcePolicies({ ...repo, env: { ...repo.env, GIT_INDEX_FILE: index } }, on, updates, line);
  });
}

/** The verdict that holds the line, if there is one. */
export async function holdOnUnhookedGit(
  home: Repo,
  line: CommandLine,
  rules: readonly CallRule[],
): Promise<Verdict | undefined> {
  const commands = commandsOf(line);
  for (const [at, { git, folder }] of commands.entries()) {
    if (!git || (git.name !== "commit" && git.name !== "push") || !(line.hooksAreOff || skipsHooks(git)))
      continue;
    const verdict = await withRepo({ cwd: folder, env: home.env }, (repo) =>
      repo.commonDir === home.commonDir
        ? check(repo, commands.slice(0, at + 1), line, rules)
        : Promise.resolve(undefined),
    ).catch((error: CheckpointError) =>
      error.code === "not-a-repository" ? undefined : Promise.reject(error),
    );
    if (verdict?.exitCode) return verdict;
  }
  return undefined;
}
