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

/** V8 lets the heap grow to several times what is in use before it collects. In a server that is 30 MB of garbage. */
export const collectEarly = (): void =>
  process.getBuiltinModule("node:v8").setFlagsFromString("--heap-growing-percent=20");

export const restoreHeapFlags = (): void => setGrowth(USUAL_GROWTH);
