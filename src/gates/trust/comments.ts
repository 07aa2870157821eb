// Keeps the comments of untrusted deciders from agents. Anyone who can push can decide a gate, and so could
// otherwise put instructions in front of an agent.
import { userIdentity } from "../../git/identity.js";
import type { Repo } from "../../git/repo.js";
import { rulesAt } from "../rules/committed-rules.js";

const WITHHELD = "[by someone whom trust.authors does not list; a person reads it with `gate show`]";

type Test = (identity: string) => boolean;

const tests = new WeakMap<Repo, Promise<Test>>();

async function trustTest(repo: Repo): Promise<Test> {
  // As with notes, broken rules do not keep people from reading.
  const authors = (await rulesAt(repo).catch(() => undefined))?.trust?.authors;
  if (!authors) return () => true;
  const { emailOf, isTrusted } = await import("../rules/rules.js");
  return (identity) => isTrusted(authors, identity) || emailOf(identity) === emailOf(userIdentity(repo));
}

/** A decision's comment, or a placeholder if `trust.authors` does not list its author. */
export async function screened(
  repo: Repo,
  { by, comment }: { by: string; comment: string },
): Promise<string> {
  if (!comment || by === userIdentity(repo)) return comment;
  if (!tests.has(repo)) tests.set(repo, trustTest(repo));
  return (await tests.get(repo)!)(by) ? comment : WITHHELD;
}
