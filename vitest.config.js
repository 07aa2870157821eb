import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // More workers than cores, since each spends much of its time waiting for a child process.
    maxWorkers: availableParallelism() + 2,
    isolate: false,
    // Workers mostly start other programs, which a small process does sooner.
    execArgv: ["--max-semi-space-size=1", "--no-opt", "--single-threaded"],
  },
});
