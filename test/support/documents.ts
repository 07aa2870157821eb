import { readFileSync } from "node:fs";
import { PROJECT } from "./sandbox.js";

export const readDocument = (path) => readFileSync(`${PROJECT}/${path}`, "utf8");

/** Each `sh` block of a Markdown file, without its indentation. */
export function shellBlocks(path) {
  const blocks = [...readDocument(path).matchAll(/^( *)```sh\n(.*?)^\1```/gms)];
  return blocks.map(([, indent, script]) => script.replace(new RegExp(`^${indent}`, "gm"), ""));
}
