// Hides what looks like a secret in a prompt, a reply or a command before it is stored. It runs in every hook, so
// it is a few patterns and not the scanner that `push` uses. No pattern may take more than linear time.
import { shorten } from "../text/words.js";

const MASK = "[masked]";

const TOKENS = [
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[^]*?(-----END [A-Z ]{0,50}-----|$)/,
  /\b(gh[pousr]_|github_pat_|glpat-|npm_|hf_|sbp_|sb_secret_|dop_v1_|shpat_|whsec_|pypi-AgE)[\w-]{16,}/,
  /\b(sk|rk)[-_](?=[\w-]{0,200}[A-Z\d])[\w-]{20,}/,
  /\b(AKIA|ASIA)[A-Z\d]{16}\b/,
  /\b(AIza|ya29\.|xox[abeprs]-|xapp-)[\w-]{10,}/,
  /\bSG\.[\w-]{16,64}\.[\w-]{16,}/,
  /\beyJ[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]*/,
].map((pattern) => new RegExp(pattern, "g"));

const SECRET_NAME = String.raw`(?:pass(?:word|wd|phrase)|_pass|_pwd|secret|token|credentials?|(?:api|access|private|secret|signing|encryption)[_-]?key|_key)`;
const QUOTED = String.raw`"[^"\n]{1,2000}"|'[^'\n]{1,2000}'`;

/** The first group of each stays, and what follows it is the secret. */
const VALUES = [
  new RegExp(String.raw`(${SECRET_NAME}=)(?![=$])(?:${QUOTED}|[^\s"'&;]+)`, "gi"),
  // After a colon or a space, a plain word is more likely prose than a password.
  new RegExp(
    String.raw`(${SECRET_NAME}["']? {0,3}[:=] {0,3})(?:${QUOTED}|(?=[a-z]{0,200}[\d_+/@!#-])[^\s"',;]{6,})`,
    "gi",
  ),
  new RegExp(String.raw`(--(?:password|token|secret|api-key) )(?![-$])(?:${QUOTED}|\S+)`, "gi"),
  /(\bBearer |\bAuthorization: (?:Basic|token) )(?=[a-z]{0,200}[^a-z\s])[\w.~+/=-]{8,}/gi,
  /(:\/\/[^\s:/@]{0,200}:)[^\s@/]{1,500}(?=@)/g,
];

function mask(text: string): string {
  const withoutTokens = TOKENS.reduce((rest, pattern) => rest.replace(pattern, MASK), text);
  return VALUES.reduce((rest, pattern) => rest.replace(pattern, `$1${MASK}`), withoutTokens);
}

/** Masks the text, and then cuts it to this many bytes. */
export function maskAndCut(text: string, bytes: number): string {
  // The margin keeps a secret at the cut whole, so that it is still recognised.
  const masked = mask(text.slice(0, bytes * 2 + 10_000));
  const { read } = new TextEncoder().encodeInto(masked, new Uint8Array(bytes - 3));
  return read === masked.length ? masked : shorten(masked, read);
}
