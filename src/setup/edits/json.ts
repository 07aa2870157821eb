// Edits JSON with comments by position. A new entry goes first in its list, where no other line has to change.
// The package's default build loads its parts in a way that a bundler cannot follow.
import {
  findNodeAtLocation,
  getNodeValue,
  parseTree,
  visit,
  type JSONPath,
  type Node,
  type ParseError,
} from "jsonc-parser";
import { LeftAlone, lineEnding } from "../desired.js";

export type { JSONPath };

function parse(text: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text.replace(/^\xef\xbb\xbf/, "   "), errors, { allowTrailingComma: true });
  if (/^(\xff\xfe|\xfe\xff)/.test(text)) throw new LeftAlone("it is UTF-16; save it as UTF-8");
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split("\n").length;
    throw new LeftAlone(`it is not valid JSON at line ${line}; mend that`);
  }
  if (root?.type !== "object") throw new LeftAlone("it does not hold a JSON object; mend that");
  refuseRepeatedKeys(root, 2);
  return root;
}

/** A host would read the last of two equal keys, and we would edit the first. */
function refuseRepeatedKeys(node: Node, depth: number): void {
  const seen = new Set<unknown>();
  for (const { children: [key, value] = [] } of node.type === "object" ? node.children! : []) {
    if (seen.has(key!.value)) throw new LeftAlone(`it has the key "${key!.value}" twice; keep one`);
    seen.add(key!.value);
    if (depth > 1) refuseRepeatedKeys(value!, depth - 1);
  }
}

export function valueAt(text: string, path: JSONPath): unknown {
  const node = findNodeAtLocation(parse(text), path);
  return node && getNodeValue(node);
}

function prepend(text: string, container: Node, depth: number, value: unknown, key?: string): string {
  const eol = lineEnding(text);
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const open = container.offset + 1;
  const inside = text.slice(open, container.offset + container.length - 1);
  const isEmpty = container.children!.length === 0;
  const label = key === undefined ? "" : `${JSON.stringify(key)}: `;
  const restOfLine = /^[ \t]*(\/\/.*)?(?=\r?\n)/.exec(inside)?.[0];
  if (!isEmpty && restOfLine === undefined)
    return `${text.slice(0, open)}${label}${JSON.stringify(value)},${text.slice(open)}`;
  const entry = `\n${label}${JSON.stringify(value, null, unit)}`.replaceAll(
    "\n",
    eol + unit.repeat(depth + 1),
  );
  const tail = !isEmpty ? "," : restOfLine === undefined ? eol + unit.repeat(depth) : "";
  const at = open + (restOfLine?.length ?? 0);
  return text.slice(0, at) + entry + tail + text.slice(at);
}

/** Sets a key that is missing, making the objects that lead to it. */
export function withKey(text: string, path: JSONPath, value: unknown): string {
  const [above, key] = [path.slice(0, -1), String(path.at(-1))];
  const parent = findNodeAtLocation(parse(text), above);
  if (!parent) return withKey(text, above, { [key]: value });
  if (parent.type !== "object") throw new LeftAlone(`its "${above.join(".")}" is not an object; mend that`);
  return prepend(text, parent, above.length, value, key);
}

/** Sets a key, replacing any value where it stands. */
export function withValue(text: string, path: JSONPath, value: string): string {
  const node = findNodeAtLocation(parse(text), path);
  if (!node) return withKey(text, path, value);
  return text.slice(0, node.offset) + JSON.stringify(value) + text.slice(node.offset + node.length);
}

export function withItem(text: string, path: JSONPath, item: unknown): string {
  const list = findNodeAtLocation(parse(text), path);
  if (!list) return withKey(text, path, [item]);
  if (list.type !== "array") throw new LeftAlone(`its "${path.join(".")}" is not a list; mend that`);
  return prepend(text, list, path.length, item);
}

/** Keeps every position. */
function blankComments(text: string): string {
  let bare = text;
  visit(text, {
    onComment: (at, length) => void (bare = bare.slice(0, at) + " ".repeat(length) + bare.slice(at + length)),
  });
  return bare;
}

/** Removes a key or an item with its comma. Comments around it stay. */
export function without(text: string, path: JSONPath): string {
  const value = findNodeAtLocation(parse(text), path)!;
  const node = value.parent!.type === "property" ? value.parent! : value;
  const bare = blankComments(text);
  const cut = (from: string, start: number, end: number): string => from.slice(0, start) + from.slice(end);
  const end = node.offset + node.length;
  const space = /[ \t]*$/.exec(text.slice(0, node.offset))![0];
  const ownsLine = /^,?[ \t]*\r?\n/.test(text.slice(end));
  const lineBreak = ownsLine ? (/\r?\n$/.exec(text.slice(0, node.offset - space.length))?.[0] ?? "") : "";
  const start = node.offset - space.length - lineBreak.length;
  const following = /^\s*,/.exec(bare.slice(end));
  if (following) return cut(cut(text, end + following[0].length - 1, end + following[0].length), start, end);
  const before = bare.slice(0, node.offset).trimEnd();
  const removed = cut(text, start, end);
  return before.endsWith(",") ? cut(removed, before.length - 1, before.length) : removed;
}
