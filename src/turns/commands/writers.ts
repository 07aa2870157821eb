// What known programs say, by their arguments, about the files that they write. A program that is not here names none.
import { posix } from "node:path";
import { commandAfter, hasOption, operandsOf, textsOf, valuesOf, type Argument } from "./arguments.js";

export interface Operand extends Argument {
  /** The program changes every file that this folder or glob covers. */
  changesAll?: boolean;
  /** The program deletes it, moves it away, or puts an older one in its place. */
  isRemoved?: boolean;
}

export interface Writing {
  targets?: readonly Operand[];
  /** The folder that it goes to first, and from which its targets start. */
  folder?: Argument | undefined;
  /** It may delete files, or put older ones in their place. */
  removes?: boolean;
  /** It deletes ignored files on purpose. */
  cleans?: boolean;
  formats?: boolean;
  runsGit?: boolean;
  appliesStash?: boolean;
}

type Writer = (args: readonly Argument[]) => Writing;

const changingAll = (args: readonly Argument[]): Operand[] =>
  args.map((target) => ({ ...target, changesAll: true }));

const removing = (args: readonly Argument[]): Operand[] =>
  args.map((target) => ({ ...target, isRemoved: true }));

/** The last operand may be the new file, or a folder for it. */
function destinations(args: readonly Argument[]): { sources: Argument[]; targets: Operand[] } {
  const sources = operandsOf(args, /^-[tSmog]$/);
  const last = valuesOf(args, /^(-t|--target-directory)$/)[0] ?? sources.pop();
  if (!last) return { sources, targets: [] };
  const inside = sources
    .map((source) => ({
      ...source,
      text: posix.basename(source.text),
      isUnknown: source.isUnknown || last.isUnknown,
    }))
    .filter(({ text }) => text !== "." && text !== "..")
    // What a glob matches among the sources says nothing of the files that are in the folder already.
    .map((source): Operand => ({
      ...source,
      text: `${last.text}/${source.text}`,
      changesAll: !source.isGlob,
    }));
  return { sources, targets: [last, ...inside] };
}

const remover: Writer = (args) => ({ targets: removing(operandsOf(args)), removes: true });
const copier: Writer = (args) => ({ targets: destinations(args).targets });
const mover: Writer = (args) => {
  const { sources, targets } = destinations(args);
  return { targets: [...removing(sources), ...targets], removes: true };
};
const output =
  (option: RegExp): Writer =>
  (args) => ({ targets: valuesOf(args, option) });
const filesOnly = (args: readonly Argument[]): Writing => ({
  targets: args.map((target) => ({ ...target, changesAll: Boolean(target.isGlob) })),
});

/** `sed -i` and `perl -i`. The first operand is the script, unless an option gives that. */
const inPlace: Writer = (args) => {
  const script = /^(-[a-zA-Z0]*[ef]|--expression|--file)$/;
  const operands = operandsOf(args, script).filter(({ text }) => text !== "");
  const files = operands.slice(hasOption(args, script) ? 0 : 1);
  return hasOption(args, /^(-[a-zA-Z0]*i|--in-place)/) ? { targets: changingAll(files) } : {};
};

function git(args: readonly Argument[]): Writing {
  const [name, ...rest] = commandAfter(args, /^-[cC]$/);
  const folder = valuesOf(args.slice(0, args.length - rest.length), /^-C$/)[0];
  const paths = removing(operandsOf(rest, /^(-[bBse]|--source)$/));
  const byName: [RegExp, Writing][] = [
    [/^(rm|restore|checkout)$/, { targets: paths, removes: true }],
    [/^mv$/, mover(rest)],
    [/^clean$/, { targets: paths, removes: true, cleans: true }],
    [/^(reset|switch)$/, { removes: true }],
    [/^stash$/, { removes: true, appliesStash: /^(pop|apply|branch)$/.test(paths[0]?.text ?? "") }],
    // Its pre-commit hook often runs a formatter.
    [/^commit$/, { formats: true }],
  ];
  return { folder, runsGit: true, ...byName.find(([names]) => names.test(name?.text ?? ""))?.[1] };
}

const WRITERS = new Map<string, Writer>([
  ...["rm", "rmdir", "unlink", "shred", "trash", "rimraf", "del"].map((name) => [name, remover] as const),
  ...["cp", "ln", "install", "rsync"].map((name) => [name, copier] as const),
  ["mv", mover],
  ["git", git],
  ["sed", inPlace],
  ["perl", inPlace],
  ["tee", (args) => filesOnly(operandsOf(args))],
  ["touch", (args) => ({ targets: operandsOf(args, /^-[dtr]$/) })],
  ["truncate", (args) => filesOnly(operandsOf(args, /^-[sr]$/))],
  ["chmod", (args) => ({ targets: operandsOf(args).slice(1) })],
  ["patch", (args) => ({ targets: operandsOf(args, /^-[ipdo]$/).slice(0, 1) })],
  ["sqlite3", (args) => ({ targets: operandsOf(args).slice(0, 1) })],
  ["dd", output(/^of$/)],
  ["sort", output(/^(-o|--output)$/)],
  ["curl", output(/^(-[a-zA-Z]*o|--output)$/)],
  ["wget", output(/^(-[a-z]*O|--output-document)$/)],
  ["find", (args) => ({ removes: textsOf(args).some((text) => text === "-delete" || text === "rm") })],
]);

