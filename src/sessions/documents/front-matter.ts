// Reads and sets single keys of a front matter, valid YAML or not, and leaves every other byte as it is.
import matter from "gray-matter";
import { isMap, isScalar, parseDocument } from "yaml";
import { CheckpointError } from "../../errors.js";
import { isBlank, type Lines } from "../../text/lines.js";
import { isObject, isText } from "../../text/schemas.js";
import { parseYaml, type ParsedYaml } from "../../text/yaml.js";
import { CLOSERS, closingColumn, isComment, keyBlocks, type KeyBlock } from "./key-blocks.js";
import {
  flowItems,
  formatText,
  parseValue,
  quoteOf,
  readText,
  salvageText,
  type Quote,
} from "./yaml-values.js";

// gray-matter only finds the block. Its own engines stay off, because one of them is `eval`.
const inert = (): object => ({});
const NO_ENGINES = { engines: { yaml: inert, json: inert, js: inert, javascript: inert } };

interface Extent {
  /** The lines between the two delimiters. */
  start: number;
  end: number;
  isYaml: boolean;
}

export function frontMatterExtent({ all }: Lines): Extent | undefined {
  const opening = all.findIndex((line) => !isBlank(line));
  const language = /^---\s*(yaml|json|js|javascript)?\s*$/.exec(all[opening] ?? "");
  if (!language) return undefined;
  const block = matter([all[opening]!.trim(), ...all.slice(opening + 1)].join("\n"), NO_ENGINES).matter;
  const end = opening + block.split("\n").length;
  return all[end]?.startsWith("---")
    ? { start: opening + 1, end, isYaml: (language[1] ?? "yaml") === "yaml" }
    : undefined;
}

/** A key's value, split from what stands before and after it. */
interface Value {
  before: string;
  source: string;
  after: string;
}

interface DashItem {
  start: number;
  end: number;
  prefix: string;
  source: string;
}

export class FrontMatter {
  private parsed: { revision: number; extent: Extent | undefined; yaml?: ParsedYaml } | undefined;

  constructor(private readonly lines: Lines) {}

  private get state(): NonNullable<FrontMatter["parsed"]> {
    const { revision } = this.lines;
    return this.parsed?.revision === revision
      ? this.parsed
      : (this.parsed = { revision, extent: frontMatterExtent(this.lines) });
  }

  private get whole(): ParsedYaml | undefined {
    const { state } = this;
    const { extent } = state;
    if (extent?.isYaml)
      state.yaml ??= parseYaml(this.lines.name, this.lines.all.slice(extent.start, extent.end).join("\n"));
    return state.yaml;
  }

  /** The first line after the front matter. */
  get bodyStart(): number {
    return (this.state.extent?.end ?? -1) + 1;
  }

  /** Says where it is not valid YAML, if it is not. */
  problem(): string | undefined {
    const problem = this.whole?.problem;
    return (
      problem &&
      `${this.lines.name}, line ${this.state.extent!.start + problem.line}: not valid YAML (${problem.message}); it is read line by line`
    );
  }

  blocks(parent?: KeyBlock): KeyBlock[] {
    const { extent } = this.state;
    if (!extent?.isYaml) return [];
    return parent
      ? keyBlocks(this.lines.all, parent.start + 1, parent.end)
      : keyBlocks(this.lines.all, extent.start, extent.end);
  }

  private find(key: string, parent?: KeyBlock): KeyBlock[] {
    return this.blocks(parent).filter((block) => block.key.toLowerCase() === key);
  }

