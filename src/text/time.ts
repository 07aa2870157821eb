const SECONDS: [RegExp, number][] = [
  [/^(s|secs?|seconds?)$/, 1],
  [/^(m|mins?|minutes?)$/, 60],
  [/^(h|hrs?|hours?)$/, 3600],
  [/^(d|days?)$/, 86_400],
  [/^(w|weeks?)$/, 7 * 86_400],
  [/^(mo|months?)$/, 30 * 86_400],
  [/^(y|years?)$/, 365 * 86_400],
];

/** Reads `30d`, `10 minutes` or `2.weeks` as milliseconds. */
export function parseAge(text: string): number | undefined {
  const match = /^(\d+(?:\.\d+)?|an?(?=[ .]))[ .]*([a-z]+)$/.exec(text.trim().toLowerCase());
  const unit = match && SECONDS.find(([name]) => name.test(match[2]!));
  return unit ? (match[1]!.startsWith("a") ? 1 : Number(match[1])) * unit[1] * 1000 : undefined;
}

function parseDate(text: string): number | undefined {
  const match =
    /^(\d{4})-(\d\d)-(\d\d)(?:[ t](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|utc|[+-]\d\d:?\d\d)?)?$/.exec(text);
  if (!match) return undefined;
  const [, year, month, day, clock = "00:00", zone = ""] = match;
  if (new Date(Date.UTC(Number(year), Number(month) - 1, Number(day))).getUTCDate() !== Number(day))
    return undefined;
  const time = Date.parse(`${year}-${month}-${day}T${clock}${zone.replace(/z|utc/, "Z")}`);
  return Number.isNaN(time) ? undefined : time;
}

/**
 * Reads `10 minutes ago`, `yesterday`, `14:30` or an ISO date, local unless it names a zone.
 * Git's own parser is not used because it takes any text, a mistyped id included, for "now".
 */
export function parseTime(typed: string, now: number): number | undefined {
  const text = typed.trim().toLowerCase();
  if (text === "now") return now;
  if (text === "yesterday") return now - 86_400_000;
  const age = /[ .]ago$/.test(text) ? parseAge(text.slice(0, -4)) : undefined;
  if (age !== undefined) return now - age;
  const clock = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/.exec(text);
  if (!clock) return parseDate(text);
  const today = new Date(now).setHours(Number(clock[1]), Number(clock[2]), Number(clock[3] ?? 59), 0);
  return today > now + 60_000 ? today - 86_400_000 : today;
}

export function describeAge(time: string | number, now: number = Date.now()): string {
  const seconds = Math.max(0, (now - new Date(time).getTime()) / 1000);
  const units = [
    ["year", 31_536_000],
    ["month", 2_592_000],
    ["day", 86_400],
    ["hour", 3600],
    ["minute", 60],
  ] as const;
  const unit = units.find(([, length]) => seconds >= length);
  if (!unit) return "just now";
  const amount = Math.floor(seconds / unit[1]);
  return `${amount} ${unit[0]}${amount === 1 ? "" : "s"} ago`;
}

/** `2026-06-22 14:30`, in local time. */
export function localMinute(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000)
    .toISOString()
    .slice(0, 16)
    .replace("T", " ");
}

export const localDay = (time: number): string => localMinute(time).slice(0, 10);

const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];

/** Reads `today`, `monday`, `last friday` or `last week`. A day stands for its start, or with `isEnd` for its end. */
export function parseDay(typed: string, now: number, isEnd = false): number | undefined {
  const [, last, word = ""] = /^(last[ .]+)?([a-z]+)$/.exec(typed.trim().toLowerCase()) ?? [];
  const weekday = WEEKDAYS.findIndex((name) => word.length > 2 && name.startsWith(word));
  const date = new Date(now);
  const back =
    word === "today" ? 0 : weekday === -1 ? undefined : (date.getDay() - weekday + 7) % 7 || (last ? 7 : 0);
  if (back !== undefined)
    return (
      new Date(date.getFullYear(), date.getMonth(), date.getDate() - back + Number(isEnd)).getTime() -
      Number(isEnd)
    );
  const age = last && parseAge(`1 ${word}`);
  return age ? now - age : undefined;
}
