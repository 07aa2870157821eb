// The programs that are known only to read. Taking a writer for a reader loses work, so a program, an option or a form
// that is not understood counts as writing.
import {
  commandAfter,
  hasOption,
  isOption,
  operandsOf,
  textsOf,
  valuesOf,
  type Argument,
} from "./arguments.js";

type Check = (args: readonly Argument[]) => boolean;

/** No argument makes one of these write. */
const ALWAYS = new Set(
  `: [ basename cat cd cmp column comm cut date df diff dirname du echo egrep exit expr false fgrep fold grep head hexdump
  id join jq ls lsof md5sum nl nproc od paste pgrep printenv ps pwd readlink realpath rev seq sha1sum sha256sum shasum
  sleep stat strings tac tail test tr true type uname uptime wait wc which whoami`.split(/\s+/),
);

/** Variables that change which program runs, or what it does. */
const STEERING = /PATH$|^(GIT|GH|LD|DYLD|BASH|XDG)_|^(HOME|PAGER|ENV|IFS|SHELL|TMPDIR|POSIXLY_CORRECT|path)$/;

export const isHarmlessSetting = (name: string, value?: string): boolean =>
  !STEERING.test(name) || (name.endsWith("PAGER") && value === "cat");

const without =
  (option: RegExp): Check =>
  (args) =>
    !hasOption(args, option);

const hasOnly = (args: readonly Argument[], option: RegExp): boolean =>
  args.every(({ text }) => !isOption(text) || option.test(text));

const SED_ADDRESS = String.raw`(\d+|\$|/([^/\\[\n]|\\.|\[[^\]/[\\\n]+\])*/I?)`;
const SED_REPLACE = String.raw`s([/|#])([^/|#\\[\n]|\\.|\[[^\]/|#[\\\n]+\])*\5([^/|#\\\n]|\\.)*\5[gpI\d]*`;
/** One command that prints, deletes, quits or replaces. Those that write or run something are `w`, `W` and `e`. */
const SED_COMMAND = new RegExp(
  String.raw`^\s*(?:${SED_ADDRESS}(?:,(?:${SED_ADDRESS}|\+\d+))?)?\s*!?(?:[pdq=]|${SED_REPLACE})\s*(?:;|$)`,
);

function isReadingScript({ text, isGlob }: Argument): boolean {
  let rest = text;
  for (let found; (found = SED_COMMAND.exec(rest));) rest = rest.slice(found[0].length);
  return rest === "" && !isGlob;
}

function sed(args: readonly Argument[]): boolean {
  const scripts = hasOption(args, /^-e$/) ? valuesOf(args, /^-e$/) : operandsOf(args).slice(0, 1);
  // Before its first `-e`, the sed of macOS takes an operand for the script.
  const isAmbiguous =
    hasOption(args, /^-e$/) && commandAfter(args, /^-e$/).some(({ text }) => isOption(text));
  return hasOnly(args, /^-([nErsuz]+|e|-quiet)$/) && !isAmbiguous && scripts.every(isReadingScript);
}

