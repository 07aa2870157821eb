// What the name of an ignored file says about whether it exists anywhere else.
import { nameOf } from "../../os/paths.js";
import { mayBeSecret } from "../../secrets/names.js";
import { isDatabase, mainFileOf } from "../files/databases.js";

const DEPENDENCIES =
  "node_modules bower_components jspm_packages vendor Pods deps site-packages generated venv* .venv* .yarn .pnpm-store .bundle .direnv .terraform .tox .nox .eggs *.egg-info";

const BUILDS =
  "build _build dist out target bin obj DerivedData cmake-build-* bazel-* storybook-static .next .nuxt .output .svelte-kit .angular .astro .expo .dart_tool .gradle .build .stack-work";

const CACHES =
  "__pycache__ *cache .turbo .vite .nyc_output .hypothesis coverage htmlcov test-results playwright-report log logs tmp temp .tmp .temp";
const anyOf = (names: string): RegExp =>
  new RegExp(`^(${names.replaceAll(".", "\\.").replaceAll("*", ".*").replaceAll(" ", "|")})$`, "i");
const [DEPENDENCY_FOLDERS, BUILD_FOLDERS, CACHE_FOLDERS] = [
  anyOf(DEPENDENCIES),
  anyOf(BUILDS),
  anyOf(CACHES),
];

/** As ignore rules, for a folder without a repository. There `bin` often holds scripts, and `.jj` is jj's own. */
export const madeFolderRules = (): string[] =>
  [DEPENDENCIES, BUILDS, CACHES, ".jj .hg .svn"]
    .flatMap((names) => names.split(" "))
    .flatMap((name) => (name === "bin" ? [] : `${name}/`));

const MADE_FILES =
  /\.(o|obj|a|lib|so(\.[\d.]+)?|dylib|dll|exe|pdb|ko|mod|mod\.c|order|symvers|dtb|d|lo|la|gch|gcda|gcno|class|jar|py[cod]|beam|hi|elc|map|tsbuildinfo|aux|log(\.\d+)?|pid|lock|tmp|sw[op])$|^\..*\.cmd$|~$|cache$|^(\.DS_Store|Thumbs\.db|\.coverage|core)$/i;

/** What an install makes. */
export const isDependencyFolder = (path: string): boolean => DEPENDENCY_FOLDERS.test(nameOf(path));

/** What a build or a run makes: products, caches and logs. */
export const isBuilt = (path: string, isFolder: boolean): boolean =>
  (isFolder ? [BUILD_FOLDERS, CACHE_FOLDERS] : [MADE_FILES]).some((names) => names.test(nameOf(path)));

export const isMadeFolder = (path: string): boolean => isDependencyFolder(path) || isBuilt(path, true);

/** A likely secret or database. */
export const isPrecious = (path: string): boolean => mayBeSecret(path) || isDatabase(mainFileOf(path));

const ALSO_OWN = anyOf("vendor deps generated build dist out target bin obj coverage log logs tmp temp");
const MAY_BE_SOURCE = /^([a-z].*)?cache$/i;

/** People give these names to folders of their own too. Only an ignore rule of theirs says that a tool made one. */
export const mayBeHandWritten = (path: string): boolean =>
  [ALSO_OWN, MAY_BE_SOURCE].some((names) => names.test(nameOf(path)));

/** Such as `node_modules`: its name leaves no doubt that a tool can make it again. */
export const isMadeByToolOnly = (path: string): boolean => isMadeFolder(path) && !mayBeHandWritten(path);

/** A file of one of these names marks its folder as a virtual environment or a cache. */
export const MARKS_OF_TOOLS = ["pyvenv.cfg", "CACHEDIR.TAG"];

/** One of the skills that `init` writes, and that the hooks put back by themselves. */
export const isOurSkill = (path: string): boolean => /(^|\/)skills\/checkpoint-[a-z]+\/SKILL\.md$/.test(path);
