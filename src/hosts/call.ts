// Turns a tool's name and input into a call. The agents spell the same few inputs in different ways.
import { newHash } from "../git/objects.js";
import { HAS_POSIX_SHELL } from "../os/platform.js";
import type { Payload, ToolCall } from "./host.js";
import { fieldsOf, textOf, textsOf } from "./payload.js";
import { folderOf } from "./proposal.js";
import { effectOf, type Tools } from "./tools.js";

/** The parts of a payload that describe a call, unchecked. */
export interface ReportedCall {
  id?: unknown;
  tool: unknown;
  input: unknown;
  failed: boolean;
  output?: unknown;
  ranMs?: unknown;
}

const PATH_KEYS = ["file_path", "filePath", "notebook_path", "path", "target_file", "target_notebook"];
const PATCH_HEADER = /^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

function pathsInPatch(patch: string): string[] {
  return [...patch.matchAll(PATCH_HEADER)].map(([, path]) => path!.trim());
}

function editedPaths(input: unknown): string[] {
  const fields = fieldsOf(input);
  const named = textsOf(PATH_KEYS.map((key) => fields[key]));
  const patches = textsOf([input, fields.command, fields.input, fields.patch, fields.patchText]);
  return [...new Set(named.length > 0 ? named : patches.flatMap(pathsInPatch))];
}

function todoLine(item: Payload): string[] {
  const id = textOf(item.taskId);
  const text = textsOf([item.content, item.step, item.subject, item.description, id && `#${id}`])[0];
  if (text === undefined || item.status === "cancelled" || item.status === "deleted") return [];
  return [`[${item.status === "completed" ? "x" : " "}] ${text.replace(/\s+/g, " ")}`];
}

/** A tool that adds or changes one item gives just that item. */
function todoList(input: Payload): string | undefined {
  const list = input.todos ?? input.plan ?? [input];
  if (Array.isArray(list)) return list.map(fieldsOf).flatMap(todoLine).join("\n");
  return textOf(list)?.replace(/^[ \t]*[-*] (?=\[)/gm, "");
}

/** A digest, because the input can be a whole file, or hold a secret. */
function keyOf(tool: string, input: unknown): string {
  const text = typeof input === "string" ? input : JSON.stringify(input ?? null);
  return `${tool}:${newHash("sha256").update(text).digest("hex").slice(0, 16)}`;
}

function shellFacts(tool: string, input: Payload): Partial<ToolCall> {
  const flags = [
    input.run_in_background,
    input.is_background,
    input.isBackground,
    input.detach,
    input.fireAndForget,
    input.mode === "async",
  ];
  return {
    command: textOf(input.command),
    folder: folderOf(input),
    isOtherShell: !HAS_POSIX_SHELL || /powershell/i.test(tool) || undefined,
    isBackground: flags.includes(true) || /^monitor$/i.test(tool) || undefined,
  };
}

export function readCall(
  tools: Tools,
  { id, tool: name, input, failed, output, ranMs }: ReportedCall,
): ToolCall | undefined {
  const tool = textOf(name);
  if (tool === undefined) return undefined;
  const effect = effectOf(tools, tool);
  const call: ToolCall = { key: textOf(id) ?? keyOf(tool, input), tool, effect, paths: [], failed };
  if (typeof ranMs === "number" && ranMs >= 0) call.ranMs = ranMs;
  if (failed && effect === "shell") call.output = textOf(output);
  if (effect === "shell") return { ...call, ...shellFacts(tool, fieldsOf(input)) };
  if (effect === "todo") return { ...call, command: todoList(fieldsOf(input)) };
  if (effect !== "edit") return call;
  const paths = editedPaths(input);
  return paths.length > 0 ? { ...call, paths } : { ...call, effect: "other" };
}
