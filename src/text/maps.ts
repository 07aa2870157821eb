/** The value for a key, which is worked out the first time. */
export function remembered<Key, Value>(
  known: Pick<Map<Key, Value>, "has" | "get"> & { set(key: Key, value: Value): unknown },
  key: Key,
  work: () => Value,
): Value {
  if (!known.has(key)) known.set(key, work());
  return known.get(key)!;
}

export function groupBy<Key, Item>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) remembered(groups, keyOf(item), () => []).push(item);
  return groups;
}

/** For many keys that were cut from one text. V8 takes several times as long to look those up as their copies. */
export const asKeys = (texts: string[]): string[] => structuredClone(texts);
