// On a terminal, a Chinese character or an emoji takes two columns.
import stringWidth from "fast-string-width";

// Its patterns for emoji take milliseconds to compile.
const widthOf = (cell: string): number => (/^[ -~]*$/.test(cell) ? cell.length : stringWidth(cell));

export const widest = (cells: readonly string[]): number =>
  cells.reduce((width, cell) => Math.max(width, widthOf(cell)), 0);

export const padded = (cell: string, width: number): string =>
  cell + " ".repeat(Math.max(0, width - widthOf(cell)));
