// The services' own kinds of key: secretlint's recommended rules, and OpenRedaction's for the keys that those lack.
import { LiteOpenRedaction } from "@openredaction/core/lite";
import { lintSource } from "@secretlint/core";
import { secretLintProfiler } from "@secretlint/profiler";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { isLiteral, type Match } from "./values.js";

// The profiler has no switch, and makes each scan slower than the one before.
secretLintProfiler.mark = (): void => {};

/**
 * A comment in the file must not switch the scan off: only `--allow` does. The other two take a whole URL for the
 * secret, where patterns.ts finds the password in it.
 */
const UNUSED_RULES = /(filter-comments|basicauth|database-connection-string)$/;
const SECRETLINT = {
  rules: rules.filter(({ meta }) => !UNUSED_RULES.test(meta.id)).map((rule) => ({ id: rule.meta.id, rule })),
};

/** The rest of OpenRedaction finds personal data, or matches plain prose such as "secret scanning". */
const openRedaction = new LiteOpenRedaction({
  patterns: [
    "AZURE_STORAGE_KEY",
    "GOOGLE_API_KEY",
    "MAILGUN_API_KEY",
    "PYPI_TOKEN",
    "STRIPE_API_KEY",
    "TWILIO_API_KEY",
  ],
  enableContextAnalysis: false,
  enableFalsePositiveFilter: false,
  maxInputSize: Infinity,
  regexTimeout: Infinity,
});

/** `name` is that of the file, which some rules go by. */
export async function libraryMatches(text: string, name: string): Promise<Match[]> {
  // With an extension, one rule would look for the file on disk.
  const source = { content: text, filePath: name, ext: "", contentType: "text" } as const;
  const { messages } = await lintSource({ source, options: { config: SECRETLINT, noPhysicFilePath: true } });
  const { detections } = await openRedaction.detect(text);
  return [
    ...messages.map(({ ruleId, range: [start, end] }) => ({
      rule: ruleId.replace(/^.*secretlint-rule-/, ""),
      start,
      end,
    })),
    ...detections
      // A key that begins with `pk_` is public.
      .filter(({ value }) => isLiteral(value) && !value.startsWith("pk_"))
      .map(({ type, position: [start, end] }) => ({
        rule: type.toLowerCase().replaceAll("_", "-"),
        start,
        end,
      })),
  ];
}
