// Finds secrets by their shape or by the words before them. Hooks run this, so each pattern takes linear time.
import { isLiteral, isRandom, type Match } from "./values.js";

const always = (): boolean => true;
/** After a token's prefix, words in lower case are a name, as in `sk-spinner-fading-circle`. */
const isToken = (value: string): boolean => /[A-Z\d]/.test(value.slice(4)) && isLiteral(value);

/** The first group of each pattern is the secret, which has to pass the test. */
const PATTERNS: [rule: string, pattern: RegExp, isSecret: (value: string) => boolean][] = [
  [
    "private-key",
    /(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?=(?:\\[rn]|[\s+])*(?:[\w+/]{20}|[A-Z][\w-]{1,20}: ))[^]*?(?:-----END [A-Z ]{0,50}-----|$))/dg,
    always,
  ],
  ["api-key", /\b((?:[sr]k_(?:live|test)|sb_secret|whsec|sbp)_[a-zA-Z\d][\w-]{19,})/dg, isLiteral],
  [
    "api-key",
    /\b((?:gh[pousr]_|github_pat_|glpat-|dop_v1_|shpat_|pypi-AgE|AIza|ya29\.|xox[abeprs]-|xapp-)[\w-]{16,}|(?:npm|hf)_[a-zA-Z\d]{30,}|sk-[\w-]{20,}|(?:AKIA|ASIA)[A-Z\d]{16}\b)/dg,
    isToken,
  ],
  ["jwt-token", /(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})/dg, always],
  [
    "bearer-token",
    /(?:\bBearer|\bAuthorization["']?: ?["']?(?:Basic|token)) ([\w.~+/=-]{8,})/dgi,
    (value) => isLiteral(value) && (/\d|=$/.test(value) || isRandom(value)),
  ],
  [
    "cookie",
    /\bCookie["']?: ?["']?([\w.-]{1,100}=[^\s"'`;]*(?:; ?[\w.-]{1,100}=[^\s"'`;]*)*)/dgi,
    (value) => value.split(";").some((pair) => /=.{6}/.test(pair) && isLiteral(pair.replace(/^.*?=/, ""))),
  ],
  // The password may hold `/` and `@`, so it ends at the last `@` before a host. A port or a drive is none.
  [
    "url-password",
    /:\/\/(?:[\w.%+-]|@(?=\w)){0,200}:(?!\d{1,5}[/?#]|[/\\]|\$\{)([^\s"'`<>]{1,200})@(?=[\w[$])/dg,
    isLiteral,
  ],
  ["sql-password", /\b(?:PASSWORD|IDENTIFIED (?:WITH \w{1,50} )?BY) +\\?'([^'\n]{1,200}?)\\?'/dg, isLiteral],
  ["sql-password", /\b(?:with(?: [a-z]{1,20}){0,3} password|identified by) +'([^'\n]{1,200})'/dgi, isLiteral],
];

const NAME_ENDING = "pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|key";
/** What can stand between a name and its value. */
const SIGNS = [
  String.raw`(?:: \w{1,20})? ?:?= ?`, // `name = value`, with or without a type
  String.raw`:\** ?`, // `name: value`, and Markdown's `**Name:** value`
  String.raw`(?<=[A-Z_]{4}["']), ?(?=["'])`, // `define('NAME', 'value')`
  String.raw`\r?\n +value: `, // A list of names and values in YAML
  String.raw`>(?=[^<\s]{1,200}</)`, // `<name>value</name>`
  String.raw`(?<=(?:\bENV \w{1,40}|\blogin \S{1,60} password|\bconfig (?:--\w{1,10} )?\w{1,40}\.\w{1,40})) `, // A Dockerfile, `.netrc`, `git config`
];
/** In quotes of any kind, or bare. In `${NAME:-value}`, the value is the default. */
const VALUE = String.raw`\\?"([^"\n]{0,500}?)\\?"|'([^'\n]{0,500})'|\x60([^\x60\s]{1,500})\x60|\$\{\w{1,80}:-([^\s}]{1,500})\}|([^\s"'\x60,;&\\<]{1,500})`;
const ASSIGNMENT = new RegExp(
  String.raw`(${NAME_ENDING})\\?["']?\]?(${SIGNS.join("|")})(?![=>:])(?:${VALUE})`,
  "dgi",
);
/** Whatever value such a name has is a secret. Any other name, such as `cache_key` or `max_token`, needs a random one. */
const PASSWORD_NAME = /pass(word|wd|phrase)$|[a-z][_-](pass|pwd)$|^(Pwd|SSHPASS)$/i;
const KEY_NAME =
  /secret$|(api|access|private|secret|signing|encryption|role)[_-]?key$|(api|auth|access|refresh)[_-]?token$/i;
