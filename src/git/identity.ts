import type { Repo } from "./repo.js";

export const TOOL_IDENTITY = "git checkpoint <git-checkpoint@localhost>";

/** The user as git would name them, without insisting that they have an identity. */
export function userIdentity({ config, env }: Repo): string {
  const clean = (text: string | undefined): string => text?.replace(/[<>\p{Cc}]/gu, "").trim() ?? "";
  const name = clean(env.GIT_AUTHOR_NAME ?? config.get("user.name"));
  const email = clean(env.GIT_AUTHOR_EMAIL ?? config.get("user.email") ?? env.EMAIL);
  return name || email ? `${name || email} <${email}>` : TOOL_IDENTITY;
}