const NODE_LOCKS = [
  "package-lock.json",
  "npm-shrinkwrap.json",
  "pnpm-lock.yaml",
  "yarn.lock",
  "bun.lock",
  "bun.lockb",
];

/** Each package manager's manifest, and its lock files. */
const PACKAGE_FILES: [manager: RegExp, manifest: string, locks: string[]][] = [
  [/^(npm|pnpm|yarn|bun)$/, "package.json", NODE_LOCKS],
  [/^cargo$/, "Cargo.toml", ["Cargo.lock"]],
  [/^go$/, "go.mod", ["go.sum"]],
  [/^(uv|poetry|pdm)$/, "pyproject.toml", ["uv.lock", "poetry.lock", "pdm.lock"]],
  [/^pipenv$/, "Pipfile", ["Pipfile.lock"]],
  [/^bundle$/, "Gemfile", ["Gemfile.lock"]],
  [/^composer$/, "composer.json", ["composer.lock"]],
];

const CHANGES_PACKAGES = /^(i|install|add|get|require|rm|remove|un|uninstall|up|update|upgrade|mod|version)$/;
const LOCKS_PACKAGES = /^(|sync|lock|dedupe|audit)$/;
const PACKAGE_FOLDER = /^(-C|--(prefix|cwd|dir|directory))$/;
const WORKSPACE = /^(-[wFp]|--(workspace|filter|package))$/;

function packages(program: string, args: readonly Argument[]): Writing {
  const [, manifest, locks = []] = PACKAGE_FILES.find(([managers]) => managers.test(program)) ?? [];
  if (!manifest) return {};
  const verb = operandsOf(args, new RegExp(`${PACKAGE_FOLDER.source}|${WORKSPACE.source}`))[0]?.text ?? "";
  // A workspace has one lock file, at its top, and a manifest for each package.
  const lockFiles = ["", "../", "../../"].flatMap((above) => locks.map((lock) => ({ text: above + lock })));
  const manifests: Operand =
    valuesOf(args, WORKSPACE).length > 0
      ? { text: `**/${manifest}`, isGlob: true, changesAll: true }
      : { text: manifest };
  // Cargo brings its lock file up to date whatever it is asked to do.
  const locksOnly = LOCKS_PACKAGES.test(verb) || program === "cargo";
  return {
    folder: valuesOf(args, PACKAGE_FOLDER)[0],
    targets: CHANGES_PACKAGES.test(verb) ? [manifests, ...lockFiles] : locksOnly ? lockFiles : [],
  };
}

const FORMATTER =
  /^(prettier|eslint|biome|oxlint|stylelint|dprint|ruff|yapf|autopep8|gofmt|gofumpt|goimports|golangci-lint|clang-format|rubocop|shfmt|ktlint|pre-commit|lint-staged)$/;
/** These write without being told to. */
const EAGER_FORMATTER = /^(black|isort|rustfmt|swiftformat)$/;
const TASK_RUNNER =
  /^(npm|pnpm|yarn|bun|deno|make|just|mise|task|turbo|nx|rake|gradlew?|mvnw?|cargo|go|mix|dart|dotnet|terraform|poe|hatch|tox|composer|(ba|z)?sh)$/;
const FORMATTING_TASK = /(^|[^a-z])(fmt|format|lint|fix|prettier|spotless|clippy)([^a-z]|$)/;
const DELETING_TASK = /(^|[^a-z])(clean|reset|delete)/;

function formatting(program: string, args: readonly Argument[]): Writing {
  const operands = operandsOf(args, /^(-c|--config)$/);
  const isEager = EAGER_FORMATTER.test(program) || (program === "ruff" && operands[0]?.text === "format");
  if (isEager || FORMATTER.test(program)) {
    const writes = isEager
      ? !hasOption(args, /^--(check|diff)/)
      : hasOption(args, /^(-[wi]|--(write|fix|in-place))$/);
    return { formats: true, targets: writes ? operands : [] };
  }
  // A path among a runner's arguments is no task, unless it is the script that a shell runs.
  const words = textsOf(operands).filter(
    (text, at) => !text.includes("/") || (at === 0 && program.endsWith("sh")),
  );
  const tasks = [program, ...(TASK_RUNNER.test(program) ? words : [])];
  return {
    formats: tasks.some((task) => FORMATTING_TASK.test(task)),
    removes: tasks.some((task) => DELETING_TASK.test(task)),
  };
}

/** `program` is without its folder. */
export function writingOf(program: string, args: readonly Argument[]): Writing {
  const known = WRITERS.get(program)?.(args);
  if (known) return known;
  const [installs, formats] = [packages(program, args), formatting(program, args)];
  return { ...installs, ...formats, targets: [...(installs.targets ?? []), ...(formats.targets ?? [])] };
}
