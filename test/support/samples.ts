import { cpSync, readFileSync } from "node:fs";
import { makeRepo, PROJECT } from "./sandbox.js";

export const sample = (name) => readFileSync(`${PROJECT}/fixtures/notes/${name}`, "utf8");

/** The forms in which people save a file, each as a function of its clean text. */
export const FORMS = {
  clean: (text) => Buffer.from(text),
  CRLF: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
  "a byte-order mark": (text) => Buffer.from(`\ufeff${text}`),
  "no final newline": (text) => Buffer.from(text.trimEnd()),
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
};

export const INDEX = ".ai_state/_index.md";
export const LIMITER = ".agent-sessions/20261102-rate-limiter";

export function withSampleSession(form = FORMS.clean) {
  const repo = makeRepo({ "src/limiter.ts": "bucket\n" });
  cpSync(`${PROJECT}/fixtures/notes/20261102-rate-limiter`, repo.path(LIMITER), { recursive: true });
  for (const name of ["CONTEXT.md", "HISTORY.md", "REVIEW.md"])
    repo.write({ [`${LIMITER}/${name}`]: form(repo.read(`${LIMITER}/${name}`)) });
  return repo;
}
