/** The paths that a text cites: in backticks, as a link's target, or bare with a folder or a line number. */
export function citedPaths(text: string): string[] {
  const spans = [...text.matchAll(/`([^`\n]+)`|\]\(<?([^)>\n]+)>?\)/g)].map((match) => match[1] ?? match[2]!);
  const bare =
    text
      .replace(/`[^`\n]+`|\]\([^)\n]+\)|\b\w{1,20}:\/\/\S+/g, " ")
      .match(/(?<![\p{L}\p{N}_./-])[\p{L}\p{N}_./-]{1,250}\.[a-z]\w*/giu) ?? [];
  const paths = [...spans, ...bare].map((cited) =>
    cited
      .trim()
      .replace(/(:\d+([-:,]\d+)*|#.*)$/, "")
      .replace(/^\.\//, "")
      .replace(/\/$/, ""),
  );
  return [...new Set(paths)].filter((path) => path !== "" && !/^\w+:|^[/~]|[*<>|$]/.test(path));
}
