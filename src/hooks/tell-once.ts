// Tells the person and the agent when work goes unsaved, once for each cause.
import { describePlace, HOW_TO_STOP } from "../backup/new-place.js";
import { attempt, type CheckpointError } from "../errors.js";
import { isRepository, kindOf } from "../git/places.js";
import type { Repo } from "../git/repo.js";
import type { Place } from "../git/side-file.js";
import type { HookAnswer, Host } from "../hosts/host.js";
import { toldFile } from "../setup/health/hook-state.js";
import { backupFile, whyNoBackup } from "../snapshots/ignored/backup-folder.js";
import { inertLine } from "../text/words.js";
import type { Notices } from "./record-event.js";

const MOST_REMEMBERED = 200;

export interface News {
  cause: string;
  text: string;
  /** It is not told again after a call to which it did not apply. */
  lasts?: boolean | undefined;
  /** Who is told. Default: both, in each conversation. */
  onlyTo?: keyof HookAnswer | undefined;
}

export const unsavedNews = (
  { message, hint }: Pick<CheckpointError, "message" | "hint">,
  cause: string,
  lasts = false,
): News => ({
  cause,
  lasts,
  text: `work is going ahead without a snapshot: ${message}; ${hint}`,
});

/**
 * What is left to say of `news`. `places` are where to remember that, the best first: a full disk may rule one out.
 * With `isAll`, a cause that is not among the news has ended.
 */
export function tellOnce(
  places: readonly Place[],
  news: readonly News[],
  {
    conversation = "",
    carries,
    isAll,
  }: { conversation: string | undefined; carries(part: keyof HookAnswer): boolean; isAll: boolean },
): Notices {
  const known = places.flatMap((place) => toldFile.read(place) ?? []);
  const told = known.filter(
    ({ cause, lasts }) => lasts || !isAll || news.some((item) => item.cause === cause),
  );
  const hasEnded = told.length < known.length;
  const notices: Notices = { context: [], message: [] };
  for (const { cause, text, lasts, onlyTo } of news)
    for (const part of onlyTo ? [onlyTo] : (["context", "message"] as const)) {
      const to = onlyTo ? "" : `${part} ${conversation}`;
      if (!carries(part) || told.some((entry) => entry.cause === cause && entry.to === to)) continue;
      told.push({ cause, to, lasts });
      notices[part].push(`git checkpoint: ${inertLine(text)}.`);
    }
  if (hasEnded || notices.context.length + notices.message.length > 0) {
    const kept = places.find((place) =>
      attempt(() => (toldFile.write(place, told.slice(-MOST_REMEMBERED)), true)),
    );
    for (const place of places) if (kept && place !== kept) attempt(() => toldFile.remove(place));
  }
  return notices;
}

/** What is so in this place, and has to be said once. */
export function newsOf(repo: Repo, host: Host): News[] {
  const failure = whyNoBackup(repo) ? undefined : backupFile.read(repo)?.failure;
  const reachesPerson = Object.keys(host.events).some(
    (event) => !/compact/i.test(event) && host.carries(event, "message"),
  );
  const news: (News | false | undefined)[] = [
    failure && {
      cause: "backup",
      text: `the backup has failed, so ignored files and .git are not protected: ${failure.message}; see \`git checkpoint doctor\``,
    },
    !isRepository(repo) && {
      cause: "place",
      lasts: true,
      onlyTo: reachesPerson ? "message" : "context",
      text: `${describePlace(repo)}. ${HOW_TO_STOP}`,
    },
    kindOf(repo) === "named" && {
      cause: "named",
      lasts: true,
      onlyTo: "context",
      text: `in ${repo.root}, only the files that a call names can be brought back`,
    },
  ];
  return news.flatMap((item) => item || []);
}
