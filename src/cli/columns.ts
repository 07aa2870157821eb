// On a terminal, a Chinese character or an emoji takes two columns.
import stringWidth from "fast-string-width";

export const widest = (cells: readonly string[]): number =>
  cells.reduce((width, cell) => Math.max(width, stringWidth(cell)), 0);

export const padded = (cell: string, width: number): string =>
  cell + " ".repeat(Math.max(0, width - stringWidth(cell)));
