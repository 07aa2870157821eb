// Our entries in an agent's settings. They are known by their command.
import { parse as parseToml } from "smol-toml";
import { bytesOf, LeftAlone } from "../desired.js";
import { withBlock } from "./block.js";
import { valueAt, withItem, withKey, without, withValue, type JSONPath } from "./json.js";

const SERVER = ["mcpServers", "checkpoint"];
const TOML_SERVER = [
  "[mcp_servers.checkpoint]",
  'command = "git"',
  'args = ["checkpoint", "mcp"]',
  // Codex gives a server only the variables that are listed.
  'env_vars = ["XDG_STATE_HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"]',
];

/** Our hook for one event. */
export interface DesiredHook {
  event: string;
  /** Where the file lists that event's hooks. */
  list: JSONPath;
  entry: object;
  matcher: string | undefined;
}

type UncheckedEntry =
  { command?: unknown; bash?: unknown; hooks?: unknown; args?: unknown } | null | undefined;

const listOf = (value: unknown): UncheckedEntry[] =>
  Array.isArray(value) ? (value as UncheckedEntry[]) : [];
const isOurHook = (entry: UncheckedEntry): boolean =>
  /\bgit[ -]checkpoint hook /.test(String(entry?.command ?? entry?.bash));
const isOurServer = (entry: unknown): boolean => /checkpoint","mcp"/.test(JSON.stringify(entry) ?? "");

/** Where our hook for an event is: a group of its own, or one handler in the user's group. */
export function findHook(text: string, list: JSONPath): JSONPath | undefined {
  for (const [at, group] of listOf(valueAt(text, list)).entries()) {
    const handlers = listOf(group?.hooks);
    const inner = handlers.findIndex(isOurHook);
    if (isOurHook(group) || (inner === 0 && handlers.length === 1)) return [...list, at];
    if (inner !== -1) return [...list, at, "hooks", inner];
  }
  return undefined;
}

/** Where our hook's matcher belongs, if it is missing or wrong. The matcher of a user's group is theirs. */
export function findStaleMatcher(text: string, { list, matcher }: DesiredHook): JSONPath | undefined {
  const hook = findHook(text, list);
  if (matcher === undefined || !hook || hook.lastIndexOf("hooks") > 0) return undefined;
  const path = [...hook, "matcher"];
  return valueAt(text, path) === matcher ? undefined : path;
}

/** The forms that `init` has written in format 1. A command that the user has changed is theirs. */
const EARLIER_COMMAND =
  /^(r="[^"]*"; set -- [\w ]+; \[ -r "\$r" \] && command \. "\$r"; )?git checkpoint hook [\w ]+; exit 0$/;

/** Where our hook has a command of an earlier release, each with the one to put there. */
export function findStaleCommands(text: string, { list, entry }: DesiredHook): [JSONPath, string][] {
  const hook = findHook(text, list);
  const wanted = (listOf((entry as UncheckedEntry)?.hooks)[0] ?? entry) as Record<string, string>;
  return (hook ? [hook, [...hook, "hooks", 0]] : []).flatMap((handler) =>
    ["command", "bash", "powershell"].flatMap((key): [JSONPath, string][] =>
      wanted[key] && EARLIER_COMMAND.test(String(valueAt(text, [...handler, key])))
        ? [[[...handler, key], wanted[key]]]
        : [],
    ),
  );
}

function withHook(text: string, hook: DesiredHook): string {
  const { list, entry, matcher } = hook;
  if (!findHook(text, list)) return withItem(text, list, { matcher, ...entry });
  const stale = findStaleMatcher(text, hook);
  return findStaleCommands(text, hook).reduce(
    (edited, [path, command]) => withValue(edited, path, command),
    stale ? withValue(text, stale, matcher!) : text,
  );
}

export const withHooks = (text: string, hooks: readonly DesiredHook[]): string =>
  hooks.reduceRight(withHook, text);

export function withServer(text: string, server: object): string {
  const found = valueAt(text, SERVER);
  if (found === undefined) return withKey(text, SERVER, server);
  if (isOurServer(found)) return text;
  throw new LeftAlone('it has another MCP server called "checkpoint"; rename that one');
}

export function withTomlServer(text: string): string {
  const servers = (source: string, problem: LeftAlone): Record<string, unknown> => {
    try {
      const settings = parseToml(new TextDecoder().decode(bytesOf(source)));
      return (settings.mcp_servers ?? {}) as Record<string, unknown>;
    } catch {
      throw problem;
    }
  };
  if (servers(text, new LeftAlone("it is not valid TOML; mend that")).checkpoint) return text;
  const edited = withBlock(text, TOML_SERVER, "end");
  servers(edited, new LeftAlone("its mcp_servers cannot take another table; add this server", TOML_SERVER));
  return edited;
}

/** Removes what `original` lacked: our entries, and the containers that only they filled. */
export function withoutEntries(text: string, original: string): string {
  const earlier = original.trim() === "" ? "{}" : original;
  let edited = text;
  const prune = (path: JSONPath): void => {
    const isEmpty = /^(\[\]|\{\})$/.test(JSON.stringify(valueAt(edited, path)) ?? "");
    if (isEmpty && valueAt(earlier, path) === undefined) edited = without(edited, path);
  };
  const listsIn = (...path: JSONPath): JSONPath[] =>
    Object.keys(valueAt(text, path) ?? {}).map((event) => [...path, event]);
  for (const list of [...listsIn("hooks"), ...listsIn()]) {
    const path = findHook(edited, list);
    if (!path || findHook(earlier, list)) continue;
    edited = without(edited, path);
    prune(list);
  }
  if (isOurServer(valueAt(edited, SERVER)) && valueAt(earlier, SERVER) === undefined)
    edited = without(edited, SERVER);
  prune(["hooks"]);
  prune(["mcpServers"]);
  return edited;
}
