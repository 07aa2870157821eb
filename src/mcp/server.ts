import { isAbsolute, resolve } from "node:path";
import { McpServer, type CallToolResult } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import manifest from "../../package.json" with { type: "json" };
import { onAgentEvent } from "../actions/hook.js";
import { explain } from "../errors.js";
import { withRepo } from "../git/repo.js";
import { serveHooks } from "../hooks/serve.js";
import { orStrayError } from "../stray-errors.js";
import { validate } from "../text/validate.js";
import type { Options } from "../turns/conversation.js";
import { callerOfTool, type ToolCaller } from "./caller.js";
import { withinLimit } from "./limit.js";
import type { Tool } from "./tool.js";
import { TOOLS } from "./tools.js";

type Reply = CallToolResult & { content: { text: string }[] };

/** Some clients show only a result's text, so the JSON is there too, after any prose. */
function reply(json: Record<string, unknown>, prose: string | undefined): Reply {
  const texts = [prose ?? [], JSON.stringify(json)].flat();
  return { content: texts.map((text) => ({ type: "text" as const, text })), structuredContent: json };
}

/** Where a call acts, and for whom. A folder that it names is relative to where the agent is. */
async function situate(
  tool: Tool,
  given: string | undefined,
  meta: unknown,
  defaults: Options,
): Promise<Options & { place: string }> {
  const find = (cwd: string, isPlaced: boolean): Promise<ToolCaller & { place: string }> =>
    withRepo({ ...defaults, cwd }, (repo) =>
      Promise.resolve({ ...callerOfTool(repo, tool.name, meta, isPlaced), place: repo.root }),
    );
  const start = resolve(defaults.cwd ?? ".");
  const first =
    given !== undefined && isAbsolute(given)
      ? undefined
      : await find(start, false).catch((error: unknown) =>
          given === undefined ? Promise.reject(explain(error)) : undefined,
        );
  const here = first?.root && first.root !== first.place ? first.root : start;
  const cwd = resolve(here, given ?? ".");
  const there = first && cwd === start ? first : await find(cwd, true);
  return { cwd, place: there.place, conversation: first?.conversation ?? there.conversation };
}

async function call(tool: Tool, given: unknown, meta: unknown, defaults: Options): Promise<CallToolResult> {
  const said: string[] = [];
  try {
    const input: Options = validate(tool.schema, given, { name: "", code: "usage" });
    const { place, ...caller } = await orStrayError(() => situate(tool, input.cwd, meta, defaults));
    const answer = await orStrayError(() =>
      tool.run({ ...defaults, ...input, ...caller, onWarning: (warning) => void said.push(warning) }, input),
    );
    const fields = Object.entries(answer).map(
      ([name, value]: [string, unknown]) =>
        [name, Buffer.isBuffer(value) ? value.toString() : value] as const,
    );
    return withinLimit(
      { ...Object.fromEntries(fields), ...(said.length > 0 && { warnings: said }) },
      (kept, cut) => {
        const warnings = [
          ...((kept.warnings as string[] | undefined) ?? []),
          ...cut.map((name) => `${name} was cut short; ask for less, or use the command`),
        ];
        return reply(
          { place, ...kept, ...(warnings.length > 0 && { warnings }) },
          typeof kept.text === "string" ? [kept.text, ...warnings].join("\n\nWarning: ") : undefined,
        );
      },
    );
  } catch (thrown) {
    const { code, message, hint } = explain(thrown);
    return {
      ...reply({ error: { code, message, hint } }, `error: ${message}\nhint: ${hint}`),
      isError: true,
    };
  }
}

/** The SDK publishes the schema and lets every input through, so that a bad one gets our error, with its hint. */
function published({ schema }: Tool): ReturnType<typeof toStandardJsonSchema> {
  return {
    "~standard": { ...toStandardJsonSchema(schema)["~standard"], validate: (value: unknown) => ({ value }) },
  } as ReturnType<typeof toStandardJsonSchema>;
}

/** Resolves once the client has gone and every call has ended. */
export async function serve(defaults: Options): Promise<void> {
  serveHooks(defaults.env ?? process.env, onAgentEvent);
  serveStdio(() => {
    const server = new McpServer({ name: "git-checkpoint", version: manifest.version });
    for (const tool of TOOLS) {
      const { name, description, annotations } = tool;
      server.registerTool(
        name,
        { description, annotations, inputSchema: published(tool) },
        (input, { mcpReq }) => call(tool, input, mcpReq._meta, { ...defaults, cancellation: mcpReq.signal }),
      );
    }
    return server;
  });
  await new Promise((done) => process.once("beforeExit", done));
}
