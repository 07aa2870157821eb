import { serve } from "../../mcp/server.js";
import type { Input } from "../command.js";

export async function run({ options, terminal, has }: Input): Promise<number> {
  await serve({
    cwd: has("C") ? options.cwd : (terminal.env.CLAUDE_PROJECT_DIR ?? options.cwd),
    env: options.env,
  });
  return 0;
}
