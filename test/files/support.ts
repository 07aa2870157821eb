import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { withAgent } from "../support/agent.js";
import { connect } from "../support/mcp.js";
import { startUi } from "../ui/support.js";

export const RULES = ".env\n*.db*\nbuild/\nout/\n";

/** A project whose agent has made one good turn, which nothing later may take back by mistake. */
export async function afterGoodTurn(files = {}, rules = RULES) {
  const { repo, agent } = withAgent({ a: "1\n", ".gitignore": rules });
  repo.write(files);
  await agent.turn("Good work", { good: "good" });
  return { repo, agent };
}

/** Each front end's `undo`. It resolves to the result, or to the error. */
export const UNDO_BY = {
  "the command line": (repo, options = {}) => {
    const result = JSON.parse(
      repo.cli("--json", "undo", ...Object.keys(options).map((key) => `--${key}`)).stdout,
    );
    return result.error ?? result;
  },
  MCP: async (repo, options) => {
    const result = await (await connect(repo)).call("undo", options);
    return result.error ?? result;
  },
  "the page": async (repo, options) => {
    const { call } = await startUi(repo);
    const step = { kind: "undo", ...options };
    const preview = await call("preview", { step });
    return preview.error ?? (await call("apply", { step, digest: preview.result.digest })).result;
  },
};
export const FRONT_ENDS = Object.entries(UNDO_BY);

export const bytesIn = (folder) =>
  readdirSync(folder, { recursive: true }).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);

/** Moves this process's clock on, for the rest of the test. */
export function passDays(days) {
  vi.setSystemTime(Date.now() + days * 86_400_000);
  onTestFinished(() => void vi.useRealTimers());
}
