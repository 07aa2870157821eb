import DOMPurify from "dompurify";
import MarkdownIt from "markdown-it";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { inert } from "../../text/words.js";

// Raw HTML stays text, and an image becomes a link, so that nothing is fetched. `[ADR-7]: Postgres` is text too.
const parser = new MarkdownIt({ html: false }).disable(["image", "reference"]);

// A link that a browser could not follow stays as it was written, and so does a backslash in a Windows path.
parser.validateLink = (url) => /^(https?:|mailto:)/i.test(url);
parser.inline.ruler.before("escape", "path", (state, silent) => {
  if (
    state.src[state.pos] !== "\\" ||
    !/[\w.:\\]/.test(state.src[state.pos - 1] ?? "") ||
    state.src[state.pos + 1] === "\n"
  )
    return false;
  if (!silent) state.pending += "\\";
  state.pos++;
  return true;
});

// Notes name files and formulas without backticks. So `*` and `_` mark emphasis only around whole words, and never
// in `__init__.py`, `2*n*m` or `src/**/*.ts`.
parser.inline.State = class extends parser.inline.State {
  override scanDelims(
    start: number,
    canSplitWord: boolean,
  ): { can_open: boolean; can_close: boolean; length: number } {
    const run = super.scanDelims(start, canSplitWord);
    const before = this.src[start - 1] ?? "";
    const from = this.src.slice(start, start + 80);
    const isName = /^(__\w+__|\*\.|\*+\/)/.test(from);
    return {
      length: run.length,
      can_open: run.can_open && !isName && !/[a-z\d/.)\]]/i.test(before),
      can_close: run.can_close && before !== "/" && !/^([a-z\d/(]|\.\w)/i.test(from.slice(run.length)),
    };
  }
};

export function Markdown({ text }: { text: string }): VNode {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const source = inert(text.replaceAll("\r\n", "\n"));
    const fragment = DOMPurify.sanitize(
      parser.render(source.replace(/^---\n(.*?)\n---\n/s, "```\n$1\n```\n")),
      {
        ALLOWED_ATTR: ["href", "start"],
        ALLOWED_URI_REGEXP: /^(https?:|mailto:|\d+$)/i,
        RETURN_DOM_FRAGMENT: true,
      },
    )!;
    // A table of contents would be a list of dead links here.
    for (const heading of fragment.querySelectorAll("h2:has(+ ul)")) {
      if (heading.textContent !== "Table of Contents") continue;
      heading.nextElementSibling!.remove();
      heading.remove();
    }
    for (const start of fragment.querySelectorAll("li, li > p:first-child")) {
      const [mark, tick] = /^\[([ x])\] /i.exec(start.firstChild?.nodeValue ?? "") ?? [];
      if (!mark) continue;
      (start.firstChild as Text).deleteData(0, mark.length - 1);
      const box = { type: "checkbox", checked: tick !== " ", disabled: true };
      start.prepend(Object.assign(document.createElement("input"), box));
    }
    for (const link of fragment.querySelectorAll("a"))
      Object.assign(link, { target: "_blank", rel: "noopener noreferrer", title: link.href });
    element.current!.replaceChildren(fragment);
  }, [text]);
  return <div class="prose" ref={element} />;
}
