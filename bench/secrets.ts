// Both kinds of error in masking: made-up credentials that it misses, and real text that it changes.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { markdownTable } from "../scripts/reference.js";
import { attempt } from "../src/errors.js";
import { mask } from "../src/secrets/mask.js";
import { madeUpSecrets } from "./made-up-secrets.js";
import { HOME, sh } from "./setup.js";

const BRANCH = "entire/checkpoints/v1";

interface Entry {
  type?: string;
  isMeta?: boolean;
  message?: { content?: string | { name?: string; input?: { command?: unknown } }[] };
}

/** The distinct prompts and shell commands of the Claude Code conversations that entireio/cli publishes. */
function realTexts(): Record<"prompts" | "commands", Set<string>> {
  const clone = process.env.BENCH_TRANSCRIPTS ?? join(HOME, "transcripts.git");
  if (!existsSync(clone))
    sh(HOME, [
      "git",
      "clone",
      "-q",
      "--bare",
      "--depth=1",
      "-b",
      BRANCH,
      "https://github.com/entireio/cli",
      clone,
    ]);
  const texts = { prompts: new Set<string>(), commands: new Set<string>() };
  // A copy of the repository may lack its largest files.
  const present = new Set(
    sh(clone, [
      "git",
      "rev-list",
      "--objects",
      "--no-object-names",
      "--missing=allow-any",
      `${BRANCH}^{tree}`,
    ]).split("\n"),
  );
  const blobs = sh(clone, ["git", "ls-tree", "-r", BRANCH]).matchAll(/ (\w+)\t.*full\.jsonl$/gm);
  for (const blob of new Set([...blobs].map(([, oid]) => oid!).filter((oid) => present.has(oid))))
    for (const line of sh(clone, ["git", "cat-file", "blob", blob]).match(/^\{.*\}$/gm) ?? []) {
      const { type, isMeta, message } = attempt(() => JSON.parse(line) as Entry) ?? {};
      const content = message?.content ?? [];
      if (typeof content !== "string") {
        for (const { name, input } of content)
          if (name === "Bash" && typeof input?.command === "string") texts.commands.add(input.command);
      } else if (type === "user" && !isMeta) texts.prompts.add(content);
    }
  return texts;
}

const share = (part: number, whole: number): string =>
  `${part} of ${whole} (${((100 * part) / whole).toFixed(2)}%)`;

export async function secrets(): Promise<string> {
  const madeUp = Array.from({ length: 50 }, (_, seed) => madeUpSecrets(seed)).flat();
  let missed = 0;
  for (const { text, secret } of madeUp) if ((await mask(text)).includes(secret)) missed++;
  const rows = [["Made-up credentials left in clear", share(missed, madeUp.length)]];
  for (const [kind, texts] of Object.entries(realTexts())) {
    let changed = 0;
    for (const text of texts) if ((await mask(text)) !== text) changed++;
    rows.push([`Real ${kind} with anything masked`, share(changed, texts.size)]);
  }
  return markdownTable(["Masking", "Rate"], rows);
}
