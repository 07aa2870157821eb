// Matches the parts of a shell command against a rule's patterns, and tells its side effects. Pure functions.
import { gitCommandOf, programOf, type SimpleCommand } from "../../text/shell.js";
import type { SideEffect } from "./call-rules.js";

const tidy = (text: string): string => text.trim().replace(/\s+/g, " ").toLowerCase();

/** `*` stands for any text. A regular expression would take more than linear time with several of them. */
function fits(pattern: string, text: string): boolean {
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop();
  if (last === undefined || !text.startsWith(first)) return text === pattern;
  let at = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, at);
    if (found === -1) return false;
    at = found + piece.length;
  }
  return text.length - last.length >= at && text.endsWith(last);
}

/** A part as it was typed, without its program's folder, and for git without the options before the command. */
function spellingsOf({ words }: SimpleCommand): string[] {
  const git = gitCommandOf(words);
  const forms = [
    words,
    [programOf(words[0]), ...words.slice(1)],
    ...(git ? [["git", git.name, ...git.args]] : []),
  ];
  return forms.map((form) => tidy(form.join(" ")));
}

/** A pattern with an operator in it, such as `curl * | sh`, is also tried on the whole line. */
export function commandMatcher(line: string, parts: readonly SimpleCommand[]): (pattern: string) => boolean {
  const spellings = [...new Set(parts.flatMap(spellingsOf))];
  const whole = tidy(line);
  return (typed) => {
    const pattern = tidy(typed);
    return (
      spellings.some((text) => fits(pattern, text)) ||
      (/[|&;<>="']/.test(pattern) && fits(`*${pattern}`, whole))
    );
  };
}

const SIGNS: [SideEffect, RegExp][] = [
  ["writeFile", /^(tee|cp|mv|rm|touch|truncate|dd|ln|patch|git (apply|mv|rm|restore|clean))( |$)/],
  ["writeFile", /^(sed|perl) (.* )?(-[a-z]*i|--in-place)/],
  ["publishRemote", /^git (checkpoint )?push( |$)/],
  [
    "publishRemote",
    /^((npm|pnpm|yarn|yarn npm|bun|cargo|poetry|uv) publish|(docker|podman|gem|helm) push|twine upload|gh (release|pr) create|gh pr merge)( |$)/,
  ],
  [
    "modifyGitHistory",
    /^git (rebase(?! --(abort|quit)$)|filter-branch|filter-repo|replace|update-ref|reflog (expire|delete))( |$)/,
  ],
  [
    "modifyGitHistory",
    /^git (commit (.* )?--amend|pull (.* )?(--rebase|-r)|(branch|tag) (.* )?(-[df]+|--delete|--force))( |$)/,
  ],
  ["modifyGitHistory", /^git push (.* )?(--force\S*|--mirror|--delete|-[a-z]*[df][a-z]*|[+:]\S+)( |$)/],
  // A reset that may move the branch, as opposed to one that only unstages files.
  [
    "modifyGitHistory",
    /^git reset (?!(.* )?-- )(.* )?(--(hard|soft|mixed|keep|merge)|\S*[~^@]\S*|[0-9a-f]{7,}|(origin|upstream)\/\S+)( |$)/,
  ],
];

/** What the text of a command shows. A script or another program may do more. */
export function sideEffectsOf(parts: readonly SimpleCommand[]): SideEffect[] {
  const spellings = parts.flatMap(spellingsOf);
  return [
    "executeCommand",
    ...(parts.some(({ writes }) => writes.length > 0) ? (["writeFile"] as const) : []),
    ...SIGNS.filter(([, sign]) => spellings.some((text) => sign.test(text))).map(([effect]) => effect),
  ];
}
