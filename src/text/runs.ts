/** Gathers neighbours that have the same key. */
export function runsOf<Item>(
  items: readonly Item[],
  keyOf: (item: Item, index: number) => unknown,
): [Item, ...Item[]][] {
  const runs: [Item, ...Item[]][] = [];
  let lastKey: unknown;
  for (const [index, item] of items.entries()) {
    const key = keyOf(item, index);
    if (index > 0 && key === lastKey) runs.at(-1)!.push(item);
    else runs.push([item]);
    lastKey = key;
  }
  return runs;
}
