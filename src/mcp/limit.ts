// Keeps a tool's whole result within what a host will give the model.
import { isObject } from "../text/schemas.js";

/** Hosts cut off or refuse a result of much more than 25,000 tokens. Bytes follow tokens in any script. */
const MAX_RESULT_BYTES = 40_000;

const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value) ?? "");

const largestKey = (value: object): string | undefined =>
  Object.entries(value)
    .map(([key, inner]) => ({ key, size: sizeOf(inner) }))
    .sort((a, b) => b.size - a.size)[0]?.key;

/** Keeps about that share of the largest text or list in a value. */
function shortened(value: unknown, share: number): unknown {
  if (typeof value === "string") return value.slice(0, value.length * share).replace(/[\ud800-\udbff]$/, "");
  if (Array.isArray(value))
    return value.length > 1
      ? value.slice(0, Math.max(1, value.length * share))
      : value.map((item) => shortened(item, share));
  const key = isObject(value) ? largestKey(value) : undefined;
  return isObject(value) && key !== undefined ? { ...value, [key]: shortened(value[key], share) } : value;
}

/** Shortens the largest fields until what `replyOf` makes of them fits. That is told which fields were cut. */
export function withinLimit<Reply extends { content: { text: string }[] }>(
  whole: Record<string, unknown>,
  replyOf: (fields: Record<string, unknown>, cut: string[]) => Reply,
): Reply {
  const [fields, cut] = [{ ...whole }, new Set<string>()];
  for (;;) {
    const reply = replyOf(fields, [...cut]);
    const size = Buffer.byteLength(reply.content.map(({ text }) => text).join(""));
    const key = largestKey(fields);
    if (size <= MAX_RESULT_BYTES || key === undefined) return reply;
    const before = sizeOf(fields[key]);
    fields[key] = shortened(fields[key], Math.max(0.5, Math.min(0.95, MAX_RESULT_BYTES / size)));
    if (sizeOf(fields[key]) === before) delete fields[key];
    cut.add(key);
  }
}
