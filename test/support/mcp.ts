import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";
import { CLI } from "./sandbox.js";

export async function connect(repo) {
  const client = new Client({ name: "test", version: "1.0.0" });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [CLI, "mcp"],
      cwd: repo.dir,
      env: JSON.parse(JSON.stringify(repo.env)),
    }),
  );
  onTestFinished(() => client.close());
  const raw = (name, input = {}) => client.callTool({ name, arguments: input });
  return { client, raw, call: async (name, input) => (await raw(name, input)).structuredContent };
}