  private valueOf({ start, end, valueColumn }: KeyBlock): Value {
    const [first = "", ...rest] = this.lines.all.slice(start, end);
    const opening = valueColumn + /^\s*/.exec(first.slice(valueColumn))![0].length;
    const closer = CLOSERS[first[opening] ?? ""];
    const last = rest.at(-1) ?? first;
    const closing = closer ? closingColumn(last, closer, rest.length > 0 ? 0 : opening + 1) : -1;
    if (closing !== -1) {
      const text = [first, ...rest].join("\n");
      return {
        before: first.slice(0, opening),
        source: text.slice(opening, text.length - last.length + closing),
        after: last.slice(closing),
      };
    }
    const comment = valueColumn + first.slice(valueColumn).search(/(?<!\s)(\s+#.*|\s*)$/s);
    const before =
      comment < opening
        ? `${first.slice(0, valueColumn)} `
        : comment === valueColumn
          ? `${first} `
          : first.slice(0, opening);
    return {
      before,
      source: [first.slice(opening, Math.max(opening, comment)), ...rest].join("\n"),
      after: first.slice(comment).trimEnd(),
    };
  }

  /** `child` names a key inside of `key`. */
  get(key: string, child?: string): string | undefined {
    const [block] = this.find(key);
    const data = this.whole?.value;
    const outer = block && (isObject(data) ? data[block.key] : parseValue(this.valueOf(block).source));
    const valid = child === undefined ? outer : isObject(outer) ? outer[child] : undefined;
    if (typeof valid === "string" || valid === null) return valid ?? "";
    const [own] = block && child !== undefined ? this.find(child, block) : [block];
    return own && (child === undefined ? salvageText : readText)(this.valueOf(own).source.trim());
  }

  /** Each key inside of `key`, with its text or its list of texts. Of a damaged list, what is quoted counts. */
  children(key: string): [child: string, value: string | string[]][] {
    const [parent] = this.find(key);
    if (!parent) return [];
    const read = (block: KeyBlock): unknown => {
      const { source } = this.valueOf(block);
      const value = parseValue(source);
      return value === undefined ? [...source.matchAll(/"([^"\n]+)"/g)].map((match) => match[1]) : value;
    };
    const whole = read(parent);
    const entries = isObject(whole)
      ? Object.entries(whole)
      : this.blocks(parent).map((block) => [block.key, read(block)] as const);

    return entries.map(([child, value]) => [
      child,
      isText(value) ? value : Array.isArray(value) ? [...new Set(value.filter(isText))] : [],
    ]);
  }

  /** The quoting that most values have. */
  private usualQuote(blocks: readonly KeyBlock[] = this.blocks()): Quote {
    const sources = blocks
      .map((block) => this.valueOf(block).source)
      .filter((source) => /^[^\s[{\d]/.test(source) && !/^(true|false|null)$/.test(source));
    const uses = (quote: Quote): number => sources.filter((source) => quoteOf(source) === quote).length;
    return (['"', "'", ""] as const).reduce((best, quote) => (uses(quote) > uses(best) ? quote : best));
  }

  private write(block: KeyBlock, source: string): void {
    const { before, after } = this.valueOf(block);
    this.lines.replace(block.start, block.end, `${before}${source}${after}`.split("\n"));
  }

  private append(lines: string[]): void {
    const { extent } = this.state;
    if (extent?.isYaml) return this.lines.insert(extent.end, lines);
    if (extent || /^---\s*\w*\s*\n(#.*\n|\s*\n)*\w+:/.test(this.lines.all.slice(0, 50).join("\n"))) {
      const problem = extent ? "is not YAML, and is never run" : "is never closed";
      throw new CheckpointError(
        "bad-front-matter",
        `${this.lines.name}, line 1: the front matter ${problem}`,
        "put its keys between two lines of ---",
      );
    }
    this.lines.insert(0, ["---", ...lines, "---", ""]);
  }

  private setBlocks(blocks: KeyBlock[], value: string): void {
    for (const block of blocks.reverse()) {
      const { source } = this.valueOf(block);
      if (source === "" || parseValue(source) !== value)
        this.write(block, formatText(value, source.trim() ? quoteOf(source.trim()) : this.usualQuote()));
    }
  }

  set(key: string, value: string): void {
    const blocks = this.find(key);
    if (blocks.length > 0) this.setBlocks(blocks, value);
    else this.append([`${key}: ${formatText(value, this.usualQuote())}`]);
  }

  setChild(key: string, child: string, value: string): void {
    const [parent] = this.find(key);
    const line = `${child}: ${formatText(value, this.usualQuote(), true)}`;
    if (!parent) return this.append([`${key}:`, `  ${line}`]);
    const { source, after } = this.valueOf(parent);
    if (source.startsWith("{")) return this.write(parent, withFlowEntry(source, child, value, line));
    const [siblings, own] = [this.blocks(parent), this.find(child, parent)];
    if (own.length > 0) return this.setBlocks(own, value);
    if (siblings.length > 0)
      return this.lines.insert(siblings[0]!.start, [" ".repeat(siblings[0]!.indent) + line]);
    this.lines.replace(parent.start, parent.start + 1, [
      this.lines.all[parent.start]!.slice(0, parent.valueColumn) + after,
      `  ${line}`,
    ]);
  }

  remove(key: string): void {
    for (const { start, end } of this.find(key).reverse()) this.lines.replace(start, end, []);
  }

  private listOf(block: KeyBlock | undefined): { dashes: DashItem[]; source: string; items: string[] } {
    const dashes = block ? this.dashItems(block) : [];
    const source = block
      ? this.valueOf(block)
          .source.trim()
          .replace(/^(null|~|""|'')$/, "")
      : "";
    const items =
      dashes.length > 0
        ? dashes.map((item) => item.source)
        : source.startsWith("[")
          ? flowItems(source)
          : source
            ? [source]
            : [];
    return { dashes, source, items };
  }

  list(key: string): string[] {
    return this.listOf(this.find(key)[0]).items.map(readText);
  }

  /** Adds items to the end of a list that keeps its last `limit`, and returns those that fall off. */
  push(key: string, values: readonly string[], limit: number): string[] {
    const [block] = this.find(key);
    const { dashes, source, items } = this.listOf(block);
    const quote = items.length > 0 ? quoteOf(items.at(-1)!) : this.usualQuote();
    const all = [...items, ...values.map((value) => formatText(value, quote, true))];
    const dropped = all.splice(0, Math.max(0, all.length - limit));
    if (!block) this.append([`${key}: [${all.join(", ")}]`]);
    else if (dashes.length === 0) this.write(block, `[${all.join(/["'],["']/.test(source) ? "," : ", ")}]`);
    else {
      this.lines.insert(
        block.end,
        all.slice(-values.length).map((item) => dashes[0]!.prefix + item),
      );
      for (const { start, end } of dashes.slice(0, dropped.length).reverse())
        this.lines.replace(start, end, []);
    }
    return dropped.map(readText);
  }

  private dashItems({ start, end }: KeyBlock): DashItem[] {
    const items: DashItem[] = [];
    for (let at = start + 1; at < end; at++) {
      const line = this.lines.all[at]!;
      const prefix = /^\s*- +/.exec(line)?.[0];
      const last = items.at(-1);
      if (prefix && prefix.indexOf("-") === (items[0]?.prefix ?? prefix).indexOf("-"))
        items.push({ start: at, end: at + 1, prefix, source: line.slice(prefix.length) });
      else if (last && !isComment(line) && !isBlank(line))
        Object.assign(last, { end: at + 1, source: `${last.source}\n${line}` });
    }
    return items;
  }
}

/** Sets one entry of `{a: b}`. */
function withFlowEntry(source: string, child: string, value: string, entry: string): string {
  const map = parseDocument(source).contents;
  const node: unknown = isMap(map) ? map.get(child, true) : undefined;
  if (isScalar(node) && node.range && node.range[1] > node.range[0]) {
    const [start, end] = node.range;
    return source.slice(0, start) + formatText(value, quoteOf(source.slice(start)), true) + source.slice(end);
  }
  return source.replace(/^\{\s*/, (open) => `${open}${entry}${/^\{\s*\}$/.test(source) ? "" : ", "}`);
}
