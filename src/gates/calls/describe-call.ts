// Words a held call twice: whole for the approver on this machine, and without any of its text for the gate.
import { isUtf8 } from "node:buffer";
import { relative, resolve } from "node:path";
import { userIdentity } from "../../git/identity.js";
import { blobId, Mode } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import type { Payload, ToolCall } from "../../hosts/host.js";
import { editedText, patchOf } from "../../hosts/proposal.js";
import { relativePath } from "../../os/platform.js";
import { findProgram } from "../../os/programs.js";
import { renderPatch, type ShownEntry } from "../../snapshots/files/render.js";
import { programOf, simpleCommands, type SimpleCommand } from "../../text/shell.js";
import { some } from "../../text/words.js";
import { contentNow, digestOf } from "../content/pins.js";
import { toYaml } from "../storage/objects.js";
import { hashOfFile, type HeldCall } from "./held-calls.js";

export interface DescribedCall {
  call: HeldCall;
  label: "command" | "edit";
  /** The programs or the paths. Anyone who can read the remote may see this. */
  outline: string;
}

/** One person's approval is not for a teammate's agent, nor for another worktree. */
const keyOf = (repo: Repo, what: unknown[]): string =>
  digestOf([userIdentity(repo), relative(repo.commonDir, repo.gitDir), what]);

/** `folder` is where it would run. `patterns` are those of the rules that hold it. */
export function describeCommand(
  repo: Repo,
  command: string,
  folder: string,
  patterns: readonly string[],
): DescribedCall {
  const place = relativePath(repo.root, folder);
  const ruled = new Set(patterns.map((pattern) => programOf(pattern.split(/[ *]/)[0])));
  // After a slip in the quoting, a piece of a password stands where a program would. So each has to be a real one.
  const isProgram = ({ words: [word = ""], isGuess }: SimpleCommand): boolean =>
    word !== "" &&
    (ruled.has(programOf(word)) || (!isGuess && findProgram(programOf(word), repo.env) !== undefined));
  const programs = simpleCommands(command)
    .filter(isProgram)
    .map(({ words }) => programOf(words[0]));
  const text = `${place ? `# in ${place}\n` : ""}${command}\n`;
  return {
    call: { key: keyOf(repo, [command, place]), text, files: [], hashes: [] },
    label: "command",
    outline: `A command that runs ${some([...new Set(programs)], 10) || "a program"}`,
  };
}

/** The edit as a diff, if its result can be worked out and is text. */
async function diffOf(repo: Repo, path: string, input: Payload): Promise<string | undefined> {
  const before = contentNow(repo, path);
  if (before === "too-large" || (before && !isUtf8(before))) return undefined;
  const after = editedText(input, before?.toString() ?? "");
  if (after === undefined) return undefined;
  const entry = (bytes: Buffer): ShownEntry => ({
    mode: Mode.file,
    oid: blobId(repo.hash, bytes),
    read: () => Promise.resolve(bytes),
  });
  const change = { path, before: before && entry(before), after: entry(Buffer.from(after)) };
  const diff = (await renderPatch(repo, [change])).toString();
  return diff.includes("\n@@ ") ? diff : undefined;
}

export async function describeEdit(
  repo: Repo,
  proposed: { call: ToolCall; paths: string[]; isContained: boolean; cwd: string },
  input: Payload,
): Promise<DescribedCall> {
  const { call, paths, isContained, cwd } = proposed;
  const files = call.paths.map((path) => resolve(cwd, path));
  const hashes = files.map(hashOfFile);
  const isPlain = isContained && paths.length === 1 && patchOf(input) === undefined;
  return {
    call: {
      key: keyOf(repo, [call.tool, paths, input]),
      text: toYaml({ [call.tool]: input }),
      diff: isPlain ? await diffOf(repo, paths[0]!, input) : undefined,
      files,
      hashes,
    },
    label: "edit",
    outline: `An edit of ${some([...paths, ...(isContained ? [] : ["a file outside this worktree"])], 10)}`,
  };
}