const NO_SECRET_NAME =
  /^(old)?pwd$|^(by|ask)?pass$|^key$|(public|publishable|pub|cache|idempotency|primary|foreign|sort|s3|object)[_-]?key$|(page|next|continuation)[_-]?token$/i;

/** Without quotes, a value may be code: a call, a member, a type, or a variable that is named for what it holds. */
function isCode(value: string, isSetting: boolean, next: string): boolean {
  if (/^[\w.]*[([<]|^[!*&([{]|^\/.*[[(^]|^[a-z_]\w*(\??\.[a-z_]\w*)+\W*$/i.test(value)) return true;
  const isName = /^[a-z_-]+[).:\]}?!*]*$/i.test(value) || /^[a-z]+\d*([A-Z][a-z]+)+$/.test(value);
  return isName && (!isSetting || /pass|pwd|secret|token|key|\)$/i.test(value) || next === ",");
}

function assignments(text: string): Match[] {
  return [...text.matchAll(ASSIGNMENT)].flatMap((match): Match | [] => {
    const { 1: ending = "", 2: sign, 7: bare, index, indices } = match;
    const group = [3, 4, 5, 6, 7].find((at) => match[at] !== undefined)!;
    const [value, [start, end]] = [match[group]!, indices![group]!];
    const lead = text.slice(Math.max(0, index - 40), index);
    const name = /[\w-]*$/.exec(lead)![0] + ending;
    const isPath = /^(\.{0,2}|~)\/[\w./-]*$/.test(value) && !isRandom(value);
    const isProse = /\s/.test(value) && new RegExp(NAME_ENDING, "i").test(value);
    // A list of variables' names has the form of `define`.
    const isNextName = sign!.startsWith(",") && (/^[A-Z\d_]+$/.test(value) || name !== name.toUpperCase());
    if (!isLiteral(value) || isPath || isProse || isNextName || value.startsWith("pk_")) return [];
    if (NO_SECRET_NAME.test(name) && name !== "Pwd") return [];
    // A setting is `name=value`, or in YAML a line of its own with one word.

    const isSetting =
      sign === "=" ||
      /^\s$|^>|value/.test(sign!) ||
      (sign === ": " &&
        /(^|\n) *[\w-]*$/.test(lead) &&
        /^[a-z-]{6,}\r?(\n|$)/.test(text.slice(start, end + 2)));
    // An environment variable's value is no code, unless it is plainly a call or a lookup.
    const isVariable =
      sign === "=" &&
      name === name.toUpperCase() &&
      !/\($|\(\)|\[$|env\b|pass|pwd|secret|token|key/i.test(value);
    if (bare !== undefined && !isVariable && isCode(bare, isSetting, text[end] ?? "") && !isRandom(bare))
      return [];
    if (PASSWORD_NAME.test(name)) return { rule: "password", start, end };
    const isNamedSo = KEY_NAME.test(name) || /^[A-Z\d_]*TOKEN$/.test(name);
    const isSecret = isNamedSo ? value.length >= 6 && !/^\d{1,9}$/.test(value) : isRandom(value);
    return isSecret ? { rule: "secret-variable", start, end } : [];
  });
}

export function patternMatches(text: string): Match[] {
  const shaped = PATTERNS.flatMap(([rule, pattern, isSecret]) =>
    [...text.matchAll(pattern)].flatMap(({ 1: value, indices }): Match | [] =>
      isSecret(value!) ? { rule, start: indices![1]![0], end: indices![1]![1] } : [],
    ),
  );
  return [...shaped, ...assignments(text)];
}