/** Before the first brace, `>` only compares. */
function awk(args: readonly Argument[]): boolean {
  const [program] = commandAfter(args, /^-[Fv]$/);
  return (
    hasOnly(args, /^-(F.*|v)$/s) &&
    !args.slice(0, args.indexOf(program!) + 1).some(({ isGlob }) => isGlob) &&
    !/system|getline|@|\{.*[>|]/s.test(program?.text ?? "")
  );
}

function find(args: readonly Argument[]): boolean {
  const start = args.findIndex(({ text }) => text === "-exec");
  const own = start === -1 ? args : args.slice(0, start);
  if (hasOption(own, /^-(delete|exec|ok|fprint|fls)/)) return false;
  const end = args.findIndex(({ text }, at) => at > start && (text === ";" || text === "+"));
  return start === -1 || (end !== -1 && takesAnything(args[start + 1]) && find(args.slice(end + 1)));
}

const takesAnything = (program: Argument | undefined): boolean => ALWAYS.has(program?.text ?? "");

const first =
  (names: RegExp): Check =>
  (args) =>
    names.test(args[0]?.text ?? "");

const LISTING = /^(-l|--(list|contains|merged|no-merged|points-at))(=|$)/;
const LISTING_STYLE = /^(-[arvn]+|--(all|remotes|verbose|show-current|sort=.*|format=.*|no-color))$/s;

/** With a name and no option that lists, `git branch` and `git tag` make one. */
const listsRefs: Check = (args) =>
  args.every(({ text }) => !isOption(text) || LISTING.test(text) || LISTING_STYLE.test(text)) &&
  (hasOption(args, LISTING) || operandsOf(args).length === 0);

const GIT_READERS = new Set(
  `blame cat-file check-ignore count-objects describe diff diff-tree for-each-ref log ls-files ls-tree merge-base
  name-rev rev-list rev-parse shortlog show show-ref status`.split(/\s+/),
);

const GIT_CHECKS = new Map<string, Check>([
  ["branch", listsRefs],
  ["tag", listsRefs],
  ["grep", without(/^-[^-]*O/)],
  ["stash", first(/^(list|show)$/)],
  ["worktree", first(/^list$/)],
  ["checkpoint", first(/^(log|show|diff|blame|why|summary)$/)],
  ["config", first(/^(--get(-all|-regexp)?|--list|-l|get|list)$/)],
  ["remote", (args) => /^(-v|get-url \S+|)$/.test(textsOf(args).join(" "))],
  ["reflog", (args) => operandsOf(args).length === 0 || first(/^show$/)(args)],
]);

function git(args: readonly Argument[]): boolean {
  const command = commandAfter(args, /^-C$/);
  const [own, [name, ...rest]] = [args.slice(0, args.length - command.length), command];
  // Git takes any unique start of a long option, such as `--out` for `--output`.
  const writesOrRuns = /^--(ou(?!rs)|op|ext-|textconv|filters|help)/;
  return (
    hasOnly(own, /^(-C|-P|--no-pager|--no-optional-locks)$/) &&
    !own.some(({ isGlob }) => isGlob) &&
    !hasOption(rest, writesOrRuns) &&
    (GIT_READERS.has(name?.text ?? "") || (GIT_CHECKS.get(name?.text ?? "")?.(rest) ?? false))
  );
}

/** These write with some arguments, so all of their arguments have to be known. */
const CHECKS = new Map<string, Check>([
  ["git", git],
  ["sed", sed],
  ["awk", awk],
  ["find", find],
  ["sort", without(/^-[^-]*[oT]|^--(o|co|t)/)],
  ["tree", without(/^-[^-]*[oR]|^--o/)],
  ["file", without(/^-[^-]*C|^--co/)],
  ["rg", without(/^--(pre|hostname-bin)/)],
  ["fd", without(/^-[^-]*[xX]|^--exec/)],
  ["printf", without(/^-v/)],
  ["command", first(/^-[vV]$/)],
  ["env", (args) => args.length === 0],
  ["read", (args) => hasOnly(args, /^-r$/) && textsOf(args).every((name) => isHarmlessSetting(name))],
  // Its second operand is its output.
  ["uniq", (args) => operandsOf(args).length < 2 && !args.some(({ isGlob }) => isGlob)],
  [
    "gh",
    (args) =>
      /^(api|search|(pr|issue|run|repo|release|workflow) (view|list|diff|checks|status)) /.test(
        `${textsOf(args).join(" ")} `,
      ),
  ],
]);

/** A glob that begins with a wildcard can match a file whose name is an option. */
const mayBeAnyOption = ({ text, isGlob, isUnknown }: Argument): boolean =>
  Boolean(isUnknown) || (Boolean(isGlob) && /^[-*?[]/.test(text));

/** `program` is as it was typed, since `./ls` can be anything. */
export function onlyReads(program: string, args: readonly Argument[]): boolean {
  const name = program.replace(/^(\/usr)?\/bin\//, "");
  return ALWAYS.has(name) || (!args.some(mayBeAnyOption) && (CHECKS.get(name)?.(args) ?? false));
}
