// The rules that find a secret in a text: secretlint's, OpenRedaction's for the keys that those lack, and three of our own.
// Secretlint's own runner is not used. It profiles every call, at a cost that grows with each one, and its profiler
// throws on a file's name that holds a carriage return.
import { allPatterns } from "@openredaction/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";

export interface Match {
  rule: string;
  start: number;
  end: number;
}

/** A comment in the file must not switch the scan off: only `--allow` does. */
const SCANNERS = rules.filter(({ meta }) => !meta.id.endsWith("filter-comments"));

/** The rest of OpenRedaction finds personal data, or matches plain prose such as "secret scanning". */
const CREDENTIALS = [
  "AZURE_STORAGE_KEY",
  "BEARER_TOKEN",
  "GENERIC_API_KEY",
  "GOOGLE_API_KEY",
  "JWT_TOKEN",
  "OAUTH_CLIENT_SECRET",
  "PYPI_TOKEN",
  "STRIPE_API_KEY",
];

function patternOf(name: string): RegExp {
  const { regex } = allPatterns.find(({ type }) => type === name)!;
  // This one could also start after each hyphen of a long word, which would take quadratic time.
  return name === "JWT_TOKEN" ? new RegExp(`(?<!-)${regex.source}`, regex.flags) : regex;
}

/** What a manual writes in place of a value, and the passwords of throwaway databases. */
const PLACEHOLDER =
  /example|sample|placeholder|dummy|fake|redacted|masked|your|change.?(me|it)|x{4}|\*{3}|\.{3}|^(my.?)?(pass(word)?|secret|postgres|mysql|root|admin|test(ing)?|true|false|null|none|undefined|required|string)$/i;

const isPassword = (value: string): boolean => !PLACEHOLDER.test(value);

/** A key is random, so unlike a word or a variable's name it has digits or changes case often. `pk_` is public. */
const isKey = (value: string): boolean =>
  isPassword(value) &&
  !value.startsWith("pk_") &&
  /\d.*\d|[a-z]\d[a-z]|([a-z][A-Z].*?){7}/.test(value.slice(0, 60));

/** An environment variable with a literal value. Code such as `A_KEY = env.B` or `A_KEY=$B` is not one. */
const assignment = (ending: string, shortest: number): RegExp =>
  new RegExp(
    String.raw`(?:${ending})(?:=["']?|["']? ?[=:] ?["']|: (?=\S{0,60}\d))(?![$<{%=/~.]|process\.env|os\.env)((?:(?![\`"'(),;\\])[!-~]){${shortest},200})(?![\w(])`,
    "g",
  );

/** The first group of each pattern is the value, which has to pass the test. */
const PATTERNS: [rule: string, pattern: RegExp, isSecret: (value: string) => boolean][] = [
  ...CREDENTIALS.map((name): (typeof PATTERNS)[number] => [
    name.toLowerCase().replaceAll("_", "-"),
    patternOf(name),
    isKey,
  ]),
  // Neither library knows Supabase's tokens, Stripe's restricted and webhook keys, or a variable by its name.
  ["api-key", /\b((?:sbp|sb_secret|rk_live|rk_test|whsec)_[\w-]{20,})/g, isKey],
  ["password", assignment("PASSWORD|PASSWD|PASSPHRASE|_PASS|_PWD", 6), isPassword],
  [
    "secret-variable",
    assignment("SECRET|TOKEN|(?:API|SECRET|ACCESS|PRIVATE|ROLE|SIGNING|ENCRYPTION)_KEY", 16),
    isKey,
  ],
];

/** What may be a secret, in the order of the text. */
export async function matchesIn(path: string, text: string): Promise<Match[]> {
  // With an extension, one rule would look for the file on disk.
  const source = { content: text, filePath: path, ext: "", getPhysicalFilePath: () => undefined };
  const matches: Match[] = [];
  for (const { meta, create } of SCANNERS) {
    const rule = meta.id.replace(/^.*secretlint-rule-/, "");
    const context = {
      createTranslator: () => () => ({}),
      report: ({ range: [start, end] }: { range: [number, number] }) => matches.push({ rule, start, end }),
    };
    await create(context as never, {}).file?.(source as never);
  }
  for (const [rule, pattern, isSecret] of PATTERNS)
    for (const { 0: whole, 1: value = "", index: start } of text.matchAll(pattern))
      if (isSecret(value)) matches.push({ rule, start, end: start + whole.length });
  // Where several rules find one secret, the one listed first names it.
  const taken = new Uint8Array(matches.length > 0 ? text.length : 0);
  return matches
    .filter(({ start, end }) => !taken.subarray(start, end).includes(1) && taken.fill(1, start, end))
    .sort((a, b) => a.start - b.start);
}
