// A call's hooks in a folder of repositories and in a plain folder, against one repository. It needs no download.
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { markdownTable } from "../scripts/reference.js";
import { addLine, editOf, hooksOf, payload, SHELL } from "./calls.js";
import { medians, ms, ratio, type Contender } from "./measure.js";
import { ENV, HOME, sh, TOOL } from "./setup.js";
import { hooksIn, withServer, withThinking } from "./warm.js";

const REPOSITORIES = 30;
const FILES_IN_EACH = Number(process.env.BENCH_FILES ?? 3000);
const FILES_IN_FOLDER = 10_000;

const BASE = join(HOME, "places");
/** These need a global install, which must not reach the other suites. */
const OWN_ENV = { HOME: join(BASE, "home"), PATH: `${join(BASE, "home")}:${ENV.PATH}` };
const inOwnHome = (command: string[]): string[] => [
  "env",
  ...Object.entries(OWN_ENV).map((pair) => pair.join("=")),
  ...command,
];
const tool = (...args: string[]): string[] => inOwnHome([...TOOL, ...args]);
const hook = (event: string): string[] =>
  inOwnHome(hooksIn(join(OWN_ENV.HOME, ".claude/settings.json"))(event));
const fileIn = (folder: string, at = 0): string => join(folder, `part-${at % 100}`, `file-${at}.c`);

function makeFolder(name: string, files: number, isRepository: boolean): string {
  const folder = join(BASE, name);
  for (let at = 0; at < files; at++) {
    mkdirSync(dirname(fileIn(folder, at)), { recursive: true });
    writeFileSync(fileIn(folder, at), `/* ${name} ${at} */\n`.repeat(40));
  }
  if (isRepository) sh(folder, ["sh", "-c", "git init -q && git add . && git commit -qm First"]);
  return folder;
}

/** The time of both hooks of a call in each folder, and then of each further peer. */
function timeCalls(calls: [cwd: string, call: object, work: () => void][], ...peers: Contender[]): number[] {
  const times = medians(
    [...calls.flatMap(([cwd, call, work]) => hooksOf(cwd, call, work, hook)), ...peers].map(withThinking),
  );
  return [...calls.map((_, at) => times[2 * at]! + times[2 * at + 1]!), ...times.slice(2 * calls.length)];
}

export async function places(): Promise<string> {
  rmSync(BASE, { recursive: true, force: true });
  mkdirSync(join(BASE, "home"), { recursive: true });
  symlinkSync(TOOL[1]!, join(BASE, "home", "git-checkpoint"));
  const inner = Array.from({ length: REPOSITORIES }, (_, at) =>
    makeFolder(`many/${at}`, FILES_IN_EACH, true),
  );
  const [many, one] = [join(BASE, "many"), makeFolder("one", FILES_IN_EACH, true)];
  const [few, only] = [join(BASE, "few"), makeFolder("few/0", FILES_IN_EACH, true)];
  const [plain, large] = [
    makeFolder("plain", FILES_IN_FOLDER, false),
    makeFolder("large", FILES_IN_FOLDER, true),
  ];
  sh(BASE, tool("init", "--global", "--agent", "claude"));
  await sleep(2000);
  const statuses = ["sh", "-c", 'for folder; do git -C "$folder" status --porcelain; done', "sh", ...inner];
  sh(many, statuses);
  for (const cwd of [many, few, one, plain, large])
    sh(cwd, hook("UserPromptSubmit"), payload(cwd, { prompt: "Carry on" }));

  const call = (cwd: string, isEdit: boolean, file = fileIn(cwd)): [string, object, () => void] => [
    cwd,
    isEdit ? editOf(file) : SHELL,
    () => addLine(file),
  ];
  const row = (where: string, kind: string, peer: string, [ours, theirs]: number[]): string[] => [
    where,
    kind,
    ms(ours!),
    peer,
    ms(theirs!),
    ratio(ours!, theirs!),
  ];
  const [ofMany, ofFiles] = [`${REPOSITORIES} repositories`, `A plain folder of ${FILES_IN_FOLDER} files`];
  const measure = (): string[][] => [
    row(
      ofMany,
      "shell",
      "`git status` of each",
      timeCalls([[many, SHELL, (): void => {}]], { cwd: many, command: statuses }),
    ),
    row(ofMany, "edit", "one repository", timeCalls([call(many, true, fileIn(inner[0]!)), call(one, true)])),
    row(
      ofMany,
      "edit",
      "a folder with one",
      timeCalls([call(many, true, fileIn(inner[0]!)), call(few, true, fileIn(only))]),
    ),
    row(ofFiles, "shell", "a repository of that size", timeCalls([call(plain, false), call(large, false)])),
    row(ofFiles, "edit", "a repository of that size", timeCalls([call(plain, true), call(large, true)])),
  ];
  const asCommands = measure();
  sh(inner[0]!, ["git", "checkout", "-q", "."]);
  const served = await withServer(many, measure, OWN_ENV);
  const rows = [
    ...served.map((cells) => ["server", ...cells]),
    ...asCommands.map((cells) => ["commands", ...cells]),
  ];
  // A hook exits with 0 whatever happens, and one that gave up would look fast.
  for (const cwd of [many, few, one, plain, large]) {
    const { hookFailure } = JSON.parse(sh(cwd, tool("status", "--json"))) as { hookFailure: unknown };
    if (hookFailure !== null) throw new Error(`a hook failed in ${cwd}: ${JSON.stringify(hookFailure)}`);
  }
  return markdownTable(["Hooks", "Place", "Call", "Both hooks", "Peer", "Peer's time", "Ratio"], rows);
}
