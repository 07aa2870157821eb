import DOMPurify from "dompurify";
import hljs from "highlight.js/lib/common";

export interface Token {
  text: string;
  style: string;
}

const MAX_HIGHLIGHTED = 50_000;

/** Splits each line into styled runs of plain text, by the language of the file's name. */
export function highlight(path: string, lines: readonly string[]): Token[][] {
  const language = path.split(/[./]/).at(-1)!;
  const code = lines.join("\n");
  if (code.length > MAX_HIGHLIGHTED || !hljs.getLanguage(language))
    return lines.map((text) => [{ text, style: "" }]);
  const tokens: Token[][] = [[]];
  const visit = (node: Node, style: string): void => {
    if (node instanceof Text) {
      for (const [at, text] of node.data.split("\n").entries()) {
        if (at > 0) tokens.push([]);
        tokens.at(-1)!.push({ text, style });
      }
    }
    for (const child of node.childNodes) visit(child, node instanceof Element ? node.className : style);
  };
  // The outer element keeps the parser from dropping leading blank space.
  const html = `<span>${hljs.highlight(code, { language, ignoreIllegals: true }).value}</span>`;
  visit(DOMPurify.sanitize(html, { ALLOWED_TAGS: ["span"], RETURN_DOM_FRAGMENT: true })!, "");
  return tokens;
}
