// Tells a secret's value from what stands in its place in manuals and in code.

/** Where a secret is in a text, and the rule that found it. */
export interface Match {
  rule: string;
  start: number;
  end: number;
}

/** What a manual writes in place of a value. */
const PLACEHOLDER =
  /example|sample|placeholder|dummy|fake|redacted|masked|your|x{4}|\*{3}|\.{3}|…|^\W*$|^(true|false|null|nil|none|undefined|required|optional|string)$/i;
/** A variable or a template's field, such as `$PASSWORD`, `{{ token }}` or `<password>`. */
const REFERENCE = /^(\$[{(]|\$\w+$|\$[A-Z_]+\b|\{.*\}$|\{\{|<.*>$|<[a-z-]+$|%\w+%?$|%\(|\[.*\]$)/i;

/** Whether this is a value in its own right, and not a stand-in for one. */
export const isLiteral = (value: string): boolean => !PLACEHOLDER.test(value) && !REFERENCE.test(value);

/** A key is long and random: unlike words, paths and names, it mixes letters with digits or changes case often. */
export function isRandom(value: string): boolean {
  const changes = value.slice(0, 200).match(/[a-z](?=[A-Z\d])|[A-Z](?=\d|[A-Z][a-z])|\d(?=[a-z])/g);
  return value.length >= 16 && (changes?.length ?? 0) >= Math.min(value.length, 60) / 6 && isLiteral(value);
}

/** The password of a throwaway database. It is masked like any other, but no reason to stop a push. */
export const isThrowaway = (value: string): boolean =>
  /^(change.?(me|it)|(my.?|new.?)?(pass(word|wd)?|secret|token|foo|bar|postgres|mysql|root|admin|test(ing)?))$/i.test(
    value,
  );
