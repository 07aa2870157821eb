// Puts anybody's text into Markdown that is meant to be pasted, so that it stays text there.

/** Outside code spans, `<` could start HTML, `![` would load an image, and `@` would notify someone. */
export const asMarkdownText = (text: string): string =>
  text.replace(/(`+)[^`\n]+\1(?!`)|(<|!(?=\[))|(?<!\w)@[\w/-]+/g, (match, code?: string, sign?: string) =>
    code ? match : sign ? `\\${sign}` : `\`${match}\``,
  );

/** A quote ends with its last line, even if it leaves a fence open. */
export function blockQuote(text: string): string {
  let isCode = false;
  return text
    .trim()
    .split(/\r?\n/)
    .map((line) => {
      const isFence = /^ {0,3}(```|~~~)/.test(line);
      if (isFence) isCode = !isCode;
      return `> ${isCode || isFence ? line : asMarkdownText(line)}`.trimEnd();
    })
    .join("\n");
}

export function fenced(text: string, language = ""): string {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}
