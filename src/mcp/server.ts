import { McpServer, type CallToolResult } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { resolve } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import type { Options } from "../actions/context.js";
import { explain } from "../errors.js";
import type { Tool } from "./tool.js";
import { TOOLS } from "./tools.js";

/** Hosts cut off or refuse a result of much more than 25,000 tokens. Bytes follow tokens in any script. */
const MAX_TEXT_BYTES = 40_000;
const MAX_ITEMS = 300;

/** Returns the value itself if it is short enough. */
function shortened(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > MAX_ITEMS ? value.slice(0, MAX_ITEMS) : value;
  if (typeof value !== "string") return value;
  return value.slice(0, new TextEncoder().encodeInto(value, new Uint8Array(MAX_TEXT_BYTES)).read);
}

async function call(
  tool: Tool,
  { cwd, ...input }: { cwd?: string },
  defaults: Options,
): Promise<CallToolResult> {
  const warnings: string[] = [];
  const options = {
    ...defaults,
    cwd: resolve(defaults.cwd ?? ".", cwd ?? "."),
    onWarning: (warning: string): void => void warnings.push(warning),
  };
  try {
    const fields = Object.entries(await tool.run(input, options)).map(([name, value]: [string, unknown]) => {
      const whole = Buffer.isBuffer(value) ? value.toString() : value;
      const kept = shortened(whole);
      if (!Object.is(kept, whole)) warnings.push(`${name} was cut short; ask for less, or use the command`);
      return [name, kept] as const;
    });
    const result: Record<string, unknown> = {
      ...Object.fromEntries(fields),
      ...(warnings.length > 0 && { warnings }),
    };
    const text =
      typeof result.text === "string"
        ? [result.text, ...warnings].join("\n\nWarning: ")
        : JSON.stringify(result);
    return { content: [{ type: "text", text }], structuredContent: result };
  } catch (thrown) {
    const { code, message, hint } = explain(thrown);
    return {
      isError: true,
      content: [{ type: "text", text: `error: ${message}\nhint: ${hint}` }],
      structuredContent: { error: { code, message, hint } },
    };
  }
}

/** Resolves once the client has gone and every call has ended. */
export async function serve(defaults: Options): Promise<void> {
  serveStdio(() => {
    const server = new McpServer({ name: "git-checkpoint", version: manifest.version });
    for (const tool of TOOLS) {
      const { name, description, annotations, schema } = tool;
      server.registerTool(
        name,
        { description, annotations, inputSchema: toStandardJsonSchema(schema) },
        (input) => call(tool, input as object, defaults),
      );
    }
    return server;
  });
  await new Promise((done) => process.once("beforeExit", done));
}
