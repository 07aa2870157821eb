import { resolve } from "node:path";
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
import { callingConversation, type Options } from "../turns/conversation.js";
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

/** Some clients show only a result's text, so the JSON is there too, after any prose. */
function reply(json: Record<string, unknown>, prose: string | undefined): CallToolResult {
  const texts = [prose ?? [], JSON.stringify(json)].flat();
  return { content: texts.map((text) => ({ type: "text", text })), structuredContent: json };
}

/** One server may outlive several conversations, so the open call of this tool knows better than the environment. */
function callerOf(options: Options, { name }: Tool, meta: unknown): Promise<string | undefined> {
  const { sessionId } = (meta ?? {}) as { sessionId?: unknown };
  if (typeof sessionId === "string") return Promise.resolve(sessionId);
  return withRepo(options, (repo) =>
    Promise.resolve(
      callingConversation(repo, ({ call: { tool } }) => tool.includes("checkpoint") && tool.endsWith(name)),
    ),
  );
}

async function call(tool: Tool, given: unknown, meta: unknown, defaults: Options): Promise<CallToolResult> {
  const warnings: string[] = [];
  try {
    const input: Options = validate(tool.schema, given, { name: "", code: "usage" });
    const cwd = resolve(defaults.cwd ?? ".", input.cwd ?? ".");
    const conversation = await orStrayError(() => callerOf({ ...defaults, cwd }, tool, meta));
    const answer = await orStrayError(() =>
      tool.run(
        { ...defaults, ...input, cwd, conversation, onWarning: (warning) => void warnings.push(warning) },
        input,
      ),
    );
    const fields = Object.entries(answer).map(([name, value]: [string, unknown]) => {
      const whole = Buffer.isBuffer(value) ? value.toString() : value;
      const kept = shortened(whole);
      if (!Object.is(kept, whole)) warnings.push(`${name} was cut short; ask for less, or use the command`);
      return [name, kept] as const;
    });
    const result: Record<string, unknown> = {
      ...Object.fromEntries(fields),
      ...(warnings.length > 0 && { warnings }),
    };
    return reply(
      result,
      typeof result.text === "string" ? [result.text, ...warnings].join("\n\nWarning: ") : undefined,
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
        (input, { mcpReq }) => call(tool, input, mcpReq._meta, defaults),
      );
    }
    return server;
  });
  await new Promise((done) => process.once("beforeExit", done));
}
