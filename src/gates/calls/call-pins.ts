// What a gate pins of a call that it holds. Gates get pushed, so no secret and no ignored content may be in it.
import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { Mode, type Entry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { withScratch } from "../../git/scratch.js";
import { secretsIn } from "../../secrets/scan.js";
import { ObjectWriter } from "../../git/writer.js";
import type { Payload } from "../../hosts/host.js";
import { editedText, patchOf } from "../../hosts/proposal.js";
import { renderPatch } from "../../snapshots/files/render.js";
import { maskAndCut } from "../../secrets/mask.js";
import { contentNow, MAX_ARTIFACT_BYTES, type Submission } from "../content/pins.js";

const masked = (text: string): string => maskAndCut(text, Buffer.byteLength(text) * 9 + 3);

async function hasSecret(names: readonly string[], text: string): Promise<boolean> {
  for (const name of names) if ((await secretsIn(name, Buffer.from(text), "")).length > 0) return true;
  return false;
}

function hashOnly(label: string, input: Payload, why: string): Submission {
  const hash = createHash("sha256").update(JSON.stringify(input)).digest("hex");
  return {
    label,
    type: "hash",
    content: Buffer.from(`${why}, so only a hash of the call is pinned.\nsha256:${hash}\n`),
  };
}

/** `folder` is where it would run, from the top of the worktree. */
export async function pinCommand(command: string, folder: string): Promise<Submission> {
  const text = `${folder ? `# in ${folder}\n` : ""}${masked(command)}\n`;
  return (await hasSecret(["command"], text))
    ? hashOnly("command", { command }, "The command may hold a secret")
    : { label: "command", type: "command", content: Buffer.from(text) };
}

/** Git gives no answer for a path in a submodule or behind a link, which then counts as ignored. */
async function isAnyIgnored(repo: Repo, paths: readonly string[]): Promise<boolean> {
  const { status } = await repo.git.run(["check-ignore --stdin -z"], {
    input: paths.map((path) => `./${path}\0`).join(""),
    env: { GIT_LITERAL_PATHSPECS: undefined },
    accept: [1, 128],
  });
  return status !== 1;
}

/** The edit as a diff, if its result can be worked out. */
async function diffOf(repo: Repo, path: string, input: Payload): Promise<string | undefined> {
  const before = contentNow(repo, path);
  if (before === "too-large" || (before && !isUtf8(before))) return undefined;
  const after = editedText(input, before?.toString() ?? "");
  if (after === undefined) return undefined;
  return withScratch(repo, async (view) => {
    const writer = new ObjectWriter(view);
    const entry = (bytes: Buffer): Entry => ({ mode: Mode.file, oid: writer.add("blob", bytes) });
    const change = { path, before: before && entry(before), after: entry(Buffer.from(after)) };
    await writer.flush();
    return (await renderPatch(view, [change])).toString() || undefined;
  });
}

/** `isContained` says that the edit writes to no file but these. */
export async function pinEdit(
  repo: Repo,
  paths: readonly string[],
  input: Payload,
  isContained: boolean,
): Promise<Submission> {
  const withheld = (why: string): Submission =>
    hashOnly("edit", input, `The edit${paths.length > 0 ? ` of ${paths.join(", ")}` : ""} ${why}`);
  if (!isContained) return withheld("writes outside this worktree");
  if (await isAnyIgnored(repo, paths)) return withheld("writes to an ignored file");
  const patch = patchOf(input);
  const diff = patch === undefined && paths.length === 1 ? await diffOf(repo, paths[0]!, input) : undefined;
  let text = diff ?? patch ?? `${JSON.stringify(input, null, 2)}\n`;
  // Masking also hides harmless code from the reviewer, so it is only done where the scan finds something.
  if (await hasSecret(paths, text)) {
    text = masked(text);
    if (await hasSecret(paths, text)) return withheld("may hold a secret");
  }
  if (Buffer.byteLength(text) > MAX_ARTIFACT_BYTES) return withheld("is too large");
  return { label: "edit", type: diff ? "diff" : "text", content: Buffer.from(text) };
}
