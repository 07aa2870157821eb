// V8 doubles its space for new objects whenever a program is busy, and dead buffers wait until that space is full.
// That adds 35 MB to the MCP server and 70 MB to a large save, and makes each start of git slower.

const USUAL_GROWTH = 2;
const SHORT_COMMAND_MS = 100;

function setGrowth(factor: number): void {
  process.getBuiltinModule("node:v8").setFlagsFromString(`--semi-space-growth-factor=${factor}`);
}

/** Not at once, because V8 refuses stored bytecode while one of its flags is changed. */
export function keepHeapSmall(): void {
  setTimeout(setGrowth, SHORT_COMMAND_MS, 1).unref();
}

export const restoreHeapFlags = (): void => setGrowth(USUAL_GROWTH);
