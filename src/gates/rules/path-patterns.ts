import ignore from "ignore";

/** Patterns are those of `.gitignore`. */
export function policyMatcher({ paths }: { paths: readonly string[] }): (path: string) => boolean {
  const patterns = ignore({ ignorecase: false, allowRelativePaths: true }).add(
    paths.map((pattern) => pattern.replace(/^\.\//, "/")),
  );
  // The library's wildcards do not match a line break, which a file's name may hold.
  return (candidate) => patterns.ignores(candidate.replace(/[\n\r\u2028\u2029]/g, "\ufffd"));
}
